//! bcrypt, off the async threads.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use crate::model::{Problem, Result};
use crate::words::phrase;

const MIN_CHARACTERS: usize = 8;
/// bcrypt would ignore the rest, so more is refused.
const MAX_BYTES: usize = 72;
const COST: u32 = 12;

/// Hashes at most two at a time, so that sign-in attempts cannot take all the processors.
pub(super) struct Passwords(Arc<Semaphore>);

impl Default for Passwords {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(2)))
    }
}

impl Passwords {
    pub async fn hash(&self, password: &str) -> Result<String> {
        if password.chars().count() < MIN_CHARACTERS {
            return Err(Problem::invalid(phrase!("password-too-short", min_characters = MIN_CHARACTERS)));
        }
        if password.len() > MAX_BYTES || password.contains('\0') {
            return Err(Problem::invalid(phrase!("password-too-long", max_bytes = MAX_BYTES)));
        }
        let password = password.to_owned();
        self.run(move || bcrypt::hash(password, COST)).await
    }

    /// Takes as long without a `hash` as with one, so that timing does not reveal who has an account.
    pub async fn verify(&self, password: &str, hash: Option<String>) -> Result<bool> {
        let password = password.to_owned();
        self.run(move || match hash {
            Some(hash) => Ok(bcrypt::verify(&password, &hash)? && password.len() <= MAX_BYTES),
            None => bcrypt::hash(password, COST).map(|_| false),
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> bcrypt::BcryptResult<T> + Send + 'static,
    ) -> Result<T> {
        let turn = tokio::time::timeout(Duration::from_secs(10), self.0.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| Problem::rate_limited(phrase!("too-many-sign-ins")))?;
        let done = tokio::task::spawn_blocking(move || (work(), turn).0).await;
        done.ok()
            .and_then(std::result::Result::ok)
            .ok_or(Problem::unavailable(phrase!("password-not-checked")))
    }
}
