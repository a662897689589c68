//! A fake Slack with Socket Mode. It enforces block limits and the acknowledgement deadline, and like
//! Slack reports failures inside replies with status 200.

mod files;

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use axum::Json;
use axum::extract::{self, Path};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use tokio_util::task::AbortOnDropHandle;

use crate::{Served, Watched, World, text};

pub use self::files::SharedFile;

pub const BOT_TOKEN: &str = "xoxb-fake-bot-secret";
pub const APP_TOKEN: &str = "xapp-fake-app-secret";
const ACKNOWLEDGEMENT_DEADLINE: Duration = Duration::from_secs(3);

pub struct FakeSlack {
    pub state: Watched<State>,
    _api: Served,
    _sockets: AbortOnDropHandle<()>,
}

#[derive(Debug, Default)]
pub struct State {
    /// As posted or last updated, with `ts` added.
    pub messages: Vec<Value>,
    pub ephemeral: Vec<Value>,
    pub views: Vec<Value>,
    pub files: Vec<SharedFile>,
    /// As an app that was installed without `files:write`.
    pub lacks_file_scope: bool,
    /// Errors for the next posts.
    pub errors: VecDeque<&'static str>,
    pub connections: usize,
    pub socket_url: String,
    socket: Option<mpsc::UnboundedSender<Option<Value>>>,
    acknowledged: HashMap<String, Value>,
    triggers: HashSet<String>,
    violations: Vec<String>,
}

impl FakeSlack {
    pub async fn start(world: &mut World) -> Self {
        let (state, listener) =
            (Watched::<State>::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        state.update(|state| {
            state.socket_url = format!("ws://{}/link?ticket=1", listener.local_addr().unwrap())
        });
        let api =
            Served::start(files::routes().route("/api/{method}", post(handle)).with_state(state.clone()))
                .await;
        world.set("DECISIONPING_SLACK_BOT_TOKEN", BOT_TOKEN).set("DECISIONPING_SLACK_APP_TOKEN", APP_TOKEN);
        world
            .set("MCPD_DECISIONPING__SLACK__API_URL", &api.url)
            .set("MCPD_DECISIONPING__SLACK__CHAT_INTERVAL_MS", "0");
        Self {
            _api: api,
            _sockets: AbortOnDropHandle::new(tokio::spawn(accept(listener, state.clone()))),
            state,
        }
    }

    /// Delivers an envelope and returns its acknowledgement, which must come in time.
    async fn deliver(&self, kind: &str, mut payload: Value) -> Value {
        let (socket, id) = (
            self.state.until("a socket", |state| state.socket.clone()).await,
            uuid::Uuid::new_v4().to_string(),
        );
        payload["trigger_id"] = id.clone().into();
        self.state.update(|state| state.triggers.insert(id.clone()));
        socket.send(Some(json!({"envelope_id": id, "type": kind, "payload": payload}))).unwrap();
        let acknowledged = self.state.when(|state| state.acknowledged.get(&id).cloned());
        tokio::time::timeout(ACKNOWLEDGEMENT_DEADLINE, acknowledged)
            .await
            .expect("no acknowledgement within 3 s")
    }

    /// `/decisionping TEXT`; returns the response.
    pub async fn command(&self, channel: &str, user: &str, typed: &str) -> String {
        let payload = json!({"command": "/decisionping", "text": typed, "user_id": user, "channel_id": channel, "channel_name": "ops"});
        let told = self.state.read(|state| state.ephemeral.len());
        let response = match self.deliver("slash_commands", payload).await["payload"].take() {
            // One that is not ready in time follows as a message.
            Value::Null => self.state.until("a response", |state| state.ephemeral.get(told).cloned()).await,
            response => response,
        };
        text(&response["text"]).to_owned()
    }

    pub async fn press(&self, message: &Value, user: &str, label: &str) {
        let button = buttons(message).into_iter().find(|button| button["text"]["text"] == label).unwrap();
        let payload = json!({
            "type": "block_actions", "user": {"id": user}, "channel": {"id": message["channel"]},
            "container": {"message_ts": message["ts"]}, "actions": [{"action_id": button["action_id"], "value": button["value"]}],
        });
        self.deliver("interactive", payload).await;
    }

    /// Fills in and submits the form that is open. Returns what the form is told.
    pub async fn submit(&self, user: &str, typed: &str) -> Value {
        self.fill(user, &[("", typed)]).await
    }

    /// The same, for the inputs whose labels start so. The others stay as they were.
    pub async fn fill(&self, user: &str, changes: &[(&str, &str)]) -> Value {
        self.state.until("a form", |state| state.views.first().map(drop)).await;
        let mut view = self.state.update(|state| state.views.remove(0));
        for input in
            view["blocks"].clone().as_array().unwrap().iter().filter(|block| block["type"] == "input")
        {
            let element = &input["element"];
            let typed = changes
                .iter()
                .find(|(label, _)| text(&input["label"]["text"]).starts_with(label))
                .map(|(_, typed)| *typed);
            let picked = |typed| {
                element["options"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|option| option["text"]["text"] == typed)
                    .unwrap()
            };
            view["state"]["values"][text(&input["block_id"])][text(&element["action_id"])] =
                match element["type"] == "static_select" {
                    true => json!({"selected_option": typed.map_or(&element["initial_option"], picked)}),
                    false => json!({"value": typed.or(element["initial_value"].as_str())}),
                };
        }
        self.deliver("interactive", json!({"type": "view_submission", "user": {"id": user}, "view": view}))
            .await["payload"]
            .take()
    }

    /// Something happens that the app has subscribed to.
    pub async fn event(&self, event: Value) {
        self.deliver("events_api", json!({"type": "event_callback", "event": event})).await;
    }

    /// Ends the connection, politely or not, and waits for the next one.
    pub async fn disconnect(&self, politely: bool) {
        let (socket, before) = self.state.update(|state| (state.socket.take().unwrap(), state.connections));
        socket.send(politely.then(|| json!({"type": "disconnect", "reason": "refresh_requested"}))).unwrap();
        self.state.until("a new connection", |state| (state.connections > before).then_some(())).await;
    }

    /// Waits for a message whose blocks contain all of `phrases`.
    pub async fn message(&self, phrases: &[&str]) -> Value {
        let fits =
            |message: &&Value| phrases.iter().all(|phrase| message["blocks"].to_string().contains(phrase));
        self.state.until(phrases[0], |state| state.messages.iter().find(fits).cloned()).await
    }
}

pub fn buttons(message: &Value) -> Vec<Value> {
    let actions = message["blocks"].as_array().unwrap().iter().filter(|block| block["type"] == "actions");
    actions.flat_map(|block| block["elements"].as_array().unwrap().clone()).collect()
}

impl Drop for FakeSlack {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.state.read(|state| state.violations.clone()), Vec::<String>::new());
        }
    }
}

