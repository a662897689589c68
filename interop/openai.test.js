// The official OpenAI packages, with their default retries, against Bayze's API.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";

import OpenAI from "openai";

import { TOKEN, serveBayze, workflow } from "./provider.js";

const start = (t) => {
  const waterfall = (...models) => workflow("waterfall", models);
  const failing = waterfall("sound", "sound");
  Object.assign(failing.steps[1], { input: "review_template", gate: "structured_review", review_schema: ["verdict"] });
  const workflows = { sound: waterfall("sound"), cut: waterfall("cut"), held: waterfall("held"), failing };
  return serveBayze(t, workflows, { max_concurrency: 1, max_queue_size: 0 });
};
// One call each for the completion, the stream, the cut stream and the held run, and two for the failed run.
const CALLS = ["sound", "sound", "cut", "sound", "sound", "held"];

test("openai for Node", async (t) => {
  const { url, provider } = await start(t);
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: TOKEN });
  const chat = (model, more) => client.chat.completions.create({ model, messages: [{ role: "user", content: "Hi" }], ...more });
  const streamed = async (model) => Array.fromAsync(await chat(model, { stream: true, stream_options: { include_usage: true } }));

  assert.deepEqual((await client.models.list()).data.map((model) => model.id), ["sound", "cut", "held", "failing"]);
  assert.equal((await chat("sound")).choices[0].message.content, "Hello there");
  const chunks = await streamed("sound");
  assert.equal(chunks.map((chunk) => chunk.choices[0]?.delta.content ?? "").join(""), "Hello there");
  assert.equal(chunks.at(-1).usage.total_tokens, 120);

  await assert.rejects(client.withOptions({ apiKey: "wrong" }).models.list(), OpenAI.AuthenticationError);
  await assert.rejects(chat("nope"), OpenAI.NotFoundError);
  await assert.rejects(streamed("cut"), (error) => error instanceof OpenAI.APIError && /incomplete/.test(error.message));
  await assert.rejects(chat("failing"), OpenAI.InternalServerError);
  const held = chat("held").then((reply) => reply);
  await provider.called.promise;
  await assert.rejects(chat("sound"), OpenAI.RateLimitError);
  provider.release.resolve();
  await held;
  assert.deepEqual(provider.calls, CALLS);
});

test("openai for Python", async (t) => {
  const { url, provider } = await start(t);
  await promisify(execFile)(process.env.MCPD_PYTHON, ["openai_checks.py"], { env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: TOKEN } });
  assert.deepEqual(provider.calls, CALLS);
});
