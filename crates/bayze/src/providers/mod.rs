//! One attempt at one provider.

mod mock;

use model_client::{Client, Completion, Endpoint, Error, ErrorKind, Event, Request};

use crate::settings::{BILLING_URL, Provider, SIGN_UP_URL};
use crate::{Mode, Settings};

/// A provider whose key has been found.
pub struct ProviderClient {
    /// None for a mock.
    pub endpoint: Option<Endpoint>,
    mode: Mode,
}

impl ProviderClient {
    pub fn open(provider: &Provider, settings: &Settings) -> Result<Self, Error> {
        let mut opened = Self { endpoint: None, mode: provider.mode };
        if let (Some((format, url)), Some(reference)) = (provider.address(), &provider.api_key_ref) {
            let unusable =
                |cause| opened.advise(Error::new(ErrorKind::Auth, format!("{cause}, so nothing was sent.")));
            let mut endpoint = Endpoint::new(format, url, Some(settings.key(reference).map_err(unusable)?));
            endpoint.quirks = provider.quirks.clone();
            opened.endpoint = Some(endpoint);
        }
        Ok(opened)
    }

    pub async fn attempt(
        &self,
        client: &Client,
        request: &Request,
        listener: &mut (dyn FnMut(Event<'_>) + Send),
    ) -> Result<Completion, Error> {
        match &self.endpoint {
            Some(endpoint) => {
                client.attempt(endpoint, request, listener).await.map_err(|error| self.advise(error))
            }
            None => Box::pin(mock::answer(request)).await,
        }
    }

    /// Tells a user of the Bayze API where to mend it.
    pub fn advise(&self, mut error: Error) -> Error {
        match (self.mode, error.kind) {
            (Mode::BayzeApi, ErrorKind::Auth) => error.message += &format!(" Get a key at {SIGN_UP_URL}"),
            (Mode::BayzeApi, ErrorKind::InsufficientBalance) => {
                error.message += &format!(" Top up at {BILLING_URL}")
            }
            _ => {}
        }
        error
    }
}
