use std::collections::BTreeMap;

use futures::future::join_all;
use serde_json::{Value, json};
use testkit::models::{Answer, Call, Reply, Wire};
use testkit::workflows::{config, one_step};
use testkit::{Watched, assert_has, assert_says, eventually, text};

use super::{TOKEN, Team, hello};

#[tokio::test]
async fn one_callers_budget_leaves_the_others_alone_and_spend_adds_up_both_domains() {
    let budgets = json!({"caller_daily_budget_usd": 0.2, "project_daily_budgets_usd": {"default/rich": 5}});
    let team = Team::with(json!({"runs": budgets})).await;
    team.models.script("m", [Reply::text("hi")]);
    team.models.script("r", [Answer { sources: Some(json!([])), ..Answer::new("hi") }.into()]);
    let (poor, rich, server) = (team.key("poor").await, team.key("rich").await, team.replica("a").await);
    let (poor, rich) = (server.api(&poor), server.api(&rich));

    assert_eq!(poor.call("run_workflow", hello(json!({}))).await["status"], "succeeded");
    let run = poor.call("run_workflow", hello(json!({}))).await;
    let answer = poor.try_call("answer", json!({"query": "Q"})).await.unwrap_err();
    assert_eq!([&run["status"], &answer["code"]], ["budget_exceeded"; 2]);
    for refusal in [&run["warnings"], &answer["message"]] {
        assert_says(
            refusal,
            "$0.2 for default/poor (runs.caller_daily_budget_usd). That budget has $0.0800 left, and resets at 20",
        );
    }
    for _ in 0..2 {
        assert_eq!(rich.call("run_workflow", hello(json!({}))).await["status"], "succeeded");
    }
    assert_eq!(rich.call("answer", json!({"query": "Q"})).await["estimatedCost"], 0.01012);
    assert_has(&team.models.calls()[3].body, json!({"max_output_tokens": 16_384, "max_tool_calls": 5}));

    let rows = |rows: [(&str, f64, u32); 2]| json!({"totalUsd": 0.37012, "rows": rows.map(|(key, usd, calls)| json!({"key": key, "usd": usd, "calls": calls}))});
    assert_eq!(team.spend("caller").await, rows([("default/rich", 0.25012, 3), ("default/poor", 0.12, 1)]));
    assert_eq!(team.spend("model").await, rows([("fake/m", 0.36, 3), ("openai/r", 0.01012, 1)]));
    assert_eq!(team.spend("domain").await, rows([("bayze", 0.36, 3), ("responses", 0.01012, 1)]));
    assert_says(
        team.world.run("spend").await.exits(0).stdout,
        "$0.1200 is spent of the daily budget of $0.2 for default/poor",
    );
}

#[tokio::test]
async fn without_a_budget_an_answer_has_no_caps_and_with_one_it_needs_a_price() {
    let unpriced =
        json!({"model_profiles": {"answer": {"pricing": null}, "answer_quick": {"model": "gpt-5.5"}}});
    let team = Team::with(json!({"responses": unpriced})).await;
    ["r", "gpt-5.5"].into_iter().for_each(|model| team.models.script(model, [Reply::text("hi")]));
    let mut client = team.world.stdio("responses");
    assert_has(&client.call("answer", json!({"query": "Q"})).await, json!({"estimatedCost": null}));
    assert!(
        client.call("answer_quick", json!({"query": "Q"})).await["estimatedCost"].as_f64().unwrap() > 0.0
    );
    assert_has(
        &team.models.calls()[0].body,
        json!({"max_output_tokens": null, "max_tool_calls": null, "background": null}),
    );
    let capped = team.world.with("MCPD_RUNS__DAILY_BUDGET_USD", "9");
    capped
        .run("responses ask Q")
        .await
        .fails_with("budget_exceeded")
        .fails_with("model_profiles.answer.pricing");
    assert_eq!(team.models.calls().len(), 2);
}

