// The happy path against an independent emulator of the Bot API.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";

import emulator from "telegram-test-api/lib/telegramServer.js";

import { World, restClient } from "./harness.js";

test("a person links a chat and approves in telegram-test-api", async (t) => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const telegram = new emulator.TelegramServer({ host: "127.0.0.1", port });
  await telegram.start();
  t.after(() => telegram.stop());

  const token = "123:emulated";
  const world = new World(t, { DECISIONPING_TELEGRAM_TOKEN: token, MCPD_DECISIONPING__TELEGRAM__API_URL: `http://127.0.0.1:${port}` });
  const agent = restClient((await world.serve("decisionping")).url, world.operate("key", "create", "--project", "default").apiKey);
  const person = telegram.getClient(token, { timeout: 30_000 });
  await person.sendCommand(person.makeCommand(`/start ${world.operate("chat", "link").code}`));
  assert.match((await person.getUpdates()).result[0].message.text, /Linked/);

  const { requestId } = await agent("requests", { title: "Ship?", kind: "confirmation" });
  const [sent] = (await person.getUpdates()).result;
  const [approve] = sent.message.reply_markup.inline_keyboard[0];
  await person.sendCallback(person.makeCallbackQuery(approve.callback_data, { message: { message_id: sent.messageId } }));
  const { answer } = await agent(`requests/${requestId}?wait=30`);
  assert.deepEqual(answer, { approved: true, by: { name: "Owner", channel: "telegram" } });
});
