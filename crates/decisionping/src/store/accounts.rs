//! Signing in: the owner's set-up, invitations, sessions and passwords.

use super::audit::{self, Action, Actor};
use super::keys::{self, NewKey};
use super::people::{self, Member, Role};
use super::tokens::{self, Grant, Purpose, hash};
use super::workspaces::Workspace;
use super::{DEFAULT, PersonId, Store, WorkspaceId, text};
use crate::Error;
use crate::db::{Conn, Tx, sql, transact};
use crate::error::Result;

/// What someone types to get a sign-in.
pub struct SignUp<'a> {
    pub name: &'a str,
    pub email: &'a str,
    pub password: &'a str,
}

struct Credentials {
    name: Option<String>,
    email: String,
    password_hash: String,
}

pub struct Session {
    pub member: Member,
    pub workspace: Workspace,
    /// All of the person's workspaces.
    pub workspaces: Vec<Workspace>,
}

impl Store {
    /// A token for the set-up page, unless the owner can sign in already.
    pub async fn issue_setup_token(&self) -> Result<Option<String>> {
        transact!(self.db, |tx| {
            let owner = first_owner(tx).await?;
            if owner.email.is_some() {
                return Ok(None);
            }
            let grant =
                Grant { workspace: owner.workspace_id, person: Some(owner.id), role: None, issued_by: None };
            tokens::issue(tx, Purpose::Setup, grant).await.map(Some)
        })
    }

    pub async fn needs_setup(&self) -> Result<bool> {
        Ok(first_owner(&mut self.db.read().await?).await?.email.is_none())
    }

    /// What a set-up or invitation link grants, if it still works.
    pub async fn check_link(&self, purpose: Purpose, token: &str) -> Result<Grant> {
        tokens::peek(&mut self.db.read().await?, purpose, token).await?.ok_or_else(dead_link)
    }

    /// Gives the owner a sign-in and the default project a key. Only the operator may leave out `token`.
    pub async fn set_up_owner(&self, token: Option<String>, sign_up: SignUp<'_>) -> Result<(Member, NewKey)> {
        let credentials = self.credentials(sign_up).await?;
        let project = self.project_named(DEFAULT, DEFAULT).await?.id;
        transact!(self.db, |tx| {
            if let Some(token) = token {
                tokens::redeem(tx, Purpose::Setup, &token).await?.ok_or_else(dead_link)?;
            }
            let owner = first_owner(tx).await?;
            if owner.email.is_some() {
                return Err(Error::conflict(
                    "The owner can sign in already. For a new key use `key create`; for a lost password, `reset-password`.",
                ));
            }
            let owner = give_sign_in(tx, owner, credentials, "Owner").await?;
            sql!("DELETE FROM dp_tokens WHERE purpose = 'setup'").run(tx).await?;
            let key = keys::insert(tx, project, Some("First key".into()), Vec::new(), &Actor::person(&owner))
                .await?;
            Ok((owner, key))
        })
    }

    /// Joins with an invitation: as a new person, or as the one who has this address and password.
    pub async fn accept_invitation(&self, token: String, sign_up: SignUp<'_>) -> Result<Member> {
        let existing = self.verify(sign_up.email, sign_up.password).await?;
        let credentials = if existing.is_none() { Some(self.credentials(sign_up).await?) } else { None };
        transact!(self.db, |tx| {
            let grant = tokens::redeem(tx, Purpose::Invitation, &token).await?.ok_or_else(dead_link)?;
            let person = match (existing, grant.person) {
                // Two persons for one human would count twice in a quorum.
                (Some(_), Some(_)) => {
                    return Err(Error::conflict(
                        "This link gives a new sign-in to someone who has none. Ask for an ordinary invitation.",
                    ));
                }
                (Some(person), None) | (None, Some(person)) => person,
                (None, None) => {
                    let name = credentials.as_ref().map(|new| new.name.as_ref().unwrap_or(&new.email));
                    people::insert(tx, &text::excerpt(name.map_or("", String::as_str), 99)).await?
                }
            };
            let role = grant.role.unwrap_or(Role::Approver);
            let member = people::add_member(tx, grant.workspace, person, role, &Actor::system()).await?;
            match credentials {
                Some(_) if member.email.is_some() => Err(dead_link()),
                Some(credentials) => give_sign_in(tx, member, credentials, "").await,
                None => Ok(member),
            }
        })
    }

    /// A session's token. The refusal is the same whether or not the address is known.
    pub async fn sign_in(&self, email: &str, password: &str) -> Result<String> {
        let refused = || Error::Unauthorized("The e-mail address or the password is wrong.".into());
        let person = self.verify(email, password).await?.ok_or_else(refused)?;
        let first = workspaces_of(&mut self.db.read().await?, person).await?.into_iter().next();
        self.start_session(first.ok_or_else(refused)?.id, person).await
    }

