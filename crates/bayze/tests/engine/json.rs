//! `response_schema`.

use bayze::{Controls, SetupError, Task};
use serde_json::{Value, json};
use testkit::models::Reply;
use testkit::workflows::one_step;
use testkit::{assert_has, assert_says};

use crate::{Lab, assert_ends};

async fn run(lab: &Lab, schema: Value) -> Result<Value, SetupError> {
    let mut task = Task::new("w", "hello");
    task.response_schema = Some(schema);
    lab.engine(one_step("m", json!({})), json!({})).run(task, Controls::default()).await.map(|run| json!(run))
}

fn schema() -> Value {
    json!({"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}}, "required": ["n"], "$defs": {"n": {"type": "integer", "minimum": 1}}})
}

#[tokio::test]
async fn the_answer_fits_at_once_or_after_one_repair_or_the_run_fails() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::text("```json\n{\"n\": 1}\n```")]);
    assert_has(
        &run(&lab, schema()).await.unwrap(),
        json!({"json": {"n": 1}, "finalOutput": "{\"n\": 1}", "steps": [{}]}),
    );
    assert_has(
        &lab.models.calls()[0].body["response_format"],
        json!({"json_schema": {"schema": schema(), "strict": false}}),
    );

    lab.models.script("m", [Reply::text(r#"{"n": 0}"#), Reply::text(r#"{"n": 2}"#)]);
    let repaired = run(&lab, schema()).await.unwrap();
    assert_has(&repaired, json!({"status": "succeeded", "json": {"n": 2}, "estimatedCost": 0.24}));
    assert_says(lab.prompt(2), "/n");

    lab.models.script("m", [Reply::text(r#"{"n": "a secret"}"#)]);
    let failed = run(&lab, schema()).await.unwrap();
    assert_ends(&failed, "failed", "invalid_json", "1.s1:succeeded repair:succeeded");
    assert_has(&failed, json!({"json": null, "finalOutput": r#"{"n": "a secret"}"#}));
    assert!(lab.models.calls().len() == 5 && !lab.journal().contains("secret"));
}

#[tokio::test]
async fn a_schema_that_cannot_be_used_is_refused_before_anything_is_spent() {
    let lab = Lab::start().await;
    let doubling: serde_json::Map<_, _> = (0..40)
        .map(|n| (n.to_string(), json!({"allOf": vec![json!({"$ref": format!("#/%24defs/{}", n + 1)}); 2]})))
        .chain([("40".into(), json!({}))])
        .collect();
    let url = format!("{}/schema.json", lab.models.url());
    for (schema, phrase) in [
        (json!({"type": "strng"}), "not a valid JSON Schema"),
        (json!({"pattern": "("}), "not a valid JSON Schema"),
        (json!({"$ref": "#/$defs/none"}), "none, which it does not have"),
        (json!({"name": "x", "schema": {"required": ["n"]}}), "not a wrapper"),
        (json!({"$schema": url}), "schema.json"),
        (json!({"items": {"$ref": url}}), &url),
        (json!({"$ref": "file:///etc/hostname"}), "file:///etc/hostname"),
        (json!({"items": {"$id": "urn:other"}}), "only at its top"),
        (json!({"$ref": "#/$defs/0", "$defs": doubling}), "too large"),
    ] {
        let error = run(&lab, schema).await.unwrap_err();
        assert_eq!(error.code(), "invalid_arguments");
        assert_says(error, phrase);
    }
    assert!(lab.models.calls().is_empty());
}

#[tokio::test]
async fn a_schema_may_be_recursive_and_one_that_the_server_refuses_goes_in_the_prompt() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::raw(400, "Bad request"), Reply::text(r#"{"next": {}}"#)]);
    let run = run(&lab, json!({"type": "object", "properties": {"next": {"$ref": "#"}}})).await.unwrap();
    assert_eq!(run["json"], json!({"next": {}}));
    assert_eq!(lab.models.calls()[1].body["response_format"], json!({"type": "json_object"}));
    assert_says(lab.prompt(1), "properties");
}

#[tokio::test]
async fn an_answer_that_would_take_years_to_check_fails_and_a_syntax_tree_does_not() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::text(&("[".repeat(50) + &"]".repeat(50)))]);
    let failed =
        run(&lab, json!({"anyOf": vec![json!({"minItems": 2, "items": {"$ref": "#"}}); 2]})).await.unwrap();
    assert_says(&failed["warnings"], "nested too deeply");

    let to_each: serde_json::Map<_, _> =
        (0..12).map(|n| (n.to_string(), json!({"$ref": format!("#/$defs/{n}")}))).collect();
    let kinds: serde_json::Map<_, _> =
        (0..12).map(|n| (n.to_string(), json!({"properties": to_each}))).collect();
    lab.models.script("m", [Reply::text(r#"{"1": {"2": {}}}"#)]);
    assert_eq!(run(&lab, json!({"$ref": "#/$defs/0", "$defs": kinds})).await.unwrap()["status"], "succeeded");
}

#[tokio::test]
async fn a_repair_has_the_settings_and_the_checks_of_the_step_that_wrote_the_answer() {
    let lab = Lab::start().await;
    lab.models.script("m", ["", "{}", r#"{"n": 1, "note": "over the limit"}"#].map(Reply::text));
    let step = |name| json!({"name": name, "provider": "fake", "model": "m", "timeout_ms": 9000, "system": name, "evaluate": ["non_empty", {"max_chars": 20}]});
    let mut workflow = one_step("m", json!({}));
    workflow["steps"] = json!([step("first"), step("second")]);
    workflow["steps"][1]["run_if"] = "on_check_failure".into();
    workflow["limits"]["max_steps"] = 2.into();
    workflow["limits"]["max_retries_per_step"] = 0.into();
    let mut task = Task::new("w", "hello");
    task.response_schema = Some(schema());
    let run = json!(lab.engine(workflow, json!({})).run(task, Controls::default()).await.unwrap());
    assert_ends(&run, "failed", "invalid_json", "1.first:failed 2.second:succeeded repair:failed");
    assert_says(&lab.models.calls()[2].body["messages"][0], "second");
}
