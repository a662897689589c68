//! Approvals and picks on the way to a quorum: one for each person, and only while they may answer.

use serde::{Deserialize, Serialize};
use storage::{Conn, Json, Tx, sql};

use super::record::RequestRow;
use crate::audit::{self, Action, Actor, NewEvent};
use crate::directory::people::Members;
use crate::model::question::MAX_ANSWER_TEXT;
use crate::model::{PersonId, Responder, Result, WorkspaceId, text};
use crate::outbox::jobs;
use crate::outbox::queues::Lane;
use crate::words::{listed, phrase};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub person: PersonId,
    /// With the comment, and with the pick if the request is a choice.
    pub by: Responder,
}

/// Oldest first.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Votes(Vec<Vote>);

impl Votes {
    pub fn all(&self) -> impl Iterator<Item = &Responder> {
        self.0.iter().map(|vote| &vote.by)
    }

    pub fn people(&self) -> impl Iterator<Item = PersonId> {
        self.0.iter().map(|vote| vote.person)
    }

    pub fn of(&self, person: PersonId) -> Option<&Responder> {
        self.0.iter().find(|vote| vote.person == person).map(|vote| &vote.by)
    }

    pub fn except(&self, person: PersonId) -> impl Iterator<Item = &Responder> {
        self.0.iter().filter(move |vote| vote.person != person).map(|vote| &vote.by)
    }

    /// Those who picked `choice`; with none, those who approved.
    pub fn backing<'a>(&'a self, choice: Option<&'a str>) -> impl Iterator<Item = &'a Responder> {
        self.all().filter(move |by| by.choice_id.as_deref() == choice)
    }

    /// The most people who agree.
    pub fn leading(&self) -> usize {
        self.all().map(|by| self.backing(by.choice_id.as_deref()).count()).max().unwrap_or_default()
    }

    /// Returns whether it changed anything. A person's new pick replaces their old one, and a further
    /// comment is added to their first.
    pub fn cast(&mut self, vote: Vote) -> Result<bool> {
        let Some(place) = self.0.iter().position(|earlier| earlier.person == vote.person) else {
            self.0.push(vote);
            return Ok(true);
        };
        let earlier = &mut self.0[place].by;
        let comment = joined(earlier.text.as_deref(), vote.by.text.as_deref());
        let comment = text::optional("comments", comment, MAX_ANSWER_TEXT)?;
        if earlier.choice_id == vote.by.choice_id {
            return Ok(std::mem::replace(&mut earlier.text, comment) != earlier.text);
        }
        self.0.remove(place);
        self.0.push(Vote { by: Responder { text: comment, ..vote.by }, ..vote });
        Ok(true)
    }

    /// Makes the votes of two people one, which is the later, with the comments of both.
    fn merge(&mut self, from: PersonId, into: PersonId, name: &str) {
        let theirs = self.0.extract_if(.., |vote| [from, into].contains(&vote.person)).map(|vote| vote.by);
        let merged = theirs.reduce(|earlier, later| Responder {
            text: joined(earlier.text.as_deref(), later.text.as_deref()),
            ..later
        });
        self.0.extend(merged.map(|by| Vote { person: into, by: Responder { name: name.to_owned(), ..by } }));
    }
}

fn joined(first: Option<&str>, second: Option<&str>) -> Option<String> {
    match (first, second) {
        (Some(first), Some(second)) if first == second || first.ends_with(&format!("\n{second}")) => {
            Some(first.to_owned())
        }
        (Some(first), Some(second)) => Some(format!("{first}\n{second}")),
        _ => first.or(second).map(Into::into),
    }
}

/// The request's votes, without those of people who may no longer answer it. `members` has its voters.
pub fn still_valid(request: &RequestRow, members: &Members) -> Votes {
    let is_valid = |vote: &&Vote| {
        members.get(request.workspace_id, vote.person).is_some() && request.approvers.include(vote.person)
    };
    Votes(request.votes.0.0.iter().filter(is_valid).cloned().collect())
}

