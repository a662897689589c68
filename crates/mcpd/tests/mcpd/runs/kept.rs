use std::path::Path;

use serde_json::json;
use testkit::models::{Answer, Reply};
use testkit::{assert_has, assert_says, eventually};

use super::{TOKEN, Team, hello};

const KEEP: &str = "keep_results_seconds";

#[tokio::test]
async fn a_run_is_read_followed_up_and_cancelled_on_another_replica_by_its_caller_alone() {
    let team = Team::with(json!({"runs": {KEEP: 600}})).await;
    let (own, other) = (team.key("own").await, team.key("other").await);
    let (first, second) = (team.replica("a").await, team.replica("b").await);
    let (starter, own, strangers) =
        (first.api(&own), second.api(&own), [second.api(&other), second.api(TOKEN)]);
    for (model, [start, get, cancel], [id, argument, follows, output], task) in [
        (
            "m",
            ["run_workflow", "get_run_result", "cancel_run"],
            ["runId", "run_id", "previous_run_id", "finalOutput"],
            hello(json!({})),
        ),
        (
            "r",
            ["research", "get_answer", "cancel_answer"],
            ["response_id", "response_id", "previous_response_id", "answer"],
            json!({"query": "hello"}),
        ),
    ] {
        let with = |more| testkit::workflows::patched(task.clone(), more);
        let (held, release) = Answer::held("The first answer");
        team.models.script(model, [held, Reply::text("The second"), Answer::held("Never").0]);
        let started = starter.call(start, with(json!({"wait_seconds": 0}))).await[id].clone();
        assert_eq!(own.call(get, json!({argument: started, "wait_seconds": 0})).await["status"], "running");
        for stranger in &strangers {
            for tool in [get, cancel] {
                assert_eq!(
                    stranger.try_call(tool, json!({argument: started})).await.unwrap_err()["code"],
                    "not_found"
                );
            }
        }
        release.cancel();
        assert_eq!(own.call(get, json!({argument: started})).await[output], "The first answer");
        assert_eq!(
            strangers[0].try_call(start, with(json!({follows: started}))).await.unwrap_err()["code"],
            "not_found"
        );
        assert_eq!(own.call(start, with(json!({follows: started}))).await[output], "The second");
        assert_says(team.models.calls().pop().unwrap().body, "The first answer");

        let started = starter.call(start, with(json!({"wait_seconds": 0}))).await[id].clone();
        team.models.in_flight(1).await;
        // One cancel must stop the call. Its reply may come before the run has wound up.
        own.call(cancel, json!({argument: started})).await;
        team.models.in_flight(0).await;
        let has_ended = async || {
            Some(own.call(cancel, json!({argument: started})).await).filter(|run| run["status"] != "running")
        };
        let cancelled = eventually("its end", has_ended).await;
        assert!(
            cancelled["status"] == "cancelled" && cancelled["estimatedCost"].as_f64().unwrap() > 0.0,
            "{cancelled}"
        );
    }
}

#[tokio::test]
async fn a_result_survives_a_kill_and_a_run_that_did_not_keeps_its_cost() {
    let team = Team::with(json!({"runs": {KEEP: 600}})).await;
    team.models.script("m", [Reply::text("Done")]);
    ["last", "r"].into_iter().for_each(|model| team.models.script(model, [Reply::Hang]));
    let mut server = team.replica("a").await;
    let api = server.api(TOKEN);
    let done = api.call("run_workflow", hello(json!({}))).await;
    let killed = api.call("run_workflow", hello(json!({"workflow": "two", "wait_seconds": 0}))).await;
    let answer = api.call("answer", json!({"query": "Q", "wait_seconds": 0})).await;
    team.models.in_flight(2).await;
    server.process.kill().await;
    team.world.database.execute("UPDATE runs_processes SET seen_at = seen_at - 60000").await;

    let server = team.replica("a").await;
    let api = server.api(TOKEN);
    assert_eq!(api.call("get_run_result", json!({"run_id": done["runId"]})).await, done);
    let steps =
        json!([{"status": "succeeded", "estimatedCost": 0.12}, {"status": "failed", "costIsEstimate": true}]);
    let expected =
        json!({"runId": killed["runId"], "status": "failed", "stopReason": "interrupted", "steps": steps});
    assert_has(&api.call("get_run_result", json!({"run_id": killed["runId"]})).await, expected.clone());
    assert_has(&api.call("list_runs", json!({})).await["runs"], json!([expected, {"runId": done["runId"]}]));
    let failure =
        api.try_call("get_answer", json!({"response_id": answer["response_id"]})).await.unwrap_err();
    assert_has(&failure, json!({"code": "interrupted", "costIsEstimate": true}));
}

