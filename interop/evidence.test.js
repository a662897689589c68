// Reading evidence and changing values, in Chromium. What the agent reads back is the oracle.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { startTeam } from "./team.js";

const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };
const fields = [
  { id: "replicas", label: "Replicas", type: "number", default: "50", required: true },
  { id: "region", label: "Region", type: "select", options: ["eu-central", "us-east"], default: "eu-central", required: true },
];

async function save(page, name) {
  if (!process.env.SCREENSHOTS) return;
  await page.setViewportSize({ width: 390, height: await page.evaluate(() => document.documentElement.scrollHeight + 150) });
  // Resizing moves the buttons, which greys them for a moment.
  await page.waitForTimeout(900);
  await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  await page.setViewportSize(PHONE.viewport);
}

function largeDiff() {
  const hunk = (line) => `@@ -${line},3 +${line},3 @@\n   tier = "web"\n-  replicas = 3\n+  replicas = 50\n   zone = "a"\n`;
  const file = (number) => `--- a/service-${number}.tf\n+++ b/service-${number}.tf\n${Array.from({ length: 320 }, (_, n) => hunk(10 * n + 7)).join("")}`;
  return `${Array.from({ length: 200 }, (_, number) => file(number)).join("")}--- a/db.tf\n+++ b/db.tf\n@@ -41 +41 @@\n-protect = true\n+protect = false\n`;
}

async function screenshot(page) {
  const chart = await page.context().newPage();
  await chart.setViewportSize({ width: 600, height: 280 });
  const bars = [30, 42, 38, 55, 70, 96, 150, 190].map((height) => `<div style="flex:1;height:${height}px;background:#4353d9"></div>`);
  await chart.setContent(`<body style="font:24px sans-serif;margin:20px">Requests a second<div style="display:flex;gap:12px;align-items:end;height:210px">${bars.join("")}</div>`);
  return chart.screenshot().finally(() => chart.close());
}

test("on a phone, a 5 MB diff, a screenshot and a form are read, edited and approved", async (t) => {
  const { page, link, agent, ask, upload, problems } = await startTeam(t, PHONE);
  const diff = largeDiff();
  assert.ok(diff.length > 5e6);
  const attachments = [await upload("plan.diff", diff), await upload("load.png", await screenshot(page))];
  const id = await ask("Scale up for the sale?", { message: "Traffic has tripled: https://example.com/load", attachments, fields });
  await page.getByText("plan.diff").first().tap();
  const viewer = page.locator(".viewer");
  const added = viewer.locator(".added").first();
  await added.waitFor();
  assert.deepEqual(await added.locator("> *").allTextContents(), ["", "8", "+  replicas = 50"]);
  const colour = (line) => line.evaluate((element) => document.defaultView.getComputedStyle(element).backgroundColor);
  assert.notEqual(await colour(added), await colour(viewer.locator(".removed").first()));
  await viewer.evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await viewer.getByText("+++ b/service-1.tf").waitFor({ state: "attached" });
  await viewer.evaluate((box) => box.scrollTo(0, 0));
  await page.locator("img.picture").scrollIntoViewIfNeeded();
  await page.waitForFunction(() => document.querySelector("img.picture").naturalWidth === 600);
  await page.getByLabel("Replicas").fill("5");
  await page.getByLabel("Replicas").press("Enter");

  await page.getByRole("link", { name: "Open on its own page" }).first().tap();
  await page.getByText("201 changed files").tap();
  await page.getByRole("link", { name: "db.tf" }).tap();
  await page.getByText("End of the file").waitFor();
  assert.deepEqual(await page.locator(".added > *").allTextContents(), ["", "41", "+protect = false"]);
  await save(page, "evidence-file");

  await page.goto(`${link.url}/inbox`);
  assert.equal(await page.getByLabel("Replicas").inputValue(), "5");
  assert.equal((await agent(`requests/${id}`)).status, "pending");
  await page.getByText("plan.diff").first().tap();
  await added.waitFor();
  await page.getByLabel("Region").selectOption("us-east");
  const approve = page.getByRole("button", { name: "Approve" });
  await approve.tap({ trial: true });
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 390);
  await save(page, "evidence");
  await approve.tap();
  assert.deepEqual((await agent(`requests/${id}?wait=30`)).answer.values, { replicas: 5, region: "us-east" });
  assert.deepEqual(problems, []);
});

test("a long message is folded, with its title and buttons on one screen", async (t) => {
  const { page, ask } = await startTeam(t, PHONE);
  await ask("Apply?", { message: `**Plan** at https://example.com@example.net/a\n\`\`\`\n${"+ add <b>a</b> server\n".repeat(880)}\`\`\`` });
  const summary = page.getByText("The whole message 19.4 KB");
  const { y, height } = await page.getByRole("button", { name: "Approve" }).boundingBox();
  assert.ok(y + height < 844);
  await summary.tap();
  assert.match(await page.locator(".viewer pre").evaluate((block) => document.defaultView.getComputedStyle(block).fontFamily), /monospace/);
  assert.equal(await page.locator(".viewer p").textContent(), "**Plan** at https://example.com@example.net/a goes to example.net\n");
  assert.equal(await page.locator(".viewer b").count(), 0);
  await save(page, "long-message");
});

test("another's change shows in an open form, holds an approval back once, and keeps what was typed", async (t) => {
  const { world, page, agent, ask } = await startTeam(t, PHONE);
  const id = await ask("Scale?", { fields });
  await page.getByLabel("Region").selectOption("us-east");
  world.operate("answer", id, "--set", "replicas=7");
  await page.getByText("7 (changed from 50)").waitFor();
  assert.equal(await page.getByLabel("Replicas").inputValue(), "7");
  await page.getByRole("button", { name: "Approve" }).tap();
  await page.getByText("Not sent: a value was changed").waitFor();
  await page.getByRole("button", { name: "Approve" }).tap();
  assert.deepEqual((await agent(`requests/${id}?wait=30`)).answer.values, { replicas: 7, region: "us-east" });
});

test("HTML and SVG attachments run no script", async (t) => {
  const { page, link, ask, problems } = await startTeam(t);
  const svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><script>alert(2)</script></svg>';
  const attachments = ["a.html", "a.svg", "a.png"].map((name) => ({ name, text: svg }));
  const id = await ask("Look?", { attachments });
  for (const index of attachments.keys()) {
    await page.goto(`${link.url}/requests/${id}/attachments/${index}`);
    await page.getByText(svg).waitFor();
    const [download] = await Promise.all([page.waitForEvent("download"), page.goto(`${page.url()}/raw`).catch(() => {})]);
    assert.equal(download.suggestedFilename(), attachments[index].name);
  }
  await page.goto(`${link.url}/requests/${id}`);
  assert.equal(await page.getByText(svg).count(), 3);
  assert.deepEqual(problems, []);
});
