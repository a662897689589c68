//! Answers from the web with citations, through OpenAI's Responses API.
//!
//! ```no_run
//! use responses::{Answerer, Depth, Query, Settings};
//!
//! # async fn ask() -> Result<(), responses::Error> {
//! let answerer = Answerer::new(Settings::default());
//! let answer = answerer.answer(Depth::Quick, Query::new("When is the next eclipse?"), None, &Default::default()).await?;
//! assert!(answer.citations.len() <= 3);
//! # Ok(()) }
//! ```

mod answer;
mod answerer;
mod attempts;
mod citations;
#[cfg(feature = "cli")]
pub mod cli;
mod error;
mod loading;
mod policy;
mod query;
mod request;
mod service;
mod settings;
mod source;
mod tools;

pub use answer::Answer;
pub use answerer::Answerer;
pub use citations::Citation;
pub use error::Error;
pub use loading::Loaded;
pub use query::{Depth, Query};
pub use runs::Runs;
pub use service::Service;
pub use settings::Settings;

/// The domain's name, as a scope and as a section of the configuration.
pub const NAME: &str = "responses";
