//! Parallel, mixture and debate.

use std::collections::HashMap;

use bayze::{Controls, Task};
use serde_json::{Value, json};
use testkit::models::{Answer, Reply};
use testkit::workflows::{panel, patched, seat, workflow};
use testkit::{assert_has, assert_says, text};

use crate::{Lab, assert_ends, hello, mock_engine, on_mocks};

const PAIR: [&str; 2] = ["mock-a", "mock-b"];
const BOTH: &str = "[s1/mock-a]\nMOCK_OK[mock-a] deterministic reply (5 chars of input).\n\n---\n\n\
    [s2/mock-b]\nMOCK_OK[mock-b] deterministic reply (5 chars of input).";

fn closed_by(strategy: &str, models: &[&str], role: Value) -> Value {
    workflow(strategy, panel(models), json!({if strategy == "moa" { "aggregate" } else { "judge" }: role}))
}

#[tokio::test]
async fn parallel_gives_whatever_passed() {
    let run = on_mocks(
        workflow("parallel", panel(&["mock-a", "mock-b", "mock-auth", "mock-empty"]), json!({})),
        json!({}),
    )
    .await;
    assert_ends(&run, "succeeded", "completed", "1.s1:succeeded 2.s2:succeeded 3.s3:failed 4.s4:failed");
    assert_has(&run, json!({"finalOutput": BOTH, "agreement": 0.8}));

    let run = on_mocks(closed_by("parallel", &["mock-a", "mock-auth"], seat("mock-judge")), json!({})).await;
    assert_ends(&run, "succeeded", "completed", "1.s1:succeeded 2.s2:failed");
    assert_says(&run["warnings"], "judge was skipped");

    let run = on_mocks(workflow("parallel", panel(&PAIR), json!({})), json!({"max_steps": 1})).await;
    assert_ends(&run, "succeeded", "completed", "1.s1:succeeded 2.s2:skipped");
}

#[tokio::test(start_paused = true)]
async fn every_strategy_reports_why_it_has_nothing() {
    for strategy in ["parallel", "moa", "debate"] {
        for (model, overrides, status, reason) in [
            ("mock-auth", json!({}), "failed", "workflow_exhausted"),
            ("mock-hang", json!({"total_timeout_ms": 50}), "timed_out", "timed_out"),
            ("mock-a", json!({"max_cost_usd": 0.1}), "budget_exceeded", "budget_exceeded"),
        ] {
            let run = on_mocks(closed_by(strategy, &[model, model], seat("mock-judge")), overrides).await;
            assert_has(
                &run,
                json!({"status": status, "stopReason": reason, "finalOutput": null, "steps": [{}, {}]}),
            );
        }
    }
}

#[tokio::test]
async fn a_judge_that_always_says_a_makes_each_candidate_win_about_equally() {
    let engine = mock_engine(closed_by("parallel", &["mock-1", "mock-2", "mock-3"], seat("mock-judge")));
    let mut wins = HashMap::<String, u32>::new();
    for _ in 0..900 {
        let run = hello(&engine, json!({})).await.unwrap();
        let winner = text(&run["judgeSummary"]["winnerStep"]);
        assert_says(&run["finalOutput"], &winner.replace('s', "mock-"));
        assert_eq!(run["steps"][3]["checks"][0]["detail"], format!("winner={winner}"));
        *wins.entry(winner.into()).or_default() += 1;
    }
    // Seven standard deviations either way.
    assert!(wins.len() == 3 && wins.values().all(|count| (200..400).contains(count)), "{wins:?}");
}

