//! `vote`, `cascade`, `samples` and `judges`.

use serde_json::{Value, json};
use testkit::models::{Answer, Call, Ending, Reply};
use testkit::workflows::{panel, patched, seat, step, workflow};
use testkit::{assert_has, assert_says};

use crate::{Lab, assert_ends, hello};

fn sampled(name: &str, model: &str, samples: u32) -> Value {
    patched(step(name, model), json!({"samples": samples}))
}

/// Models `m1`, `m2` and so on, each with one text.
fn voters(lab: &Lab, texts: &[&str]) -> Vec<Value> {
    let models: Vec<_> = (1..=texts.len()).map(|number| format!("m{number}")).collect();
    models.iter().zip(texts).for_each(|(model, text)| lab.models.script(model, [Reply::text(text)]));
    panel(&models.iter().map(String::as_str).collect::<Vec<_>>())
}

/// A judge that picks the first of these texts that it is shown, wherever that is.
fn favouring(texts: &'static [&str]) -> Reply {
    Reply::computed(move |call: &Call| {
        let shown = testkit::text(&call.body["messages"][1]["content"]);
        let before =
            texts.iter().find_map(|text| Some(shown.split_once(&format!(">>\n{text}\n"))?.0)).unwrap();
        Reply::text(&json!({"winner": before[before.len() - 1..], "reason": "r"}).to_string())
    })
}

#[tokio::test]
async fn the_most_common_answer_wins_with_no_judges_call() {
    let lab = Lab::start().await;
    let steps = voters(
        &lab,
        &["Answer: Bern", "Answer: 1. No, Answer: New  York", "no idea", "So. answer: new york "],
    );
    let run = lab
        .run(workflow("vote", steps, json!({"extract": "(?i)answer: ([a-z0-9 ]+)", "judge": seat("j")})))
        .await;
    let votes = json!([{"answer": "New  York", "count": 2}, {"answer": "Bern", "count": 1}]);
    assert_has(
        &run,
        json!({"status": "succeeded", "votes": votes, "finalOutput": "Answer: 1. No, Answer: New  York", "estimatedCost": 0.48}),
    );
    assert_says(&run["warnings"], "1 of 4 candidates have no vote");
    assert!(!lab.journal().contains("York"));
}

#[tokio::test]
async fn a_tie_goes_to_the_judge_or_else_to_the_earliest() {
    let lab = Lab::start().await;
    let steps = voters(&lab, &["c", "a", "b", "b", "a"]);
    let run = lab.run(workflow("vote", steps.clone(), json!({}))).await;
    assert_eq!(run["finalOutput"], "a");
    assert_says(&run["warnings"], "tie");

    lab.models.script("j", [favouring(&["c", "b"])]);
    assert_has(
        &lab.run(workflow("vote", steps, json!({"judge": seat("j")}))).await,
        json!({"finalOutput": "b", "warnings": []}),
    );
}

#[tokio::test]
async fn text_that_was_cut_short_has_no_vote_and_no_votes_is_no_success() {
    let lab = Lab::start().await;
    lab.models.script("m", [Answer { ending: Ending::CutShort, ..Answer::new("12 and then") }.into()]);
    let run = lab.run(workflow("vote", vec![sampled("s", "m", 2)], json!({"extract": r"\d+"}))).await;
    assert_ends(&run, "failed", "workflow_exhausted", "1.s#1:succeeded 1.s#2:succeeded");
    assert_says(&run["finalOutput"], "12 and then");
}

