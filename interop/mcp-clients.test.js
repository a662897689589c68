// The official TypeScript clients, which also check every result against its output schema.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { World, binary } from "./harness.js";

const info = { name: "interop", version: "1" };
const modern = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
const clients = {
  "1.x": { create: (options) => new Client(info, options), Stdio: StdioV1, Http: StreamableHTTPClientTransport },
  "2.x with a handshake": { create: (options) => new v2.Client(info, options), Stdio: StdioV2, Http: v2.StreamableHTTPClientTransport },
  "2.x stateless": { create: (options) => new v2.Client(info, { ...options, ...modern }), Stdio: StdioV2, Http: v2.StreamableHTTPClientTransport },
};

for (const [name, { create, Stdio, Http }] of Object.entries(clients)) {
  test(`TypeScript ${name} runs every strategy, and approves a run by elicitation`, async (t) => {
    const client = create({ capabilities: { elicitation: {} } });
    const questions = [];
    client.setRequestHandler(name === "1.x" ? ElicitRequestSchema : "elicitation/create", ({ params }) => {
      questions.push(params.message);
      return { action: "accept", content: { approve: true } };
    });
    const args = ["stdio", "bayze", "--config", "../examples/bayze/mock.yaml"];
    await client.connect(new Stdio({ command: binary("mcpd"), args, env: new World(t).env, stderr: "ignore" }));
    t.after(() => client.close());
    await client.listTools();
    const call = async (tool, args = {}) => (await client.callTool({ name: tool, arguments: args })).structuredContent;

    for (const { id } of (await call("list_workflows")).workflows) {
      assert.equal((await call("run_workflow", { workflow: id, input: "Hello" })).status, "succeeded");
    }
    assert.match(questions.join(), /^Run workflow needs_approval for at most [^?]+\?[^?]+$/);
    const { runId } = await call("run_workflow", { workflow: "constrained_writing", input: "Hello", wait_seconds: 0 });
    assert.equal((await call("get_run_result", { run_id: runId })).status, "succeeded");
    assert.equal((await call("list_runs")).runs.length, 9);
    for (const [tool, args, code] of [["run_workflow", { workflow: "no", input: "x" }, "unknown_workflow"], ["get_run_summary", { run_id: "x" }, "not_found"]]) {
      assert.equal((await call(tool, args)).code, code);
    }
  });

  for (const over of ["stdio", "HTTP"]) {
    test(`TypeScript ${name} asks and waits over ${over}`, async (t) => {
      const world = new World(t);
      const requestInit = { headers: { authorization: `Bearer ${world.operate("key", "create", "--project", "default").apiKey}` } };
      const client = create({});
      await client.connect(
        over === "stdio"
          ? new Stdio({ command: binary("mcpd"), args: ["stdio", "decisionping"], env: world.env, stderr: "ignore" })
          : new Http(new URL(`${(await world.serve("decisionping")).url}/mcp`), { requestInit }),
      );
      t.after(() => client.close());
      assert.match(client.getInstructions(), /Ask once/);
      assert.equal((await client.listTools()).tools.length, 5);
      const call = (tool, args) => client.callTool({ name: tool, arguments: args });

      const { requestId } = (await call("ask_user", { title: "Ship?", kind: "confirmation" })).structuredContent;
      assert.equal((await call("wait_for_response", { requestId, timeoutSeconds: 2 })).structuredContent.status, "pending");
      const waiting = call("wait_for_response", { requestId });
      world.operate("answer", requestId, "--approve");
      assert.equal((await waiting).structuredContent.answer.approved, true);
      const refused = await call("cancel_request", { requestId });
      assert.deepEqual([refused.isError, JSON.parse(refused.content[0].text).code], [true, "conflict"]);
    });
  }
}
