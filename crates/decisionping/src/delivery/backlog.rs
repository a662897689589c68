//! Giving a chat the pending requests that it has missed.

use storage::{Json, Tx, sql};

use crate::audit::RequestIds;
use crate::directory::approvers::Addressees;
use crate::directory::approvers::Approvers;
use crate::directory::chats::Chat;
use crate::directory::policy::Policy;
use crate::model::{Result, WorkspaceId};
use crate::outbox::jobs::{self, NewJob};
use crate::outbox::queues::Lane;

/// How many pending requests a newly linked chat is sent, newest first.
const MAX_BACKLOG: u32 = 1000;

/// Gives a chat the pending requests that it has missed.
pub(super) async fn send_pending(tx: &mut Tx, chat: &Chat) -> Result<()> {
    sql!(
        "UPDATE dp_outbox SET status = 'queued', attempts = 0, error = NULL, due_at = $2, finished_at = NULL, lane = $3
         WHERE destination = $1 AND purpose = 'deliver' AND status IN ('failed', 'skipped')
         AND EXISTS (SELECT 1 FROM dp_requests r WHERE r.id = request_id AND r.status = 'pending')",
        chat.id, tx.now, Lane::Repeat
    )
    .run(tx)
    .await?;
    send_never_sent(tx, chat).await
}

/// After a change of approvers, gives each private chat the pending requests that its person may now answer.
pub async fn send_missed(tx: &mut Tx, workspace: WorkspaceId) -> Result<()> {
    for chat in Chat::linked(tx, workspace).await?.iter().filter(|chat| chat.person_id.is_some()) {
        send_never_sent(tx, chat).await?;
    }
    Ok(())
}

async fn send_never_sent(tx: &mut Tx, chat: &Chat) -> Result<()> {
    let ids = RequestIds::COLUMNS;
    type Timing = (Option<i64>, Option<Json<Addressees>>);
    let missed: Vec<(RequestIds, Json<Policy>, Approvers, Timing)> = sql!(
        "SELECT {ids}, r.policy, p.approvers, escalate_at, r.addressees FROM dp_requests r JOIN dp_projects p ON p.id = r.project_id
         WHERE r.workspace_id = $1 AND status = 'pending'
         AND NOT EXISTS (SELECT 1 FROM dp_outbox WHERE request_id = r.id AND destination = $2) ORDER BY r.id DESC LIMIT {MAX_BACKLOG}",
        chat.workspace_id,
        chat.id).readable(tx)
    .await?;
    let due = missed.into_iter().rev().filter(|(_, policy, approvers, (escalate_at, addressees))| {
        let is_escalated = escalate_at.is_none() && policy.escalate_to.contains(&chat.id);
        (policy.sends_first_to(chat, approvers) || is_escalated) && Addressees::admit_chat(addressees, chat)
    });
    let jobs = due.map(|(request, ..)| NewJob::deliver(request, chat, Lane::Repeat)).collect();
    jobs::enqueue(tx, jobs).await
}
