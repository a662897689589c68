//! Which language someone reads: the one that they have set, else their browser's or their chat account's, else
//! their workspace's.

use storage::{Conn, Tx, sql};

use super::Directory;
use super::chats::Origin;
use super::people::Member;
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::model::{ChatId, DEFAULT, Problem, Result, WorkspaceId};
use crate::words::{Language, stored_language};

/// The one rule. `own` and `workspaces` are as they are stored.
pub fn choose(own: Option<String>, device: Option<Language>, workspaces: Option<String>) -> Language {
    stored_language(own).or(device).or(stored_language(workspaces)).unwrap_or_default()
}

/// A person's setting, in which `auto` is none.
pub fn parse_setting(typed: &str) -> Result<Option<Language>> {
    let parsed = (typed != "auto").then(|| typed.parse()).transpose();
    parsed.map_err(|_| Problem::invalid("language: must be en, ru, zh-CN or auto"))
}

/// A group has no person and no account, so it reads its workspace's.
pub async fn of_chat(conn: &mut Conn, chat: ChatId) -> Result<Language> {
    let stored = sql!(
        "SELECT p.language, c.language, w.language FROM dp_chats c JOIN dp_workspaces w ON w.id = c.workspace_id
         LEFT JOIN dp_people p ON p.id = c.person_id WHERE c.id = $1",
        chat
    );
    let (own, device, workspaces) = stored.one(conn, "chat").await?;
    Ok(choose(own, stored_language(device), workspaces))
}

/// `None` leaves it to the browser and the chat account.
pub async fn set_for_person(tx: &mut Tx, member: &Member, language: Option<Language>) -> Result<()> {
    Ok(sql!("UPDATE dp_people SET language = $2 WHERE id = $1", member.id, language.map(Language::tag))
        .run(tx)
        .await?)
}

pub async fn set_for_workspace(
    tx: &mut Tx,
    workspace: WorkspaceId,
    language: Language,
    actor: &Actor,
) -> Result<()> {
    sql!("UPDATE dp_workspaces SET language = $2 WHERE id = $1", workspace, language.tag()).run(tx).await?;
    audit::record_admin(tx, workspace, Action::LanguageSet, actor, language.own_name()).await
}

impl Directory {
    /// For whoever has not signed in.
    pub async fn language_of_stranger(&self, browser: Option<Language>) -> Language {
        match browser {
            Some(language) => language,
            None => choose(None, None, self.workspace(DEFAULT).await.ok().and_then(|first| first.language)),
        }
    }

    /// For a response to `origin`. It also notes a change of the account's language, for the messages to come.
    pub async fn language_of_sender(&self, origin: &Origin) -> Result<Language> {
        let stored = sql!(
            "SELECT (SELECT MAX(p.language) FROM dp_identities i JOIN dp_people p ON p.id = i.person_id
                 WHERE i.workspace_id = c.workspace_id AND i.channel = c.channel AND i.sender = $3), c.language, w.language
             FROM dp_chats c JOIN dp_workspaces w ON w.id = c.workspace_id
             WHERE c.channel = $1 AND c.address = $2 AND c.unlinked_at IS NULL ORDER BY c.id LIMIT 1",
            origin.channel, origin.address, origin.sender
        );
        let stored = stored.first(&mut self.db.read().await?).await?;
        let Some((own, noted, workspaces)) = stored else {
            return Ok(self.language_of_stranger(origin.language).await);
        };
        let noted = stored_language(noted);
        if let Some(language) =
            origin.language.filter(|language| origin.is_private && noted != Some(*language))
        {
            let note = sql!(
                "UPDATE dp_chats SET language = $3 WHERE channel = $1 AND address = $2",
                origin.channel,
                origin.address,
                language.tag()
            );
            transact!(self.db, |tx| Ok(note.run(tx).await?))?;
        }
        Ok(choose(own, origin.language.or(noted), workspaces))
    }
}
