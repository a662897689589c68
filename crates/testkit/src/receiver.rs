//! A webhook receiver.

use std::collections::VecDeque;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};

use crate::{Served, Watched};

#[derive(Debug, Default)]
pub struct Received {
    pub posts: Vec<(HeaderMap, String)>,
    /// Statuses to answer with before 200.
    pub statuses: VecDeque<u16>,
    /// What each reply asks for, in seconds.
    pub retry_after: u32,
}

pub struct Receiver {
    pub served: Served,
    pub state: Watched<Received>,
}

impl Receiver {
    pub async fn start(statuses: &[u16]) -> Self {
        let state = Watched::<Received>::default();
        state.update(|state| state.statuses.extend(statuses));
        let receive = async |State(state): State<Watched<Received>>, headers: HeaderMap, body: String| {
            let retry_after = state.read(|state| state.retry_after.to_string());
            let status = state.update(|state| {
                state.posts.push((headers, body));
                state.statuses.pop_front().unwrap_or(200)
            });
            (
                StatusCode::from_u16(status).unwrap(),
                [("retry-after", retry_after), ("location", "/elsewhere".into())],
            )
        };
        Self { served: Served::start(Router::new().fallback(receive).with_state(state.clone())).await, state }
    }

    pub async fn post(&self, index: usize) -> (HeaderMap, String) {
        self.state.until("a webhook", |state| state.posts.get(index).cloned()).await
    }
}
