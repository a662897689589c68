//! Workflows in which several models draft, review, judge, merge or debate, inside a budget.
//!
//! [`Engine::run`] runs one; [`Engine::domain`] offers them as MCP tools, as an OpenAI-compatible API and in
//! a dashboard.
//!
//! ```
//! use bayze::{Controls, Engine, EngineOptions, Settings, Status, Task};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let settings = Settings::from_value(serde_json::json!({
//!     "version": 1,
//!     "providers": {"demo": {"kind": "mock", "models": [{"id": "mock-success"}]}},
//!     "workflows": {"quick": {
//!         "strategy": "waterfall",
//!         "limits": {"max_steps": 1, "total_timeout_ms": 5000, "max_output_tokens": 500},
//!         "steps": [
//!             {"name": "answer", "provider": "demo", "model": "mock-success", "input": "original", "timeout_ms": 5000},
//!         ],
//!     }},
//! }))?;
//! let engine = Engine::new(settings, EngineOptions::default());
//! let run = engine.run(Task::new("quick", "Hello"), Controls::default()).await?;
//! assert_eq!(run.status, Status::Succeeded);
//! # Ok(()) }
//! ```

mod agreement;
mod answers;
mod api;
mod approval;
mod checks;
#[cfg(feature = "cli")]
pub mod cli;
mod dashboard;
mod engine;
mod files;
mod journal;
mod listing;
mod progress;
mod prompts;
mod providers;
mod record;
mod response_schema;
mod run;
mod settings;
mod source;
mod strategies;
mod task;
mod template;
mod text;
mod tools;
mod verdicts;
mod words;

pub use checks::{CheckId, CheckResult};
pub use dashboard::Dashboard;
pub use engine::{Engine, EngineOptions, FollowError, RunState};
pub use journal::Journal;
pub use mcp_core::{ApprovalQuestion, Approver, Decision};
pub use model_client::{Amount, ErrorKind};
pub use progress::{ProgressEvent, StepState};
pub use run::{
    Approval, Ballot, Candidate, Citation, Exchange, JudgeSummary, Run, RunId, Status, Step, StepStatus,
    StopReason, Vote,
};
pub use runs::{Runs, Time, Usage};
pub use settings::{ApprovalSettings, Mode, Settings};
pub use task::{Controls, Overrides, SetupError, Task};
#[cfg(fuzzing)]
pub use verdicts::fuzz::fuzz;
pub use verdicts::{Review, Verdict};

/// The domain's name, as a scope and as a section of the configuration.
pub const NAME: &str = "bayze";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A unit variant's name in JSON, so that messages and pages spell it as the contract does.
fn word(variant: &impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| Some(name.as_str()?.to_owned())).unwrap_or_default()
}
