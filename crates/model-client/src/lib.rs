//! One client for four wire formats: OpenAI Responses, OpenAI Chat and its compatible servers, Anthropic
//! Messages and Gemini, each plain or streamed. Dropping a call closes its connection.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use model_client::{Client, Endpoint, Format, Request, Retry};
//!
//! # async fn ask() -> Result<(), model_client::Error> {
//! let endpoint = Endpoint::new(Format::OpenAiChat, "http://127.0.0.1:8080/v1", None);
//! let (request, retry) = (Request::new("my-model", "Hello"), Retry::new(2, Duration::from_secs(60)));
//! let completion = Client::default().complete(&endpoint, &request, &retry, &mut |_| {}).await?;
//! assert!(!completion.text.is_empty());
//! # Ok(()) }
//! ```

mod adapt;
mod background;
mod body;
pub mod catalogue;
mod classify;
mod client;
mod completion;
mod connections;
mod cost;
mod endpoint;
mod error;
mod finish;
mod formats;
#[cfg(fuzzing)]
mod fuzz;
mod lookup;
mod markers;
mod message;
mod pricing;
mod reader;
mod reasoning;
mod request;
mod retry;
mod sse;
mod tools;
mod vendors;

pub use client::Client;
pub use completion::{Citation, Completion, Event, Usage};
pub use cost::{Charge, Price, Rates, WorstCase, may_be_billed};
pub use endpoint::{Endpoint, Format, Quirks, TokenCapField};
pub use error::{Error, ErrorKind};
#[cfg(fuzzing)]
pub use fuzz::fuzz;
pub use lookup::Availability;
pub use message::{Image, Message, Part};
pub use money::Amount;
pub use pricing::{PriceList, PriceSource, Pricing};
pub use request::{JsonOutput, Request, Role, Sampling, Turn, WebSearch};
pub use retry::Retry;
pub use tools::{Tool, ToolCall, ToolChoice, Tools, VendorState};
pub use vendors::Vendor;
