//! Reading a request's body, within a limit for each and a total for all.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::Refusal;
use crate::json;

pub(super) const MAX_BODY_BYTES: usize = 1 << 20;
/// A client that is still sending sees a reset rather than the 413, so this much more is read and dropped.
const MAX_DRAINED_BYTES: usize = 15 << 20;
pub(super) const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// For all large bodies, and for those of one caller. Everyone who sends a form counts as one caller.
pub(super) const TOTAL_BYTES: usize = 128 << 20;
pub(super) const BYTES_PER_CALLER: usize = 32 << 20;
/// A body that is declared to be this small needs no room, so a person's answer never waits for any. Like the
/// buffer for its headers, it is part of what a connection costs.
const SMALL_BYTES: usize = 40 << 10;
/// The same for one whose size is not declared.
const SMALL_UNDECLARED_BYTES: usize = 4 << 10;
const ROOM_TIMEOUT: Duration = Duration::from_secs(10);

/// The caller's share of memory, and the total.
pub(super) type Room = [Arc<Semaphore>; 2];

pub(super) type Reserved = [OwnedSemaphorePermit; 2];

/// The room is taken for as long as the bytes are in memory.
struct Kept {
    bytes: Vec<u8>,
    room: Option<Reserved>,
}

impl AsRef<[u8]> for Kept {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub(super) async fn read(mut body: Body, limit: usize, room: impl Fn() -> Room) -> Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("The body is over the limit of {} MiB.", limit >> 20),
        )
    };
    let declared = body.size_hint().exact().map(|size| usize::try_from(size).unwrap_or(usize::MAX));
    let (mut kept, mut size) = (Kept { bytes: Vec::new(), room: None }, 0);
    match declared {
        Some(size) if size > limit + MAX_DRAINED_BYTES => return Err(too_large()),
        Some(size) if (SMALL_BYTES..=limit).contains(&size) => {
            kept.room = Some(Box::pin(reserve(room(), size)).await?)
        }
        _ => {}
    }
    let reading = async {
        while size <= limit + MAX_DRAINED_BYTES
            && let Some(frame) = body.frame().await
        {
            let cut_off =
                |_| Refusal::new(StatusCode::BAD_REQUEST, "invalid_arguments", "The body was cut off.");
            let data = frame.map_err(cut_off)?.into_data().unwrap_or_default();
            size += data.len();
            let needed = if size > MAX_BODY_BYTES { limit } else { MAX_BODY_BYTES.min(limit) };
            let held = kept.room.as_ref().map_or(0, |[own, _]| own.num_permits());
            if declared.is_none() && size > SMALL_UNDECLARED_BYTES && held < needed {
                // Given back first, so that two bodies never wait for each other's.
                kept.room = None;
                kept.room = Some(Box::pin(reserve(room(), needed)).await?);
            }
            if declared.unwrap_or(size) <= limit {
                kept.bytes.reserve_exact(declared.unwrap_or_default().saturating_sub(kept.bytes.len()));
                kept.bytes.extend_from_slice(&data);
            }
        }
        Ok(())
    };
    match timeout(BODY_TIMEOUT, reading).await {
        _ if declared.unwrap_or(size) > limit => Err(too_large()),
        Ok(outcome) => outcome.map(|()| kept.into_bytes()),
        Err(_) => {
            Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "timeout", "The body did not arrive in 30 s."))
        }
    }
}

impl Kept {
    fn into_bytes(mut self) -> Bytes {
        for permit in self.room.iter_mut().flatten() {
            drop(permit.split(permit.num_permits().saturating_sub(self.bytes.len())));
        }
        Bytes::from_owner(self)
    }
}

pub(super) async fn reserve([own, total]: Room, bytes: usize) -> Result<Reserved, Refusal> {
    let taking = async {
        Some([
            own.acquire_many_owned(bytes as u32).await.ok()?,
            total.acquire_many_owned(bytes as u32).await.ok()?,
        ])
    };
    timeout(ROOM_TIMEOUT, taking).await.ok().flatten().ok_or_else(|| {
        Refusal::new(
            StatusCode::TOO_MANY_REQUESTS,
            "rate_limited",
            "Too many large bodies are being sent. Try again shortly.",
        )
    })
}

/// Refuses JSON that would take many times its size once parsed.
pub(super) fn check_values(body: &[u8]) -> Result<(), Refusal> {
    let refusal = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("The body holds over {} JSON values.", json::MAX_VALUES),
        )
    };
    if json::has_too_many_values(body) { Err(refusal()) } else { Ok(()) }
}
