//! Agents ask and cancel, and people answer, while servers are killed, PostgreSQL restarts or falls
//! silent, a replica freezes and the chat service fails. The seed fixes each party's choices; how they interleave is up to the machine.

mod checker;
mod parties;
mod spending;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::{join_all, select_all};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::json;
use testkit::receiver::Receiver;
use testkit::telegram::{Failure, FakeBot};
use testkit::{Api, Database, Relay, Server, Watched, World, text};

use self::checker::History;
use crate::shell;

const KILLS_PER_DATABASE_RESTART: u32 = 10;
/// Silence and freezing take seconds to get over, so they come less often.
const KILLS_PER_HANG: u32 = 20;
const OUTBOX: &str = "SELECT COUNT(*) || ' ' || purpose || ' ' || status || ' ' || COALESCE(error, '') FROM dp_outbox GROUP BY purpose, status, error";
const MAX_QUEUED: usize = 500;
/// For an ask to be acknowledged again. It has room for a debug build on a busy machine.
const RECOVERY: Duration = Duration::from_secs(20);
/// Each has a private chat whose id is their user id.
const PEOPLE: [(&str, i64); 2] = [("Olga", 1), ("Bo", 2)];
/// With the quorum of each.
const PROJECTS: [(&str, usize); 2] = [("default", 1), ("strict", 2)];

#[derive(clap::Args)]
pub struct Crash {
    /// Default: all
    trials: Vec<Trial>,
    /// On each database
    #[arg(long, default_value_t = 200)]
    kills: u32,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Default: a release build
    #[arg(long)]
    binary: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Trial {
    Sqlite,
    Postgres,
    Spending,
}

struct Scene {
    world: World,
    bot: FakeBot,
    receiver: Receiver,
    /// Between the servers and PostgreSQL.
    relay: Option<Relay>,
    urls: Vec<String>,
    /// By project.
    keys: Vec<String>,
    history: Watched<History>,
    /// Agents then ask no more. They outrun Telegram's rate, and a full queue would refuse their deliveries.
    is_congested: Watched<bool>,
}

impl Crash {
    pub fn short(binary: PathBuf) -> Self {
        Self { trials: Vec::new(), kills: 20, seed: 1, binary: Some(binary) }
    }

    pub async fn run(self) -> Result<()> {
        let postgres = shell::postgres_programs()?;
        let binary = &std::path::absolute(self.binary.clone().map_or_else(shell::release_binary, Ok)?)?;
        let is_wanted = |trial| self.trials.is_empty() || self.trials.contains(&trial);
        if is_wanted(Trial::Sqlite) {
            self.trial("SQLite, one server", World::on(binary, Database::sqlite()), 1).await?;
        }
        if is_wanted(Trial::Postgres) {
            self.trial("PostgreSQL, two replicas", World::on(binary, Database::postgres(&postgres)), 2)
                .await?;
        }
        if is_wanted(Trial::Spending) {
            spending::trial(binary, self.kills, |party| self.dice(party)).await?;
        }
        Ok(())
    }

    fn dice(&self, party: u64) -> StdRng {
        StdRng::seed_from_u64(self.seed * 100 + party)
    }

    async fn trial(&self, name: &str, world: World, replicas: usize) -> Result<()> {
        let (scene, mut servers) = Scene::set_up(world, replicas).await;
        let (owner, dice) = (servers[0].owner().await, |party| self.dice(party));
        let everyone = async {
            tokio::join!(
                join_all((0..PROJECTS.len()).map(|project| parties::agent(
                    &scene,
                    project,
                    dice(project as u64)
                ))),
                join_all((0..2).map(|party| parties::gate_user(&scene, dice(10 + party)))),
                join_all(PEOPLE.map(|person| parties::in_chat(&scene, person, dice(20 + person.1 as u64)))),
                parties::on_the_web(&scene, owner, dice(30)),
            )
        };
        tokio::select! {
            _ = everyone => unreachable!("they go on for ever"),
            havoc = scene.wreak_havoc(&mut servers, self.kills, dice(40)) => havoc?,
        }
        scene.calm_down().await;

        let faults = checker::faults(&scene).await;
        println!("{name}: {} kills; {}", self.kills, checker::tally(&scene).await?);
        ensure!(
            faults.is_empty(),
            "{} faults, first:\n{}\nThe outbox:\n{}",
            faults.len(),
            faults[..faults.len().min(20)].join("\n"),
            scene.world.database.column(OUTBOX).await.join("\n")
        );
        drop(servers);
        println!(
            "{name}: no faults; the checker caught all {} planted ones",
            checker::catches_planted_faults(&scene).await?
        );
        Ok(())
    }
}

impl Scene {
    async fn set_up(mut world: World, replicas: usize) -> (Self, Vec<Server>) {
        world.set("MCPD_LOG", "error").set("MCPD_DECISIONPING__WEBHOOKS__ALLOW_PRIVATE", "true");
        let (bot, receiver) = (FakeBot::telegram(&mut world).await, Receiver::start(&[]).await);
        world.init().await;
        world.operate("project create strict").await;
        let (mut keys, mut servers) = (Vec::new(), Vec::new());
        for (project, quorum) in PROJECTS {
            world.operate(&format!("project set {project} --quorum {quorum}")).await;
            world.operate(&format!("webhook add {} --project {project}", receiver.served.url)).await;
            keys.push(
                text(&world.operate(&format!("key create --project {project}")).await["apiKey"]).to_owned(),
            );
        }
        let relay = match world.database.is_postgres() {
            true => Some(world.relay_database(Duration::ZERO).await),
            false => None,
        };
        for _ in 0..replicas {
            servers.push(
                world
                    .serve(&format!("decisionping --listen 127.0.0.1:{}", testkit::restartable_port()))
                    .await,
            );
        }
        bot.link(&world, 1, 1, "").await;
        bot.link(&world, 2, 2, "--person Bo").await;
        let urls = servers.iter().map(|server| server.url.clone()).collect();
        (
            Self {
                world,
                bot,
                receiver,
                relay,
                urls,
                keys,
                history: Watched::default(),
                is_congested: Watched::default(),
            },
            servers,
        )
    }

