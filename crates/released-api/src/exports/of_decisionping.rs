//! What `decisionping` exported in release 0.1.0.

async fn cli_doctor(config: &mcp_core::config::Config) {
    let _: Vec<mcp_core::console::Finding> = crate::sendable(decisionping::cli::doctor(config)).await;
}

mod cli_cli {
    implements!(decisionping::cli::Cli: Send, Sync, clap::FromArgMatches, clap::Args);
    async fn run(
        it: decisionping::cli::Cli,
        config: &mcp_core::config::Config,
        scopes: &[&str],
        console: &mcp_core::console::Console,
        cancel: &mcp_core::CancellationToken,
    ) {
        let _: mcp_core::console::Exit =
            crate::sendable(decisionping::cli::Cli::run(it, config, scopes, console, cancel)).await;
    }
}

mod client {
    implements!(decisionping::Client: Send, Sync, decisionping::Project);
    fn new(url: &str, api_key: &str, settings: &decisionping::Settings) {
        let _: Result<decisionping::Client, decisionping::Error> =
            decisionping::Client::new(url, api_key, settings);
    }
    fn from_env(settings: &decisionping::Settings) {
        let _: Result<Option<decisionping::Client>, decisionping::Error> =
            decisionping::Client::from_env(settings);
    }
    fn url(it: &decisionping::Client) {
        let _: &str = decisionping::Client::url(it);
    }
}

mod connection {
    implements!(decisionping::Connection: Send, Sync, Clone);
    fn fields(it: decisionping::Connection) {
        let _: std::sync::Arc<dyn decisionping::Project> = it.project;
        let _: Option<decisionping::Decisions> = it.local;
    }
    async fn from_env(settings: &decisionping::Settings) {
        let _: Result<decisionping::Connection, decisionping::Error> =
            crate::sendable(decisionping::Connection::from_env(settings)).await;
    }
}

mod decisions {
    implements!(decisionping::Decisions: Send, Sync, Clone, mcp_core::http::Authenticator, mcp_core::Health);
    async fn open(settings: &decisionping::Settings) {
        let _: Result<decisionping::Decisions, decisionping::Error> =
            crate::sendable(decisionping::Decisions::open(settings)).await;
    }
    fn database(it: &decisionping::Decisions) {
        let _: String = decisionping::Decisions::database(it);
    }
    fn domain(it: &decisionping::Decisions) {
        let _: mcp_core::Domain = decisionping::Decisions::domain(it);
    }
    async fn run(it: decisionping::Decisions, shutdown: mcp_core::CancellationToken) {
        crate::sendable(decisionping::Decisions::run(it, shutdown)).await;
    }
    async fn project(it: &decisionping::Decisions, workspace: &str, name: &str) {
        let _: Result<std::sync::Arc<dyn decisionping::Project>, decisionping::Error> =
            crate::sendable(decisionping::Decisions::project(it, workspace, name)).await;
    }
    async fn caller(it: &decisionping::Decisions, workspace: &str, project: &str) {
        let _: Result<mcp_core::Caller, decisionping::Error> =
            crate::sendable(decisionping::Decisions::caller(it, workspace, project)).await;
    }
    async fn create_key(it: &decisionping::Decisions, workspace: &str, project: &str) {
        let _: Result<String, decisionping::Error> =
            crate::sendable(decisionping::Decisions::create_key(it, workspace, project)).await;
    }
    async fn answer_as_owner(
        it: &decisionping::Decisions,
        id: decisionping::RequestId,
        reply: decisionping::Reply,
    ) {
        let _: Result<decisionping::Request, decisionping::Error> =
            crate::sendable(decisionping::Decisions::answer_as_owner(it, id, reply)).await;
    }
    async fn setup_path(it: &decisionping::Decisions) {
        let _: Result<Option<String>, decisionping::Error> =
            crate::sendable(decisionping::Decisions::setup_path(it)).await;
    }
}

