//! Typed MCP tools, served on stdio and Streamable HTTP.
//!
//! Implement [`Tool`], put tools in a [`Domain`], mount domains on a [`Server`], then call
//! [`Server::serve_stdio`] or take [`Server::router`]. The crate starts no runtime, installs no signal
//! handler and prints nothing: the host passes in a shutdown token. Resources, prompts and tools that change
//! come from a [`Source`].
//!
//! ```no_run
//! use mcp_core::{Call, CancellationToken, Domain, Effect, Server, Tool, ToolError};
//!
//! #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
//! struct Text {
//!     text: String,
//! }
//!
//! struct Shout;
//!
//! impl Tool for Shout {
//!     const NAME: &str = "shout";
//!     const TITLE: &str = "Shout";
//!     const DESCRIPTION: &str = "Returns the text in capitals.";
//!     const EFFECT: Effect = Effect::READ_ONLY;
//!     type Arguments = Text;
//!     type Output = Text;
//!
//!     async fn call(&self, input: Text, _: Call) -> Result<Text, ToolError> {
//!         Ok(Text { text: input.text.to_uppercase() })
//!     }
//! }
//!
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! let server = Server::new("demo", "1.0.0", [Domain::new("text").tool(Shout)])?;
//! server.serve_stdio(Default::default(), CancellationToken::new()).await?;
//! # Ok(()) }
//! ```

mod alias;
mod approval;
mod call;
mod caller;
#[cfg(feature = "client")]
pub mod client;
pub mod config;
mod confirm;
pub mod console;
mod dispatch;
mod domain;
mod handler;
pub mod http;
mod instruments;
mod jobs;
pub mod lifecycle;
mod metrics;
mod rpc;
mod schema;
mod server;
mod source;
mod stdio;
pub mod text;
mod tool;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use approval::{
    ApprovalQuestion, ApprovalRoute, Approver, ApproverSource, Decision, Ending, Notice, Outcome, Prompt,
};
pub use async_trait::async_trait;
pub use call::{Call, Progress};
pub use caller::{Caller, ProjectClaim};
pub use confirm::Confirmation;
pub use domain::{Domain, Gauge, Health};
pub use instruments::{Counters, Histogram};
pub use jobs::{Job, JobContext, JobPermit, Jobs};
pub use lenient_json as json;
pub use schema::Arguments;
pub use server::{MountError, Server};
pub use source::{Answer, Change, Changes, List, Params, Reply, RpcError, Source, prompt_argument};
pub use stdio::StdioOptions;
#[cfg(fuzzing)]
pub use stdio::fuzz::fuzz;
pub use tokio_util::sync::CancellationToken;
pub use tool::{Attachment, Effect, Tool, ToolError};

/// Locks past poisoning: a panic fails its own call, and must not fail every later one.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
