//! Invitations and password resets by e-mail. Each holds a secret link, so it is sent at once and never stored.

use std::sync::Arc;
use std::time::Duration;

use super::invitations::Invitation;
use crate::channels::Channel;
use crate::channels::email::{Letter, Mailer};
use crate::delivery::{self, DeliveryError};
use crate::directory::languages;
use crate::directory::resets::Reset;
use crate::model::{Problem, Result};
use crate::services::Services;
use crate::words::{Language, Words, phrase};

const TIME_LIMIT: Duration = Duration::from_secs(15);

pub struct Letters(Arc<Mailer>);

impl Letters {
    /// Fails unless e-mail is set up.
    pub fn among(channels: &[Channel]) -> Result<Self> {
        let mailer = channels.iter().find_map(|channel| channel.mailer.clone());
        mailer.map(Self).ok_or_else(|| Problem::not_found(phrase!("email-not-set-up")))
    }

    pub async fn send_invitation(
        &self,
        to: &str,
        invitation: &Invitation,
        link: String,
        language: Language,
    ) -> Result<()> {
        let letter = Letter::with_link(
            phrase!("invitation-subject", workspace = invitation.workspace),
            invitation.text(),
            (phrase!("invitation-link"), link),
            phrase!("invitation-note"),
            Words::new(language),
        );
        self.send(to, letter).await
    }

    /// The link is on the configured address, since the host that a stranger's request names may be their own.
    pub async fn send_reset(
        &self,
        services: &Services,
        reset: Reset,
        browser: Option<Language>,
    ) -> Result<()> {
        let Reset { token, member, workspace } = reset;
        let link = delivery::link(&services.deliveries.site_url, &format!("/reset?token={token}"));
        let email = member.email.unwrap_or_default();
        let letter = Letter::with_link(
            phrase!("reset-subject"),
            phrase!("reset-text", email),
            (phrase!("reset-link"), link.ok_or_else(|| Problem::unavailable(phrase!("email-needs-site")))?),
            phrase!("reset-note"),
            Words::new(languages::choose(member.language, browser, workspace.language)),
        );
        let sent = self.send(&email, letter).await;
        if sent.is_err() {
            // Or it would count among the few that an account gets in an hour.
            services.directory.withdraw_reset(token).await?;
        }
        sent
    }

    async fn send(&self, to: &str, letter: Letter) -> Result<()> {
        let sent = tokio::time::timeout(TIME_LIMIT, self.0.send(to, letter)).await;
        let sent = sent.unwrap_or_else(|_| Err(DeliveryError::transient(phrase!("delivery-no-answer"))));
        sent.map_err(|failure| Problem::unavailable(phrase!("email-not-sent", cause = failure.cause())))
    }
}
