//! OpenAI's background responses: they go on when a connection breaks, until they end or are cancelled.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Answer, Ending, Open, Wire, plain, released};

/// With [`Ending::Closed`], each connection breaks after so many events.
const EVENTS_BEFORE_A_BREAK: usize = 3;

#[derive(Debug)]
pub struct Background {
    id: String,
    answer: Answer,
    breaks: bool,
    events: Vec<Value>,
    pub cancelled: CancellationToken,
}

impl Background {
    pub fn new(id: String, mut answer: Answer) -> Arc<Self> {
        let breaks = answer.ending == Ending::Closed;
        if breaks {
            answer.ending = Ending::Done;
        }
        let frames = Wire::Responses.events(&Answer { ending: Ending::Done, ..answer.clone() }).concat();
        let data = frames.lines().filter_map(|line| line.strip_prefix("data: "));
        let numbered = data.enumerate().map(|(number, data)| {
            let mut event: Value = serde_json::from_str(&data.replace("resp_upstream", &id)).unwrap();
            event["sequence_number"] = number.into();
            event
        });
        Arc::new(Self { events: numbered.collect(), id, answer, breaks, cancelled: CancellationToken::new() })
    }

    /// `rest` is what follows the id in the path.
    pub fn respond(self: Arc<Self>, rest: &str, open: Open) -> Response {
        if rest == "/cancel" && !self.has_ended() {
            self.cancelled.cancel();
        }
        match rest.strip_prefix("?stream=true&starting_after=") {
            Some(_) if self.answer.forgets_its_stream => {
                plain(400, &[], json!({"error": {"message": "Too late"}}).to_string())
            }
            Some(last) => self.stream(last.parse::<usize>().unwrap() + 1, open),
            None => plain(200, &[("content-type", "application/json")], self.now().to_string()),
        }
    }

    pub fn stream(self: Arc<Self>, first: usize, open: Open) -> Response {
        // Its number is not one to resume from.
        let keepalive = json!({"type": "keepalive", "sequence_number": 9999});
        let rest = &self.events[first..self.events.len() - 1];
        let breaks = self.breaks && rest.len() >= EVENTS_BEFORE_A_BREAK;
        let sent = if breaks { &rest[..EVENTS_BEFORE_A_BREAK] } else { rest };
        let events: Vec<_> =
            sent.iter().chain([&keepalive]).map(|event| format!("data: {event}\n\n")).collect();
        let ending = stream::once(async move {
            let _open = open;
            if breaks {
                return "data: {\"type\": \"response.output_te".into();
            }
            self.cancelled.run_until_cancelled(released(&self.answer)).await;
            let (response, number) = (self.now(), self.events.len() - 1);
            let kind = format!("response.{}", crate::text(&response["status"]));
            format!("data: {}\n\n", json!({"type": kind, "response": response, "sequence_number": number}))
        });
        let body = Body::from_stream(stream::iter(events).chain(ending).map(Ok::<_, Infallible>));
        plain(200, &[("content-type", "text/event-stream")], body)
    }

    fn has_ended(&self) -> bool {
        self.answer.ending != Ending::Stalled
            && self.answer.held_until.as_ref().is_none_or(CancellationToken::is_cancelled)
    }

    fn now(&self) -> Value {
        let whole = &self.events[self.events.len() - 1]["response"];
        match (self.cancelled.is_cancelled(), self.has_ended()) {
            (true, _) => json!({"id": self.id, "status": "cancelled", "output": [], "usage": whole["usage"]}),
            (_, true) => whole.clone(),
            _ => json!({"id": self.id, "status": "in_progress", "output": [], "usage": null}),
        }
    }
}
