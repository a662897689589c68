//! A person's answer. Every channel comes through here, and nothing else can give consent.

use storage::Tx;

use super::Requests;
use super::record::{Record, RequestRow};
use super::settling::{self, Outcome};
use super::votes::{self, Vote};
use crate::audit::{self, Action};
use crate::db::transact;
use crate::directory::people::Member;
use crate::model::{Answer, Error, Kind, PersonId, Reply, RequestId, Responder, Result};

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
        let summary = self.record.row.summary().unwrap_or_default();
        let is_pick = self.record.row.content.kind == Kind::Choice;
        match self.effect {
            Effect::Settled => summary,
            Effect::Counted if is_pick => format!("Your pick is counted. {summary}"),
            Effect::AlreadyCounted if is_pick => format!("You have picked this already. {summary}"),
            Effect::Counted => format!("Your approval is counted. {summary}"),
            Effect::AlreadyCounted => format!("You have approved already. {summary}"),
            Effect::AlreadySettled | Effect::TooLate => {
                format!("This request is already settled. {summary}")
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

impl Requests {
    pub async fn answer(
        &self,
        id: RequestId,
        person: PersonId,
        channel: &'static str,
        reply: Reply,
    ) -> Result<Answered> {
        transact!(self.db, |tx| answer(tx, id, person, channel, reply).await)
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
    if !row.content.takes_an_answer() {
        return Err(Error::invalid("A notification takes no answer."));
    }
    row.must_be_answerable_by(person)?;
    let actor = member.actor();
    let by = Responder { name: member.name, channel: channel.to_owned(), text: None, choice_id: None };
    let answer = row.content.fit(reply, by, &row.policy);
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
            let pick = row.content.label_of(choice).map(|label| format!("for {label} ")).unwrap_or_default();
            let comment = answer.text.map(|text| format!(": {text}")).unwrap_or_default();
            let detail = format!("{pick}via {channel}{comment}");
            audit::record(tx, row.ids(), Action::ApprovalCounted, &actor, Some(detail)).await?;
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
