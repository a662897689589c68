//! Adds an MCP server, grants of its tools, and hooks to the settings of the programs that host agents.
//!
//! The caller describes an [`Entry`]; each [`Host`] knows its files and their dialect. All else in those
//! files is kept, comments included.
//!
//! ```no_run
//! use agent_hosts::{Entry, Grant, Host, Program, Settings};
//!
//! # fn connect() -> Result<(), agent_hosts::Error> {
//! let mut entry = Entry::new("notes", Program::new("/usr/local/bin/notes", ["stdio"]));
//! entry.grant = Grant::Tools(&["search"]);
//! let mut settings = Settings::of(Host::Codex);
//! settings.add(&entry)?;
//! settings.save("bak")?;
//! # Ok(()) }
//! ```

mod entry;
mod error;
mod files;
mod hook;
mod hosts;
mod server;
mod settings;

pub use entry::{Entry, Grant, Program, Remote};
pub use error::Error;
pub use files::{SavedFile, Snippet};
pub use hook::Hook;
pub use hosts::Host;
pub use server::Server;
pub use settings::Settings;
