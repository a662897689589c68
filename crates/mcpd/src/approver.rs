//! Bayze's approvals, as DecisionPing's gates.

use std::sync::Arc;
use std::time::Duration;

use bayze::{ApprovalQuestion, Approver, Decision, Settings};
use decisionping::{Client, GateQuestion, GateState, Project};
use mcp_core::async_trait;
use mcp_core::config::Config;

const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(1);

struct Gates {
    project: Arc<dyn Project>,
    expires_in_seconds: u32,
}

pub fn through(project: Arc<dyn Project>, settings: &Settings) -> Arc<dyn Approver> {
    Arc::new(Gates { project, expires_in_seconds: settings.approval().expires_in_seconds })
}

/// The server at `DECISIONPING_URL`, if there is one and a workflow could need it.
pub fn remote(config: &Config, settings: &Settings) -> anyhow::Result<Option<Arc<dyn Approver>>> {
    if !settings.may_need_approval() {
        return Ok(None);
    }
    let client = Client::from_env(&decisionping::Settings::load(config)?)?;
    Ok(client.map(|client| through(Arc::new(client), settings)))
}

#[async_trait]
impl Approver for Gates {
    async fn ask(&self, asked: &ApprovalQuestion) -> Decision {
        self.ask_with_comments(asked).await.0
    }

    async fn ask_with_comments(&self, asked: &ApprovalQuestion) -> (Decision, Vec<String>) {
        let mut question = GateQuestion::new(&asked.fingerprint, &asked.title);
        (question.message, question.expires_in_seconds) =
            (Some(asked.message.clone()), Some(self.expires_in_seconds));
        question.agent = Some(bayze::NAME.to_owned());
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
