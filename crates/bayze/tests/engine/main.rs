//! The library, as an embedder uses it.
#![allow(clippy::unwrap_used)]

mod bill;
mod budget;
mod detached;
mod fan_out;
mod journal;
mod json;
mod providers;
mod roles;
mod settings;
mod votes;
mod waterfall;

use bayze::{Controls, Engine, EngineOptions, Journal, Settings, SetupError, Task};
use mcp_core::config::Config;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::models::FakeModels;
use testkit::workflows::{config, key_file, patched};

/// A fake provider, and a folder for a configuration and a journal.
struct Lab {
    models: FakeModels,
    dir: TempDir,
}

impl Lab {
    async fn start() -> Self {
        Self { models: FakeModels::start().await, dir: TempDir::new().unwrap() }
    }

    /// With `workflow` as `w`, and `patch` laid over the whole configuration.
    fn settings(&self, workflow: Value, patch: Value) -> Settings {
        let file = self.dir.path().join("config.yaml");
        std::fs::write(&file, patched(config(self.models.url(), json!({"w": workflow})), patch).to_string())
            .unwrap();
        std::fs::write(self.dir.path().join(".env"), key_file()).unwrap();
        Settings::load(&Config::new(Some(file), &["bayze"]).for_domain("bayze")).unwrap()
    }

    fn engine(&self, workflow: Value, patch: Value) -> Engine {
        let mut options = EngineOptions::default();
        options.journal = Some(Journal::at(self.dir.path().join("journal.jsonl")));
        options.data_dir = Some(self.dir.path().into());
        Engine::new(self.settings(workflow, patch), options)
    }

    async fn run(&self, workflow: Value) -> Value {
        hello(&self.engine(workflow, json!({})), json!({})).await.unwrap()
    }

    fn journal(&self) -> String {
        std::fs::read_to_string(self.dir.path().join("journal.jsonl")).unwrap()
    }

    /// What the fake was sent in its call number `index`.
    fn prompt(&self, index: usize) -> String {
        self.models.calls()[index].body["messages"].to_string()
    }
}

async fn hello(engine: &Engine, overrides: Value) -> Result<Value, SetupError> {
    let mut task = Task::new("w", "hello");
    task.overrides = serde_json::from_value(overrides).unwrap();
    engine.run(task, Controls::default()).await.map(|run| json!(run))
}

fn mock_engine(workflow: Value) -> Engine {
    Engine::new(Settings::from_value(config("", json!({"w": workflow}))).unwrap(), EngineOptions::default())
}

async fn on_mocks(workflow: Value, overrides: Value) -> Value {
    hello(&mock_engine(workflow), overrides).await.unwrap()
}

#[track_caller]
fn assert_ends(run: &Value, status: &str, reason: &str, steps: &str) {
    assert_eq!(
        (&run["status"], &run["stopReason"], testkit::workflows::trail(run)),
        (&json!(status), &json!(reason), steps.into()),
        "{run:#}"
    );
}
