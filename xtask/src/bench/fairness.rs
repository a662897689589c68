//! What one workspace's work costs another's.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::join_all;
use futures::{StreamExt, stream};
use reqwest::Method;
use serde_json::json;
use testkit::probe::cpu_ms;
use testkit::{Api, Browser, Database, Relay, Server, World, eventually};

use super::{Rig, Target, median, report};
use crate::shell;

const TRIES: usize = 7;
const AT_ONCE: usize = 32;

/// A server on a PostgreSQL that is some way off, with an agent in each of two workspaces.
struct Distant {
    server: Server,
    owner: Browser,
    agent: Api,
    neighbour: Api,
    world: World,
    relay: Relay,
}

impl Distant {
    async fn start(rig: &Rig, round_trip_ms: u64) -> Result<Self> {
        let mut world = rig.world_on(Database::postgres(&shell::postgres_programs()?));
        let (key, other) = (world.init().await, world.key_of_new("workspace", "other").await);
        let relay = world.relay_database(Duration::from_millis(round_trip_ms)).await;
        let server = world.serve("decisionping").await;
        let (owner, agent, neighbour) = (server.owner().await, server.api(&key), server.api(&other));
        Ok(Self { server, owner, agent, neighbour, world, relay })
    }

    /// Milliseconds until the answer is acknowledged.
    async fn answer(&self, id: &str) -> f64 {
        let started = Instant::now();
        assert_eq!(self.owner.clone().answer(id, &[("decision", "approve")]).await.status, 303);
        started.elapsed().as_secs_f64() * 1e3
    }

    async fn neighbours_pending(&self) -> usize {
        self.world
            .database
            .column("SELECT id FROM dp_requests WHERE status = 'pending' AND title = 'Bulk?'")
            .await
            .len()
    }

    async fn behind_cancels(&self, id: &str) -> f64 {
        let bulk = ask(&self.neighbour, "Bulk?", 200).await;
        let answering = async {
            tokio::time::sleep(Duration::from_millis(30)).await;
            self.answer(id).await
        };
        tokio::join!(join_all(bulk.iter().map(|id| cancel(&self.neighbour, id))), answering).1
    }

    async fn behind_expiries(&self, id: &str) -> Result<f64> {
        ask(&self.neighbour, "Bulk?", 2000).await;
        let overdue =
            "UPDATE dp_requests SET expires_at = created_at WHERE status = 'pending' AND title = 'Bulk?'";
        self.world.database.execute(overdue).await;
        eventually("the sweep", async || (self.neighbours_pending().await < 2000).then_some(())).await;
        let time = self.answer(id).await;
        ensure!(self.neighbours_pending().await > 0, "the sweep ended before the answer did");
        eventually("its end", async || (self.neighbours_pending().await == 0).then_some(())).await;
        Ok(time)
    }

    /// Answers a second, and cancels a second.
    async fn rates(&self) -> [f64; 2] {
        const COUNT: usize = 640;
        let (to_answer, to_cancel) =
            (ask(&self.agent, "Mine?", COUNT).await, ask(&self.agent, "Mine?", COUNT).await);
        let started = Instant::now();
        stream::iter(&to_answer).map(|id| self.answer(id)).buffer_unordered(AT_ONCE).count().await;
        let answered = Instant::now();
        stream::iter(&to_cancel).for_each_concurrent(AT_ONCE, |id| cancel(&self.agent, id)).await;
        [answered - started, answered.elapsed()].map(|time| COUNT as f64 / time.as_secs_f64())
    }
}

async fn ask(agent: &Api, title: &str, count: usize) -> Vec<String> {
    stream::iter(0..count).map(|_| agent.ask(title, json!({}))).buffered(AT_ONCE).collect().await
}

async fn cancel(agent: &Api, id: &str) {
    assert_eq!(agent.post(&format!("/api/v1/requests/{id}/cancel"), json!({})).await.0, 200);
}

