//! Waves of calls that succeed, fail and are abandoned, on all three domains.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};
use reqwest::Method;
use serde_json::json;
use testkit::models::{Answer, Ending, FakeModels, KEY, Reply};
use testkit::workflows::{config, panel, patched, seat, workflow};
use testkit::{Api, Database, World, probe, text};

use crate::shell;

const ROUNDS_IN_A_WAVE: usize = 1000;
const AT_ONCE: usize = 50;
const ALLOWED_GROWTH: f64 = 1.1;

#[derive(clap::Args)]
pub struct Soak {
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(4..))]
    waves: u16,
}

impl Soak {
    pub async fn run(self) -> Result<()> {
        let (mut world, models) =
            (World::on(shell::release_binary()?, Database::sqlite()), FakeModels::start().await);
        world
            .set("MCPD_LOG", "error")
            .set("MCPD_HTTP__CALLS_PER_SECOND", "0")
            .set("FAKE_KEY", KEY)
            .set("OPENAI_API_KEY", KEY);
        models.script("sound", [Reply::text("An answer.")]);
        models.script("broken", [Reply::raw(500, "down")]);
        models.script("cut", [Answer { ending: Ending::Closed, ..Answer::new("An ans") }.into()]);
        models.script("silent", [Reply::Hang]);
        let mixture = |last| workflow("moa", panel(&["sound", "broken"]), json!({"aggregate": seat(last)}));
        let workflows =
            json!({"sound": mixture("sound"), "cut": mixture("cut"), "silent": mixture("silent")});
        let profiles = json!({"answer": {"model": "sound"}, "answer_quick": {"model": "cut"}, "answer_detailed": {"model": "silent"}});
        let settings = json!({
            "bayze": patched(config(models.url(), workflows), json!({"runtime": {"max_concurrency": 200}})),
            "responses": {"openai": {"base_url": format!("{}/v1", models.url())}, "model_profiles": profiles, "request": {"max_retries": 0}},
        });
        world.write("mcpd.yaml", settings.to_string());
        let key = world.operate("key create --project default --scope bayze --scope responses").await;
        let server = world.serve("decisionping bayze responses --config mcpd.yaml").await;

        let mut readings = Vec::new();
        for wave in 1..=self.waves {
            let api = server.api(text(&key["apiKey"]));
            stream::iter(0..ROUNDS_IN_A_WAVE).for_each_concurrent(AT_ONCE, |_| round(&api)).await;
            drop(api);
            models.in_flight(0).await;
            models.forget_calls();
            tokio::time::sleep(Duration::from_millis(500)).await;
            let (memory, descriptors) =
                (probe::resident_kb(server.process.id()) / 1024.0, probe::descriptors(server.process.id()));
            println!("wave {wave:2}: {memory:.1} MB, {descriptors} descriptors");
            readings.push((memory, descriptors));
        }
        let (earlier, later) = readings.split_at(readings.len() / 2);
        let peak = |half: &[(f64, usize)]| {
            half.iter().fold((0.0, 0), |peak: (f64, usize), now| (peak.0.max(now.0), peak.1.max(now.1)))
        };
        let (earlier, later) = (peak(earlier), peak(later));
        ensure!(later.0 <= earlier.0 * ALLOWED_GROWTH, "memory is still growing");
        // Idle connections to the provider are pooled, as many as were ever needed at once.
        ensure!(later.1 <= earlier.1 + AT_ONCE, "descriptors are still growing");
        Ok(())
    }
}

async fn round(api: &Api) {
    let abandon =
        async |request| drop(tokio::time::timeout(Duration::from_millis(50), Api::send(request)).await);
    let call = |tool, arguments| api.rpc("tools/call", json!({"name": tool, "arguments": arguments}));
    let chat =
        |model| json!({"model": model, "stream": true, "messages": [{"role": "user", "content": "hello"}]});
    let request = json!({"requestId": api.ask("Soak?", json!({})).await});
    abandon(call("wait_for_response", request.clone())).await;
    api.call("cancel_request", request).await;
    api.try_call("ask_user", json!({"title": ""})).await.unwrap_err();

    api.call("run_workflow", json!({"workflow": "sound", "input": "hello"})).await;
    abandon(call("run_workflow", json!({"workflow": "silent", "input": "hello"}))).await;
    api.post("/v1/chat/completions", chat("cut")).await;
    abandon(api.request(Method::POST, "/v1/chat/completions").json(&chat("silent"))).await;

    api.call("answer", json!({"query": "hello"})).await;
    api.try_call("answer_quick", json!({"query": "hello"})).await.unwrap_err();
    abandon(call("answer_detailed", json!({"query": "hello"}))).await;
}
