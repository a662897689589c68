//! Changing a project's policy and approvers, and saying in words what they do.

use serde::{Deserialize, Serialize};
use storage::{Conn, Json, Tx, sql};

use super::approvers::Approvers;
use super::chats::Chat;
use super::people::Member;
use super::policy::Policy;
use super::projects::ProjectRow;
use super::{Directory, stale};
use crate::audit::{self, Action, Actor};
use crate::model::{ChatId, PersonId, Problem, Result, WorkspaceId};
use crate::words::{Phrase, listed, phrase, sentences};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub policy: Policy,
    pub approvers: Approvers,
}

/// The people and chats that a workspace's rules can name.
pub struct Roster {
    pub members: Vec<Member>,
    /// Also those that have been unlinked, which a rule goes on naming until someone changes it.
    pub chats: Vec<Chat>,
}

impl Roster {
    async fn load(conn: &mut Conn, workspace: WorkspaceId) -> Result<Self> {
        Ok(Self {
            members: Member::all(conn, workspace).await?,
            chats: Chat::ever_linked(conn, workspace).await?,
        })
    }

    pub fn allowed<'a>(&'a self, approvers: &'a Approvers) -> impl Iterator<Item = &'a Member> {
        self.members.iter().filter(|member| approvers.include(member.id))
    }

    fn named<'a>(&'a self, ids: &'a [ChatId]) -> impl Iterator<Item = &'a Chat> {
        self.chats.iter().filter(|chat| ids.contains(&chat.id))
    }

    fn titles(&self, ids: &[ChatId]) -> Phrase {
        let title = |chat: &Chat| match chat.unlinked_at {
            None => chat.describe().into(),
            Some(_) => phrase!("rule-unlinked-chat", title = chat.title),
        };
        listed(self.named(ids).map(title))
    }
}

impl Rules {
    /// A sentence for each rule.
    pub fn describe(&self, roster: &Roster) -> Vec<Phrase> {
        let Policy { quorum, quorum_choices, chats, remind_after, escalate_after, escalate_to } =
            &self.policy;
        let names: Vec<_> = roster.allowed(&self.approvers).map(|member| member.name.as_str()).collect();
        vec![
            match self.approvers {
                Approvers::Everyone => phrase!("rule-everyone"),
                _ if names.is_empty() => phrase!("rule-nobody"),
                _ => phrase!("rule-only", names = listed(names)),
            },
            match (quorum, quorum_choices) {
                (1, _) => phrase!("rule-one-decides"),
                (_, true) => phrase!("rule-quorum-for-all", quorum),
                (_, false) => phrase!("rule-quorum", quorum),
            },
            match (chats.is_empty(), &self.approvers) {
                (true, Approvers::Everyone) => phrase!("rule-every-chat"),
                (true, _) => phrase!("rule-groups-and-approvers"),
                (false, _) => phrase!("rule-chats", chats = roster.titles(chats)),
            },
            remind_after.map_or(phrase!("rule-no-reminders"), |delay| {
                phrase!("rule-reminders", delay = in_words(delay))
            }),
            escalate_after.map_or(phrase!("rule-no-escalation"), |delay| {
                phrase!("rule-escalation", delay = in_words(delay), chats = roster.titles(escalate_to))
            }),
        ]
    }

    /// The sentences that were not true of `before`.
    pub fn describe_change(&self, before: &Self, roster: &Roster) -> Phrase {
        let (mut now, before) = (self.describe(roster), before.describe(roster));
        now.retain(|sentence| !before.contains(sentence));
        sentences(now)
    }

