//! `chat`.

use std::time::Duration;

use clap::Subcommand;
use mcp_core::console::without_nulls;
use serde_json::json;

use super::{Context, InWorkspace, with_background};
use crate::admin::Principal;
use crate::channels;
use crate::channels::linking::Subscription;
use crate::decisions::Decisions;
use crate::directory::chats::Chat;
use crate::model::{DeliveryStatus, Problem, RequestId, Result};
use crate::qr;
use crate::services::Services;

const TEST_MESSAGE_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Subcommand)]
pub enum ChatCommand {
    /// Make a code that links a chat; it works once, for 15 minutes
    Link {
        #[command(flatten)]
        within: InWorkspace,
        /// Whose code it is; someone new is made an approver. Default: the owner
        #[arg(long, value_name = "NAME")]
        person: Option<String>,
    },
    /// Send a person their requests by e-mail or ntfy
    Add {
        /// email or ntfy
        channel: String,
        #[command(flatten)]
        within: InWorkspace,
        /// Whose address it is; someone new is made an approver
        #[arg(long, value_name = "NAME")]
        person: String,
        /// Their e-mail address. Default: the one that they sign in with
        #[arg(long)]
        address: Option<String>,
    },
    /// List the linked chats
    List(InWorkspace),
    /// Send a test message to a chat, and wait until it has gone
    Test { id: String },
    /// Stop sending to a chat, and taking answers from it
    Unlink { id: String },
}

impl ChatCommand {
    pub(super) async fn run(self, decisions: &Decisions, context: &Context<'_>) -> Result<()> {
        let services = &decisions.services;
        match self {
            Self::Link { within, person } => {
                let operator = within.operator(services).await?;
                let code = match person {
                    Some(person) => operator.link_code_for(&person).await?,
                    None => operator.link_code().await?,
                };
                let ways = channels::linking::ways_to_link(&decisions.channels, &code).await;
                let in_group = ways.into_iter().find_map(|way| way.help.in_group);
                context.console.note(format!(
                    "While mcpd runs with the bot's token, send the bot `/start {code}` (in a Telegram group, `{}`; in Slack, `/decisionping start {code}`).",
                    in_group.unwrap_or_else(|| format!("/start@BOT_NAME {code}"))
                ));
                context.report(json!({"code": code}), &code);
            }
            Self::Add { channel, within, person, address } => {
                let channel = decisions.channel(&channel)?;
                let operator = within.operator(services).await?;
                let chat = operator.add_chat(&person, channel, address.as_deref()).await?;
                if channel.addresses().is_some_and(|addresses| addresses.offer().is_some())
                    && operator.member_named(&person).await?.email.is_none()
                {
                    let only = if channel.listener.is_some() {
                        "can only press Approve and Reject"
                    } else {
                        "can read questions but not answer them"
                    };
                    context.warn([format!("{person} has no sign-in, so {only} there. `person invite --person NAME [--email ADDRESS]` gives one.")]);
                }
                match channel.subscription(&chat) {
                    None => context.report(
                        json!({"id": chat.id, "address": chat.address}),
                        format!("Added {}.", chat.describe()),
                    ),
                    Some(subscription) => {
                        explain(&subscription, context);
                        let Subscription { topic, web_link, .. } = subscription;
                        context.report(json!({"id": chat.id, "topic": topic, "url": web_link}), &topic);
                    }
                }
            }
            Self::Test { id } => {
                let chat = services.directory.linked_chat(id.parse()?).await?;
                with_background(Some(decisions.clone()), test(decisions, &chat)).await?;
                context
                    .report(json!({"id": chat.id}), format!("Sent a test message to {}.", chat.describe()));
            }
            Self::List(within) => {
                let chats = within.operator(services).await?.chats().await?;
                let entries = chats.iter().map(|status| {
                    let (chat, trouble) = (&status.chat, status.trouble.as_ref().map(ToString::to_string));
                    let reach = match &status.people[..] {
                        [] if decisions.may_show_address(chat) => format!("at {}", chat.address),
                        [] => "its address is a secret, which `chat add` shows again".into(),
                        people => format!("linked on this service: {}", people.join(", ")),
                    };
                    let state = trouble.as_deref().unwrap_or("ok");
                    let line = format!("{}  {}  {state}  ({reach})", chat.id, chat.describe());
                    let json = json!({
                        "id": chat.id, "channel": chat.channel, "title": chat.title, "private": chat.person_id.is_some(),
                        "people": status.people, "error": trouble,
                    });
                    (without_nulls(json), line)
                });
                context.report_all(entries, "No chat is linked. Link one with `chat link`.");
            }
            Self::Unlink { id } => {
                let chat = services.directory.linked_chat(id.parse()?).await?;
                let (chat, consequences) =
                    Principal::operator(services, chat.workspace_id).await?.unlink_chat(chat.id).await?;
                context.warn(consequences);
                context.report(json!({"id": chat.id}), format!("Unlinked {}.", chat.describe()));
            }
        }
        Ok(())
    }
}

pub fn explain(Subscription { server, topic, web_link, warning, .. }: &Subscription, context: &Context<'_>) {
    if context.console.messages_are_terminal() {
        context.console.note(qr::for_terminal(web_link));
    }
    context.console.note(format!(
        "In the ntfy app, subscribe to the topic {topic} on {server},\nor open {web_link}\n{warning}"
    ));
}

/// The outbox must be running.
pub async fn test(decisions: &Decisions, chat: &Chat) -> Result<()> {
    let operator = Principal::operator(&decisions.services, chat.workspace_id).await?;
    delivery_of(&decisions.services, operator.send_test_message(chat.id).await?, &chat.channel).await
}

/// Waits until a test message has gone out on `channel`, or an attempt has failed.
pub async fn delivery_of(services: &Services, test: RequestId, channel: &str) -> Result<()> {
    let mut activity = services.db.subscriptions().activity();
    let delivered = async {
        loop {
            let mut deliveries = services.requests.record(test).await?.deliveries;
            deliveries.retain(|delivery| delivery.channel == channel);
            if deliveries.iter().any(|delivery| delivery.status == DeliveryStatus::Sent) {
                return Ok(());
            }
            if deliveries.iter().all(|delivery| delivery.error.is_some()) {
                let is_queued = deliveries.iter().any(|delivery| delivery.status == DeliveryStatus::Queued);
                let later =
                    if is_queued { "\nIt stays queued, and a running server tries it again." } else { "" };
                let cause = deliveries.into_iter().find_map(|delivery| delivery.error);
                let cause = cause.unwrap_or("the project's policy leaves this chat out".into());
                return Err(Problem::unavailable(format!("The test message failed: {cause}{later}")));
            }
            // An attempt that will be repeated announces nothing.
            let _ = tokio::time::timeout(Duration::from_millis(500), activity.changed()).await;
        }
    };
    let late = Problem::unavailable("The test message was not sent in a minute; see `mcpd doctor`.");
    tokio::time::timeout(TEST_MESSAGE_TIMEOUT, delivered).await.unwrap_or(Err(late))
}
