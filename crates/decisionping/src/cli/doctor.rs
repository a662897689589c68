//! DecisionPing's part of `mcpd doctor`.

use std::time::Duration;

use mcp_core::config::Config;
use mcp_core::console::Finding;
use mcp_core::console::Severity::{Failed, Ok as Passed, Warning};
use secrecy::ExposeSecret;

use crate::channels::{Channel, Linking};
use crate::client::Client;
use crate::decisions::Decisions;
use crate::directory::names;
use crate::local_project::refused_key;
use crate::model::{Error, Project, Result};
use crate::outbox::leases::Held;
use crate::settings::{API_KEY_VARIABLE, Settings};

const TIME_TO_CHECK: Duration = Duration::from_secs(25);

/// Checks the configuration, the database or the server, the key and the bots.
pub async fn doctor(config: &Config) -> Vec<Finding> {
    let settings = match Settings::load(config) {
        Ok(settings) => settings,
        Err(error) => return vec![Failed.of("config", error)],
    };
    if let Err(error) = crate::channels::configured(&settings) {
        return vec![Failed.of("config", error)];
    }
    let mut findings = vec![Passed.of("config", "valid")];
    match Client::from_env(&settings) {
        Err(error) => findings.push(Failed.of("server", error)),
        Ok(Some(client)) => findings.push(match client.find("mcpd-doctor").await {
            Ok(_) | Err(Error::NotFound(_)) => Passed.of("server", format!("{} takes the key", client.url())),
            Err(error) => Failed.of("server", error),
        }),
        Ok(None) => {
            if let Err(error) = check_local(&settings, &mut findings).await {
                findings.push(Failed.of("database", error));
            }
        }
    }
    findings
}

async fn check_channel(channel: &Channel, lease: Option<Held>) -> Finding {
    let checking = async {
        match &channel.linking {
            Linking::Code(bot) => bot.check().await.map(|name| format!("@{name}")),
            Linking::Address(addresses) => addresses.check().await,
        }
    };
    let name = channel.name();
    let Ok(checked) = tokio::time::timeout(TIME_TO_CHECK, checking).await else {
        return Failed.of(name, "it does not answer");
    };
    match (checked, lease) {
        (Err(failure), _) => Failed.of(name, failure),
        (_, Some(Held { trouble: Some(trouble), .. })) => {
            Failed.of(name, format!("cannot receive answers: {trouble}"))
        }
        (_, Some(Held { can_send: false, .. })) => {
            Failed.of(name, "its latest messages have all failed; `chat list` has the cause")
        }
        (Ok(service), _) if channel.listener.is_none() => Passed.of(name, format!("{service} works")),
        (Ok(service), Some(_)) => Passed.of(name, format!("{service} is being listened to")),
        (Ok(service), None) => {
            Passed.of(name, format!("{service} works; it hears answers while `serve` or `stdio` runs"))
        }
    }
}

async fn check_local(settings: &Settings, findings: &mut Vec<Finding>) -> Result<()> {
    let decisions = Decisions::open(settings).await?;
    let outcome = check_opened(&decisions, settings, findings).await;
    decisions.services.db.leave_whole().await;
    outcome
}

async fn check_opened(decisions: &Decisions, settings: &Settings, findings: &mut Vec<Finding>) -> Result<()> {
    let services = &decisions.services;
    findings.push(Passed.of("database", decisions.database()));
    if services.directory.needs_setup().await? {
        findings.push(
            Warning.of("owner", "cannot sign in yet; `mcpd serve --http decisionping` prints a set-up link"),
        );
    }
    if let Some(key) = settings.secrets.get(API_KEY_VARIABLE) {
        findings.push(match services.directory.authenticate(key.expose_secret()).await? {
            Some(caller) => Passed.of("key", format!("{API_KEY_VARIABLE} is a key of {}", caller.name())),
            None => Failed.of("key", refused_key(services, &key)),
        });
    }
    for channel in decisions.channels.iter() {
        findings.push(check_channel(channel, services.outbox.lease(channel.name()).await?).await);
    }
    if settings.public_url.is_none() && decisions.channels.iter().any(|channel| channel.addresses().is_some())
    {
        findings.push(Warning.of("links", "http.public_url is not set, so links in e-mails and push notifications open only on this machine"));
    }
    let mut any_chat = false;
    for workspace in services.directory.workspaces().await? {
        for twins in names::twins(&services.directory.members(workspace.id).await?) {
            let ids: Vec<_> = twins.iter().map(|twin| twin.id.to_string()).collect();
            let advice = format!(
                "{} people are named {} ({}), and each has a vote. If they are one, run `mcpd decisionping person merge FROM INTO`; if not, `person set ID --name NAME`",
                twins.len(),
                twins[0].name,
                ids.join(", ")
            );
            findings.push(Warning.of(format!("people of {}", workspace.name), advice));
        }
        let warnings = services.directory.rule_warnings(workspace.id).await?.into_iter();
        findings.extend(warnings.map(|warning| Warning.of(format!("policy in {}", workspace.name), warning)));
        for project in services.directory.projects(workspace.id).await? {
            for webhook in services.directory.webhooks(project.id).await? {
                let check = format!("webhook of {} at {}", project.name, webhook.host());
                findings.extend(
                    services
                        .outbox
                        .webhook_trouble(&webhook)
                        .await?
                        .map(|trouble| Warning.of(check, trouble)),
                );
            }
        }
        for status in services.deliveries.chats(workspace.id).await? {
            any_chat = true;
            let (chat, check) = (&status.chat, format!("chat {}", status.chat.describe()));
            let has_bot = decisions.channels.iter().any(|channel| channel.name() == chat.channel);
            findings.push(match status.trouble {
                Some(trouble) => Warning.of(check, trouble),
                None if has_bot || services.outbox.lease(&chat.channel).await?.is_some() => {
                    Passed.of(check, "linked")
                }
                None => Warning.of(
                    check,
                    "its bot's token is not set or its channel is not set up, so its messages wait",
                ),
            });
        }
    }
    if !any_chat {
        findings.push(
            Warning.of("chats", "none is linked, so nobody is notified; run `mcpd decisionping setup`"),
        );
    }
    Ok(())
}
