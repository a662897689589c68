//! A person's answer. Every channel comes through here, and nothing else can give consent.

use storage::Tx;

use super::audit::{self, Action, Actor};
use super::people::Member;
use super::record::{Record, RequestRow};
use super::settling::{self, Outcome};
use super::votes::{self, Vote};
use super::{PersonId, Store, text};
use crate::db::transact;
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
    /// The id of a choice, and a comment on it.
    ChooseWithComment(String, String),
}

impl Reply {
    pub(crate) fn choose(id: String, comment: Option<String>) -> Self {
        match comment {
            Some(comment) => Self::ChooseWithComment(id, comment),
            None => Self::Choose(id),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Settled,
    /// An approval or a pick that waits for the rest of its quorum.
    Counted,
    AlreadyCounted,
    /// The request is settled, and by this very answer.
    AlreadySettled,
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
        let is_pick = self.record.row.kind == Kind::Choice;
        match self.effect {
            Effect::Settled => standing,
            Effect::Counted if is_pick => format!("Your pick is counted. {standing}"),
            Effect::AlreadyCounted if is_pick => format!("You have picked this already. {standing}"),
            Effect::Counted => format!("Your approval is counted. {standing}"),
            Effect::AlreadyCounted => format!("You have approved already. {standing}"),
            Effect::AlreadySettled | Effect::TooLate => {
                format!("This request is already settled. {standing}")
            }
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
    row.must_be_answerable_by(person)?;
    let actor = Actor::person(&member);
    let by = Responder { name: member.name, channel: channel.to_owned(), text: None, choice_id: None };
    let answer = fit(&row, reply, by);
    if !row.is_pending() {
        let is_repeat = |stored: &Answer| {
            answer.as_ref().is_ok_and(|again| {
                (again.approved, &again.choice_id, &again.text, &again.by)
                    == (stored.approved, &stored.choice_id, &stored.text, &stored.by)
            })
        };
        let effect = if row.answer.as_deref().is_some_and(is_repeat) {
            Effect::AlreadySettled
        } else {
            Effect::TooLate
        };
        return Ok(Answered { effect, record: row.with_deliveries(tx).await? });
    }
    let mut answer = answer?;
    row.votes.0 = votes::still_valid(tx, &row).await?;
    if answer.approved == Some(false) {
        // One no is enough, whatever the quorum.
        answer.outvoted = row.votes.all().cloned().collect();
    } else if answer.approved.is_some() || answer.choice_id.is_some() {
        let choice = answer.choice_id.as_deref();
        let by =
            Responder { text: answer.text.clone(), choice_id: answer.choice_id.clone(), ..answer.by.clone() };
        if !row.votes.0.cast(Vote { person, by })? {
            return Ok(Answered { effect: Effect::AlreadyCounted, record: row.with_deliveries(tx).await? });
        }
        if row.votes.backing(choice).count() < row.quorum() as usize {
            votes::save(tx, &row).await?;
            let pick = row.label_of(choice).map(|label| format!("for {label} ")).unwrap_or_default();
            let comment = answer.text.map(|text| format!(": {text}")).unwrap_or_default();
            let detail = format!("{pick}via {channel}{comment}");
            audit::record(tx, &row, Action::ApprovalCounted, &actor, Some(detail)).await?;
            return Ok(Answered { effect: Effect::Counted, record: row.with_deliveries(tx).await? });
        }
        if row.quorum() > 1 {
            (answer.approvers, answer.outvoted) =
                row.votes.all().cloned().partition(|by| by.choice_id.as_deref() == choice);
        }
    }
    let row = settling::settle(tx, row, Outcome::Answered(answer), &actor).await?;
    Ok(Answered { effect: Effect::Settled, record: row.with_deliveries(tx).await? })
}

impl RequestRow {
    /// `person` is a member of its workspace.
    pub fn must_be_answerable_by(&self, person: PersonId) -> Result<()> {
        let refusal = || {
            Error::Forbidden(format!(
                "You are not an approver of the project {}, so you cannot answer this.",
                self.project
            ))
        };
        self.approvers.include(person).then_some(()).ok_or_else(refusal)
    }
}

/// The answer that `reply` makes, if it is one that this kind of request takes.
fn fit(row: &RequestRow, reply: Reply, by: Responder) -> Result<Answer> {
    let (approved, choice_id, text) = match reply {
        Reply::Approve(comment) => (Some(true), None, comment),
        Reply::Reject(reason) => (Some(false), None, reason),
        Reply::Choose(id) => (None, Some(id), None),
        Reply::ChooseWithComment(id, comment) => (None, Some(id), Some(comment)),
        Reply::Write(written) => (None, None, Some(written)),
    };
    let is_written = approved.is_none() && choice_id.is_none();
    match row.kind {
        Kind::Confirmation if approved.is_some() => {}
        Kind::Confirmation => {
            return Err(Error::invalid("A confirmation is decided by Approve or Reject alone."));
        }
        _ if row.label_of(choice_id.as_deref()).is_some() => {}
        _ if is_written && row.takes_text() => {
            text::required("text", text.as_deref().unwrap_or_default(), MAX_ANSWER_TEXT)?
        }
        Kind::Choice if is_written && row.quorum() > 1 => {
            return Err(Error::invalid(format!(
                "This request takes one of its choices: {} people must pick the same one, so words alone do not settle it.",
                row.quorum()
            )));
        }
        Kind::Choice => return Err(Error::invalid("This request takes one of its choices.")),
        _ => return Err(Error::invalid("This request takes a written answer.")),
    }
    let text = text::optional("text", text, MAX_ANSWER_TEXT)?;
    Ok(Answer { approved, choice_id, text, by, approvers: Vec::new(), outvoted: Vec::new() })
}
