//! A run as `chat.completion.chunk` events.

use std::convert::Infallible;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{Stream, StreamExt, stream};
use serde_json::{Value, json};

use super::{ApiError, error, reply};
use crate::engine::live::Update;
use crate::{Run, RunId, Time};

/// The stream starts this late at most. A run that fails sooner still gets its true status.
const STATUS_HELD_FOR: Duration = Duration::from_millis(750);
const HEARTBEAT: Duration = Duration::from_secs(5);

pub async fn respond(
    updates: impl Stream<Item = Update> + Send + 'static,
    run_id: RunId,
    model: String,
    include_usage: bool,
) -> Result<Response, ApiError> {
    let mut chunks = Chunks {
        id: reply::id(run_id),
        created: Time::now().second(),
        model,
        include_usage,
        sent: String::new(),
    };
    let mut updates = Box::pin(updates.fuse());
    let mut first_events = vec![chunks.delta(json!({"role": "assistant", "content": ""}))];
    let before_any_text = async {
        while chunks.sent.is_empty()
            && let Some(update) = updates.next().await
        {
            first_events.extend(chunks.events(update)?);
        }
        Ok::<_, ApiError>(())
    };
    tokio::time::timeout(STATUS_HELD_FOR, before_any_text).await.unwrap_or(Ok(()))?;
    let as_event = |failure: ApiError| vec![Event::default().event("error").data(failure.body.to_string())];
    let later_events =
        updates.flat_map(move |update| stream::iter(chunks.events(update).unwrap_or_else(as_event)));
    let events = stream::iter(first_events).chain(later_events).map(Ok::<_, Infallible>);
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new().interval(HEARTBEAT)))
        .into_response())
}

struct Chunks {
    id: String,
    created: i64,
    model: String,
    include_usage: bool,
    sent: String,
}

impl Chunks {
    fn events(&mut self, update: Update) -> Result<Vec<Event>, ApiError> {
        Ok(match update {
            Update::Progress(message) => {
                vec![Event::default().comment(format!("[bayze] {}", message.replace(['\r', '\n'], " ")))]
            }
            Update::Text(text) => {
                self.sent += &text;
                vec![self.delta(json!({"content": text}))]
            }
            Update::Ended(outcome) => self.ending(&error::succeeded(*outcome)?)?,
        })
    }

    fn ending(&self, run: &Run) -> Result<Vec<Event>, ApiError> {
        let contradicted = || {
            ApiError::new(
                StatusCode::BAD_GATEWAY,
                "incomplete",
                "The provider's final text differs from what it streamed.",
            )
        };
        let unsent = run
            .final_output
            .as_deref()
            .unwrap_or_default()
            .strip_prefix(&self.sent)
            .ok_or_else(contradicted)?;
        let mut events = Vec::from_iter((!unsent.is_empty()).then(|| self.delta(json!({"content": unsent}))));
        let last = json!([{"index": 0, "delta": {}, "finish_reason": reply::finish_reason(run)}]);
        events.push(self.chunk(json!({"choices": last, "bayze": reply::extras(run)})));
        if self.include_usage {
            events.push(self.chunk(json!({"choices": [], "usage": reply::usage(run)})));
        }
        events.push(Event::default().data("[DONE]"));
        Ok(events)
    }

    fn delta(&self, delta: Value) -> Event {
        self.chunk(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]}))
    }

    fn chunk(&self, mut chunk: Value) -> Event {
        chunk["id"] = self.id.as_str().into();
        chunk["object"] = "chat.completion.chunk".into();
        chunk["created"] = self.created.into();
        chunk["model"] = self.model.as_str().into();
        Event::default().data(chunk.to_string())
    }
}
