//! Failures, in OpenAI's shape and with a true status.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use mcp_core::http::Refusal;
use serde_json::{Value, json};

use crate::run::OuterRefusal;
use crate::{Run, SetupError, Status, word};

pub struct ApiError {
    status: StatusCode,
    pub body: Value,
    /// A run was made. OpenAI's SDKs would otherwise make, and pay for, two more.
    forbids_retry: bool,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        let kind = match status.as_u16() {
            401 => "authentication_error",
            402 => "insufficient_quota",
            403 => "permission_error",
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        let body = json!({"error": {"message": message.into(), "type": kind, "param": null, "code": code}});
        Self { status, body, forbids_retry: false }
    }

    pub fn about(mut self, param: &str) -> Self {
        self.body["error"]["param"] = param.into();
        self
    }
}

pub fn refusal(refusal: &Refusal) -> Value {
    ApiError::new(refusal.status, refusal.code, &refusal.message).body
}

/// Text that a run did not stand behind is never served as an answer.
/// `schema_param` is what the API calls a `response_schema`.
pub fn succeeded(outcome: Result<Run, SetupError>, schema_param: &str) -> Result<Run, ApiError> {
    let run = outcome.map_err(|error| {
        if let Some(fault) = error.to_string().strip_prefix("response_schema: ") {
            return super::body::invalid(schema_param, format!("its schema {fault}"));
        }
        let status = match error {
            SetupError::UnknownWorkflow(_) => StatusCode::NOT_FOUND,
            SetupError::Overloaded => StatusCode::TOO_MANY_REQUESTS,
            SetupError::ProviderUnavailable(_) => StatusCode::BAD_GATEWAY,
            SetupError::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        ApiError::new(status, error.code(), error.to_string())
    })?;
    let ledger_failed = run.outer_refusal == Some(OuterRefusal::LedgerFailed);
    let status = match run.status {
        Status::Succeeded => return Ok(run),
        Status::BudgetExceeded if ledger_failed => StatusCode::SERVICE_UNAVAILABLE,
        Status::BudgetExceeded => StatusCode::PAYMENT_REQUIRED,
        Status::Skipped => StatusCode::FORBIDDEN,
        Status::Failed => StatusCode::BAD_GATEWAY,
        Status::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
        Status::TimedOut => StatusCode::GATEWAY_TIMEOUT,
    };
    let code = if ledger_failed && run.status == Status::BudgetExceeded {
        "unavailable".into()
    } else {
        word(&run.stop_reason)
    };
    let causes: Vec<_> = run.warnings.iter().chain(&run.next).map(String::as_str).collect();
    let mut failure =
        ApiError::new(status, &code, format!("The run ended with {code}. {}", causes.join(" ")).trim_end());
    failure.body["error"]["runId"] = json!(run.run_id);
    if let Some(approval) = run.approval {
        failure.body["error"]["approval"] = json!(approval);
    }
    Err(ApiError { forbids_retry: true, ..failure })
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.body)).into_response();
        if self.forbids_retry {
            response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
        } else if self.status == StatusCode::TOO_MANY_REQUESTS {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
