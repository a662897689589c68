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

    /// [`ask`](Self::ask), with all else that the answer holds.
    async fn ask_in_full(&self, question: &ApprovalQuestion) -> Outcome {
        Outcome::new(self.ask(question).await)
    }

    /// Tells the same people something that needs no answer, or says why it could not.
    async fn notify(&self, _notice: &Notice) -> Result<(), String> {
        Ok(())
    }

    /// The page on which a person answers a request, if that is known: a URL, or a path on this server.
    fn page_of(&self, _request_id: &str) -> Option<String> {
        None
    }

    /// Takes back a pending request, whose action is no longer wanted.
    async fn withdraw(&self, _request_id: &str) {}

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
    /// Evidence: each file's name and content.
    pub attachments: Vec<(String, Arc<[u8]>)>,
    /// What the person must answer in order to approve.
    pub prompts: Vec<Prompt>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Notice {
    /// People get one notice for a key, however often it is sent.
    pub key: String,
    pub title: String,
    pub message: String,
}

impl Notice {
    pub fn new(key: impl Into<String>, title: impl Into<String>, message: impl Into<String>) -> Self {
        Self { key: key.into(), title: title.into(), message: message.into() }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prompt {
    pub label: String,
    /// With none, the answer is any text.
    pub options: Vec<String>,
}

impl Prompt {
    pub fn new(label: impl Into<String>, options: Vec<String>) -> Self {
        Self { label: label.into(), options }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    pub decision: Decision,
    /// What people wrote beside their answers, each after its writer's name.
    pub comments: Vec<String>,
    /// With `Granted`, the answer to each of the question's prompts.
    pub answers: Vec<String>,
    /// With `Denied`, why, if that is known.
    pub ending: Option<Ending>,
    /// The question that was decided, if the approver has ids.
    pub request_id: Option<String>,
}

impl Outcome {
    pub fn new(decision: Decision) -> Self {
        Self { decision, comments: Vec::new(), answers: Vec::new(), ending: None, request_id: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    Rejected,
    Expired,
    Cancelled,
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
        Self {
            fingerprint: fingerprint.into(),
            title: title.into(),
            message: message.into(),
            estimate: None,
            attachments: Vec::new(),
            prompts: Vec::new(),
        }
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
    /// The domain cannot work without approvals. It asks whom DecisionPing's own commands would: a server if
    /// one is named, and else the local database.
    pub is_essential: bool,
}

impl ApprovalRoute {
    pub fn new(agent: &'static str, workspace: &str, project: &str, expires_in_seconds: u32) -> Self {
        Self {
            agent,
            workspace: workspace.into(),
            project: project.into(),
            expires_in_seconds,
            is_essential: false,
        }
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

    /// Winds up whatever it started for its approvers, such as the sending of their last messages.
    async fn close(&self) {}
}