#[tokio::test]
async fn people_are_told_once_at_80_percent_and_once_at_the_end() {
    let team = Team::with(json!({"runs": {"daily_budget_usd": 0.65}})).await;
    team.models.script("m", [Reply::text("hi")]);
    team.world.key().await;
    let replicas = [team.replica("a").await, team.replica("b").await];
    let titles = async || team.world.database.column("SELECT title FROM dp_requests ORDER BY title").await;
    for turn in 0..9 {
        let run = replicas[turn % 2].api(TOKEN).call("run_workflow", hello(json!({}))).await;
        assert_eq!(run["status"] == "succeeded", turn < 5);
        assert!(turn > 3 || titles().await.is_empty());
    }
    join_all(replicas.map(|replica| replica.stop())).await;
    assert_eq!(
        titles().await,
        ["The daily budget for everyone is 80% spent", "The daily budget for everyone is used up (100%)"]
    );
}

#[tokio::test]
async fn an_early_refusal_is_not_the_end_and_the_log_tells_of_it_and_of_a_mistyped_project() {
    let runs = json!({"daily_budget_usd": 0.2, "project_daily_budgets_usd": {"default/typo": 1}});
    let team = Team::with(json!({"runs": runs})).await;
    team.models.script("m", [Reply::text("hi")]);
    let server = team.replica("a").await;
    server.api(TOKEN).call("run_workflow", hello(json!({}))).await;
    let refused = server.api(TOKEN).call("run_workflow", hello(json!({}))).await;
    assert_says(&refused["warnings"], "That budget has $0.0");
    let log = server.stop().await.stderr;
    let told = "The daily budget for everyone has refused a call";
    assert_eq!(team.world.database.column("SELECT title FROM dp_requests").await, [told]);
    assert_says(&log, told);
    assert_says(&log, "the budget for default/typo covers nobody");
}

#[tokio::test]
async fn a_domains_own_file_is_under_the_users_budgets() {
    let team = Team::with(json!({"runs": {"daily_budget_usd": 0}})).await;
    team.world
        .write("own.yaml", config(team.models.url(), json!({"w": one_step("m", json!({}))})).to_string());
    let run = team.world.run("bayze run --config own.yaml --workflow w --input hello").await.json();
    assert_says(&run["warnings"], "more than the whole of the daily budget of $0 for everyone");
}

#[tokio::test]
async fn todays_spending_in_the_released_ledger_counts_once() {
    let team = Team::with(json!({"runs": {"daily_budget_usd": 1}})).await;
    team.models.script("m", [Reply::text("hi")]);
    let file = ".local/share/mcpd/bayze-ledger.sqlite";
    team.world.write(
        file,
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0/bayze-ledger.sqlite"))
            .unwrap(),
    );
    let ledger =
        sqlx::SqlitePool::connect(&format!("sqlite://{}", team.world.path(file).display())).await.unwrap();
    sqlx::query("UPDATE days SET day = date('now'), spent = 800000000").execute(&ledger).await.unwrap();
    for status in ["succeeded", "budget_exceeded"] {
        assert_eq!(team.world.run("bayze run --workflow w --input hello").await.json()["status"], status);
    }
    assert_eq!(team.spend("domain").await["totalUsd"], 0.92);
}

/// By caller, in millionths of a dollar.
#[derive(Debug, Default)]
struct Bill {
    by_caller: BTreeMap<&'static str, u64>,
    calls: usize,
    hanging: usize,
}

const CALLERS: [&str; 3] = ["alice", "brian", "chloe"];

/// Bills nearly all that the request allows. Every ninth call is billed, and never answered.
fn bill(call: &Call, bill: &mut Bill) -> Reply {
    let caller = CALLERS.into_iter().find(|caller| call.body.to_string().contains(caller)).unwrap();
    let (usage, cost) = match call.wire {
        Wire::Chat => (json!({"prompt_tokens": 5, "completion_tokens": 100}), 105_000),
        _ => {
            let output = call.body["max_output_tokens"].as_u64().unwrap();
            (json!({"input_tokens": 120_000, "output_tokens": output}), 120_000 + output + 10_000)
        }
    };
    *bill.by_caller.entry(caller).or_default() += cost;
    bill.calls += 1;
    if bill.calls.is_multiple_of(9) {
        bill.hanging += 1;
        return Reply::Hang;
    }
    Answer { usage: Some(usage), sources: Some(json!([])), ..Answer::new("hi") }.into()
}