async fn accept(listener: TcpListener, state: Watched<State>) {
    while let Ok((stream, _)) = listener.accept().await {
        let Ok(mut socket) = tokio_tungstenite::accept_async(stream).await else { continue };
        let (sender, mut outgoing) = mpsc::unbounded_channel();
        sender.send(Some(json!({"type": "hello"}))).unwrap();
        state.update(|state| {
            (state.socket, state.connections) = (Some(sender.clone()), state.connections + 1)
        });
        loop {
            tokio::select! {
                Some(envelope) = outgoing.recv() => match envelope {
                    Some(envelope) => drop(socket.send(Message::text(envelope.to_string())).await),
                    None => break,
                },
                received = socket.next() => match received {
                    Some(Ok(Message::Text(received))) => {
                        let received: Value = serde_json::from_str(&received).unwrap();
                        state.update(|state| state.acknowledged.insert(text(&received["envelope_id"]).into(), received));
                    }
                    Some(Ok(_)) => {}
                    _ => break,
                },
            }
        }
    }
}

async fn handle(
    extract::State(state): extract::State<Watched<State>>,
    Path(method): Path<String>,
    headers: HeaderMap,
    Json(params): Json<Value>,
) -> Response {
    let token = if method == "apps.connections.open" { APP_TOKEN } else { BOT_TOKEN };
    let authorized = headers.get("authorization").is_some_and(|given| *given == format!("Bearer {token}"));
    match if authorized { state.update(|state| state.call(&method, params)) } else { Err("invalid_auth") } {
        Ok(mut reply) => {
            reply["ok"] = true.into();
            Json(reply).into_response()
        }
        Err("ratelimited") => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response(),
        Err(error) => Json(json!({"ok": false, "error": error})).into_response(),
    }
}

