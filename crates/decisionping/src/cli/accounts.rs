//! `init` and `reset-password`.

use std::sync::Arc;

use clap::Args;
use serde_json::json;

use super::Context;
use crate::audit::Actor;
use crate::directory::accounts::SignUp;
use crate::model::{DEFAULT, Error, Result};
use crate::services::Services;

#[derive(Args)]
struct Credentials {
    /// The address to sign in with
    #[arg(long)]
    email: String,
    /// Read the password from standard input
    #[arg(long)]
    password_stdin: bool,
}

#[derive(Args)]
pub struct Init {
    #[command(flatten)]
    credentials: Credentials,
    /// The name that answers are signed with
    #[arg(long)]
    name: Option<String>,
}

#[derive(Args)]
pub struct ResetPassword {
    #[command(flatten)]
    credentials: Credentials,
}

/// Reads a line, hidden if it is typed at a terminal.
pub(super) async fn read_secret(context: &Context<'_>, prompt: &'static str) -> Result<String> {
    let secret = context.console.prompt_secret(prompt).await;
    secret.map_err(|error| Error::invalid(format!("Cannot read the input: {error}")))
}

impl Credentials {
    async fn password(&self, context: &Context<'_>) -> Result<String> {
        if !self.password_stdin && !context.console.input_is_terminal() {
            return Err(Error::invalid("Give --password-stdin and pipe the password in."));
        }
        read_secret(context, "Password: ").await
    }
}

impl Init {
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        let password = self.credentials.password(context).await?;
        let sign_up = SignUp {
            name: self.name.as_deref().unwrap_or_default(),
            email: &self.credentials.email,
            password: &password,
        };
        let (_, key) = services.directory.set_up_owner(None, sign_up).await?;
        context.console.note("The owner can sign in. This key is shown once:");
        context.report(json!({"workspace": DEFAULT, "project": DEFAULT, "apiKey": key.secret}), &key.secret);
        Ok(())
    }
}

impl ResetPassword {
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        let email = &self.credentials.email;
        services
            .directory
            .set_password(email, &self.credentials.password(context).await?, Actor::operator())
            .await?;
        context.report(
            json!({"email": email}),
            format!("{email} has a new password, and is signed out everywhere."),
        );
        Ok(())
    }
}
