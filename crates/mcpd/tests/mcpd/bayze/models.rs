//! The model catalogue, and asking providers for their models.

use model_client::catalogue;
use serde_json::json;
use testkit::models::Reply;
use testkit::workflows::{one_step, panel, workflow};
use testkit::{assert_says, text};

use super::{EXAMPLES, User};

#[tokio::test]
async fn init_the_examples_and_responses_name_only_models_that_the_catalogue_has_as_current() {
    let world = crate::plain_world();
    world.run_with_input("bayze init", &format!("1 2 3 4 5 6 7 8 9\n{}\n", "key\n".repeat(8))).await.exits(0);
    let examples = std::fs::read_dir(format!("{EXAMPLES}/bayze")).unwrap().map(|entry| entry.unwrap().path());
    let examples =
        examples.filter(|file| file.extension() == Some("yaml".as_ref()) && !file.ends_with("mock.yaml"));
    let shown = world.run("responses --show-config").await.stderr;
    let default = serde_json::from_str::<serde_json::Value>(&shown).unwrap()["effective"]["model_profiles"]["answer"]["model"].take();
    let mut named = vec![("https://api.openai.com/v1".to_owned(), json!({"id": default}))];
    for file in examples.chain([world.path(super::CONFIG)]) {
        let settings = world.run(&format!("bayze export --json --config '{}'", file.display())).await.json();
        for provider in settings["providers"].as_object().unwrap().values() {
            let base_url = provider["base_url"].as_str().unwrap_or_default();
            named.extend(
                provider["models"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|model| (base_url.to_owned(), model.clone())),
            );
        }
    }
    assert!(named.len() > 15);
    for (base_url, model) in named {
        let listed = catalogue::find(&base_url, text(&model["id"]))
            .unwrap_or_else(|| panic!("{model} is not in the table"));
        assert!(listed.retires.is_none_or(|retires| retires > catalogue::date()), "{model} is retired");
        assert!(base_url.contains("localhost") || listed.price.is_some(), "{model} has no price");
    }
}

#[tokio::test]
async fn the_catalogue_prices_a_call_and_warns_of_what_it_lacks_or_has_as_retired() {
    let models = ["gpt-5", "gpt-unheard-of"].map(|id| json!({"id": id, "pricing": "catalog"}));
    let workflows = json!({"old": one_step("gpt-5", json!({})), "new": one_step("gpt-unheard-of", json!({"max_cost_usd": 9}))});
    let user = User::with(workflows, json!({"providers": {"fake": {"models": models}}})).await;
    user.models.script("gpt-5", [Reply::text("hi")]);
    // 70 tokens at $1.25 a million, 30 cached at $0.125, and 20 at $10.
    assert_eq!(
        user.world.run("bayze run --workflow old --input hello").await.json()["estimatedCost"],
        0.00029125
    );
    assert_eq!(
        user.world.run("bayze run --workflow new --input hello").await.json()["status"],
        "budget_exceeded"
    );
    for said in [
        user.world.run("bayze config check").await.exits(0).stderr,
        user.world.run("doctor bayze").await.stdout,
    ] {
        assert_says(&said, "gpt-5 was retired on 2026-12-11");
        assert_says(&said, "no price for gpt-unheard-of");
    }
}

#[tokio::test]
async fn doctor_asks_for_each_model_only_when_told_and_spends_nothing() {
    let user =
        User::with_one(workflow("parallel", panel(&["found", "listed", "ending", "typo"]), json!({}))).await;
    user.models.script("/v1/models/found", [Reply::raw(200, json!({"id": "found"}))]);
    let list = json!({"data": [{"id": "listed"}, {"id": "ending", "shutdown_date": "2020-01-02"}]});
    user.models.script("/v1/models", [Reply::raw(200, list)]);
    user.world.run("doctor bayze").await.exits(0);
    assert!(user.models.calls().is_empty());
    let report = user.world.run("doctor bayze --models --json").await.exits(1).json();
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["check"] == "model");
    assert_eq!(Vec::from_iter(checks.map(|check| text(&check["status"]))), ["ok", "ok", "failed", "failed"]);
    assert!(user.models.calls().iter().all(|call| call.path.starts_with("/v1/models")));
}
