// The benchmarks' peer: the least that the official TypeScript SDK needs to serve two tools.

import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { z } from "zod";

const [echo, sleep] = [{ inputSchema: z.object({ text: z.string() }) }, { inputSchema: z.object({ seconds: z.number() }) }];
let sleeping = 0;

function server() {
  const server = new McpServer({ name: "peer", version: "1.0.0" });
  server.registerTool("echo", echo, ({ text }) => ({ content: [{ type: "text", text }] }));
  server.registerTool("sleep", sleep, async ({ seconds }) => {
    sleeping += 1;
    await new Promise((wake) => setTimeout(wake, seconds * 1000));
    return { content: [] };
  });
  return server;
}

if (process.argv[2] === "stdio") {
  (await import("@modelcontextprotocol/server/stdio")).serveStdio(server);
} else {
  const mcp = (await import("@modelcontextprotocol/node")).toNodeHandler(createMcpHandler(server));
  const handle = (request, response) => (request.url === "/sleeping" ? response.end(`${sleeping}`) : mcp(request, response));
  const http = (await import("node:http")).createServer(handle);
  http.listen(0, "127.0.0.1", 4096, () => console.error(`Listening on http://127.0.0.1:${http.address().port}`));
}
