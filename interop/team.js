// A DecisionPing server whose owner is signed in to Chromium, behind a link that can be slowed or cut.

import { once } from "node:events";
import { connect, createServer } from "node:net";

import { openBrowser, openPage } from "./browser.js";
import { World, restClient } from "./harness.js";

export const account = { email: "olga@example.com", password: "a password for tests" };

export async function signIn(page) {
  await page.getByLabel("E-mail address").fill(account.email);
  await page.getByLabel("Password").fill(account.password);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.locator("#requests").waitFor({ state: "attached" });
  await page.waitForLoadState();
}

// Real sockets, so that the browser's limit on connections holds as it does for a user.
async function network(t, target) {
  const sockets = new Set();
  const link = { latency: 0, isDown: false };
  const server = createServer((near) => {
    if (link.isDown) return near.destroy();
    const far = connect(new URL(target).port, "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      let queue = Promise.resolve();
      const later = (act) => {
        const due = new Promise((resolve) => setTimeout(resolve, link.latency / 2));
        queue = queue.then(() => due).then(act);
      };
      sockets.add(from);
      from.on("data", (bytes) => later(() => to.write(bytes)));
      from.on("close", () => later(() => to.end()));
      from.on("error", () => {});
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  link.url = `http://127.0.0.1:${server.address().port}`;
  link.cut = () => {
    link.isDown = true;
    for (const socket of sockets) socket.destroy();
  };
  t.after(() => (link.cut(), server.close()));
  return link;
}

export async function startTeam(t, options = {}) {
  const world = new World(t, { MCPD_HTTP__CALLS_PER_SECOND: "0" });
  const { apiKey } = world.operateWithInput(account.password, "init", "--email", account.email, "--name", "Olga", "--password-stdin");
  const { url } = await world.serve("decisionping");
  const [agent, link] = [restClient(url, apiKey), await network(t, url)];
  const { page, problems } = await openPage(await openBrowser(t), options);
  await page.goto(`${link.url}/inbox`);
  await signIn(page);
  const ask = async (title, more = {}, as = agent) => (await as("requests", { title, kind: "confirmation", ...more })).requestId;
  const upload = async (name, body) => {
    const response = await fetch(`${url}/api/v1/files?name=${name}`, { method: "POST", headers: { authorization: `Bearer ${apiKey}` }, body });
    return { fileId: (await response.json()).fileId };
  };
  return { world, url, link, page, problems, agent, ask, upload };
}
