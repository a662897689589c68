// Bayze's dashboard in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";

import { look, openBrowser, openPage } from "./browser.js";
import { World } from "./harness.js";
import { MARKDOWN, MARKUP, TOKEN, serveBayze, workflow } from "./provider.js";
import { account } from "./team.js";

async function visit(t, address) {
  const { page, problems } = await openPage(await openBrowser(t), { permissions: ["clipboard-read", "clipboard-write"] });
  const click = (name, role = "link") => page.getByRole(role, { name, exact: true }).first().click();
  await page.goto(address);
  await look(page, "bayze-sign-in");
  await page.getByLabel("Token").fill(TOKEN);
  await page.keyboard.press("Enter");
  return { page, problems, click };
}

test("a live run whose output stays text, a cancelled one that keeps it, their timelines and the spend", async (t) => {
  const judge = { provider: "fake", model: "judge" };
  const { url, provider } = await serveBayze(t, { judged: workflow("parallel", ["markup", "held", "down"], { judge }) });
  const { page, problems, click } = await visit(t, url);
  const result = page.locator("#result");

  await click("Try judged");
  await page.getByLabel("Input").fill("Hello");
  await click("Run", "button");
  for (const report of ["markup: succeeded", MARKUP, "held: running", "down: failed"]) await page.getByText(report).waitFor();
  await look(page, "bayze-running");
  await click("Cancel", "button");
  await result.getByText("It was cancelled.").waitFor();
  assert.match(await result.textContent(), /cost at most \$[^]*<img src=x[^]*fake\/held · cancelled/);
  await look(page, "bayze-cancelled");

  provider.release.resolve();
  await click("Run", "button");
  await page.getByText("winner", { exact: true }).waitFor();
  assert.deepEqual((await result.locator(".markdown:visible").allInnerTexts()).map((text) => text.trim()).sort(), [MARKUP, "Hello there"]);
  assert.match(await result.textContent(), /cost \$0\.0018[^]*picked \w+\. <img src=x/);
  await look(page, "bayze-result");

  await click("This run's page");
  await page.locator("#causes").getByText(/down .*failed.*500/).waitFor();
  await look(page, "bayze-run");
  await click("Spend");
  await page.locator(".breakdown").getByRole("row", { name: /fake\/markup.* 2 \$0\.0012/ }).waitFor();
  await look(page, "bayze-spend");
  await click("Providers");
  await page.getByText("FAKE_KEY is set").waitFor();
  await look(page, "bayze-providers");

  await click("Sign out", "button");
  await page.goto(`${url}/?token=${TOKEN}`);
  await page.getByRole("heading", { name: "Workflows" }).waitFor();
  assert.deepEqual([page.url(), problems], [`${url}/ui`, []]);
});

test("a failed run among 1,000 is found, and its page says why", async (t) => {
  const { url } = await serveBayze(t, { sound: workflow("waterfall", ["sound"]), flaky: workflow("waterfall", ["down"]) }, { max_concurrency: 10 });
  const run = async (model) => {
    const body = JSON.stringify({ model, messages: [{ role: "user", content: "Hello" }] });
    await (await fetch(`${url}/v1/chat/completions`, { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, body })).text();
  };
  for (let ten = 0; ten < 100; ten++) await Promise.all(Array.from({ length: 10 }, (_, one) => run(ten === 30 && one === 0 ? "flaky" : "sound")));

  const { page, problems, click } = await visit(t, `${url}/ui/runs`);
  const seen = new Set();
  for (let older = page.getByRole("link", { name: "Older" }); ; await page.goto(await older.evaluate((link) => link.href))) {
    await page.locator("table.runs").waitFor();
    for (const link of await page.locator("table.runs a").evaluateAll((links) => links.map((link) => link.href))) seen.add(link);
    if (!(await older.count())) break;
  }
  assert.equal(seen.size, 1000);

  await page.getByLabel("Status").selectOption("failed");
  await click("Filter", "button");
  await page.waitForURL(/status=failed/);
  assert.deepEqual(await page.locator("table.runs a").allTextContents(), ["flaky"]);
  await look(page, "bayze-runs");
  await click("flaky");
  assert.match(await page.locator("#causes").textContent(), /down .*failed.*500/);
  assert.deepEqual(problems, []);
});

test("the playground follows an approval through, and its Markdown fetches nothing", async (t) => {
  const dear = workflow("waterfall", ["markdown"]);
  dear.limits.approval_threshold_usd = 0.0001;
  const { url, world, provider } = await serveBayze(t, { dear }, {}, ["decisionping", "bayze"]);
  world.operateWithInput(account.password, "init", "--email", account.email, "--name", "Olga", "--password-stdin");
  const { page, problems, click } = await visit(t, `${url}/ui/playground`);
  await page.getByLabel("Input").fill("Hello");
  await click("Run", "button");
  await page.getByText("so a person has been asked").waitFor();
  await look(page, "bayze-approval");

  const [inbox] = await Promise.all([page.context().waitForEvent("page"), click("Open the question in the inbox")]);
  await inbox.getByLabel("E-mail address").fill(account.email);
  await inbox.getByLabel("Password").fill(account.password);
  await inbox.keyboard.press("Enter");
  assert.deepEqual(provider.calls, []);
  await inbox.getByRole("button", { name: "Approve", exact: true, disabled: false }).click();

  await page.bringToFront();
  const picture = "http://127.0.0.1:9/pixel.png";
  assert.equal((await page.locator("#output").innerHTML()).trim(), `<p><strong>Bold</strong> <a href="${picture}" title="${picture}">a picture</a> a script</p>`);
  await click("Copy", "button");
  assert.deepEqual([await page.evaluate(() => navigator.clipboard.readText()), provider.calls, problems], [MARKDOWN, ["markdown"], []]);
});

test("every strategy is drawn", async (t) => {
  const { url } = await new World(t).serve("bayze", "--no-auth", "--config", "../examples/bayze/mock.yaml");
  const { page } = await openPage(await openBrowser(t));
  await page.goto(url);
  const stages = (id) => page.locator("section", { hasText: id }).locator(".flow li").evaluateAll((all) => all.map((stage) => stage.querySelectorAll(".node").length));
  assert.deepEqual(await Promise.all(["review_loop", "synthesize", "weigh_options"].map(stages)), [[1, 1, 1, 1], [3, 1], [2, 1]]);
  await look(page, "bayze-workflows");
});
