//! Load from wrk, in which only replies that hold a result count.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::median;
use crate::shell::{command, root};

const WARM_UP_SECONDS: u32 = 8;
const ROUND_SECONDS: u32 = 4;
const ROUNDS: usize = 3;

#[derive(Default)]
pub struct Load {
    pub url: String,
    pub headers: Vec<String>,
    /// Empty for a GET. See `count.lua` for what is filled in.
    pub body: String,
    /// What a good reply holds.
    pub expected: &'static str,
    pub stored_requests: u32,
    pub core: Option<&'static str>,
}

impl Load {
    pub fn post(url: String, credential: &str, body: Value, expected: &'static str) -> Self {
        let headers =
            vec![format!("authorization: Bearer {credential}"), "content-type: application/json".into()];
        Self { url, headers, body: body.to_string(), expected, ..Self::default() }
    }

    pub fn tool(url: &str, key: &str, tool: &str, arguments: Value) -> Self {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let call = json!({"jsonrpc": "2.0", "id": "@CALL", "method": "tools/call", "params": {"name": tool, "arguments": arguments, "_meta": meta}});
        let mut load = Self::post(
            format!("{url}/mcp"),
            key,
            call,
            if tool.ends_with("echo") { "\"text\":\"hello\"" } else { "structuredContent" },
        );
        let headers = [
            "accept: application/json, text/event-stream",
            "mcp-protocol-version: 2026-07-28",
            "mcp-method: tools/call",
        ];
        load.headers.extend(headers.map(String::from).into_iter().chain([format!("mcp-name: {tool}")]));
        load
    }

    /// Good replies in a second.
    pub fn rate(&self, seconds: u32) -> Result<f64> {
        let mut wrk =
            self.core.map_or(command("wrk", ""), |core| command("taskset", &format!("-c {core} wrk")));
        wrk.args(["-t1", "-c32", &format!("-d{seconds}s"), "-s"]).arg(root().join("interop/bench/count.lua"));
        wrk.args(self.headers.iter().flat_map(|header| ["-H", header]));
        let output = wrk
            .args([&self.url, "--", &self.body, self.expected, &self.stored_requests.to_string()])
            .output()
            .context("cannot run wrk")?;
        let text = String::from_utf8_lossy(&output.stdout);
        let counts = text.rsplit_once("counted ").with_context(|| format!("wrk failed: {output:?}"))?.1;
        let [good, bad, microseconds] = serde_json::from_str::<[f64; 3]>(counts)?;
        ensure!(good > 0.0 && bad == 0.0, "{} gave {bad} bad replies and {good} good ones: {text}", self.url);
        Ok(good * 1e6 / microseconds)
    }
}

/// The median rate of each. They are warmed, then take turns, so that a noisy spell falls on all.
pub fn rates<const N: usize>(loads: [Load; N]) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    loads.iter().try_for_each(|load| load.rate(WARM_UP_SECONDS).map(drop))?;
    for _ in 0..ROUNDS {
        for (load, samples) in loads.iter().zip(&mut samples) {
            samples.push(load.rate(ROUND_SECONDS)?);
        }
    }
    Ok(samples.map(median))
}
