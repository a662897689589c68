//! The budgets, judged by a provider that keeps its own bill. Its money is in millionths of a dollar, and its
//! tokeniser is the worst there can be: a token for each byte.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bayze::{ApprovalQuestion, Approver, Controls, Decision, Engine, EngineOptions, Task};
use mcp_core::async_trait;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use testkit::Watched;
use testkit::models::{Answer, Call, Ending, Reply, Wire};
use testkit::workflows::{fallback, panel, patched, reviewed, seat, step, workflow};
use tokio::runtime::Runtime;

use crate::Lab;

const INPUT: u64 = 4;
const CACHED: u64 = 1;
const CACHE_WRITE: u64 = 5;
const OUTPUT: u64 = 20;
const SEARCH: u64 = 3000;
const TOKEN_CAP: u64 = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    Answers,
    AnswersFromCache,
    WritesCache,
    GivesNoUsage,
    RateLimits,
    BreaksOff,
    SendsGarbage,
    FailsAtTheEnd,
    /// It never answers, and its run is cancelled.
    Cancel,
    /// It never answers, and our process dies.
    Kill,
}
use Event::*;

#[derive(Debug, Default)]
struct Bill {
    events: Vec<Event>,
    day: u64,
    run: u64,
    hanging: Option<Event>,
}

fn respond(call: &Call, bill: &mut Bill) -> Reply {
    let event = bill.events.pop().unwrap_or(Answers);
    if event == RateLimits {
        return Reply::raw(429, "");
    }
    let body = &call.body;
    let searches = if body["tools"].is_null() { 0 } else { body["max_tool_calls"].as_u64().unwrap_or(30) };
    let input = ["messages", "system", "input", "instructions", "contents", "systemInstruction"]
        .map(|key| bytes_in(&body[key]));
    let input = input.iter().sum::<u64>() + searches * 20_000;
    let cached = if event == AnswersFromCache { input / 2 } else { 0 };
    let written = if event == WritesCache && input >= 512 && call.wire != Wire::Gemini { input } else { 0 };
    let (text, reasoning) = (TOKEN_CAP / 3, TOKEN_CAP - TOKEN_CAP / 3);
    let plain = input - cached - written;
    let cost =
        plain * INPUT + cached * CACHED + written * CACHE_WRITE + TOKEN_CAP * OUTPUT + searches * SEARCH;
    bill.day += cost;
    bill.run += cost;

    let cache = json!({"cached_tokens": cached, "cache_write_tokens": written});
    let usage = match call.wire {
        _ if event == GivesNoUsage => json!({}),
        // As xAI counts.
        Wire::Chat => json!({
            "prompt_tokens": input, "prompt_tokens_details": cache, "total_tokens": input + TOKEN_CAP,
            "completion_tokens": text, "completion_tokens_details": {"reasoning_tokens": reasoning},
        }),
        Wire::Responses => {
            json!({"input_tokens": input, "input_tokens_details": cache, "output_tokens": TOKEN_CAP})
        }
        Wire::Anthropic => json!({
            "input_tokens": plain, "cache_read_input_tokens": cached, "cache_creation_input_tokens": written, "output_tokens": TOKEN_CAP,
        }),
        Wire::Gemini => json!({
            "promptTokenCount": input, "cachedContentTokenCount": cached, "candidatesTokenCount": text, "thoughtsTokenCount": reasoning,
        }),
    };
    let said = json!({"verdict": "revise", "winner": "A", "reasons": ["long".repeat(TOKEN_CAP as usize)]});
    let answer = Answer {
        usage: Some(usage),
        sources: (searches > 0).then(|| json!([])),
        ..Answer::new(&said.to_string())
    };
    match event {
        BreaksOff => Reply::raw(
            200,
            call.wire.events(&Answer { ending: Ending::Overloaded, text: "So".into(), ..answer }).concat(),
        ),
        SendsGarbage => Reply::raw(200, "{\"choi"),
        FailsAtTheEnd => Answer { finish: Some("failed"), ..answer }.into(),
        Cancel | Kill => {
            bill.hanging = Some(event);
            Reply::Hang
        }
        _ => answer.into(),
    }
}

fn bytes_in(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64,
        Value::Array(items) => items.iter().map(bytes_in).sum(),
        Value::Object(fields) => {
            ["content", "parts", "text"].iter().filter_map(|key| fields.get(*key)).map(bytes_in).sum()
        }
        _ => 0,
    }
}

/// Says yes, and remembers the estimate that it was shown.
#[derive(Default)]
struct Person(Mutex<u64>);

#[async_trait]
impl Approver for Person {
    async fn ask(&self, question: &ApprovalQuestion) -> Decision {
        *self.0.lock().unwrap() = question.estimate.unwrap().billionths() as u64 / 1000;
        Decision::Granted
    }
}

async fn booked(lab: &Lab) -> u64 {
    let spending = bayze::Runs::in_folder(Some(lab.dir.path().into())).spending(2).await.unwrap();
    spending.by(runs::Grouping::Day).total_usd.billionths() as u64 / 1000
}

fn sampled(samples: u32) -> Vec<Value> {
    panel(&["m"; 2]).into_iter().map(|step| patched(step, json!({"samples": samples}))).collect()
}

