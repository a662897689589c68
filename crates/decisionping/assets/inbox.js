// Keeps the inbox, or one request's page, up to date. New cards go to the end, and none is taken away
// while the page is in view.

import { Card } from "./card.js";
import { Drafts } from "./drafts.js";
import { call, watch } from "./live.js";
import "./viewer.js";
import { t } from "./words.js";

// The ids of the open cards go into one URL.
const MAX_OPEN = 100;
const MAX_DRAFTS = 40;
const MAX_SETTLED = 100;

const list = document.querySelector("#requests");
const { source, site, person, workspace } = list.dataset;
const drafts = new Drafts("draft", person, workspace);
const valueDrafts = new Drafts("values", person, workspace);
const cards = new Map();
const shownLive = new Map();
// Fixed above the page, so that it moves nothing.
const banner = Object.assign(document.createElement("p"), { className: "notice bad banner", role: "alert", hidden: true });
const refresh = watch({ site, person, workspace }, look);

function adopt(element) {
  const card = new Card(element, drafts, valueDrafts, refresh);
  cards.set(card.id, card);
}

const open = () => [...cards.values()].filter((card) => !card.isFinal);

async function look() {
  const asked = open();
  const unsent = drafts.requests().filter((id) => !cards.has(id)).slice(0, MAX_DRAFTS);
  try {
    const response = await call(`${source}&shown=${[...asked.map((card) => card.id), ...unsent]}`);
    if (!response) return warn(`${t("script-signed-out")} `, signInLink());
    if ([403, 404].includes(response.status)) {
      for (const card of asked) card.update(null);
      return warn(await response.text());
    }
    if (!response.ok) throw new Error(response.statusText);
    merge(new DOMParser().parseFromString(await response.text(), "text/html"), asked);
    return true;
  } catch {
    return warn(t("script-connection-lost"));
  }
}

function merge(page, asked) {
  // Someone else has signed in, in another tab.
  if (page.querySelector("#requests").dataset.person !== person) return location.reload();
  const csrf = page.querySelector("[name=csrf]").value;
  for (const field of document.querySelectorAll("[name=csrf]")) field.value = csrf;
  for (const card of asked) card.update(page.getElementById(card.element.id));
  if ("grows" in list.dataset) {
    if (document.hidden) dropOldOutcomes();
    for (const element of page.querySelectorAll("#requests > article, #others > [data-settled]")) {
      if (cards.has(element.id.slice("r-".length)) || open().length >= MAX_OPEN) continue;
      list.append(element);
      adopt(element);
    }
    document.querySelector("#empty").hidden = cards.size > 0;
  }
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    // Replacing what has not changed would drop its focus and selection.
    if (fresh.innerHTML === shownLive.get(part.id)) continue;
    shownLive.set(part.id, fresh.innerHTML);
    part.replaceChildren(...fresh.childNodes);
  }
  document.title = page.title;
  banner.hidden = true;
  document.dispatchEvent(new Event("contentadded"));
}

function dropOldOutcomes() {
  for (const card of [...cards.values()].filter((card) => card.isFinal).slice(0, -MAX_SETTLED)) {
    card.element.remove();
    cards.delete(card.id);
  }
}

function warn(text, ...more) {
  if (banner.hidden || banner.firstChild.data !== text) banner.replaceChildren(text, ...more);
  banner.hidden = false;
  // Nobody knows that any more.
  document.querySelector("#empty")?.setAttribute("hidden", "");
  return false;
}

function signInLink() {
  const next = new URLSearchParams({ next: source.slice(site.length) });
  return Object.assign(document.createElement("a"), { href: `${site}/login?${next}`, textContent: t("sign-in") });
}

document.body.append(banner);
for (const element of list.children) adopt(element);
new ResizeObserver(() => cards.forEach((card) => card.armIfMoved())).observe(document.body);
addEventListener("pageshow", (event) => event.persisted && cards.forEach((card) => card.arm()));
