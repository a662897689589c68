//! The audit trail, on the web and by command.

use futures::future::join_all;
use serde_json::{Value, json};
use testkit::{assert_has, assert_says};

use super::Team;

#[tokio::test]
async fn the_trail_is_paged_filtered_and_exported_within_its_workspace() {
    let team = Team::start().await;
    let ids = join_all((0..60).map(|_| team.agent.ask("Many", json!({})))).await;
    team.agent.call("cancel_request", json!({"requestId": ids[0], "reason": "=cmd()"})).await;
    let mut owner = team.server.owner().await;
    owner.answer(&ids[1], &[("decision", "approve")]).await;
    team.server.api(&team.world.key_of_new("workspace", "elsewhere").await).ask("Theirs", json!({})).await;

    let count =
        async |options: &str| team.world.operate(&format!("audit {options}")).await.as_array().unwrap().len();
    assert_eq!(count("--action asked").await, 60);
    assert_eq!(count(&format!("--request {}", ids[0])).await, 2);
    assert_eq!((count("--until 2020-01-01").await, count("--since 2020-01-01 --limit 7").await), (0, 7));
    let answered = team.world.operate("audit --actor OLGA --limit 1").await;
    assert_has(&answered, json!([{"action": "answered", "requestId": ids[1], "detail": "Approved via web"}]));
    assert_eq!(
        team.world.operate(&format!("audit --limit 1 --before {}", answered[0]["id"])).await[0]["action"],
        "cancelled"
    );
    team.world.run("decisionping audit --since yesterday").await.fails_with("like 2026-01-31");
    team.world.run("decisionping audit --action nothing").await.fails_with("must be one of");

    let first = owner.get("/audit?action=asked").await;
    let second = owner.get(&first.between("rel=\"next\" href=\"", "\"").replace("&#38;", "&")).await;
    assert_eq!([&first, &second].map(|page| page.body.matches("<strong>Asked</strong>").count()), [50, 10]);
    let exported: Value = serde_json::from_str(&owner.get("/audit/export.json").await.body).unwrap();
    assert_eq!(exported, team.world.operate("audit --limit 0").await);
    let csv = team.world.run("decisionping audit --csv").await.exits(0).stdout;
    assert_eq!(
        owner.get("/audit/export.csv").await.body.trim_start_matches('\u{feff}'),
        csv.trim_start_matches('\u{feff}')
    );
    assert_says(csv, "\"'=cmd()\"");
}

#[tokio::test]
async fn a_filter_finds_an_event_behind_very_many_others() {
    let world = crate::world();
    world.init().await;
    let filler = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 45000)
        INSERT INTO dp_events (workspace_id, action, actor, created_at) SELECT id, 'policy_set', 'filler', 0 FROM n, dp_workspaces";
    world.database.execute(filler).await;
    for filter in ["--action key_created", "--actor olga --since 2020-01-01 --limit 1"] {
        assert_has(&world.operate(&format!("audit {filter}")).await, json!([{"action": "key_created"}]));
    }
}