#[tokio::test]
async fn a_cascade_stops_at_the_first_step_whose_samples_pass_and_agree() {
    let lab = Lab::start().await;
    let second = patched(step("dear", "d"), json!({"prompt": "{{input}} (one said {{previous}})"}));
    let cascade = workflow("cascade", vec![sampled("cheap", "c", 2), second], json!({"extract": r"\d+"}));
    lab.models.script("d", [Reply::text("9")]);
    for (replies, output, last) in [
        ([Reply::text("It is 7"), Reply::text("It is 7")], "It is 7", "skipped"),
        ([Reply::text("7"), Reply::text("8")], "9", "succeeded"),
        ([Reply::text("7"), Reply::raw(400, "no")], "9", "succeeded"),
        ([Reply::text("none"), Reply::text("none")], "9", "succeeded"),
    ] {
        lab.models.script("c", replies);
        assert_has(
            &lab.run(cascade.clone()).await,
            json!({"status": "succeeded", "finalOutput": output, "steps": [{}, {}, {"status": last}]}),
        );
    }
    assert_says(lab.models.calls().pop().unwrap().body, "hello (one said none)");

    lab.models.script("d", [Reply::raw(400, "no")]);
    assert_has(&lab.run(cascade).await, json!({"status": "failed", "finalOutput": "none"}));
}

#[tokio::test]
async fn a_budget_and_an_estimate_cover_every_sample() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::text("7")]);
    let vote = |limits| workflow("vote", vec![sampled("s", "m", 5)], json!({"limits": limits}));
    assert_eq!(
        lab.run(vote(json!({"approval_threshold_usd": 0.5}))).await["approval"]["estimatedCostUsd"],
        0.565
    );
    let run = hello(&lab.engine(vote(json!({})), json!({})), json!({"max_cost_usd": 0.3})).await.unwrap();
    assert_eq!((&run["votes"][0]["count"], lab.models.calls().len()), (&json!(2), 2));
    assert_says(&run["warnings"], "2 of 5 samples");
    assert_has(&run, json!({"status": "budget_exceeded", "finalOutput": "7"}));
}

#[tokio::test]
async fn no_judge_of_a_panel_sees_its_own_models_answer_and_the_majority_wins() {
    let lab = Lab::start().await;
    let steps = voters(&lab, &["one", "two", "three"]);
    lab.models.script("m1", [Reply::text("one"), favouring(&["one", "three"])]);
    lab.models.script("j1", [favouring(&["one"])]);
    lab.models.script("j2", [favouring(&["three"])]);
    lab.models.script("down", [Reply::raw(400, "no")]);
    let judges = ["m1", "j1", "j2", "down"].map(seat);
    let run = lab.run(workflow("parallel", steps, json!({"judges": judges}))).await;
    let panel = ["s3", "s1", "s3"].map(|step| json!({"winnerStep": step}));
    assert_has(
        &run,
        json!({"status": "succeeded", "finalOutput": "three", "judgeSummary": {"winnerStep": "s3", "modelId": "m1", "panel": panel}}),
    );
}