async fn open_inboxes(owner: &Browser, count: usize) -> Vec<reqwest::Response> {
    let open = async |_| {
        owner.request(Method::GET, "/inbox/events").send().await.unwrap().error_for_status().unwrap()
    };
    join_all((0..count).map(open)).await
}

pub async fn run(rig: &Rig) -> Result<()> {
    answers_behind_bulk_work(rig).await?;
    inboxes_beside_asks(rig).await;
    return_after_silence(rig).await
}

async fn return_after_silence(rig: &Rig) -> Result<()> {
    let distant = Distant::start(rig, 0).await?;
    ask(&distant.agent, "Mine?", AT_ONCE).await;
    distant.relay.silence();
    let (started, question) = (Instant::now(), json!({"kind": "text", "title": "After"}));
    eventually("an ask", async || distant.agent.try_call("ask_user", question.clone()).await.ok()).await;
    let work = "Back at work after every connection to PostgreSQL falls silent";
    report(work, "s", started.elapsed().as_secs_f64(), ("the limit", 10.0), Target::AtMost(1.0));
    Ok(())
}

async fn answers_behind_bulk_work(rig: &Rig) -> Result<()> {
    let distant = Distant::start(rig, 5).await?;
    let _inboxes = open_inboxes(&distant.server.owner().await, 20).await;
    let mut samples = [const { Vec::new() }; 3];
    for ids in ask(&distant.agent, "Mine?", 3 * TRIES).await.chunks(3) {
        samples[0].push(distant.answer(&ids[0]).await);
        samples[1].push(distant.behind_cancels(&ids[1]).await);
        samples[2].push(distant.behind_expiries(&ids[2]).await?);
    }
    let [idle, cancels, expiries] = samples.map(median);
    for (bulk, time) in [("200 cancels", cancels), ("2,000 expiries", expiries)] {
        let work = format!("An answer on PostgreSQL at +5 ms, behind {bulk} elsewhere");
        report(&work, "ms", time, ("idle", idle), Target::AtMost(3.0));
    }
    Ok(())
}

async fn inboxes_beside_asks(rig: &Rig) {
    const SECONDS: u32 = 20;
    let world = rig.world();
    let (_, other) = (world.init().await, world.key_of_new("workspace", "other").await);
    let server = world.serve("decisionping").await;
    let neighbour = server.api(&other);
    let cpu_while_asking = async || {
        let (before, mut beat) =
            (cpu_ms(server.process.id()), tokio::time::interval(Duration::from_millis(100)));
        for _ in 0..10 * SECONDS {
            beat.tick().await;
            neighbour.ask("Bulk?", json!({})).await;
        }
        (cpu_ms(server.process.id()) - before) / f64::from(SECONDS)
    };
    let alone = cpu_while_asking().await;
    let _inboxes = open_inboxes(&server.owner().await, 200).await;
    let work = "CPU with 200 inboxes open, while another workspace asks 10 times a second";
    report(work, "ms a second", cpu_while_asking().await, ("none open", alone), Target::AtMost(2.0));
}

pub async fn writes_beside(rig: &Rig, (name, other): (&str, &Rig)) -> Result<()> {
    let servers = [Distant::start(rig, 1).await?, Distant::start(other, 1).await?];
    let mut rounds = [Vec::new(), Vec::new()];
    for _ in 0..3 {
        for (server, rounds) in servers.iter().zip(&mut rounds) {
            rounds.push(server.rates().await);
        }
    }
    for (index, (work, target)) in [("Answers", 3.0), ("Cancels", 10.0)].into_iter().enumerate() {
        let [ours, theirs] =
            rounds.each_ref().map(|rounds| median(rounds.iter().map(|rates| rates[index]).collect()));
        report(
            &format!("{work} on PostgreSQL at +1 ms"),
            "a second",
            ours,
            (name, theirs),
            Target::AtLeast(target),
        );
    }
    Ok(())
}
