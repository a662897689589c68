//! A webhook loses no event, and its trouble shows.

use serde_json::{Value, json};
use testkit::receiver::Receiver;
use testkit::{assert_has, assert_says, eventually, text};

use super::Team;

struct Hooked {
    team: Team,
    receiver: Receiver,
    id: String,
}

impl Hooked {
    async fn start(statuses: &[u16], retry_after: u32) -> Self {
        let team =
            Team::in_world(crate::world().with("MCPD_DECISIONPING__WEBHOOKS__ALLOW_PRIVATE", "true")).await;
        let receiver = Receiver::start(statuses).await;
        receiver.state.update(|state| state.retry_after = retry_after);
        let added =
            team.world.operate(&format!("webhook add {} --project default", receiver.served.url)).await;
        Self { team, receiver, id: text(&added["id"]).into() }
    }

    async fn cause_an_event(&self) {
        self.team
            .agent
            .call("cancel_request", json!({"requestId": self.team.agent.ask("Gone", json!({})).await}))
            .await;
    }

    /// The log, once its oldest delivery has been tried.
    async fn log(&self) -> Vec<Value> {
        let read =
            async || self.team.world.operate(&format!("webhook log {}", self.id)).await.as_array().cloned();
        eventually("an attempt", async || {
            read().await.filter(|log| log.last().is_some_and(|first| first["attempts"] != 0))
        })
        .await
    }
}

#[tokio::test]
async fn a_short_retry_after_does_not_shorten_the_schedule() {
    let hooked = Hooked::start(&[503], 1).await;
    hooked.cause_an_event().await;
    hooked.receiver.post(1).await;
    let apart = "SELECT CAST(o.finished_at - r.resolved_at AS TEXT) FROM dp_outbox o JOIN dp_requests r ON r.id = request_id WHERE o.status = 'sent'";
    let apart = eventually("the record", async || hooked.team.world.database.column(apart).await.pop()).await;
    assert!(apart.parse::<u32>().unwrap() >= 5000);
}

#[tokio::test]
async fn a_long_pause_is_shown_outlasts_retention_and_ends_with_a_resend() {
    let mut hooked = Hooked::start(&[503], 3600).await;
    hooked.cause_an_event().await;
    hooked.log().await;
    hooked.cause_an_event().await;
    let log = hooked.log().await;
    assert_eq!(text(&log[0]["at"]), text(&log[1]["at"]));
    let due: jiff::Timestamp = text(&log[0]["at"]).parse().unwrap();
    assert!((55..=60).contains(&jiff::Timestamp::now().duration_until(due).as_mins()), "{due}");
    let mut owner = hooked.team.server.owner().await;
    let page = owner.get(&format!("/webhooks/{}", hooked.id)).await.body;
    assert_eq!(page.matches(&format!("datetime=\"{due}\"")).count(), 2, "{page}");
    let page = owner.get(&hooked.team.project_page().await).await.body;
    assert!(page.contains("Failing") && page.contains("503"));
    assert_says(hooked.team.world.run("doctor decisionping").await.stdout, "answered 503");

    // Retention goes by the time in an id. Of two old copies, one gets a queued delivery.
    let aged = "INSERT INTO dp_requests (id, workspace_id, project_id, kind, status, created_at, allow_text, policy, title, choices, search_text)
        SELECT '00000000' || substr(id, 9), workspace_id, project_id, kind, status, 1, 0, policy, title, choices, '' FROM dp_requests;
        UPDATE dp_outbox SET request_id = '00000000' || substr(request_id, 9) WHERE attempts > 0; UPDATE dp_workspaces SET retention_days = 1";
    hooked.team.world.database.execute(aged).await;
    hooked.team.crash_and_restart().await;
    let pruned = "SELECT detail FROM dp_events WHERE action = 'history_pruned'";
    assert_eq!(
        eventually("pruning", async || hooked.team.world.database.column(pruned).await.pop()).await,
        "1 request"
    );

    hooked.team.world.operate(&format!("webhook resend {}", text(&log[1]["id"]))).await;
    hooked.receiver.post(2).await;
}

#[tokio::test]
async fn an_event_while_it_is_disabled_can_be_sent_later() {
    let hooked = Hooked::start(&[410], 0).await;
    hooked.cause_an_event().await;
    hooked.log().await;
    hooked.cause_an_event().await;
    let missed = hooked.log().await.remove(0);
    assert_has(&missed, json!({"status": "failed", "attempts": 0}));
    hooked.team.world.operate(&format!("webhook resend {}", text(&missed["id"]))).await;
    assert_says(hooked.receiver.post(1).await.1, text(&missed["requestId"]));
}

#[tokio::test]
async fn a_receiver_that_falls_days_behind_does_not_keep_its_queue() {
    let hooked = Hooked::start(&[503, 503], 3600).await;
    hooked.cause_an_event().await;
    hooked.log().await;
    hooked.cause_an_event().await;
    hooked.team.world.database.execute("UPDATE dp_outbox SET due_at = 1; DELETE FROM dp_leases").await;
    let given_up = async || hooked.log().await.into_iter().find(|entry| entry["status"] == "failed");
    assert_says(&eventually("the end of the backlog", given_up).await["error"], "three days behind");
}
