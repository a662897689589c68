//! An approver that is found when it is first needed, so that an allowed call opens no database.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::config::Config;
use mcp_core::{ApprovalQuestion, ApprovalRoute, Approver, ApproverSource, Decision, Outcome, async_trait};
use tokio::sync::OnceCell;

pub struct LazyApprover {
    source: Option<Arc<dyn ApproverSource>>,
    config: Config,
    route: ApprovalRoute,
    found: OnceCell<Arc<dyn Approver>>,
}

impl LazyApprover {
    pub fn new(source: Option<Arc<dyn ApproverSource>>, config: &Config, route: ApprovalRoute) -> Self {
        Self { source, config: config.clone(), route, found: OnceCell::new() }
    }

    /// A failure is not remembered, so the next call tries again.
    async fn find(&self) -> Result<&Arc<dyn Approver>, String> {
        let nobody = || "Set DECISIONPING_URL and DECISIONPING_API_KEY.".to_owned();
        let find = async || {
            let found = self.source.as_ref().ok_or_else(nobody)?.approver(&self.config, &self.route).await;
            found.map_err(|error| error.to_string())?.ok_or_else(nobody)
        };
        self.found.get_or_try_init(find).await
    }
}

#[async_trait]
impl Approver for LazyApprover {
    async fn ask(&self, question: &ApprovalQuestion) -> Decision {
        self.ask_in_full(question).await.decision
    }

    async fn ask_in_full(&self, question: &ApprovalQuestion) -> Outcome {
        match self.find().await {
            Ok(approver) => approver.ask_in_full(question).await,
            Err(remedy) => Outcome::new(Decision::Unavailable { remedy }),
        }
    }

    async fn wait(&self, request_id: &str, limit: Duration) {
        if let Some(approver) = self.found.get() {
            approver.wait(request_id, limit).await;
        }
    }

    async fn withdraw(&self, request_id: &str) {
        if let Some(approver) = self.found.get() {
            approver.withdraw(request_id).await;
        }
    }
}
