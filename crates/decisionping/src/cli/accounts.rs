//! `init` and `reset-password`.

use std::sync::Arc;

use clap::Args;
use serde_json::json;

use super::Context;
use crate::admin::letters::Letters;
use crate::admin::recovery;
use crate::audit::Actor;
use crate::decisions::Decisions;
use crate::directory::accounts::SignUp;
use crate::model::{DEFAULT, Problem, Result};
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
    /// E-mail them a link with which they set it themselves
    #[arg(long, conflicts_with = "password_stdin")]
    send_link: bool,
}

/// Reads a line, hidden if it is typed at a terminal.
pub(super) async fn read_secret(context: &Context<'_>, prompt: &'static str) -> Result<String> {
    let secret = context.console.prompt_secret(prompt).await;
    secret.map_err(|error| Problem::invalid(format!("Cannot read the input: {error}")))
}

impl Credentials {
    async fn password(&self, context: &Context<'_>) -> Result<String> {
        if !self.password_stdin && !context.console.input_is_terminal() {
            return Err(Problem::invalid("Give --password-stdin and pipe the password in."));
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
    pub(super) async fn run(self, decisions: &Decisions, context: &Context<'_>) -> Result<()> {
        let (services, email) = (&decisions.services, &self.credentials.email);
        if self.send_link {
            let letters = Letters::among(&decisions.channels)?;
            let reset = services.directory.issue_reset(email, Actor::operator()).await?;
            let refused = || {
                Problem::not_found(
                    "Nobody signs in with this address, or they have had three links in an hour.",
                )
            };
            letters.send_reset(services, reset.ok_or_else(refused)?, None).await?;
            context.report(
                json!({"email": email}),
                format!("{email} has been sent a link, which works for an hour."),
            );
            return Ok(());
        }
        services
            .directory
            .set_password(email, &self.credentials.password(context).await?, Actor::operator())
            .await?;
        if recovery::unlink_topics(services, email, Actor::operator()).await? {
            context.warn(["their ntfy topic is unlinked, since an intruder could have read it. `chat add ntfy` makes another."]);
        }
        context.report(
            json!({"email": email}),
            format!("{email} has a new password, and is signed out everywhere."),
        );
        Ok(())
    }
}
