//! Why an operation did not happen.

use mcp_core::ToolError;
use mcp_core::lifecycle::OpenError;

use super::RequestId;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message is fit to show to the agent or person who caused it.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Unauthorized(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{message}")]
    Conflict { message: String, request_id: Option<RequestId> },
    #[error("{0}")]
    RateLimited(String),
    /// A file is over the limit.
    #[error("{0}")]
    TooLarge(String),
    /// The project has no room for a file.
    #[error("{0}")]
    QuotaExceeded(String),
    /// The database or the server cannot be reached. A write may or may not have happened.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    pub fn code(&self) -> &'static str {
        self.code_and_status().0
    }

    pub fn http_status(&self) -> u16 {
        self.code_and_status().1
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::RateLimited(_))
    }

    fn code_and_status(&self) -> (&'static str, u16) {
        match self {
            Self::Invalid(_) => ("invalid_arguments", 400),
            Self::Unauthorized(_) => ("unauthorized", 401),
            Self::Forbidden(_) => ("forbidden", 403),
            Self::NotFound(_) => ("not_found", 404),
            Self::Conflict { .. } => ("conflict", 409),
            Self::TooLarge(_) => ("too_large", 413),
            Self::QuotaExceeded(_) => ("quota_exceeded", 413),
            Self::RateLimited(_) => ("rate_limited", 429),
            Self::Unavailable(_) => ("unavailable", 503),
        }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub(crate) fn no_such(thing: &str) -> Self {
        Self::NotFound(format!("There is no such {thing}."))
    }

    #[cfg(feature = "server")]
    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::Conflict { message: message.into(), request_id: None }
    }
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        let failure = Self::new(error.code(), error.to_string()).with("httpStatus", error.http_status());
        match error {
            Error::Conflict { request_id: Some(id), .. } => failure.with("requestId", id.to_string()),
            _ => failure,
        }
    }
}

impl From<Error> for OpenError {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}
