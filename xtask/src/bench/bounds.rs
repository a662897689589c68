//! Costs that must not grow with what is queued, sent or left idle.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::try_join_all;
use model_client::{Client, Endpoint, Format, Request, Retry};
use serde_json::json;
use testkit::eventually;
use testkit::models::{FakeModels, KEY, Reply};
use testkit::probe::{cpu_ms, peak_kb, wake_ups};
use testkit::telegram::FakeBot;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::{Rig, Target, median, report};

pub async fn run(rig: &Rig) -> Result<()> {
    let (long, short) = (cpu_for_a_message(rig, 100_000).await, cpu_for_a_message(rig, 1000).await);
    report("CPU for a message, 100,000 queued", "ms", long, ("1,000 queued", short), Target::AtMost(1.5));
    let (many, few) = (cpu_for_a_reminder(rig, 10_000).await, cpu_for_a_reminder(rig, 1000).await);
    report("CPU to queue a reminder, 10,000 due", "ms", many, ("1,000 due", few), Target::AtMost(1.5));
    let peak = with_unfinished_bodies(rig).await?;
    report(
        "Peak memory with 2,000 unfinished 1 MiB bodies",
        "MB",
        peak,
        ("the limit", 250.0),
        Target::AtMost(1.0),
    );
    let wake_ups = idle_wake_ups(rig).await;
    report(
        "Wake-ups of an idle stdio DecisionPing",
        "a second",
        wake_ups,
        ("the limit", 30.0),
        Target::AtMost(1.0),
    );
    for (work, reply) in [("leading spaces", leading_spaces as fn(usize) -> String), ("citations", citations)]
    {
        let (many, few) = (reading_time(reply, 32_000).await?, reading_time(reply, 8000).await?);
        report(
            &format!("Reading a stream with 32,000 {work}"),
            "µs each",
            many,
            ("8,000", few),
            Target::AtMost(1.5),
        );
    }
    Ok(())
}

fn leading_spaces(count: usize) -> String {
    let piece = |text| format!("data: {}\n\n", json!({"type": "response.output_text.delta", "delta": text}));
    piece(" ").repeat(count) + &piece("é") + &citations(1)
}

fn citations(count: usize) -> String {
    let cite = |at| json!({"type": "url_citation", "url": format!("https://example.com/{at}"), "start_index": at, "end_index": at + 1});
    let text = json!({"type": "output_text", "text": "é".repeat(count), "annotations": (0..count).map(cite).collect::<Vec<_>>()});
    let response = json!({"status": "completed", "output": [{"type": "message", "content": [text]}]});
    format!("data: {}\n\n", json!({"type": "response.completed", "response": response}))
}

/// Microseconds for each of the `count` things in a streamed reply.
async fn reading_time(reply: fn(usize) -> String, count: usize) -> Result<f64> {
    let (models, client, mut samples) = (FakeModels::start().await, Client::default(), Vec::new());
    models.script("m", [Reply::raw(200, reply(count))]);
    let mut endpoint =
        Endpoint::new(Format::OpenAiResponses, &format!("{}/v1", models.url()), Some(KEY.into()));
    endpoint.quirks.separate_thinking = true;
    for _ in 0..5 {
        let started = Instant::now();
        client
            .complete(&endpoint, &Request::new("m", "Hello"), &Retry::new(0, testkit::PATIENCE), &mut |_| {})
            .await?;
        samples.push(started.elapsed().as_secs_f64() * 1e6 / count as f64);
    }
    Ok(median(samples))
}

