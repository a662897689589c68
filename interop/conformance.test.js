// The official conformance suite. The baselines list what we do not offer; anything else must pass.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { World } from "./harness.js";

for (const version of ["2026-07-28", "2025-11-25"]) {
  test(`conforms to MCP ${version}`, async (t) => {
    const world = new World(t, { FIXTURE_SOURCE: "1" });
    const { url } = await world.start("core-fixture", ["http"]);
    const baseline = join(import.meta.dirname, "conformance", `${version}.yaml`);
    const args = ["server", "--url", `${url}/mcp`, "--requirements", version, "--expected-failures", baseline];
    const suite = spawnSync(join(import.meta.dirname, "node_modules/.bin/conformance"), args, { cwd: world.home, encoding: "utf8" });
    assert.equal(suite.status, 0, suite.stdout.slice(-3000) + suite.stderr.slice(-1000));
  });
}
