//! A [`Project`] in the local database.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use mcp_core::Caller;
use secrecy::{ExposeSecret, SecretString};

use crate::directory::authentication::Asker;
use crate::files;
use crate::model::Upload;
use crate::model::attachment::with_sha256;
use crate::model::error::Result;
use crate::model::{DEFAULT, Error, Gate, GateQuestion, Notification, Project, Question, Request, RequestId};
use crate::requests::draft::Draft;
use crate::services::Services;
use crate::settings::API_KEY_VARIABLE;

pub struct LocalProject {
    services: Arc<Services>,
    identity: Identity,
}

pub enum Identity {
    Known(Asker),
    /// Checked at each call, so that revoking it works here too.
    Key(SecretString),
    Default,
}

impl LocalProject {
    pub fn new(services: &Arc<Services>, identity: Identity) -> Self {
        Self { services: services.clone(), identity }
    }

    pub fn acting_as(services: &Arc<Services>, caller: &Caller) -> Result<Self> {
        match Asker::of(caller) {
            Some(asker) => Ok(Self::new(services, Identity::Known(asker))),
            None if caller.is_local() => Ok(Self::new(services, Identity::Default)),
            None => Err(Error::Forbidden("This caller is not a DecisionPing project.".into())),
        }
    }

    pub async fn asker(&self) -> Result<Asker> {
        match &self.identity {
            Identity::Known(asker) => Ok(asker.clone()),
            Identity::Default => {
                Ok(Box::pin(self.services.directory.project_named(DEFAULT, DEFAULT)).await?.id.into())
            }
            Identity::Key(key) => {
                let caller = Box::pin(self.services.directory.authenticate(key.expose_secret())).await?;
                caller.as_ref().and_then(Asker::of).ok_or_else(|| refused_key(&self.services, key))
            }
        }
    }
}

/// Why the key in the environment has just failed to authenticate.
pub fn refused_key(services: &Arc<Services>, key: &SecretString) -> Error {
    let reason = services.directory.why_refused(key.expose_secret());
    Error::Unauthorized(reason.unwrap_or_else(|| format!("{API_KEY_VARIABLE} is wrong or has been revoked.")))
}

#[async_trait]
impl Project for LocalProject {
    async fn ask(&self, question: Question) -> Result<Request> {
        let draft = Draft::question(&self.services.files, self.asker().await?, question).await?;
        Ok(self.services.requests.create(draft).await?)
    }

    async fn notify(&self, notification: Notification) -> Result<Request> {
        let draft = Draft::notification(&self.services.files, self.asker().await?, notification).await?;
        Ok(self.services.requests.create(draft).await?)
    }

    async fn get(&self, id: RequestId) -> Result<Request> {
        Ok(self.services.requests.get(self.asker().await?.project, id).await?.into_request())
    }

    async fn find(&self, external_id: &str) -> Result<Request> {
        Ok(self.services.requests.find(self.asker().await?.project, external_id).await?.into_request())
    }

    async fn wait(&self, id: RequestId, timeout: Duration) -> Result<Request> {
        Ok(self.services.requests.wait(self.asker().await?, id, timeout).await?)
    }

    async fn cancel(&self, id: RequestId, reason: Option<String>) -> Result<Request> {
        Ok(self.services.requests.cancel(self.asker().await?.project, id, reason).await?)
    }

    async fn upload(&self, name: &str, content: Vec<u8>) -> Result<Upload> {
        let (project, (sha256, content)) = (self.asker().await?.project, with_sha256(content).await?);
        let incoming = files::Incoming {
            project,
            name: name.into(),
            media_type: None,
            size: Some(content.len() as u64),
            sha256: Some(sha256),
        };
        Ok(self.services.files.upload(incoming, files::whole(content)).await?)
    }

    async fn gate(&self, question: GateQuestion) -> Result<Gate> {
        Ok(self.services.requests.gate(self.asker().await?, question).await?)
    }
}