mod error {
    implements!(decisionping::Error: Send, Sync, Clone, std::fmt::Debug, std::error::Error, std::fmt::Display, axum::response::IntoResponse);
    fn variants(it: decisionping::Error) {
        match it {
            decisionping::Error::Invalid(f0) => {
                let _: String = f0;
            }
            decisionping::Error::Unauthorized(f0) => {
                let _: String = f0;
            }
            decisionping::Error::Forbidden(f0) => {
                let _: String = f0;
            }
            decisionping::Error::NotFound(f0) => {
                let _: String = f0;
            }
            decisionping::Error::Conflict { message, request_id } => {
                let _: String = message;
                let _: Option<decisionping::RequestId> = request_id;
            }
            decisionping::Error::RateLimited(f0) => {
                let _: String = f0;
            }
            decisionping::Error::Unavailable(f0) => {
                let _: String = f0;
            }
            _ => {}
        }
    }
    fn code(it: &decisionping::Error) {
        let _: &'static str = decisionping::Error::code(it);
    }
    fn http_status(it: &decisionping::Error) {
        let _: u16 = decisionping::Error::http_status(it);
    }
    fn is_transient(it: &decisionping::Error) {
        let _: bool = decisionping::Error::is_transient(it);
    }
    fn into_tool_error(it: decisionping::Error) -> mcp_core::ToolError {
        it.into()
    }
}

mod choice {
    implements!(decisionping::Choice: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Choice) {
        let _: String = it.id;
        let _: String = it.label;
    }
    fn new(id: impl Into<String>, label: impl Into<String>) {
        let _: decisionping::Choice = decisionping::Choice::new(id, label);
    }
}

mod gate_question {
    implements!(decisionping::GateQuestion: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::GateQuestion) {
        let _: String = it.fingerprint;
        let _: String = it.title;
        let _: Option<String> = it.message;
        let _: Option<u32> = it.expires_in_seconds;
    }
    fn new(fingerprint: impl Into<String>, title: impl Into<String>) {
        let _: decisionping::GateQuestion = decisionping::GateQuestion::new(fingerprint, title);
    }
}

mod notification {
    implements!(decisionping::Notification: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Notification) {
        let _: String = it.title;
        let _: Option<String> = it.message;
        let _: Option<String> = it.external_id;
        let _: Option<serde_json::Map<String, serde_json::Value>> = it.metadata;
    }
    fn new(title: impl Into<String>) {
        let _: decisionping::Notification = decisionping::Notification::new(title);
    }
}

mod question {
    implements!(decisionping::Question: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Question) {
        let _: String = it.title;
        let _: Option<String> = it.message;
        let _: decisionping::QuestionKind = it.kind;
        let _: Vec<decisionping::Choice> = it.choices;
        let _: bool = it.allow_text;
        let _: Option<String> = it.external_id;
        let _: Option<u32> = it.expires_in_seconds;
        let _: Option<serde_json::Map<String, serde_json::Value>> = it.metadata;
    }
    fn new(kind: decisionping::QuestionKind, title: impl Into<String>) {
        let _: decisionping::Question = decisionping::Question::new(kind, title);
    }
}

