//! Bayze configurations in few words.
//!
//! A model whose id starts with `mock-` is at the mock provider, and any other at the fake one. Every token
//! costs $0.001, so a call to the fake costs $0.12, and a call on the input `hello` reserves $0.113.

use serde_json::{Value, json};

use crate::models::KEY;

/// `base` with `patch` laid over it, at any depth. A null removes its key.
pub fn patched(mut base: Value, patch: Value) -> Value {
    let (Some(fields), Value::Object(changes)) = (base.as_object_mut(), &patch) else { return patch };
    for (key, change) in changes {
        match fields.get_mut(key) {
            _ if change.is_null() => drop(fields.shift_remove(key)),
            Some(field) => *field = patched(field.take(), change.clone()),
            None => drop(fields.insert(key.clone(), change.clone())),
        }
    }
    base
}

pub fn seat(model: &str) -> Value {
    json!({"provider": if model.starts_with("mock-") { "mock" } else { "fake" }, "model": model})
}

pub fn step(name: &str, model: &str) -> Value {
    patched(
        seat(model),
        json!({"name": name, "input": "original", "timeout_ms": 60_000, "evaluate": ["non_empty"]}),
    )
}

pub fn fallback(model: &str) -> Value {
    patched(step("fallback", model), json!({"run_if": "on_check_failure", "evaluate": null}))
}

/// Draft, review and revise.
pub fn reviewed([drafter, reviewer, reviser]: [&str; 3]) -> Vec<Value> {
    let gate = json!({"input": "review_template", "run_if": "always", "gate": "structured_review", "review_schema": ["verdict", "reasons"]});
    let revision = json!({"input": "revision_template", "run_if": "review_verdict_is_revise"});
    vec![
        step("draft", drafter),
        patched(step("review", reviewer), gate),
        patched(step("revise", reviser), revision),
    ]
}

/// Steps named `s1`, `s2` and so on.
pub fn panel(models: &[&str]) -> Vec<Value> {
    models.iter().zip(1..).map(|(model, number)| step(&format!("s{number}"), model)).collect()
}

pub fn workflow(strategy: &str, steps: Vec<Value>, more: Value) -> Value {
    let limits = json!({"max_steps": 9, "total_timeout_ms": 60_000, "max_output_tokens": 100});
    patched(json!({"strategy": strategy, "limits": limits, "steps": steps}), more)
}

pub fn one_step(model: &str, limits: Value) -> Value {
    workflow("waterfall", panel(&[model]), json!({"limits": limits}))
}

/// Declares the models that `workflows` name. One whose id ends in `unpriced` has no price.
pub fn config(fake_url: &str, workflows: Value) -> Value {
    let mut providers = json!({});
    for workflow in workflows.as_object().unwrap().values() {
        let roles = ["judge", "aggregate", "escalate_to"].into_iter().filter_map(|role| workflow.get(role));
        let roles = roles.chain(workflow["judges"].as_array().into_iter().flatten());
        for seat in workflow["steps"].as_array().unwrap().iter().chain(roles) {
            let (id, model) = (crate::text(&seat["provider"]), crate::text(&seat["model"]));
            let provider = providers.as_object_mut().unwrap().entry(id).or_insert(match id {
                "mock" => json!({"kind": "mock", "models": []}),
                _ => json!({"kind": "openai-compatible", "base_url": format!("{fake_url}/v1"), "allow_insecure_base_url": true, "api_key_ref": "env:FAKE_KEY", "models": []}),
            });
            let mut model = json!({"id": model, "capabilities": {"json_verdict": "verified"}});
            if !crate::text(&model["id"]).ends_with("unpriced") {
                model["pricing"] =
                    json!({"currency": "USD", "input_per_1m_tokens": 1000, "output_per_1m_tokens": 1000});
            }
            let models = provider["models"].as_array_mut().unwrap();
            if !models.contains(&model) {
                models.push(model);
            }
        }
    }
    json!({"version": 1, "providers": providers, "workflows": workflows})
}

/// The kinds of provider, one for each wire format.
pub const KINDS: [&str; 4] = ["openai-compatible", "openai-responses", "anthropic", "gemini"];

/// A workflow named after each kind, whose one step is the model `m` at the fake in that format. `step` is laid
/// over the step.
pub fn one_of_each_kind(fake_url: &str, step: Value) -> Value {
    let plain = config(fake_url, json!({"w": one_step("m", json!({}))}));
    let mut document = json!({"version": 1, "runtime": {"max_concurrency": 16}});
    for kind in KINDS {
        let base_url = format!("{fake_url}{}", if kind.starts_with("openai") { "/v1" } else { "" });
        document["providers"][kind] =
            patched(plain["providers"]["fake"].clone(), json!({"kind": kind, "base_url": base_url}));
        let step = patched(patched(self::step("s1", "m"), json!({"provider": kind})), step.clone());
        document["workflows"][kind] = workflow("waterfall", vec![step], json!({}));
    }
    document
}

/// The `.env` that goes beside a configuration.
pub fn key_file() -> String {
    format!("FAKE_KEY={KEY}\n")
}

/// `id:status` for each step of a run.
pub fn trail(run: &Value) -> String {
    let step = |step: &Value| format!("{}:{}", crate::text(&step["stepId"]), crate::text(&step["status"]));
    run["steps"].as_array().unwrap().iter().map(step).collect::<Vec<_>>().join(" ")
}
