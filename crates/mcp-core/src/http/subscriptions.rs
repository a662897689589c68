//! Which resources each session of the handshake era has subscribed to. It subscribes on one connection, and
//! listens on another.

use std::collections::HashMap;
use std::sync::Mutex;

use axum::http::HeaderValue;
use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use crate::source::Interests;
use crate::{Caller, lock};

/// Nothing says when a session ends, so a caller's least recently used one makes room.
const MAX_SESSIONS_OF_A_CALLER: usize = 128;

#[derive(Default)]
pub(super) struct Subscriptions(Mutex<HashMap<String, IndexMap<[u8; 32], Interests>>>);

impl Subscriptions {
    pub fn of(&self, caller: &Caller, session: Option<&HeaderValue>) -> Interests {
        let session = Sha256::digest(session.map_or(&[][..], HeaderValue::as_bytes)).into();
        let mut callers = lock(&self.0);
        let sessions = callers.entry(caller.id().into()).or_default();
        let interests = sessions.shift_remove::<[u8; 32]>(&session).unwrap_or_default();
        if sessions.len() >= MAX_SESSIONS_OF_A_CALLER {
            sessions.shift_remove_index(0);
        }
        sessions.insert(session, interests.clone());
        interests
    }
}
