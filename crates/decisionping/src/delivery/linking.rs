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
use crate::model::{ChatId, DeliveryStatus, PersonId, Problem, Result, WorkspaceId, text};
use crate::outbox::{CAUSE, jobs};
use crate::words::{Cause, Language, Phrase, phrase};

/// A chat, as its admins see it.
pub struct ChatStatus {
    pub chat: Chat,
    /// Who can answer there.
    pub people: Vec<String>,
    /// Why it is disabled, or why its latest message failed.
    pub trouble: Option<Cause>,
}

impl Deliveries {
    /// Binds the sender to the code's person and connects the chat. Returns what to tell them.
    pub async fn link_chat(&self, origin: Origin, code: &str) -> Result<Phrase> {
        let code = code.to_lowercase();
        transact!(self.db, |tx| {
            let dead = || Problem::not_found(phrase!("dead-code"));
            let grant = tokens::redeem(tx, Purpose::ChatLink, &code).await?.ok_or_else(dead)?;
            let member = Member::load(tx, grant.workspace, grant.person.ok_or_else(dead)?).await?;
            let neighbours = Chat::at(tx, origin.channel, &origin.address).await?;
            let may_add_groups = grant.issued_by.is_none() || member.role.permits(Permission::ManageChats);
            if !origin.is_private && neighbours.iter().any(|chat| chat.workspace_id != grant.workspace) {
                return Err(Problem::conflict(phrase!("group-is-anothers")));
            }
            if !origin.is_private && neighbours.is_empty() && !may_add_groups {
                return Err(Problem::forbidden(phrase!("group-needs-admin")));
            }
            chats::bind_sender(tx, &origin, &member).await?;
            let actor = member.actor();
            let subject = if origin.is_private || may_add_groups {
                connect(tx, &origin, &member).await?.describe().into()
            } else {
                phrase!("event-account-on", channel = origin.channel)
            };
            audit::record_admin(tx, grant.workspace, Action::ChatLinked, &actor, &subject).await?;
            let workspace = Workspace::load(tx, grant.workspace).await?.name;
            Ok(phrase!("linked", name = member.name, workspace))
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
                "SELECT {CAUSE} FROM dp_outbox WHERE destination = $1 AND purpose = 'deliver' ORDER BY id DESC LIMIT 1",
                chat.id
            );
            let trouble =
                chat.disabled_reason.clone().or(latest.first::<Option<Cause>>(conn).await?.flatten());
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
        "INSERT INTO dp_chats (id, workspace_id, channel, address, thread, title, person_id, created_at, language)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (channel, address, thread, workspace_id)
         DO UPDATE SET title = $6, person_id = $7, language = $9, disabled_reason = NULL, unlinked_at = NULL RETURNING id",
        ChatId::generate(),
        member.workspace_id,
        origin.channel,
        origin.address,
        origin.thread,
        title,
        origin.is_private.then_some(member.id),
        tx.now,
        origin.language.filter(|_| origin.is_private).map(Language::tag)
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
    jobs::abandon(tx, &chat.id.to_string(), DeliveryStatus::Skipped, &phrase!("delivery-unlinked").into())
        .await?;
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
