use std::time::Duration;

use bayze::{Controls, Engine, EngineOptions, Settings, Task};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use testkit::assert_has;
use testkit::models::{Answer, Reply};
use testkit::workflows::{config, fallback, one_step, panel, reviewed, seat, workflow};

use crate::{Lab, assert_ends, hello};

const MODELS: [&str; 12] = [
    "mock-a",
    "mock-b",
    "mock-c",
    "mock-d",
    "mock-unpriced",
    "mock-empty",
    "mock-hang",
    "mock-rate-limit",
    "mock-auth",
    "mock-judge",
    "mock-review-accept",
    "mock-review-revise",
];
const TOKEN_CAP: f64 = 100.0;

prop_compose! {
    fn any_workflow()(
        shape in 0..6,
        models in prop::array::uniform4(select(&MODELS[..])),
        reviewer in select(&MODELS[8..]),
        timeouts in prop::array::uniform4(1..300_u64),
        (retries, revisions, rounds, max_steps) in (0..3, 1..4, 0..4, 4..9),
        (total_timeout_ms, allow_unknown_price) in (300..900_u64, any::<bool>()),
    ) -> Value {
        let [first, second, third, last] = models;
        let mut definition = match shape {
            0 => workflow("waterfall", vec![panel(&[first]).remove(0), fallback(second)], json!({})),
            1 | 2 => workflow("waterfall", reviewed([first, reviewer, third]), json!({"escalate_to": seat(last)})),
            3 => workflow("parallel", panel(&[first, second, third]), json!({"judge": seat(last)})),
            4 => workflow("moa", panel(&[first, second, third]), json!({"aggregate": seat(last)})),
            _ => workflow("debate", panel(&[first, second]), json!({"judge": seat(last), "rounds": rounds})),
        };
        for (step, timeout) in definition["steps"].as_array_mut().unwrap().iter_mut().zip(timeouts) {
            step["timeout_ms"] = timeout.into();
        }
        definition["limits"] = json!({
            "max_steps": max_steps, "total_timeout_ms": total_timeout_ms, "max_output_tokens": TOKEN_CAP,
            "max_retries_per_step": retries, "max_revisions": revisions, "allow_unknown_price": allow_unknown_price,
        });
        definition
    }
}

proptest! {
    #![proptest_config(testkit::seeded(600))]

    #[test]
    fn limits_hold_whatever_happens(
        definition in any_workflow(),
        (input_price, output_price, cents) in (0..300_u32, 0..2000_u32, 0..100_u32),
        (max_steps, cancel_after) in (1..9, prop::option::weighted(0.2, 0..400_u64)),
    ) {
        let mut document = config("", json!({"w": definition}));
        for model in document["providers"]["mock"]["models"].as_array_mut().unwrap().iter_mut().filter(|model| model.get("pricing").is_some()) {
            model["pricing"] = json!({"currency": "usd", "input_per_1m_tokens": input_price, "output_per_1m_tokens": output_price});
        }
        let (mut task, budget) = (Task::new("w", "hello"), f64::from(cents) / 100.0);
        task.overrides = serde_json::from_value(json!({"max_cost_usd": budget, "max_steps": max_steps})).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let (outcome, took) = runtime.block_on(async {
            let engine = Engine::new(Settings::from_value(document).unwrap(), EngineOptions::default());
            let (controls, started) = (Controls::default(), tokio::time::Instant::now());
            let cancel = controls.cancel.clone();
            tokio::spawn(async move {
                tokio::time::sleep(Duration::from_millis(cancel_after?)).await;
                cancel.cancel();
                Some(())
            });
            (engine.run(task, controls).await, started.elapsed())
        });
        let run = match outcome {
            Ok(run) => json!(run),
            Err(error) => {
                prop_assert_eq!((error.code(), max_steps), ("invalid_overrides", 1));
                return Ok(());
            }
        };

        prop_assert!(took.as_millis() <= definition["limits"]["total_timeout_ms"].as_u64().unwrap().into(), "{took:?}");
        let (mut spent, steps) = (0.0, run["steps"].as_array().unwrap());
        for step in steps.iter().filter(|step| step["status"] == "succeeded" || step["status"] == "failed") {
            let tokens_in = step["usage"]["inputTokens"].as_f64().unwrap_or(0.0);
            let worst = (tokens_in * f64::from(input_price) + TOKEN_CAP * f64::from(output_price)) / 1e6;
            match step["modelId"] == "mock-unpriced" {
                true => prop_assert_eq!(&definition["limits"]["allow_unknown_price"], true),
                // A retry may come before or after a neighbour's settlement, so only its own cover is certain.
                false if step["modelId"] == "mock-rate-limit" => prop_assert!(worst < budget),
                false => prop_assert!(spent + worst < budget + 1e-9, "{step} began with {spent} of {budget} spent"),
            }
            spent += step["estimatedCost"].as_f64().unwrap_or(0.0);
        }
        let status = match testkit::text(&run["stopReason"]) {
            "completed" => "succeeded",
            same @ ("cancelled" | "timed_out" | "budget_exceeded") => same,
            _ => "failed",
        };
        prop_assert_eq!(&run["status"], status);
        prop_assert!(status != "succeeded" || run["finalOutput"].is_string());
        if status == "succeeded" && definition["steps"][1].get("gate").is_some() {
            let passed: Vec<_> = steps.iter().filter(|step| step["status"] == "succeeded").map(|step| &step["stepName"]).collect();
            prop_assert_eq!(passed[1], "review");
            prop_assert_eq!(run["reviewed"] == true, passed[passed.len() - 1] == "review");
            prop_assert_eq!(run["reviewed"] == true, run["reviewSummary"]["verdict"] == "accept");
        }
    }
}