prop_compose! {
    fn any_workflow()(shape in 0..9, retries in 0..3, revisions in 1..4, rounds in 0..3, max_steps in 3..9) -> Value {
        let mut definition = match shape {
            0 => workflow("waterfall", vec![panel(&["m"]).remove(0), fallback("m")], json!({})),
            1 => workflow("waterfall", reviewed(["m"; 3]), json!({"escalate_to": seat("m")})),
            2 => workflow("parallel", panel(&["m"; 3]), json!({"judge": seat("m")})),
            3 => workflow("moa", panel(&["m"; 2]), json!({"aggregate": {"provider": "fake", "model": "m", "evaluate": [{"max_chars": 9}]}})),
5 => workflow("vote", sampled(3), json!({"judge": seat("m"), "extract": "."})),
6 => workflow("cascade", sampled(2), json!({})),
7 => workflow("moa", sampled(2), json!({"aggregate": patched(seat("m"), json!({"system": "Merge.", "prompt": "{{previous}} {{input}} {{previous}}"}))})),
8 => workflow("cascade", vec![sampled(2).remove(0), patched(step("check", "m"), json!({"prompt": "{{input}} {{input}} {{previous}}"}))], json!({})),
            _ => workflow("debate", panel(&["m"; 2]), json!({"judge": seat("m"), "rounds": rounds})),
        };
        definition["limits"] = json!({
            "max_steps": max_steps, "total_timeout_ms": 60_000, "max_output_tokens": TOKEN_CAP,
            "max_retries_per_step": retries, "max_revisions": revisions, "approval_threshold_usd": 0,
        });
        definition
    }
}

proptest! {
    #![proptest_config(testkit::seeded(80))]

    #[test]
    fn we_book_no_less_than_the_bill_and_the_bill_stays_inside_every_limit(
        mut definition in any_workflow(),
        (kind, path) in select(&[("openai-compatible", "/v1"), ("openai-responses", "/v1"), ("anthropic", ""), ("gemini", "")][..]),
        stream: bool,
        wants_json in prop::bool::weighted(0.25),
        events in prop::collection::vec(select(&[
            Answers, Answers, Answers, Answers, AnswersFromCache, WritesCache, WritesCache, GivesNoUsage, RateLimits,
            BreaksOff, SendsGarbage, FailsAtTheEnd, Cancel, Kill,
        ][..]), 0..12),
        input in "[a9+中😀]{1,600}",
        run_budget in prop::option::of(5_000..200_000_u64),
        day_budget in 5_000..900_000_u64,
    ) {
        let dollars = |millionths: u64| millionths as f64 / 1e6;
        definition["limits"]["max_cost_usd"] = json!(run_budget.map(dollars));
        if kind == "openai-responses" {
            definition["steps"][0]["web_search"] = true.into();
            definition["steps"][0]["max_searches"] = 1.into();
        }
        let outside = Runtime::new().unwrap();
        let lab = outside.block_on(Lab::start());
        let bill = Watched::<Bill>::default();
        bill.update(|bill| bill.events = events);
        let provider = bill.clone();
        lab.models.script("m", [Reply::Computed(Arc::new(move |call| provider.update(|bill| respond(call, bill))))]);
        let pricing = json!({
            "currency": "USD", "input_per_1m_tokens": INPUT, "output_per_1m_tokens": OUTPUT, "cached_input_per_1m_tokens": CACHED,
            "cache_write_per_1m_tokens": CACHE_WRITE, "per_search": dollars(SEARCH),
        });
        let settings = lab.settings(definition, json!({
            "runtime": {"daily_budget_usd": dollars(day_budget)},
            "providers": {"fake": {
                "kind": kind, "base_url": format!("{}{path}", lab.models.url()), "quirks": {"stream": stream},
                "models": [{"id": "m", "pricing": pricing}],
            }},
        }));

        for _ in 0..3 {
            let (process, person) = (Runtime::new().unwrap(), Arc::new(Person::default()));
            let mut options = EngineOptions::default();
            options.approver = Some(person.clone());
            options.data_dir = Some(lab.dir.path().into());
            let (engine, controls) = (Engine::new(settings.clone(), options), Controls::default());
            let run = process.block_on(async {
                let cancel = controls.cancel.clone();
                let mut task = Task::new("w", &input);
                task.response_schema = wants_json.then(|| json!({"type": "array"}));
                let mut running = Box::pin(engine.run(task, controls));
                tokio::select! {
                    run = &mut running => run.ok(),
                    event = bill.until("a call that hangs", |bill| bill.hanging) => match event {
                        Kill => {
                            std::mem::forget(running);
                            None
                        }
                        _ => {
                            cancel.cancel();
                            running.await.ok()
                        }
                    },
                }
            });
            process.shutdown_timeout(Duration::from_secs(5));
            let (in_run, in_day) = bill.update(|bill| {
                bill.hanging = None;
                (std::mem::take(&mut bill.run), bill.day)
            });
            prop_assert!(in_day <= outside.block_on(booked(&lab)), "the day's bill is {in_day}");
            prop_assert!(in_day < day_budget);
            prop_assert!(in_run < run_budget.unwrap_or(u64::MAX));
            prop_assert!(in_run <= *person.0.lock().unwrap());
            // A call that was on its way when its run ended would count towards the next run.
            let Some(run) = run.filter(|run| run.status != bayze::Status::Cancelled) else { break };
            let reported = run.estimated_cost.unwrap_or_default().billionths() as u64 / 1000;
            let is_exact = run.steps.iter().all(|step| !step.cost_is_estimate);
            prop_assert!(reported == in_run || (reported > in_run && !is_exact), "{reported} for {in_run}");
            prop_assert!(!run.warnings.concat().contains("further approval"), "the estimate is too low");
        }
    }
}
