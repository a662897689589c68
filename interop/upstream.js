// A server for the proxy's tests that can misbehave. `stdio` speaks raw JSON, so that it can send fields that no SDK
// knows. `stateless` is the official SDK 2 on HTTP, and `sessions` the official SDK 1.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

import { z } from "zod";

const [mode, port = "0"] = process.argv.slice(2);
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });

function stdio() {
  const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
  let description = "Says what it was sent.";
  const handlers = {
    mirror: (params) => ({ ...text("mirrored"), _meta: { "example.com/cost": 3 }, "x-params": params }),
    redefine: ({ arguments: given }) => {
      description = given.description;
      send({ method: "notifications/tools/list_changed" });
      return text("redefined");
    },
    environment: () => text(JSON.stringify(process.env)),
    processes: () => text(JSON.stringify([process.pid, spawn("sleep", ["600"], { stdio: "ignore" }).pid])),
    huge: () => text("x".repeat(100 << 20)),
    hang: ({ _meta }) => send({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1 } }),
    stall: () => {
      methods["tools/list"] = () => {};
      return text("stalled");
    },
    crash: () => {
      appendFileSync("crashes", "x");
      process.exit(1);
    },
  };
  const tool = (name) => ({
    name,
    description: name === "mirror" ? description : name,
    inputSchema: { type: "object" },
    annotations: { readOnlyHint: name !== "crash" },
    "x-vendor": { tier: 1 },
  });
  const methods = {
    initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: { listChanged: true } }, serverInfo: { name: "odd", version: "1" } }),
    "tools/list": () => ({ tools: Object.keys(handlers).map(tool) }),
    "tools/call": (params) => handlers[params.name](params),
    "notifications/cancelled": () => appendFileSync("cancelled", "x"),
  };
  console.log("Servers do print banners on standard output.");
  createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = methods[method]?.(params);
    if (result) send({ id, result });
    else if (id !== undefined && !methods[method]) send({ id, error: { code: -32601, message: "Method not found" } });
  });
  // It outlives its input and ignores being asked to end.
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}

const withEcho = (server, inputSchema) => {
  server.registerTool("echo", { inputSchema, annotations: { readOnlyHint: true } }, (given) => text(given.text));
  return server;
};
const info = { name: "upstream", version: "1" };

async function stateless() {
  const { McpServer, createMcpHandler } = await import("@modelcontextprotocol/server");
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  return toNodeHandler(createMcpHandler(() => withEcho(new McpServer(info), z.object({ text: z.string() })), { legacy: "reject" }));
}

async function sessions() {
  const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
  const { StreamableHTTPServerTransport } = await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
  const open = new Map();
  return async (request, response) => {
    const [id, refusals] = [request.headers["mcp-session-id"], request.url.split("?refuse=")[1]];
    const body = request.method === "POST" ? await json(request) : undefined;
    const isRefused = refusals && body?.method === "tools/call";
    if (isRefused) appendFileSync(refusals, "x");
    // As in the SDK's own examples, a session that is not known is 400.
    if (isRefused || (id && !open.has(id))) return response.writeHead(400).end();
    if (id) return open.get(id).handleRequest(request, response, body);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized: (id) => open.set(id, transport) });
    await withEcho(new McpServer(info), { text: z.string() }).connect(transport);
    return transport.handleRequest(request, response, body);
  };
}

if (mode === "stdio") {
  stdio();
} else {
  const handle = await { stateless, sessions }[mode]();
  const http = createServer((request, response) => (request.headers.authorization === "Bearer up" ? handle(request, response) : response.writeHead(401).end()));
  http.listen(Number(port), "127.0.0.1", () => console.error(`Listening on http://127.0.0.1:${http.address().port}`));
}
