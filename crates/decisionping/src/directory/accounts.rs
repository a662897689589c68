//! Sign-ins: the owner's set-up, and passwords.

use storage::{Conn, Tx, sql};

use super::keys::{self, NewKey};
use super::people::Member;
use super::tokens::{self, Grant, Purpose};
use super::workspaces::Workspace;
use super::{Directory, names};
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::model::{DEFAULT, PersonId, Problem, Result, text};
use crate::words::phrase;

/// What someone types to get a sign-in.
pub struct SignUp<'a> {
    pub name: &'a str,
    pub email: &'a str,
    pub password: &'a str,
}

pub struct Credentials {
    pub name: Option<String>,
    pub email: String,
    password_hash: String,
}

impl Directory {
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

    /// Fails unless the set-up link still works.
    pub async fn check_setup_link(&self, token: &str) -> Result<()> {
        tokens::peek(&mut self.db.read().await?, Purpose::Setup, token).await?.map(drop).ok_or_else(dead_link)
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
                return Err(Problem::conflict(phrase!("owner-set-up-already")));
            }
            let owner = give_sign_in(tx, owner, credentials, "Owner").await?;
            sql!("DELETE FROM dp_tokens WHERE purpose = 'setup'").run(tx).await?;
            let key =
                keys::insert(tx, project, Some("First key".into()), Vec::new(), None, &owner.actor()).await?;
            Ok((owner, key))
        })
    }

    /// The person who has this address and password.
    pub async fn verify(&self, email: &str, password: &str) -> Result<Option<PersonId>> {
        let account =
            sql!("SELECT id, password_hash FROM dp_people WHERE email = $1", email.trim().to_lowercase());
        let account: Option<(PersonId, String)> = account.first(&mut self.db.read().await?).await?;
        let (person, password_hash) = account.unzip();
        Ok(if self.passwords.verify(password, password_hash).await? { person } else { None })
    }

    /// A secret that lasts until the password changes. It tells nothing of that, since bcrypt's salt is in it.
    pub async fn device_mark(&self, email: &str) -> Result<Option<String>> {
        let stored =
            sql!("SELECT password_hash FROM dp_people WHERE email = $1", email.trim().to_lowercase());
        Ok(stored
            .first(&mut self.db.read().await?)
            .await?
            .map(|stored: String| tokens::hash(&format!("device:{stored}"))))
    }

    /// Also ends all of the person's sessions.
    pub async fn set_password(&self, email: &str, password: &str, actor: Actor) -> Result<()> {
        let (email, password_hash) = (text::email(email)?, self.passwords.hash(password).await?);
        transact!(self.db, |tx| store_password(tx, &email, &password_hash, &actor).await)
    }

    pub async fn credentials(&self, sign_up: SignUp<'_>) -> Result<Credentials> {
        let name = Some(sign_up.name).filter(|name| !name.trim().is_empty()).map(text::name).transpose()?;
        let email = text::email(sign_up.email)?;
        Ok(Credentials { name, email, password_hash: self.passwords.hash(sign_up.password).await? })
    }
}

/// Ends the person's sessions, and the links that would set another password.
pub(super) async fn store_password(
    tx: &mut Tx,
    email: &str,
    password_hash: &str,
    actor: &Actor,
) -> Result<()> {
    let update =
        sql!("UPDATE dp_people SET password_hash = $2 WHERE email = $1 RETURNING id", email, password_hash);
    let person: PersonId = update.one(tx, "e-mail address").await?;
    sql!("DELETE FROM dp_tokens WHERE person_id = $1 AND purpose IN ('session', 'password_reset')", person)
        .run(tx)
        .await?;
    for workspace in Workspace::of(tx, person).await? {
        audit::record_admin(tx, workspace.id, Action::PasswordSet, actor, email).await?;
    }
    Ok(())
}

pub fn dead_link() -> Problem {
    Problem::not_found(phrase!("dead-link"))
}

async fn first_owner(conn: &mut Conn) -> Result<Member> {
    let workspace = Workspace::named(conn, DEFAULT).await?;
    Member::owner(conn, workspace.id).await
}

/// Someone who gives no name keeps theirs, unless it is the `placeholder`; then the address stands in.
pub async fn give_sign_in(
    tx: &mut Tx,
    member: Member,
    credentials: Credentials,
    placeholder: &str,
) -> Result<Member> {
    let Credentials { name, email, password_hash } = credentials;
    if sql!("SELECT 1 FROM dp_people WHERE email = $1", email).has_rows(tx).await? {
        return Err(Problem::conflict(phrase!("address-in-use")));
    }
    let name = name.unwrap_or_else(|| {
        if member.name == placeholder { text::cut(&email, 99) } else { member.name.clone() }
    });
    if name != member.name {
        names::refuse_taken_anywhere(tx, member.id, &name).await?;
    }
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
    audit::record_admin(tx, member.workspace_id, Action::PasswordSet, &member.actor(), &email).await?;
    Ok(member)
}
