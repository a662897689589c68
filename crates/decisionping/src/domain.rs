//! DecisionPing as `mcp-core` mounts it: tools, routes, keys and health.

use std::sync::Arc;

use async_trait::async_trait;
use mcp_core::config::Config;
use mcp_core::http::{AuthUnavailable, Authenticator};
use mcp_core::lifecycle::OpenError;
use mcp_core::{ApprovalRoute, Approver, ApproverSource, Caller, Domain, Gauge, Health};

use crate::approver::approver;
use crate::decisions::Decisions;
use crate::local_project::LocalProject;
use crate::model::DEFAULT;
use crate::{rest, tools, web};

impl Decisions {
    /// The tools, the REST routes and the web app.
    pub fn domain(&self) -> Domain {
        let services = self.services.clone();
        tools::tools_by_caller(Arc::new(move |caller| {
            Ok(Arc::new(LocalProject::acting_as(&services, caller)?))
        }))
        .api(rest::routes(self.clone()))
        .pages(web::routes(self.clone()))
        .not_found(web::not_found())
        .health(self.clone())
    }
}

#[async_trait]
impl Authenticator for Decisions {
    async fn authenticate(&self, credential: &str) -> Result<Option<Caller>, AuthUnavailable> {
        self.services
            .directory
            .authenticate(credential)
            .await
            .map_err(|error| AuthUnavailable(error.to_string()))
    }

    fn explain_refusal(&self, credential: &str) -> Option<String> {
        self.services.directory.why_refused(credential)
    }
}

#[async_trait]
impl Health for Decisions {
    async fn is_ready(&self) -> bool {
        self.services.directory.workspace(DEFAULT).await.is_ok()
    }

    async fn gauges(&self) -> Vec<Gauge> {
        let db = &self.services.db;
        let mut gauges = vec![
            Gauge::new("decisionping_queries", "Queries run since start", db.queries_run() as i64),
            Gauge::new(
                "decisionping_awaited_requests",
                "Requests waited for here",
                db.subscriptions().count() as i64,
            ),
        ];
        if let Ok(queued) = self.services.outbox.count_queued_jobs().await {
            gauges.push(Gauge::new(
                "decisionping_outbox_queued",
                "Messages and webhooks yet to be sent",
                queued,
            ));
        }
        for channel in self.channels.iter().filter(|channel| channel.listener.is_some()) {
            let up = matches!(self.services.outbox.lease(channel.name()).await, Ok(Some(held)) if held.trouble.is_none());
            let gauge =
                Gauge::new("decisionping_bot_up", "Whether some process is listening to the bot", up.into());
            gauges.push(gauge.label("channel", channel.name()));
        }
        gauges
    }
}

#[async_trait]
impl ApproverSource for Decisions {
    async fn approver(
        &self,
        _: &Config,
        route: &ApprovalRoute,
    ) -> Result<Option<Arc<dyn Approver>>, OpenError> {
        let project = self.project(&route.workspace, &route.project).await;
        let project = project
            .map_err(|error| OpenError::Failed(format!("{}: approval.project: {error}", route.agent)))?;
        Ok(Some(approver(project, route)))
    }
}
