//! Two people of a workspace cannot get one name, or one human could be two people with two votes.

use std::collections::BTreeMap;

use caseless::Caseless;
use mcp_core::text::is_hidden;
use storage::Conn;
use unicode_normalization::UnicodeNormalization;

use super::people::Member;
use super::workspaces::Workspace;
use crate::model::{PersonId, Problem, Result, WorkspaceId};
use crate::words::phrase;

/// What is left of a name without letter case, spacing and invisible characters.
pub fn folded(name: &str) -> String {
    let is_seen = |character: &char| !is_hidden(*character);
    let plain: String = match name.is_ascii() {
        // Many times faster, for a search through long messages.
        true => name.chars().filter(is_seen).map(|character| character.to_ascii_lowercase()).collect(),
        false => name.nfkd().filter(is_seen).default_case_fold().nfkd().collect(),
    };
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The groups of people who got one name before that was refused.
pub fn twins(members: &[Member]) -> Vec<Vec<&Member>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for member in members {
        by_name.entry(folded(&member.name)).or_default().push(member);
    }
    by_name.into_values().filter(|group| group.len() > 1).collect()
}

/// Refuses `name` for `person` if someone else in `workspace` has it.
pub async fn refuse_taken(
    conn: &mut Conn,
    workspace: WorkspaceId,
    person: PersonId,
    name: &str,
) -> Result<()> {
    let wanted = folded(name);
    let others = Member::all(conn, workspace).await?;
    match others.iter().find(|other| other.id != person && folded(&other.name) == wanted) {
        None => Ok(()),
        Some(Member { name, email: None, .. }) => {
            Err(Problem::conflict(phrase!("name-taken-in-chats", name)))
        }
        Some(Member { name, .. }) => Err(Problem::conflict(phrase!("name-taken", name))),
    }
}

/// A person has one name, in all of their workspaces.
pub async fn refuse_taken_anywhere(conn: &mut Conn, person: PersonId, name: &str) -> Result<()> {
    for workspace in Workspace::of(conn, person).await? {
        refuse_taken(conn, workspace.id, person, name).await?;
    }
    Ok(())
}