fn has_text(path: &Path, text: &str) -> bool {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| has_text(&entry.path(), text)),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).contains(text),
    }
}

impl Team {
    fn has_stored(&self, text: &str) -> bool {
        let database = &self.world.database;
        let in_database = if database.is_postgres() {
            database.dump().contains(text)
        } else {
            has_text(database.folder(), text)
        };
        in_database || has_text(&self.world.path(""), text)
    }
}

#[tokio::test]
async fn text_is_stored_only_when_asked_for_and_only_for_as_long() {
    for seconds in [0, 10] {
        let team = Team::with(json!({"runs": {KEEP: seconds}})).await;
        let refusal = Reply::raw(400, json!({"error": {"message": "A private quotation"}}));
        ["m", "r"]
            .into_iter()
            .for_each(|model| team.models.script(model, [Reply::text("A private answer"), refusal.clone()]));
        let server = team.replica("a").await;
        let api = server.api(TOKEN);
        let run = api.call("run_workflow", hello(json!({"input": "A private question"}))).await;
        assert_eq!(team.has_stored("A private"), seconds > 0);
        api.call("answer", json!({"query": "A private question"})).await;
        api.call("run_workflow", hello(json!({"input": "A private question"}))).await;
        api.try_call("answer", json!({"query": "A private question"})).await.unwrap_err();
        if seconds > 0 {
            // Until then a checkpoint can move a text into a file that has been searched.
            let kept = async || team.world.database.column("SELECT 'kept' FROM runs_kept").await;
            eventually("the last sweep", async || kept().await.is_empty().then_some(())).await;
            eventually("its deletion", async || (!team.has_stored("A private")).then_some(())).await;
        }
        assert!(team.has_stored(testkit::text(&run["runId"])) && !team.has_stored("A private"));
        assert_eq!(
            api.try_call("get_run_result", json!({"run_id": run["runId"]})).await.is_ok(),
            seconds == 0
        );
    }
}

#[tokio::test]
async fn totals_outlive_records_and_the_released_journal_is_listed_after_them() {
    let team = Team::with(json!({})).await;
    team.models.script("m", [Reply::text("hi")]);
    let released = include_str!("../../fixtures/0.1.0/journal.jsonl");
    let today = jiff::Timestamp::now().to_string();
    let lines = released
        .lines()
        .map(|line| testkit::workflows::patched(serde_json::from_str(line).unwrap(), json!({"ts": today})));
    let server = team.replica("a").await;
    let api = server.api(TOKEN);
    let run = api.call("run_workflow", hello(json!({}))).await;
    // The server now remembers that its journal has nothing else, and then an earlier release writes to it.
    assert_eq!(api.call("list_runs", json!({})).await["runs"].as_array().unwrap().len(), 1);
    let appended: String = lines.clone().map(|line| format!("{line}\n")).collect();
    team.world.write("a/journal.jsonl", team.world.read("a/journal.jsonl") + &appended);
    let ids: Vec<_> =
        [run].into_iter().chain(lines.rev()).map(|run| json!({"runId": run["runId"]})).collect();
    assert_has(&api.call("list_runs", json!({})).await["runs"], json!(ids));
    api.call("get_run_summary", json!({"run_id": ids[1]["runId"]})).await;

    team.world.with("MCPD_DATA_DIR", "a").run("bayze journal clear").await.exits(0);
    assert_eq!(api.call("list_runs", json!({})).await["runs"], json!([]));
    assert_eq!(team.spend("day").await["totalUsd"], 0.12);
}

#[tokio::test]
async fn a_process_that_the_database_had_silenced_is_not_taken_for_dead() {
    let team = Team::with(json!({"runs": {"keep_results_seconds": 60}})).await;
    team.models.script("m", [Reply::Hang]);
    let (first, second) = (team.replica("a").await, team.replica("b").await);
    let run = first.api(TOKEN).call("run_workflow", hello(json!({"wait_seconds": 0}))).await;
    for _ in 0..3 {
        team.world.database.execute("UPDATE runs_processes SET seen_at = seen_at - 60000").await;
        let look = json!({"run_id": run["runId"], "wait_seconds": 0});
        assert_eq!(second.api(TOKEN).call("get_run_result", look).await["status"], "running");
    }
}