mod question_kind {
    implements!(decisionping::QuestionKind: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn variants(it: decisionping::QuestionKind) {
        match it {
            decisionping::QuestionKind::Confirmation => {}
            decisionping::QuestionKind::Choice => {}
            decisionping::QuestionKind::Text => {}
            _ => {}
        }
    }
}

mod answer {
    implements!(decisionping::Answer: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Answer) {
        let _: Option<bool> = it.approved;
        let _: Option<String> = it.choice_id;
        let _: Option<String> = it.text;
        let _: decisionping::Responder = it.by;
        let _: Vec<decisionping::Responder> = it.approvers;
    }
}

mod delivery {
    implements!(decisionping::Delivery: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Delivery) {
        let _: String = it.channel;
        let _: String = it.chat;
        let _: decisionping::DeliveryStatus = it.status;
        let _: Option<String> = it.error;
    }
}

mod delivery_status {
    implements!(decisionping::DeliveryStatus: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema, std::fmt::Display, std::str::FromStr);
    fn variants(it: decisionping::DeliveryStatus) {
        match it {
            decisionping::DeliveryStatus::Queued => {}
            decisionping::DeliveryStatus::Sent => {}
            decisionping::DeliveryStatus::Failed => {}
            decisionping::DeliveryStatus::Skipped => {}
            decisionping::DeliveryStatus::Unknown => {}
            _ => {}
        }
    }
}

mod gate {
    implements!(decisionping::Gate: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, serde::de::DeserializeOwned);
    fn fields(it: decisionping::Gate) {
        let _: decisionping::GateState = it.state;
        let _: decisionping::RequestId = it.request_id;
    }
}

mod gate_state {
    implements!(decisionping::GateState: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema, std::fmt::Display, std::str::FromStr);
    fn variants(it: decisionping::GateState) {
        match it {
            decisionping::GateState::Pending => {}
            decisionping::GateState::Granted => {}
            decisionping::GateState::Denied => {}
            _ => {}
        }
    }
}

mod kind {
    implements!(decisionping::Kind: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema, std::fmt::Display, std::str::FromStr);
    fn variants(it: decisionping::Kind) {
        match it {
            decisionping::Kind::Confirmation => {}
            decisionping::Kind::Choice => {}
            decisionping::Kind::Text => {}
            decisionping::Kind::Notification => {}
            decisionping::Kind::Unknown => {}
            _ => {}
        }
    }
}

mod quorum {
    implements!(decisionping::Quorum: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Quorum) {
        let _: u32 = it.required;
        let _: u32 = it.received;
    }
}

mod request {
    implements!(decisionping::Request: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Request) {
        let _: decisionping::RequestId = it.request_id;
        let _: Option<String> = it.external_id;
        let _: decisionping::Kind = it.kind;
        let _: String = it.title;
        let _: decisionping::Status = it.status;
        let _: Option<decisionping::Answer> = it.answer;
        let _: Option<decisionping::Quorum> = it.quorum;
        let _: Option<String> = it.cancel_reason;
        let _: Option<serde_json::Map<String, serde_json::Value>> = it.metadata;
        let _: jiff::Timestamp = it.created_at;
        let _: Option<jiff::Timestamp> = it.expires_at;
        let _: Option<jiff::Timestamp> = it.resolved_at;
        let _: Vec<decisionping::Delivery> = it.deliveries;
        let _: bool = it.duplicate;
        let _: String = it.next;
    }
    fn is_approved(it: &decisionping::Request) {
        let _: bool = decisionping::Request::is_approved(it);
    }
}

mod request_id {
    implements!(decisionping::RequestId: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, PartialOrd, Ord, std::hash::Hash, serde::Serialize, serde::de::DeserializeOwned, std::fmt::Display, std::str::FromStr);
}

mod responder {
    implements!(decisionping::Responder: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Responder) {
        let _: String = it.name;
        let _: String = it.channel;
    }
}

mod status {
    implements!(decisionping::Status: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema, std::fmt::Display, std::str::FromStr);
    fn variants(it: decisionping::Status) {
        match it {
            decisionping::Status::Pending => {}
            decisionping::Status::Answered => {}
            decisionping::Status::Expired => {}
            decisionping::Status::Cancelled => {}
            decisionping::Status::Notified => {}
            decisionping::Status::Unknown => {}
            _ => {}
        }
    }
}

mod bot_settings {
    implements!(decisionping::BotSettings: Send, Sync, Clone, std::fmt::Debug, serde::de::DeserializeOwned, schemars::JsonSchema, Default);
    fn fields(it: decisionping::BotSettings) {
        let _: Option<String> = it.api_url;
        let _: u64 = it.chat_interval_ms;
    }
}

mod settings {
    implements!(decisionping::Settings: Send, Sync, Clone, Default, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::Settings) {
        let _: Option<String> = it.database_url;
        let _: bool = it.allow_insecure_url;
        let _: decisionping::BotSettings = it.telegram;
        let _: decisionping::BotSettings = it.wwchat;
        let _: decisionping::BotSettings = it.slack;
        let _: decisionping::WebhookSettings = it.webhooks;
    }
    fn load(config: &mcp_core::config::Config) {
        let _: Result<decisionping::Settings, mcp_core::config::ConfigError> =
            decisionping::Settings::load(config);
    }
}

mod webhook_settings {
    implements!(decisionping::WebhookSettings: Send, Sync, Clone, std::fmt::Debug, Default, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: decisionping::WebhookSettings) {
        let _: bool = it.allow_private;
    }
}

mod reply {
    implements!(decisionping::Reply: Send, Sync, Clone, std::fmt::Debug, PartialEq);
    fn variants(it: decisionping::Reply) {
        match it {
            decisionping::Reply::Approve(f0) => {
                let _: Option<String> = f0;
            }
            decisionping::Reply::Reject(f0) => {
                let _: Option<String> = f0;
            }
            decisionping::Reply::Choose(f0) => {
                let _: String = f0;
            }
            decisionping::Reply::Write(f0) => {
                let _: String = f0;
            }
            _ => {}
        }
    }
}

fn tools(project: std::sync::Arc<dyn decisionping::Project>) {
    let _: mcp_core::Domain = decisionping::tools(project);
}
const _: &str = decisionping::NAME;
