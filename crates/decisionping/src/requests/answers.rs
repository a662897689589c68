//! A person's answer. Every channel comes through here, and nothing else can give consent.

use std::collections::HashSet;

use jiff::Timestamp;
use storage::{Json, Outputs, Turn, Tx};

use super::record::{Record, RequestRow};
use super::settling::{self, Outcome, Settlement};
use super::values::{Entry, Revision};
use super::votes::{self, Vote};
use super::{Requests, record};
use crate::audit::{self, Action, NewEvent};
use crate::directory::people::Member;
use crate::directory::people::Members;
use crate::model::Values;
use crate::model::{Answer, Kind, PersonId, Problem, Reply, RequestId, Responder, Result};
use crate::outbox::queues::Lane;
use crate::telemetry;
use crate::words::{Phrase, lines, phrase, sentences};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Settled,
    /// An approval or a pick that waits for the rest of its quorum.
    Counted,
    AlreadyCounted,
    /// The values are now as the person gave them. It approves nothing.
    Edited,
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
    pub fn describe(&self) -> Phrase {
        let summary = self.record.row.summary().unwrap_or_default();
        let is_pick = self.record.row.content.kind == Kind::Choice;
        let news = match self.effect {
            Effect::Settled => return summary,
            Effect::Edited => {
                let values = lines(self.record.row.entries().iter().map(Entry::line));
                return lines([phrase!("values-are-now"), values]);
            }
            Effect::Counted if is_pick => phrase!("pick-counted"),
            Effect::AlreadyCounted if is_pick => phrase!("picked-already"),
            Effect::Counted => phrase!("approval-counted"),
            Effect::AlreadyCounted => phrase!("approved-already"),
            Effect::AlreadySettled | Effect::TooLate => phrase!("settled-already"),
        };
        sentences([news, summary])
    }

    /// The record, if the answer made a difference.
    pub fn counted(self) -> Result<Record> {
        match self.effect {
            Effect::Settled | Effect::Counted | Effect::Edited => Ok(self.record),
            _ => Err(Problem::conflict_over(self.record.row.id, self.describe())),
        }
    }
}

/// An answer as it comes in.
pub struct Given {
    pub id: RequestId,
    pub person: PersonId,
    pub channel: &'static str,
    pub reply: Reply,
    /// Of the values that the person was shown, where the channel knows it.
    pub seen: Option<Revision>,
}

impl Requests {
    pub async fn answer(&self, given: Given) -> Result<Answered> {
        self.answers.call(Turn::Person, given).await
    }
}

pub async fn answer(tx: &mut Tx, given: Given) -> Result<Answered> {
    answer_all(tx, &[given]).await?.pop().ok_or_else(|| Problem::no_such("request"))?
}

/// Takes the answers one after another, and stores them together.
pub async fn answer_all(tx: &mut Tx, answers: &[Given]) -> Outputs<Answered, Problem> {
    let mut rows =
        settling::load_all_current(tx, &answers.iter().map(|given| given.id).collect::<Vec<_>>()).await?;
    let mut people: Vec<_> = answers.iter().map(|given| given.person).collect();
    people.extend(rows.readable().flat_map(|row| row.votes.people()));
    // Read in the same transaction, so that removing someone takes effect at once.
    let members = Members::among(tx, &people).await?;

    let mut changes = Changes { now: tx.now, settlements: Vec::new(), counted: Vec::new() };
    let (mut effects, mut states) = (Vec::new(), Vec::new());
    for given in answers {
        let taken = rows.get(given.id).and_then(|row| Ok((changes.take(row, given, &members)?, row.clone())));
        effects.push(taken.as_ref().map_or(Effect::TooLate, |(effect, _)| *effect));
        states.push(taken.map(|(_, row)| row));
    }

    let (counted, events): (HashSet<_>, Vec<_>) = changes.counted.into_iter().unzip();
    let recounted = rows.readable().filter(|row| counted.contains(&row.id));
    votes::save(tx, &recounted.map(|row| row.clone()).collect::<Vec<_>>(), Lane::Receipt).await?;
    audit::record_all(tx, events).await?;
    settling::store(tx, changes.settlements).await?;
    tx.after_commit(move || {
        counted
            .into_iter()
            .for_each(|id| tracing::info!(parent: &telemetry::span(id), "vote or change counted"))
    });
    let records = record::into_records(tx, states).await?.into_iter();
    Ok(records.zip(effects).map(|(record, effect)| Ok(Answered { effect, record: record? })).collect())
}

