//! Long polling. An update is committed first; only then is it acknowledged and the offset moved past it.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::CancellationToken;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::api::Api;
use super::updates::{self, Me, ReturnAddress};
use super::{Dialect, PART_SIZE};
use crate::channels::body;
use crate::channels::conversation::Response;
use crate::channels::{Card, Conversation};
use crate::delivery::DeliveryError;
use crate::model::text::excerpt;
use crate::words::{Words, phrase};

const POLL_SECONDS: u64 = 25;
/// Keeps a server that ignores `timeout` from being polled in a tight loop.
const SHORTEST_EMPTY_POLL: Duration = Duration::from_millis(200);
/// Responses are courtesies, so past this many at once they are dropped rather than hold up answers.
const MAX_RESPONSES: usize = 256;
const WIND_DOWN: Duration = Duration::from_millis(1500);

pub async fn run(
    api: &Arc<Api>,
    me: &Me,
    conversation: &Conversation,
    stop: &CancellationToken,
) -> Result<(), DeliveryError> {
    let (mut offset, mut responses) = (None, JoinSet::new());
    let polled = poll(api, me, conversation, stop, &mut offset, &mut responses).await;
    let confirm = async {
        if offset.is_some() {
            let _ = fetch(api, offset, 0).await;
        }
    };
    let _ = timeout(WIND_DOWN, async { tokio::join!(confirm, responses.join_all()) }).await;
    polled
}

async fn poll(
    api: &Arc<Api>,
    me: &Me,
    conversation: &Conversation,
    stop: &CancellationToken,
    offset: &mut Option<i64>,
    responses: &mut JoinSet<()>,
) -> Result<(), DeliveryError> {
    // The first poll returns at once, so that the bot's health is known without waiting.
    let mut seconds = 0;
    loop {
        let started = Instant::now();
        // An offset is confirmed by a poll that returns at once, and never waited with.
        let wait = if offset.is_some() { 0 } else { seconds };
        let Some(fetched) = stop.run_until_cancelled(fetch(api, *offset, wait)).await else { return Ok(()) };
        let fetched = fetched?;
        conversation.report(None).await;
        // That poll confirmed the offset. It is not kept, since ids restart at random after an idle week.
        *offset = None;
        for update in fetched.as_array().into_iter().flatten() {
            if let Some((incoming, back)) = updates::parse(update, me) {
                let words = conversation.words_for(&incoming).await;
                let response = conversation
                    .handle(incoming, &api.dialect.syntax(&me.username, back.is_private), words)
                    .await
                    .map_err(|e| DeliveryError::transient(e.to_string()))?;
                while responses.try_join_next().is_some() {}
                if responses.len() < MAX_RESPONSES {
                    responses.spawn(respond(api.clone(), conversation.clone(), response, back, words));
                }
            }
            let id = updates::id(&update["update_id"]).and_then(|id| id.parse::<i64>().ok());
            *offset = id.map(|id| id.saturating_add(1)).or(*offset);
        }
        if offset.is_none() && wait > 0 {
            sleep(SHORTEST_EMPTY_POLL.saturating_sub(started.elapsed())).await;
        }
        seconds = POLL_SECONDS;
    }
}

async fn fetch(api: &Api, offset: Option<i64>, seconds: u64) -> Result<Value, DeliveryError> {
    let mut params = json!({"timeout": seconds, "limit": 100});
    if let Some(offset) = offset {
        params["offset"] = offset.into();
    }
    if api.dialect == Dialect::Telegram {
        params["allowed_updates"] = json!(["message", "edited_message", "callback_query", "my_chat_member"]);
    }
    api.call("getUpdates", params).await
}

async fn respond(
    api: Arc<Api>,
    conversation: Conversation,
    response: Response,
    back: ReturnAddress,
    words: Words,
) {
    let message =
        |text: &str| api.dialect.message(&back.address, &back.thread, text, back.message_id.as_deref());
    let acknowledge = async |text: &str, alert: bool| {
        let Some(id) = &back.callback_id else { return false };
        let params = json!({"callback_query_id": id, "text": excerpt(text, 199), "show_alert": alert});
        api.call("answerCallbackQuery", params).await.is_ok()
    };
    match response {
        Response::Nothing => {}
        Response::Done(text) if back.callback_id.is_some() => drop(acknowledge(&text, false).await),
        Response::Done(text) | Response::Tell(text) => {
            // Whether WWChat shows an alert is unconfirmed.
            if !acknowledge(&text, true).await || api.dialect == Dialect::WwChat {
                for part in body::split(&text, PART_SIZE) {
                    send(&api, message(part)).await;
                }
            }
        }
        Response::Prompt(about, button) => {
            acknowledge(&words.t("reply-with-reason").to_string(), false).await;
            let mut text = Card::reason_prompt(&about.request.content.title, &button.code, words);
            if api.dialect == Dialect::WwChat {
                text = format!("{}\n{text}", words.say(phrase!("or-send-reason", code = button.code)));
            }
            let mut prompt = message(&text);
            // In a group it would open everyone's reply box.
            if api.dialect == Dialect::Telegram && about.chat.person_id.is_some() {
                prompt["reply_markup"] =
                    json!({"force_reply": true, "input_field_placeholder": words.t("reason").to_string()});
            }
            if let Some(message_id) = send(&api, prompt).await {
                conversation.remember_prompt(&about, button, message_id).await;
            }
        }
    }
}

async fn send(api: &Api, message: Value) -> Option<String> {
    for _ in 0..3 {
        match api.call("sendMessage", message.clone()).await {
            Ok(sent) => return updates::message_id(&sent),
            Err(
                DeliveryError::Transient { retry_after, .. } | DeliveryError::Throttled { retry_after, .. },
            ) => {
                sleep(retry_after.unwrap_or(Duration::from_secs(1)).min(Duration::from_secs(60))).await;
            }
            Err(_) => break,
        }
    }
    None
}
