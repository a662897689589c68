// Headless Chromium, from PATH or CHROMIUM. With SCREENSHOTS set to a folder, `look` saves pictures there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { chromium } from "playwright-core";

export async function openBrowser(t) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  t.after(() => browser.close());
  return browser;
}

// A page whose script errors, policy violations and injected dialogs are collected in `problems`.
export async function openPage(browser, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && problems.push(message.text()));
  page.on("dialog", (dialog) => (dialog.type() === "confirm" || problems.push(dialog.message())) && dialog.accept());
  return { page, problems };
}

// Checks that the page fits a phone and a desktop.
export async function look(page, name) {
  for (const [width, colorScheme] of [[375, "dark"], [1100, "light"]]) {
    await page.setViewportSize({ width, height: 640 });
    await page.emulateMedia({ colorScheme });
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width, `${name} overflows ${width}px`);
    if (!process.env.SCREENSHOTS) continue;
    // Resizing moves the cards, which greys their buttons for a moment.
    await page.waitForTimeout(900);
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`), fullPage: true });
  }
}
