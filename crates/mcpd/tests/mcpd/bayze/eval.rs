//! `eval` that grades.

use serde_json::{Value, json};
use testkit::models::{Answer, Call, Reply};
use testkit::workflows::{one_step, panel, workflow};
use testkit::{assert_has, assert_says, text};

use super::User;

/// `echo` repeats its input, and `wrong` is a vote that always says 0.
async fn user() -> User {
    let vote = workflow("vote", panel(&["zero"]), json!({"extract": r"\d+"}));
    let user = User::with(json!({"echo": one_step("m", json!({})), "wrong": vote}), json!({})).await;
    user.models.script(
        "m",
        [Reply::computed(|call: &Call| Reply::text(text(&call.body["messages"][0]["content"])))],
    );
    user.models.script("zero", [Reply::text("It is 0")]);
    user
}

fn sums(count: u32) -> String {
    (1..=count).map(|n| format!("{}\n", json!({"input": format!("It is {n}"), "expected": n}))).collect()
}

#[tokio::test]
async fn the_three_formats_give_the_same_grades() {
    let user = user().await;
    let tasks = [
        json!({"input": "New  York", "expected": "new york"}),
        json!({"input": "a, \"b\"", "contains": "\"b\""}),
        json!({"input": "x1", "pattern": r"^\d"}),
        json!({"input": "not graded"}),
    ];
    user.world.write("t.json", format!("{:#}", json!(tasks)));
    user.world.write("t.jsonl", tasks.map(|task| format!("{task}\r\n\r\n")).concat());
    user.world.write("t.csv", "\u{feff}My tasks\n Input;Expected;contains;pattern\nNew  York;new york\n;;;\n\"a, \"\"b\"\"\";;\"\"\"b\"\"\"\nx1;;;^\\d\nnot graded\n");
    for file in ["t.json", "t.jsonl", "t.csv"] {
        let output = user
            .world
            .run(&format!("bayze eval --workflow echo --tasks {file} --out out.jsonl"))
            .await
            .exits(0);
        let marks =
            json!([{"id": 1, "correct": true}, {"correct": true}, {"correct": false}, {"correct": null}]);
        assert_has(
            &output.json(),
            json!({"graded": 3, "accuracy": 2.0 / 3.0, "costPerCorrectAnswer": 0.18, "tasks": marks}),
        );
        assert_says(output.stderr, "| 66.7% (2 of 3) | 20.8% to 93.9% | 0.48 | 0.18 |");
        assert_says(
            user.world.read("out.jsonl"),
            r#""input":"x1","expected":null,"answer":"x1","output":"x1""#,
        );
    }
}

#[tokio::test]
async fn spaces_around_a_cell_count_only_between_quotes() {
    let user = user().await;
    let rows =
        ["one , one ,", "two,, ^two$ ", "three,\" three\",", "four,\"four\"  ,", "\" five\", five, ^ f"];
    user.world.write("t.csv", format!("```csv\ninput, contains, pattern\n{}\n```\n", rows.join("\n")));
    let report = user.world.run("bayze eval --workflow echo --tasks t.csv").await.exits(0).json();
    let marks = [true, true, false, true, true].map(|correct| json!({"correct": correct}));
    assert_has(&report, json!({"tasks": marks}));
}

#[tokio::test]
async fn a_comparison_says_whether_the_difference_is_more_than_chance() {
    let user = user().await;
    for (count, significant, sentence) in
        [(3, false, "could be chance"), (8, true, "echo is better by more than chance")]
    {
        user.world.write("t.jsonl", sums(count));
        let line = "bayze eval --workflow wrong --compare echo --tasks t.jsonl";
        let both = user.world.run(&format!("{line} --json --out out.json")).await.exits(0).json();
        assert_has(
            &both,
            json!({"baseline": {"accuracy": 0.0}, "candidate": {"accuracy": 1.0}, "comparison": {"significant": significant}}),
        );
        assert_eq!(
            serde_json::from_str::<Vec<Value>>(&user.world.read("out.json")).unwrap().len(),
            2 * count as usize
        );
        assert_says(user.world.run(line).await.stdout, sentence);
    }
}

#[tokio::test]
async fn tasks_run_at_once_and_all_inside_one_budget() {
    let user = user().await;
    user.world.write("t.jsonl", sums(20));
    let (held, release) = Answer::held("It is 1");
    user.models.script("m", [held]);
    let eval = user
        .world
        .start("bayze eval --workflow echo --tasks t.jsonl --concurrency 4 --max-cost 0.8 --extract '\\d+'");
    user.models.in_flight(4).await;
    release.cancel();
    let output = eval.finish().await.fails_with("--max-cost was reached");
    assert_eq!(user.models.calls().len(), 6);
    assert_has(&output.json(), json!({"graded": 6, "correct": 1, "totalEstimatedCost": 0.72}));
}

