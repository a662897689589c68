//! The Socket Mode connection.

use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{SinkExt, StreamExt};
use mcp_core::CancellationToken;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, interval_at, sleep, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::blocks::{self, FIELD};
use super::{COMMAND_PREFIX, NAME, Slack};
use crate::chat::Conversation;
use crate::chat::conversation::{Incoming, Response};
use crate::store::chats::Origin;
use crate::store::outbox::Failure;

/// Slack wants an acknowledgement within three seconds, even if the commit takes longer.
const ACKNOWLEDGE_BY: Duration = Duration::from_secs(2);
const PING_EVERY: Duration = Duration::from_secs(15);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HANDLING: usize = 256;

pub async fn run(
    slack: &Slack,
    conversation: &Conversation,
    stop: &CancellationToken,
) -> Result<(), Failure> {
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
) -> Result<(), Failure> {
    // The URL holds a ticket, so errors that might quote it are not passed on.
    let broken = || Failure::transient("the Socket Mode connection failed");
    let connected = timeout(CONNECT_TIMEOUT, tokio_tungstenite::connect_async(url)).await;
    let (mut socket, _) = connected.map_err(|_| broken())?.map_err(|_| broken())?;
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
                        ending = Some(Err(Failure::transient("Socket Mode is turned off for the app")));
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

async fn handle(
    slack: &Slack,
    conversation: &Conversation,
    envelope: Value,
    acknowledge: &mpsc::Sender<Value>,
) {
    let payload = &envelope["payload"];
    let mut acknowledgement = json!({"envelope_id": envelope["envelope_id"]});
    let Some((incoming, channel)) = parse(&envelope) else {
        return drop(acknowledge.send(acknowledgement).await);
    };
    let is_command = matches!(incoming, Incoming::Text { .. });
    let mut handled = std::pin::pin!(async {
        // Slack does not deliver a press again, so the person is told to.
        let retry = |_| Response::Tell("That could not be saved. Please try again.".into());
        conversation.handle(incoming, COMMAND_PREFIX).await.unwrap_or_else(retry)
    });
    let mut response = timeout(ACKNOWLEDGE_BY, &mut handled).await.ok();
    if is_command && let Some(Response::Done(text) | Response::Tell(text)) = &response {
        // This reaches the sender even in a channel that the app is not in.
        acknowledgement["payload"] = json!({"text": blocks::escape(text)});
        response = Some(Response::Nothing);
    }
    let _ = acknowledge.send(acknowledgement).await;
    let user = payload["user"]["id"].as_str().or(payload["user_id"].as_str());
    let response = match response {
        Some(response) => response,
        None => handled.await,
    };
    let sent = match response {
        Response::Nothing | Response::Done(_) => return,
        Response::Tell(text) => {
            slack
                .call(
                    "chat.postEphemeral",
                    json!({"channel": channel, "user": user, "text": blocks::escape(&text)}),
                )
                .await
        }
        Response::Prompt(about, button) => {
            slack
                .call(
                    "views.open",
                    json!({"trigger_id": payload["trigger_id"], "view": blocks::form(&about, &button)}),
                )
                .await
        }
    };
    if let Err(failure) = sent {
        tracing::warn!(%failure, "cannot respond in Slack");
    }
}

/// The update, and the channel that it is from.
fn parse(envelope: &Value) -> Option<(Incoming, String)> {
    let payload = &envelope["payload"];
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let origin = |address: &str, user: &Value| {
        let is_private = address.starts_with('D');
        let title = payload["channel_name"].as_str().filter(|_| !is_private).map(|name| format!("#{name}"));
        let (address, title) = (address.to_owned(), title.unwrap_or_default());
        Origin { channel: NAME, address, thread: String::new(), title, is_private, sender: text(user) }
    };
    match (envelope["type"].as_str()?, payload["type"].as_str()) {
        ("slash_commands", _) => {
            let channel = text(&payload["channel_id"])?;
            let typed =
                format!("/{}", blocks::unescape(payload["text"].as_str()?.trim().trim_start_matches('/')));
            let text =
                if crate::chat::command::Command::parse(&typed).is_some() { typed } else { "/help".into() };
            Some((
                Incoming::Text { origin: origin(&channel, &payload["user_id"]), text, replied_to: None },
                channel,
            ))
        }
        ("interactive", Some("block_actions")) => {
            let channel = text(&payload["channel"]["id"])?;
            let (data, message_id) =
                (text(&payload["actions"][0]["value"])?, text(&payload["container"]["message_ts"]));
            Some((
                Incoming::Press { origin: origin(&channel, &payload["user"]["id"]), data, message_id },
                channel,
            ))
        }
        ("interactive", Some("view_submission")) => {
            let view = &payload["view"];
            let (channel, data): (String, String) =
                serde_json::from_str(view["private_metadata"].as_str()?).ok()?;
            let text = text(&view["state"]["values"][FIELD][FIELD]["value"]).unwrap_or_default();
            Some((Incoming::Form { origin: origin(&channel, &payload["user"]["id"]), data, text }, channel))
        }
        _ => None,
    }
}
