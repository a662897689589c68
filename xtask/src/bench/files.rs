//! What large uploads cost in memory, and what they cost a person's answer.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::join_all;
use serde_json::json;
use testkit::Database;
use testkit::probe::peak_kb;

use super::{Rig, Target, median, report};
use crate::shell;

const ANSWERS: usize = 41;

pub async fn run(rig: &Rig) -> Result<()> {
    for (name, database) in
        [("SQLite", Database::sqlite()), ("PostgreSQL", Database::postgres(&shell::postgres_programs()?))]
    {
        let world = rig.world_on(database);
        let key = world.init().await;
        let server = world.serve("decisionping").await;
        let (agent, owner) = (server.api(&key), server.owner().await);
        let ids = join_all((0..2 * ANSWERS).map(|_| agent.ask("Mine?", json!({})))).await;
        let answer = async |ids: &[String], goes_on: &dyn Fn() -> bool| {
            let mut times = Vec::new();
            for id in ids {
                tokio::time::sleep(Duration::from_millis(100)).await;
                let started = Instant::now();
                assert_eq!(owner.clone().answer(id, &[("decision", "approve")]).await.status, 303);
                times.push(started.elapsed().as_secs_f64() * 1e3);
                if !goes_on() {
                    break;
                }
            }
            median(times)
        };
        let idle = answer(&ids[..ANSWERS], &|| true).await;

        // Random, since PostgreSQL would compress a pattern.
        let mut file = vec![0_u8; 20 << 20];
        rand::fill(&mut file[..]);
        let upload = |number| {
            let (agent, file) = (agent.clone(), file.clone());
            tokio::spawn(async move { agent.upload(&format!("{number}.bin"), file).await.0 })
        };
        let (started, uploads): (_, Vec<_>) = (Instant::now(), (0..20).map(upload).collect());
        let busy = answer(&ids[ANSWERS..], &|| uploads.iter().all(|upload| !upload.is_finished())).await;

        for upload in uploads {
            ensure!(upload.await? == 201, "an upload failed");
        }
        let (seconds, peak) = (started.elapsed().as_secs_f64(), peak_kb(server.process.id()) / 1024.0);
        report(
            &format!("Peak memory with 20 uploads of 20 MiB, on {name}"),
            "MB",
            peak,
            ("the limit", 200.0),
            Target::AtMost(1.0),
        );
        report("An answer meanwhile", "ms", busy, ("idle", idle), Target::AtMost(3.0));
        report("All of those uploads", "s", seconds, ("MiB", 400.0), Target::None);
    }
    Ok(())
}