#[tokio::test]
async fn a_run_that_is_stopped_from_outside_is_not_graded_and_one_over_its_own_budget_is_wrong() {
    for (other, is_graded, cause) in [
        (one_step("m", json!({"approval_threshold_usd": 0.01})), false, "approval"),
        (one_step("unpriced", json!({})), false, "its price is unknown"),
        (one_step("locked", json!({})), false, "calls of fake/locked (auth) that failed: 1"),
        (workflow("vote", panel(&["locked", "m"]), json!({})), true, "fake/locked (auth)"),
        (one_step("m", json!({"max_cost_usd": 0.01})), true, ""),
    ] {
        let user = User::with(json!({"plain": one_step("m", json!({})), "other": other}), json!({})).await;
        user.models.script("m", [Reply::text("1")]);
        user.models.script("locked", [Reply::raw(401, "no")]);
        user.world.write("t.jsonl", sums(1));
        let line = "bayze eval --workflow plain --compare other --tasks t.jsonl --max-cost 9 --json";
        let output = user.world.run(line).await.exits((!is_graded).into());
        assert_has(&output.json()["candidate"], json!({"graded": is_graded.then_some(1)}));
        assert_eq!(output.stderr.contains("other: 1 of 1 runs were stopped from outside"), !is_graded);
        assert_says(output.stderr, cause);
    }
}

#[tokio::test]
async fn outputs_that_are_wrong_for_want_of_a_match_are_counted_in_a_warning() {
    let user = user().await;
    let tasks = json!([{"input": "It is five", "expected": 5}, {"input": "five\n", "pattern": "^five$"}]);
    user.world.write("t.json", json!({"tasks": tasks}).to_string());
    let output = user.world.run("bayze eval --workflow echo --compare wrong --tasks t.json --json").await;
    assert_has(&output.json()["baseline"]["tasks"], json!([{"correct": false}, {"correct": true}]));
    assert_says(output.stderr, "echo: extract found no answer in 1 of 2 outputs");
}

#[tokio::test]
async fn runs_in_which_candidates_had_no_vote_are_counted_in_a_warning() {
    let vote = workflow("vote", panel(&["zero", "mute"]), json!({"extract": r"\d+"}));
    let user = User::with(json!({"vote": vote}), json!({})).await;
    user.models.script("zero", [Reply::text("It is 0")]);
    user.models.script("mute", [Reply::text("No idea"), Reply::text("It is 0")]);
    user.world.write("t.jsonl", sums(3));
    let output = user.world.run("bayze eval --workflow vote --tasks t.jsonl").await;
    assert_says(output.stderr, "vote: in 1 of 3 runs some candidates had no vote");
}

#[tokio::test]
async fn a_bad_file_is_refused_with_its_place_before_anything_is_spent() {
    let user = user().await;
    for (file, content, phrase) in [
        ("t.csv", "input,expected\r\nq1,q1\r\n\r\n\"q2,q2\r\nq3,q3\r\n", "line 4: a cell that begins"),
        ("t.tsv", "input\texpected\n\"Hi\" she said\tx\n", "line 2: a cell that begins"),
        ("t.csv", "input, contains\nq, \"a\"\n", "line 2: a cell that begins"),
        ("t.jsonl", r#"{"input": "q", "expected": 1.50}"#, "expected must be put in quotes"),
        ("t.csv", "question,answer\na,b", "no row names the column input"),
        ("t.csv", "input,expected\na,b\n1,000,2", "line 3: has more cells"),
        ("t.csv", "input,pattern\na,(", "line 2: pattern is no regular expression"),
        ("t.jsonl", "{\"input\": \"a\"}\n{\"expected\": 1}", "task 2: has no input"),
        ("t.jsonl", "{\"input\": \"a\"}\n{\"input\": ", "line 2"),
        ("t.json", "[]", "no tasks"),
    ] {
        user.world.write(file, content);
        assert_says(
            user.world.run(&format!("bayze eval --workflow echo --tasks {file}")).await.exits(2).stderr,
            phrase,
        );
    }
    user.world.write("t.jsonl", sums(1));
    user.world.run("bayze eval --workflow echo --tasks t.jsonl --out ./t.jsonl").await.exits(2);
    assert!(user.models.calls().is_empty() && user.world.read("t.jsonl") == sums(1));
}
