//! A person's yes before an action, for domains that need one but must not know who asks the person.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use money::Amount;

use crate::config::Config;
use crate::lifecycle::OpenError;

/// Someone who can put an action to a person.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Asks, or looks at what became of asking before. One yes gives `Granted` once, for that fingerprint.
    async fn ask(&self, question: &ApprovalQuestion) -> Decision;

    /// [`ask`](Self::ask), with what people wrote beside their answers, for the action's caller to read.
    async fn ask_with_comments(&self, question: &ApprovalQuestion) -> (Decision, Vec<String>) {
        (self.ask(question).await, Vec::new())
    }

    /// Returns when a pending request may have been settled, or after `limit`.
    async fn wait(&self, _request_id: &str, limit: Duration) {
        tokio::time::sleep(limit).await;
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApprovalQuestion {
    /// Identifies the action: it differs if the caller does, or anything that the action would do.
    pub fingerprint: String,
    pub title: String,
    pub message: String,
    /// The most that the action can cost, if that is known.
    pub estimate: Option<Amount>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Decision {
    Granted,
    /// Refused, expired or withdrawn.
    Denied {
        request_id: Option<String>,
    },
    Pending {
        request_id: String,
    },
    /// Nobody could be asked; `remedy` is a sentence on what would mend that.
    Unavailable {
        remedy: String,
    },
}

impl ApprovalQuestion {
    pub fn new(fingerprint: impl Into<String>, title: impl Into<String>, message: impl Into<String>) -> Self {
        Self { fingerprint: fingerprint.into(), title: title.into(), message: message.into(), estimate: None }
    }
}

/// Who asks for approvals, and of whom.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApprovalRoute {
    /// The asking domain's name, which people are shown.
    pub agent: &'static str,
    /// With `project`, whose people are asked, unless a key decides that.
    pub workspace: String,
    pub project: String,
    /// How long a person has to answer.
    pub expires_in_seconds: u32,
}

impl ApprovalRoute {
    pub fn new(agent: &'static str, workspace: &str, project: &str, expires_in_seconds: u32) -> Self {
        Self { agent, workspace: workspace.into(), project: project.into(), expires_in_seconds }
    }
}

/// Gives domains their approvers.
#[async_trait]
pub trait ApproverSource: Send + Sync {
    /// `None` if nobody can be asked with this configuration.
    async fn approver(
        &self,
        config: &Config,
        route: &ApprovalRoute,
    ) -> Result<Option<Arc<dyn Approver>>, OpenError>;
}
