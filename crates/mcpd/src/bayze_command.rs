//! `mcpd bayze`, whose `mcp` and `serve` are the binary's to run.

use std::net::Ipv4Addr;

use anyhow::Context;
use bayze::cli::{Bayze, Cli, Next};
use clap::ValueEnum;
use decisionping::RemoteApprovers;
use mcp_core::CancellationToken;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};
use mcp_core::lifecycle::Access;

use crate::domains::DomainName;
use crate::mounted::{self, Mounted};
use crate::{serve, stdio};

const TOKEN_VARIABLE: &str = "BAYZE_SERVE_TOKEN";
const MIN_TOKEN_CHARACTERS: usize = 8;

pub async fn run(
    cli: Cli,
    config: Config,
    console: &Console,
    stop: CancellationToken,
) -> anyhow::Result<Exit> {
    let config = config.for_domain(bayze::NAME);
    let find_approver = |settings: &bayze::Settings| match settings.approval_route() {
        Some(route) => RemoteApprovers::find(&config, &route).map_err(|error| error.to_string()),
        None => Ok(None),
    };
    match cli
        .notifying(crate::domains::default_approvers())
        .run(&config, &find_approver, console, &stop)
        .await
    {
        Next::Exit(exit) => Ok(exit),
        Next::ServeStdio(journal) => {
            let opened = Bayze::open_with(&mounted::host(&config, None), journal).await?;
            stdio::serve(Mounted::default().with(&Bayze, opened), stop).await
        }
        Next::ServeHttp { port } => {
            let unset =
                format!("set {TOKEN_VARIABLE} to a secret of {MIN_TOKEN_CHARACTERS} characters or more");
            let token = serve::token_in(&config, TOKEN_VARIABLE, MIN_TOKEN_CHARACTERS)?.context(unset)?;
            let mut settings = serve::http_settings(&config)?;
            settings.listen = (Ipv4Addr::LOCALHOST, port).into();
            let named = [DomainName::from_str(bayze::NAME, false).map_err(anyhow::Error::msg)?];
            serve::serve(&named, &config, settings, Access::Credentials(Some(token)), console, stop).await
        }
    }
}
