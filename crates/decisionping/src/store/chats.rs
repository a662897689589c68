//! Linking chats to workspaces, and chat accounts to people.

use jiff::Timestamp;
use storage::{Conn, Json, Query, Tx, row, sql};

use super::approvers::Approvers;
use super::audit::{self, Action, Actor};
use super::outbox::{self, NewJob};
use super::people::{self, Member, Role};
use super::policy::Policy;
use super::tokens::{self, Grant, Purpose};
use super::workspaces::Workspace;
use super::{ChatId, PersonId, Store, WorkspaceId, text};
use crate::db::transact;
use crate::error::Result;
use crate::{DeliveryStatus, Error, RequestId};

/// How many pending requests a newly linked chat is sent, newest first.
const MAX_BACKLOG: u32 = 1000;

row! {
    pub struct Chat {
        id: ChatId = "c.id",
        workspace_id: WorkspaceId = "c.workspace_id",
        channel: String = "c.channel",
        address: String = "c.address",
        /// A forum topic, or empty.
        thread: String = "c.thread",
        title: String = "c.title",
        /// The person of a private chat; none for a group.
        person_id: Option<PersonId> = "c.person_id",
        disabled_reason: Option<String> = "c.disabled_reason",
        unlinked_at: Option<Timestamp> = "c.unlinked_at",
    }
}

/// Where a message came from, as its channel reports it.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub channel: &'static str,
    pub address: String,
    pub thread: String,
    pub title: String,
    pub is_private: bool,
    /// None when the channel hides who it is, as for an anonymous admin.
    pub sender: Option<String>,
}

/// A chat, as its admins see it.
pub struct ChatStatus {
    pub chat: Chat,
    /// Who can answer there.
    pub people: Vec<String>,
    /// Why it is disabled, or why its latest message failed.
    pub trouble: Option<String>,
}

impl Chat {
    pub(super) fn select() -> Query {
        let columns = Self::COLUMNS;
        sql!("SELECT {columns} FROM dp_chats c")
    }

    pub async fn load(conn: &mut Conn, id: ChatId) -> Result<Self> {
        Ok(Self::select().and("WHERE id = ?", &id).one(conn, "chat").await?)
    }

    pub async fn linked(conn: &mut Conn, workspace: WorkspaceId) -> Result<Vec<Self>> {
        Ok(Self::select()
            .and("WHERE workspace_id = ? AND unlinked_at IS NULL ORDER BY id", &workspace)
            .all(conn)
            .await?)
    }

    pub async fn ever_linked(conn: &mut Conn, workspace: WorkspaceId) -> Result<Vec<Self>> {
        Ok(Self::select().and("WHERE workspace_id = ? ORDER BY id", &workspace).all(conn).await?)
    }

    /// The linked chats at an address: a group's topics, or a private chat once for each workspace.
    pub(super) async fn at(conn: &mut Conn, channel: &str, address: &str) -> Result<Vec<Self>> {
        Ok(Self::select()
            .and("WHERE channel = ?", &channel)
            .and("AND address = ? AND unlinked_at IS NULL", &address)
            .all(conn)
            .await?)
    }

    pub fn describe(&self) -> String {
        format!("{} ({})", self.title, self.channel)
    }
}

impl Origin {
    pub(super) fn known_sender(&self) -> Result<&str> {
        let anonymous =
            || Error::Forbidden("I cannot tell who you are. Turn off anonymous mode and try again.".into());
        self.sender.as_deref().ok_or_else(anonymous)
    }

    /// The person that the sender is bound to in `workspace`.
    pub(super) async fn person(&self, conn: &mut Conn, workspace: WorkspaceId) -> Result<Option<PersonId>> {
        Ok(sql!(
            "SELECT person_id FROM dp_identities WHERE workspace_id = $1 AND channel = $2 AND sender = $3",
            workspace,
            self.channel,
            self.known_sender()?
        )
        .first(conn)
        .await?)
    }
}

impl Store {
    /// The operator's code for the owner, or for `person`, who is made an approver if new.
    pub async fn operator_link_code(&self, workspace: WorkspaceId, person: Option<&str>) -> Result<String> {
        let name = person.map(text::name).transpose()?;
        transact!(self.db, |tx| {
            let member = match name {
                None => Member::owner(tx, workspace).await?,
                Some(name) => match Member::named(tx, workspace, &name).await? {
                    Some(member) => member,
                    None => {
                        let person = people::insert(tx, &name).await?;
                        people::add_member(tx, workspace, person, Role::Approver, &Actor::operator()).await?
                    }
                },
            };
            issue_code(tx, &member, None, &Actor::operator()).await
        })
    }

    pub async fn own_link_code(&self, member: Member) -> Result<String> {
        transact!(self.db, |tx| issue_code(tx, &member, Some(member.id), &Actor::person(&member)).await)
    }

