//! `mcpd bayze`, whose `mcp` and `serve` are the binary's to run.

use std::net::Ipv4Addr;

use anyhow::Context;
use bayze::cli::{Cli, Next};
use mcp_core::CancellationToken;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};

use crate::domains::{DomainName, Mounted, Transport};
use crate::serve::{self, Access};
use crate::{approver, stdio};

const TOKEN_VARIABLE: &str = "BAYZE_SERVE_TOKEN";
const MIN_TOKEN_CHARACTERS: usize = 8;

pub async fn run(
    cli: Cli,
    config: Config,
    console: &Console,
    stop: CancellationToken,
) -> anyhow::Result<Exit> {
    let named = [DomainName::Bayze];
    let config = DomainName::config(&named, config);
    let find_approver = |settings: &_| approver::remote(&config, settings).map_err(|error| error.to_string());
    match cli.run(&config, &find_approver, console, &stop).await {
        Next::Exit(exit) => Ok(exit),
        Next::ServeStdio(journal) => {
            let mut mounted = Mounted::default();
            mounted.open_bayze(&config, journal, Transport::Stdio).await?;
            stdio::serve(mounted, &named, stop).await
        }
        Next::ServeHttp { port } => {
            let unset =
                format!("set {TOKEN_VARIABLE} to a secret of {MIN_TOKEN_CHARACTERS} characters or more");
            let token = serve::token_in(&config, TOKEN_VARIABLE, MIN_TOKEN_CHARACTERS)?.context(unset)?;
            let mut settings = serve::http_settings(&config)?;
            settings.listen = (Ipv4Addr::LOCALHOST, port).into();
            serve::serve(&named, &config, settings, Access::Credentials(Some(token)), console, stop).await
        }
    }
}
