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
#![cfg_attr(
    all(feature = "server", not(feature = "cli")),
    expect(dead_code, reason = "only the command line uses it")
)]

// Each module imports only those above it, which `cargo xtask layers` checks.
#[cfg(feature = "server")]
mod words;

mod model;

mod http;
mod settings;

mod client;

mod approver;
mod tools;

#[cfg(feature = "server")]
mod db;

#[cfg(feature = "server")]
mod qr;
#[cfg(feature = "server")]
mod spreadsheet;

#[cfg(feature = "server")]
mod supervision;

#[cfg(feature = "server")]
mod telemetry;

#[cfg(feature = "server")]
mod audit;

#[cfg(feature = "server")]
mod directory;

#[cfg(feature = "server")]
mod files;
#[cfg(feature = "server")]
mod outbox;

#[cfg(feature = "server")]
mod requests;

#[cfg(feature = "server")]
mod delivery;

#[cfg(feature = "server")]
mod services;

#[cfg(feature = "server")]
mod channels;

#[cfg(feature = "server")]
mod admin;

#[cfg(feature = "server")]
mod local_project;

#[cfg(feature = "server")]
mod background;

#[cfg(feature = "server")]
mod decisions;

#[cfg(feature = "server")]
mod connection;

#[cfg(feature = "server")]
mod local_approvers;

#[cfg(feature = "server")]
mod file_response;
#[cfg(feature = "server")]
mod rest;

#[cfg(feature = "server")]
mod web;

#[cfg(feature = "server")]
mod health;

#[cfg(feature = "server")]
mod domain;

#[cfg(feature = "cli")]
pub mod cli;

pub use approver::{RemoteApprovers, approver};
#[cfg(fuzzing)]
pub use channels::fuzz::fuzz;
pub use client::Client;
pub use model::{
    Answer, Asked, AskedBy, AttachedFile, Attachment, Choice, Delivery, DeliveryStatus, Error, Field,
    FieldKind, FileId, Gate, GateQuestion, GateState, Kind, NAME, Notification, Project, Question,
    QuestionKind, Quorum, Request, RequestId, Responder, Status, Upload, Values,
};
pub use settings::{
    API_KEY_VARIABLE, BotSettings, EmailSettings, FileSettings, NtfySettings, Settings, URL_VARIABLE,
    WebhookSettings,
};
pub use tools::{TOOL_NAMES, tools};
#[cfg(feature = "server")]
pub use {
    connection::Connection,
    decisions::{Decisions, Pending, PendingPage},
    delivery::{DeliveryError, Message, Sender, Sent},
    files::File,
    local_approvers::ConfiguredApprovers,
    model::Reply,
    words::Cause,
};
