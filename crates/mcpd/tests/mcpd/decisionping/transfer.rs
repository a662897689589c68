//! `backup` and `copy`.

use serde_json::json;
use testkit::{Database, World, text};

use super::{OWNERS_CHAT, Team};

fn on(world: &World, url: &str) -> World {
    world.with("MCPD_DECISIONPING__DATABASE_URL", url)
}

#[tokio::test]
async fn a_backup_of_a_busy_server_has_what_was_acknowledged() {
    let team = Team::start().await;
    if team.world.database.is_postgres() {
        team.world.run("decisionping backup x.db").await.fails_with("pg_dump");
        return;
    }
    let id = team.agent.ask("Kept", json!({"attachments": [{"name": "a.txt", "text": "Evidence"}]})).await;
    let busy = async {
        loop {
            team.agent.call("notify", json!({"title": "Noise"})).await;
        }
    };
    tokio::select! {
        _ = team.world.operate("backup 'my backup.db'") => {}
        () = busy => {}
    }
    let file = team.world.path("my backup.db");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    assert_eq!(
        on(&team.world, &format!("sqlite://{}", file.display())).operate("inbox").await[0]["requestId"],
        id
    );

    assert_eq!(
        on(&team.world, &format!("sqlite://{}", file.display())).operate(&format!("attachment {id} 1")).await
            ["text"],
        "Evidence"
    );
    team.world.run("decisionping backup 'my backup.db'").await.fails_with("exists already");
    team.world.run("decisionping backup missing/x.db").await.fails_with("missing/x.db");
    on(&team.world, "sqlite://absent.db")
        .run("decisionping backup x.db")
        .await
        .fails_with("no such database");
    assert!(!team.world.path("absent.db").exists() && !team.world.path("x.db").exists());
}

#[tokio::test]
async fn a_copy_there_and_back_goes_on_where_the_first_left_off() {
    let (team, bot) = Team::with_telegram().await;
    let bytes: Vec<u8> = (0..3_000_000_u32).map(|n| (n % 251) as u8).collect();
    let file = team.attachment("a.bin", bytes.clone()).await;
    let id = team
        .agent
        .ask("Moved ☃", json!({"attachments": [file], "metadata": {"n": 1}, "expiresInSeconds": 600}))
        .await;
    futures::future::join_all((0..450).map(|_| team.agent.ask("Filler", json!({"kind": "text"})))).await;
    let message = bot.message(OWNERS_CHAT, "Moved").await;
    team.server.process.signal("KILL");
    team.server.process.finish().await;
    team.world.database.execute("UPDATE dp_leases SET expires_at = 0").await;
    let (trail, last) = (team.world.operate("audit --limit 0").await, Database::for_tests());

    let copied = team.world.operate("copy --to sqlite://between.db").await;
    assert_eq!(copied["tables"]["dp_requests"], 451);
    assert!(!team.world.path("between.db-wal").exists(), "the copy must be whole in its one file");
    team.world.run("decisionping copy --to sqlite://between.db").await.fails_with("not empty");
    assert_eq!(
        on(&team.world, "sqlite://between.db").operate(&format!("copy --to {}", last.url())).await,
        copied
    );

    let moved = on(&team.world, &last.url());
    assert_eq!(moved.operate("audit --limit 0").await, trail);
    moved.operate(&format!("attachment {id} a.bin --out a.bin")).await;
    assert!(std::fs::read(moved.path("a.bin")).unwrap() == bytes);
    let server = moved.serve("decisionping").await;
    assert_eq!(bot.press(&message, 1, "Approve").await, "Approved by Olga");
    assert_eq!(server.api(&team.key).settled(&id).await["metadata"], json!({"n": 1}));
    server.owner().await;
}

#[tokio::test]
async fn a_copy_takes_every_table() {
    let world = crate::plain_world();
    world.key().await;
    let copied = world.operate("copy --to sqlite://copy.db").await;
    let mut tables: Vec<_> = copied["tables"].as_object().unwrap().keys().cloned().collect();
    tables.sort();
    let all = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'dp%' AND name NOT LIKE '%migration%' ORDER BY name";
    assert_eq!(tables, world.database.column(all).await);
    let refused = world
        .run("decisionping copy --to postgres://me:hunter2@127.0.0.1:9/x")
        .await
        .fails_with("Cannot copy to PostgreSQL");
    assert!(
        !refused.stderr.contains("hunter2")
            && text(&world.operate("key list").await[0]["project"]) == "default"
    );
}
