//! What one client can make the server hold.

use futures::future::join_all;
use reqwest::Method;
use serde_json::json;
use testkit::probe::peak_kb;
use testkit::{Process, Server, assert_says, eventually};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::Team;

async fn send(server: &Server, head: &str, body: &[u8]) -> TcpStream {
    let mut connection = TcpStream::connect(server.address()).await.unwrap();
    connection.write_all(format!("{head}\r\nhost: {}\r\n\r\n", server.address()).as_bytes()).await.unwrap();
    connection.write_all(body).await.unwrap();
    connection
}

#[tokio::test]
async fn waits_and_idle_connections_leave_files_for_people() {
    let world = crate::world().with("MCPD_HTTP__CALLS_PER_SECOND", "0");
    let (key, other) = (world.init().await, world.key_of_new("project", "other").await);
    let script = "ulimit -n 256 && exec \"$0\" serve --http decisionping --listen 127.0.0.1:0";
    let server =
        Server::ready(Process::start(world.command("sh").args(["-c", script]).arg(world.binary()))).await;
    let (agent, mut owner) = (server.api(&key), server.owner().await);
    let id = agent.ask("Crowded?", json!({})).await;
    let wait = json!({"name": "wait_for_response", "arguments": {"requestId": id, "timeoutSeconds": 120}});
    let waits = join_all((0..300).map(async |_| agent.rpc("tools/call", wait.clone()).send().await)).await;
    assert!(waits.iter().flatten().any(|wait| wait.status() == 429));

    let _idle = join_all((0..300).map(|_| TcpStream::connect(server.address()))).await;
    assert_eq!(server.api("").get("/healthz").await.0, 200);
    server.api(&other).ask("Room for me?", json!({})).await;
    let answering =
        async || owner.form(&format!("/requests/{id}/answer"), &[("decision", "approve")]).send().await.ok();
    assert_eq!(eventually("an answer", answering).await.status(), 303);
    assert_eq!(owner.get("/inbox").await.status, 200);
}

#[tokio::test]
async fn unfinished_bodies_have_a_total_and_keep_no_answer_out() {
    let team = Team::start().await;
    let (id, mut owner) = (team.agent.ask("Now?", json!({})).await, team.server.owner().await);
    let (before, body) = (peak_kb(team.server.process.id()), vec![b'a'; (1 << 20) - 1]);
    let mut flood = join_all(
        (0..200).map(|_| send(&team.server, "POST /login HTTP/1.1\r\ncontent-length: 1048576", &body)),
    );
    // Borrowed, so that the connections stay open if the server does not take all that they send.
    let _open = tokio::time::timeout(std::time::Duration::from_secs(5), &mut flood).await;
    assert_eq!(owner.answer(&id, &[("decision", "approve")]).await.status, 303);
    let large = json!({"kind": "text", "title": "Large?"}).to_string() + &" ".repeat(500_000);
    let asking =
        team.agent.request(Method::POST, "/api/v1/requests").header("content-type", "application/json");
    assert_eq!(testkit::Api::send(asking.body(large)).await.0, 201);
    assert!(peak_kb(team.server.process.id()) - before < 80_000.0);
}

#[tokio::test]
async fn json_of_very_many_values_is_refused_before_it_is_parsed() {
    let team = Team::start().await;
    let question = json!({"kind": "text", "title": "T", "metadata": {"a": vec![0; 490_000]}});
    let before = peak_kb(team.server.process.id());
    let call = team.agent.rpc("tools/call", json!({"name": "ask_user", "arguments": question}));
    assert_eq!(
        (team.agent.post("/api/v1/requests", question.clone()).await.0, testkit::Api::send(call).await.0),
        (413, 413)
    );
    assert!(peak_kb(team.server.process.id()) - before < 25_000.0);

    let reply = team
        .world
        .stdio("decisionping")
        .request("tools/call", json!({"name": "ask_user", "arguments": question}))
        .await;
    assert_says(&reply["error"]["message"], "over 50000 values");
    let commas = json!({"kind": "text", "title": "\\\",]".repeat(60_000)});
    assert_eq!(team.agent.try_call("ask_user", commas).await.unwrap_err()["field"], "title");
}

#[tokio::test]
async fn a_client_that_never_reads_is_dropped() {
    let team = Team::start().await;
    let id = team.agent.ask("Large", json!({"metadata": {"a": "b".repeat(16_000)}})).await;
    let request = format!(
        "GET /api/v1/requests/{id} HTTP/1.1\r\nhost: {}\r\nauthorization: Bearer {}\r\n\r\n",
        team.server.address(),
        team.key
    );
    let mut connection = TcpStream::connect(team.server.address()).await.unwrap();
    let asking = async { while connection.write_all(request.as_bytes()).await.is_ok() {} };
    tokio::time::timeout(testkit::PATIENCE, asking).await.expect("the connection stayed open");
}
