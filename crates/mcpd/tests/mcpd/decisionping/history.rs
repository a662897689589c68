//! Finding and exporting past requests.

use serde_json::{Value, json};
use testkit::{assert_has, assert_says, text};

use super::APPROVE;
use super::Team;

#[tokio::test]
async fn a_search_finds_any_words_of_a_request_and_an_export_has_what_it_found() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    let mut ann = owner.invite("approver", "Annika").await;
    let choices = json!([{"id": "a", "label": "Frankfurt"}, {"id": "b", "label": "Oregon"}]);
    let picked = team
        .agent
        .ask("Wohin mit der STRAẞE?", json!({"kind": "choice", "choices": choices, "externalId": "job-77"}))
        .await;
    owner.answer(&picked, &[("choice", "0")]).await;
    let rejected = team.agent.ask("Drop the table", json!({})).await;
    owner.answer(&rejected, &[("decision", "reject"), ("text", "Сначала БЭКАП, 100%")]).await;
    team.world.operate("project set default --quorum 2").await;
    let mut question = super::fields::form();
    question["attachments"] = json!([{"name": "plan.diff", "text": "+a"}]);
    let approved = team.agent.ask("Scale the table", question).await;
    ann.answer(&approved, &[("decision", "approve"), ("text", "after dinner")]).await;
    owner.answer(&approved, APPROVE).await;
    let today = text(&team.agent.request_now(&picked).await["createdAt"])[..10].to_owned();
    // More than a search reads at a time.
    futures::future::join_all((0..300).map(|_| team.agent.call("notify", json!({"title": "Filler"})))).await;

    for (query, expected) in [
        ("q=strasse wohin", vec![&picked]),
        ("q=frankfurt", vec![&picked]),
        ("q=JOB-77", vec![&picked]),
        (&format!("q={picked}"), vec![&picked]),
        (&format!("q={}", &rejected[24..]), vec![&rejected]),
        ("q=бэкап сначала", vec![&rejected]),
        ("q=0%25", vec![&rejected]),
        ("q=dinner annika", vec![&approved]),
        ("q=plan.diff", vec![&approved]),
        ("q=table olga", vec![&approved, &rejected]),
        ("q=table frankfurt", vec![]),
        ("status=approved", vec![&approved]),
        ("status=rejected", vec![&rejected]),
        (&format!("q=wohin&since={today}&until={today}"), vec![&picked]),
        ("until=2020-01-01", vec![]),
        ("since=2999-01-01", vec![]),
    ] {
        let exported: Vec<Value> =
            serde_json::from_str(&owner.get(&format!("/history/export.json?{query}")).await.body).unwrap();
        assert_eq!(
            exported.iter().map(|request| text(&request["requestId"])).collect::<Vec<_>>(),
            expected,
            "{query}"
        );
        let page = owner.get(&format!("/history?{query}")).await.body;
        assert!(
            page.matches("/requests/").count() == expected.len()
                && expected.iter().all(|id| page.contains(*id)),
            "{query}"
        );
    }
    assert_says(owner.get("/history?since=yesterday").await.body, "since: must be a day");

    let csv = owner.get("/history/export.csv?status=answered").await.body;
    for shown in [
        "\"Annika, Olga\"",
        "Annika: after dinner",
        "\"Frankfurt\"",
        "Replicas (replicas): 50",
        "plan.diff (2 bytes)",
    ] {
        assert_says(&csv, shown);
    }
    let json: Value =
        serde_json::from_str(&owner.get("/history/export.json?status=answered").await.body).unwrap();
    assert_has(
        &json,
        json!([{"approvers": ["Annika", "Olga"], "values": {"replicas": 50}}, {"approvers": null}, {"choiceLabel": "Frankfurt"}]),
    );
}
