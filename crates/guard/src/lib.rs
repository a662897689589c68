//! Rules that hold an agent's commands and tool calls until a person approves.
//!
//! [`Rules`] judge a call, and ask nobody. [`Proxy`] serves other MCP servers' tools behind them, and asks
//! through any [`Approver`](mcp_core::Approver).
//!
//! ```
//! use guard::{Action, Settings};
//!
//! let rules = serde_json::json!({"rules": [{"command": "terraform apply *", "action": "ask"}]});
//! let rules = Settings::from_value(rules)?.rules()?;
//! assert_eq!(rules.judge_command("cd infra && sudo terraform apply").action, Action::Ask);
//! assert_eq!(rules.judge_command("echo terraform apply").action, Action::Pass);
//! # Ok::<(), mcp_core::config::ConfigError>(())
//! ```

mod words;

// What a shell command is, part by part.
mod shell;

// What is done with a call.
mod rules;

mod servers;
mod settings;

// Putting a call to a person.
mod approval;

mod log;
mod proxy;

#[cfg(feature = "cli")]
mod hook;

#[cfg(feature = "cli")]
pub mod cli;

#[cfg(fuzzing)]
mod fuzz;

#[cfg(fuzzing)]
pub use fuzz::fuzz;
pub use proxy::Proxy;
pub use rules::{Action, Rules, Verdict};
pub use settings::Settings;

/// The domain's name, as a scope and as a section of the configuration.
pub const NAME: &str = "guard";
