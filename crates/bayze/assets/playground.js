// Follows a run as it happens. The one piece of HTML that it inserts was rendered and escaped by the server.

const [form, start, stop, live, result] = ["trial", "start", "stop", "live", "result"].map((id) => document.getElementById(id));
const [steps, text] = live.children;

async function* updates(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop();
    yield* lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
  }
}

function showProgress(message) {
  const [, name, state] = message.match(/^step (.*): (\w+)$/s) ?? [];
  const running = [...steps.querySelectorAll(".running")].find((item) => item.dataset.name === name);
  const item = (state !== "running" && running) || steps.appendChild(document.createElement("li"));
  item.dataset.name = name;
  item.className = state ?? "pending";
  item.textContent = name ? `${name}: ${state}` : message;
}

async function follow(signal) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", headers: { accept: "text/event-stream" }, body, signal });
  if (response.redirected) throw new Error("you are signed out; sign in from another tab and run again");
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  for await (const update of updates(response)) {
    if ("html" in update) return update.html;
    if ("text" in update) text.append(update.text);
    else showProgress(update.progress);
  }
  throw new Error("the connection closed");
}

function setRunning(running) {
  start.disabled = running;
  stop.hidden = live.hidden = !running;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const connection = new AbortController();
  stop.onclick = () => connection.abort();
  for (const part of [steps, text, result]) part.replaceChildren();
  setRunning(true);
  try {
    result.innerHTML = await follow(connection.signal);
  } catch (error) {
    const textContent = connection.signal.aborted ? "Cancelled. Runs shows what it cost." : `No result: ${error.message}.`;
    result.append(Object.assign(document.createElement("p"), { className: "notice warn", textContent }));
  }
  setRunning(false);
});
