// DecisionPing's web app in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";

import { look, openBrowser, openPage } from "./browser.js";
import { World, restClient } from "./harness.js";

const account = { email: "olga@example.com", password: "a password for tests" };

async function submitAccount(page) {
  await page.getByLabel("E-mail address").fill(account.email);
  await page.getByLabel("Password").fill(account.password);
  await page.keyboard.press("Enter");
}

test("set-up, a key, a live question, an answer, and every page", async (t) => {
  const world = new World(t);
  const { url, log } = await world.serve("decisionping");
  const browser = await openBrowser(t);
  const { page, problems } = await openPage(browser);
  const click = (name, role = "button") => page.getByRole(role, { name, exact: true }).first().click();
  const visit = async (link, name) => {
    await click(link, "link");
    await page.waitForLoadState();
    await look(page, name);
  };

  await page.goto(log.match(/Set up: +(\S+)/)[1]);
  await look(page, "setup");
  await page.getByLabel("Name").fill("Olga");
  await submitAccount(page);
  const agent = restClient(url, await page.locator("#secret").textContent());
  await look(page, "key");
  await visit("Go to the inbox", "inbox-empty");

  const message = "Release 4.2 passed staging. It includes a migration that rewrites the orders table (about 40 s).";
  const deploy = await agent("requests", { title: "Deploy to production?", message, kind: "confirmation", expiresInSeconds: 1800 });
  await page.getByLabel("Comment").fill("After lunch");
  const choices = [{ id: "eu", label: "Frankfurt" }, { id: "us", label: "Virginia" }];
  const region = await agent("requests", { title: "Which region should the replica run in?", kind: "choice", choices });
  await page.getByRole("button", { name: "Frankfurt" }).waitFor();
  assert.match(await page.title(), /^\(2\) Inbox/);
  assert.match(await page.locator("article [data-countdown]").textContent(), /^29 min left/);
  await look(page, "inbox");

  const markup = await agent("requests", { title: "<img src=x onerror=alert(1)>", kind: "text" });
  await page.getByText("<img src=x").waitFor();
  await agent(`requests/${markup.requestId}/cancel`, {});
  await page.getByText("Cancelled").first().waitFor();
  const waiting = agent(`requests/${deploy.requestId}?wait=60`);
  await page.getByRole("button", { name: "Approve" }).first().click({ trial: true });
  await page.getByLabel("Comment").first().focus();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.deepEqual((await waiting).answer, { approved: true, text: "After lunch", by: { name: "Olga", channel: "web" } });

  await page.locator(".standing", { hasText: "Approved by Olga" }).waitFor();
  await visit("History", "history");
  await visit("Deploy to production?", "request");
  await visit("Chats", "chats");
  await click("Link a chat");
  await look(page, "link-code");
  await visit("Projects", "projects");
  await visit("default", "project");
  await page.getByLabel("URL").fill("http://localhost:9/hook");
  await click("Add webhook");
  await visit("Done", "webhook");
  world.operate("chat", "link", "--person", "Bo");
  await visit("People", "people");
  const long = "W".repeat(70);
  world.operate("project", "create", long);
  await restClient(url, world.operate("key", "create", "--project", long).apiKey)("requests", { title: long, kind: "text", expiresInSeconds: 900 });
  for (const [link, name] of [["Inbox", "inbox-long"], ["History", "history-long"], ["Projects", "projects-long"], [long, "project-long"]]) await visit(link, name);
  await visit("Settings", "settings");
  await page.locator(".menu summary").click();
  await visit("Language and password", "account");
  await page.goto(`${url}/requests/nothing`);
  await look(page, "error");
  assert.deepEqual(problems, []);

  const plain = (await openPage(browser, { javaScriptEnabled: false })).page;
  await plain.goto(`${url}/inbox`);
  await submitAccount(plain);
  await plain.getByRole("button", { name: "Virginia" }).click();
  assert.equal((await agent(`requests/${region.requestId}?wait=30`)).answer.choiceId, "us");
});
