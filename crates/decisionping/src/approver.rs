//! Other domains' approvals, as gates.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use mcp_core::config::Config;
use mcp_core::lifecycle::OpenError;
use mcp_core::{
    ApprovalQuestion, ApprovalRoute, Approver, ApproverSource, Decision, Ending, Notice, Outcome, Prompt,
};
use serde_json::Value;

use crate::client::Client;
use crate::model::attachment::off_thread;
use crate::model::error::Result;
use crate::model::{
    Attachment, Error, Field, FieldKind, Gate, GateQuestion, GateState, Notification, Project, Status,
};
use crate::settings::Settings;

const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(1);

/// An [`Approver`] that asks `project`'s people. Each yes works once.
pub fn approver(project: Arc<dyn Project>, route: &ApprovalRoute) -> Arc<dyn Approver> {
    approver_with_pages(project, route, None)
}

/// `site` is where the web app is: a URL without a final slash, or empty for this server.
pub(crate) fn approver_with_pages(
    project: Arc<dyn Project>,
    route: &ApprovalRoute,
    site: Option<String>,
) -> Arc<dyn Approver> {
    Arc::new(Gates { project, route: route.clone(), site })
}

/// Approvals by the server at `DECISIONPING_URL`, as the project of `DECISIONPING_API_KEY`.
pub struct RemoteApprovers;

impl RemoteApprovers {
    /// `None` if the URL is not set.
    pub fn find(config: &Config, route: &ApprovalRoute) -> Result<Option<Arc<dyn Approver>>, OpenError> {
        Ok(Client::from_env(&Settings::load(config)?)?.map(|client| {
            let site = client.site();
            approver_with_pages(Arc::new(client), route, Some(site))
        }))
    }
}

#[async_trait]
impl ApproverSource for RemoteApprovers {
    async fn approver(
        &self,
        config: &Config,
        route: &ApprovalRoute,
    ) -> Result<Option<Arc<dyn Approver>>, OpenError> {
        Self::find(config, route)
    }
}

struct Gates {
    project: Arc<dyn Project>,
    route: ApprovalRoute,
    site: Option<String>,
}

impl Gates {
    async fn open(&self, asked: &ApprovalQuestion) -> Result<Gate> {
        let mut question = GateQuestion::new(&asked.fingerprint, &asked.title);
        question.message = Some(asked.message.clone());
        question.expires_in_seconds = Some(self.route.expires_in_seconds);
        question.agent = Some(self.route.agent.to_owned());
        question.fields = asked.prompts.iter().enumerate().map(field).collect();
        if !asked.attachments.is_empty() {
            let files = asked.attachments.clone();
            let encode = move || files.iter().map(|(name, bytes)| Attachment::bytes(name, bytes)).collect();
            question.attachments = off_thread(encode).await?;
        }
        self.project.gate(question).await
    }
}

fn field_id(index: usize) -> String {
    (index + 1).to_string()
}

fn field((index, prompt): (usize, &Prompt)) -> Field {
    let kind = if prompt.options.is_empty() { FieldKind::Text } else { FieldKind::Select };
    Field {
        options: prompt.options.clone(),
        required: true,
        ..Field::new(field_id(index), &prompt.label, kind)
    }
}

#[async_trait]
impl Approver for Gates {
    async fn ask(&self, asked: &ApprovalQuestion) -> Decision {
        self.ask_in_full(asked).await.decision
    }

    async fn ask_in_full(&self, asked: &ApprovalQuestion) -> Outcome {
        let gate = match self.open(asked).await {
            Ok(gate) => gate,
            Err(error) => {
                let remedy = match error {
                    Error::Invalid(_) => format!("DecisionPing cannot show it: {error}"),
                    _ => format!("Repeat the call once the operator has mended DecisionPing: {error}"),
                };
                return Outcome::new(Decision::Unavailable { remedy });
            }
        };
        let request_id = gate.request_id.to_string();
        let mut outcome = Outcome::new(match gate.state {
            GateState::Granted => Decision::Granted,
            GateState::Pending => Decision::Pending { request_id },
            _ => Decision::Denied { request_id: Some(request_id) },
        });
        outcome.request_id = Some(gate.request_id.to_string());
        if matches!(outcome.decision, Decision::Denied { .. }) {
            outcome.ending =
                self.project.get(gate.request_id).await.ok().map(|request| match request.status {
                    Status::Expired => Ending::Expired,
                    Status::Cancelled => Ending::Cancelled,
                    _ => Ending::Rejected,
                });
        }
        let comments =
            gate.comments.into_iter().map(|by| format!("{}: {}", by.name, by.text.unwrap_or_default()));
        outcome.comments = comments.collect();
        if let Some(values) = gate.values {
            let answer =
                |index| values.get(&field_id(index)).and_then(Value::as_str).unwrap_or_default().to_owned();
            outcome.answers = (0..asked.prompts.len()).map(answer).collect();
        }
        outcome
    }

    async fn notify(&self, notice: &Notice) -> Result<(), String> {
        let mut notification = Notification::new(&notice.title);
        notification.message = Some(notice.message.clone());
        notification.external_id = Some(notice.key.clone());
        notification.agent = Some(self.route.agent.to_owned());
        match self.project.notify(notification).await {
            // Another process has sent it, with the figures of another moment.
            Ok(_) | Err(Error::Conflict { .. }) => Ok(()),
            Err(error) => Err(error.to_string()),
        }
    }

    fn page_of(&self, request_id: &str) -> Option<String> {
        Some(format!("{}/requests/{request_id}", self.site.as_ref()?))
    }

    async fn withdraw(&self, request_id: &str) {
        if let Ok(id) = request_id.parse() {
            let _ = self.project.cancel(id, Some("The action is no longer wanted.".into())).await;
        }
    }

    async fn wait(&self, request_id: &str, limit: Duration) {
        let waited = async { self.project.wait(request_id.parse().ok()?, limit).await.ok() };
        if waited.await.is_none() {
            tokio::time::sleep(limit.min(PAUSE_AFTER_FAULT)).await;
        }
    }
}
