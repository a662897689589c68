//! Other domains' approvals, from the local database.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use mcp_core::config::Config;
use mcp_core::lifecycle::OpenError;
use mcp_core::{ApprovalRoute, Approver, ApproverSource, CancellationToken, lock};
use tokio::sync::OnceCell;
use tokio::task::JoinHandle;

use crate::approver::{RemoteApprovers, approver, approver_with_pages};
use crate::connection::identity_from_env;
use crate::decisions::Decisions;
use crate::local_project::LocalProject;
use crate::model::DEFAULT;
use crate::settings::Settings;

#[async_trait]
impl ApproverSource for Decisions {
    async fn approver(
        &self,
        config: &Config,
        route: &ApprovalRoute,
    ) -> Result<Option<Arc<dyn Approver>>, OpenError> {
        // The project of a key may have a stricter policy than the default one.
        if route.is_essential && route.workspace == DEFAULT && route.project == DEFAULT {
            let identity = identity_from_env(&Settings::load(config)?)?;
            return Ok(Some(approver(Arc::new(LocalProject::new(&self.services, identity)), route)));
        }
        let key = if route.is_essential { "project" } else { "approval.project" };
        let project = self.project(&route.workspace, &route.project).await;
        let project =
            project.map_err(|error| OpenError::Failed(format!("{}: {key}: {error}", route.agent)))?;
        Ok(Some(approver_with_pages(project, route, Some(String::new()))))
    }
}

/// [`RemoteApprovers`], but with no server an essential route opens the local database. Its chats are then
/// served until [`close`](ApproverSource::close).
#[derive(Default)]
pub struct ConfiguredApprovers {
    local: OnceCell<Decisions>,
    background: Mutex<Option<JoinHandle<()>>>,
    stop: CancellationToken,
}

#[async_trait]
impl ApproverSource for ConfiguredApprovers {
    async fn approver(
        &self,
        config: &Config,
        route: &ApprovalRoute,
    ) -> Result<Option<Arc<dyn Approver>>, OpenError> {
        let remote = RemoteApprovers::find(config, route)?;
        if remote.is_some() || !route.is_essential {
            return Ok(remote);
        }
        let open = async || {
            let decisions = Decisions::open(&Settings::load(config)?).await?;
            *lock(&self.background) = Some(tokio::spawn(decisions.clone().run(self.stop.clone())));
            Ok::<_, OpenError>(decisions)
        };
        self.local.get_or_try_init(open).await?.approver(config, route).await
    }

    async fn close(&self) {
        self.stop.cancel();
        let background = lock(&self.background).take();
        if let Some(background) = background {
            let _ = background.await;
        }
    }
}
