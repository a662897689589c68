//! A model server that has no replies of its own: it hands each of the agent's turns to a scenario.

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use testkit::Served;
use tokio::sync::{mpsc, oneshot};

use super::wire::{Reply, Wire};

pub struct Model {
    served: Served,
    turns: mpsc::Receiver<Turn>,
}

/// A request of the agent's, which waits for its reply.
pub struct Turn {
    pub tools: Vec<String>,
    pub last_result: Option<String>,
    /// All that the model is given to read.
    pub conversation: String,
    pub reply: oneshot::Sender<Reply>,
}

impl Model {
    pub async fn start() -> Self {
        let (sender, turns) = mpsc::channel(1);
        Self { served: Served::start(Router::new().fallback(handle).with_state(sender)).await, turns }
    }

    pub fn url(&self) -> &str {
        &self.served.url
    }

    pub async fn next_turn(&mut self) -> Turn {
        self.turns.recv().await.expect("the server holds a sender")
    }
}

async fn handle(State(turns): State<mpsc::Sender<Turn>>, uri: Uri, body: Bytes) -> Response {
    let (Some(wire), Ok(request)) = (Wire::at(uri.path()), serde_json::from_slice::<Value>(&body)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if let Some(events) = wire.ask_for_tools(&request) {
        return event_stream(events);
    }
    let tools = wire.tools(&request);
    let (reply, replied) = oneshot::channel();
    // A request without tools is an errand, such as a title for the conversation, and no part of a scenario.
    if tools.is_empty() {
        drop(reply);
    } else {
        let (last_result, conversation) = (wire.last_result(&request), request.to_string());
        let _ = turns.send(Turn { tools, last_result, conversation, reply }).await;
    }
    let reply = replied.await.unwrap_or(Reply::Text("Done."));
    event_stream(wire.stream(&reply, &rand::random::<u64>().to_string()))
}

fn event_stream(events: String) -> Response {
    ([(header::CONTENT_TYPE, "text/event-stream")], events).into_response()
}
