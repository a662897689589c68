//! Budgets, records and kept results, over both domains that spend money and over replicas.

mod budgets;
mod dashboard;
mod database;
mod kept;
mod research;

use serde_json::{Value, json};
use testkit::models::{FakeModels, KEY};
use testkit::workflows::{config, one_step, panel, patched, workflow};
use testkit::{Server, World, text};

const TOKEN: &str = "a-token-for-the-tests";

/// A team whose runs share DecisionPing's database. Bayze's workflow `w` calls the model `m`, `two` calls `m` and then
/// `last`, and Responses calls `r`. A token costs $0.001 at Bayze and $0.000001 at Responses, and a search $0.01.
struct Team {
    world: World,
    models: FakeModels,
}

impl Team {
    /// `patch` is laid over the whole configuration.
    async fn with(patch: Value) -> Self {
        let (mut world, models) = (crate::world(), FakeModels::start().await);
        let database = world.database.url();
        world
            .set("MCPD_TOKEN", TOKEN)
            .set("FAKE_KEY", KEY)
            .set("OPENAI_API_KEY", KEY)
            .set("MCPD_RUNS__DATABASE_URL", &database);
        world.set("MCPD_LOG", "info");
        let team = Self { world, models };
        team.configure(patch);
        team
    }

    fn configure(&self, patch: Value) {
        let mut steps = panel(&["m", "last"]);
        steps[1]["run_if"] = "always".into();
        let workflows =
            json!({"w": one_step("m", json!({})), "two": workflow("waterfall", steps, json!({}))});
        let pricing = json!({"input_per_1m_tokens": 1, "output_per_1m_tokens": 1});
        let settings = json!({
            "http": {"calls_per_second": 0},
            "bayze": patched(config(self.models.url(), workflows), json!({"runtime": {"max_concurrency": 200}})),
            "responses": {"openai": {"base_url": format!("{}/v1", self.models.url())}, "model_profiles": {"answer": {"model": "r", "pricing": pricing}}},
        });
        self.world.write(".config/mcpd/mcpd.yaml", patched(settings, patch).to_string());
    }

    /// It has a data folder of its own, as on another machine.
    async fn replica(&self, name: &str) -> Server {
        self.world.with("MCPD_DATA_DIR", name).serve("decisionping bayze responses").await
    }

    async fn key(&self, project: &str) -> String {
        self.world.operate(&format!("project create {project}")).await;
        let key = self
            .world
            .operate(&format!("key create --project {project} --scope bayze --scope responses"))
            .await;
        text(&key["apiKey"]).into()
    }

    async fn spend(&self, by: &str) -> Value {
        self.world.run(&format!("spend --days 2 --by {by} --json")).await.exits(0).json()
    }
}

fn hello(more: Value) -> Value {
    patched(json!({"workflow": "w", "input": "hello"}), more)
}