#[tokio::test]
async fn no_budget_is_passed_by_200_calls_over_two_replicas_that_are_killed() {
    let budgets = json!({"daily_budget_usd": 14, "caller_daily_budget_usd": 7, "project_daily_budgets_usd": {"default/chloe": 2}});
    let team = Team::with(json!({"runs": budgets})).await;
    let billed = Watched::<Bill>::default();
    for model in ["m", "r"] {
        let billed = billed.clone();
        team.models.script(model, [Reply::computed(move |call| billed.update(|billed| bill(call, billed)))]);
    }
    let mut keys = Vec::new();
    for caller in CALLERS {
        keys.push(team.key(caller).await);
    }
    for round in 0..4 {
        let mut replicas = [team.replica("a").await, team.replica("b").await];
        let (before, ended) = (billed.read(|bill| (bill.calls, bill.hanging)), Watched::<usize>::default());
        let calls: Vec<_> = (0..200)
            .map(|turn| {
                let (api, caller, ended) =
                    (replicas[turn % 2].api(&keys[turn % 3]), CALLERS[turn % 3], ended.clone());
                let (name, arguments) = if turn % 4 < 2 {
                    ("answer", json!({"query": caller}))
                } else {
                    ("run_workflow", hello(json!({"input": caller})))
                };
                tokio::spawn(async move {
                    if let Ok(reply) =
                        api.rpc("tools/call", json!({"name": name, "arguments": arguments})).send().await
                    {
                        let _ = reply.bytes().await;
                    }
                    ended.update(|ended| *ended += 1);
                })
            })
            .collect();
        // The first two rounds are cut off in full flow.
        let is_time = |bill: &Bill| {
            (round < 2 && bill.calls >= before.0 + 12)
                || ended.read(|ended| ended + bill.hanging - before.1 == 200)
        };
        eventually("the moment to kill", async || billed.read(is_time).then_some(())).await;
        join_all(replicas.iter_mut().map(|replica| replica.process.kill())).await;
        join_all(calls).await;
        team.models.in_flight(0).await;
        team.models.forgive_cut_requests();

        let (spend, by_caller) = (team.spend("caller").await, billed.read(|bill| bill.by_caller.clone()));
        assert!(by_caller.values().sum::<u64>() <= 14_000_000, "{by_caller:?}");
        for (caller, cost) in by_caller {
            let row = spend["rows"]
                .as_array()
                .unwrap()
                .iter()
                .find(|row: &&Value| text(&row["key"]).ends_with(caller))
                .unwrap();
            assert!(cost as f64 <= row["usd"].as_f64().unwrap() * 1e6 + 0.5, "{caller}: {cost} in {spend}");
            assert!(cost <= if caller == "chloe" { 2_000_000 } else { 7_000_000 }, "{caller}: {cost}");
        }
    }
    assert!(team.spend("day").await["totalUsd"].as_f64().unwrap() > 13.5, "the budget was not used");
}

#[tokio::test]
async fn old_records_are_deleted_and_old_days_are_merged_with_their_totals_whole() {
    let team = Team::with(json!({})).await;
    team.models.script("m", [Reply::text("hi")]);
    for _ in 0..2 {
        team.world.run("bayze run --workflow w --input hello").await.exits(0);
    }
    let total = async || team.world.run("spend --days 9 --by model --json").await.json();
    let (before, database) = (total().await, &team.world.database);
    let day = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(96)).strftime("%F");
    database
        .execute(&format!("UPDATE runs_spending SET day = '{day}'; UPDATE runs_records SET id = '00' || id"))
        .await;
    let server = team.replica("a").await;
    server.api(TOKEN).call("list_runs", json!({"workflow": "a\0b"})).await;
    let rows = "SELECT model FROM runs_spending UNION ALL SELECT id FROM runs_records";
    eventually("one row", async || (database.column(rows).await == ["fake/m"]).then_some(())).await;
    assert_eq!(total().await, before);
}
