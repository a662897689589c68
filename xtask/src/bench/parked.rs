//! Many calls that wait.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use futures::{StreamExt, stream};
use serde_json::json;
use testkit::probe::resident_kb;
use testkit::{Api, Browser, Server, eventually};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::load::Load;
use super::{METRICS_TOKEN, Rig, Target, median, report};

const PARKED: usize = 10_000;
/// So that what the first calls set up is not charged to the rest.
const WARM_UP: usize = 200;
const WAKINGS: usize = 201;
const QUIET: Duration = Duration::from_secs(5);

pub async fn run(rig: &Rig) -> Result<()> {
    let peer = rig.peer().await;
    let sleep = |_| Load::tool(&peer.url, "none", "sleep", json!({"seconds": 600}));
    let (_, theirs) =
        park(&peer, sleep, async || Api::new(&peer.url, "").get("/sleeping").await.1.as_f64()).await?;
    drop(peer);

    let world = rig.world();
    let (key, server) = (world.init().await, world.serve("decisionping").await);
    let (agent, metrics, mut owner) = (server.api(&key), server.api(METRICS_TOKEN), server.owner().await);
    let ids: Vec<_> = stream::iter(0..WARM_UP + PARKED)
        .map(|_| agent.ask("Parked?", json!({})))
        .buffered(32)
        .collect()
        .await;
    let (woken_alone, queries_alone) = (waking(&agent, &mut owner).await, queries(&metrics).await);
    // The database is watched only while somebody waits.
    let queries_for_one = tokio::select! {
        _ = agent.settled(&ids[0]) => bail!("the one wait ended early"),
        queries = queries(&metrics) => queries,
    };
    let wait = |index: usize| {
        Load::tool(
            &server.url,
            &key,
            "wait_for_response",
            json!({"requestId": ids[index], "timeoutSeconds": 120}),
        )
    };
    let awaited = async || metrics.metric("mcpd_decisionping_awaited_requests").await;
    let (_connections, ours) = park(&server, wait, awaited).await?;
    let (woken, queries) = (waking(&agent, &mut owner).await, queries(&metrics).await);
    ensure!(awaited().await == Some((WARM_UP + PARKED) as f64), "some waits ended early");

    report(
        "Memory for each of 10,000 parked waits",
        "KB",
        ours,
        ("TypeScript SDK's sleep", theirs),
        Target::AtMost(0.25),
    );
    report(
        "Answer to woken waiter, 10,000 parked",
        "ms",
        woken,
        ("none parked", woken_alone),
        Target::AtMost(2.0),
    );
    report(
        "Housekeeping queries, 10,000 parked",
        "a second",
        queries,
        ("one parked", queries_for_one),
        Target::AtMost(1.1),
    );
    report("The same", "a second", queries, ("none parked", queries_alone), Target::None);
    Ok(())
}

/// The open connections, and the kilobytes that each added to the server.
async fn park(
    server: &Server,
    call: impl Fn(usize) -> Load,
    count: impl AsyncFn() -> Option<f64>,
) -> Result<(Vec<TcpStream>, f64)> {
    let (mut connections, mut before) = (Vec::new(), 0.0);
    for index in 0..WARM_UP + PARKED {
        let Load { headers, body, .. } = call(index);
        let (body, mut connection) =
            (body.replace("@CALL", &index.to_string()), TcpStream::connect(server.address()).await?);
        let head = format!(
            "POST /mcp HTTP/1.1\r\nhost: {}\r\n{}\r\ncontent-length: {}",
            server.address(),
            headers.join("\r\n"),
            body.len()
        );
        connection.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await?;
        connections.push(connection);
        if connections.len().is_multiple_of(WARM_UP) {
            eventually("the calls to park", async || {
                count().await.filter(|count| *count as usize == connections.len())
            })
            .await;
        }
        if connections.len() == WARM_UP {
            before = resident_kb(server.process.id());
        }
    }
    // By now every call has its event stream.
    tokio::time::sleep(Duration::from_secs(2)).await;
    Ok((connections, (resident_kb(server.process.id()) - before) / PARKED as f64))
}

/// Milliseconds from sending an answer in the web app to the waiter's reply.
async fn waking(agent: &Api, owner: &mut Browser) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..WAKINGS {
        let id = agent.ask("Woken?", json!({})).await;
        let waiting = async {
            assert_eq!(agent.settled(&id).await["status"], "answered");
            Instant::now()
        };
        let answering = async {
            tokio::time::sleep(Duration::from_millis(20)).await;
            let sent = Instant::now();
            owner.answer(&id, &[("decision", "approve")]).await;
            sent
        };
        let (woken, sent) = tokio::join!(waiting, answering);
        samples.push((woken - sent).as_secs_f64() * 1e3);
    }
    median(samples)
}

async fn queries(metrics: &Api) -> f64 {
    let so_far = async || metrics.metric("mcpd_decisionping_queries").await.unwrap();
    let before = so_far().await;
    tokio::time::sleep(QUIET).await;
    (so_far().await - before) / QUIET.as_secs_f64()
}
