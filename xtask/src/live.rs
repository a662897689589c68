//! Against a real server. It checks the protocol, and nothing about the quality of the answers.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testkit::workflows::{config, one_step, panel, patched, reviewed, seat, trail, workflow};
use testkit::{Database, World};

use crate::shell;

const QUESTION: &str = "Name one colour.";
const TOKEN: &str = "a-token-for-this-run";

#[derive(clap::Args)]
pub struct Live {
    /// Like http://127.0.0.1:8080/v1. The key, if it needs one, is read from LIVE_API_KEY
    #[arg(long)]
    base_url: String,
    #[arg(long)]
    model: String,
    #[arg(long, default_value_t = 400)]
    max_output_tokens: u32,
}

impl Live {
    pub async fn run(self) -> Result<()> {
        let mut world = World::on(shell::debug_binary()?, Database::sqlite());
        let key = std::env::var("LIVE_API_KEY").unwrap_or("none".into());
        world
            .set("LIVE_API_KEY", &key)
            .set("OPENAI_API_KEY", &key)
            .set("MCPD_TOKEN", TOKEN)
            .set("MCPD_LOG", "warn");
        world.set("HTTPS_PROXY", &std::env::var("HTTPS_PROXY").unwrap_or_default());
        let mut spoken = Vec::new();
        for kind in ["openai-compatible", "openai-responses", "anthropic", "gemini"] {
            let plain = self.bayze(&world, kind, one_step(&self.model, json!({}))).await?;
            if plain["status"] != "succeeded" {
                println!("{kind}: not served: {}", plain["warnings"]);
                continue;
            }
            let pieces = self.stream(&world).await?;
            println!(
                "{kind}: plain, with usage {}; streamed, in {pieces} pieces",
                plain["steps"][0]["usage"]
            );
            spoken.push(kind);
        }
        ensure!(!spoken.is_empty(), "the server speaks none of the formats");
        self.strategies(&world, spoken[0]).await?;
        if spoken.contains(&"openai-responses") {
            let settings = json!({"openai": {"base_url": self.base_url}, "model_profiles": {"answer": {"model": self.model}}});
            world.write("responses.yaml", settings.to_string());
            let answer = run(
                &world,
                &["responses", "ask", QUESTION, "--quick", "--json", "--config", "responses.yaml"],
            )
            .await?;
            println!("responses: answered, with usage {}", answer["usage"]);
        }
        Ok(())
    }

    async fn strategies(&self, world: &World, kind: &str) -> Result<()> {
        let (model, pair) = (self.model.as_str(), || panel(&[&self.model, &self.model]));
        for definition in [
            workflow("waterfall", reviewed([model; 3]), json!({})),
            workflow("parallel", pair(), json!({"judge": seat(model)})),
            workflow("moa", pair(), json!({"aggregate": seat(model)})),
            workflow("debate", pair(), json!({"judge": seat(model), "stances": ["Red", "Blue"]})),
        ] {
            let run = self.bayze(world, kind, definition.clone()).await?;
            println!(
                "{}: {}; {}; {}",
                definition["strategy"],
                run["stopReason"],
                trail(&run),
                run["warnings"]
            );
            for verdict in
                [&run["reviewSummary"], &run["judgeSummary"]].into_iter().filter(|verdict| !verdict.is_null())
            {
                println!("  {verdict}");
            }
            // A weak model may fail to give a verdict, but every call must have been answered and billed.
            let is_sound = |step: &Value| step["status"] == "skipped" || step["usage"].is_object();
            ensure!(
                run["steps"].as_array().unwrap().iter().all(is_sound) && run["finalOutput"].is_string(),
                "{run:#}"
            );
        }
        Ok(())
    }

    async fn bayze(&self, world: &World, kind: &str, definition: Value) -> Result<Value> {
        let limits =
            json!({"limits": {"max_output_tokens": self.max_output_tokens, "total_timeout_ms": 600_000}});
        let provider = json!({"kind": kind, "base_url": self.base_url, "api_key_ref": "env:LIVE_API_KEY"});
        let document = patched(
            config("", json!({"w": patched(definition, limits)})),
            json!({"providers": {"fake": provider}}),
        );
        world.write("bayze.yaml", document.to_string());
        run(world, &["bayze", "run", "--config", "bayze.yaml", "--workflow", "w", "--input", QUESTION]).await
    }

    /// Through the API, with the configuration that was written last.
    async fn stream(&self, world: &World) -> Result<usize> {
        let server = world.serve("bayze --config bayze.yaml").await;
        let chat = json!({"model": "w", "stream": true, "messages": [{"role": "user", "content": QUESTION}]});
        let events = server.api(TOKEN).post("/v1/chat/completions", chat).await.1;
        ensure!(
            events.as_str().is_some_and(|events| events.ends_with("data: [DONE]\n\n")),
            "the stream failed: {events}"
        );
        Ok(testkit::text(&events).matches("\"delta\":{\"content\"").count())
    }
}

/// With no time limit but the command's own.
async fn run(world: &World, arguments: &[&str]) -> Result<Value> {
    let output = world.command(world.binary()).args(arguments).output().await?;
    serde_json::from_slice(&output.stdout)
        .map_err(|_| anyhow::anyhow!("{}", String::from_utf8_lossy(&output.stderr)))
}