/// Notifications, each with a delivery to one chat. By SQL, since one project may queue only a thousand.
fn backlog(count: u32, delivery_status: &str) -> String {
    format!(
        "INSERT INTO dp_chats (id, workspace_id, channel, address, thread, title, created_at)
         SELECT id, id, 'telegram', '1', '', 'Team', 0 FROM dp_workspaces;
         WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
         INSERT INTO dp_requests (id, workspace_id, project_id, kind, status, created_at, allow_text, policy, title, choices, search_text)
         SELECT printf('00000000-0000-7000-8000-%012d', n), workspace_id, id, 'notification', 'notified', created_at, 0, policy, 'Built', '[]', 'built'
         FROM numbers, dp_projects;
         INSERT INTO dp_outbox (id, request_id, project_id, destination, channel, purpose, code, status, due_at)
         SELECT id, id, project_id, workspace_id, 'telegram', 'deliver', substr(id, 29), '{delivery_status}', 0 FROM dp_requests;"
    )
}

/// A mean of rounds, since a small one takes about one tick of the clock that counts CPU time.
async fn cpu_for_a_reminder(rig: &Rig, due: u32) -> f64 {
    let (rounds, mut total) = (30_000 / due, 0.0);
    for _ in 0..rounds {
        total += cpu_for_reminders(rig, due).await;
    }
    total / f64::from(rounds * due)
}

/// The server has no bot, so nothing is sent meanwhile.
async fn cpu_for_reminders(rig: &Rig, due: u32) -> f64 {
    let world = rig.world();
    world.init().await;
    world.database.execute(&backlog(due, "sent")).await;
    let server = world.serve("decisionping").await;
    let before = cpu_ms(server.process.id());
    world
        .database
        .execute("UPDATE dp_requests SET kind = 'confirmation', status = 'pending', remind_at = 1")
        .await;
    let queued = "SELECT CAST(COUNT(*) AS TEXT) FROM dp_outbox WHERE purpose = 'remind'";
    eventually("the reminders", async || {
        (world.database.column(queued).await == [due.to_string()]).then_some(())
    })
    .await;
    let used = cpu_ms(server.process.id()) - before;
    server.stop().await;
    used
}

async fn cpu_for_a_message(rig: &Rig, queued: u32) -> f64 {
    const WARM_UP: usize = 50;
    const MEASURED: usize = 500;
    let mut world = rig.world();
    let bot = FakeBot::telegram(&mut world).await;
    world.init().await;
    world.database.execute(&backlog(queued, "queued")).await;
    let server = world.serve("decisionping").await;
    let cpu_after = async |count| {
        bot.state.when(|state| (state.messages.len() >= count).then_some(())).await;
        cpu_ms(server.process.id())
    };
    let before = cpu_after(WARM_UP).await;
    let each = (cpu_after(WARM_UP + MEASURED).await - before) / MEASURED as f64;
    server.stop().await;
    each
}

async fn with_unfinished_bodies(rig: &Rig) -> Result<f64> {
    let server = rig.world().serve("decisionping").await;
    let head = format!(
        "POST /login HTTP/1.1\r\nhost: {}\r\ncontent-type: application/x-www-form-urlencoded\r\ncontent-length: 1048576\r\n\r\n",
        server.address()
    );
    let request = head + &"a".repeat((1 << 20) - 1);
    let send = async |_| {
        let mut connection = TcpStream::connect(server.address()).await?;
        // The server may stop reading, or refuse.
        let _ = timeout(Duration::from_secs(10), connection.write_all(request.as_bytes())).await;
        anyhow::Ok(connection)
    };
    let _open = try_join_all((0..2000).map(send)).await?;
    sleep(Duration::from_secs(2)).await;
    Ok(peak_kb(server.process.id()) / 1024.0)
}

async fn idle_wake_ups(rig: &Rig) -> f64 {
    const IDLE: Duration = Duration::from_secs(10);
    let world = rig.world();
    let mut client = world.stdio("decisionping");
    client.call("ask_user", json!({"kind": "confirmation", "title": "Anyone?"})).await;
    sleep(Duration::from_secs(2)).await;
    let before = wake_ups(client.process.id());
    sleep(IDLE).await;
    (wake_ups(client.process.id()) - before) / IDLE.as_secs_f64()
}
