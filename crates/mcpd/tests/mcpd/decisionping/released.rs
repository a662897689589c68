//! What each release stored, written by `cargo xtask fixture`, must open whole.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::telegram::FakeBot;
use testkit::workflows::{config, one_step};
use testkit::{World, assert_has, assert_says, text};

/// A world with the release's database, and what that release said of it.
async fn restore(release: &std::path::Path) -> (World, Value) {
    let world = crate::world();
    let read = |file| std::fs::read_to_string(release.join(file)).unwrap();
    let expected = if world.database.is_postgres() {
        world.database.execute(&read("postgres.sql")).await;
        read("postgres.json")
    } else {
        std::fs::copy(release.join("decisionping.db"), world.database.sqlite_file()).unwrap();
        read("sqlite.json")
    };
    (world, serde_json::from_str(&expected).unwrap())
}

#[tokio::test]
async fn every_released_database_opens_whole() {
    for release in crate::releases() {
        let (mut world, expected) = restore(&release).await;
        for (command, listing) in expected["listings"].as_object().unwrap() {
            assert_has(&world.run(&format!("{command} --json")).await.exits(0).json(), listing.clone());
        }
        // The fixture's webhook is at a public name, so it goes before anything is settled.
        world.database.execute("DELETE FROM dp_webhooks").await;
        let bot = FakeBot::telegram(&mut world).await;
        let server = world.serve("decisionping").await;
        let agent = server.api(text(&expected["apiKey"]));
        assert_has(&agent.get("/api/v1/requests").await.1["requests"], expected["requests"].clone());
        for request in expected["requests"].as_array().unwrap() {
            for (index, file) in request["attachments"].as_array().into_iter().flatten().enumerate() {
                let path = format!("/api/v1/requests/{}/attachments/{index}", text(&request["requestId"]));
                let bytes = agent.request(Method::GET, &path).send().await.unwrap().bytes().await.unwrap();
                assert_eq!(bytes, "План 计划", "{file}");
            }
        }

        let gate =
            async || agent.post("/api/v1/gates", json!({"fingerprint": "f", "title": "Gate?"})).await.1;
        server.owner().await.answer(text(&gate().await["requestId"]), &[("decision", "approve")]).await;
        assert_eq!(gate().await["state"], "granted");

        agent.ask("New?", json!({})).await;
        let mut old_message = bot.message(1, "New?").await;
        old_message.id = expected["button"]["message"].as_i64().unwrap();
        bot.press_data(&old_message, 1, text(&expected["button"]["reject"])).await;
        assert_eq!(agent.settled(text(&expected["button"]["request"])).await["answer"]["approved"], false);
    }
}

/// They share DecisionPing's database in the fixtures.
#[tokio::test]
async fn every_released_record_result_and_total_of_runs_opens_whole() {
    for release in crate::releases().iter().filter(|release| !release.ends_with("0.1.0")) {
        let (mut world, expected) = restore(release).await;
        let (database, expected) = (world.database.url(), &expected["runs"]);
        world.set("MCPD_RUNS__DATABASE_URL", &database).set("MCPD_RUNS__KEEP_RECORDS_DAYS", "3650");
        world.set("MCPD_RUNS__KEEP_RESULTS_SECONDS", "60");
        world.database.execute("UPDATE runs_kept SET expires_at = expires_at * 2").await;
        world.write("bayze.yaml", config("", json!({"w": one_step("mock-a", json!({}))})).to_string());
        let mut client = world.stdio("bayze --config bayze.yaml");
        assert_has(&client.call("list_runs", json!({})).await["runs"], expected["records"].clone());
        let run = json!({"run_id": expected["result"]["runId"]});
        assert_has(&client.call("get_run_result", run).await, expected["result"].clone());
        let spending = world.run("spend --by model --days 3660 --json").await.exits(0).json();
        assert_has(&spending, expected["spending"].clone());
    }
}

#[tokio::test]
async fn pending_requests_of_schema_1_keep_their_meaning() {
    let release = crate::releases().into_iter().find(|release| release.ends_with("0.1.0")).unwrap();
    let (world, _) = restore(&release).await;
    let id = |number: u8| format!("00000000-0000-7000-8000-00000000000{number}");
    let (left, stays, confirmation, choice) = (id(1), id(2), id(3), id(4));
    let vote = |person: &str, name: &str| json!({"person": person, "by": {"name": name, "channel": "web"}});
    let votes = json!([vote(&left, "Left"), vote(&stays, "Stays")]);
    let project = "FROM dp_projects p JOIN dp_workspaces w ON w.id = p.workspace_id WHERE w.name = 'default' AND p.name = 'default'";
    let request = |id: &str, kind: &str, choices: &str, votes: &Value| {
        format!(
            "INSERT INTO dp_requests (id, workspace_id, project_id, kind, status, created_at, allow_text, policy, title, choices, approvals, search_text)
             SELECT '{id}', w.id, p.id, '{kind}', 'pending', 1, 0, '{{\"quorum\":3}}', 'Old', '{choices}', '{votes}', '' {project};"
        )
    };
    let counted = |detail: &str| {
        format!(
            "INSERT INTO dp_events (workspace_id, request_id, action, actor, detail, created_at)
             SELECT w.id, '{confirmation}', 'approval_counted', 'someone', '{detail}', 1 {project};"
        )
    };
    let rows = [
        format!(
            "DELETE FROM dp_webhooks; INSERT INTO dp_people (id, name, created_at) VALUES ('{left}', 'Left', 1), ('{stays}', 'Stays', 1);"
        ),
        format!("INSERT INTO dp_memberships SELECT w.id, '{stays}', 'approver', 1 {project};"),
        request(&confirmation, "confirmation", "[]", &votes),
        request(&choice, "choice", r#"[{"id":"a","label":"A"},{"id":"b","label":"B"}]"#, &json!([])),
        counted("via web"),
        counted("via web: at 18:00: \"sharp\""),
    ];
    world.database.execute(&rows.concat()).await;

    let comments = json!([{"name": "Stays", "text": "at 18:00: \"sharp\""}]);
    assert_has(
        &world.operate("inbox").await[0],
        json!({"quorum": {"required": 3, "received": 1}, "comments": comments}),
    );
    world.operate("project set default --quorum 2 --quorum-choices true").await;
    let approved = world.operate(&format!("answer {confirmation} --approve")).await;
    assert_has(&approved, json!({"status": "pending", "quorum": {"required": 3, "received": 2}}));
    assert_eq!(world.operate(&format!("answer {choice} --choice a")).await["status"], "answered");

    // That release kept the last approver's comment in `text` alone.
    let by = json!({"name": "Stays", "channel": "web"});
    let answer = json!({"approved": true, "text": "only after 18:00", "by": by, "approvers": [by]});
    let settle = format!(
        "UPDATE dp_requests SET status = 'answered', answer = '{answer}' WHERE id = '{confirmation}'"
    );
    world.database.execute(&settle).await;
    let server = world.serve("decisionping").await;
    assert_says(
        server.owner().await.get(&format!("/requests/{confirmation}")).await.body,
        "only after 18:00",
    );
}
