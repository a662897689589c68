//! An error that can also be put to a person in their own language.

use std::fmt;

use mcp_core::ToolError;
use mcp_core::lifecycle::OpenError;

use super::{Error, RequestId};
use crate::words::{Phrase, phrase};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Problem {
    /// What programs get. Its message is English.
    pub error: Error,
    pub phrase: Phrase,
}

impl Problem {
    pub fn new(kind: impl FnOnce(String) -> Error, message: impl Into<Phrase>) -> Self {
        let phrase = message.into();
        Self { error: kind(phrase.to_string()), phrase }
    }

    pub fn invalid(message: impl Into<Phrase>) -> Self {
        Self::new(Error::Invalid, message)
    }

    pub fn unauthorized(message: impl Into<Phrase>) -> Self {
        Self::new(Error::Unauthorized, message)
    }

    pub fn forbidden(message: impl Into<Phrase>) -> Self {
        Self::new(Error::Forbidden, message)
    }

    pub fn not_found(message: impl Into<Phrase>) -> Self {
        Self::new(Error::NotFound, message)
    }

    pub fn no_such(thing: &str) -> Self {
        Self::not_found(phrase!("no-such", thing))
    }

    pub fn conflict(message: impl Into<Phrase>) -> Self {
        Self::new(|message| Error::Conflict { message, request_id: None }, message)
    }

    pub fn conflict_over(request: RequestId, message: impl Into<Phrase>) -> Self {
        Self::new(|message| Error::Conflict { message, request_id: Some(request) }, message)
    }

    pub fn rate_limited(message: impl Into<Phrase>) -> Self {
        Self::new(Error::RateLimited, message)
    }

    pub fn unavailable(message: impl Into<Phrase>) -> Self {
        Self::new(Error::Unavailable, message)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Problem {}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self { phrase: error.to_string().into(), error }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        problem.error
    }
}

impl From<Problem> for ToolError {
    fn from(problem: Problem) -> Self {
        problem.error.into()
    }
}

impl From<Problem> for OpenError {
    fn from(problem: Problem) -> Self {
        problem.error.into()
    }
}