    fn apis(&self, project: usize) -> Vec<Api> {
        self.urls.iter().map(|url| Api::new(url, &self.keys[project])).collect()
    }

    /// Under the lock that the servers' own writes take, or it could deadlock with them.
    async fn write(&self, statement: &str) {
        let lock = "SELECT pg_advisory_xact_lock(hashtext('decisionping'), hashtext(current_schema()));";
        let database = &self.world.database;
        database.execute(&format!("{}{statement}", if database.is_postgres() { lock } else { "" })).await;
    }

    async fn wreak_havoc(&self, servers: &mut [Server], kills: u32, mut dice: StdRng) -> Result<()> {
        for kill in 1..=kills {
            let method = ["sendMessage", "editMessageText", "answerCallbackQuery", "getUpdates"]
                [dice.random_range(0..4)];
            let failure = [Failure::Status(500), Failure::Status(429), Failure::LostReply]
                [dice.random_range(0..3)]
            .clone();
            self.bot.fail(method, None, 1, failure);
            self.receiver.state.update(|state| state.statuses.extend(dice.random_bool(0.3).then_some(503)));
            pause(&mut dice, 1200).await;
            if kill % KILLS_PER_DATABASE_RESTART == 0 {
                let database = self.world.database.clone();
                tokio::task::spawn_blocking(move || (database.stop(), database.start())).await.unwrap();
                pause(&mut dice, 600).await;
            }
            let victim = &mut servers[dice.random_range(0..servers.len())];
            match (&self.relay, kill % KILLS_PER_HANG) {
                (Some(relay), 5) => {
                    relay.silence();
                    self.recovers("its connections fell silent").await?;
                }
                (Some(_), 15) => {
                    victim.process.signal("STOP");
                    self.recovers("the other replica froze").await?;
                    // It wakes up with leases and a transaction that it has lost.
                    victim.process.signal("CONT");
                    pause(&mut dice, 1200).await;
                }
                _ => {}
            }
            victim.process.kill().await;
            let queued = self
                .world
                .database
                .column("SELECT id FROM dp_outbox WHERE status = 'queued' AND purpose <> 'webhook'")
                .await
                .len();
            self.is_congested.update(|is_congested| *is_congested = queued > MAX_QUEUED);
            // A lease outlasts many kills. Ending them all keeps the chats in play, and is one more fault.
            self.write("UPDATE dp_leases SET expires_at = 0").await;
            *victim = self.world.serve(&format!("decisionping --listen {}", victim.address())).await;
        }
        Ok(())
    }

    /// Waits until some server acknowledges a write.
    async fn recovers(&self, fault: &str) -> Result<()> {
        let write = async |api: Api| {
            let notify =
                || api.request(Method::POST, "/api/v1/notifications").json(&json!({"title": "Alive"}));
            while !notify().send().await.is_ok_and(|reply| reply.status().is_success()) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let writes = select_all(self.apis(0).into_iter().map(|api| Box::pin(write(api))));
        tokio::time::timeout(RECOVERY, writes)
            .await
            .map(drop)
            .with_context(|| format!("no server wrote after {fault}"))
    }

    /// Ends the faults and lets the servers catch up. Retries that are hours away are brought forward.
    async fn calm_down(&self) {
        self.bot.state.update(|state| {
            state.faults.clear();
            // A request that a kill cut in half.
            state.violations.retain(|violation| violation != "no parameters");
        });
        let database = &self.world.database;
        let unfinished = "SELECT id FROM dp_outbox WHERE status = 'queued'
            UNION SELECT id FROM dp_requests WHERE status = 'pending' AND expires_at IS NOT NULL";
        for _ in 0..300 {
            if self.bot.state.read(|state| state.updates.is_empty())
                && database.column(unfinished).await.is_empty()
            {
                return;
            }
            self.write("UPDATE dp_outbox SET due_at = 0 WHERE status = 'queued' AND attempts > 0").await;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}

async fn pause(dice: &mut StdRng, longest_ms: u64) {
    tokio::time::sleep(Duration::from_millis(dice.random_range(0..longest_ms))).await;
}
