use serde_json::json;
use testkit::models::{Answer, Reply};
use testkit::workflows::one_step;
use testkit::{assert_has, assert_says};

use crate::{Lab, hello};

#[tokio::test]
async fn every_kind_of_provider_answers_and_maps_402() {
    for (kind, path) in
        [("openai-compatible", "/v1"), ("openai-responses", "/v1"), ("anthropic", ""), ("gemini", "")]
    {
        let lab = Lab::start().await;
        lab.models.script("m", [Reply::text("hi"), Reply::raw(402, "{}")]);
        let provider = json!({"kind": kind, "base_url": format!("{}{path}", lab.models.url())});
        let engine = lab.engine(
            one_step("m", json!({"max_retries_per_step": 2})),
            json!({"providers": {"fake": provider}}),
        );
        assert_has(
            &hello(&engine, json!({})).await.unwrap(),
            json!({"finalOutput": "hi", "estimatedCost": 0.12}),
        );
        assert_has(
            &hello(&engine, json!({})).await.unwrap(),
            json!({"estimatedCost": null, "steps": [{"errorCode": "insufficient_balance"}]}),
        );
        assert_eq!(lab.models.calls().len(), 2);
    }
}

#[tokio::test]
async fn a_grounded_step_brings_its_citations() {
    let lab = Lab::start().await;
    let citation = json!({"type": "url_citation", "url": "https://example.com/a", "title": "A", "start_index": 0, "end_index": 2});
    lab.models.script(
        "m",
        [Answer { annotations: vec![citation], sources: Some(json!([])), ..Answer::new("hi") }.into()],
    );
    let mut definition = one_step("m", json!({}));
    definition["steps"][0]["web_search"] = true.into();
    let run = hello(
        &lab.engine(definition, json!({"providers": {"fake": {"kind": "openai-responses"}}})),
        json!({}),
    )
    .await
    .unwrap();
    assert_eq!(run["citations"], json!([{"stepName": "s1", "url": "https://example.com/a", "title": "A"}]));
    assert_eq!(lab.models.calls()[0].body["tools"][0]["type"], "web_search");
}

#[tokio::test]
async fn a_missing_key_is_named_and_nothing_is_sent() {
    let lab = Lab::start().await;
    let engine = lab
        .engine(one_step("m", json!({})), json!({"providers": {"fake": {"api_key_ref": "env:NO_SUCH_KEY"}}}));
    let run = hello(&engine, json!({})).await.unwrap();
    assert_has(&run, json!({"stopReason": "workflow_exhausted", "steps": [{"errorCode": "auth"}]}));
    assert_says(&run["warnings"], "NO_SUCH_KEY is not set");
    assert!(lab.models.calls().is_empty());
}

#[tokio::test]
async fn usage_of_zero_is_not_a_free_call() {
    let lab = Lab::start().await;
    let usage = json!({"prompt_tokens": 0, "completion_tokens": 0});
    lab.models
        .script("m", [Reply::raw(200, json!({"choices": [{"message": {"content": "hi"}}], "usage": usage}))]);
    assert_has(
        &lab.run(one_step("m", json!({}))).await,
        json!({"estimatedCost": 0.102, "steps": [{"usage": null}]}),
    );
}
