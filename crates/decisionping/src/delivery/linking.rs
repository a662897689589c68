//! Connecting chats to workspaces, and disconnecting them.

use storage::{Tx, sql};

use self::chats::{Chat, Origin};
use super::{Deliveries, backlog};
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::directory::chats;
use crate::directory::people::Member;
use crate::directory::roles::Permission;
use crate::directory::tokens::{self, Purpose};
use crate::directory::workspaces::Workspace;
use crate::model::{ChatId, DeliveryStatus, Error, PersonId, Result, WorkspaceId, text};
use crate::outbox::jobs;

/// A chat, as its admins see it.
pub struct ChatStatus {
    pub chat: Chat,
    /// Who can answer there.
    pub people: Vec<String>,
    /// Why it is disabled, or why its latest message failed.
    pub trouble: Option<String>,
}

impl Deliveries {
    /// Binds the sender to the code's person and connects the chat. Returns what to tell them.
    pub async fn link_chat(&self, origin: Origin, code: &str) -> Result<String> {
        let code = code.to_lowercase();
        transact!(self.db, |tx| {
            let dead = || Error::NotFound("This code is wrong, used or expired. Ask for a new one.".into());
            let grant = tokens::redeem(tx, Purpose::ChatLink, &code).await?.ok_or_else(dead)?;
            let member = Member::load(tx, grant.workspace, grant.person.ok_or_else(dead)?).await?;
            let neighbours = Chat::at(tx, origin.channel, &origin.address).await?;
            let may_add_groups = grant.issued_by.is_none() || member.role.permits(Permission::ManageChats);
            if !origin.is_private && neighbours.iter().any(|chat| chat.workspace_id != grant.workspace) {
                return Err(Error::conflict("This group belongs to another workspace."));
            }
            if !origin.is_private && neighbours.is_empty() && !may_add_groups {
                return Err(Error::Forbidden(
                    "Only an admin's code can connect a new group. Send yours to me in private.".into(),
                ));
            }
            chats::bind_sender(tx, &origin, &member).await?;
            let actor = member.actor();
            let subject = if origin.is_private || may_add_groups {
                connect(tx, &origin, &member).await?.describe()
            } else {
                format!("an account on {}", origin.channel)
            };
            audit::record_admin(tx, grant.workspace, Action::ChatLinked, &actor, &subject).await?;
            let workspace = Workspace::load(tx, grant.workspace).await?.name;
            Ok(format!("Linked. You answer as {} in the workspace {workspace}.", member.name))
        })
    }

    pub async fn chats(&self, workspace: WorkspaceId) -> Result<Vec<ChatStatus>> {
        let conn = &mut self.db.read().await?;
        let bound: Vec<(String, PersonId, String)> = sql!(
            "SELECT DISTINCT i.channel, p.id, p.name FROM dp_identities i JOIN dp_people p ON p.id = i.person_id
             WHERE i.workspace_id = $1 ORDER BY p.id",
            workspace
        )
        .all(conn)
        .await?;
        let mut statuses = Vec::new();
        for chat in Chat::linked(conn, workspace).await? {
            let latest = sql!(
                "SELECT error FROM dp_outbox WHERE destination = $1 AND purpose = 'deliver' ORDER BY id DESC LIMIT 1",
                chat.id
            );
            let trouble =
                chat.disabled_reason.clone().or(latest.first::<Option<String>>(conn).await?.flatten());
            let people = bound.iter().filter(|(channel, id, _)| {
                *channel == chat.channel && chat.person_id.is_none_or(|own| own == *id)
            });
            statuses.push(ChatStatus {
                people: people.map(|(.., name)| name.clone()).collect(),
                trouble,
                chat,
            });
        }
        Ok(statuses)
    }
}

/// Also queues the pending requests that the chat should have.
pub async fn connect(tx: &mut Tx, origin: &Origin, member: &Member) -> Result<Chat> {
    let title = text::excerpt(if origin.title.trim().is_empty() { &member.name } else { &origin.title }, 100);
    let id = sql!(
        "INSERT INTO dp_chats (id, workspace_id, channel, address, thread, title, person_id, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (channel, address, thread, workspace_id)
         DO UPDATE SET title = $6, person_id = $7, disabled_reason = NULL, unlinked_at = NULL RETURNING id",
        ChatId::generate(),
        member.workspace_id,
        origin.channel,
        origin.address,
        origin.thread,
        title,
        origin.is_private.then_some(member.id),
        tx.now
    );
    let id = id.one(tx, "chat").await?;
    let chat = Chat::load(tx, id).await?;
    backlog::send_pending(tx, &chat).await?;
    Ok(chat)
}

/// Unlinking a private chat also unbinds its person's accounts on that channel, as for a lost phone.
/// Returns whether there were any.
pub async fn unlink(tx: &mut Tx, chat: &Chat, actor: &Actor) -> Result<bool> {
    sql!("UPDATE dp_chats SET unlinked_at = $2 WHERE id = $1", chat.id, tx.now).run(tx).await?;
    let had_accounts = sql!(
        "DELETE FROM dp_identities WHERE workspace_id = $1 AND channel = $2 AND person_id = $3 RETURNING sender",
        chat.workspace_id,
        chat.channel,
        chat.person_id
    )
    .has_rows(tx)
    .await?;
    jobs::abandon(tx, &chat.id.to_string(), DeliveryStatus::Skipped, "the chat was unlinked").await?;
    audit::record_admin(tx, chat.workspace_id, Action::ChatUnlinked, actor, &chat.describe()).await?;
    Ok(had_accounts)
}

pub async fn unlink_private_chats(
    tx: &mut Tx,
    workspace: WorkspaceId,
    person: PersonId,
    actor: &Actor,
) -> Result<()> {
    for chat in Chat::linked(tx, workspace).await? {
        if chat.person_id == Some(person) {
            unlink(tx, &chat, actor).await?;
        }
    }
    Ok(())
}
