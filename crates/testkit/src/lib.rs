//! Test-only: strict fakes of outside services, and helpers that drive the real binary.
//!
//! Everything here listens and connects on loopback alone, and panics when an expectation fails.
#![allow(clippy::unwrap_used, reason = "a failed expectation should fail the test")]

mod browser;
mod database;
mod locales;
mod mailpit;
mod mcp;
pub mod models;
mod ntfy;
pub mod probe;
mod process;
pub mod receiver;
mod relay;
pub mod slack;
mod stdio;
pub mod telegram;
mod watched;
pub mod workflows;
mod world;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

pub use browser::{Browser, PageReply};
pub use database::Database;
pub use locales::check_locales;
pub use mailpit::Mailpit;
pub use mcp::{Api, outcome};
pub use ntfy::Ntfy;
pub use process::{Output, Process};
pub use relay::Relay;
pub use stdio::StdioClient;
pub use watched::{Served, Watched};
pub use world::{OWNER, PASSWORD, Server, World};

/// How long anything may take before its test fails. Generous: it only ends tests that would hang.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Property-test settings that give the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(20_260_728);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// Asks until there is an answer, for state that announces itself by no event.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let polling = async {
        loop {
            if let Some(found) = probe().await {
                return found;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, polling).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// A free port below the range that outgoing connections take, so it stays free while its server restarts.
/// They are given out in turn, so that two tests do not get the same one before either listens.
pub fn restartable_port() -> u16 {
    static NEXT: LazyLock<AtomicU32> =
        LazyLock::new(|| u32::from(uuid::Uuid::new_v4().as_u128() as u16).into());
    let candidates =
        std::iter::repeat_with(|| 10_000 + (NEXT.fetch_add(1, Ordering::Relaxed) % 20_000) as u16);
    // Bound without listening, since a child that another test is starting keeps the socket for a moment.
    let is_free = |port: &u16| {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], *port).into()).is_ok()
    };
    candidates.take(100).find(is_free).unwrap()
}

pub fn http_client() -> reqwest::Client {
    let client =
        reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
    client.build().unwrap()
}

/// The string in a JSON value.
pub fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

/// Asserts that `actual` has everything that `expected` has. `null` expects a field to be absent.
#[track_caller]
pub fn assert_has(actual: &serde_json::Value, expected: serde_json::Value) {
    use serde_json::Value::{Array, Object};
    fn has(actual: &serde_json::Value, expected: &serde_json::Value) -> bool {
        match (actual, expected) {
            (Object(_), Object(expected)) => expected.iter().all(|(key, value)| has(&actual[key], value)),
            (Array(actual), Array(expected)) => {
                actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| has(a, e))
            }
            _ => actual == expected,
        }
    }
    assert!(has(actual, &expected), "expected {expected}\nin {actual:#}");
}

/// Asserts that text contains a phrase, and shows the text if not.
#[track_caller]
pub fn assert_says(text: impl std::fmt::Display, phrase: &str) {
    assert!(text.to_string().contains(phrase), "expected {phrase:?} in:\n{text}");
}
