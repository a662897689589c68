use serde_json::json;
use testkit::models::{Answer, Ending, Reply};
use testkit::{assert_has, eventually};

use super::Team;

const TEXT: &str = "A long answer, which comes over many connections.";

#[tokio::test]
async fn a_broken_stream_is_resumed_and_paid_for_once() {
    for (tool, forgets_its_stream) in [("research", false), ("research", true), ("answer", false)] {
        let team = Team::with(json!({"responses": {"request": {"background": tool == "answer"}}})).await;
        team.models
            .script("r", [Answer { ending: Ending::Closed, forgets_its_stream, ..Answer::new(TEXT) }.into()]);
        let answer =
            team.world.stdio("responses").call(tool, json!({"query": "Q", "wait_seconds": 60})).await;
        assert_has(&answer, json!({"answer": TEXT, "estimatedCost": 0.00012, "costIsEstimate": null}));
        assert_has(
            &json!(team.models.calls().iter().map(|call| &call.body).collect::<Vec<_>>()),
            json!([{"background": true, "store": false}]),
        );
        assert_eq!(team.models.cancellations(), [false]);
    }
}

#[tokio::test]
async fn research_has_its_own_deadline_and_is_stopped_at_the_vendor_however_it_ends() {
    let team = Team::with(json!({"responses": {"request": {"timeout_ms": 1}}})).await;
    team.models.script("r", [Answer::held(TEXT).0]);
    let mut client = team.world.stdio("responses");
    let mut start = async |open_calls| {
        let started = client.call("research", json!({"query": "Q", "wait_seconds": 1})).await;
        assert_eq!(started["status"], "running");
        team.models.in_flight(open_calls).await;
        json!({"response_id": started["response_id"]})
    };
    let (first, _left_running) = (start(1).await, start(2).await);
    for _ in 0..2 {
        let cancelled = client.call("cancel_answer", first.clone()).await;
        assert_has(
            &cancelled,
            json!({"status": "cancelled", "partial_answer": TEXT, "estimatedCost": 0.00012}),
        );
    }
    assert_eq!(client.try_call("get_answer", first).await.unwrap_err()["code"], "cancelled");
    assert_eq!(team.models.cancellations(), [true, false]);
    client.close().await;

    // A new process must open the database and reserve within this time.
    let hurried = team.world.with("MCPD_RESPONSES__REQUEST__RESEARCH_TIMEOUT_MS", "8000");
    hurried.run("responses ask --research Q").await.fails_with("timeout").fails_with(TEXT);
    let mut client = team.world.stdio("responses");
    let call = client.begin_call("research", json!({"query": "Q", "wait_seconds": 60})).await;
    eventually("a fourth call", async || team.models.calls().get(3).map(drop)).await;
    client.cancel(call).await;
    eventually("four cancellations", async || (team.models.cancellations() == [true; 4]).then_some(())).await;
}

#[tokio::test]
async fn every_attempt_that_may_have_been_billed_is_in_the_cost() {
    let team = Team::with(json!({})).await;
    let broken = Answer { ending: Ending::Overloaded, ..Answer::new("So") };
    team.models.script("r", [Reply::raw(429, ""), broken.into(), Reply::text("Whole")]);
    let answer = team.world.run("responses ask Q --json").await.exits(0).json();
    assert_has(&answer, json!({"answer": "Whole", "costIsEstimate": true}));
    assert_has(&team.spend("model").await["rows"], json!([{"usd": answer["estimatedCost"], "calls": 2}]));
}
