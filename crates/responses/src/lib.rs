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

mod answerer;
mod citations;
#[cfg(feature = "cli")]
pub mod cli;
mod loading;
mod policy;
mod query;
mod settings;
mod tools;

pub use answerer::{Answer, Answerer, Error};
pub use citations::Citation;
pub use loading::Loaded;
pub use query::{Depth, Query};
pub use settings::Settings;
pub use tools::Service;

/// The domain's name, as a scope and as a section of the configuration.
pub const NAME: &str = "responses";
