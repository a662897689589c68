// The inbox under real presses, in Chromium. What the agent reads back is the oracle.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";

import { restClient } from "./harness.js";
import { signIn, startTeam } from "./team.js";

const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };
const DESKTOP = { viewport: { width: 1280, height: 900 } };
const choices = ["Frankfurt", "Virginia", "Singapore"].map((label) => ({ id: label, label }));

const card = (page, id) => page.locator(`#r-${id}`);
const button = (page, id, name) => card(page, id).getByRole("button", { name, exact: true });
const says = (page, id, text) => card(page, id).locator(".status").getByText(text).filter({ visible: true }).first().waitFor();

// Waits until the button takes presses, and gives its place on the screen.
async function aim(target) {
  await target.click({ trial: true });
  const { x, y, width, height } = await target.boundingBox();
  return [x + width / 2, y + height / 2];
}

const places = (page) =>
  page.locator(".answers button").evaluateAll((buttons) =>
    buttons.map((button) => {
      const { x, y, width, height } = button.getBoundingClientRect();
      return [x, y + document.documentElement.scrollTop, width, height];
    }),
  );

for (const [screen, options] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
  for (const javaScriptEnabled of [true, false]) {
    test(`a double press answers one request: ${screen}, ${javaScriptEnabled ? "with" : "without"} JavaScript`, async (t) => {
      const { page, link, agent, ask, problems } = await startTeam(t, { ...options, javaScriptEnabled });
      const press = (at) => (options.hasTouch ? page.touchscreen.tap(...at) : page.mouse.click(...at));
      const pending = [await ask("Deploy?"), await ask("Deploy?")];
      for (const latency of [0, 300]) {
        for (const gap of [50, 150, 300, 450, 600]) {
          pending.push(await ask("Deploy?"));
          link.latency = 0;
          await page.goto(`${link.url}/inbox`);
          const target = pending.shift();
          const at = await aim(button(page, target, "Approve"));
          link.latency = latency;
          await Promise.all([press(at), pause(gap).then(() => press(at))]);
          assert.equal((await agent(`requests/${target}?wait=30`)).answer.approved, true);
          await page.getByText("Approved by Olga").filter({ visible: true }).first().waitFor();
          assert.equal(await page.locator(".bad:visible").count(), 0, `an error after ${gap} ms`);
          const left = (await agent("requests?status=pending")).requests.map((request) => request.requestId);
          assert.deepEqual(left.sort(), pending, `after ${gap} ms, with ${latency} ms of latency`);
        }
      }
      assert.deepEqual(problems, []);
    });
  }

  test(`cards that arrive, expire and settle elsewhere move no button: ${screen}`, async (t) => {
    const { world, page, link, agent, ask, problems } = await startTeam(t, options);
    const key = world.operate("key", "create", "--project", "default");
    const [answered, cancelled] = [await ask("Answered elsewhere"), await ask("Withdrawn")];
    const orphan = await ask("Its key goes", {}, restClient(link.url, key.apiKey));
    world.operate("project", "set", "default", "--quorum", "2");
    const counted = await ask("Needs two");
    const wanted = await ask("Which region?", { kind: "choice", choices });
    const expiring = await ask("Expires", { expiresInSeconds: 4 });
    await page.reload();
    const at = await aim(button(page, wanted, "Virginia"));
    const before = await places(page);

    const essay = "A long comment that wraps over many lines. ".repeat(20);
    world.operate("answer", answered, "--reject", "--text", essay);
    world.operate("answer", counted, "--approve", "--text", essay);
    world.operate("key", "revoke", key.id);
    await agent(`requests/${cancelled}/cancel`, { reason: essay });
    const urgent = await ask(`Arrives and expires soonest. ${essay}`.slice(0, 200), { expiresInSeconds: 60 });
    for (const [id, text] of [
      [answered, "Rejected by Olga"], [counted, "1 of 2 approvals: Olga"], [orphan, "revoked"],
      [cancelled, "Cancelled"], [urgent, "0 of 2"], [expiring, "Expired"],
    ]) await says(page, id, text);
    await page.locator("#soonest", { hasText: "Arrives and expires soonest" }).waitFor();

    assert.deepEqual((await places(page)).slice(0, before.length), before);
    await page.mouse.click(...at);
    assert.equal((await agent(`requests/${wanted}?wait=30`)).answer.choiceId, "Virginia");
    assert.deepEqual(problems, []);
  });
}

test("a card that has just appeared takes no press", async (t) => {
  const { page, agent, ask } = await startTeam(t, PHONE);
  // Presses Approve in the very moment that a card appears.
  await page.evaluate(() => {
    const list = document.querySelector("#requests");
    new document.defaultView.MutationObserver(() => list.querySelector("[value=approve]").click()).observe(list, { childList: true });
  });
  const id = await ask("Unread");
  await button(page, id, "Reject").click();
  assert.equal((await agent(`requests/${id}?wait=30`)).answer.approved, false);
});

test("eight tabs stay live and can answer, also when the first is closed", async (t) => {
  const { page, link, agent, ask } = await startTeam(t);
  const tabs = [page];
  while (tabs.length < 8) {
    tabs.push(await page.context().newPage());
    await tabs.at(-1).goto(`${link.url}/inbox`);
  }
  for (const title of ["With eight", "With seven"]) {
    const id = await ask(title);
    await button(tabs.at(-1), id, "Approve").click();
    assert.equal((await agent(`requests/${id}?wait=30`)).answer.approved, true);
    for (const tab of tabs) await says(tab, id, "Approved by Olga");
    await tabs.shift().close();
  }
});

