//! The Bot API of the fake.

use std::time::{Duration, Instant};

use axum::extract::{self, Request};
use axum::http::{Method, StatusCode};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::{BOT_ID, Failure, Message, State, TOKEN};
use crate::Watched;

/// The error's code, description and parameters.
pub type Reply = Result<Value, (u16, String, Value)>;

pub fn routes(state: Watched<State>) -> Router {
    Router::new().fallback(handle).with_state(state)
}

async fn handle(
    extract::State(state): extract::State<Watched<State>>,
    request: Request,
) -> (StatusCode, Json<Value>) {
    match dispatch(&state, request).await {
        Ok(result) => (StatusCode::OK, Json(json!({"ok": true, "result": result}))),
        Err((code, description, parameters)) => {
            let body = json!({"ok": false, "error_code": code, "description": description, "parameters": parameters});
            (StatusCode::from_u16(code).unwrap(), Json(body))
        }
    }
}

pub fn error(code: u16, description: &str) -> Reply {
    Err((code, description.into(), json!({})))
}

fn too_many_requests() -> Reply {
    Err((429, "Too Many Requests: retry after 1".into(), json!({"retry_after": 1})))
}

async fn dispatch(state: &Watched<State>, request: Request) -> Reply {
    let (parts, body) = request.into_parts();
    let wwchat = state.read(|state| state.wwchat);
    let prefix = if wwchat { format!("/bot/v1/{TOKEN}/") } else { format!("/bot{TOKEN}/") };
    let Some(method) = parts.uri.path().strip_prefix(&prefix) else { return error(401, "Unauthorized") };
    let mut file = Vec::new();
    let params: Value = if ["sendDocument", "sendPhoto"].contains(&method) {
        let params;
        (params, file) = super::files::read_form(&parts.headers, body).await.unwrap_or_default();
        params
    } else if parts.method == Method::GET {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        pairs.map(|(key, value)| (key, serde_json::from_str::<Value>(&value).unwrap())).collect()
    } else {
        serde_json::from_slice(&axum::body::to_bytes(body, 1 << 20).await.unwrap_or_default())
            .unwrap_or_default()
    };
    if wwchat && method.starts_with("get") != (parts.method == Method::GET) {
        return state.update(|state| state.violation(&format!("{method} with {}", parts.method)));
    }
    let fault = state.update(|state| {
        let chat = state.number(&params["chat_id"]);
        let fault = state
            .faults
            .iter_mut()
            .find(|f| f.method == method && f.times > 0 && f.chat.is_none_or(|c| Some(c) == chat))?;
        fault.times -= 1;
        Some(fault.failure.clone())
    });
    match fault {
        Some(Failure::Status(429)) => return too_many_requests(),
        // Proxies quote the path, token and all.
        Some(Failure::Status(code)) => return error(code, &format!("failed at {}", parts.uri.path())),
        Some(Failure::Hang) => std::future::pending().await,
        Some(Failure::LostReply) | None => {}
    }
    let reply = match method {
        "getMe" => {
            Ok(json!({"id": state.read(|state| state.id(BOT_ID)), "is_bot": true, "username": "fake_bot"}))
        }
        "getWebhookInfo" if !wwchat => Ok(json!({"url": state.read(|state| state.webhook.clone())})),
        "getUpdates" if state.read(|state| !state.webhook.is_empty()) => {
            error(409, "Conflict: can't use getUpdates method while webhook is active")
        }
        "getUpdates" => get_updates(state, &params).await,
        "sendMessage" => state.update(|state| state.send(&params)),
        "sendDocument" if !wwchat => state.update(|state| state.send_file("document", &params, file)),
        "sendPhoto" if !wwchat => state.update(|state| state.send_file("photo", &params, file)),
        "editMessageText" if !wwchat => state.update(|state| state.edit(&params)),
        "answerCallbackQuery" => state.update(|state| state.answer_press(&params)),
        _ => error(404, "Not Found"),
    };
    if fault.is_some() { error(502, "Bad Gateway") } else { reply }
}

async fn get_updates(state: &Watched<State>, params: &Value) -> Reply {
    let poll = state.update(|state| {
        let offset = params["offset"].as_i64().unwrap_or(0);
        state.updates.retain(|update| update["update_id"].as_i64().unwrap() >= offset);
        state.polls += 1;
        state.polls
    });
    let limit = params["limit"].as_u64().unwrap_or(100) as usize;
    let news = state.when(|state| match state.polls == poll {
        true => {
            (!state.updates.is_empty()).then(|| Some(state.updates.iter().take(limit).cloned().collect()))
        }
        false => Some(None),
    });
    match tokio::time::timeout(Duration::from_secs(params["timeout"].as_u64().unwrap_or(0).min(50)), news)
        .await
    {
        Err(_) => Ok(json!([])),
        Ok(Some(updates)) => Ok(updates),
        Ok(None) => {
            state.update(|state| state.conflicts += 1);
            error(409, "Conflict: terminated by other getUpdates request")
        }
    }
}

