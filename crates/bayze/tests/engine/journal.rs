use bayze::{Controls, Task};
use serde_json::{Value, json};
use testkit::models::{KEY, Reply};
use testkit::workflows::{one_step, panel, reviewed, seat, workflow};
use testkit::{assert_has, assert_says};

use crate::{Lab, hello};

fn records(lab: &Lab) -> Vec<Value> {
    lab.journal().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[tokio::test]
async fn nothing_that_a_caller_a_model_or_a_provider_wrote_is_kept() {
    let lab = Lab::start().await;
    lab.models.script("writer", [Reply::text("MARK-output")]);
    lab.models
        .script("broken", [Reply::raw(400, json!({"error": {"message": format!("MARK-error for {KEY}")}}))]);
    lab.models.script(
        "judge",
        [
            Reply::text(r#"{"winner": "A", "reason": "MARK-reason"}"#),
            Reply::text(r#"{"winner": "MARK", "reason": "x"}"#),
        ],
    );
    lab.models.script(
        "critic",
        [
            Reply::text(r#"{"verdict": "revise", "reasons": ["MARK-review"]}"#),
            Reply::text(r#"{"verdict": "MARK"}"#),
        ],
    );
    let judged =
        workflow("parallel", panel(&["writer", "writer", "broken"]), json!({"judge": seat("judge")}));
    let gated = workflow("waterfall", reviewed(["writer", "critic", "writer"]), json!({}));
    let mut results = String::new();
    for definition in [&judged, &judged, &gated, &gated] {
        let mut task = Task::new("w", "MARK-input");
        task.context = Some("MARK-context".into());
        results +=
            &json!(lab.engine(definition.clone(), json!({})).run(task, Controls::default()).await.unwrap())
                .to_string();
    }
    ["MARK-output", "MARK-error", "MARK-reason", "MARK-review"]
        .iter()
        .for_each(|marker| assert_says(&results, marker));
    assert!(
        !lab.journal().contains("MARK") && !(results + &lab.journal()).contains(KEY),
        "{}",
        lab.journal()
    );
    let step = json!({"name": "s1", "providerId": "fake", "modelId": "writer", "mode": "byok", "usage": {"inputTokens": 100, "outputTokens": 20}});
    assert_has(
        &json!(records(&lab)),
        json!([{"v": 1, "workflowId": "w", "steps": [step, {}, {}, {}]}, {}, {}, {"stopReason": "review_failed"}]),
    );
}

#[tokio::test]
async fn a_torn_line_swallows_nothing_and_old_or_excess_records_go() {
    let lab = Lab::start().await;
    let append_after = async |content: String| {
        std::fs::write(lab.dir.path().join("journal.jsonl"), content).unwrap();
        let run = lab.run(one_step("mock-a", json!({}))).await;
        assert_eq!(records(&lab).last().unwrap()["runId"], run["runId"]);
    };
    append_after(String::new()).await;
    let line = lab.journal();
    // A lock file that a dead process left means nothing.
    assert!(lab.dir.path().join("journal.jsonl.lock").exists());

    append_after(format!("{line}{line:.50}")).await;
    assert_eq!(records(&lab).len(), 2);

    let mut old = records(&lab).remove(0);
    old["ts"] = "2020-01-01T00:00:00.000Z".into();
    append_after(format!("{old}\n{line}")).await;
    assert!(records(&lab).len() == 2 && !lab.journal().contains("2020-01-01"));

    append_after(line.repeat((10 << 20) / line.len())).await;
    assert!((7 << 20..10 << 20).contains(&lab.journal().len()) && lab.journal().starts_with(&line));
}

#[tokio::test(flavor = "multi_thread")]
async fn writers_with_locks_of_their_own_lose_nothing_while_one_prunes() {
    let lab = Lab::start().await;
    lab.run(one_step("mock-old", json!({}))).await;
    let line = lab.journal();
    std::fs::write(lab.dir.path().join("journal.jsonl"), line.repeat((10 << 20) / line.len() - 100)).unwrap();
    let writers = [(); 4].map(|()| {
        let engine = lab.engine(one_step("mock-new", json!({})), json!({}));
        tokio::spawn(async move {
            for _ in 0..50 {
                assert_eq!(hello(&engine, json!({})).await.unwrap()["warnings"], json!([]));
            }
        })
    });
    futures::future::try_join_all(writers).await.unwrap();
    assert!(lab.journal().len() < 9 << 20);
    assert_eq!(
        lab.journal().lines().filter(|line| line.contains("mock-new") && line.ends_with('}')).count(),
        200
    );
}

#[tokio::test]
async fn a_journal_that_cannot_be_written_costs_a_warning_not_the_answer() {
    let lab = Lab::start().await;
    std::fs::create_dir(lab.dir.path().join("journal.jsonl")).unwrap();
    let run = lab.run(one_step("mock-a", json!({}))).await;
    assert_eq!(run["status"], "succeeded");
    assert_says(&run["warnings"], "could not be written to the journal");
}
