//! `setup`: from a bot token, or from nothing with ntfy, to a working stdio client.

use std::time::Duration;

use agent_hosts::{Host, Program};
use clap::Args;
use serde_json::{Value, json};

use super::accounts::read_secret;
use super::{Context, chats, with_background};
use crate::admin::Principal;
use crate::channels::{Bot, Channel, Dialect, Telegram, ntfy};
use crate::decisions::Decisions;
use crate::directory::tokens::Purpose;
use crate::model::{DEFAULT, Notification, Problem, Result};
use crate::qr;

const PUBLIC_NTFY: &str = "https://ntfy.sh";

#[derive(Args)]
pub struct Setup {
    /// The token to ask for is WWChat's, not Telegram's
    #[arg(long)]
    wwchat: bool,
    /// Use push notifications by ntfy, which need no bot and no account
    #[arg(long, conflicts_with = "wwchat")]
    ntfy: bool,
}

impl Setup {
    pub(super) async fn run(self, decisions: Decisions, context: &Context<'_>) -> Result<()> {
        let remaining_step = match self.bot(&decisions, context).await? {
            Some(channel) => set_up_bot(decisions, channel, context).await?,
            None => set_up_ntfy(decisions, context).await?,
        };
        let hosts: Vec<_> = Host::ALL.iter().map(|host| host.id()).collect();
        let config_flag = context.config.named_file().map(|file| format!(" --config \"{}\"", file.display()));
        context.console.note(format!(
            "It works. To let an agent ask, {remaining_step}run\n\n    mcpd connect HOST{}\n\n\
             HOST is one of {}. For any other MCP client, add this:",
            config_flag.unwrap_or_default(),
            hosts.join(", ")
        ));
        context.console.print_json(&client_snippet(context)?);
        Ok(())
    }

    /// None if ntfy is wanted.
    async fn bot(&self, decisions: &Decisions, context: &Context<'_>) -> Result<Option<Channel>> {
        let mut bots = decisions.channels.iter().filter(|channel| channel.as_bot().is_some());
        match bots.find(|channel| !self.wwchat || channel.name() == "wwchat") {
            _ if self.ntfy => return Ok(None),
            Some(configured) => return Ok(Some(configured.clone())),
            None => {}
        }
        let (dialect, maker) = match self.wwchat {
            true => (Dialect::WwChat, "@BotMama in WWChat"),
            false => (Dialect::Telegram, "@BotFather in Telegram"),
        };
        context.console.note(format!(
            "Send /newbot to {maker}, and paste the token that it gives you.\n\
             Or type ntfy, for push notifications that need no bot and no account."
        ));
        match read_secret(context, "Bot token, or ntfy: ").await?.trim() {
            "" => Err(Problem::invalid(format!(
                "No token was given. Paste one, set {}, or add --ntfy.",
                dialect.token_variable()
            ))),
            word if word.eq_ignore_ascii_case(ntfy::NAME) => Ok(None),
            token => Ok(Some(Channel::bot(Telegram::new(dialect, token.into(), &context.settings)?))),
        }
    }
}

/// Each of these two gives what is left to do, as the start of a sentence.
async fn set_up_bot(mut decisions: Decisions, channel: Channel, context: &Context<'_>) -> Result<String> {
    let bot = channel.as_bot().ok_or_else(|| Problem::no_such("bot"))?;
    let name = bot
        .check()
        .await
        .map_err(|failure| Problem::invalid(format!("The bot does not answer: {failure}")))?;
    decisions.channels = [channel.clone()].into();
    with_background(
        Some(decisions.clone()),
        link_and_test(&decisions, channel.name(), &**bot, &name, context),
    )
    .await?;
    let file = context.config.env_file().unwrap_or(".env".into());
    Ok(format!("put {} in {}, and ", bot.token_variables().join(" and "), file.display()))
}

async fn set_up_ntfy(mut decisions: Decisions, context: &Context<'_>) -> Result<String> {
    let mut settings = context.settings.clone();
    if settings.ntfy.url.is_none() {
        context.console.note("The ntfy server sees every question. It can be the public one, or your own.");
        let typed = context.console.prompt(&format!("Server [{PUBLIC_NTFY}]: ")).await.ok().flatten();
        settings.ntfy.url = match typed.as_deref().map(str::trim) {
            Some("") if context.console.input_is_terminal() => Some(PUBLIC_NTFY.into()),
            typed => typed.filter(|url| !url.is_empty()).map(Into::into),
        };
    }
    let channel = ntfy::configured(&settings)?;
    let channel = channel
        .ok_or_else(|| Problem::invalid("No server was given. Type one, or set decisionping.ntfy.url."))?;
    if let Some(addresses) = channel.addresses() {
        addresses
            .check()
            .await
            .map_err(|failure| Problem::invalid(format!("The server does not work: {failure}")))?;
    }
    let chat = Principal::operator_in(&decisions.services, DEFAULT)
        .await?
        .add_own_chat(&channel, None, None)
        .await?;
    channel.subscription(&chat).inspect(|subscription| chats::explain(subscription, context));
    decisions.channels = [channel].into();
    with_background(Some(decisions.clone()), chats::test(&decisions, &chat)).await?;
    if !settings.ntfy.answer_buttons {
        context.console.note(
            "A notification opens the inbox, which needs `mcpd serve --http decisionping` and http.public_url. To approve\n\
             from the notification itself, set decisionping.ntfy.answer_buttons: true. Whoever knows the topic can then answer as you.",
        );
    }
    Ok(match settings.ntfy.url.filter(|_| context.settings.ntfy.url.is_none()) {
        Some(url) => format!(
            "put this in your mcpd.yaml:\n\n    decisionping:\n      ntfy: {{ url: {} }}\n\nThen restart any running server, and ",
            json!(url)
        ),
        None => String::new(),
    })
}

async fn link_and_test(
    decisions: &Decisions,
    channel: &str,
    service: &dyn Bot,
    bot: &str,
    context: &Context<'_>,
) -> Result<()> {
    let services = &decisions.services;
    let mut activity = services.db.subscriptions().activity();
    let code = Principal::operator_in(services, DEFAULT).await?.link_code().await?;
    let help = service.link_help(bot, &code);
    if let Some((private, _)) = help.links.as_ref().filter(|_| context.console.messages_are_terminal()) {
        context.console.note(qr::for_terminal(private));
    }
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
        .unwrap_or(Err(Problem::invalid("The code expired. Run setup again.")))?;

    context.console.note("Linked. Sending a test message…");
    let project = decisions.project(DEFAULT, DEFAULT).await?;
    let id = project
        .notify(Notification::new("DecisionPing is set up. Your agents' questions will arrive here."))
        .await?
        .request_id;
    chats::delivery_of(services, id, channel).await
}

fn client_snippet(context: &Context<'_>) -> Result<Value> {
    let program = Program::current(["stdio", crate::model::NAME], context.config.named_file())
        .and_then(Program::with_current_folders)
        .map_err(|error| Problem::unavailable(error.to_string()))?;
    Ok(json!({"mcpServers": {crate::model::NAME: program.to_json()}}))
}
