//! A body that its handler reads as a stream.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::Response;
use futures::{StreamExt, stream};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::body::BODY_TIMEOUT;

/// A client that is still sending sees a reset rather than a refusal, so this much more is read and dropped.
const MAX_DRAINED_BYTES: usize = 64 << 20;
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

struct Incoming {
    data: BodyDataStream,
    /// False while the client waits for `100 Continue`, which the first read sends.
    is_sending: bool,
}

pub(super) async fn with_streamed_body<F: Future<Output = Response>>(
    request: Request,
    respond: impl FnOnce(Request) -> F,
) -> Response {
    let (parts, body) = request.into_parts();
    let incoming =
        Incoming { data: body.into_data_stream(), is_sending: !parts.headers.contains_key(header::EXPECT) };
    let incoming = Arc::new(Mutex::new(incoming));
    let pieces = stream::try_unfold(incoming.clone(), async |incoming| {
        let piece = incoming.lock().await.next().await?;
        io::Result::Ok(piece.map(|piece| (piece, incoming)))
    });
    let response = respond(Request::from_parts(parts, Body::from_stream(pieces))).await;
    if response.status() >= StatusCode::BAD_REQUEST {
        let _ = timeout(DRAIN_TIMEOUT, async { incoming.lock().await.drain().await }).await;
    }
    response
}

impl Incoming {
    async fn next(&mut self) -> io::Result<Option<Bytes>> {
        self.is_sending = true;
        timeout(BODY_TIMEOUT, self.data.next()).await?.transpose().map_err(io::Error::other)
    }

    async fn drain(&mut self) {
        let mut size = 0;
        while self.is_sending
            && size < MAX_DRAINED_BYTES
            && let Ok(Some(piece)) = self.next().await
        {
            size += piece.len();
        }
    }
}
