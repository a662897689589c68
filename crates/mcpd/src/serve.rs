//! `mcpd serve`.

use std::net::SocketAddr;

use anyhow::{Context, bail, ensure};
use mcp_core::CancellationToken;
use mcp_core::config::{Config, Secrets};
use mcp_core::console::{Console, Exit};
use mcp_core::http::{HttpOptions, HttpSettings, Token};
use mcp_core::lifecycle::{Access, HttpHost};
use secrecy::ExposeSecret;
use tokio::net::{TcpListener, TcpSocket};

use crate::domains::{DomainName, SCOPES};
use crate::mounted::{self, Mounted};
use crate::workers::Workers;
use crate::{logging, signals};

const MIN_TOKEN_CHARACTERS: usize = 16;
/// Agents reconnect all at once after a restart.
const BACKLOG: u32 = 4096;

#[derive(clap::Args)]
pub struct Serve {
    /// The domains to serve
    #[arg(long, required = true, num_args = 1.., value_name = "DOMAIN")]
    http: Vec<DomainName>,
    /// The address to listen on [default: 127.0.0.1:8750]
    #[arg(long, value_name = "ADDR", value_parser = HttpSettings::parse_listen_address)]
    listen: Option<SocketAddr>,
    /// Make every caller the local user; on loopback alone
    #[arg(long)]
    no_auth: bool,
}

impl Serve {
    pub async fn run(
        self,
        config: Config,
        console: &Console,
        stop: CancellationToken,
    ) -> anyhow::Result<Exit> {
        let config = DomainName::config(&self.http, config);
        let mut settings = http_settings(&config)?;
        settings.listen = self.listen.unwrap_or(settings.listen);
        let access = if self.no_auth { Access::Everyone } else { Access::Credentials(token(&config)?) };
        serve(&self.http, &config, settings, access, console, stop).await
    }
}

pub fn http_settings(config: &Config) -> anyhow::Result<HttpSettings> {
    Ok(config.section("http", None)?.extract()?)
}

fn secrets(config: &Config) -> anyhow::Result<Secrets> {
    Ok(config.secrets(&config.section("http", None)?))
}

pub fn token(config: &Config) -> anyhow::Result<Option<Token>> {
    token_in(config, "MCPD_TOKEN", MIN_TOKEN_CHARACTERS)
}

pub fn token_in(config: &Config, variable: &str, min_characters: usize) -> anyhow::Result<Option<Token>> {
    let Some(secret) = secrets(config)?.get(variable) else { return Ok(None) };
    let is_long_enough = secret.expose_secret().chars().count() >= min_characters;
    ensure!(is_long_enough, "{variable} must have {min_characters} characters or more");
    Ok(Some(Token::new(secret.expose_secret(), SCOPES)))
}

/// What is wrong with listening this way, short of being refused.
pub fn exposure_warning(settings: &HttpSettings) -> Option<&'static str> {
    let is_https = settings.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
    (!settings.listen.ip().is_loopback() && !is_https).then_some(
        "listening beyond loopback without an https http.public_url: keys and passwords travel unencrypted",
    )
}

pub async fn serve(
    named: &[DomainName],
    config: &Config,
    mut settings: HttpSettings,
    access: Access,
    console: &Console,
    stop: CancellationToken,
) -> anyhow::Result<Exit> {
    // Each parked call holds a socket, and the usual soft limit is 1,024.
    let files = rlimit::increase_nofile_limit(u64::MAX)
        .inspect_err(|error| tracing::warn!(%error, "cannot raise the limit on open files"))
        .unwrap_or(u64::MAX);
    if settings.fit_into_open_files(files) {
        tracing::info!(
            "the limit of {files} open files leaves room for {} calls at once",
            settings.max_calls_in_flight
        );
    }
    let mut options = options(named, &settings, &access)?.answer_unknown_paths();
    if let Some(token) = secrets(config)?.get("MCPD_METRICS_TOKEN") {
        options = options.metrics_token(Token::new(token.expose_secret(), &[]));
    }
    if let Some(warning) = exposure_warning(&settings) {
        tracing::warn!("{warning}");
    }
    signals::survive_hangup()?;
    let listener = bind(settings.listen).with_context(|| format!("cannot listen on {}", settings.listen))?;
    let base = settings.base_url(listener.local_addr()?);
    let mut mounted =
        Mounted::open(named, mounted::host(config, Some(HttpHost::new(base.clone(), access)))).await?;
    options = mounted.authenticators.drain(..).fold(options, HttpOptions::authenticator);

    let mut greeting = format!("Listening on http://{}", listener.local_addr()?);
    for (label, link) in [("MCP", format!("{base}/mcp"))].iter().chain(&mounted.links) {
        greeting += &format!("\n  {:12}{}", format!("{label}:"), link.replace('\n', &format!("\n{:14}", "")));
    }
    mounted.listen_for_hangups()?;
    let router = mounted.server()?.router(options, stop.clone());
    let workers = Workers::start(files).context("cannot start the threads that serve")?;
    logging::announce(console, "INFO", greeting);
    mounted.run_beside(mcp_core::http::serve_on(workers.runtimes.clone(), listener, router, stop)).await;
    Ok(Exit::SUCCESS)
}

fn options(named: &[DomainName], settings: &HttpSettings, access: &Access) -> anyhow::Result<HttpOptions> {
    let options = HttpOptions::new(settings.clone());
    match access {
        Access::Everyone => {
            ensure!(
                settings.listen.ip().is_loopback(),
                "--no-auth works on a loopback address alone, not {}",
                settings.listen
            );
            ensure!(settings.public_url.is_none(), "--no-auth cannot be used with http.public_url");
            Ok(options.without_authentication())
        }
        Access::Credentials(Some(token)) => Ok(options.authenticator(token.clone())),
        Access::Credentials(None) if named.iter().any(|name| !SCOPES.contains(&name.as_str())) => Ok(options),
        Access::Credentials(None) => bail!(
            "nobody could call this server: set MCPD_TOKEN to a secret of {MIN_TOKEN_CHARACTERS} characters or more, \
             or pass --no-auth on loopback"
        ),
    }
}

fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let another process take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
