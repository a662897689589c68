// Tells a tab when to look again. A browser allows six connections to a server, so one tab holds the event
// stream and passes its news to the others. Where that does not work, each tab polls.

const POLL = 3000;
// The server speaks at least every 15 s.
const SILENCE = 40000;

// `look` resolves to whether it worked.
export function watch({ site, person, workspace }, look) {
  const name = `decisionping ${site} ${person}`;
  const tabs = new BroadcastChannel(name);
  let heard = 0;
  let isCurrent = true;
  let isLooking = false;
  let isDue = false;

  async function refresh() {
    isDue = true;
    if (isLooking) return;
    isLooking = true;
    while (isDue) {
      isDue = false;
      isCurrent = await look();
    }
    isLooking = false;
  }

  function hear({ isLost, changed }) {
    const wasDeaf = Date.now() - heard > SILENCE;
    heard = isLost ? 0 : Date.now();
    if (isLost || wasDeaf || changed === workspace) refresh();
  }

  function tell(news) {
    tabs.postMessage(news);
    hear(news);
  }

  // Resolves when the stream has failed or gone silent.
  function listen() {
    const events = new EventSource(`${site}/inbox/events`);
    return new Promise((resolve) => {
      let watchdog = setTimeout(resolve, SILENCE);
      const pass = (news) => {
        clearTimeout(watchdog);
        watchdog = setTimeout(resolve, SILENCE);
        tell(news);
      };
      events.addEventListener("message", (event) => pass({ changed: event.lastEventId }));
      events.addEventListener("alive", () => pass({}));
      events.addEventListener("error", resolve);
    }).finally(() => events.close());
  }

  // Browsers have no locks on plain http beyond localhost.
  navigator.locks?.request(name, async () => {
    for (;;) {
      await listen();
      tell({ isLost: true });
      await new Promise((resolve) => setTimeout(resolve, POLL));
    }
  });
  tabs.addEventListener("message", (event) => hear(event.data));
  setInterval(() => {
    if (!isLooking && (!isCurrent || Date.now() - heard > SILENCE)) refresh();
  }, POLL);
  for (const change of ["online", "offline", "pageshow"]) addEventListener(change, refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  return refresh;
}

// Resolves to the response, or to null if the sign-in has ended.
export async function call(url, options = {}) {
  const headers = { "decisionping-script": "1" };
  const response = await fetch(url, { ...options, headers, redirect: "manual", signal: AbortSignal.timeout(20000) });
  return response.type === "opaqueredirect" ? null : response;
}