/// Stores the votes and the values of requests, and has their messages show them.
pub async fn save(tx: &mut Tx, requests: &[RequestRow], lane: Lane) -> Result<()> {
    if requests.is_empty() {
        return Ok(());
    }
    let votes: Vec<_> = requests
        .iter()
        .map(|request| {
            let edits = request.edits.as_ref().and_then(|edits| serde_json::to_string(&**edits).ok());
            (request.id, serde_json::to_string(&*request.votes).ok(), edits)
        })
        .collect();
    sql!(
        "UPDATE dp_requests SET approvals = value ->> 1, edits = value ->> 2 FROM tuples($1) t WHERE id = value ->> 0",
        Json(votes)
    )
    .run(tx)
    .await?;
    jobs::refresh_messages(tx, &requests.iter().map(RequestRow::ids).collect::<Vec<_>>(), lane).await
}

/// Drops the votes that a change of people or approvers has ended, for good: they do not come back with
/// their person.
pub async fn drop_lapsed(tx: &mut Tx, workspace: WorkspaceId, actor: &Actor) -> Result<()> {
    let pending = part_way(tx, workspace).await?;
    let unused =
        "WHERE r.workspace_id = ? AND r.status = 'answered' AND r.id IN (SELECT request_id FROM dp_gates)";
    let unused: Vec<RequestRow> = RequestRow::select().and(unused, &workspace).readable(tx).await?;
    let voters: Vec<_> = pending.iter().chain(&unused).flat_map(|request| request.votes.people()).collect();
    let members = Members::among(tx, &voters).await?;

    let (mut changed, mut events) = (Vec::new(), Vec::new());
    for request in pending {
        let valid = still_valid(&request, &members);
        let lapsed = request.votes.0.0.iter().filter(|vote| valid.of(vote.person).is_none());
        let names: Vec<_> = lapsed.map(|vote| vote.by.name.as_str()).collect();
        if !names.is_empty() {
            let detail = phrase!("event-may-no-longer-answer", names = listed(names));
            events.push(NewEvent::about(request.ids(), Action::ApprovalLapsed, actor, Some(detail)));
            changed.push(RequestRow { votes: Json(valid), ..request });
        }
    }
    audit::record_all(tx, events).await?;
    save(tx, &changed, Lane::Edit).await?;
    let lapsed: Vec<_> =
        unused.iter().filter(|request| has_lapsed(request, &members)).map(|request| request.id).collect();
    Ok(sql!("DELETE FROM dp_gates WHERE request_id IN each($1)", Json(lapsed)).run(tx).await?)
}

/// Whether the request was approved by someone who may no longer answer it.
pub async fn approval_has_lapsed(conn: &mut Conn, request: &RequestRow) -> Result<bool> {
    let voters: Vec<_> = request.votes.people().collect();
    Ok(!voters.is_empty() && has_lapsed(request, &Members::among(conn, &voters).await?))
}

fn has_lapsed(request: &RequestRow, members: &Members) -> bool {
    let is_approved = request.answer.as_ref().is_some_and(|answer| answer.approved == Some(true));
    is_approved && still_valid(request, members) != *request.votes
}

/// Gives the votes of `from` to `into`, who is called `name`.
pub async fn hand_over(
    tx: &mut Tx,
    workspace: WorkspaceId,
    from: PersonId,
    into: PersonId,
    name: &str,
) -> Result<()> {
    let mut requests = part_way(tx, workspace).await?;
    requests.retain(|request| request.votes.of(from).is_some());
    requests.iter_mut().for_each(|request| request.votes.0.merge(from, into, name));
    save(tx, &requests, Lane::Edit).await
}

async fn part_way(tx: &mut Tx, workspace: WorkspaceId) -> Result<Vec<RequestRow>> {
    let filter = "WHERE r.workspace_id = ? AND r.status = 'pending' AND r.approvals <> '[]'";
    Ok(RequestRow::select().and(filter, &workspace).readable(tx).await?)
}
