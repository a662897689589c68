// Conveniences only: every page works without this file.

import { t } from "./words.js";

const UNITS = [["days-left", 86400], ["hours-left", 3600], ["minutes-left", 60], ["seconds-left", 1]];
// The browser's own variant of the page's language, such as en-GB.
const { lang } = document.documentElement;
const locale = navigator.languages.find((tag) => tag.startsWith(lang)) ?? lang;

function timeLeft(seconds) {
  const [message, size] = UNITS.find(([, size]) => seconds >= size) ?? UNITS.at(-1);
  return t(message, { count: Math.floor(seconds / size) });
}

function showTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    const date = new Date(time.dateTime);
    const left = (date - Date.now()) / 1000;
    time.title ||= date.toISOString();
    if ("countdown" in time.dataset) {
      time.textContent = left > 0 ? timeLeft(left) : t("time-is-up");
    } else if (!("shown" in time.dataset)) {
      time.dataset.shown = "";
      time.textContent = date.toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
      // A card's first line is narrow on a phone, so there today has only its time and another day only its date.
      if (innerWidth < 480 && time.closest(".meta")) {
        const isToday = date.toDateString() === new Date().toDateString();
        time.textContent = date.toLocaleString(locale, isToday ? { timeStyle: "short" } : { dateStyle: "short" });
      }
    }
  }
}

showTimes();
setInterval(showTimes, 1000);
document.addEventListener("contentadded", showTimes);

function offerCopying() {
  for (const block of navigator.clipboard ? document.querySelectorAll("pre.copy:not([data-offered])") : []) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: t("copy") });
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = t("copied");
    });
    block.dataset.offered = "";
    (block.closest("[data-copy-after]") ?? block).after(button);
  }
}

offerCopying();
document.addEventListener("contentadded", offerCopying);

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target.checked && target.dataset.selects) target.form.querySelector(target.dataset.selects).checked = true;
});
