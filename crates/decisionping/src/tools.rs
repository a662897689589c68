//! The five MCP tools.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::{Call, Caller, Domain, Effect, Tool, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::error::Result;
use crate::model::project::wait_until_closing;
use crate::model::question::{MAX_ANSWER_TEXT, MAX_EXTERNAL_ID};
use crate::model::{Error, NAME, Notification, Project, Question, Request};

const INSTRUCTIONS: &str = "DecisionPing puts a question to a person and stores their answer. Ask once with \
ask_user, with an externalId so that a retry cannot ask twice, and keep the requestId. Then call \
wait_for_response; while the status is pending, call it again, for people can take hours. Go on only when the \
status is answered, and for a confirmation only when answer.approved is true. Pending, expired, cancelled and a \
sent delivery are never consent. Each result's `next` says what to do.";

const ASK_ALIAS: &str = "ask_person";

/// Every name that the tools answer to, for a host's list of granted tools.
pub const TOOL_NAMES: &[&str] =
    &[Notify::NAME, AskUser::NAME, ASK_ALIAS, GetRequest::NAME, WaitForResponse::NAME, CancelRequest::NAME];

/// Finds the project that a caller acts as.
type Projects = Arc<dyn Fn(&Caller) -> Result<Arc<dyn Project>> + Send + Sync>;

/// The tools, acting as one project whoever calls: for stdio.
pub fn tools(project: Arc<dyn Project>) -> Domain {
    tools_by_caller(Arc::new(move |_| Ok(project.clone())))
}

pub(crate) fn tools_by_caller(projects: Projects) -> Domain {
    Domain::new(NAME)
        .instructions(INSTRUCTIONS)
        .tool(Notify(projects.clone()))
        .tool(AskUser(projects.clone()))
        // Unattended, Gemini CLI hides every tool that is named like its own `ask_user`.
        .alias(AskUser::NAME, ASK_ALIAS, "gemini-cli")
        .tool(GetRequest(projects.clone()))
        .tool(WaitForResponse(projects.clone()))
        .tool(CancelRequest(projects))
}

/// A model knows what it asked, and would pay to read it again.
fn brief(request: Result<Request>) -> Result<Request, ToolError> {
    Ok(Request { question: None, ..request? })
}

struct Notify(Projects);

impl Tool for Notify {
    const NAME: &str = "notify";
    const TITLE: &str = "Notify a person";
    const DESCRIPTION: &str = "Tell a person something that needs no answer. It grants no permission.";
    const EFFECT: Effect = Effect::WRITES.open_world();
    type Arguments = Notification;
    type Output = Request;

    async fn call(&self, notification: Notification, call: Call) -> Result<Request, ToolError> {
        let agent = call.client_name().map(Into::into);
        brief(self.0(call.caller())?.notify(Notification { agent, ..notification }).await)
    }
}

struct AskUser(Projects);

impl Tool for AskUser {
    const NAME: &str = "ask_user";
    const TITLE: &str = "Ask a person";
    const DESCRIPTION: &str = "Ask a person to approve something, pick an option or write a reply. Returns at \
        once with a requestId; get the answer with wait_for_response.";
    const EFFECT: Effect = Effect::WRITES.open_world();
    type Arguments = Question;
    type Output = Request;

    async fn call(&self, question: Question, call: Call) -> Result<Request, ToolError> {
        let agent = call.client_name().map(Into::into);
        brief(self.0(call.caller())?.ask(Question { agent, ..question }).await)
    }
}

struct GetRequest(Projects);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Lookup {
    /// The id that ask_user or notify returned.
    request_id: Option<String>,
    /// Or the externalId that you gave.
    #[schemars(length(max = MAX_EXTERNAL_ID))]
    external_id: Option<String>,
}

impl Tool for GetRequest {
    const NAME: &str = "get_request";
    const TITLE: &str = "Get a request";
    const DESCRIPTION: &str = "Read a request's status, answer and deliveries without waiting.";
    const EFFECT: Effect = Effect::READ_ONLY;
    type Arguments = Lookup;
    type Output = Request;

    async fn call(&self, lookup: Lookup, call: Call) -> Result<Request, ToolError> {
        let project = self.0(call.caller())?;
        let given = |id: Option<String>| id.filter(|id| !id.is_empty());
        brief(match (given(lookup.request_id), given(lookup.external_id)) {
            (Some(id), None) => project.get(id.parse()?).await,
            (None, Some(external_id)) => project.find(&external_id).await,
            _ => Err(Error::invalid("Give either requestId or externalId.")),
        })
    }
}

struct WaitForResponse(Projects);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Wait {
    /// The id that ask_user returned.
    request_id: String,
    /// How long to wait. Default 45; 0 returns at once; over 120 counts as 120.
    timeout_seconds: Option<u64>,
}

impl Tool for WaitForResponse {
    const NAME: &str = "wait_for_response";
    const TITLE: &str = "Wait for the answer";
    const DESCRIPTION: &str = "Wait until a request is answered, expires or is cancelled. If it is still pending \
        when the time is up, call again: nothing is lost between calls.";
    const EFFECT: Effect = Effect::READ_ONLY;
    type Arguments = Wait;
    type Output = Request;

    async fn call(&self, wait: Wait, call: Call) -> Result<Request, ToolError> {
        let timeout = Duration::from_secs(wait.timeout_seconds.unwrap_or(45));
        let project = self.0(call.caller())?;
        brief(wait_until_closing(&*project, wait.request_id.parse()?, timeout, call.closing()).await)
    }
}

struct CancelRequest(Projects);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cancel {
    /// The id that ask_user returned.
    request_id: String,
    /// Shown to the person.
    #[schemars(length(max = MAX_ANSWER_TEXT))]
    reason: Option<String>,
}

impl Tool for CancelRequest {
    const NAME: &str = "cancel_request";
    const TITLE: &str = "Cancel a request";
    const DESCRIPTION: &str = "Withdraw a pending question that no longer needs an answer.";
    const EFFECT: Effect = Effect::DESTRUCTIVE.idempotent().open_world();
    type Arguments = Cancel;
    type Output = Request;

    async fn call(&self, cancel: Cancel, call: Call) -> Result<Request, ToolError> {
        brief(self.0(call.caller())?.cancel(cancel.request_id.parse()?, cancel.reason).await)
    }
}
