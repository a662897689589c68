//! The project that the environment describes.

use std::sync::Arc;

use crate::client::Client;
use crate::decisions::Decisions;
use crate::local_project::{Identity, LocalProject};
use crate::model::error::Result;
use crate::model::{Error, Project};
use crate::settings::{API_KEY_VARIABLE, Settings};

/// The project that the environment describes: on the server at `DECISIONPING_URL`, else in the local
/// database, as the project of `DECISIONPING_API_KEY` or else `default`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Connection {
    pub project: Arc<dyn Project>,
    /// The local service, if it is used. Its [`run`](Decisions::run) must be running.
    pub local: Option<Decisions>,
}

impl Connection {
    pub async fn from_env(settings: &Settings) -> Result<Self> {
        if let Some(client) = Client::from_env(settings)? {
            return Ok(Self { project: Arc::new(client), local: None });
        }
        let identity = identity_from_env(settings)?;
        let decisions = Decisions::open(settings).await?;
        Ok(Self {
            project: Arc::new(LocalProject::new(&decisions.services, identity)),
            local: Some(decisions),
        })
    }
}

pub(crate) fn identity_from_env(settings: &Settings) -> Result<Identity> {
    // The default project may have a laxer policy than the one that the missing key stands for.
    if settings.secrets.is_blank(API_KEY_VARIABLE) {
        return Err(Error::invalid(format!(
            "{API_KEY_VARIABLE} is set but empty. Give it a project's key, or unset it to ask as the project default."
        )));
    }
    Ok(settings.secrets.get(API_KEY_VARIABLE).map_or(Identity::Default, Identity::Key))
}
