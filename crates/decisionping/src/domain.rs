//! DecisionPing as `mcp-core` mounts it: tools, routes, keys and health.

use std::sync::Arc;

use async_trait::async_trait;
use mcp_core::http::{AuthUnavailable, Authenticator};
use mcp_core::{Caller, Domain};

use crate::decisions::Decisions;
use crate::local_project::LocalProject;
use crate::telemetry::Meters;
use crate::{rest, tools, web};

impl Decisions {
    /// The tools, the REST routes and the web app.
    pub fn domain(&self) -> Domain {
        let (services, meters) = (self.services.clone(), self.services.db.companion::<Meters>());
        tools::tools_by_caller(Arc::new(move |caller| {
            Ok(Arc::new(LocalProject::acting_as(&services, caller)?))
        }))
        .api(rest::routes(self.clone()))
        .transfers(rest::transfers(self.clone()))
        .pages(web::routes(self.clone()))
        .not_found(web::not_found())
        .health(self.clone())
        .counters(&meters.asked)
        .counters(&meters.outcomes)
        .counters(&meters.attempts)
        .histogram(&meters.answer_seconds)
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
