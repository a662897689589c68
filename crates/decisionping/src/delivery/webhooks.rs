//! What becomes of a webhook's deliveries when it is removed, disabled or asked to send one again.

use storage::{Tx, sql};

use crate::audit::{self, Action, Actor};
use crate::directory::webhooks::Webhook;
use crate::model::{DeliveryStatus, JobId, Result, WebhookId};
use crate::outbox::queues::Lane;
use crate::outbox::{jobs, leases};
use crate::words::{Cause, phrase};

pub async fn remove(tx: &mut Tx, webhook: &Webhook, actor: &Actor) -> Result<()> {
    jobs::abandon(
        tx,
        &webhook.id.to_string(),
        DeliveryStatus::Skipped,
        &phrase!("delivery-webhook-removed").into(),
    )
    .await?;
    sql!("DELETE FROM dp_webhooks WHERE id = $1", webhook.id).run(tx).await?;
    audit::record_admin(tx, webhook.workspace_id, Action::WebhookRemoved, actor, &webhook.host()).await
}

pub(super) async fn disable(tx: &mut Tx, webhook: &Webhook, reason: &Cause) -> Result<()> {
    sql!(
        "UPDATE dp_webhooks SET disabled_reason = $2, disabled_phrase = $3 WHERE id = $1",
        webhook.id,
        reason.english,
        reason.data()
    )
    .run(tx)
    .await?;
    jobs::abandon(tx, &webhook.id.to_string(), DeliveryStatus::Failed, reason).await?;
    audit::record_admin(tx, webhook.workspace_id, Action::WebhookDisabled, &Actor::system(), &webhook.host())
        .await
}

/// Sends a delivery again now, under the same id, and enables its webhook if that was disabled.
pub async fn resend(tx: &mut Tx, webhook: &Webhook, delivery: JobId, actor: &Actor) -> Result<()> {
    let enabled =
        sql!("UPDATE dp_webhooks SET disabled_reason = NULL WHERE id = $1 RETURNING id", webhook.id);
    enabled.one::<WebhookId>(tx, "webhook").await?;
    sql!(
        "UPDATE dp_outbox SET status = 'queued', attempts = 0, due_at = $3, wait_ms = 0, finished_at = NULL WHERE id = $1 AND destination = $2",
        delivery,
        webhook.id,
        tx.now
    )
    .run(tx)
    .await?;
    leases::end_rest(tx, &webhook.id.to_string()).await?;
    audit::record_admin(tx, webhook.workspace_id, Action::WebhookResent, actor, &webhook.host()).await
}

/// A receiver that hangs takes few attempts a minute, so its queue would grow without end.
pub(super) async fn give_up_on_backlog(tx: &mut Tx, webhook: &Webhook) -> Result<()> {
    const THREE_DAYS_MS: i64 = 3 * 86_400_000;
    let cause = Cause::from(phrase!("delivery-far-behind"));
    Ok(sql!(
        "UPDATE dp_outbox SET status = 'failed', error = $5, error_phrase = $6, finished_at = $4
         WHERE id IN (SELECT id FROM dp_outbox WHERE status = 'queued' AND destination = $1 AND project_id = $2
             AND lane = $3 AND due_at < $4 - {THREE_DAYS_MS} LIMIT 1000)",
        webhook.id, webhook.project_id, Lane::Notification, tx.now, cause.english, cause.data()
    ).run(tx).await?)
}
