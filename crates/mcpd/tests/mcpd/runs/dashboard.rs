//! Without JavaScript; `interop/` has it in Chromium.

use serde_json::json;
use testkit::models::Reply;
use testkit::{Browser, assert_says, eventually, text};

use super::{TOKEN, Team, hello};

#[tokio::test]
async fn a_session_and_its_end_hold_on_every_replica_and_signing_in_leads_to_the_page_asked_for() {
    let team = Team::with(json!({})).await;
    let (first, second) = (team.replica("a").await, team.replica("b").await);
    let mut here = Browser::new(&first.url);
    assert_eq!(here.get("/ui/runs?status=failed").await.location(), "/ui/login");
    assert_eq!(here.post("/ui/login", &[("token", TOKEN)]).await.location(), "/ui/runs?status=failed");
    let mut there = Browser::new(&second.url);
    there.cookie = here.cookie.replacen("=1", "=2", 1);
    assert_eq!(there.get("/ui/runs").await.location(), "/ui/login");
    there.cookie = here.cookie.clone();
    assert_eq!(there.get("/ui/runs").await.status, 200);
    here.post("/ui/logout", &[]).await;
    assert_eq!(there.get("/ui/runs").await.location(), "/ui/login");
    there.cookie = "bayze_next=//other.example/ui/".into();
    assert_eq!(there.post("/ui/login", &[("token", TOKEN)]).await.location(), "/ui");
}

#[tokio::test]
async fn runs_that_wait_or_were_refused_are_listed_and_cancelling_one_withdraws_its_question() {
    let limits = json!({"two": {"limits": {"approval_threshold_usd": 0.01}}});
    let team = Team::with(
        json!({"bayze": {"workflows": limits, "runtime": {"max_concurrency": 1, "max_queue_size": 1}}}),
    )
    .await;
    team.models.script("m", [Reply::Hang]);
    let (key, first, second) = (team.key("agent").await, team.replica("a").await, team.replica("b").await);
    let (agent, mut browser) = (first.api(&key), Browser::new(&second.url));
    browser.post("/ui/login", &[("token", TOKEN)]).await;
    let asking = first.api(&key);
    let waiting = tokio::spawn(async move {
        asking.call("run_workflow", hello(json!({"workflow": "two", "wait_seconds": 100}))).await
    });
    let inbox = async || team.world.operate("inbox").await;
    let question = eventually("a question", async || inbox().await.get(0).cloned()).await;
    let running = agent.call("run_workflow", hello(json!({"wait_seconds": 0}))).await;
    agent.call("run_workflow", hello(json!({"wait_seconds": 0}))).await;
    agent.try_call("run_workflow", hello(json!({}))).await.unwrap_err();

    let shown = [
        ">awaiting approval</span>",
        ">running</span>",
        ">queued</span>",
        "every place to run or queue was taken",
    ];
    eventually("four runs", async || {
        let page = browser.get("/ui/runs").await.body;
        shown.iter().all(|phrase| page.contains(phrase)).then_some(())
    })
    .await;
    let link = format!(
        "/ui/runs/{}",
        browser.get("/ui/runs?status=awaiting_approval").await.between("href=\"/ui/runs/", "\"")
    );
    assert_says(
        browser.get(&link).await.body,
        &format!("href=\"/requests/{}\"", text(&question["requestId"])),
    );
    assert_eq!(browser.post(&format!("{link}/cancel"), &[]).await.location(), link);
    assert_eq!(waiting.await.unwrap()["status"], "cancelled");
    assert_eq!(inbox().await, json!([]));

    let link = format!("/ui/runs/{}", text(&running["runId"]));
    browser.post(&format!("{link}/cancel"), &[]).await;
    assert_eq!(
        agent.call("get_run_result", json!({"run_id": running["runId"]})).await["steps"][0]["errorCode"],
        "cancelled"
    );
    assert_says(browser.get(&link).await.body, "cost at most $0.1130");
    let again = agent.call("run_workflow", hello(json!({"workflow": "two"}))).await;
    assert_eq!(
        again["stopReason"], "approval_denied",
        "an agent may not simply repeat what a person stopped"
    );

    let trial = [("workflow", "two"), ("input", "hello")];
    for _ in 0..2 {
        assert_says(browser.post("/ui/playground", &trial).await.body, "A person has been asked");
        let asked = text(&inbox().await[0]["requestId"]).to_owned();
        second.api(&team.world.key().await).call("cancel_request", json!({"requestId": asked})).await;
    }
}
