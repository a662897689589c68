// Reads a long file into its box, a part at a time, as the person opens and scrolls it.

import { call } from "./live.js";

async function readOn(link) {
  if (!link || link.ariaBusy) return;
  link.ariaBusy = "true";
  link.textContent = "Loading…";
  try {
    const response = await call(link.href);
    if (!response?.ok) throw new Error("refused");
    link.replaceWith(...new DOMParser().parseFromString(await response.text(), "text/html").body.childNodes);
  } catch {
    link.ariaBusy = null;
    link.dataset.failed = "";
    link.textContent = "There is more, but it could not be loaded. Try again";
  }
}

function readOnIfNearEnd(viewer) {
  if (viewer && viewer.scrollHeight - viewer.scrollTop < 3 * viewer.clientHeight) readOn(viewer.querySelector(".further:not([data-failed])"));
}

// Neither event bubbles.
document.addEventListener("toggle", ({ target }) => target.open && readOnIfNearEnd(target.querySelector(".viewer")), true);
document.addEventListener("scroll", ({ target }) => target.matches?.(".viewer") && readOnIfNearEnd(target), true);
document.addEventListener("click", (event) => {
  if (!event.target.matches(".further")) return;
  event.preventDefault();
  readOn(event.target);
});
