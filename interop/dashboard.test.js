// Bayze's dashboard in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";

import { look, openBrowser, openPage } from "./browser.js";
import { World } from "./harness.js";
import { MARKUP, TOKEN, serveBayze, workflow } from "./provider.js";

test("sign-in, a live run whose output stays text, its timeline and the spend", async (t) => {
  const judge = { provider: "fake", model: "judge" };
  const { url, provider } = await serveBayze(t, { judged: workflow("parallel", ["markup", "held", "down"], { judge }) });
  const { page, problems } = await openPage(await openBrowser(t));
  const click = (name, role = "link") => page.getByRole(role, { name, exact: true }).first().click();

  await page.goto(url);
  await look(page, "bayze-sign-in");
  await page.getByLabel("Token").fill(TOKEN);
  await page.keyboard.press("Enter");
  await click("Try judged");
  await page.getByLabel("Input").fill("Hello");
  await click("Run", "button");
  for (const report of ["markup: succeeded", "held: running", "down: failed"]) await page.getByText(report).waitFor();
  await look(page, "bayze-running");
  await click("Cancel", "button");
  await page.getByText("Cancelled.").waitFor();

  provider.release.resolve();
  await click("Run", "button");
  await page.getByText("winner", { exact: true }).waitFor();
  assert.deepEqual(await page.locator(".candidate .text").allTextContents(), [MARKUP, "Hello there"]);
  assert.match(await page.locator("#result").textContent(), /cost \$0\.0018[^]*picked \w+\. <img src=x/);
  await look(page, "bayze-result");

  await click("Runs");
  await page.getByText("fake/markup $0.0012").waitFor();
  await look(page, "bayze-runs");
  await click("judged");
  await page.getByText("fake/down · failed: provider_unavailable").waitFor();
  await look(page, "bayze-run");
  await click("Providers");
  await page.getByText("FAKE_KEY is set").waitFor();
  await look(page, "bayze-providers");

  await click("Sign out", "button");
  await page.goto(`${url}/?token=${TOKEN}`);
  await page.getByRole("heading", { name: "Workflows" }).waitFor();
  assert.deepEqual([page.url(), problems], [`${url}/ui`, []]);
});

test("every strategy is drawn", async (t) => {
  const { url } = await new World(t).serve("bayze", "--no-auth", "--config", "../examples/bayze/mock.yaml");
  const { page } = await openPage(await openBrowser(t));
  await page.goto(url);
  const stages = (id) => page.locator("section", { hasText: id }).locator(".flow li").evaluateAll((all) => all.map((stage) => stage.querySelectorAll(".node").length));
  assert.deepEqual(await Promise.all(["review_loop", "synthesize", "weigh_options"].map(stages)), [[1, 1, 1, 1], [3, 1], [2, 1]]);
  await look(page, "bayze-workflows");
});
