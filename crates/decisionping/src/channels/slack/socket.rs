//! The Socket Mode connection.

use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{SinkExt, StreamExt};
use mcp_core::CancellationToken;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, interval_at, sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::Slack;
use super::updates::{ACKNOWLEDGE_BY, handle};
use crate::channels::Conversation;
use crate::delivery::DeliveryError;

const PING_EVERY: Duration = Duration::from_secs(15);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HANDLING: usize = 256;

pub async fn run(
    slack: &Slack,
    conversation: &Conversation,
    stop: &CancellationToken,
) -> Result<(), DeliveryError> {
    while let Some(opened) = stop.run_until_cancelled(slack.call("apps.connections.open", json!({}))).await {
        let started = Instant::now();
        serve(slack, opened?["url"].as_str().unwrap_or_default(), conversation, stop).await?;
        stop.run_until_cancelled(sleep(Duration::from_secs(1).saturating_sub(started.elapsed()))).await;
    }
    Ok(())
}

/// Returns normally on `stop`, and when Slack asks for a new connection.
async fn serve(
    slack: &Slack,
    url: &str,
    conversation: &Conversation,
    stop: &CancellationToken,
) -> Result<(), DeliveryError> {
    // The URL holds a ticket, so errors that might quote it are not passed on.
    let broken = || DeliveryError::transient("the Socket Mode connection failed");
    let mut socket = timeout(CONNECT_TIMEOUT, connect(slack, url)).await.ok().flatten().ok_or_else(broken)?;
    let (acknowledge, mut acknowledgements) = mpsc::channel::<Value>(MAX_HANDLING);
    let mut handling = FuturesUnordered::new();
    let (mut pings, mut heard) = (interval_at(Instant::now() + PING_EVERY, PING_EVERY), Instant::now());
    // Once set, no more is read, but what is being handled is finished.
    let mut ending = None;
    loop {
        if handling.is_empty()
            && acknowledgements.is_empty()
            && let Some(ending) = ending
        {
            return ending;
        }
        let outgoing = tokio::select! {
            Some(acknowledgement) = acknowledgements.recv() => Message::text(acknowledgement.to_string()),
            Some(()) = handling.next() => continue,
            () = stop.cancelled(), if ending.is_none() => {
                ending = Some(Ok(()));
                continue;
            }
            _ = pings.tick() => Message::Ping(Default::default()),
            received = socket.next(), if ending.is_none() && handling.len() < MAX_HANDLING => {
                heard = Instant::now();
                let envelope: Value = match received {
                    Some(Ok(Message::Text(text))) => serde_json::from_str(&text).unwrap_or_default(),
                    Some(Ok(_)) => continue,
                    None | Some(Err(_)) => {
                        ending = Some(Err(broken()));
                        continue;
                    }
                };
                match envelope["type"].as_str() {
                    Some("hello") => drop(conversation.report(None).await),
                    Some("disconnect") if envelope["reason"] == "link_disabled" => {
                        ending = Some(Err(DeliveryError::transient("Socket Mode is turned off for the app")));
                    }
                    Some("disconnect") => ending = Some(Ok(())),
                    _ if envelope["envelope_id"].is_string() => handling.push(handle(slack, conversation, envelope, &acknowledge)),
                    _ => {}
                }
                continue;
            }
        };
        let sent = matches!(timeout(ACKNOWLEDGE_BY, socket.send(outgoing)).await, Ok(Ok(())));
        if !sent || heard.elapsed() > PING_EVERY * 3 {
            ending.get_or_insert(Err(broken()));
        }
    }
}

/// Through the HTTP client, so that the proxy settings hold here too.
async fn connect(slack: &Slack, url: &str) -> Option<WebSocketStream<reqwest::Upgraded>> {
    let (client, key) = (slack.socket_client.get_with(|builder| builder.http1_only()).ok()?, generate_key());
    let request = client.get(format!("http{}", url.strip_prefix("ws")?));
    let headers = [
        ("connection", "Upgrade"),
        ("upgrade", "websocket"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", &key),
    ];
    let response = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
    let response = response.send().await.ok()?;
    if *response.headers().get("sec-websocket-accept")? != derive_accept_key(key.as_bytes()) {
        return None;
    }
    Some(WebSocketStream::from_raw_socket(response.upgrade().await.ok()?, Role::Client, None).await)
}
