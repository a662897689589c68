//! CI runs this module on PostgreSQL too.

mod addressees;
mod admin;
mod agents;
mod approvers;
mod askers;
mod attachments;
mod audit;
#[cfg(target_os = "linux")]
mod bounds;
mod chat_evidence;
mod chat_input;
mod commands;
mod delivery;
#[cfg(unix)]
mod deployments;
mod email;
mod fairness;
mod fields;
mod forms;
mod history;
mod inbox;
mod languages;
mod monitoring;
mod ntfy;
mod people;
mod quorum;
mod released;
mod replicas;
mod routes;
mod shown_text;
mod slack;
mod sqlite_files;
mod teams;
mod telegram;
mod topics;
mod transfer;
mod webhook_events;
mod webhook_faults;

use testkit::telegram::FakeBot;
use testkit::{Api, Server, World};

const OWNERS_CHAT: i64 = 1;
const GROUP: i64 = -100;

const APPROVE: &[(&str, &str)] = &[("decision", "approve")];

/// The start of a PNG, as far as its size.
fn png(width: u32, height: u32) -> Vec<u8> {
    [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &width.to_be_bytes(), &height.to_be_bytes()].concat()
}

/// A server whose owner can sign in, and an agent with a key.
struct Team {
    world: World,
    server: Server,
    agent: Api,
    key: String,
}

impl Team {
    async fn start() -> Self {
        Self::in_world(crate::world()).await
    }

    async fn in_world(mut world: World) -> Self {
        world.set("MCPD_METRICS_TOKEN", "metrics").set("MCPD_HTTP__CALLS_PER_SECOND", "0");
        let key = world.init().await;
        let server =
            world.serve(&format!("decisionping --listen 127.0.0.1:{}", testkit::restartable_port())).await;
        Self { agent: server.api(&key), world, server, key }
    }

    /// The owner is user 1, with their private chat linked.
    async fn with_telegram() -> (Self, FakeBot) {
        let mut world = crate::world();
        let bot = FakeBot::telegram(&mut world).await;
        let team = Self::in_world(world).await;
        bot.link(&team.world, OWNERS_CHAT, 1, "").await;
        (team, bot)
    }

    /// `kill -9`, then a new server on the same address.
    async fn crash_and_restart(&mut self) {
        self.server.process.kill().await;
        self.server = self.world.serve(&format!("decisionping --listen {}", self.server.address())).await;
        self.agent = self.server.api(&self.key);
    }

    /// An attachment of these bytes, which are uploaded.
    async fn attachment(&self, name: &str, bytes: impl Into<Vec<u8>>) -> serde_json::Value {
        let (status, mut uploaded) = self.agent.upload(name, bytes.into()).await;
        assert_eq!(status, 201, "{uploaded}");
        serde_json::json!({"fileId": uploaded["fileId"].take()})
    }

    /// Asks over REST. `more` adds to a confirmation.
    async fn try_ask(&self, mut more: serde_json::Value) -> (u16, serde_json::Value) {
        for (name, value) in [("kind", "confirmation"), ("title", "Deploy?")] {
            more.as_object_mut().unwrap().entry(name).or_insert(value.into());
        }
        self.agent.post("/api/v1/requests", more).await
    }

    /// The path of the first project's page.
    async fn project_page(&self) -> String {
        format!("/projects/{}", self.world.database.column("SELECT id FROM dp_projects ORDER BY id").await[0])
    }

    async fn person_id(&self, name: &str) -> String {
        self.world.database.column(&format!("SELECT id FROM dp_people WHERE name = '{name}'")).await.remove(0)
    }

    async fn metric(&self, name: &str) -> Option<f64> {
        self.server.api("metrics").metric(&format!("mcpd_{name}")).await
    }

    /// Waits until the request's first delivery has this status.
    async fn delivery(&self, id: &str, status: &str) -> serde_json::Value {
        let probe = async || {
            Some(self.agent.request_now(id).await["deliveries"][0].take()).filter(|d| d["status"] == status)
        };
        testkit::eventually(status, probe).await
    }
}
