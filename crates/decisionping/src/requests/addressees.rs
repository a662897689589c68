//! A question's `to`: who is meant, and what becomes of it when people leave or merge.

use storage::{Conn, Json, Tx, sql};

use super::content::Content;
use super::record::RequestRow;
use crate::directory::approvers::{Addressee, Addressees};
use crate::directory::people::Member;
use crate::directory::projects::ProjectRow;
use crate::model::question::MAX_ADDRESSEES;
use crate::model::{PersonId, Problem, RequestId, Result, WorkspaceId, text};
use crate::words::{listed, phrase};

pub fn check(to: &[String]) -> Result<()> {
    if to.len() > MAX_ADDRESSEES {
        return Err(Problem::invalid(format!(
            "to: must name at most {MAX_ADDRESSEES} people, not {}",
            to.len()
        )));
    }
    to.iter().enumerate().try_for_each(|(index, name)| text::required(&format!("to.{index}"), name, 254))
}

pub async fn resolve(
    conn: &mut Conn,
    project: &ProjectRow,
    content: &Content,
) -> Result<Option<Json<Addressees>>> {
    if content.details.to.is_empty() {
        return Ok(None);
    }
    let (members, mut found) = (Member::all(conn, project.workspace_id).await?, Vec::<Addressee>::new());
    for name in &content.details.to {
        let invalid = |cause| Problem::invalid(format!("to: “{}” {cause}", text::excerpt(name, 100)));
        let member = Member::named_among(&members, name)
            .map_err(|_| invalid("fits several people; give an e-mail address"))?;
        // One message for both, so that an agent does not learn who else is in the workspace.
        let member = member.filter(|member| project.approvers.include(member.id));
        let Member { id: person, name, .. } = member
            .ok_or_else(|| invalid("is not the name or e-mail address of one of this project's approvers"))?;
        if found.iter().all(|known| known.person != person) {
            found.push(Addressee { person, name });
        }
    }
    let quorum = content.quorum(&project.policy);
    if found.len() < quorum as usize {
        return Err(Problem::invalid(format!(
            "to: the project's quorum is {quorum} people, and this names {}",
            found.len()
        )));
    }
    Ok(Some(Json(Addressees(found))))
}

/// Takes `person` out of the pending requests that are for them, and puts `heir` in their place.
pub async fn replace(
    tx: &mut Tx,
    workspace: WorkspaceId,
    person: PersonId,
    heir: Option<&Member>,
) -> Result<()> {
    let theirs = sql!(
        "SELECT id, addressees FROM dp_requests WHERE workspace_id = $1 AND status = 'pending' AND addressees LIKE $2",
        workspace,
        pattern(person)
    );
    let theirs: Vec<(RequestId, Json<Addressees>)> = theirs.readable(tx).await?;
    let mut changed = Vec::new();
    for (id, Json(Addressees(mut people))) in theirs {
        if people.iter().any(|one| one.person == person) {
            people.retain(|one| one.person != person && heir.is_none_or(|heir| heir.id != one.person));
            people.extend(heir.map(|heir| Addressee { person: heir.id, name: heir.name.clone() }));
            changed.push((id, serde_json::to_string(&people).ok()));
        }
    }
    Ok(sql!(
        "UPDATE dp_requests SET addressees = value ->> 1 FROM tuples($1) t WHERE id = value ->> 0",
        Json(changed)
    )
    .run(tx)
    .await?)
}

/// For `addressees LIKE`.
pub fn pattern(person: PersonId) -> String {
    format!("%\"{person}\"%")
}

impl RequestRow {
    /// `person` is a member of its workspace.
    pub fn is_for(&self, person: PersonId) -> bool {
        self.approvers.include(person) && Addressees::admit(&self.addressees, person)
    }

    /// The names of those who alone may answer, if the question has named any.
    pub fn addressed_to(&self) -> Option<Vec<&str>> {
        let people = self.addressees.as_ref()?.0.0.iter().filter(|one| self.approvers.include(one.person));
        Some(people.map(|one| one.name.as_str()).collect())
    }

    pub fn must_be_answerable_by(&self, person: PersonId) -> Result<()> {
        match self.addressed_to() {
            _ if self.is_for(person) => Ok(()),
            Some(names) if self.approvers.include(person) && !names.is_empty() => {
                Err(Problem::forbidden(phrase!("for-others", names = listed(names))))
            }
            Some(_) if self.approvers.include(person) => {
                Err(Problem::forbidden(phrase!("for-people-who-left")))
            }
            _ => Err(Problem::forbidden(phrase!("not-an-approver", project = self.project))),
        }
    }
}
