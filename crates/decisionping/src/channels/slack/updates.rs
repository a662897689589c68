//! Reading an envelope, acknowledging it, and responding to its sender.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{OnceCell, mpsc};
use tokio::time::timeout;

use super::blocks::VALUE;
use super::blocks::{self, FIELD};
use super::{NAME, SYNTAX, Slack};
use crate::channels::Conversation;
use crate::channels::body;
use crate::channels::command::Command;
use crate::channels::conversation::{Incoming, Response};
use crate::delivery::DeliveryError;
use crate::directory::chats::Origin;
use crate::model::text::cut;
use crate::words::{Words, phrase};

/// Slack wants an acknowledgement within three seconds, even if the commit takes longer.
pub const ACKNOWLEDGE_BY: Duration = Duration::from_secs(2);

pub async fn handle(
    slack: &Slack,
    conversation: &Conversation,
    envelope: Value,
    acknowledge: &mpsc::Sender<Value>,
) {
    let payload = &envelope["payload"];
    let mut acknowledgement = json!({"envelope_id": envelope["envelope_id"]});
    let Some((incoming, Origin { address: channel, sender: user, .. })) = parse(&envelope) else {
        return drop(acknowledge.send(acknowledgement).await);
    };
    let (is_command, is_form) =
        (matches!(incoming, Incoming::Text { .. }), matches!(incoming, Incoming::Form { .. }));
    let words = OnceCell::new();
    let mut handled = std::pin::pin!(async {
        let words = *words.get_or_init(|| conversation.words_for(&incoming)).await;
        act(slack, conversation, incoming, words).await
    });
    let mut response = timeout(ACKNOWLEDGE_BY, &mut handled).await.ok();
    let reply = match &response {
        // This reaches the sender even in a channel that the app is not in.
        Some(Response::Done(text) | Response::Tell(text))
            if is_command && text.len() <= blocks::MAX_SECTION =>
        {
            Some(json!({"text": blocks::escape(text)}))
        }
        // The form stays open, with what was typed.
        Some(Response::Tell(text)) if is_form => Some(
            json!({"response_action": "errors", "errors": {block_at_fault(&payload["view"], text): cut(text, 400)}}),
        ),
        _ => None,
    };
    if let Some(reply) = reply {
        (acknowledgement["payload"], response) = (reply, Some(Response::Nothing));
    }
    let _ = acknowledge.send(acknowledgement).await;
    let response = match response {
        Some(response) => response,
        None => handled.await,
    };
    let text = match response {
        Response::Nothing | Response::Done(_) => return,
        Response::Tell(text) => text,
        Response::Prompt(about, button) => {
            let Some(&words) = words.get() else { return };
            let view =
                json!({"trigger_id": payload["trigger_id"], "view": blocks::form(&about, &button, words)});
            let Err(failure) = slack.call("views.open", view).await else { return };
            words.say(phrase!("form-did-not-open", cause = failure.cause(), command = SYNTAX.typed("help")))
        }
    };
    for part in body::split(&text, blocks::MAX_SECTION) {
        let mut message = json!({"channel": channel, "user": user, "text": blocks::escape(part)});
        if let Some(thread) = payload["event"].get("thread_ts") {
            message["thread_ts"] = thread.clone();
        }
        if let Err(failure) = slack.call("chat.postEphemeral", message).await {
            return tracing::warn!(%failure, "cannot respond in Slack");
        }
    }
}

/// An error about a value starts with its field's label.
fn block_at_fault<'v>(view: &'v Value, error: &str) -> &'v str {
    let is_named = |block: &&Value| {
        block["label"]["text"]
            .as_str()
            .is_some_and(|label| error.strip_prefix(label).is_some_and(|rest| rest.starts_with([':', '：'])))
    };
    view["blocks"]
        .as_array()
        .into_iter()
        .flatten()
        .find(is_named)
        .and_then(|block| block["block_id"].as_str())
        .unwrap_or(FIELD)
}