impl State {
    fn number(&self, id: &Value) -> Option<i64> {
        if self.wwchat { id.as_str()?.strip_prefix("id-")?.parse().ok() } else { id.as_i64() }
    }

    pub(super) fn violation(&mut self, what: &str) -> Reply {
        self.violations.push(what.into());
        error(400, &format!("Bad Request: {what}"))
    }

    /// The chat, text and buttons of a message that Telegram would take.
    fn content(&self, params: &Value, also_allowed: &str) -> Result<Message, String> {
        let common = if self.wwchat {
            "chat_id text reply_markup"
        } else {
            "chat_id text reply_markup link_preview_options entities"
        };
        // `parse_mode` is not among them: with it, an agent's text would be markup.
        let is_known =
            |key: &&String| common.split(' ').chain(also_allowed.split(' ')).any(|known| known == *key);
        if let Some(key) = params.as_object().ok_or("no parameters")?.keys().find(|key| !is_known(key)) {
            return Err(format!("unexpected field {key}"));
        }
        let text = params["text"].as_str().unwrap_or_default().trim();
        if !(1..=4096).contains(&text.encode_utf16().count()) {
            return Err("message is too long or empty".into());
        }
        let (units, mut code): (Vec<_>, _) = (text.encode_utf16().collect(), Vec::new());
        for entity in params["entities"].as_array().into_iter().flatten() {
            let [offset, length] =
                ["offset", "length"].map(|key| entity[key].as_u64().unwrap_or_default() as usize);
            let covered = units
                .get(offset..offset + length)
                .filter(|_| length > 0 && entity["type"] == "pre" && code.len() < 100);
            code.push(covered.and_then(|covered| String::from_utf16(covered).ok()).ok_or("a bad entity")?);
        }
        let mut buttons = Vec::new();
        for key in params["reply_markup"]["inline_keyboard"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|row| row.as_array().unwrap())
        {
            let (label, data) =
                (key["text"].as_str().unwrap_or_default(), key["callback_data"].as_str().unwrap_or_default());
            if label.is_empty() || !(1..=64).contains(&data.len()) {
                return Err("BUTTON_DATA_INVALID".into());
            }
            buttons.push((label.to_owned(), data.to_owned()));
        }
        let (chat, thread) =
            (self.number(&params["chat_id"]).ok_or("chat not found")?, params["message_thread_id"].as_i64());
        let editable = params["reply_markup"]["force_reply"].is_null();
        Ok(Message {
            chat,
            thread,
            id: self.next_message + 1,
            text: text.into(),
            buttons,
            code,
            at: Instant::now(),
            editable,
        })
    }

    fn send(&mut self, params: &Value) -> Reply {
        let message = match self.content(
            params,
            if self.wwchat { "reply_to_message_id" } else { "message_thread_id reply_parameters" },
        ) {
            Ok(message) => message,
            Err(violation) => return self.violation(&violation),
        };
        if let Some(to) = self.migrated.get(&message.chat) {
            return Err((
                400,
                "Bad Request: group chat was upgraded to a supergroup chat".into(),
                json!({"migrate_to_chat_id": to}),
            ));
        }
        if let Some(description) = self.gone.get(&message.chat) {
            return error(400, &format!("Bad Request: {description}"));
        }
        if self.blocked.contains(&message.chat) {
            return error(403, "Forbidden: bot was blocked by the user");
        }
        if self
            .messages
            .iter()
            .rfind(|last| last.chat == message.chat)
            .is_some_and(|last| last.at.elapsed() < self.chat_interval)
        {
            self.throttled += 1;
            return too_many_requests();
        }
        self.next_message += 1;
        let sent = self.message_json(&message);
        self.messages.push(message);
        Ok(sent)
    }

    fn edit(&mut self, params: &Value) -> Reply {
        let Message { chat, text, buttons, code, .. } = match self.content(params, "message_id") {
            Ok(message) => message,
            Err(violation) => return self.violation(&violation),
        };
        let id = self.number(&params["message_id"]);
        match self.messages.iter_mut().find(|message| message.chat == chat && Some(message.id) == id) {
            Some(message) if !message.editable => self.violation("message can't be edited"),
            Some(message) if message.text == text && message.buttons == buttons => {
                error(400, "Bad Request: message is not modified")
            }
            Some(message) => {
                (message.text, message.buttons, message.code) = (text, buttons, code);
                Ok(true.into())
            }
            None => error(400, "Bad Request: message to edit not found"),
        }
    }

    fn answer_press(&mut self, params: &Value) -> Reply {
        let (id, text) = (
            params["callback_query_id"].as_str().unwrap_or_default(),
            params["text"].as_str().unwrap_or_default(),
        );
        if text.encode_utf16().count() > 200 {
            return self.violation("MESSAGE_TOO_LONG");
        }
        if !self.presses.contains(id) || self.alerts.contains_key(id) {
            return error(
                400,
                "Bad Request: query is too old and response timeout expired or query ID is invalid",
            );
        }
        self.alerts.insert(id.into(), text.into());
        Ok(true.into())
    }
}