impl State {
    fn call(&mut self, method: &str, mut params: Value) -> Result<Value, &'static str> {
        if let Err(violation) = check(&params, "") {
            self.violations.push(violation);
            return Err("invalid_blocks");
        }
        match method {
            "auth.test" => return Ok(json!({"user": "decisionping"})),
            "apps.connections.open" => return Ok(json!({"url": self.socket_url})),
            "chat.postMessage" => {
                self.errors.pop_front().map_or(Ok(()), Err)?;
                // The app's own direct channel with `U1` is `DU1`; it can write in no other.
                match text(&params["channel"]) {
                    user if user.starts_with('U') => params["channel"] = format!("D{user}").into(),
                    direct if direct.starts_with('D') && !direct.starts_with("DU") => {
                        return Err("channel_not_found");
                    }
                    _ => {}
                }
                params["ts"] = format!("1767225600.{:05}0", self.messages.len()).into();
                self.messages.push(params.clone());
            }
            "chat.update" => {
                let is_it = |message: &&mut Value| {
                    message["ts"] == params["ts"] && message["channel"] == params["channel"]
                };
                *self.messages.iter_mut().find(is_it).ok_or("message_not_found")? = params.clone();
            }
            "chat.postEphemeral" => self.ephemeral.push(params.clone()),
            "views.open" if self.triggers.remove(text(&params["trigger_id"])) => {
                self.views.push(params["view"].clone())
            }
            "views.open" => return Err("exchanged_trigger_id"),
            _ => return Err("unknown_method"),
        }
        Ok(json!({"channel": params["channel"], "ts": params["ts"]}))
    }
}

/// Slack's limits, and that no text could act as markup. `parent` is the type of the enclosing object.
fn check(node: &Value, parent: &str) -> Result<(), String> {
    let length = |value: &Value| value.as_str().map_or(0, |text| text.encode_utf16().count());
    let count = |value: &Value| value.as_array().map_or(0, Vec::len);
    let kind = node["type"].as_str().unwrap_or(parent);
    let is_valid = match (node["type"].as_str(), parent) {
        (Some("plain_text"), "button") => (1..=75).contains(&length(&node["text"])),
        (Some("plain_text"), "modal") => (1..=24).contains(&length(&node["text"])),
        (Some("plain_text"), _) => (1..=3000).contains(&length(&node["text"])),
        (Some("mrkdwn"), _) => false,
        // Slack would fold it, and leave the buttons under a question that nobody has read.
        (Some("section"), _) => node["expand"] == true,
        (Some("button"), _) => length(&node["value"]) <= 2000 && length(&node["action_id"]) <= 255,
        (Some("actions"), _) => {
            let ids: HashSet<_> =
                node["elements"].as_array().unwrap().iter().map(|element| &element["action_id"]).collect();
            (1..=25).contains(&ids.len()) && ids.len() == count(&node["elements"])
        }
        (Some("text"), _) => length(&node["text"]) > 0,
        (Some("link"), _) => node.get("text").is_none(),
        (Some("static_select"), _) => {
            let options = node["options"].as_array().unwrap();
            (1..=100).contains(&options.len())
                && options
                    .iter()
                    .all(|option| length(&option["text"]["text"]) <= 75 && length(&option["value"]) <= 150)
                && node.get("initial_option").is_none_or(|initial| options.contains(initial))
        }
        (Some("modal"), _) => length(&node["private_metadata"]) <= 3000 && count(&node["blocks"]) <= 100,
        (None, "") if node.get("view").is_some() => node.to_string().len() < 250_000,
        (None, "") if node.is_object() => {
            let fallback = node["text"].as_str().unwrap_or_default();
            !fallback.contains('<')
                && length(&node["text"]) <= 4000
                && count(&node["blocks"]) <= 50
                && node.to_string().chars().count() < 13_000
        }
        _ => true,
    };
    if !is_valid {
        return Err(format!("invalid {kind}: {node}"));
    }
    let children = node
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.values())
        .chain(node.as_array().into_iter().flatten());
    children.into_iter().try_for_each(|child| check(child, kind))
}