test("two tabs keep their two workspaces", async (t) => {
  const { world, url, page, link, agent, ask } = await startTeam(t);
  const other = await page.context().newPage();
  await other.goto(`${link.url}/workspace`);
  await other.getByLabel("Name").fill("acme");
  await other.getByRole("button", { name: "Create workspace" }).click();
  await other.getByRole("link", { name: "Inbox" }).click();
  world.operate("project", "create", "billing", "--workspace", "acme");
  const acme = restClient(url, world.operate("key", "create", "--project", "billing", "--workspace", "acme").apiKey);
  const [theirs, ours] = [await ask("Of acme", {}, acme), await ask("Of default")];

  for (const [tab, name, own, as] of [[page, "default", ours, agent], [other, "acme", theirs, acme]]) {
    await card(tab, own).waitFor();
    assert.equal(await tab.locator("article").count(), 1);
    await tab.reload();
    assert.equal(await tab.locator(".menu summary").textContent(), name);
    await button(tab, own, "Approve").click();
    assert.equal((await as(`requests/${own}?wait=30`)).answer.approved, true);
  }
  await page.locator(".menu summary").click();
  await page.getByRole("button", { name: "Switch to acme" }).click();
  await page.getByRole("link", { name: "History" }).click();
  await page.getByRole("link", { name: "Of acme" }).waitFor();
});

test("a draft outlasts other answers, arrivals, reloads, a lost connection, sign-in and a late press", async (t) => {
  const { world, page, link, agent, ask, problems } = await startTeam(t, PHONE);
  const [other, id, late] = [await ask("Other"), await ask("Mine", { kind: "choice", choices }), await ask("Late")];
  const [draft, field] = ["only after 18:00,\nи не в пятницу", (of) => card(page, of).getByLabel("Comment")];
  const isKept = async () => assert.equal(await field(id).inputValue(), draft);
  await field(id).fill(draft);

  await button(page, other, "Approve").click();
  await says(page, other, "Approved by Olga");
  await card(page, await ask("Arrives")).waitFor();
  await agent(`requests/${await ask("Comes and goes", { expiresInSeconds: 1 })}?wait=30`);
  await isKept();
  await page.reload();
  await isKept();

  link.cut();
  await page.getByText("The connection is lost").waitFor();
  await button(page, id, "Virginia").click();
  await says(page, id, "may not have been sent");
  const missed = await ask("Asked meanwhile");
  link.isDown = false;
  await card(page, missed).waitFor();
  await page.getByText("The connection is lost").waitFor({ state: "hidden" });
  await isKept();

  await page.context().clearCookies();
  await button(page, id, "Virginia").click();
  await says(page, id, "your sign-in has ended");
  await page.getByRole("link", { name: "Sign in" }).click();
  await signIn(page);
  await isKept();

  await field(id).fill("x".repeat(4503));
  await button(page, id, "Virginia").click();
  await says(page, id, "at most 4000 characters, not 4503");
  assert.equal((await field(id).inputValue()).length, 4503);
  await field(id).fill(draft);
  await button(page, id, "Virginia").click();
  const { answer } = await agent(`requests/${id}?wait=30`);
  assert.deepEqual([answer.choiceId, answer.text], ["Virginia", draft]);
  await says(page, id, "Answered by Olga: Virginia");

  // The press is on its way while the request is settled elsewhere.
  await page.route("**/answer", (route) => (world.operate("answer", late, "--reject"), route.continue()));
  await field(late).fill("my reasons");
  await button(page, late, "Approve").click();
  await says(page, late, "Too late");
  await says(page, late, "Rejected by Olga");
  assert.equal(await field(late).inputValue(), "my reasons");
  await page.reload();
  await card(page, late).getByText("my reasons").waitFor();
  assert.equal(await card(page, id).count(), 0);
  assert.deepEqual(problems, []);
});

test("an empty inbox stops saying so when it cannot know", async (t) => {
  const { page, link } = await startTeam(t);
  await page.getByText("Nothing is waiting").waitFor();
  link.cut();
  await page.getByText("Nothing is waiting").waitFor({ state: "hidden" });
  link.isDown = false;
  await page.getByText("Nothing is waiting").waitFor();
});

test("a comment that arrives is shown before the next approval, with a cue if it is long", async (t) => {
  const { world, page, agent, ask } = await startTeam(t, PHONE);
  const { link: invitation } = world.operate("person", "invite");
  await page.context().clearCookies();
  await page.goto(new URL(`/invite${new URL(invitation).search}`, page.url()).href);
  await page.getByLabel("name").fill("Ann");
  await page.getByLabel("E-mail address").fill("ann@example.com");
  await page.getByLabel("Password").fill("another password");
  await page.keyboard.press("Enter");
  await page.locator("#requests").waitFor({ state: "attached" });
  world.operate("project", "set", "default", "--quorum", "2");
  const id = await ask("Deploy?");
  await aim(button(page, id, "Approve"));
  // Presses Approve in the very moment that the comment appears.
  await card(page, id).evaluate((card) => {
    const observer = new card.ownerDocument.defaultView.MutationObserver(() => {
      observer.disconnect();
      card.querySelector("[value=approve]").click();
    });
    observer.observe(card.querySelector(".status"), { childList: true });
  });
  world.operate("answer", id, "--approve", "--text", `${"Fine.\n".repeat(8)}BUT NOT before 18:00`);
  for (const text of ["Press again", "BUT NOT before 18:00", "Scroll to read the rest"]) await says(page, id, text);
  assert.equal((await agent(`requests/${id}`)).status, "pending");
  await card(page, id).locator(".status").evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await card(page, id).getByText("Scroll to read the rest").waitFor({ state: "hidden" });
  await button(page, id, "Approve").click();
  assert.equal((await agent(`requests/${id}?wait=30`)).answer.approvers.length, 2);
});
