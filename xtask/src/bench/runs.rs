//! What a daily budget costs, and whether a long history of runs slows their listing.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;
use testkit::{Browser, Database, Server, World};

use super::gateway::{PINNED, TOKEN, world};
use super::load::{Load, rates};
use super::{Rig, Target, median, report};
use crate::shell;

pub async fn under_a_budget(rig: &Rig) -> Result<()> {
    let postgres = shell::postgres_programs()?;
    for (name, is_postgres) in [("SQLite", false), ("PostgreSQL", true)] {
        let [free, mut capped] = [(); 2].map(|()| {
            let mut world = world(rig.world_on(if is_postgres {
                Database::postgres(&postgres)
            } else {
                Database::sqlite()
            }));
            let url = world.database.url();
            world.set("MCPD_RUNS__DATABASE_URL", &url);
            world
        });
        capped
            .set("MCPD_RUNS__DAILY_BUDGET_USD", "1000000")
            .set("MCPD_RUNS__CALLER_DAILY_BUDGET_USD", "1000000");
        let upstream = PINNED.upstream(&free).await;
        let servers = [PINNED.bayze(&capped, &upstream.url).await, PINNED.bayze(&free, &upstream.url).await];
        let [with, without] =
            rates(servers.each_ref().map(|server| PINNED.load(&format!("{}/v1", server.url), "one")))?;
        let work = format!("One-step workflow under daily budgets, on {name}");
        report(&work, "requests/s", with, ("without any", without), Target::AtLeast(0.5));
    }
    Ok(())
}

pub async fn with_a_long_history(rig: &Rig) -> Result<()> {
    let upstream_world = rig.world();
    let upstream = PINNED.upstream(&upstream_world).await;
    let many = Stocked::with(rig, &upstream.url, 1_000_000).await?;
    let few = Stocked::with(rig, &upstream.url, 1000).await?;
    let compare = |work: &str, [many, few]: [f64; 2]| {
        report(&format!("{work}, 1,000,000 runs"), "ms", many, ("1,000 runs", few), Target::AtMost(1.5));
    };
    let milliseconds = |rate: f64| 1000.0 / rate;
    compare("`list_runs`", rates([many.list_runs(), few.list_runs()])?.map(milliseconds));
    for (work, path, expected) in [
        ("The dashboard's newest runs", "/ui/runs", "badge succeeded"),
        (
            "Its refused runs, which are the oldest",
            "/ui/runs?status=budget_exceeded",
            "badge budget_exceeded",
        ),
        ("Its spend", "/ui/spend", "fake/m"),
    ] {
        compare(work, rates([many.page(path, expected), few.page(path, expected)])?.map(milliseconds));
    }
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..51 {
        for (stocked, samples) in [&many, &few].into_iter().zip(&mut samples) {
            let began = Instant::now();
            stocked.world.run("spend --by model").await.exits(0);
            samples.push(began.elapsed().as_secs_f64() * 1000.0);
        }
    }
    compare("`mcpd spend`", samples.map(median));
    Ok(())
}

/// A server that has really made its runs. The first 20 were refused.
struct Stocked {
    server: Server,
    cookie: String,
    world: World,
}

impl Stocked {
    async fn with(rig: &Rig, upstream: &str, count: u64) -> Result<Self> {
        let world = world(rig.world());
        let server = PINNED.bayze(&world, upstream).await;
        let api = server.api(TOKEN);
        for turn in 0..1000 {
            let max_cost = if turn < 20 { 0 } else { 1 };
            api.call(
                "run_workflow",
                json!({"workflow": "one", "input": "Say hello", "overrides": {"max_cost_usd": max_cost}}),
            )
            .await;
        }
        // It writes what the server has pending, so that the count below is whole.
        api.call("list_runs", json!({})).await;
        while world.run("spend --days 2 --by domain --json").await.json()["rows"][0]["calls"].as_u64()
            < Some(count - 20)
        {
            PINNED.load(&format!("{}/v1", server.url), "one").rate(4)?;
        }
        let mut browser = Browser::new(&server.url);
        browser.post("/ui/login", &[("token", TOKEN)]).await;
        Ok(Self { cookie: browser.cookie, server, world })
    }

    fn list_runs(&self) -> Load {
        Load::tool(&self.server.url, TOKEN, "list_runs", json!({}))
    }

    fn page(&self, path: &str, expected: &'static str) -> Load {
        let headers = vec![format!("cookie: {}", self.cookie)];
        Load { url: format!("{}{path}", self.server.url), headers, expected, ..Load::default() }
    }
}
