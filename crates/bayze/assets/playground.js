// Follows a run as it happens. The one piece of HTML that it inserts was rendered and escaped by the server.

import { t } from "./words.js";

const ids = ["trial", "start", "stop", "live", "approval", "steps", "link", "result"];
const [form, start, stop, live, approval, steps, link, result] = ids.map((id) => document.getElementById(id));
const element = (name, properties) => Object.assign(document.createElement(name), properties);

async function* updates(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop();
    yield* lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
  }
}

function showStep(update) {
  approval.hidden = true;
  let item = document.getElementById(`step-${update.step}`);
  if (!item) {
    item = steps.appendChild(element("li", { id: `step-${update.step}` }));
    item.append(element("strong", { ariaLive: "polite" }), element("p", { className: "text" }));
  }
  const [heading, text] = item.children;
  if ("text" in update) return text.append(update.text);
  item.className = update.state;
  heading.textContent = update.heading;
  text.textContent = update.whole ?? "";
}

function showApproval(update) {
  const [words, page] = approval.children;
  words.textContent = update.approval;
  page.href = update.page ?? "";
  page.hidden = !update.page;
  approval.hidden = false;
}

function check(response) {
  if (response.url.endsWith("/ui/login")) throw new Error(t("script-signed-out"));
  if (!response.ok && response.status !== 404) throw new Error(t("script-server-answered", { status: response.status }));
}

async function follow() {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", headers: { accept: "text/event-stream" }, body });
  check(response);
  for await (const update of updates(response)) {
    if ("html" in update) return update.html;
    if ("link" in update) showRunning(update.link);
    else if ("approval" in update) showApproval(update);
    else showStep(update);
  }
  throw new Error(t("script-connection-closed"));
}

function showRunning(address) {
  link.href = address;
  stop.hidden = stop.disabled = live.hidden = false;
}

function warn(textContent) {
  result.replaceChildren(element("p", { className: "notice warn", textContent }));
}

stop.addEventListener("click", async () => {
  stop.disabled = true;
  try {
    check(await fetch(`${link.href}/cancel`, { method: "POST" }));
  } catch (error) {
    warn(t("script-not-cancelled", { cause: error.message }));
    stop.disabled = false;
  }
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  for (const part of [steps, result]) part.replaceChildren();
  start.disabled = approval.hidden = live.hidden = true;
  try {
    result.innerHTML = await follow();
    live.hidden = true;
    document.dispatchEvent(new Event("contentadded"));
  } catch (error) {
    // What the steps have written stays on the page.
    warn(t("script-no-result", { cause: error.message }));
  }
  start.disabled = false;
  stop.hidden = true;
});
