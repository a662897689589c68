//! Random secrets that are stored as their hash and expire.

use std::time::Duration;

use sha2::{Digest, Sha256};
use storage::{Conn, Json, NOW, Tx, row, sql};

use super::Directory;
use super::roles::Role;
use crate::db::{seconds_after, transact};
use crate::model::attachment::hex;
use crate::model::ids::named;
use crate::model::{PersonId, Result, WorkspaceId};
use crate::supervision::Pulse;

named! {
    pub enum Purpose {
        Session = "session",
        Setup = "setup",
        Invitation = "invitation",
        ChatLink = "chat_link",
        PasswordReset = "password_reset",
    }
}

impl Purpose {
    pub const fn lifetime_seconds(self) -> u32 {
        match self {
            Self::Session => 30 * 86_400,
            Self::Setup | Self::PasswordReset => 3600,
            Self::Invitation => 7 * 86_400,
            Self::ChatLink => 15 * 60,
        }
    }
}

row! {
    /// What a token stands for.
    pub struct Grant {
        workspace: WorkspaceId = "workspace_id",
        person: Option<PersonId> = "person_id",
        role: Option<Role> = "role",
        /// The token dies when this person is removed or changes role. None means the operator.
        issued_by: Option<PersonId> = "issued_by",
    }
}

/// Five bits a character, with no look-alikes, so that it can be typed.
pub fn random_text(length: usize) -> String {
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    (0..length).map(|_| char::from(ALPHABET[rand::random_range(0..ALPHABET.len())])).collect()
}

pub fn hash(secret: &str) -> String {
    hex(&Sha256::digest(secret))
}

pub async fn issue(tx: &mut Tx, purpose: Purpose, grant: Grant) -> Result<String> {
    let token = random_text(if purpose == Purpose::ChatLink { 16 } else { 48 });
    let (columns, expiry) = (Grant::COLUMNS, seconds_after(tx.now, purpose.lifetime_seconds()));
    sql!(
        "INSERT INTO dp_tokens (hash, purpose, expires_at, {columns}) VALUES ($1, $2, $3, $4, $5, $6, $7)",
        hash(&token),
        purpose,
        expiry,
        grant.workspace,
        grant.person,
        grant.role,
        grant.issued_by
    )
    .run(tx)
    .await?;
    Ok(token)
}

pub async fn peek(conn: &mut Conn, purpose: Purpose, token: &str) -> Result<Option<Grant>> {
    let columns = Grant::COLUMNS;
    Ok(sql!(
        "SELECT {columns} FROM dp_tokens WHERE hash = $1 AND purpose = $2 AND expires_at > {NOW}",
        hash(token),
        purpose
    )
    .first(conn)
    .await?)
}

/// Uses the token up, unless the work around it fails.
pub async fn redeem(tx: &mut Tx, purpose: Purpose, token: &str) -> Result<Option<Grant>> {
    let grant = peek(tx, purpose, token).await?;
    if grant.is_some() {
        sql!("DELETE FROM dp_tokens WHERE hash = $1", hash(token)).run(tx).await?;
    }
    Ok(grant)
}

/// How many of a workspace's tokens still work.
pub async fn count(conn: &mut Conn, workspace: WorkspaceId, purpose: Purpose) -> Result<u32> {
    let live = sql!(
        "SELECT COUNT(*) FROM dp_tokens WHERE workspace_id = $1 AND purpose = $2 AND expires_at > {NOW}",
        workspace,
        purpose
    );
    Ok(live.one(conn, "count").await?)
}

pub async fn revoke_all(tx: &mut Tx, workspace: WorkspaceId, purpose: Purpose) -> Result<()> {
    Ok(sql!("DELETE FROM dp_tokens WHERE workspace_id = $1 AND purpose = $2", workspace, purpose)
        .run(tx)
        .await?)
}

impl Directory {
    /// Deletes the tokens and the records of forms that have expired.
    pub async fn prune(&self, pulse: &Pulse) -> Result<()> {
        for table in ["dp_tokens", "dp_submissions"] {
            let dead = || sql!("SELECT hash FROM {table} WHERE expires_at < {NOW} LIMIT 1000");
            loop {
                let hashes: Vec<String> = dead().all(&mut self.db.read().await?).await?;
                if hashes.is_empty() {
                    break;
                }
                let delete = sql!("DELETE FROM {table} WHERE hash IN each($1)", Json(hashes));
                transact!(self.db, self.housekeeping, |tx| Ok(delete.run(tx).await?))?;
                pulse.beat(Duration::ZERO);
            }
        }
        Ok(())
    }
}
