//! CI runs this module on PostgreSQL too.

mod admin;
mod agents;
mod approvers;
mod askers;
mod audit;
#[cfg(target_os = "linux")]
mod bounds;
mod chat_input;
mod commands;
mod delivery;
#[cfg(unix)]
mod deployments;
mod fairness;
mod forms;
mod inbox;
mod monitoring;
mod people;
mod quorum;
mod released;
mod replicas;
mod routes;
mod shown_text;
mod slack;
mod teams;
mod telegram;
mod transfer;
mod webhook_faults;

use testkit::telegram::FakeBot;
use testkit::{Api, Server, World};

const OWNERS_CHAT: i64 = 1;
const GROUP: i64 = -100;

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
