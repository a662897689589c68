//! Approvals and picks on the way to a quorum: one for each person, and only while they may answer.

use serde::{Deserialize, Serialize};
use storage::{Conn, Json, Tx, sql};

use super::record::RequestRow;
use crate::audit::{self, Action, Actor};
use crate::model::question::MAX_ANSWER_TEXT;
use crate::model::{PersonId, Responder, Result, WorkspaceId, text};
use crate::outbox::jobs;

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
        let comment = text::optional("your comments together", comment, MAX_ANSWER_TEXT)?;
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

/// The request's votes, without those of people who may no longer answer it.
pub async fn still_valid(conn: &mut Conn, request: &RequestRow) -> Result<Votes> {
    let mut votes = request.votes.0.clone();
    if !votes.0.is_empty() {
        let members: Vec<PersonId> = sql!(
            "SELECT person_id FROM dp_memberships WHERE workspace_id = $1 AND person_id IN each($2)",
            request.workspace_id,
            Json(votes.0.iter().map(|vote| vote.person).collect::<Vec<_>>())
        )
        .all(conn)
        .await?;
        votes.0.retain(|vote| members.contains(&vote.person) && request.approvers.include(vote.person));
    }
    Ok(votes)
}

/// Stores the votes of a request that stays pending, and has its messages show them.
pub async fn save(tx: &mut Tx, request: &RequestRow) -> Result<()> {
    sql!("UPDATE dp_requests SET approvals = $2 WHERE id = $1", request.id, request.votes).run(tx).await?;
    jobs::refresh_messages(tx, request.id).await
}

/// Drops the votes that a change of people or approvers has ended, for good: they do not come back with
/// their person.
pub async fn drop_lapsed(tx: &mut Tx, workspace: WorkspaceId, actor: &Actor) -> Result<()> {
    for mut request in part_way(tx, workspace).await? {
        let valid = still_valid(tx, &request).await?;
        let lapsed = request.votes.0.0.iter().filter(|vote| valid.of(vote.person).is_none());
        let names: Vec<_> = lapsed.map(|vote| vote.by.name.as_str()).collect();
        if !names.is_empty() {
            let detail = format!("{} may no longer answer", names.join(", "));
            audit::record(tx, request.ids(), Action::ApprovalLapsed, actor, Some(detail)).await?;
            request.votes = Json(valid);
            save(tx, &request).await?;
        }
    }
    let unused =
        "WHERE r.workspace_id = ? AND r.status = 'answered' AND r.id IN (SELECT request_id FROM dp_gates)";
    for request in RequestRow::select().and(unused, &workspace).all::<RequestRow>(tx).await? {
        if approval_has_lapsed(tx, &request).await? {
            sql!("DELETE FROM dp_gates WHERE request_id = $1", request.id).run(tx).await?;
        }
    }
    Ok(())
}

/// Whether the request was approved by someone who may no longer answer it.
pub async fn approval_has_lapsed(conn: &mut Conn, request: &RequestRow) -> Result<bool> {
    let is_approved = request.answer.as_ref().is_some_and(|answer| answer.approved == Some(true));
    Ok(is_approved && still_valid(conn, request).await? != *request.votes)
}

/// Gives the votes of `from` to `into`, who is called `name`.
pub async fn hand_over(
    tx: &mut Tx,
    workspace: WorkspaceId,
    from: PersonId,
    into: PersonId,
    name: &str,
) -> Result<()> {
    for mut request in part_way(tx, workspace).await? {
        if request.votes.of(from).is_some() {
            request.votes.0.merge(from, into, name);
            save(tx, &request).await?;
        }
    }
    Ok(())
}

async fn part_way(tx: &mut Tx, workspace: WorkspaceId) -> Result<Vec<RequestRow>> {
    let filter = "WHERE r.workspace_id = ? AND r.status = 'pending' AND r.approvals <> '[]'";
    Ok(RequestRow::select().and(filter, &workspace).all(tx).await?)
}