async fn act(slack: &Slack, conversation: &Conversation, mut incoming: Incoming, words: Words) -> Response {
    if let Incoming::Text { origin, text, .. } = &mut incoming
        && origin.is_private
        && conversation.would_link(text).await
        && let Err(failure) = move_to_own_channel(slack, origin, words).await
    {
        return Response::Tell(words.say(phrase!("cannot-write-to-you", cause = failure.cause())));
    }
    // Slack does not deliver a press again, so the person is told to.
    let retry = |_| Response::Tell(words.say(phrase!("not-saved-try-again")));
    conversation.handle(incoming, &SYNTAX, words).await.unwrap_or_else(retry)
}

/// A command can be typed in any direct conversation, but the app can write only in its own.
async fn move_to_own_channel(slack: &Slack, origin: &mut Origin, words: Words) -> Result<(), DeliveryError> {
    let greeting = json!({"channel": origin.sender, "text": words.say(phrase!("greeting"))});
    let posted = slack.call("chat.postMessage", greeting).await?;
    if let Some(own) = posted["channel"].as_str().filter(|channel| is_direct(channel)) {
        own.clone_into(&mut origin.address);
    }
    Ok(())
}

fn is_direct(channel: &str) -> bool {
    channel.starts_with('D')
}

/// The update, and where it is from.
pub fn parse(envelope: &Value) -> Option<(Incoming, Origin)> {
    let payload = &envelope["payload"];
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let origin = |address: String, user: &Value| {
        let is_private = is_direct(&address);
        let title = payload["channel_name"].as_str().filter(|_| !is_private).map(|name| format!("#{name}"));
        Origin {
            channel: NAME,
            address,
            thread: String::new(),
            title: title.unwrap_or_default(),
            is_private,
            sender: text(user),
            language: None,
        }
    };
    match (envelope["type"].as_str()?, payload["type"].as_str()) {
        ("slash_commands", _) => {
            let origin = origin(text(&payload["channel_id"])?, &payload["user_id"]);
            let typed =
                format!("/{}", blocks::unescape(payload["text"].as_str()?.trim().trim_start_matches('/')));
            let text = if Command::parse(&typed).is_some() { typed } else { "/help".into() };
            Some((Incoming::Text { origin: origin.clone(), text, replied_to: None }, origin))
        }
        ("interactive", Some("block_actions")) => {
            let origin = origin(text(&payload["channel"]["id"])?, &payload["user"]["id"]);
            let (data, message_id) =
                (text(&payload["actions"][0]["value"])?, text(&payload["container"]["message_ts"]));
            Some((Incoming::Press { origin: origin.clone(), data, message_id }, origin))
        }
        ("interactive", Some("view_submission")) => {
            let view = &payload["view"];
            let (channel, data): (String, String) =
                serde_json::from_str(view["private_metadata"].as_str()?).ok()?;
            let origin = origin(channel, &payload["user"]["id"]);
            let inputs = view["state"]["values"].as_object().into_iter().flatten();
            let value = |(block, input): (&String, &Value)| {
                let input = input[FIELD].get("selected_option").unwrap_or(&input[FIELD]);
                Some((block.strip_prefix(VALUE)?.to_owned(), input["value"].clone()))
            };
            let text = text(&view["state"]["values"][FIELD][FIELD]["value"]).unwrap_or_default();
            Some((
                Incoming::Form {
                    origin: origin.clone(),
                    data,
                    text,
                    values: inputs.filter_map(value).collect(),
                },
                origin,
            ))
        }
        ("events_api", _) => {
            let event = &payload["event"];
            // The app's own messages and their edits come as events too.
            let is_written = event["bot_id"].is_null()
                && event["subtype"].as_str().is_none_or(|kind| kind == "file_share");
            let origin = origin(text(&event["channel"]).filter(|_| is_written)?, &event["user"]);
            let why = phrase!("because-only-buttons");
            Some((
                Incoming::Unusable { origin: origin.clone(), why, is_for_us: event["type"] == "app_mention" },
                origin,
            ))
        }
        _ => None,
    }
}
