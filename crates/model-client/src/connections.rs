//! An HTTP client for each runtime, since a connection is driven by the runtime that opened it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use reqwest::Client;
use reqwest::header::{ACCEPT_ENCODING, HeaderValue};
use tokio::runtime::{Handle, Id};
use tokio::sync::OnceCell;

use crate::{Error, ErrorKind};

/// Nothing tells us that a runtime has ended, so past this many all are forgotten.
const MAX_RUNTIMES: usize = 64;

type OnFirstUse = Arc<OnceCell<Result<Client, Error>>>;

#[derive(Default)]
pub struct Connections(Mutex<HashMap<Id, OnFirstUse>>);

impl Connections {
    pub async fn client(&self) -> Result<Client, Error> {
        let own = {
            let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if clients.len() > MAX_RUNTIMES {
                clients.clear();
            }
            clients.entry(Handle::current().id()).or_default().clone()
        };
        let building = async || tokio::task::spawn_blocking(build).await.map_err(failed);
        own.get_or_try_init(building).await?.clone()
    }
}

/// Blocks, to read the system's certificates.
fn build() -> Result<Client, Error> {
    Client::builder()
        .user_agent(concat!("mcpd/", env!("CARGO_PKG_VERSION")))
        // A redirect would carry the key, in headers that no library knows to strip.
        .redirect(reqwest::redirect::Policy::none())
        .default_headers([(ACCEPT_ENCODING, HeaderValue::from_static("identity"))].into_iter().collect())
        .connect_timeout(Duration::from_secs(15))
        .build()
        .map_err(failed)
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unknown, format!("Cannot set up TLS: {cause}"))
}
