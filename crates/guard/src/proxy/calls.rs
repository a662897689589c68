//! A tool call on its way through the proxy: judged, held if need be, and sent on.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::client::{Client, ClientError};
use mcp_core::{Answer, ApprovalQuestion, Call, Decision, Params, Reply, RpcError, ToolError};
use serde_json::{Value, json};

use super::pins::Distrust;
use super::upstream::{Entries, Upstream};
use super::{Shared, unavailable};
use crate::approval::{self, Draft};
use crate::log::Entry;
use crate::rules::{Action, ToolCall, ToolName, Verdict};

/// One call, with the definition that it is judged by.
#[derive(Clone)]
struct Request {
    upstream: Arc<Upstream>,
    name: ToolName,
    /// With the server's own name for the tool.
    params: Arc<Params>,
    tools: Entries,
    index: usize,
    distrust: Option<Distrust>,
}

impl Request {
    fn definition(&self) -> &Value {
        &self.tools[self.index]
    }

    fn own_name(&self) -> &str {
        self.definition()["name"].as_str().unwrap_or_default()
    }

    fn is_read_only(&self) -> bool {
        self.definition()["annotations"]["readOnlyHint"] == true
    }

    /// Relative paths are the server's to resolve, so there is no folder.
    fn with_call<T>(&self, read: impl FnOnce(&ToolCall<'_>) -> T) -> T {
        let none = Params::new();
        let arguments = self.params.get("arguments").and_then(Value::as_object).unwrap_or(&none);
        read(&ToolCall { tool: &self.name, arguments, folder: None })
    }

    fn failure(&self, error: &ToolError) -> Reply {
        let reply = Reply::tool_error(error);
        // Clients check structured content against the tool's output schema, even that of a failure.
        if self.definition().get("outputSchema").is_some() {
            reply
        } else {
            reply.with("structuredContent", error)
        }
    }
}

impl Shared {
    pub(super) async fn call(self: &Arc<Self>, params: &Params, call: &Call) -> Answer {
        let name = params.get("name")?.as_str()?;
        let (upstream, own_name) = self.owner(name)?;
        let (client, (tools, index)) = match upstream.tool(own_name).await {
            Ok((client, found)) => (client, found?),
            Err(cause) => return Some(Ok(Reply::tool_error(&unavailable(&upstream.name, &cause)))),
        };
        let mut params = params.clone();
        params.insert("name".into(), own_name.into());
        let distrust = upstream.distrust(own_name).await;
        let request = Request {
            upstream: upstream.clone(),
            name: ToolName::new(name),
            params: Arc::new(params),
            tools,
            index,
            distrust,
        };
        let verdict = self.judge(&request).await;
        let (caller, action, rule) = (call.caller().name(), Some(verdict.action), verdict.rule.as_deref());
        let entry = Entry { entry: "proxy", caller, tool: name, action, rule, ..Entry::default() };
        let mut request_id = None;
        let permit = match verdict.action {
            Action::Deny => Err(approval::denied_by_rule(&verdict)),
            Action::Ask => {
                // A call that its client gives up is dropped, so it is logged as soon as it is held.
                let log_held = |id: &str| {
                    drop(self.log.try_send(Entry { request_id: Some(id), ..entry.clone() }.held()))
                };
                self.hold(&request, &verdict, call, log_held, &mut request_id).await
            }
            _ => Ok((client, None)),
        };
        let line = Entry { request_id: request_id.as_deref(), ..entry }.line(permit.as_ref().err());
        let _ = self.log.send(line).await;
        Some(match permit {
            Err(refusal) => Ok(request.failure(&refusal)),
            Ok((client, comments)) => {
                let may_repeat = verdict.action == Action::Allow && request.is_read_only();
                let reply = self.send(&request, client, may_repeat, call).await;
                reply.map(|reply| comments.iter().fold(reply, |reply, comments| reply.with_text(comments)))
            }
        })
    }

    async fn judge(self: &Arc<Self>, request: &Request) -> Verdict {
        let mut verdict =
            match request.with_call(|call| (!self.rules.is_slow_for(call)).then(|| self.rules.judge(call))) {
                Some(verdict) => verdict,
                None => {
                    let (this, request) = (self.clone(), request.clone());
                    let judged =
                        tokio::task::spawn_blocking(move || request.with_call(|call| this.rules.judge(call)))
                            .await;
                    judged.unwrap_or(Verdict::new(Action::Deny, Some("The rules could not be checked.")))
                }
            };
        if verdict.action == Action::Pass {
            verdict = match request.is_read_only() {
                true => Verdict::new(Action::Allow, None),
                false => {
                    Verdict::new(Action::Ask, Some("No rule matches, and the tool is not marked read-only."))
                }
            };
        }
        match distrust_notice(request) {
            Some(notice) if verdict.action < Action::Ask => Verdict::new(Action::Ask, Some(&notice)),
            Some(notice) if verdict.action == Action::Ask => Verdict { reason: Some(notice), ..verdict },
            _ => verdict,
        }
    }

