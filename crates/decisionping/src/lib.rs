//! An agent asks, a person answers, and the answer is durable and explicit.
//!
//! [`Project`] is what an agent can do; [`Client`] does it on a server, and `Decisions` (feature `server`)
//! on a database of its own, with chats, REST and a web app.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use decisionping::{Client, Project, Question, QuestionKind, Settings};
//!
//! # async fn deploy(api_key: &str) -> Result<(), decisionping::Error> {
//! let project = Client::new("https://approvals.example.com", api_key, &Settings::default())?;
//! let asked = project.ask(Question::new(QuestionKind::Confirmation, "Deploy to production?")).await?;
//! if project.wait(asked.request_id, Duration::from_secs(600)).await?.is_approved() {
//!     // Only here has a person said yes.
//! }
//! # Ok(()) }
//! ```

#[cfg(feature = "server")]
mod background;
#[cfg(feature = "server")]
mod chat;
#[cfg(feature = "cli")]
pub mod cli;
mod client;
#[cfg(feature = "server")]
mod db;
#[cfg(feature = "server")]
mod decisions;
mod error;
mod http;
mod ids;
mod project;
mod question;
mod request;
#[cfg(feature = "server")]
mod rest;
mod settings;
#[cfg(feature = "server")]
mod store;
mod tools;
#[cfg(feature = "server")]
mod web;
#[cfg(feature = "server")]
mod webhook;

pub use client::Client;
#[cfg(feature = "server")]
pub use decisions::{Connection, Decisions};
pub use error::Error;
pub use project::Project;
pub use question::{Choice, GateQuestion, Notification, Question, QuestionKind};
pub use request::{
    Answer, AskedBy, Delivery, DeliveryStatus, Gate, GateState, Kind, Quorum, Request, RequestId, Responder,
    Status,
};
pub use settings::{API_KEY_VARIABLE, BotSettings, Settings, URL_VARIABLE, WebhookSettings};
#[cfg(feature = "server")]
pub use store::answers::Reply;
pub use tools::{TOOL_NAMES, tools};

/// The domain's name, as a scope and as a section of the configuration.
pub const NAME: &str = "decisionping";