#[tokio::test]
async fn each_judge_has_a_shuffle_of_its_own() {
    let lab = Lab::start().await;
    let steps = voters(&lab, &["a", "b", "c", "d", "e", "f", "g", "h"]);
    lab.models.script("j", [Reply::text(r#"{"winner": "A", "reason": "first"}"#)]);
    let run = lab.run(workflow("parallel", steps, json!({"judges": vec![seat("j"); 12]}))).await;
    let ballots = run["judgeSummary"]["panel"].as_array().unwrap();
    assert!(ballots.iter().any(|ballot| ballot["winnerStep"] != ballots[0]["winnerStep"]));
}

#[tokio::test]
async fn json_is_one_answer_in_any_order_and_a_schema_gets_one_candidate_at_no_cost() {
    let lab = Lab::start().await;
    let steps = voters(&lab, &["[4]", r#"{"n": 3, "k": 1}"#, "```json\n{\"k\":1,\"n\":3}\n```"]);
    assert_has(
        &lab.run(workflow("vote", steps.clone(), json!({}))).await["votes"],
        json!([{"count": 2}, {"count": 1}]),
    );
    let mut task = bayze::Task::new("w", "hello");
    task.response_schema = Some(json!({"type": "object"}));
    let run = lab
        .engine(workflow("parallel", steps, json!({})), json!({}))
        .run(task, Default::default())
        .await
        .unwrap();
    assert_eq!((run.json, run.steps.len()), (Some(json!({"n": 3, "k": 1})), 3));
}

#[tokio::test]
async fn long_numbers_in_json_keep_all_their_digits() {
    let lab = Lab::start().await;
    let texts = [
        r#"{"n": [123456789012345678901234, 123456789012345678901235], "p": 0.5, "q": "é"}"#,
        r#"{"n": [123456789012345678901235, 123456789012345678901234], "p": 0.5, "q": "é"}"#,
        r#"{"q": "\u00e9", "p": 0.500000000000000000, "n": [123456789012345678901235, 123456789012345678901234]}"#,
    ];
    let run = lab.run(workflow("vote", voters(&lab, &texts), json!({}))).await;
    assert_has(&run["votes"], json!([{"answer": texts[1], "count": 2}, {"count": 1}]));
    let texts =
        ["[1234567890123456]", r#"["1234567890123456"]"#, "[3.14159265358979]", "[3.141592653589790]"];
    let run = lab.run(workflow("vote", voters(&lab, &texts), json!({}))).await;
    assert_has(&run["votes"], json!([{"answer": texts[2], "count": 2}, {"count": 1}, {"count": 1}]));
    for texts in [
        ["[12345678901234567890]", r#"["12345678901234567890"]"#],
        ["[1e-400]", "[2e-400]"],
        ["[3.10, 3.11.2]", "[3.1, 3.11.2]"],
    ] {
        let run = lab.run(workflow("vote", voters(&lab, &texts), json!({}))).await;
        assert_has(&run["votes"], json!([{"count": 1}, {"count": 1}]));
    }
}

#[tokio::test]
async fn an_accent_is_the_same_however_it_is_composed() {
    let lab = Lab::start().await;
    let steps = voters(&lab, &["Zurich", "Z\u{fc}rich", "Zu\u{308}rich"]);
    assert_eq!(lab.run(workflow("vote", steps, json!({}))).await["votes"][0]["count"], 2);
}

#[tokio::test]
async fn a_winner_that_refused_calls_could_have_changed_is_no_success() {
    let lab = Lab::start().await;
    lab.models.script("m", [Reply::text("7")]);
    let cascade = lab.engine(workflow("cascade", vec![sampled("s", "m", 5)], json!({})), json!({}));
    for (budget, status) in [(0.3, "budget_exceeded"), (0.5, "succeeded")] {
        let run = hello(&cascade, json!({"max_cost_usd": budget})).await.unwrap();
        assert_has(&run, json!({"status": status, "finalOutput": "7"}));
    }

    lab.models.script("j", [favouring(&["b"])]);
    let judged = workflow("parallel", voters(&lab, &["a", "b"]), json!({"judges": vec![seat("j"); 3]}));
    let panel = lab.engine(judged, json!({}));
    for (budget, ballots, status) in [(2.0, 1, "budget_exceeded"), (3.0, 2, "succeeded")] {
        let run = hello(&panel, json!({"max_cost_usd": budget})).await.unwrap();
        let summary = json!({"panel": vec![json!({}); ballots]});
        assert_has(&run, json!({"status": status, "finalOutput": "b", "judgeSummary": summary}));
    }
}

#[tokio::test]
async fn in_a_tie_no_judge_of_a_panel_scores_an_answer_that_its_model_gave_too() {
    let lab = Lab::start().await;
    let steps = voters(&lab, &["a", "b", "a", "b"]);
    lab.models.script("j", [favouring(&["b"])]);
    let run = lab.run(workflow("vote", steps, json!({"judges": [seat("m3"), seat("j")]}))).await;
    assert_says(&run["warnings"], "fake/m3 did not judge");
    assert_eq!(lab.models.calls().len(), 5);
}

#[tokio::test]
async fn spacing_does_not_count_between_digits_either() {
    let lab = Lab::start().await;
    let steps = voters(&lab, &["1 000", "1000", "4 2", "42", "1\u{a0}000"]);
    let votes = json!([{"answer": "1 000", "count": 3}, {"answer": "4 2", "count": 2}]);
    assert_has(&lab.run(workflow("vote", steps, json!({}))).await["votes"], votes);
}

#[tokio::test]
async fn with_a_schema_json_has_a_vote_whatever_extract_wants_and_a_failed_merge_is_no_answer() {
    let lab = Lab::start().await;
    let steps = voters(&lab, &[r#"{"n": 1}"#, r#"{"n": 2}"#, r#"{"n":2}"#]);
    lab.models.script("down", [Reply::raw(400, "no")]);
    for (strategy, more, expected) in [
        ("vote", json!({"extract": "Answer: (.+)"}), json!({"status": "succeeded", "json": {"n": 2}})),
        ("moa", json!({"aggregate": seat("down")}), json!({"stopReason": "invalid_json", "json": null})),
    ] {
        let mut task = bayze::Task::new("w", "hello");
        task.response_schema = Some(json!({"type": "object"}));
        let engine = lab.engine(workflow(strategy, steps.clone(), more), json!({}));
        assert_has(&json!(engine.run(task, Default::default()).await.unwrap()), expected);
    }
}

#[tokio::test]
async fn winners_that_differ_below_their_answer_are_warned_of() {
    let lab = Lab::start().await;
    for (texts, is_warned) in [
        (["Answer: x = 2\ny = -3", "Answer: x = 2\ny = 3", "Answer: 7"], true),
        (["Answer: 41\nNo, it is 42.", "Answer: 41", "Answer: 7"], true),
        (["```\nAnswer: 41\n```", "Work.\nAnswer: 41\n", "Answer: 7\nor so"], false),
        (["[\n\"Answer: 4\",\n\"why\"\n]", "[\n\"Answer: 4\",\n\"how\"\n]", "Answer: 7"], false),
    ] {
        let run =
            lab.run(workflow("vote", voters(&lab, &texts), json!({"extract": r"Answer: (.+)\s?"}))).await;
        assert_eq!(run["warnings"].to_string().contains("differ in the lines below it"), is_warned, "{run}");
    }
    let beside_bare = voters(&lab, &["41\nNo, more.", "41", "41"]);
    let run = lab.run(workflow("vote", beside_bare, json!({"extract": r"\d+"}))).await;
    assert_says(&run["warnings"], "differ in the lines below it");
}

#[tokio::test]
async fn a_cascade_warns_of_the_lines_below_only_for_the_step_that_ends_it() {
    let lab = Lab::start().await;
    for (third, is_warned) in [("Answer: 4", true), ("Answer: 5", false)] {
        lab.models.script("c", ["Answer: 4\nor 6", "Answer: 4", third].map(Reply::text));
        lab.models.script("d", [Reply::text("Answer: 4")]);
        let steps = vec![sampled("cheap", "c", 3), sampled("dear", "d", 1)];
        let run = lab.run(workflow("cascade", steps, json!({"extract": "Answer: (.+)"}))).await;
        assert_eq!(run["warnings"].to_string().contains("lines below"), is_warned, "{run}");
    }
}

#[tokio::test]
async fn a_schema_takes_the_answer_that_won_and_a_repair_of_it_is_warned_of() {
    let lab = Lab::start().await;
    for (answer, json, calls) in [(r#"{"n": 42}"#, json!({"n": 42}), 1), ("42", json!({"n": 7}), 2)] {
        let replies = [format!("Work.\nAnswer: {answer}"), r#"{"n": 7}"#.into()];
        lab.models.script("m", replies.iter().map(|reply| Reply::text(reply)));
        let mut task = bayze::Task::new("w", "hello");
        task.response_schema = Some(json!({"type": "object"}));
        let vote = workflow("vote", vec![sampled("s", "m", 1)], json!({"extract": "Answer: (.+)"}));
        let run = lab.engine(vote, json!({})).run(task, Default::default()).await.unwrap();
        assert_eq!((run.json, run.steps.len()), (Some(json), calls));
        let warning = if calls == 2 { "was not voted on" } else { "only the answer that extract found" };
        assert!(matches!(&run.warnings[..], [only] if only.contains(warning)), "{:?}", run.warnings);
    }
}
