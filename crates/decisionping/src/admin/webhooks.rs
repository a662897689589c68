//! A project's webhooks and their log.

use super::Principal;
use crate::directory::roles::Permission;
use crate::directory::webhooks::Event;
use crate::directory::webhooks::Webhook;
use crate::model::{JobId, ProjectId, Result, WebhookId};
use crate::outbox::log::LogEntry;
use crate::words::Cause;
use crate::{delivery, directory};

impl Principal {
    /// Each with what is wrong with it, if anything.
    pub async fn webhooks(&self, project: ProjectId) -> Result<Vec<(Webhook, Option<Cause>)>> {
        let mut webhooks = Vec::new();
        for webhook in self.services.directory.webhooks(self.project(project).await?.id).await? {
            let trouble = self.services.outbox.webhook_trouble(&webhook).await?;
            webhooks.push((webhook, trouble));
        }
        Ok(webhooks)
    }

    pub async fn webhook(&self, id: WebhookId) -> Result<Webhook> {
        self.require(Permission::ManageProjects)?;
        let webhook = self.services.directory.webhook(id).await?;
        self.must_own(webhook.workspace_id, "webhook")?;
        Ok(webhook)
    }

    /// The latest deliveries, newest first.
    pub async fn webhook_log(&self, id: WebhookId) -> Result<Vec<LogEntry>> {
        self.services.outbox.webhook_log(self.webhook(id).await?.id).await
    }

    pub async fn add_webhook(&self, project: ProjectId, url: &str, events: Vec<Event>) -> Result<Webhook> {
        let project = self.project(project).await?;
        let url = self.services.deliveries.webhook_client.vet(url)?;
        change!(self, Permission::ManageProjects, |tx, me| directory::webhooks::insert(
            tx,
            &project,
            &url,
            &events,
            &me.actor()
        )
        .await)
    }

    pub async fn remove_webhook(&self, id: WebhookId) -> Result<Webhook> {
        let webhook = self.webhook(id).await?;
        change!(self, Permission::ManageProjects, |tx, me| {
            delivery::webhooks::remove(tx, &webhook, &me.actor()).await?;
            Ok(webhook)
        })
    }

    /// Returns the webhook that the delivery goes to.
    pub async fn resend(&self, job: JobId) -> Result<Webhook> {
        let webhook = self.webhook(self.services.outbox.webhook_of_delivery(job).await?).await?;
        change!(self, Permission::ManageProjects, |tx, me| {
            delivery::webhooks::resend(tx, &webhook, job, &me.actor()).await?;
            Ok(webhook)
        })
    }
}
