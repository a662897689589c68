//! Other domains' approvals, as gates.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use mcp_core::config::Config;
use mcp_core::lifecycle::OpenError;
use mcp_core::{ApprovalQuestion, ApprovalRoute, Approver, ApproverSource, Decision};

use crate::client::Client;
use crate::model::{GateQuestion, GateState, Project};
use crate::settings::Settings;

const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(1);

/// An [`Approver`] that asks `project`'s people. Each yes works once.
pub fn approver(project: Arc<dyn Project>, route: &ApprovalRoute) -> Arc<dyn Approver> {
    Arc::new(Gates { project, route: route.clone() })
}

/// Approvals by the server at `DECISIONPING_URL`, as the project of `DECISIONPING_API_KEY`.
pub struct RemoteApprovers;

impl RemoteApprovers {
    /// `None` if the URL is not set.
    pub fn find(config: &Config, route: &ApprovalRoute) -> Result<Option<Arc<dyn Approver>>, OpenError> {
        Ok(Client::from_env(&Settings::load(config)?)?.map(|client| approver(Arc::new(client), route)))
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
}

#[async_trait]
impl Approver for Gates {
    async fn ask(&self, asked: &ApprovalQuestion) -> Decision {
        self.ask_with_comments(asked).await.0
    }

    async fn ask_with_comments(&self, asked: &ApprovalQuestion) -> (Decision, Vec<String>) {
        let mut question = GateQuestion::new(&asked.fingerprint, &asked.title);
        question.message = Some(asked.message.clone());
        question.expires_in_seconds = Some(self.route.expires_in_seconds);
        question.agent = Some(self.route.agent.to_owned());
        let gate = match self.project.gate(question).await {
            Ok(gate) => gate,
            Err(error) => {
                let remedy = format!("Repeat the call once the operator has mended DecisionPing: {error}");
                return (Decision::Unavailable { remedy }, Vec::new());
            }
        };
        let request_id = gate.request_id.to_string();
        let decision = match gate.state {
            GateState::Granted => Decision::Granted,
            GateState::Pending => Decision::Pending { request_id },
            _ => Decision::Denied { request_id: Some(request_id) },
        };
        let comments =
            gate.comments.into_iter().map(|by| format!("{}: {}", by.name, by.text.unwrap_or_default()));
        (decision, comments.collect())
    }

    async fn wait(&self, request_id: &str, limit: Duration) {
        let waited = async { self.project.wait(request_id.parse().ok()?, limit).await.ok() };
        if waited.await.is_none() {
            tokio::time::sleep(limit.min(PAUSE_AFTER_FAULT)).await;
        }
    }
}
