//! Why there is no answer.

use mcp_core::ToolError;
use model_client::{Amount, ErrorKind};
use runs::{Refusal, Status};
use serde_json::json;

use crate::citations::Cited;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    InvalidQuery(String),
    #[error(transparent)]
    Provider(#[from] model_client::Error),
    /// It names the budget, and when that resets.
    #[error("{0}")]
    BudgetExceeded(String),
    /// The database of runs cannot be reached.
    #[error("{0}")]
    Unavailable(String),
}

/// An error, with what had been written and paid for by then.
pub(crate) struct Failure {
    pub error: Error,
    pub partial: Option<Cited>,
    /// And whether that is a worst case.
    pub cost: Option<(Amount, bool)>,
}

impl Error {
    pub(crate) fn refused(refusal: &Refusal, profile: &str) -> Self {
        let message = format!("The question was refused: {refusal}.");
        match refusal {
            Refusal::Unavailable(_) => Self::Unavailable(message),
            _ => Self::BudgetExceeded(format!(
                "{message} The most that it can cost follows from max_searches and max_output_tokens in model_profiles.{profile}."
            )),
        }
    }

    fn code(&self) -> &'static str {
        match self {
            Self::InvalidQuery(_) => "invalid_arguments",
            Self::Provider(error) => error.kind.code(),
            Self::BudgetExceeded(_) => "budget_exceeded",
            Self::Unavailable(_) => "unavailable",
        }
    }

    /// Ends the record of its run, in words that quote nobody.
    pub(crate) fn record(&self, record: &mut runs::Record) {
        let Self::Provider(error) = self else {
            let (status, of_steps) = match self {
                Self::BudgetExceeded(_) => (Status::BudgetExceeded, runs::StepStatus::BudgetExceeded),
                _ => (Status::Failed, runs::StepStatus::Skipped),
            };
            record.end(status, self.code());
            record.warnings.push(self.to_string());
            record.steps.iter_mut().for_each(|step| step.status = of_steps);
            return;
        };
        match error.kind {
            ErrorKind::Cancelled => record.end(Status::Cancelled, "cancelled"),
            ErrorKind::Timeout => record.end(Status::TimedOut, "timed_out"),
            kind => record.end(Status::Failed, kind.code()),
        }
        for step in &mut record.steps {
            step.status = runs::StepStatus::Failed;
            step.error_code = Some(error.kind);
            step.error = Some(error.our_words().into());
            step.http_status = error.status;
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, partial: None, cost: None }
    }
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        match error {
            Error::InvalidQuery(message) => Self::invalid_arguments(message),
            Error::Provider(error) => {
                let details = [("status", json!(error.status)), ("usage", json!(error.usage))];
                let known = details.into_iter().filter(|(_, value)| !value.is_null());
                known.fold(Self::new(error.kind.code(), error.message), |failure, (key, value)| {
                    failure.with(key, value)
                })
            }
            error => Self::new(error.code(), error.to_string()),
        }
    }
}

impl From<Failure> for ToolError {
    fn from(Failure { error, partial, cost }: Failure) -> Self {
        let error = with_cost(error.into(), cost);
        match partial {
            Some(partial) => {
                error.with("partial_answer", partial.text).with("citations", json!(partial.citations))
            }
            None => error,
        }
    }
}

pub(crate) fn with_cost(error: ToolError, cost: Option<(Amount, bool)>) -> ToolError {
    let Some((cost, is_estimate)) = cost else { return error };
    let error = error.with("estimatedCost", json!(cost));
    if is_estimate { error.with("costIsEstimate", true) } else { error }
}
