//! Steps with prompts and settings of their own, and follow-ups.

use bayze::{Controls, Settings, Task};
use mcp_core::Caller;
use serde_json::{Value, json};
use testkit::models::Reply;
use testkit::workflows::{config, one_step, panel, patched, reviewed, seat, step, workflow};
use testkit::{assert_has, assert_says};

use crate::{Lab, assert_ends};

#[tokio::test]
async fn a_step_has_its_own_words_and_what_is_filled_in_is_never_expanded() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::text("draft {{input}}"), Reply::text("done")]);
    let own = json!({
        "system": "Be terse.", "prompt": "{{ input }}|{{context}}|{{previous}}|{\"a\":{\"b\":1}}", "run_if": "always", "input": null,
        "temperature": 0.3, "reasoning_effort": "low", "max_output_tokens": 40,
    });
    let engine = lab.engine(
        workflow("waterfall", vec![step("s1", "m"), patched(step("s2", "m"), own)], json!({})),
        json!({}),
    );
    let mut task = Task::new("w", "in {{previous}}");
    task.context = Some("{{context}}".into());
    engine.run(task, Controls::default()).await.unwrap();
    let messages = json!([{"role": "system", "content": "Be terse."}, {"role": "user", "content": "in {{previous}}|{{context}}|draft {{input}}|{\"a\":{\"b\":1}}"}]);
    assert_has(
        &lab.models.calls()[1].body,
        json!({"messages": messages, "temperature": 0.3, "reasoning_effort": "low", "max_tokens": 40}),
    );
    assert_has(&lab.models.calls()[0].body, json!({"temperature": null, "max_tokens": 100}));
}

