//! Agent frameworks use Bayze as their model, over each wire format's strict fake.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;
use testkit::models::{Call, FakeModels, KEY, Reply};
use testkit::workflows::{KINDS, one_of_each_kind};
use testkit::{Database, World};

use crate::shell::root;

const TOKEN: &str = "a-token-for-the-frameworks";

pub async fn run(binary: &Path, python: &Path) -> Result<()> {
    let (models, mut world) = (FakeModels::start().await, World::on(binary, Database::sqlite()));
    models.script("m", [Reply::computed(reply)]);
    world
        .set("MCPD_TOKEN", TOKEN)
        .set("FAKE_KEY", KEY)
        .set("MCPD_HTTP__CALLS_PER_SECOND", "0")
        .set("MCPD_LOG", "warn");
    world.write("bayze.yaml", one_of_each_kind(models.url(), json!({})).to_string());
    let server = world.serve("bayze --config bayze.yaml").await;
    let mut checks = world.command(python);
    checks.arg(root().join("interop/framework_checks.py")).env("WORKFLOWS", KINDS.join(" "));
    checks.env("BAYZE_URL", format!("{}/v1", server.url)).env("BAYZE_TOKEN", TOKEN);
    ensure!(checks.status().await?.success(), "the frameworks failed:\n{}", server.process.stderr());
    Ok(())
}

/// Each reply shows that what it answers has arrived.
fn reply(call: &Call) -> Reply {
    let sent = call.body.to_string();
    let texts = [
        ("sunny in Rome", "Take a hat."),
        ("degrees", r#"{"city": "Oslo", "degrees": 3}"#),
        ("iVBORw0KGgo=", "A picture."),
    ];
    match texts.iter().find(|(cue, _)| sent.contains(cue)) {
        Some((_, text)) => Reply::text(text),
        None if call.body["tools"].is_array() => {
            Reply::calls(["Oslo", "Rome"].map(|city| ("weather", json!({"city": city}))))
        }
        None => Reply::text("Nothing arrived."),
    }
}
