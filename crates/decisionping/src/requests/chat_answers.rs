//! Answers from chats: which request is meant, and who is speaking.
//!
//! A request is named by the code of its delivery to that very chat, so a code is worthless anywhere else.

use storage::{Conn, Json, sql};

use super::Requests;
use super::addressees;
use super::answers::{self, Answered, Effect};
use super::record::{IS_IN_TIME, RequestRow};
use super::values::Revision;
use crate::db::transact;
use crate::directory::chats::{Chat, Origin};
use crate::directory::projects::ProjectRow;
use crate::model::{ChatId, PersonId, Problem, Reply, RequestId, Result};
use crate::outbox::jobs;
use crate::outbox::messages::{self, MessageRole};
use crate::outbox::queues::Lane;
use crate::words::phrase;

pub const MAX_PENDING_LISTED: usize = 20;

/// A [`Reply`] as chats give it: a choice by its position, since ids do not fit into buttons.
#[derive(Clone, Debug, PartialEq)]
pub enum ChatReply {
    Plain(Reply),
    /// With an optional comment.
    Choose(usize, Option<String>),
}

/// A request that a bound person has named in a chat that it was sent to.
pub struct Addressed {
    pub chat: Chat,
    pub person: PersonId,
    pub request: RequestRow,
}

impl Requests {
    pub async fn addressed(&self, origin: &Origin, reference: &str) -> Result<Addressed> {
        address(&mut self.db.read().await?, origin, split_reference(reference).0).await
    }

    /// `pressed` is the message whose button was pressed, if one was.
    pub async fn answer_in_chat(
        &self,
        origin: Origin,
        reference: String,
        reply: ChatReply,
        pressed: Option<String>,
    ) -> Result<Answered> {
        transact!(self.db, |tx| {
            let (code, seen) = split_reference(&reference);
            let Addressed { chat, person, request } = address(tx, &origin, code).await?;
            if let Some(message_id) = &pressed {
                match messages::find(tx, chat.id, message_id).await? {
                    Some((known, _)) if known != code => return Err(unknown_request()),
                    Some(_) => {}
                    // A copy whose sending timed out. Knowing it now, it can show the outcome too.
                    None => {
                        messages::remember(tx, chat.id, message_id, request.id, code, MessageRole::Buttons)
                            .await?
                    }
                }
            }
            let reply = match reply {
                ChatReply::Plain(reply) => reply,
                ChatReply::Choose(index, comment) => {
                    let choice = request
                        .content
                        .choices
                        .get(index)
                        .ok_or_else(|| Problem::invalid(phrase!("no-such-choice")))?;
                    Reply::choose(choice.id.clone(), comment)
                }
            };
            let answered = answers::answer(
                tx,
                answers::Given { id: request.id, person, channel: origin.channel, reply, seen: Some(seen) },
            )
            .await?;
            if matches!(answered.effect, Effect::AlreadySettled | Effect::TooLate) && pressed.is_some() {
                // Behind the questions, or a stream of late presses would keep those from the chat.
                jobs::refresh_messages(tx, &[request.ids()], Lane::Edit).await?;
            }
            Ok(answered)
        })
    }

    /// The answer of a private chat's person, by a token that works once whether or not the answer counts. None if
    /// it has been used, or names no request of that chat.
    pub async fn answer_once(
        &self,
        channel: &'static str,
        address: &str,
        reference: &str,
        token_hash: String,
        reply: Reply,
    ) -> Result<Option<(ChatId, Result<Answered>)>> {
        let (code, seen) = split_reference(reference);
        let (address, code) = (address.to_owned(), code.to_owned());
        // Each start reads the server's whole backlog, which must not cost a write for each token.
        if unused(&mut self.db.read().await?, channel, &address, &code, &token_hash).await?.is_none() {
            return Ok(None);
        }
        transact!(self.db, |tx| {
            let Some((id, chat, person)) = unused(tx, channel, &address, &code, &token_hash).await? else {
                return Ok(None);
            };
            sql!("INSERT INTO dp_used_tokens VALUES ($1, $2, $3)", id, chat, token_hash).run(tx).await?;
            let given = answers::Given { id, person, channel, reply, seen: Some(seen) };
            Ok(answers::answer_all(tx, &[given]).await?.pop().map(|outcome| (chat, outcome)))
        })
    }

