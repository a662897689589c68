//! What each release stored, written by `cargo xtask fixture`, must open whole; so must bayze-mcp's journal.

use serde_json::{Value, json};
use testkit::assert_has;
use testkit::workflows::one_step;

use super::User;

#[tokio::test]
async fn every_released_journal_and_ledger_opens_whole() {
    for release in crate::releases() {
        let mut user = User::with(
            json!({"w": one_step("mock-a", json!({}))}),
            json!({"runtime": {"daily_budget_usd": 10}}),
        )
        .await;
        user.world.set("MCPD_DATA_DIR", "data");
        // Only the first release had a ledger of Bayze's own.
        for file in ["journal.jsonl", "bayze-ledger.sqlite"].iter().filter(|file| release.join(file).exists())
        {
            user.world.write(&format!("data/{file}"), std::fs::read(release.join(file)).unwrap());
        }
        let records: Value = user
            .world
            .read("data/journal.jsonl")
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .collect();
        assert_has(&user.journal().await, records);
        user.world.run("bayze run --workflow w --input hello").await.exits(0);
    }
}

#[tokio::test]
async fn a_record_in_the_form_of_bayze_mcp_is_read() {
    let user = User::with_one(one_step("mock-a", json!({}))).await;
    let step = json!({"name": "a", "providerId": "p", "modelId": "m", "mode": "bayze_api", "status": "succeeded", "durationMs": 9, "estimatedCost": 0.000123});
    let record = json!({
        "v": 1, "ts": "2026-01-02T03:04:05.678Z", "runId": "r", "workflowId": "w", "status": "failed", "stopReason": "review_failed",
        "durationMs": 12, "warnings": ["旧的"], "steps": [step],
    });
    user.world.write(".config/bayze/journal.jsonl", format!("not a record\n{record}\r\n"));
    assert_eq!(user.journal().await, json!([record]));
}