#[tokio::test]
async fn a_refused_candidate_makes_no_request_and_the_others_go_on() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::text("yes")]);
    // Exactly three reservations, and reaching the limit is refused.
    let run =
        lab.run(workflow("parallel", panel(&["m"; 3]), json!({"limits": {"max_cost_usd": 0.339}}))).await;
    assert_ends(&run, "succeeded", "completed", "1.s1:succeeded 2.s2:succeeded 3.s3:budget_exceeded");
    assert_eq!(lab.models.calls().len(), 2);
}

#[tokio::test]
async fn yuan_are_converted_only_with_a_rate() {
    let lab = Lab::start().await;
    let pricing = json!({"currency": "cny", "input_per_1m_tokens": 1000, "output_per_1m_tokens": 1000});
    for (runtime, outcome) in [
        (json!({"fx": {"rate_to_usd": 0.14, "updated_at": "2026-01-01"}}), json!({"estimatedCost": 0.00476})),
        (json!({}), json!({"status": "budget_exceeded"})),
    ] {
        let patch = json!({"runtime": runtime, "providers": {"mock": {"models": [{"id": "mock-a", "pricing": pricing}]}}});
        assert_has(
            &hello(&lab.engine(one_step("mock-a", json!({"max_cost_usd": 1})), patch), json!({}))
                .await
                .unwrap(),
            outcome,
        );
    }
}

#[tokio::test]
async fn the_daily_budget_outlives_the_engine_and_refuses_unknown_prices() {
    let lab = Lab::start().await;
    let run = async |model| {
        hello(
            &lab.engine(one_step(model, json!({})), json!({"runtime": {"daily_budget_usd": 0.15}})),
            json!({}),
        )
        .await
        .unwrap()
    };
    for (model, status) in [
        ("mock-unpriced", "budget_exceeded"),
        ("mock-a", "succeeded"),
        ("mock-a", "succeeded"),
        ("mock-a", "budget_exceeded"),
    ] {
        assert_eq!(run(model).await["status"], status);
    }
}

#[tokio::test]
async fn runs_queue_in_order_and_then_are_overloaded() {
    let lab = Lab::start().await;
    let (held, release) = Answer::held("done");
    lab.models.script("m", [held]);
    let engine =
        lab.engine(one_step("m", json!({})), json!({"runtime": {"max_concurrency": 1, "max_queue_size": 2}}));
    let runs = futures::future::join_all(
        ["1", "2", "3", "4"].map(|input| engine.run(Task::new("w", input), Controls::default())),
    );
    let (runs, ()) = tokio::join!(runs, async {
        lab.models.in_flight(1).await;
        release.cancel();
    });
    assert_eq!(
        Vec::from_iter(runs.iter().map(|run| run.as_ref().err().map(|error| error.code()))),
        [None, None, None, Some("overloaded")]
    );
    assert_eq!(
        Vec::from_iter(lab.models.calls().iter().map(|call| call.body["messages"][0]["content"].clone())),
        ["1", "2", "3"]
    );
}
