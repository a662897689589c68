//! `chat`.

use clap::Subcommand;
use mcp_core::console::without_nulls;
use serde_json::json;

use super::{Context, InWorkspace};
use crate::admin::Principal;
use crate::channels;
use crate::decisions::Decisions;
use crate::model::Result;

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
    /// Give a person an address on a channel that only sends
    Add {
        channel: String,
        #[command(flatten)]
        within: InWorkspace,
        /// Whose address it is; someone new is made an approver
        #[arg(long, value_name = "NAME")]
        person: String,
        #[arg(long)]
        address: String,
    },
    /// List the linked chats
    List(InWorkspace),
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
                let ways = channels::ways_to_link(&decisions.channels, &code).await;
                let in_group = ways.into_iter().find_map(|way| way.help.in_group);
                context.console.note(format!(
                    "While mcpd runs with the bot's token, send the bot `/start {code}` (in a Telegram group, `{}`; in Slack, `/decisionping start {code}`).",
                    in_group.unwrap_or_else(|| format!("/start@BOT_NAME {code}"))
                ));
                context.report(json!({"code": code}), &code);
            }
            Self::Add { channel, within, person, address } => {
                let channel = decisions.send_only_channel(&channel)?;
                let chat = within.operator(services).await?.add_chat(&person, channel, &address).await?;
                context.report(json!({"id": chat.id}), format!("Added {}.", chat.describe()));
            }
            Self::List(within) => {
                let chats = within.operator(services).await?.chats().await?;
                let entries = chats.iter().map(|status| {
                    let (chat, trouble) = (&status.chat, status.trouble.as_deref());
                    let reach = match &status.people[..] {
                        [] => format!("at {}", chat.address),
                        people => format!("linked on this service: {}", people.join(", ")),
                    };
let line = format!("{}  {}  {}  ({reach})", chat.id, chat.describe(), trouble.unwrap_or("ok"));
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