    pub async fn start_session(&self, workspace: WorkspaceId, person: PersonId) -> Result<String> {
        let grant = Grant { workspace, person: Some(person), role: None, issued_by: None };
        transact!(self.db, |tx| tokens::issue(tx, Purpose::Session, grant).await)
    }

    pub async fn session(&self, token: &str) -> Result<Option<Session>> {
        let conn = &mut self.db.read().await?;
        let Some(Grant { workspace, person: Some(person), .. }) =
            tokens::peek(conn, Purpose::Session, token).await?
        else {
            return Ok(None);
        };
        let (member, workspaces) =
            (Member::find(conn, workspace, person).await?, workspaces_of(conn, person).await?);
        let current = workspaces.iter().find(|candidate| candidate.id == workspace).cloned();
        Ok(member.zip(current).map(|(member, workspace)| Session { member, workspace, workspaces }))
    }

    pub async fn switch_workspace(
        &self,
        token: String,
        person: PersonId,
        workspace: WorkspaceId,
    ) -> Result<()> {
        transact!(self.db, |tx| {
            Member::find(tx, workspace, person).await?.ok_or_else(|| Error::no_such("workspace"))?;
            sql!("UPDATE dp_tokens SET workspace_id = $2 WHERE hash = $1", hash(&token), workspace)
                .run(tx)
                .await
        })
    }

    pub async fn sign_out(&self, token: String) -> Result<()> {
        transact!(self.db, |tx| tokens::redeem(tx, Purpose::Session, &token).await.map(drop))
    }

    /// The person who has this address and password.
    pub async fn verify(&self, email: &str, password: &str) -> Result<Option<PersonId>> {
        let account =
            sql!("SELECT id, password_hash FROM dp_people WHERE email = $1", email.trim().to_lowercase());
        let account: Option<(PersonId, String)> = account.first(&mut self.db.read().await?).await?;
        let (person, password_hash) = account.unzip();
        Ok(if self.passwords.verify(password, password_hash).await? { person } else { None })
    }

    /// Also ends all of the person's sessions.
    pub async fn set_password(&self, email: &str, password: &str, actor: Actor) -> Result<()> {
        let (email, password_hash) = (text::email(email)?, self.passwords.hash(password).await?);
        transact!(self.db, |tx| {
            let update = sql!(
                "UPDATE dp_people SET password_hash = $2 WHERE email = $1 RETURNING id",
                email,
                password_hash
            );
            let person: PersonId = update.one(tx, "e-mail address").await?;
            sql!("DELETE FROM dp_tokens WHERE person_id = $1 AND purpose = 'session'", person)
                .run(tx)
                .await?;
            for workspace in workspaces_of(tx, person).await? {
                audit::record_admin(tx, workspace.id, Action::PasswordSet, &actor, &email).await?;
            }
            Ok(())
        })
    }

    async fn credentials(&self, sign_up: SignUp<'_>) -> Result<Credentials> {
        let name = Some(sign_up.name).filter(|name| !name.trim().is_empty()).map(text::name).transpose()?;
        let email = text::email(sign_up.email)?;
        Ok(Credentials { name, email, password_hash: self.passwords.hash(sign_up.password).await? })
    }
}

fn dead_link() -> Error {
    Error::NotFound("This link has been used, has expired or is not complete. Ask for a new one.".into())
}

async fn first_owner(conn: &mut Conn) -> Result<Member> {
    let workspace = Workspace::named(conn, DEFAULT).await?;
    Member::owner(conn, workspace.id).await
}

async fn workspaces_of(conn: &mut Conn, person: PersonId) -> Result<Vec<Workspace>> {
    let columns = Workspace::COLUMNS;
    sql!(
        "SELECT {columns} FROM dp_workspaces w JOIN dp_memberships m ON m.workspace_id = w.id WHERE m.person_id = $1 ORDER BY w.id",
        person
    )
    .all(conn)
    .await
}

/// Someone who gives no name keeps theirs, unless it is the `placeholder`; then the address stands in.
async fn give_sign_in(
    tx: &mut Tx,
    member: Member,
    credentials: Credentials,
    placeholder: &str,
) -> Result<Member> {
    let Credentials { name, email, password_hash } = credentials;
    if sql!("SELECT 1 FROM dp_people WHERE email = $1", email).has_rows(tx).await? {
        return Err(Error::conflict(
            "This address cannot be used with this password. If you have an account here, enter its password.",
        ));
    }
    let name = name.unwrap_or_else(|| {
        if member.name == placeholder { text::excerpt(&email, 99) } else { member.name.clone() }
    });
    sql!(
        "UPDATE dp_people SET name = $2, email = $3, password_hash = $4 WHERE id = $1",
        member.id,
        name,
        email,
        password_hash
    )
    .run(tx)
    .await?;
    let member = Member { name, email: Some(email.clone()), ..member };
    audit::record_admin(tx, member.workspace_id, Action::PasswordSet, &Actor::person(&member), &email)
        .await?;
    Ok(member)
}
