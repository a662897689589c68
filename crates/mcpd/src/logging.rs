//! Logs, on stderr.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::sync::Arc;

use anyhow::Context;
use clap::ValueEnum;
use mcp_core::console::Console;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

use crate::domains::DomainName;
use crate::log_buffer::{Flush, LogBuffer};

/// Libraries log requests at their lower levels, secrets included, so only our own crates can be turned up.
/// Each domain's crate, which has the name of its section, is one too.
const OUR_CRATES: [&str; 6] = ["mcpd", "mcp_core", "storage", "runs", "web_ui", "model_client"];

/// Turns on debug logs, with a copy in a file if there is one.
pub struct Debugging(pub Option<File>);

/// Whether `MCPD_LOG_FORMAT` asks for a JSON object on each line.
fn is_json() -> anyhow::Result<bool> {
    match std::env::var("MCPD_LOG_FORMAT").unwrap_or_default().to_lowercase().as_str() {
        "" | "text" => Ok(false),
        "json" => Ok(true),
        _ => anyhow::bail!("MCPD_LOG_FORMAT must be text or json"),
    }
}

/// A line in the log's format that no level filters out, such as the greeting with its set-up link.
pub fn announce(console: &Console, level: &str, message: String) {
    match is_json().unwrap_or(false) {
        true => console.note(
            serde_json::json!({"timestamp": jiff::Timestamp::now(), "level": level, "message": message}),
        ),
        false => console.note(message),
    }
}

/// The level is `MCPD_LOG`'s, unless debugging. Dropping the result writes out what is buffered.
pub fn start(is_server: bool, debugging: Option<Debugging>) -> anyhow::Result<Option<Flush>> {
    let level = match std::env::var("MCPD_LOG").ok().filter(|level| !level.is_empty()) {
        _ if debugging.is_some() => LevelFilter::DEBUG,
        Some(level) => {
            level.parse().ok().context("MCPD_LOG must be off, error, warn, info, debug or trace")?
        }
        None if is_server => LevelFilter::INFO,
        None => LevelFilter::WARN,
    };
    let domains = DomainName::value_variants().iter().map(|domain| domain.as_str());
    let filter = Targets::new()
        .with_default(level.min(LevelFilter::ERROR))
        .with_targets(OUR_CRATES.into_iter().chain(domains).map(|name| (name, level)));
    let (buffer, guard) = is_server.then(LogBuffer::start).transpose()?.unzip();
    let writer = buffer
        .map_or_else(|| BoxMakeWriter::new(io::stderr), |buffer| BoxMakeWriter::new(move || buffer.clone()));
    let stderr = fmt::layer().with_target(false).log_internal_errors(false).with_writer(writer);
    let stderr = match is_json()? {
        true => stderr.json().flatten_event(true).with_span_list(false).boxed(),
        false => stderr.with_ansi(io::stderr().is_terminal()).boxed(),
    };
    let copy = debugging
        .and_then(|debugging| debugging.0)
        .map(|file| fmt::layer().with_ansi(false).with_writer(Arc::new(file)));
    tracing_subscriber::registry().with(filter).with(stderr).with(copy).try_init()?;
    Ok(guard)
}