    /// Binds the sender to the code's person and connects the chat. Returns what to tell them.
    pub async fn link_chat(&self, origin: Origin, code: &str) -> Result<String> {
        let code = code.to_lowercase();
        transact!(self.db, |tx| {
            let dead = || Error::NotFound("This code is wrong, used or expired. Ask for a new one.".into());
            let grant = tokens::redeem(tx, Purpose::ChatLink, &code).await?.ok_or_else(dead)?;
            let member = Member::load(tx, grant.workspace, grant.person.ok_or_else(dead)?).await?;
            let neighbours = Chat::at(tx, origin.channel, &origin.address).await?;
            let may_add_groups = grant.issued_by.is_none() || member.role >= Role::Admin;
            if !origin.is_private && neighbours.iter().any(|chat| chat.workspace_id != grant.workspace) {
                return Err(Error::conflict("This group belongs to another workspace."));
            }
            if !origin.is_private && neighbours.is_empty() && !may_add_groups {
                return Err(Error::Forbidden(
                    "Only an admin's code can connect a new group. Send yours to me in private.".into(),
                ));
            }
            bind_sender(tx, &origin, &member).await?;
            let actor = Actor::person(&member);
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

    /// Whether a link code has yet to be used.
    pub async fn link_code_is_open(&self, code: &str) -> Result<bool> {
        Ok(tokens::peek(&mut self.db.read().await?, Purpose::ChatLink, code).await?.is_some())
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

    pub async fn linked_chat(&self, id: ChatId) -> Result<Chat> {
        Ok(Chat::select()
            .and("WHERE id = ? AND unlinked_at IS NULL", &id)
            .one(&mut self.db.read().await?, "chat")
            .await?)
    }

    /// Returns what follows from it, in sentences.
    pub async fn unlink_chat(&self, chat: Chat, actor: Actor) -> Result<Vec<String>> {
        let (workspace, unlinked) = (chat.workspace_id, chat.clone());
        let before = self.rule_warnings(workspace).await?;
        transact!(self.db, |tx| unlink(tx, &unlinked, &actor).await)?;
        let mut consequences = self.rule_warnings(workspace).await?;
        consequences.retain(|warning| !before.contains(warning));
        if let Some(person) = chat.person_id {
            let (name, channel) = (self.member(workspace, person).await?.name, chat.channel);
            consequences
                .push(format!("Until they link again, {name} cannot answer in groups on {channel} either."));
        }
        Ok(consequences)
    }

    /// The bot was blocked or removed (`Some(reason)`), or let back in.
    pub async fn set_reachable(
        &self,
        channel: &'static str,
        address: String,
        lost: Option<&'static str>,
    ) -> Result<()> {
        transact!(self.db, |tx| {
            for chat in Chat::at(tx, channel, &address).await? {
                match lost {
                    Some(reason) => disable(tx, &chat, reason).await?,
                    None => enable(tx, &chat).await?,
                }
            }
            Ok(())
        })
    }

    pub async fn move_chat(&self, channel: &'static str, from: String, to: String) -> Result<()> {
        transact!(self.db, |tx| move_chat(tx, channel, &from, &to).await)
    }
}

async fn issue_code(
    tx: &mut Tx,
    member: &Member,
    issued_by: Option<PersonId>,
    actor: &Actor,
) -> Result<String> {
    audit::record_admin(
        tx,
        member.workspace_id,
        Action::LinkCodeIssued,
        actor,
        &format!("for {}", member.name),
    )
    .await?;
    let grant = Grant { workspace: member.workspace_id, person: Some(member.id), role: None, issued_by };
    tokens::issue(tx, Purpose::ChatLink, grant).await
}

/// A sender is one person in a workspace; as two, they could fill a quorum alone.
async fn bind_sender(tx: &mut Tx, origin: &Origin, member: &Member) -> Result<()> {
    match origin.person(tx, member.workspace_id).await? {
        Some(bound) if bound == member.id => Ok(()),
        Some(_) => Err(Error::conflict("Your account is already linked to someone else in this workspace.")),
        None => {
            let (workspace, sender) = (member.workspace_id, origin.known_sender()?);
            Ok(sql!(
                "INSERT INTO dp_identities VALUES ($1, $2, $3, $4, $5)",
                workspace,
                origin.channel,
                sender,
                member.id,
                tx.now
            )
            .run(tx)
            .await?)
        }
    }
}

async fn connect(tx: &mut Tx, origin: &Origin, member: &Member) -> Result<Chat> {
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
    send_pending(tx, &chat).await?;
    Ok(chat)
}

/// Gives a chat the pending requests that it has missed.
async fn send_pending(tx: &mut Tx, chat: &Chat) -> Result<()> {
    sql!(
        "UPDATE dp_outbox SET status = 'queued', attempts = 0, error = NULL, due_at = $2, finished_at = NULL
         WHERE destination = $1 AND purpose = 'deliver' AND status IN ('failed', 'skipped')
         AND EXISTS (SELECT 1 FROM dp_requests r WHERE r.id = request_id AND r.status = 'pending')",
        chat.id,
        tx.now
    )
    .run(tx)
    .await?;
    send_never_sent(tx, chat).await
}

/// After a change of approvers, gives each private chat the pending requests that its person may now answer.
pub(super) async fn send_missed(tx: &mut Tx, workspace: WorkspaceId) -> Result<()> {
    for chat in Chat::linked(tx, workspace).await?.iter().filter(|chat| chat.person_id.is_some()) {
        send_never_sent(tx, chat).await?;
    }
    Ok(())
}

async fn send_never_sent(tx: &mut Tx, chat: &Chat) -> Result<()> {
    let missed: Vec<(RequestId, Json<Policy>, Approvers, Option<i64>)> = sql!(
        "SELECT r.id, r.policy, p.approvers, escalate_at FROM dp_requests r JOIN dp_projects p ON p.id = r.project_id
         WHERE r.workspace_id = $1 AND status = 'pending'
         AND NOT EXISTS (SELECT 1 FROM dp_outbox WHERE request_id = r.id AND destination = $2) ORDER BY r.id DESC LIMIT {MAX_BACKLOG}",
        chat.workspace_id,
        chat.id
    )
    .all(tx)
    .await?;
    let due = missed.into_iter().rev().filter(|(_, policy, approvers, escalate_at)| {
        policy.sends_first_to(chat, approvers)
            || (escalate_at.is_none() && policy.escalate_to.contains(&chat.id))
    });
    let jobs = due.map(|(request, ..)| NewJob::deliver(request, chat)).collect();
    outbox::enqueue(tx, jobs).await
}

/// Unlinking a private chat also unbinds its person's accounts on that channel, as for a lost phone.
async fn unlink(tx: &mut Tx, chat: &Chat, actor: &Actor) -> Result<()> {
    sql!("UPDATE dp_chats SET unlinked_at = $2 WHERE id = $1", chat.id, tx.now).run(tx).await?;
    sql!(
        "DELETE FROM dp_identities WHERE workspace_id = $1 AND channel = $2 AND person_id = $3",
        chat.workspace_id,
        chat.channel,
        chat.person_id
    )
    .run(tx)
    .await?;
    outbox::abandon(tx, &chat.id.to_string(), DeliveryStatus::Skipped, "the chat was unlinked").await?;
    audit::record_admin(tx, chat.workspace_id, Action::ChatUnlinked, actor, &chat.describe()).await
}

pub(super) async fn unlink_private_chats(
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

/// A disabled chat takes messages again, and gets what it has missed.
pub(super) async fn enable(tx: &mut Tx, chat: &Chat) -> Result<()> {
    let was_disabled = sql!(
        "UPDATE dp_chats SET disabled_reason = NULL WHERE id = $1 AND disabled_reason IS NOT NULL AND unlinked_at IS NULL RETURNING id",
        chat.id
    );
    if was_disabled.has_rows(tx).await? {
        audit::record_admin(tx, chat.workspace_id, Action::ChatEnabled, &Actor::system(), &chat.describe())
            .await?;
        send_pending(tx, &Chat { disabled_reason: None, ..chat.clone() }).await?;
    }
    Ok(())
}

pub(super) async fn disable(tx: &mut Tx, chat: &Chat, reason: &str) -> Result<()> {
    sql!("UPDATE dp_chats SET disabled_reason = $2 WHERE id = $1", chat.id, reason).run(tx).await?;
    outbox::abandon(tx, &chat.id.to_string(), DeliveryStatus::Failed, reason).await?;
    let subject = format!("{}: {reason}", chat.describe());
    audit::record_admin(tx, chat.workspace_id, Action::ChatDisabled, &Actor::system(), &subject).await
}

/// A group became a supergroup. Its old messages stay behind, so what is pending is sent again.
pub(super) async fn move_chat(tx: &mut Tx, channel: &str, from: &str, to: &str) -> Result<()> {
    let is_taken =
        sql!("SELECT 1 FROM dp_chats WHERE channel = $1 AND address = $2", channel, to).has_rows(tx).await?;
    for chat in Chat::at(tx, channel, from).await? {
        if is_taken {
            unlink(tx, &chat, &Actor::system()).await?;
            continue;
        }
        sql!("UPDATE dp_chats SET address = $2, disabled_reason = NULL WHERE id = $1", chat.id, to)
            .run(tx)
            .await?;
        sql!("DELETE FROM dp_messages WHERE chat_id = $1", chat.id).run(tx).await?;
        sql!("DELETE FROM dp_outbox WHERE destination = $1 AND purpose = 'refresh'", chat.id).run(tx).await?;
        sql!(
            "UPDATE dp_outbox SET status = 'queued', parts_sent = 0, finished_at = NULL WHERE destination = $1 AND purpose = 'deliver'
             AND EXISTS (SELECT 1 FROM dp_requests r WHERE r.id = request_id AND r.status = 'pending')",
            chat.id
        )
        .run(tx)
        .await?;
        audit::record_admin(tx, chat.workspace_id, Action::ChatMoved, &Actor::system(), &chat.describe())
            .await?;
    }
    Ok(())
}
