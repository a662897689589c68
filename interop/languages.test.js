// Every page of both web apps in Russian and Chinese, at a phone's width too.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { look, openBrowser, openPage } from "./browser.js";
import { World, restClient } from "./harness.js";
import { TOKEN, serveBayze, workflow } from "./provider.js";
import { account } from "./team.js";

const NOWHERE = "http://127.0.0.1:9";

// What must be on no page: a message's id, and its English if the translation differs.
function untranslated(language) {
  const messages = (tag) => {
    const files = ["bayze", "decisionping", "web-ui"].map((crate) => readFileSync(`../crates/${crate}/locales/${tag}.ftl`, "utf8"));
    return [...files.join("").matchAll(/^([\w-]+) =(.*)$/gm)];
  };
  const own = messages(language).map(([line]) => line).join("\n");
  const pieces = messages("en").flatMap(([, , text]) => text.split(/\{.*?\}/)).map((piece) => piece.trim());
  const ids = messages("en").map(([, id]) => id).filter((id) => id.includes("-"));
  return [...ids, ...pieces.filter((piece) => /^[A-Z]\w{3}|\w+ \w+ \w+/.test(piece) && !own.includes(piece)), "{$", "undefined"];
}

async function tour(t, language) {
  const { page, problems } = await openPage(await openBrowser(t), { locale: language });
  const [forbidden, faults] = [untranslated(language), []];
  const check = async (name) => {
    await page.waitForLoadState();
    await look(page, `${language}-${name}`);
    await page.setViewportSize({ width: 375, height: 640 });
    const { lang, text, clipped } = await page.evaluate(() => {
      const ours = document.body.cloneNode(true);
      for (const foreign of ours.querySelectorAll("pre, code, [lang=en]")) foreign.remove();
      const boxes = [...document.querySelectorAll("button, .button, .badge, nav a, .card")];
      const clipped = boxes.filter((box) => box.checkVisibility() && box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent);
      return { lang: document.documentElement.lang, text: `${document.title} ${ours.textContent}`, clipped };
    });
    assert.equal(lang, language, name);
    faults.push(...[...clipped, ...forbidden.filter((words) => text.includes(words))].map((fault) => `${name}: ${fault}`));
  };
  const visit = async (name, address) => {
    await page.goto(address);
    await check(name);
  };
  const press = (selector) => Promise.all([page.waitForEvent("load"), page.locator(selector).first().click()]);
  return { page, check, visit, press, end: () => assert.deepEqual([...faults, ...problems], []) };
}

for (const language of ["ru", "zh-CN"]) {
  test(`DecisionPing speaks ${language} on every page`, async (t) => {
    const world = new World(t, {
      DECISIONPING_TELEGRAM_TOKEN: "1:token",
      MCPD_DECISIONPING__TELEGRAM__API_URL: NOWHERE,
      MCPD_DECISIONPING__NTFY__URL: NOWHERE,
      MCPD_DECISIONPING__EMAIL__SMTP_URL: "smtp://127.0.0.1:9",
      MCPD_DECISIONPING__EMAIL__FROM: "ping@example.com",
      MCPD_DECISIONPING__WEBHOOKS__ALLOW_PRIVATE: "true",
    });
    const { url, log } = await world.serve("decisionping");
    const { page, check, visit, press, end } = await tour(t, language);
    await visit("set-up", log.match(/Set up: +(\S+)/)[1]);
    const { apiKey } = world.operateWithInput(account.password, "init", "--email", account.email, "--name", "Оля", "--password-stdin");
    await visit("forgot", `${url}/forgot`);
    await visit("invitation", `${url}/invite?token=${world.operate("person", "invite").token}`);
    await visit("not-found", `${url}/nothing`);
    await visit("sign-in", `${url}/inbox`);
    await page.locator("[name=email]").fill(account.email);
    await page.locator("[name=password]").fill(account.password);
    await press("button");
    await check("empty-inbox");

    await visit("no-chats", `${url}/chats`);
    await press("[value=ntfy] ~ button");
    await press("[value=email] ~ button");
    await check("chats");
    await press("form[action$=code] button");
    await check("link-code");
    world.operate("chat", "add", "email", "--person", "王", "--address", "wang@example.com");
    world.operate("project", "set", "default", "--quorum", "2", "--remind-after", "5400");
    await visit("projects", `${url}/projects`);
    await press("td a");
    const project = page.url();
    await page.locator("[name=url]").fill(NOWHERE);
    await press("form[action$=webhooks] button");
    await check("webhook-secret");
    await press("main > .button");
    const webhook = page.url();

    const ask = async (question) => (await restClient(url, apiKey)("requests", { title: "№ 1", ...question })).requestId;
    const fields = [{ id: "n", label: "n", type: "number", default: "5" }];
    const attachments = [{ name: "a.diff", text: "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n" }];
    const id = await ask({ kind: "confirmation", fields, attachments, expiresInSeconds: 3000, message: "…\n".repeat(30) });
    await ask({ kind: "choice", choices: [{ id: "a", label: "А" }, { id: "b", label: "Б" }], allowText: true });
    await visit("inbox", `${url}/inbox`);
    await page.goto(`${url}/requests/${id}`);
    await page.locator("[value=reject]:not([aria-disabled])").click();
    await page.locator("[data-settled]").waitFor();
    await visit("request", `${url}/requests/${id}`);
    await visit("attachment", `${url}/requests/${id}/attachments/0`);
    await visit("webhook", webhook);
    await visit("project", project);
    await press("form[action$=keys] button");
    await check("key");
    for (const name of ["history", "people", "workspace", "audit", "account"]) await visit(name, `${url}/${name}`);
    await page.goto(`${url}/people`);
    await press("form[action$=invite] button");
    await check("invitation-link");
    end();
  });

  test(`Bayze speaks ${language} on every page`, async (t) => {
    const judged = workflow("parallel", ["sound", "markdown"], { judge: { provider: "fake", model: "judge" } });
    const { url } = await serveBayze(t, { judged }, { daily_budget_usd: 5 });
    const { page, check, visit, press, end } = await tour(t, language);
    await visit("bayze-sign-in", `${url}/ui`);
    await page.locator("[name=token]").fill(TOKEN);
    await press("button");
    await check("bayze-workflows");
    await visit("bayze-no-runs", `${url}/ui/runs`);
    await page.goto(`${url}/ui/playground`);
    await page.locator("[name=input]").fill("…");
    await page.locator("#start").click();
    await page.locator("#output").waitFor();
    await check("bayze-playground");
    await press("#result .row a");
    await check("bayze-run");
    for (const name of ["runs", "spend", "providers"]) await visit(`bayze-${name}`, `${url}/ui/${name}`);
    await page.locator(".menu summary").click();
    await press(".menu [lang=en]");
    await page.getByRole("heading", { name: "Workflows" }).waitFor();
    end();
  });
}

test("Chromium finds nothing that keeps the inbox from a home screen", async (t) => {
  const { url } = await new World(t).serve("decisionping");
  const { page, problems } = await openPage(await openBrowser(t));
  await page.goto(`${url}/inbox`);
  const devtools = await page.context().newCDPSession(page);
  const { errors, manifest } = await devtools.send("Page.getAppManifest");
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  const obstacles = installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito");
  assert.deepEqual([manifest.startUrl, manifest.icons.length, errors, obstacles, problems], [`${url}/inbox`, 2, [], [], []]);
});
