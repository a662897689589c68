//! A person's answer. Every channel comes through here, and nothing else can give consent.

use super::audit::{self, Action, Actor};
use super::people::Member;
use super::record::{Approval, Record, RequestRow};
use super::settling::{self, Outcome};
use super::{PersonId, Store, outbox, text};
use crate::db::{Tx, sql, transact};
use crate::error::Result;
use crate::question::MAX_ANSWER_TEXT;
use crate::{Answer, Error, Kind, RequestId, Responder};

/// What a person says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reply {
    /// With an optional comment.
    Approve(Option<String>),
    /// With an optional reason.
    Reject(Option<String>),
    /// The id of a choice.
    Choose(String),
    Write(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Settled,
    /// An approval that waits for the rest of its quorum.
    Counted,
    AlreadyCounted,
    TooLate,
}

pub struct Answered {
    pub effect: Effect,
    pub record: Record,
}

impl Answered {
    /// What to tell the person.
    pub fn describe(&self) -> String {
        let standing = self.record.row.standing().unwrap_or_default();
        match self.effect {
            Effect::Settled => standing,
            Effect::Counted => format!("Your approval is counted. {standing}"),
            Effect::AlreadyCounted => format!("You have approved already. {standing}"),
            Effect::TooLate => format!("This request is already settled. {standing}"),
        }
    }

    /// The record, if the answer made a difference.
    pub fn counted(self) -> Result<Record> {
        match self.effect {
            Effect::Settled | Effect::Counted => Ok(self.record),
            _ => Err(Error::Conflict { message: self.describe(), request_id: Some(self.record.row.id) }),
        }
    }
}

impl Store {
    pub async fn answer(
        &self,
        id: RequestId,
        person: PersonId,
        channel: &'static str,
        reply: Reply,
    ) -> Result<Answered> {
        transact!(self.db, |tx| answer(tx, id, person, channel, reply).await)
    }

    /// Answers as the owner of the request's workspace.
    pub async fn answer_as_owner(
        &self,
        id: RequestId,
        channel: &'static str,
        reply: Reply,
    ) -> Result<Answered> {
        transact!(self.db, |tx| {
            let workspace = RequestRow::load(tx, id).await?.workspace_id;
            let owner = Member::owner(tx, workspace).await?;
            answer(tx, id, owner.id, channel, reply).await
        })
    }
}

pub async fn answer(
    tx: &mut Tx,
    id: RequestId,
    person: PersonId,
    channel: &str,
    reply: Reply,
) -> Result<Answered> {
    let mut row = settling::load_current(tx, id).await?;
    // Checked in the same transaction, so that removing someone takes effect at once.
    let member =
        Member::find(tx, row.workspace_id, person).await?.ok_or_else(|| Error::no_such("request"))?;
    if row.kind == Kind::Notification {
        return Err(Error::invalid("A notification takes no answer."));
    }
    if !row.is_pending() {
        return Ok(Answered { effect: Effect::TooLate, record: row.with_deliveries(tx).await? });
    }
    let actor = Actor::person(&member);
    let mut answer = fit(&row, reply, Responder { name: member.name, channel: channel.to_owned() })?;
    if row.quorum() > 1 && answer.approved == Some(true) {
        if row.approvals.iter().any(|approval| approval.person == person) {
            return Ok(Answered { effect: Effect::AlreadyCounted, record: row.with_deliveries(tx).await? });
        }
        row.approvals.0.push(Approval { person, by: answer.by.clone() });
        if row.approvals.len() < row.quorum() as usize {
            sql!("UPDATE dp_requests SET approvals = $2 WHERE id = $1", id, row.approvals).run(tx).await?;
            let comment = answer.text.map(|text| format!(": {text}")).unwrap_or_default();
            audit::record(tx, &row, Action::ApprovalCounted, &actor, Some(format!("via {channel}{comment}")))
                .await?;
            outbox::refresh_messages(tx, id).await?;
            return Ok(Answered { effect: Effect::Counted, record: row.with_deliveries(tx).await? });
        }
        answer.approvers = row.approvals.iter().map(|approval| approval.by.clone()).collect();
    }
    let row = settling::settle(tx, row, Outcome::Answered(answer), &actor).await?;
    Ok(Answered { effect: Effect::Settled, record: row.with_deliveries(tx).await? })
}

/// The answer that `reply` makes, if it is one that this kind of request takes.
fn fit(row: &RequestRow, reply: Reply, by: Responder) -> Result<Answer> {
    let answer = Answer { approved: None, choice_id: None, text: None, by, approvers: Vec::new() };
    let approved = matches!(reply, Reply::Approve(_));
    match (row.kind, reply) {
        (Kind::Confirmation, Reply::Approve(comment) | Reply::Reject(comment)) => Ok(Answer {
            approved: Some(approved),
            text: text::optional("text", comment, MAX_ANSWER_TEXT)?,
            ..answer
        }),
        (Kind::Confirmation, _) => {
            Err(Error::invalid("A confirmation is decided by Approve or Reject alone."))
        }
        (Kind::Choice, Reply::Choose(id)) if row.choices.iter().any(|choice| choice.id == id) => {
            Ok(Answer { choice_id: Some(id), ..answer })
        }
        (_, Reply::Write(written)) if row.takes_text() => {
            text::required("text", &written, MAX_ANSWER_TEXT)?;
            Ok(Answer { text: Some(written), ..answer })
        }
        (Kind::Choice, _) => Err(Error::invalid("This request takes one of its choices.")),
        _ => Err(Error::invalid("This request takes a written answer.")),
    }
}
