// Each package of `cargo xtask dist` is installed by its own tool, with no network, and asks a question.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after, test } from "node:test";

import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { World } from "./harness.js";

const folder = mkdtempSync(join(tmpdir(), "mcpd-packages-"));
after(() => rmSync(folder, { recursive: true }));
const run = (program, ...args) => execFileSync(program, args, { cwd: folder, stdio: "pipe" });
const packed = (pattern) => join(process.env.MCPD_PACKAGES, readdirSync(process.env.MCPD_PACKAGES).find((name) => pattern.test(name)));
const launcher = packed(/suite-[\d.]+tgz$/);

async function asksAQuestion(t, { command, args = [], env = {} }) {
  const world = new World(t, { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, ...env });
  const client = new Client({ name: "packages", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: world.env, cwd: folder, stderr: "ignore" }));
  t.after(() => client.close());
  const call = async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;
  const { requestId } = await call("ask_user", { kind: "confirmation", title: "Installed?" });
  world.operate("answer", requestId, "--approve");
  assert.equal((await call("get_request", { requestId })).answer.approved, true);
}

const STDIO = ["stdio", "decisionping"];

test("npx", async (t) => {
  const packages = [launcher, packed(/-(x64|arm64)-[\d.]+tgz$/)].flatMap((file) => ["--package", file]);
  await asksAQuestion(t, { command: "npx", args: ["--offline", "--yes", ...packages, "mcpd", ...STDIO] });
});

test("a launcher whose binary is missing or cannot start says so, and refuses as a hook would", () => {
  const refuses = (cause) => {
    const { status, stderr } = spawnSync("node", ["package/launcher.cjs"], { cwd: folder, encoding: "utf8" });
    assert.equal(status, 2);
    assert.match(stderr, new RegExp(cause));
  };
  const platform = `mcpd-suite-${process.platform}-${process.arch}`;
  run("tar", "-xf", launcher);
  refuses(`${platform} is not installed`);
  mkdirSync(join(folder, "package/node_modules", platform), { recursive: true });
  writeFileSync(join(folder, "package/node_modules", platform, "mcpd"), "", { mode: 0o644 });
  refuses("cannot start mcpd: EACCES");
});

test("the wheel", async (t) => {
  run(process.env.MCPD_PYTHON, "-m", "pip", "install", "--no-index", "--target", "wheel", packed(/whl$/));
  await asksAQuestion(t, { command: join(folder, "wheel/bin/mcpd"), args: STDIO });
});

test("the archive", async (t) => {
  run("tar", "-xf", packed(/tar.gz$/), "--one-top-level=archive", "--strip-components=1");
  await asksAQuestion(t, { command: join(folder, "archive/mcpd"), args: STDIO });
});

test("the bundle, with nothing filled in", async (t) => {
  const [mcpb, extensionPath] = [resolve("node_modules/.bin/mcpb"), join(folder, "bundle")];
  run(mcpb, "unpack", packed(/mcpb$/), extensionPath);
  run(mcpb, "validate", extensionPath);
  const manifest = JSON.parse(readFileSync(join(extensionPath, "manifest.json")));
  await asksAQuestion(t, await getMcpConfigForManifest({ manifest, extensionPath, systemDirs: {}, userConfig: {}, pathSeparator: "/" }));
});
