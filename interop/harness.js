// Runs the built binaries in a temporary home. `cargo xtask interop` sets MCPD_BIN_DIR.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const binary = (name) => resolve(process.env.MCPD_BIN_DIR, name);

const homes = mkdtempSync(join(tmpdir(), "mcpd-interop-"));
process.on("exit", () => rmSync(homes, { recursive: true, force: true }));

export class World {
  constructor(t, env = {}) {
    this.t = t;
    this.home = mkdtempSync(join(homes, "home-"));
    // Nothing listens at the proxy, so nothing can reach a vendor by mistake.
    this.env = { HOME: this.home, HTTPS_PROXY: "http://127.0.0.1:9", ...env };
  }

  write(name, content) {
    writeFileSync(join(this.home, name), content);
    return join(this.home, name);
  }

  operate(...args) {
    return this.operateWithInput("", ...args);
  }

  operateWithInput(input, ...args) {
    const options = { env: this.env, input, stdio: "pipe" };
    return JSON.parse(execFileSync(binary("mcpd"), ["decisionping", ...args, "--json"], options));
  }

  // Resolves to the server's URL, its greeting and its process.
  async start(program, args) {
    const child = spawn(binary(program), args, { env: this.env, stdio: ["ignore", "ignore", "pipe"] });
    this.t.after(() => child.kill("SIGKILL"));
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    const ended = once(child, "close").then(() => Promise.reject(new Error(log)));
    ended.catch(() => {});
    while (!/Listening on \S+\n/.test(log)) await Promise.race([once(child.stderr, "data"), ended]);
    return { url: log.match(/Listening on (\S+)/)[1], log, child };
  }

  serve(...args) {
    return this.start("mcpd", ["serve", "--listen", "127.0.0.1:0", "--http", ...args]);
  }
}

export function restClient(url, key) {
  return async (path, body) => {
    const init = { method: body ? "POST" : "GET", body: body && JSON.stringify(body), headers: { authorization: `Bearer ${key}` } };
    return (await fetch(`${url}/api/v1/${path}`, init)).json();
  };
}
