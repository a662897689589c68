//! What `bayze` exported in release 0.1.0.

fn cli_doctor(config: &mcp_core::config::Config, required: bool) {
    let _: Vec<mcp_core::console::Finding> = bayze::cli::doctor(config, required);
}

mod cli_cli {
    implements!(bayze::cli::Cli: Send, Sync, clap::FromArgMatches, clap::Args);
    fn serves_http(it: &bayze::cli::Cli) {
        let _: bool = bayze::cli::Cli::serves_http(it);
    }
    async fn run(
        it: bayze::cli::Cli,
        config: &mcp_core::config::Config,
        find_approver: bayze::cli::FindApprover<'_>,
        console: &mcp_core::console::Console,
        cancel: &mcp_core::CancellationToken,
    ) {
        let _: bayze::cli::Next =
            crate::sendable(bayze::cli::Cli::run(it, config, find_approver, console, cancel)).await;
    }
}

mod cli_next {
    implements!(bayze::cli::Next: Send, Sync);
    fn variants(it: bayze::cli::Next) {
        match it {
            bayze::cli::Next::Exit(f0) => {
                let _: mcp_core::console::Exit = f0;
            }
            bayze::cli::Next::ServeStdio(f0) => {
                let _: bayze::Journal = f0;
            }
            bayze::cli::Next::ServeHttp { port } => {
                let _: u16 = port;
            }
        }
    }
}

use bayze::cli::FindApprover as _;

mod approval_question {
    implements!(bayze::ApprovalQuestion: Send, Sync, Clone, std::fmt::Debug);
    fn fields(it: bayze::ApprovalQuestion) {
        let _: String = it.fingerprint;
        let _: String = it.title;
        let _: String = it.message;
        let _: Option<bayze::Amount> = it.estimate;
    }
}

mod decision {
    implements!(bayze::Decision: Send, Sync, Clone, std::fmt::Debug);
    fn variants(it: bayze::Decision) {
        match it {
            bayze::Decision::Granted => {}
            bayze::Decision::Denied { request_id } => {
                let _: Option<String> = request_id;
            }
            bayze::Decision::Pending { request_id } => {
                let _: String = request_id;
            }
            bayze::Decision::Unavailable { remedy } => {
                let _: String = remedy;
            }
            _ => {}
        }
    }
}

mod check_id {
    implements!(bayze::CheckId: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema);
    fn variants(it: bayze::CheckId) {
        match it {
            bayze::CheckId::NonEmpty => {}
            bayze::CheckId::MaxChars => {}
            bayze::CheckId::MaxWords => {}
            bayze::CheckId::StructuredReview => {}
            bayze::CheckId::JudgeSelection => {}
            bayze::CheckId::AggregateOutput => {}
            _ => {}
        }
    }
}

mod check_result {
    implements!(bayze::CheckResult: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::CheckResult) {
        let _: bayze::CheckId = it.check_id;
        let _: bool = it.passed;
        let _: Option<String> = it.detail;
    }
}

mod dashboard {
    implements!(bayze::Dashboard: Send, Sync);
    fn behind(token: Option<mcp_core::http::Token>) {
        let _: bayze::Dashboard = bayze::Dashboard::behind(token);
    }
    fn open() {
        let _: bayze::Dashboard = bayze::Dashboard::open();
    }
    fn as_home(it: bayze::Dashboard) {
        let _: bayze::Dashboard = bayze::Dashboard::as_home(it);
    }
}

mod engine {
    implements!(bayze::Engine: Send, Sync, Clone);
    fn new(settings: bayze::Settings, options: bayze::EngineOptions) {
        let _: bayze::Engine = bayze::Engine::new(settings, options);
    }
    async fn run(it: &bayze::Engine, task: bayze::Task, controls: bayze::Controls) {
        let _: Result<bayze::Run, bayze::SetupError> =
            crate::sendable(bayze::Engine::run(it, task, controls)).await;
    }
    async fn shut_down(it: &bayze::Engine) {
        crate::sendable(bayze::Engine::shut_down(it)).await;
    }
    fn domain(it: &bayze::Engine, dashboard: Option<bayze::Dashboard>) {
        let _: mcp_core::Domain = bayze::Engine::domain(it, dashboard);
    }
}

mod engine_options {
    implements!(bayze::EngineOptions: Send, Sync, Default);
    fn fields(it: bayze::EngineOptions) {
        let _: Option<bayze::Journal> = it.journal;
        let _: Option<std::sync::Arc<dyn bayze::Approver>> = it.approver;
        let _: Option<std::path::PathBuf> = it.data_dir;
    }
}

mod journal {
    implements!(bayze::Journal: Send, Sync, Clone);
    fn at(path: impl Into<std::path::PathBuf>) {
        let _: bayze::Journal = bayze::Journal::at(path);
    }
    fn standard() {
        let _: bayze::Journal = bayze::Journal::standard();
    }
    fn read_only(it: bayze::Journal) {
        let _: bayze::Journal = bayze::Journal::read_only(it);
    }
    fn path(it: &bayze::Journal) {
        let _: &std::path::Path = bayze::Journal::path(it);
    }
}

