//! DecisionPing's calls in a second.

use anyhow::Result;
use serde_json::json;
use testkit::telegram::FakeBot;
use testkit::{Database, Server, World};

use super::load::{Load, rates};
use super::{OTHER_BUILD, Rig, Target, report};

pub async fn beside_the_peer(rig: &Rig) -> Result<()> {
    let (reading, writing, peer) =
        (Stocked::with(rig, 1000).await, Stocked::with(rig, 1000).await, rig.peer().await);
    let echo = || Load::tool(&peer.url, "none", "echo", json!({"text": "hello"}));
    let [get, ask, theirs] = rates([reading.get_request(), writing.ask_user(), echo()])?;
    let beside = ("TypeScript SDK's echo", theirs);
    report("`get_request`", "calls/s", get, beside, Target::AtLeast(8.0));
    report("`ask_user`, on disk before its reply", "calls/s", ask, beside, Target::AtLeast(4.0));

    // No chat takes thousands of messages a second, so its queue is soon full and deliveries are stored as failed.
    let mut world = rig.world();
    let bot = FakeBot::telegram(&mut world).await;
    let linked = Stocked::in_world(world, 1000).await;
    bot.link(&linked.world, 2, 2, "").await;
    let [ask, theirs] = rates([linked.ask_user(), echo()])?;
    report(
        "The same, with a chat linked and its queue full",
        "calls/s",
        ask,
        (beside.0, theirs),
        Target::None,
    );
    Ok(())
}

pub async fn beside_another_build(rig: &Rig, other: &Rig) -> Result<()> {
    let (reading, their_reading) = (Stocked::with(rig, 1000).await, Stocked::with(other, 1000).await);
    let (writing, their_writing) = (Stocked::with(rig, 1000).await, Stocked::with(other, 1000).await);
    let [get, their_get, ask, their_ask] = rates([
        reading.get_request(),
        their_reading.get_request(),
        writing.ask_user(),
        their_writing.ask_user(),
    ])?;
    report("`get_request`", "calls/s", get, (OTHER_BUILD, their_get), Target::None);
    report("`ask_user`, on disk before its reply", "calls/s", ask, (OTHER_BUILD, their_ask), Target::None);
    Ok(())
}

pub async fn on_postgres(rig: &Rig) -> Result<()> {
    let world = rig.world_on(Database::postgres(&crate::shell::postgres_programs()?));
    let (postgres, sqlite) = (Stocked::in_world(world, 1000).await, Stocked::with(rig, 1000).await);
    let [get, their_get] = rates([postgres.get_request(), sqlite.get_request()])?;
    let [ask, their_ask] = rates([postgres.ask_user(), sqlite.ask_user()])?;
    report("`get_request` on PostgreSQL", "calls/s", get, ("SQLite", their_get), Target::None);
    report("`ask_user` on PostgreSQL", "calls/s", ask, ("SQLite", their_ask), Target::None);
    Ok(())
}

pub async fn with_a_long_history(rig: &Rig) -> Result<()> {
    let (many, few) = (Stocked::with(rig, 1_000_000).await, Stocked::with(rig, 1000).await);
    // A file that is not in the system's cache would measure the disk.
    std::io::copy(&mut std::fs::File::open(many.world.database.sqlite_file())?, &mut std::io::sink())?;
    let milliseconds = |rate: f64| 1000.0 / rate;
    let loads = [many.get_request(), few.get_request(), many.inbox().await, few.inbox().await];
    let [get_many, get_few, inbox_many, inbox_few] = rates(loads)?.map(milliseconds);
    report(
        "`get_request`, 1,000,000 stored",
        "ms a call",
        get_many,
        ("1,000 stored", get_few),
        Target::AtMost(1.5),
    );
    report(
        "The inbox, 1,000,000 stored",
        "ms a page",
        inbox_many,
        ("1,000 stored", inbox_few),
        Target::AtMost(1.5),
    );
    Ok(())
}

/// A server with a history: 20 requests are pending, and the rest were delivered and answered.
struct Stocked {
    server: Server,
    key: String,
    count: u32,
    world: World,
}

impl Stocked {
    async fn with(rig: &Rig, count: u32) -> Self {
        Self::in_world(rig.world(), count).await
    }

    async fn in_world(world: World, count: u32) -> Self {
        let key = world.init().await;
        let (cache, id) = match world.database.is_postgres() {
            true => ("", "'00000000-0000-7000-8000-' || lpad(n::text, 12, '0')"),
            false => ("PRAGMA cache_size = -500000;", "printf('00000000-0000-7000-8000-%012d', n)"),
        };
        let is_settled = format!("n <= {count} - 20");
        let history = format!(
            r#"{cache}
            INSERT INTO dp_chats (id, workspace_id, channel, address, thread, title, created_at, unlinked_at)
            SELECT id, id, 'telegram', '1', '', 'Team', 0, 0 FROM dp_workspaces;
            WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
            INSERT INTO dp_requests (id, workspace_id, project_id, kind, status, created_at, allow_text, policy, title, choices, message, search_text, answer, resolved_at)
            SELECT {id}, workspace_id, id, 'confirmation', CASE WHEN {is_settled} THEN 'answered' ELSE 'pending' END,
                created_at, 0, policy, 'Deploy ' || n || '?', '[]', 'It passed staging.', 'deploy ' || n || '? it passed staging.',
                CASE WHEN {is_settled} THEN '{{"approved":true,"by":{{"name":"Olga","channel":"web"}}}}' END,
                CASE WHEN {is_settled} THEN created_at END
            FROM numbers, dp_projects;
            INSERT INTO dp_outbox (id, request_id, destination, channel, purpose, status, due_at)
            SELECT id, id, workspace_id, 'telegram', 'deliver', 'sent', 0 FROM dp_requests;
            INSERT INTO dp_events (workspace_id, request_id, action, actor, created_at)
            SELECT workspace_id, id, 'asked', 'agent', created_at FROM dp_requests;"#
        );
        world.database.execute(&history).await;
        Self { server: world.serve("decisionping").await, key, count, world }
    }

    /// Of any stored request, at random.
    fn get_request(&self) -> Load {
        let request = json!({"requestId": "00000000-0000-7000-8000-@STORED"});
        Load {
            stored_requests: self.count,
            ..Load::tool(&self.server.url, &self.key, "get_request", request)
        }
    }

    fn ask_user(&self) -> Load {
        let question =
            json!({"kind": "confirmation", "title": "Deploy @CALL?", "message": "It passed staging."});
        Load::tool(&self.server.url, &self.key, "ask_user", question)
    }

    async fn inbox(&self) -> Load {
        let headers = vec![format!("cookie: {}", self.server.owner().await.cookie)];
        Load {
            url: format!("{}/inbox", self.server.url),
            headers,
            expected: "It passed staging.",
            ..Load::default()
        }
    }
}
