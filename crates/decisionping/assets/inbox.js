// Keeps the inbox live. Cards never move, so a click cannot land on a request that has just slid under it.

const list = document.querySelector("#requests");

function merge(page) {
  const fresh = new Map([...page.querySelectorAll("#requests > article")].map((card) => [card.id, card]));
  for (const card of list.querySelectorAll(":scope > article")) {
    const current = fresh.get(card.id);
    fresh.delete(card.id);
    card.classList.toggle("settled", !current);
    card.querySelector("fieldset").disabled = !current;
    card.querySelector(".standing").textContent = current?.querySelector(".standing").textContent ?? "No longer pending";
  }
  list.append(...fresh.values());
  document.title = page.title;
  document.querySelector("#count").textContent = page.querySelector("#count").textContent;
  document.querySelector("#empty").hidden = list.children.length > 0;
  document.querySelector("#more").replaceWith(page.querySelector("#more"));
  document.dispatchEvent(new Event("contentadded"));
}

async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected) location.reload();
  else if (response.ok) merge(new DOMParser().parseFromString(await response.text(), "text/html"));
}

let refreshing = Promise.resolve();

function listen() {
  const events = new EventSource(list.dataset.events + location.search);
  events.onmessage = () => (refreshing = refreshing.then(refresh).catch(() => {}));
  // A browser gives up after an error status, as a proxy sends during a restart.
  events.onerror = () => {
    if (events.readyState === EventSource.CLOSED) setTimeout(() => refresh().finally(listen), 3000);
  };
}

listen();
