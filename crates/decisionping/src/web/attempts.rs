//! Limits on password attempts that a stranger cannot use to lock the real person out.

use std::num::NonZeroU32;

use axum::http::HeaderMap;
use axum::response::Response;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use mcp_core::http::Site;
use web_ui::SessionCookie;

use super::App;
use crate::directory::tokens::hash;
use crate::model::{Problem, Result};
use crate::words::phrase;

/// Shows that a browser has signed in to an account before. It signs nobody in.
const DEVICE: SessionCookie =
    SessionCookie { name: "decisionping_device", path: "", lifetime_seconds: 365 * 86_400 };
const KEYS_BEFORE_CLEANING: usize = 10_000;

/// An account is an e-mail address, known or not.
pub struct Attempts {
    by_client: Limiter,
    by_client_and_account: Limiter,
    /// Against guessing from many addresses.
    by_account: Limiter,
    /// For an account's own browsers, once strangers have used up the others.
    by_known_device: Limiter,
}

impl Default for Attempts {
    fn default() -> Self {
        Self {
            by_client: Limiter::per_minute(20, 30),
            by_client_and_account: Limiter::per_minute(2, 10),
            by_account: Limiter::per_minute(6, 60),
            by_known_device: Limiter::per_minute(2, 10),
        }
    }
}

struct Limiter(DefaultKeyedRateLimiter<String>);

impl Limiter {
    fn per_minute(rate: u32, burst: u32) -> Self {
        let positive = |number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN);
        Self(RateLimiter::keyed(Quota::per_minute(positive(rate)).allow_burst(positive(burst))))
    }

    fn admits(&self, key: String) -> bool {
        if self.0.len() > KEYS_BEFORE_CLEANING {
            self.0.retain_recent();
        }
        self.0.check_key(&key).is_ok()
    }
}

impl App {
    pub(super) async fn count_attempt(&self, site: &Site, headers: &HeaderMap, email: &str) -> Result<()> {
        let (limits, account) = (&self.attempts, hash(&email.trim().to_lowercase()));
        let client = site.client.map(|address| address.to_string()).unwrap_or_default();
        if limits.by_client.admits(client.clone())
            && limits.by_client_and_account.admits(format!("{client} {account}"))
            && limits.by_account.admits(account.clone())
        {
            return Ok(());
        }
        if let Some(shown) = DEVICE.read(headers)
            && self
                .services
                .directory
                .device_mark(email)
                .await?
                .is_some_and(|mark| hash(&mark) == hash(shown))
            && limits.by_known_device.admits(account)
        {
            return Ok(());
        }
        Err(Problem::rate_limited(phrase!("too-many-attempts")))
    }

    /// Marks the browser as one that has known this account's password.
    pub(super) async fn remember_device(&self, site: &Site, email: &str, response: Response) -> Response {
        match self.services.directory.device_mark(email).await {
            Ok(Some(mark)) => DEVICE.write(site, Some(&mark), response),
            _ => response,
        }
    }
}