use bayze::ErrorKind as _;

mod amount {
    implements!(bayze::Amount: Send, Sync, Clone, Copy, std::fmt::Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::de::DeserializeOwned, std::ops::Add, std::ops::Sub, std::iter::Sum, std::convert::TryFrom<f64>, std::str::FromStr, std::fmt::Display, schemars::JsonSchema);
    const _: bayze::Amount = bayze::Amount::ZERO;
    fn into_f64(it: bayze::Amount) -> f64 {
        it.into()
    }
}

mod approval {
    implements!(bayze::Approval: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::Approval) {
        let _: Option<String> = it.request_id;
        let _: Option<bayze::Amount> = it.estimated_cost_usd;
    }
}

mod candidate {
    implements!(bayze::Candidate: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::Candidate) {
        let _: String = it.step_name;
        let _: String = it.model_id;
        let _: String = it.content;
        let _: Option<String> = it.label;
    }
}

mod citation {
    implements!(bayze::Citation: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::Citation) {
        let _: String = it.step_name;
        let _: String = it.url;
        let _: Option<String> = it.title;
    }
}

mod exchange {
    implements!(bayze::Exchange: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::Exchange) {
        let _: String = it.name;
        let _: String = it.model;
        let _: String = it.round;
        let _: String = it.content;
    }
}

mod judge_summary {
    implements!(bayze::JudgeSummary: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::JudgeSummary) {
        let _: String = it.winner_step;
        let _: String = it.provider_id;
        let _: String = it.model_id;
        let _: String = it.reason;
    }
}

mod run {
    implements!(bayze::Run: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::Run) {
        let _: bayze::RunId = it.run_id;
        let _: bayze::Status = it.status;
        let _: Option<String> = it.final_output;
        let _: bool = it.truncated;
        let _: Option<bool> = it.reviewed;
        let _: Vec<bayze::Step> = it.steps;
        let _: bayze::StopReason = it.stop_reason;
        let _: Option<String> = it.trigger_reason;
        let _: Vec<String> = it.warnings;
        let _: Option<bayze::Amount> = it.estimated_cost;
        let _: Option<bayze::Review> = it.review_summary;
        let _: Option<f64> = it.agreement;
        let _: Option<bayze::JudgeSummary> = it.judge_summary;
        let _: Vec<bayze::Candidate> = it.candidates;
        let _: Vec<bayze::Exchange> = it.debate_exchanges;
        let _: Vec<bayze::Citation> = it.citations;
        let _: Option<bayze::Approval> = it.approval;
        let _: Option<String> = it.next;
    }
    fn usage(it: &bayze::Run) {
        let _: bayze::Usage = bayze::Run::usage(it);
    }
}

mod run_id {
    implements!(bayze::RunId: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, std::hash::Hash, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema, std::fmt::Display);
}

mod status {
    implements!(bayze::Status: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema);
    fn variants(it: bayze::Status) {
        match it {
            bayze::Status::Succeeded => {}
            bayze::Status::Failed => {}
            bayze::Status::Cancelled => {}
            bayze::Status::TimedOut => {}
            bayze::Status::BudgetExceeded => {}
            bayze::Status::Skipped => {}
            _ => {}
        }
    }
}

mod step {
    implements!(bayze::Step: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::Step) {
        let _: String = it.step_id;
        let _: String = it.step_name;
        let _: String = it.provider_id;
        let _: String = it.model_id;
        let _: bayze::Mode = it.mode;
        let _: bayze::StepStatus = it.status;
        let _: bayze::Time = it.started_at;
        let _: u64 = it.duration_ms;
        let _: Vec<bayze::CheckResult> = it.checks;
        let _: Option<bayze::Usage> = it.usage;
        let _: Option<bayze::Amount> = it.estimated_cost;
        let _: Option<model_client::ErrorKind> = it.error_code;
        let _: bool = it.truncated;
    }
}

mod step_status {
    implements!(bayze::StepStatus: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema);
    fn variants(it: bayze::StepStatus) {
        match it {
            bayze::StepStatus::Succeeded => {}
            bayze::StepStatus::Failed => {}
            bayze::StepStatus::Skipped => {}
            bayze::StepStatus::BudgetExceeded => {}
            _ => {}
        }
    }
}

mod stop_reason {
    implements!(bayze::StopReason: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema);
    fn variants(it: bayze::StopReason) {
        match it {
            bayze::StopReason::Completed => {}
            bayze::StopReason::Cancelled => {}
            bayze::StopReason::TimedOut => {}
            bayze::StopReason::BudgetExceeded => {}
            bayze::StopReason::MissingRequiredInput => {}
            bayze::StopReason::ReviewFailed => {}
            bayze::StopReason::DraftCheckFailed => {}
            bayze::StopReason::WorkflowExhausted => {}
            bayze::StopReason::PendingApproval => {}
            bayze::StopReason::ApprovalDenied => {}
            _ => {}
        }
    }
}

