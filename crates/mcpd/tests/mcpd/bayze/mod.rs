mod api;
mod approval;
mod commands;
mod dashboard;
mod eval;
mod files;
mod models;
mod money;
mod released;
#[cfg(unix)]
mod reload;
mod resources;
mod responses_api;
mod setup;
mod tool_calls;
mod tools;

use serde_json::{Value, json};
use testkit::World;
use testkit::models::FakeModels;
use testkit::workflows::{config, key_file, one_of_each_kind, patched};

const TOKEN: &str = "a-token-for-the-tests";
const CONFIG: &str = ".config/bayze/config.yaml";
pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

/// A user with a configuration at the default path, whose provider is the fake.
struct User {
    world: World,
    models: FakeModels,
}

impl User {
    /// `patch` is laid over the whole configuration.
    async fn with(workflows: Value, patch: Value) -> Self {
        let (mut world, models) = (crate::plain_world(), FakeModels::start().await);
        world.set("MCPD_TOKEN", TOKEN).set("MCPD_HTTP__CALLS_PER_SECOND", "0");
        world.write(CONFIG, patched(config(models.url(), workflows), patch).to_string());
        world.write(".config/bayze/.env", key_file());
        Self { world, models }
    }

    /// With a workflow for each kind of provider, named after it.
    async fn with_each_kind(step: Value) -> Self {
        let user = Self::with(json!({}), json!({})).await;
        user.world.write(CONFIG, one_of_each_kind(user.models.url(), step).to_string());
        user
    }

    fn last_request(&self) -> Value {
        self.models.calls().pop().unwrap().body
    }

    async fn with_one(workflow: Value) -> Self {
        Self::with(json!({"w": workflow}), json!({})).await
    }

    async fn journal(&self) -> Value {
        self.world.run("bayze journal tail 100 --json").await.exits(0).json()
    }

    async fn first_record(&self) -> Value {
        testkit::eventually("a record", async || self.journal().await.get(0).cloned()).await
    }
}

fn hello(more: Value) -> Value {
    patched(json!({"workflow": "w", "input": "hello"}), more)
}

fn chat(more: Value) -> Value {
    patched(json!({"model": "w", "messages": [{"role": "user", "content": "hello"}]}), more)
}