#[tokio::test]
async fn a_reviewer_and_a_judge_keep_their_task_under_a_prompt_of_their_own() {
    let lab = Lab::start().await;
    let accept = r#"{"verdict": "accept", "reasons": ["fine"]}"#;
    lab.models.script("m", [Reply::text("the draft")]);
    lab.models.script("r", [Reply::text(accept)]);
    lab.models.script("j", [Reply::text(r#"{"winner": "B", "reason": "r"}"#)]);
    let mut steps = reviewed(["m", "r", "m"]);
    steps[1] = patched(
        steps[1].take(),
        json!({"system": "You are a lawyer.", "prompt": format!("Is {{{{previous}}}} lawful? Say {accept}")}),
    );
    assert_ends(
        &lab.run(workflow("waterfall", steps, json!({}))).await,
        "succeeded",
        "completed",
        "1.draft:succeeded 2.review:succeeded 3.revise:skipped",
    );
    for phrase in ["You are a lawyer.\\n\\nYou review", "Is the draft lawful?"] {
        assert_says(lab.prompt(1), phrase);
    }
    let judge = patched(seat("j"), json!({"prompt": "Pick the funniest reply to {{input}}."}));
    assert!(
        lab.run(workflow("parallel", panel(&["m", "m"]), json!({"judge": judge}))).await["judgeSummary"]
            .is_object()
    );
    for phrase in ["funniest reply to hello.", "Candidate B>>\\nthe draft"] {
        assert_says(lab.prompt(4), phrase);
    }
}

#[tokio::test]
async fn a_setting_that_the_provider_refuses_is_warned_of() {
    let lab = Lab::start().await;
    let refusal =
        Reply::raw(400, json!({"error": {"message": "Unsupported parameter", "param": "temperature"}}));
    lab.models.script("m", [refusal, Reply::text("hi")]);
    let definition =
        workflow("waterfall", vec![patched(step("s1", "m"), json!({"temperature": 0}))], json!({}));
    assert_says(&lab.run(definition).await["warnings"], "ran without temperature");
}

#[test]
fn a_workflow_that_cannot_work_is_refused_with_its_place() {
    let with =
        |strategy, more: Value| workflow(strategy, vec![patched(step("s1", "mock-a"), more)], json!({}));
    let vote = |more| workflow("vote", panel(&["mock-a"]), more);
    for (definition, message) in [
        (with("waterfall", json!({"prompt": "{{inptu}}"})), "steps.0.prompt: has the unknown name {{inptu}}"),
        (with("waterfall", json!({"prompt": "{{previous}}"})), "steps.0.prompt: has {{previous}}"),
        (with("waterfall", json!({"system": "{{input}}"})), "steps.0.system: has {{input}}"),
        (with("waterfall", json!({"samples": 2})), "steps.0.samples: is for parallel"),
        (with("vote", json!({"samples": 0})), "steps.0.samples"),
        (with("vote", json!({"temperature": 3})), "steps.0.temperature"),
        (vote(json!({"extract": "("})), "extract: is no regular expression"),
        (vote(json!({"tool_step": "s2"})), "tool_step: must be the name"),
        (vote(json!({"judge": seat("mock-a"), "judges": [seat("mock-a")]})), "judges: stands in place"),
        (vote(json!({"judges": [patched(seat("mock-a"), json!({"prompt": "{{x}}"}))]})), "judges.0.prompt"),
    ] {
        assert_says(Settings::from_value(config("", json!({"w": definition}))).unwrap_err(), message);
    }
    let both = json!({"one": vote(json!({"extract": "("})), "two": vote(json!({"extract": "["}))});
    let refusal = Settings::from_value(config("", both)).unwrap_err().to_string();
    assert_eq!(refusal.matches("extract: is no regular expression").count(), 2, "{refusal}");
}

#[tokio::test]
async fn a_follow_up_has_the_earlier_exchanges_of_that_caller_alone() {
    let lab = Lab::start().await;
    lab.models.script("m", ["one", "two", "three"].map(Reply::text));
    let engine = lab.engine(one_step("m", json!({})), json!({}));
    let run = async |input: &str, previous, caller| {
        let mut task = Task::new("w", input);
        (task.previous_run_id, task.caller) = (previous, caller);
        engine.run(task, Controls::default()).await
    };
    let mut previous = None;
    for input in ["a", "b", "c"] {
        previous = Some(run(input, previous, Caller::local()).await.unwrap().run_id);
    }
    assert_has(
        &lab.models.calls()[2].body["messages"],
        ["a", "one", "b", "two", "c"].map(|text| json!({"content": text})).into(),
    );
    let refused = run("d", previous, Caller::new("other", "other", ["bayze"])).await.unwrap_err();
    assert_eq!((refused.code(), lab.models.calls().len()), ("not_found", 3));
}

#[tokio::test]
async fn a_step_whose_prompt_leaves_the_input_out_never_sees_it() {
    let lab = Lab::start().await;
    lab.models.script("near", [Reply::text("redacted")]);
    lab.models.script("far", [Reply::text("prose"), Reply::text("prose"), Reply::text("{}")]);
    let far = patched(
        step("s2", "far"),
        json!({"prompt": "Polish: {{previous}}", "run_if": "always", "input": null}),
    );
    let engine = lab.engine(workflow("waterfall", vec![step("s1", "near"), far], json!({})), json!({}));
    let first = engine.run(Task::new("w", "a secret"), Controls::default()).await.unwrap();
    let mut task = Task::new("w", "another secret");
    (task.previous_run_id, task.response_schema) = (Some(first.run_id), Some(json!({"type": "object"})));
    assert_eq!(engine.run(task, Controls::default()).await.unwrap().json, Some(json!({})));
    let saw_it: Vec<_> = (0..5).map(|call| lab.prompt(call).contains("secret")).collect();
    assert_eq!(saw_it, [true, false, true, false, false]);
}

#[tokio::test]
async fn a_prompt_that_leaves_out_the_task_or_its_context_is_warned_of() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::text("Fine.")]);
    let prompted = |name, prompt| patched(step(name, "m"), json!({"prompt": prompt}));
    let steps =
        vec![step("plain", "m"), prompted("typo", "Audit {input}"), prompted("own", "Audit {{input}}")];
    let definition = workflow("parallel", steps, json!({}));
    assert_says(
        lab.settings(definition.clone(), json!({})).warnings().concat(),
        "the prompt of typo lacks {{input}}",
    );
    let mut task = Task::new("w", "hello");
    task.context = Some("It is a bank.".into());
    let run = lab.engine(definition, json!({})).run(task, Controls::default()).await.unwrap();
    assert_eq!(
        run.warnings,
        [
            "Step typo is not given the input: its prompt lacks {{input}}.",
            "A call of fake/m is not given the context: its prompt lacks {{context}}.",
        ]
    );
}

#[tokio::test]
async fn a_repair_has_no_context_that_its_step_lacked() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::text("prose"), Reply::text("{}")]);
    let own = patched(step("s1", "m"), json!({"prompt": "Do {{input}}"}));
    let mut task = Task::new("w", "hello");
    (task.context, task.response_schema) = (Some("a secret".into()), Some(json!({"type": "object"})));
    let engine = lab.engine(workflow("waterfall", vec![own], json!({})), json!({}));
    engine.run(task, Controls::default()).await.unwrap();
    assert!(lab.prompt(1).contains("hello") && !lab.prompt(1).contains("secret"));
}
