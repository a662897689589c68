// Conveniences only: every page works without this file.

const UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

function span(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.floor(seconds / size)} ${unit}`;
}

function showTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    const date = new Date(time.dateTime);
    const left = (date - Date.now()) / 1000;
    time.title ||= date.toISOString();
    if ("countdown" in time.dataset) {
      time.textContent = left > 0 ? `${span(left)} left` : "Time is up";
    } else if (!("shown" in time.dataset)) {
      time.dataset.shown = "";
      time.textContent = date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    }
  }
}

showTimes();
setInterval(showTimes, 1000);
document.addEventListener("contentadded", showTimes);

for (const block of navigator.clipboard ? document.querySelectorAll("pre.copy") : []) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: "Copy" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(block.textContent);
    button.textContent = "Copied";
  });
  block.after(button);
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target.checked && target.dataset.selects) target.form.querySelector(target.dataset.selects).checked = true;
});
