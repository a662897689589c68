//! A run as a stream of events, in either API.

use std::convert::Infallible;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{Stream, StreamExt, stream};

use super::{ApiError, Dialect, error};
use crate::engine::live::Update;

/// The stream starts this late at most. A run that fails sooner still gets its true status.
const STATUS_HELD_FOR: Duration = Duration::from_millis(750);
const HEARTBEAT: Duration = Duration::from_secs(5);

pub async fn respond(
    updates: impl Stream<Item = Update> + Send + 'static,
    dialect: impl Dialect,
) -> Result<Response, ApiError> {
    let mut writer = Writer { dialect, sent: String::new() };
    let mut updates = Box::pin(updates.fuse());
    let mut first_events = writer.dialect.opening();
    let before_any_text = async {
        while writer.sent.is_empty()
            && let Some(update) = updates.next().await
        {
            first_events.extend(writer.events(update)?);
        }
        Ok::<_, ApiError>(())
    };
    tokio::time::timeout(STATUS_HELD_FOR, before_any_text).await.unwrap_or(Ok(()))?;
    let later_events = updates.flat_map(move |update| {
        stream::iter(writer.events(update).unwrap_or_else(|failure| writer.dialect.failure(failure)))
    });
    let events = stream::iter(first_events).chain(later_events).map(Ok::<_, Infallible>);
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new().interval(HEARTBEAT)))
        .into_response())
}

struct Writer<D> {
    dialect: D,
    sent: String,
}

impl<D: Dialect> Writer<D> {
    fn events(&mut self, update: Update) -> Result<Vec<Event>, ApiError> {
        Ok(match update {
            Update::Progress(message) => {
                vec![Event::default().comment(format!("[bayze] {}", message.replace(['\r', '\n'], " ")))]
            }
            Update::Text(text) => {
                self.sent += &text;
                self.dialect.text(&text)
            }
            Update::Ended(outcome) => {
                let run = error::succeeded(*outcome, D::SCHEMA_PARAM)?;
                let unsent = run
                    .final_output
                    .as_deref()
                    .unwrap_or_default()
                    .strip_prefix(&self.sent)
                    .ok_or_else(contradicted)?;
                let mut events = if unsent.is_empty() { Vec::new() } else { self.dialect.text(unsent) };
                events.extend(self.dialect.ending(&run));
                events
            }
        })
    }
}

fn contradicted() -> ApiError {
    ApiError::new(
        StatusCode::BAD_GATEWAY,
        "incomplete",
        "The provider's final text differs from what it streamed.",
    )
}