#[tokio::test]
async fn a_judge_sees_no_names() {
    let lab = Lab::start().await;
    lab.models.script("alpha", [Reply::text("one")]);
    lab.models.script("beta", [Reply::text("two")]);
    lab.models.script("judge", [Reply::text(r#"{"winner": "B", "reason": "clearer"}"#)]);
    let run = lab.run(closed_by("parallel", &["alpha", "beta"], seat("judge"))).await;
    let prompt = lab.prompt(2);
    assert!(["alpha", "beta", "s1", "s2"].iter().all(|name| !prompt.contains(name)), "{prompt}");
    assert_says(prompt, &format!("Candidate B>>\\n{}", text(&run["finalOutput"])));
    assert_has(&run["judgeSummary"], json!({"providerId": "fake", "modelId": "judge", "reason": "clearer"}));
}

#[tokio::test]
async fn a_failed_closing_step_keeps_the_paid_candidates_and_is_named() {
    for (strategy, model, warning) in [
        ("parallel", "mock-unavailable", "Step judge (mock/mock-unavailable) failed: provider_unavailable"),
        (
            "parallel",
            "mock-prose",
            "Step judge (mock/mock-prose) failed the check judge_selection: unparseable",
        ),
        ("moa", "mock-blocked", "Step aggregate (mock/mock-blocked) failed: content_blocked"),
        ("moa", "mock-empty", "Step aggregate (mock/mock-empty) failed the check non_empty"),
    ] {
        let run = on_mocks(closed_by(strategy, &PAIR, seat(model)), json!({})).await;
        assert_has(
            &run,
            json!({"status": "succeeded", "finalOutput": BOTH, "judgeSummary": null, "candidates": [{"stepName": "s1"}, {}]}),
        );
        assert_says(&run["warnings"], warning);
    }
    let run = on_mocks(closed_by("moa", &PAIR, seat("mock-c")), json!({"max_cost_usd": 0.25})).await;
    assert_ends(
        &run,
        "budget_exceeded",
        "budget_exceeded",
        "1.s1:succeeded 2.s2:succeeded aggregate:budget_exceeded",
    );
    assert_eq!(run["finalOutput"], BOTH);
}

#[tokio::test]
async fn an_answer_that_is_too_long_gets_one_try_at_shortening() {
    let short = patched(seat("m"), json!({"evaluate": [{"max_chars": 10}]}));
    for (strategy, second, last_steps, output) in [
        ("moa", "short", "aggregate-retry:succeeded aggregate:failed", "short"),
        ("moa", "still far too long", "aggregate:failed aggregate-retry:failed", "[s1/mock-a]"),
        ("debate", "short", "arbiter:failed arbiter-retry:succeeded", "short"),
    ] {
        let lab = Lab::start().await;
        lab.models.script("m", [Reply::text("far, far too long"), Reply::text(second)]);
        let run = lab.run(closed_by(strategy, &PAIR, short.clone())).await;
        assert!(
            testkit::workflows::trail(&run).ends_with(last_steps)
                && text(&run["finalOutput"]).starts_with(output),
            "{run:#}"
        );
        assert_says(lab.prompt(0), "MOCK_OK[mock-b]");
        assert_says(lab.prompt(1), "the limit is 10");
    }
}

#[tokio::test]
async fn a_debate_has_rounds_and_stances_and_outlives_a_failed_rebuttal() {
    let lab = Lab::start().await;
    lab.models.script("pro", ["pro-0", "pro-1", "pro-2"].map(Reply::text));
    lab.models.script("con", [Reply::text("con-0"), Reply::raw(400, "no"), Reply::text("con-2")]);
    lab.models.script("judge", [Reply::text("ruling")]);
    let run = lab
        .run(patched(
            closed_by("debate", &["pro", "con"], seat("judge")),
            json!({"rounds": 2, "stances": ["TEA", "COFFEE"]}),
        ))
        .await;
    let steps = "1.opening:succeeded 2.opening:succeeded 3.s1-r1:succeeded 4.s2-r1:failed 5.s1-r2:succeeded 6.s2-r2:succeeded arbiter:succeeded";
    assert_ends(&run, "succeeded", "completed", steps);
    let rounds = json!([{"round": "opening", "content": "pro-0"}, {"name": "s2"}, {"round": "round 1"}, {"round": "round 2"}, {"content": "con-2"}]);
    assert_has(&run, json!({"finalOutput": "ruling", "debateExchanges": rounds}));
    let last_of_pro = lab.models.calls().iter().rfind(|call| call.model == "pro").unwrap().body.to_string();
    assert!(
        ["TEA", "pro-1", "con-0"].iter().all(|part| last_of_pro.contains(part))
            && !last_of_pro.contains("COFFEE")
    );
}

#[tokio::test]
async fn a_debate_with_one_side_or_no_arbiter_still_gives_what_was_said() {
    let run = on_mocks(closed_by("debate", &["mock-a", "mock-auth"], seat("mock-unknown")), json!({})).await;
    assert_ends(&run, "succeeded", "completed", "1.opening:succeeded 2.opening:failed arbiter:failed");
    assert!(text(&run["finalOutput"]).starts_with("[s1/mock-a · opening]\nMOCK_OK"));
    let engine = mock_engine(patched(closed_by("debate", &PAIR, seat("mock-c")), json!({"rounds": 0})));
    assert_ends(
        &hello(&engine, json!({})).await.unwrap(),
        "succeeded",
        "completed",
        "1.opening:succeeded 2.opening:succeeded arbiter:succeeded",
    );
    assert_eq!(hello(&engine, json!({"max_steps": 1})).await.unwrap_err().code(), "invalid_overrides");
}

#[tokio::test]
async fn steps_are_in_flight_together_and_cancelling_closes_them_and_records_the_cost() {
    let lab = Lab::start().await;
    let (held, release) = Answer::held("done");
    lab.models.script("quick", [held]);
    lab.models.script("slow", [Reply::Hang]);
    let engine = lab.engine(closed_by("moa", &["quick", "slow", "slow"], seat("quick")), json!({}));
    let (mut controls, reports) = (Controls::default(), testkit::Watched::<Vec<String>>::default());
    let (cancel, log) = (controls.cancel.clone(), reports.clone());
    controls.progress = mcp_core::Progress::new(move |message| log.update(|log| log.push(message.into())));
    let (run, ()) = tokio::join!(engine.run(Task::new("w", "hello"), controls), async {
        lab.models.in_flight(3).await;
        release.cancel();
        reports.until("the first step", |log| log.contains(&"step s1: succeeded".into()).then_some(())).await;
        cancel.cancel();
        lab.models.in_flight(0).await;
    });
    assert_has(&json!(run.unwrap()), json!({"status": "cancelled", "estimatedCost": 0.346}));
    let costs = json!([{"estimatedCost": 0.12}, {"estimatedCost": 0.113}, {"estimatedCost": 0.113}, {"status": "skipped"}]);
    assert_has(
        &serde_json::from_str(&lab.journal()).unwrap(),
        json!({"status": "cancelled", "steps": costs}),
    );
}
