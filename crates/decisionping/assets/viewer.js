// Reads a long file into its box, a part at a time, as the person opens and scrolls it.

import { call } from "./live.js";
import { t } from "./words.js";

async function readOn(link) {
  if (!link || link.ariaBusy) return;
  link.ariaBusy = "true";
  link.textContent = t("script-loading");
  try {
    const response = await call(link.href);
    if (!response?.ok) throw new Error("refused");
    link.replaceWith(...new DOMParser().parseFromString(await response.text(), "text/html").body.childNodes);
  } catch {
    link.ariaBusy = null;
    link.dataset.failed = "";
    link.textContent = t("script-not-loaded");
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
