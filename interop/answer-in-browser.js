// A person on a phone, for `cargo xtask agents`: signs in, waits for a question, and answers it with a comment.
// Arguments: the server's URL, an e-mail address, its password, the question's title, the button and the comment.
// The page stays open until standard input ends: whether the answer arrived is for the agent to say.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";

import { openBrowser, openPage } from "./browser.js";

const [url, email, password, title, button, comment] = process.argv.slice(2);
const cleanUps = [];
const browser = await openBrowser({ after: (cleanUp) => cleanUps.push(cleanUp) });
try {
  const { page, problems } = await openPage(browser, { viewport: { width: 390, height: 844 }, hasTouch: true });
  await page.goto(`${url}/inbox`);
  await page.getByLabel("E-mail address").fill(email);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");

  await page.getByText(title).first().waitFor();
  await page.getByLabel("Comment").fill(comment);
  // `disabled` covers aria-disabled, which marks a button that ignores presses.
  await page.getByRole("button", { name: button, exact: true, disabled: false }).tap();
  await text(process.stdin);
  assert.deepEqual(problems, []);
} finally {
  await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
}