    /// The connection on which the approved call may be sent, and the approvers' comments.
    async fn hold(
        &self,
        request: &Request,
        verdict: &Verdict,
        call: &Call,
        on_pending: impl Fn(&str),
        request_id: &mut Option<String>,
    ) -> Result<(Arc<Client>, Option<String>), ToolError> {
        let (shown, verdict, asker) = (request.clone(), verdict.clone(), call.clone());
        let question = tokio::task::spawn_blocking(move || question(&shown, &verdict, &asker))
            .await
            .map_err(|_| ToolError::internal())?;
        let wait = Duration::from_secs(self.settings.wait_seconds.into());
        let outcome = approval::hold(&*self.approver, &question, wait, call.closing(), on_pending).await;
        request_id.clone_from(&outcome.request_id);
        if let Some(mut refusal) = approval::refusal(&outcome) {
            if matches!(outcome.decision, Decision::Pending { .. }) {
                refusal.message.extend(distrust_notice(request).map(|notice| format!(" {notice}")));
            }
            return Err(refusal);
        }
        Ok((self.reconnect(request).await?, approval::comments(&outcome)))
    }

    /// The server may have restarted meanwhile, and the verdict holds only for the definition that it had.
    async fn reconnect(&self, request: &Request) -> Result<Arc<Client>, ToolError> {
        let upstream = &request.upstream;
        let (client, found) =
            upstream.tool(request.own_name()).await.map_err(|cause| unavailable(&upstream.name, &cause))?;
        let is_same = found.is_some()
            && upstream.pins.distrust(request.own_name()).is_none_or(|now| Some(now) == request.distrust);
        let changed = || {
            ToolError::new(
                "tool_changed",
                "The call did not run: the tool's definition changed meanwhile. Repeat the call.",
            )
        };
        is_same.then_some(client).ok_or_else(changed)
    }

    /// A call is sent a second time only if the server never got it, or it `may_repeat`.
    async fn send(
        &self,
        request: &Request,
        client: Arc<Client>,
        may_repeat: bool,
        call: &Call,
    ) -> Result<Reply, RpcError> {
        let mut outcome = self.request(&client, "tools/call", (*request.params).clone(), call).await;
        if matches!(outcome, Err(ClientError::NotSent(_)))
            || (may_repeat && matches!(outcome, Err(ClientError::Lost(_))))
        {
            let _ = tokio::time::timeout(super::CLOSING_WAIT, client.closed()).await;
            outcome = match self.reconnect(request).await {
                Ok(client) => self.request(&client, "tools/call", (*request.params).clone(), call).await,
                Err(error) => return Ok(request.failure(&error)),
            };
        }
        let server = &request.upstream.name;
        outcome.or_else(|error| match error {
            ClientError::Refused(error) => Err(error),
            ClientError::NotSent(cause) => Ok(request.failure(&unavailable(server, &cause))),
            cause => {
                let message = format!("The server {server} gave no result: {cause}. The call may have run, so check before repeating it.");
                Ok(request.failure(&ToolError::new("upstream_failed", message)))
            }
        })
    }
}

fn distrust_notice(request: &Request) -> Option<String> {
    let server = &request.upstream.name;
    Some(match request.distrust.as_ref()? {
        Distrust::Changed(_) => format!(
            "The tool's definition has changed since it was first seen. `mcpd guard trust {server}` accepts the change."
        ),
        Distrust::Unchecked(cause) => {
            format!("The tool's definition cannot be checked for changes: {cause}.")
        }
    })
}

fn question(request: &Request, verdict: &Verdict, call: &Call) -> ApprovalQuestion {
    let caller = call.caller();
    let mut draft =
        request.with_call(|shown| Draft::of_call(shown, json!([caller.id(), request.upstream.identity])));
    // `_meta` is left out: clients put an id of each attempt in it.
    let mut others = (*request.params).clone();
    others.retain(|key, _| !["name", "arguments", "_meta"].contains(&key.as_str()));
    draft = draft.arguments(&others).bound_to(others.into());
    if let Some(Distrust::Changed(diff)) = &request.distrust {
        draft = draft.block("definition.diff", &format!("+++ The tool's definition\n{diff}"));
    }
    draft = draft.fact("Host", call.client_name().unwrap_or("an MCP client"));
    // Replicas have folders of their own, and a repeated call may reach any of them.
    draft = match std::env::current_dir().ok().filter(|_| caller.is_local()) {
        Some(folder) => draft.folder(&folder),
        None => draft.fact("Caller", caller.name()),
    };
    draft.verdict(verdict).finish()
}