mod usage {
    implements!(bayze::Usage: Send, Sync, Clone, Copy, std::fmt::Debug, Default, PartialEq, Eq, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema, std::iter::Sum);
    fn fields(it: bayze::Usage) {
        let _: u64 = it.input_tokens;
        let _: u64 = it.output_tokens;
    }
}

mod approval_settings {
    implements!(bayze::ApprovalSettings: Send, Sync, Clone, std::fmt::Debug, serde::de::DeserializeOwned, schemars::JsonSchema, Default);
    fn fields(it: bayze::ApprovalSettings) {
        let _: String = it.workspace;
        let _: String = it.project;
        let _: bool = it.show_input;
        let _: u32 = it.expires_in_seconds;
    }
}

mod mode {
    implements!(bayze::Mode: Send, Sync, Clone, Copy, std::fmt::Debug, Default, PartialEq, Eq, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema);
    fn variants(it: bayze::Mode) {
        match it {
            bayze::Mode::Byok => {}
            bayze::Mode::BayzeApi => {}
            _ => {}
        }
    }
}

mod settings {
    implements!(bayze::Settings: Send, Sync, Clone, std::fmt::Debug);
    fn load(config: &mcp_core::config::Config) {
        let _: Result<bayze::Settings, mcp_core::config::ConfigError> = bayze::Settings::load(config);
    }
    fn from_value(document: serde_json::Value) {
        let _: Result<bayze::Settings, mcp_core::config::ConfigError> = bayze::Settings::from_value(document);
    }
    fn schema() {
        let _: serde_json::Value = bayze::Settings::schema();
    }
    fn warnings(it: &bayze::Settings) {
        let _: Vec<String> = bayze::Settings::warnings(it);
    }
    fn approval(it: &bayze::Settings) {
        let _: &bayze::ApprovalSettings = bayze::Settings::approval(it);
    }
    fn may_need_approval(it: &bayze::Settings) {
        let _: bool = bayze::Settings::may_need_approval(it);
    }
}

mod controls {
    implements!(bayze::Controls: Send, Sync, Clone, Default);
    fn fields(it: bayze::Controls) {
        let _: mcp_core::CancellationToken = it.cancel;
        let _: mcp_core::Progress = it.progress;
    }
}

mod overrides {
    implements!(bayze::Overrides: Send, Sync, Clone, Copy, std::fmt::Debug, Default, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::Overrides) {
        let _: Option<usize> = it.max_steps;
        let _: Option<u64> = it.total_timeout_ms;
        let _: Option<u64> = it.max_chars;
        let _: Option<bayze::Amount> = it.max_cost_usd;
    }
}

mod setup_error {
    implements!(bayze::SetupError: Send, Sync, Clone, std::fmt::Debug, std::error::Error, std::fmt::Display);
    fn variants(it: bayze::SetupError) {
        match it {
            bayze::SetupError::UnknownWorkflow(f0) => {
                let _: String = f0;
            }
            bayze::SetupError::EmptyInput => {}
            bayze::SetupError::InputTooLarge { part, chars, limit } => {
                let _: &'static str = part;
                let _: u64 = chars;
                let _: u64 = limit;
            }
            bayze::SetupError::ProviderUnavailable(f0) => {
                let _: String = f0;
            }
            bayze::SetupError::InvalidOverrides(f0) => {
                let _: String = f0;
            }
            bayze::SetupError::Overloaded => {}
            _ => {}
        }
    }
    fn code(it: &bayze::SetupError) {
        let _: &'static str = bayze::SetupError::code(it);
    }
    fn into_tool_error(it: bayze::SetupError) -> mcp_core::ToolError {
        it.into()
    }
}

mod task {
    implements!(bayze::Task: Send, Sync, Clone, std::fmt::Debug);
    fn fields(it: bayze::Task) {
        let _: String = it.workflow;
        let _: String = it.input;
        let _: Option<String> = it.context;
        let _: bayze::Overrides = it.overrides;
        let _: mcp_core::Caller = it.caller;
        let _: Option<std::time::Duration> = it.approval_wait;
    }
    fn new(workflow: impl Into<String>, input: impl Into<String>) {
        let _: bayze::Task = bayze::Task::new(workflow, input);
    }
}

mod time {
    implements!(bayze::Time: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, PartialOrd, Ord, serde::de::DeserializeOwned, schemars::JsonSchema, std::fmt::Display, serde::Serialize);
    fn second(it: bayze::Time) {
        let _: i64 = bayze::Time::second(it);
    }
}

mod review {
    implements!(bayze::Review: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, schemars::JsonSchema);
    fn fields(it: bayze::Review) {
        let _: bayze::Verdict = it.verdict;
        let _: Vec<String> = it.reasons;
    }
}

mod verdict {
    implements!(bayze::Verdict: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema);
    fn variants(it: bayze::Verdict) {
        match it {
            bayze::Verdict::Accept => {}
            bayze::Verdict::Revise => {}
            _ => {}
        }
    }
}

const _: &str = bayze::NAME;
