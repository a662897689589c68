//! `setup`: from a bot token to a working stdio client.

use std::time::Duration;

use agent_hosts::{Host, Program};
use clap::Args;
use serde_json::{Value, json};

use super::accounts::read_secret;
use super::{Context, with_background};
use crate::admin::Principal;
use crate::channels::{Channel, Dialect, Listener, Telegram};
use crate::decisions::Decisions;
use crate::directory::tokens::Purpose;
use crate::model::{DEFAULT, DeliveryStatus, Error, Notification, Result};

const TEST_MESSAGE_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Setup {
    /// The token to ask for is WWChat's, not Telegram's
    #[arg(long)]
    wwchat: bool,
}

impl Setup {
    pub(super) async fn run(self, mut decisions: Decisions, context: &Context<'_>) -> Result<()> {
        let dialect = if self.wwchat { Dialect::WwChat } else { Dialect::Telegram };
        let mut bots = decisions.channels.iter().filter(|channel| channel.listener.is_some());
        let configured = bots.find(|channel| !self.wwchat || channel.name() == "wwchat").cloned();
        let channel = match configured {
            Some(channel) => channel,
            None => {
                let maker = if self.wwchat { "@BotMama in WWChat" } else { "@BotFather in Telegram" };
                context
                    .console
                    .note(format!("Send /newbot to {maker}, and paste the token that it gives you."));
                let token = read_secret(context, "Bot token: ").await?;
                if token.trim().is_empty() {
                    return Err(Error::invalid(format!(
                        "No token was given. Paste one, or set {}.",
                        dialect.token_variable()
                    )));
                }
                Channel::bot(Telegram::new(dialect, token.trim().into(), &context.settings)?)
            }
        };
        let listener = channel.listener.clone().ok_or_else(|| Error::no_such("bot"))?;
        let bot = listener
            .check()
            .await
            .map_err(|failure| Error::invalid(format!("The bot does not answer: {failure}")))?;
        decisions.channels = [channel.clone()].into();
        with_background(
            Some(decisions.clone()),
            link_and_test(&decisions, channel.name(), &*listener, &bot, context),
        )
        .await?;
        let hosts: Vec<_> = Host::ALL.iter().map(|host| host.id()).collect();
        let config_flag = context.config.named_file().map(|file| format!(" --config \"{}\"", file.display()));
        context.console.note(format!(
            "It works. To let an agent ask, put {} in {}, and run\n\n    mcpd connect HOST{}\n\n\
             HOST is one of {}. For any other MCP client, add this:",
            listener.token_variables().join(" and "),
            context.config.env_file().unwrap_or(".env".into()).display(),
            config_flag.unwrap_or_default(),
            hosts.join(", ")
        ));
        context.console.print_json(&client_snippet(context)?);
        Ok(())
    }
}

async fn link_and_test(
    decisions: &Decisions,
    channel: &str,
    listener: &dyn Listener,
    bot: &str,
    context: &Context<'_>,
) -> Result<()> {
    let services = &decisions.services;
    let mut activity = services.db.subscriptions().activity();
    let code = Principal::operator_in(services, DEFAULT).await?.link_code().await?;
    let help = listener.link_help(bot, &code);
    let link = help.links.map(|(private, _)| format!("\nor open {private}")).unwrap_or_default();
    let group = help.in_group.map(|command| format!("\nor in a group, send {command}")).unwrap_or_default();
    context.console.note(format!("Send this to @{bot}:\n\n    {}\n{link}{group}\nWaiting…", help.command));
    let linked = async {
        while services.directory.link_code_is_open(&code).await? {
            let _ = activity.changed().await;
        }
        Ok(())
    };
    let lifetime = Duration::from_secs((Purpose::ChatLink.lifetime_seconds() - 5).into());
    tokio::time::timeout(lifetime, linked)
        .await
        .unwrap_or(Err(Error::invalid("The code expired. Run setup again.")))?;

    context.console.note("Linked. Sending a test message…");
    let project = decisions.project(DEFAULT, DEFAULT).await?;
    let id = project
        .notify(Notification::new("DecisionPing is set up. Your agents' questions will arrive here."))
        .await?
        .request_id;
    let delivered = async {
        loop {
            let mut deliveries = project.get(id).await?.deliveries;
            deliveries.retain(|delivery| delivery.channel == channel);
            if deliveries.iter().any(|delivery| delivery.status == DeliveryStatus::Sent) {
                return Ok(());
            }
            if !deliveries.iter().any(|delivery| delivery.status == DeliveryStatus::Queued) {
                let cause = deliveries.into_iter().find_map(|delivery| delivery.error);
                let cause = cause.unwrap_or("the project's policy leaves this chat out".into());
                return Err(Error::Unavailable(format!("The test message failed: {cause}")));
            }
            let _ = activity.changed().await;
        }
    };
    let late = Error::Unavailable("The test message was not sent in a minute; see `mcpd doctor`.".into());
    tokio::time::timeout(TEST_MESSAGE_TIMEOUT, delivered).await.unwrap_or(Err(late))
}

fn client_snippet(context: &Context<'_>) -> Result<Value> {
    let program = Program::current(["stdio", crate::model::NAME], context.config.named_file())
        .and_then(Program::with_current_folders)
        .map_err(|error| Error::Unavailable(error.to_string()))?;
    Ok(json!({"mcpServers": {crate::model::NAME: program.to_json()}}))
}
