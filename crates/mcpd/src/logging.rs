//! Logs, on stderr.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::sync::Arc;

use anyhow::Context;
use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

use crate::domains::DomainName;

/// Libraries log requests at their lower levels, secrets included, so only our own crates can be turned up.
/// Each domain's crate, which has the name of its section, is one too.
const OUR_CRATES: [&str; 5] = ["mcpd", "mcp_core", "storage", "web_ui", "model_client"];

/// Turns on debug logs, with a copy in a file if there is one.
pub struct Debugging(pub Option<File>);

/// The level is `MCPD_LOG`'s, unless debugging.
pub fn start(debugging: Option<Debugging>) -> anyhow::Result<()> {
    let level = match std::env::var("MCPD_LOG").ok().filter(|level| !level.is_empty()) {
        _ if debugging.is_some() => LevelFilter::DEBUG,
        Some(level) => {
            level.parse().ok().context("MCPD_LOG must be off, error, warn, info, debug or trace")?
        }
        None => LevelFilter::INFO,
    };
    let domains = DomainName::value_variants().iter().map(|domain| domain.as_str());
    let filter = Targets::new()
        .with_default(level.min(LevelFilter::ERROR))
        .with_targets(OUR_CRATES.into_iter().chain(domains).map(|name| (name, level)));
    let stderr =
        fmt::layer().with_target(false).with_ansi(io::stderr().is_terminal()).log_internal_errors(false);
    let copy = debugging
        .and_then(|debugging| debugging.0)
        .map(|file| fmt::layer().with_ansi(false).with_writer(Arc::new(file)));
    Ok(tracing_subscriber::registry()
        .with(filter)
        .with(stderr.with_writer(io::stderr))
        .with(copy)
        .try_init()?)
}
