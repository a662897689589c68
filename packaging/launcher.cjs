#!/usr/bin/env node
// The npm package's `mcpd`: starts the binary in this platform's package.

const { spawn } = require("node:child_process");
const { accessSync, constants } = require("node:fs");
const { name } = require("./package.json");

const isWindows = process.platform === "win32";
const platformPackage = `${name}-${process.platform}-${process.arch}`;
const args = process.argv.slice(2);

function fail(message) {
  console.error(`error: ${message}`);
  // Agents take 2 from a hook as a refusal, and anything else as leave to go on.
  process.exit(2);
}

const cannotStart = (error) => fail(`cannot start mcpd: ${error.message}`);

let binary;
try {
  binary = require.resolve(`${platformPackage}/${isWindows ? "mcpd.exe" : "mcpd"}`);
} catch {
  fail(`the package ${platformPackage} is not installed. Install it beside ${name}, or build mcpd from its source.`);
}
try {
  // A failed `execve` aborts Node.
  accessSync(binary, constants.X_OK);
} catch (error) {
  cannotStart(error);
}

// Where Node can, it becomes the binary, and no process stands between that and its signals.
if (!isWindows) process.execve?.(binary, [binary, ...args], process.env);

const child = spawn(binary, args, { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  // On Windows the console signals the child too, and `kill` would cut its shutdown short.
  process.on(signal, () => isWindows || child.kill(signal));
}
child.on("error", cannotStart);
child.on("exit", (code) => process.exit(code ?? 2));