/// What answers have done, which has yet to be stored.
struct Changes {
    now: Timestamp,
    settlements: Vec<Settlement>,
    counted: Vec<(RequestId, NewEvent)>,
}

impl Changes {
    /// Leaves `row` as it was, unless the answer counts.
    fn take(&mut self, row: &mut RequestRow, given: &Given, members: &Members) -> Result<Effect> {
        let Given { person, channel, reply, seen, .. } = given;
        let member = members.get(row.workspace_id, *person).ok_or_else(|| Problem::no_such("request"))?;
        if !row.content.takes_an_answer() {
            return Err(Problem::invalid(phrase!("notification-takes-no-answer")));
        }
        row.must_be_answerable_by(*person)?;
        let no_values = Values::new();
        let given_values = reply.values().unwrap_or(&no_values);
        if let Reply::Edit(_) = reply {
            if !row.is_pending() {
                return Ok(Effect::TooLate);
            }
            let values =
                row.values_with(given_values)?.ok_or_else(|| Problem::invalid(phrase!("no-values")))?;
            self.change_values(row, values, member, channel);
            return Ok(Effect::Edited);
        }
        let by = Responder {
            name: member.name.clone(),
            channel: (*channel).to_owned(),
            text: None,
            choice_id: None,
        };
        let answer =
            row.content.fit(reply.clone(), by, &row.policy).and_then(|answer| match answer.approved {
                Some(true) => Ok(Answer { values: row.values_with(given_values)?, ..answer }),
                _ => Ok(answer),
            });
        if !row.is_pending() {
            let is_repeat = |stored: &Answer| {
                answer.as_ref().is_ok_and(|again| {
                    (again.approved, &again.choice_id, &again.text, &again.values, &again.by)
                        == (stored.approved, &stored.choice_id, &stored.text, &stored.values, &stored.by)
                })
            };
            return Ok(if row.answer.as_deref().is_some_and(is_repeat) {
                Effect::AlreadySettled
            } else {
                Effect::TooLate
            });
        }

        let mut answer = answer?;
        if let Some(values) = answer.values.clone() {
            row.must_be_approvable(&values, *person, *seen, given_values)?;
            self.change_values(row, values, member, channel);
        }
        let mut votes = votes::still_valid(row, members);
        if answer.approved == Some(false) {
            // One no is enough, whatever the quorum.
            answer.outvoted = votes.all().cloned().collect();
        } else if answer.approved.is_some() || answer.choice_id.is_some() {
            let choice = answer.choice_id.as_deref();
            let by = Responder {
                text: answer.text.clone(),
                choice_id: answer.choice_id.clone(),
                ..answer.by.clone()
            };
            if !votes.cast(Vote { person: *person, by })? {
                return Ok(Effect::AlreadyCounted);
            }
            if votes.backing(choice).count() < row.quorum() as usize {
                let vote = match row.content.label_of(choice) {
                    Some(choice) => phrase!("event-pick-via", choice, channel),
                    None => phrase!("event-via", channel),
                };
                let detail = Some(
                    answer.text.map_or(vote.clone(), |text| phrase!("event-with", event = vote, more = text)),
                );
                self.counted.push((
                    row.id,
                    NewEvent::about(row.ids(), Action::ApprovalCounted, &member.actor(), detail),
                ));
                row.votes = Json(votes);
                return Ok(Effect::Counted);
            }
            if row.quorum() > 1 {
                (answer.approvers, answer.outvoted) =
                    votes.all().cloned().partition(|by| by.choice_id.as_deref() == choice);
            }
        }
        row.votes = Json(votes);
        self.settlements.push(settling::settle(
            row,
            Outcome::Answered(answer.into()),
            &member.actor(),
            self.now,
        ));
        Ok(Effect::Settled)
    }

    /// The approvals so far were of other values, and end here.
    fn change_values(&mut self, row: &mut RequestRow, values: Values, editor: &Member, channel: &str) {
        let Some(change) = row.change_values(values, editor) else { return };
        let event =
            |action, detail| (row.id, NewEvent::about(row.ids(), action, &editor.actor(), Some(detail)));
        self.counted.push(event(
            Action::ValuesChanged,
            phrase!("event-with", event = phrase!("event-via", channel), more = change),
        ));
        self.counted.extend(
            row.votes
                .all()
                .map(|by| event(Action::ApprovalLapsed, phrase!("event-other-values", name = by.name))),
        );
        row.votes = Json::default();
    }
}