    /// What keeps these rules from working.
    pub fn warnings(&self, roster: &Roster) -> Vec<Phrase> {
        let (policy, mut warnings) = (&self.policy, Vec::new());
        match roster.allowed(&self.approvers).count() {
            0 => warnings.push(phrase!("warning-no-approvers")),
            people if people < policy.quorum as usize => {
                warnings.push(phrase!("warning-too-few", people, quorum = policy.quorum))
            }
            _ => {}
        }
        let linked = || roster.chats.iter().filter(|chat| chat.unlinked_at.is_none());
        let is_reached = linked().any(|chat| policy.sends_first_to(chat, &self.approvers));
        if !is_reached && !policy.chats.is_empty() {
            warnings.push(phrase!("warning-no-chat", chats = roster.titles(&policy.chats)));
        } else if !is_reached && linked().next().is_some() {
            warnings.push(phrase!("warning-no-first-chat"));
        }
        if policy.escalate_after.is_some() && !linked().any(|chat| policy.escalate_to.contains(&chat.id)) {
            warnings.push(phrase!("warning-no-escalation", chats = roster.titles(&policy.escalate_to)));
        }
        let is_outsider = |chat: &&Chat| chat.person_id.is_some_and(|person| !self.approvers.include(person));
        warnings.extend(
            linked()
                .filter(|chat| policy.names(chat))
                .filter(is_outsider)
                .map(|chat| phrase!("warning-outsider", chat = chat.describe())),
        );
        warnings
    }

    fn check(&self, roster: &Roster) -> Result<()> {
        let named = self.approvers.listed().unwrap_or_default();
        if roster.allowed(&self.approvers).count() < named.len() {
            return Err(Problem::invalid(phrase!("approver-has-left")));
        }
        self.policy.check(&roster.chats)
    }
}

fn in_words(seconds: u32) -> Phrase {
    let parts = [
        (seconds / 3600, phrase!("hours", count = seconds / 3600)),
        (seconds % 3600 / 60, phrase!("minutes", count = seconds % 3600 / 60)),
        (seconds % 60, phrase!("seconds", count = seconds % 60)),
    ];
    Phrase::list(
        languages::Joint::Space,
        parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part),
    )
}

impl Directory {
    pub async fn roster(&self, workspace: WorkspaceId) -> Result<Roster> {
        Roster::load(&mut self.db.read().await?, workspace).await
    }

    /// The warnings of every project in use, each with the project's name.
    pub async fn rule_warnings(&self, workspace: WorkspaceId) -> Result<Vec<Phrase>> {
        let (projects, roster) = (self.projects(workspace).await?, self.roster(workspace).await?);
        let in_use = projects.iter().filter(|project| project.archived_at.is_none());
        let warnings = in_use.flat_map(|project| {
            let warnings = project.rules().warnings(&roster).into_iter();
            warnings.map(|warning| phrase!("warning-in-project", project = project.name, warning))
        });
        Ok(warnings.collect())
    }
}

/// Applies `edit` to the project's rules, and returns the result. `seen` are the rules that a form showed.
pub async fn change(
    tx: &mut Tx,
    project: &ProjectRow,
    edit: impl FnOnce(&mut Rules),
    seen: Option<Rules>,
    actor: &Actor,
) -> Result<Rules> {
    let roster = Roster::load(tx, project.workspace_id).await?;
    let current = project.rules();
    let mut rules = current.clone();
    edit(&mut rules);
    stale::refuse(seen.as_ref(), &current, &rules, |seen| {
        phrase!("now-says", change = current.describe_change(seen, &roster))
    })?;
    rules.check(&roster)?;
    if rules != current {
        sql!(
            "UPDATE dp_projects SET policy = $2, approvers = $3 WHERE id = $1",
            project.id,
            Json(&rules.policy),
            rules.approvers
        )
        .run(tx)
        .await?;
        let subject = phrase!("event-with", event = project.name, more = sentences(rules.describe(&roster)));
        audit::record_admin(tx, project.workspace_id, Action::PolicySet, actor, &subject).await?;
    }
    Ok(rules)
}

/// Takes `person` off every project's list of approvers, and puts `successor` in their place.
pub async fn replace_approver(
    tx: &mut Tx,
    workspace: WorkspaceId,
    person: PersonId,
    successor: Option<PersonId>,
) -> Result<()> {
    for project in ProjectRow::all(tx, workspace).await? {
        if let Some(listed) = project.approvers.listed().filter(|listed| listed.contains(&person)) {
            let approvers =
                Approvers::only(listed.iter().copied().filter(|id| *id != person).chain(successor));
            sql!("UPDATE dp_projects SET approvers = $2 WHERE id = $1", project.id, approvers)
                .run(tx)
                .await?;
        }
    }
    Ok(())
}
