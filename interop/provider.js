// A provider on loopback, and a Bayze configuration for it. A model's id says how it behaves.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { World } from "./harness.js";

export const TOKEN = "a-token-for-the-tests";
export const MARKUP = "<img src=x onerror=alert(1)>";

export const MARKDOWN = "**Bold** ![a picture](http://127.0.0.1:9/pixel.png) [a script](javascript:alert(1))";

export async function serveBayze(t, workflows, runtime = {}, domains = ["bayze"]) {
  const provider = { calls: [], called: Promise.withResolvers(), release: Promise.withResolvers() };
  const texts = { markup: MARKUP, markdown: MARKDOWN, judge: JSON.stringify({ winner: "A", reason: MARKUP }) };
  const server = createServer(async (request, response) => {
    assert.deepEqual([request.url, request.headers.authorization], ["/v1/chat/completions", "Bearer secret"]);
    const { model, stream } = await json(request);
    provider.calls.push(model);
    if (model === "held") {
      provider.called.resolve();
      await provider.release.promise;
    }
    if (model === "down") return response.writeHead(500).end("down");
    const [content, usage] = [texts[model] ?? "Hello there", { prompt_tokens: 100, completion_tokens: 20 }];
    response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
    if (!stream) return response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: "stop" }], usage }));
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    send({ choices: [{ delta: { content } }] });
    if (model === "cut") return response.end();
    send({ choices: [{ delta: {}, finish_reason: "stop" }], usage });
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());

  const pricing = { currency: "USD", input_per_1m_tokens: 3, output_per_1m_tokens: 15 };
  const models = ["sound", "held", "down", "cut", "markup", "markdown", "judge"].map((id) => ({ id, pricing }));
  const base_url = `http://127.0.0.1:${server.address().port}/v1`;
  const fake = { kind: "openai-compatible", base_url, allow_insecure_base_url: true, api_key_ref: "env:FAKE_KEY", models };
  const world = new World(t, { MCPD_TOKEN: TOKEN, FAKE_KEY: "secret", MCPD_HTTP__CALLS_PER_SECOND: "0" });
  const config = world.write("mcpd.yaml", JSON.stringify({ bayze: { version: 1, runtime, providers: { fake }, workflows } }));
  return { provider, world, ...(await world.serve(...domains, "--config", config)) };
}

export function workflow(strategy, models, more = {}) {
  const step = (model, index) => ({ name: model, provider: "fake", model, input: "original", timeout_ms: 60000, ...(strategy === "waterfall" && index > 0 && { run_if: "always" }) });
  return { strategy, limits: { max_steps: 3, total_timeout_ms: 60000, max_output_tokens: 100 }, steps: models.map(step), ...more };
}