    /// The code and role of one of the bot's messages.
    pub async fn bot_message(
        &self,
        origin: &Origin,
        message_id: &str,
    ) -> Result<Option<(String, MessageRole)>> {
        let conn = &mut self.db.read().await?;
        for chat in Chat::at(conn, origin.channel, &origin.address).await? {
            if let Some(message) = messages::find(conn, chat.id, message_id).await? {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    pub async fn remember_reason_prompt(
        &self,
        chat: ChatId,
        message_id: String,
        request: RequestId,
        code: String,
    ) -> Result<()> {
        transact!(self.db, |tx| messages::remember(
            tx,
            chat,
            &message_id,
            request,
            &code,
            MessageRole::ReasonPrompt
        )
        .await)
    }

    /// The code, title, workspace and project of the oldest pending requests that were sent here and that the
    /// sender may answer; one more than is listed, if there is.
    pub async fn pending_in_chat(&self, origin: &Origin) -> Result<Vec<(String, String, String, String)>> {
        let conn = &mut self.db.read().await?;
        let (mut pending, mut is_bound) = (Vec::new(), false);
        for chat in Chat::at(conn, origin.channel, &origin.address).await? {
            if let Some(person) = origin.person(conn, chat.workspace_id).await? {
                is_bound = true;
                let mut projects = ProjectRow::all(conn, chat.workspace_id).await?;
                projects.retain(|project| project.approvers.include(person));
                let sent_here = sql!(
                    "SELECT o.code, r.title, w.name, p.name FROM dp_requests r JOIN dp_outbox o ON o.request_id = r.id
                     LEFT JOIN dp_workspaces w ON w.id = r.workspace_id LEFT JOIN dp_projects p ON p.id = r.project_id
                     WHERE r.workspace_id = $1 AND r.status = 'pending' AND o.destination = $2 AND o.purpose = 'deliver'
                     AND r.project_id IN each($3) AND (r.addressees IS NULL OR r.addressees LIKE $4)
                        AND {IS_IN_TIME} ORDER BY r.id LIMIT {MAX_PENDING_LISTED} + 1",
                    chat.workspace_id,
                    chat.id,
                    Json(projects.iter().map(|project| project.id).collect::<Vec<_>>()), addressees::pattern(person));
                pending.extend(sent_here.all::<(String, String, String, String)>(conn).await?);
            }
        }
        if is_bound { Ok(pending) } else { Err(unbound()) }
    }
}

/// A request's code with the revision of its values, so that an approval from a stale message is known for one.
/// The code alone stands for the defaults.
pub fn reference(code: &str, request: &RequestRow) -> String {
    format!("{code}-{}", request.revision())
}

pub fn split_reference(reference: &str) -> (&str, Revision) {
    let parts = reference.split_once('-').and_then(|(code, revision)| Some((code, revision.parse().ok()?)));
    parts.unwrap_or((reference, 0))
}

async fn address(conn: &mut Conn, origin: &Origin, code: &str) -> Result<Addressed> {
    let (request, chat) =
        sent_as(conn, origin.channel, &origin.address, code).await?.ok_or_else(unknown_request)?;
    let person = origin.person(conn, chat.workspace_id).await?.ok_or_else(unbound)?;
    Ok(Addressed { chat, person, request: RequestRow::load(conn, request).await? })
}

/// The request that has this code in the chat at `address`.
async fn sent_as(
    conn: &mut Conn,
    channel: &str,
    address: &str,
    code: &str,
) -> Result<Option<(RequestId, Chat)>> {
    let columns = Chat::COLUMNS;
    let mut found: Vec<(RequestId, Chat)> = sql!(
        "SELECT o.request_id, {columns} FROM dp_outbox o JOIN dp_chats c ON c.id = o.destination
         WHERE o.code = $1 AND o.purpose = 'deliver' AND c.channel = $2 AND c.address = $3 AND c.unlinked_at IS NULL",
        code, channel, address
    )
    .all(conn)
    .await?;
    // Should two codes ever collide in one chat, neither answers the other's request.
    Ok(found.pop().filter(|_| found.is_empty()))
}

/// For one request and chat. A topic's owner can make any number, and each costs a write.
const MAX_TOKENS: usize = 20;

async fn unused(
    conn: &mut Conn,
    channel: &str,
    address: &str,
    code: &str,
    token_hash: &str,
) -> Result<Option<(RequestId, ChatId, PersonId)>> {
    let Some((request, chat)) = sent_as(conn, channel, address, code).await? else { return Ok(None) };
    let used =
        sql!("SELECT hash FROM dp_used_tokens WHERE request_id = $1 AND chat_id = $2", request, chat.id);
    let used: Vec<String> = used.all(conn).await?;
    let is_fresh = used.len() < MAX_TOKENS && used.iter().all(|hash| hash != token_hash);
    Ok(chat.person_id.filter(|_| is_fresh).map(|person| (request, chat.id, person)))
}

fn unknown_request() -> Problem {
    Problem::not_found(phrase!("unknown-reference"))
}

fn unbound() -> Problem {
    Problem::forbidden(phrase!("account-not-linked"))
}
