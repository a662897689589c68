//! Changing, merging and removing people.

use storage::{Conn, Tx};

use self::people::Member;
use super::{Principal, Role};
use crate::audit::{self, Action, Actor};
use crate::delivery::{backlog, linking};
use crate::directory::roles::Permission;
use crate::directory::workspaces::Workspace;
use crate::directory::{languages, merging, people, rules, stale};
use crate::model::{PersonId, Problem, Result, text};
use crate::requests::addressees;
use crate::requests::votes;
use crate::words::{Language, phrase};

impl Principal {
    pub async fn members(&self) -> Result<Vec<Member>> {
        self.require(Permission::ManagePeople)?;
        self.services.directory.members(self.workspace()).await
    }

    /// By id, e-mail address or name.
    pub async fn member_named(&self, name: &str) -> Result<Member> {
        self.require(Permission::ManagePeople)?;
        self.services.directory.member_named(self.workspace(), name).await
    }

    /// Adds an approver who has no sign-in, unless someone has that name already.
    pub async fn add_person(&self, name: &str) -> Result<Member> {
        self.must_be_operator()?;
        let name = name.to_owned();
        change!(self, Permission::ManagePeople, |tx, me| people::find_or_add(
            tx,
            me.workspace(),
            &name,
            &me.actor()
        )
        .await)
    }

    /// A name holds in all of a person's workspaces, so only the operator can change it.
    pub async fn rename_person(&self, person: PersonId, name: &str) -> Result<Member> {
        self.must_be_operator()?;
        let name = text::name(name)?;
        change!(self, Permission::ManagePeople, |tx, me| {
            let member = Member::load(tx, me.workspace(), person).await?;
            people::rename(tx, member, name, &me.actor()).await
        })
    }

    /// A person sets their own, and the operator anyone's.
    pub async fn set_language_of(&self, person: PersonId, language: Option<Language>) -> Result<Member> {
        if person != self.member.id {
            self.must_be_operator()?;
        }
        change!(self, Permission::Answer, |tx, me| {
            let member = Member::load(tx, me.workspace(), person).await?;
            languages::set_for_person(tx, &member, language).await?;
            Member::load(tx, me.workspace(), person).await
        })
    }

    /// Making someone the owner makes the present owner an admin. `seen` is the role that a form showed.
    pub async fn set_role(&self, person: PersonId, role: Role, seen: Option<Role>) -> Result<Member> {
        change!(self, Permission::SetRoles, |tx, me| {
            let member = Member::load(tx, me.workspace(), person).await?;
            if member.role == Role::Owner {
                return Err(Problem::forbidden(phrase!("owner-stays")));
            }
            stale::refuse(seen.as_ref(), &member.role, &role, |_| {
                phrase!("now-has-role", name = member.name, role = member.role)
            })?;
            if role > Role::Approver && member.email.is_none() {
                return Err(Problem::conflict(phrase!("needs-sign-in", name = member.name)));
            }
            if role == Role::Owner {
                people::change_role(tx, &me.member, Role::Admin).await?;
            }
            if role != member.role {
                people::change_role(tx, &member, role).await?;
                let subject = phrase!("event-as-role", name = member.name, role);
                audit::record_admin(tx, me.workspace(), Action::RoleSet, &me.actor(), &subject).await?;
            }
            Ok(Member { role, ..member })
        })
    }

    /// Ends the person's access, codes, invitations, chat accounts, private chats and approvals at once.
    pub async fn remove_member(&self, person: PersonId) -> Result<Member> {
        change!(self, Permission::ManagePeople, |tx, me| {
            let (workspace, actor) = (me.workspace(), me.actor());
            let member = Member::load(tx, workspace, person).await?;
            me.must_outrank(member.role)?;
            linking::unlink_private_chats(tx, workspace, person, &actor).await?;
            rules::replace_approver(tx, workspace, person, None).await?;
            people::end_membership(tx, &member).await?;
            addressees::replace(tx, workspace, person, None).await?;
            votes::drop_lapsed(tx, workspace, &actor).await?;
            audit::record_admin(tx, workspace, Action::PersonRemoved, &actor, &member.name).await?;
            Ok(member)
        })
    }

    /// Makes one person of two, with both sets of chats and one vote. Returns the person who remains.
    pub async fn merge(&self, from: PersonId, into: PersonId) -> Result<Member> {
        change!(self, Permission::ManagePeople, |tx, me| {
            let from = Member::load(tx, me.workspace(), from).await?;
            let into = Member::load(tx, me.workspace(), into).await?;
            if from.id == into.id {
                return Err(Problem::invalid(phrase!("same-person")));
            }
            if me.member.role != Role::Owner {
                me.must_outrank(from.role)?;
                if into.id != me.member.id {
                    me.must_outrank(into.role)?;
                }
            }
            if from.email.is_some() && into.id != me.member.id {
                must_belong_here_alone_to_get_a_sign_in(tx, &into).await?;
            }
            merge(tx, from, into, &me.actor()).await
        })
    }
}

pub(super) async fn merge(tx: &mut Tx, from: Member, into: Member, actor: &Actor) -> Result<Member> {
    let workspace = from.workspace_id;
    let (gone, merged) = merging::merge(tx, from, into).await?;
    votes::hand_over(tx, workspace, gone.id, merged.id, &merged.name).await?;
    addressees::replace(tx, workspace, gone.id, Some(&merged)).await?;
    backlog::send_missed(tx, workspace).await?;
    let subject = phrase!("event-merged", gone = gone.name, kept = merged.name);
    audit::record_admin(tx, workspace, Action::PeopleMerged, actor, &subject).await?;
    Ok(merged)
}

/// A sign-in opens all of a person's workspaces, which one workspace's admins have no say over.
pub(super) async fn must_belong_here_alone_to_get_a_sign_in(conn: &mut Conn, member: &Member) -> Result<()> {
    if member.email.is_none() && Workspace::of(conn, member.id).await?.len() > 1 {
        return Err(Problem::forbidden(phrase!("in-other-workspaces", name = member.name)));
    }
    Ok(())
}
