//! Linked chats, and which person each chat account is.

use jiff::Timestamp;
use storage::{Conn, Query, Tx, row, sql};

use super::Directory;
use super::people::Member;
use crate::model::{ChatId, PersonId, Problem, Result, WorkspaceId};
use crate::words::{Cause, Language, phrase};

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
        disabled_reason: Option<Cause> = "COALESCE(c.disabled_phrase, '') || '\n' || c.disabled_reason",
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
    /// Of the sender's account, if the channel tells it and we speak it.
    pub language: Option<Language>,
}

impl Chat {
    pub fn select() -> Query {
        let columns = Self::COLUMNS;
        sql!("SELECT {columns} FROM dp_chats c")
    }

    pub async fn load(conn: &mut Conn, id: ChatId) -> Result<Self> {
        Ok(Self::select().and("WHERE id = ?", &id).one(conn, "chat").await?)
    }

    pub async fn linked(conn: &mut Conn, workspace: WorkspaceId) -> Result<Vec<Self>> {
        Ok(Self::select()
            // With a bare placeholder, SQLite would plan the query anew for each value.
            .and("WHERE workspace_id = ? || '' AND unlinked_at IS NULL ORDER BY id", &workspace)
            .all(conn)
            .await?)
    }

    pub async fn ever_linked(conn: &mut Conn, workspace: WorkspaceId) -> Result<Vec<Self>> {
        Ok(Self::select().and("WHERE workspace_id = ? ORDER BY id", &workspace).all(conn).await?)
    }

    /// The linked chats at an address: a group's topics, or a private chat once for each workspace.
    pub async fn at(conn: &mut Conn, channel: &str, address: &str) -> Result<Vec<Self>> {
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
    pub fn known_sender(&self) -> Result<&str> {
        let anonymous = || Problem::forbidden(phrase!("anonymous-sender"));
        self.sender.as_deref().ok_or_else(anonymous)
    }

    /// The person that the sender is bound to in `workspace`.
    pub async fn person(&self, conn: &mut Conn, workspace: WorkspaceId) -> Result<Option<PersonId>> {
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

impl Directory {
    pub async fn addresses_on(&self, channel: &str) -> Result<Vec<String>> {
        let linked = sql!(
            "SELECT address FROM dp_chats WHERE channel = $1 AND unlinked_at IS NULL ORDER BY address",
            channel
        );
        Ok(linked.all(&mut self.db.read().await?).await?)
    }

    pub async fn linked_chat(&self, id: ChatId) -> Result<Chat> {
        Ok(Chat::select()
            .and("WHERE id = ? AND unlinked_at IS NULL", &id)
            .one(&mut self.db.read().await?, "chat")
            .await?)
    }
}

/// A sender is one person in a workspace; as two, they could fill a quorum alone.
pub async fn bind_sender(tx: &mut Tx, origin: &Origin, member: &Member) -> Result<()> {
    match origin.person(tx, member.workspace_id).await? {
        Some(bound) if bound == member.id => Ok(()),
        Some(_) => Err(Problem::conflict(phrase!("account-is-anothers"))),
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
