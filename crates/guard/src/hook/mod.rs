//! `mcpd guard hook`: a host's event in, its decision out. Every failure denies.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
pub mod event;
mod gemini;
mod protection;
mod relay;
mod sharing;

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::FutureExt;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};
use mcp_core::{ApprovalQuestion, CancellationToken, Outcome, ToolError};
use serde_json::{Value, json};

use self::event::{Dialect, Event, Response, Stage};
use self::sharing::{Notes, Sharing};
use crate::approval::{self, Draft, LazyApprover, digest_of};
use crate::log::{self, Entry, record};
use crate::rules::{Action, Rules, SEPARATOR, ToolCall, ToolName, Verdict};
use crate::shell::Role;
use crate::{NAME, Settings};

const MAX_INPUT_BYTES: u64 = 32 << 20;
const INPUT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_LOGGED_PROGRAMS: usize = 20;
/// The names under which `mcpd connect` adds the proxy to a host.
const PROXY_NAMES: [&str; 2] = [NAME, "mcpd"];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    Copilot,
}

impl Host {
    fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::ClaudeCode => &claude_code::ClaudeCode,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
            Self::Cursor => &cursor::Cursor,
            Self::Copilot => &copilot::Copilot,
        }
    }

    /// The host that has really sent `input`, since Cursor and Copilot run Claude Code's hooks too.
    fn sender(self, input: &Value) -> Self {
        let has = |field| input.get(field).is_some();
        match self {
            Self::Codex | Self::Gemini => self,
            _ if has("cursor_version") || has("conversation_id") => Self::Cursor,
            _ if has("toolName") || (has("timestamp") && input["hook_event_name"] != "preToolUse") => {
                Self::Copilot
            }
            Self::Cursor | Self::Copilot if has("transcript_path") && has("permission_mode") => {
                Self::ClaudeCode
            }
            _ => self,
        }
    }
}

/// An optional field is left out rather than null.
fn without_unset(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

pub async fn run(
    named: Host,
    config: &Config,
    approver: impl FnOnce(&Settings) -> LazyApprover,
    console: &Console,
    stop: &CancellationToken,
) -> Exit {
    let input =
        stop.run_until_cancelled(read_input(console)).await.unwrap_or(Err("the hook was interrupted".into()));
    let sender = input.as_ref().map_or(named, |input| named.sender(input));
    let reader = input
        .as_ref()
        .map(|input| format!("{} {} {}", named.dialect().name(), input["hook_event_name"], input["hookName"]))
        .unwrap_or_default();
    let is_prompt = |input: &Value| {
        input["hook_event_name"] == "PermissionRequest" || input["hookName"] == "permissionRequest"
    };
    let stage_if_unread =
        if input.as_ref().is_ok_and(is_prompt) { Stage::Permission } else { Stage::BeforeTool };
    let event = input
        .and_then(|input| sender.dialect().read(&input))
        .map_err(|cause| format!("the host's event cannot be read: {cause}"));
    let stage = event.as_ref().map_or(stage_if_unread, |event| event.stage);
    let deciding = async {
        Hook { host: sender, reader, config: config.clone(), event: event? }.respond(approver, stop).await
    };
    let response =
        match AssertUnwindSafe(deciding).catch_unwind().await.unwrap_or(Err("the hook panicked".into())) {
            Ok(response) => response,
            Err(cause) => {
                let failure = ToolError::new(
                    "failed",
                    format!("The call did not run, because mcpd's guard failed: {cause}"),
                );
                let line = Entry { entry: "hook", caller: sender.dialect().name(), ..Entry::default() }
                    .line(Some(&failure));
                let _ = tokio::task::spawn_blocking(move || record(&line)).await;
                Response::Deny(failure.message)
            }
        };
    // A host that has loaded another's hook may read either dialect.
    let outputs = [named, sender].into_iter().filter_map(|host| host.dialect().write(stage, &response));
    let merge = |mut merged: Value, next: Value| {
        next.as_object().into_iter().flatten().for_each(|(field, value)| merged[field] = value.clone());
        merged
    };
    if let Some(output) = outputs.reduce(merge) {
        console.print_verbatim(&format!("{output}\n"));
    }
    Exit::SUCCESS
}

async fn read_input(console: &Console) -> Result<Value, String> {
    let bytes = tokio::time::timeout(INPUT_TIMEOUT, console.read_bytes(MAX_INPUT_BYTES + 1)).await;
    let bytes = bytes.map_err(|_| "standard input did not end")?.map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err("it is over the limit of 32 MiB".into());
    }
    mcp_core::json::parse(&bytes).map_err(|error| format!("it is not JSON: {error}"))
}

/// The rules' verdict with the hook's own denials, and the programs that the call would run. Blocks.
pub fn judge(
    call: &ToolCall<'_>,
    config: &Config,
    settings: &Settings,
) -> Result<(Verdict, Vec<String>), String> {
    let script = Rules::script_of(call);
    let verdict = settings.rules().map_err(|error| error.to_string())?.judge_parsed(call, script.as_ref());
    let verdict = protection::verdict(call, script.as_ref(), config, settings)
        .into_iter()
        .fold(verdict, Verdict::stricter);
    let commands =
        script.iter().flat_map(|script| &script.commands).filter(|command| command.role != Role::MayRun);
    let programs =
        commands.take(MAX_LOGGED_PROGRAMS).map(|command| approval::shortened(command.words[0].program(), 40));
    Ok((verdict, programs.collect()))
}

struct Hook {
    host: Host,
    /// Tells this hook from the others that run for the same call: its dialect and its event.
    reader: String,
    config: Config,
    event: Event,
}

/// All that can be decided without asking.
enum Step {
    Done(Response),
    Ask(Box<Asking>),
}

struct Asking {
    hook: Hook,
    settings: Settings,
    verdict: Verdict,
    programs: Vec<String>,
    question: ApprovalQuestion,
    notes: Notes,
}

impl Hook {
    async fn respond(
        self,
        approver: impl FnOnce(&Settings) -> LazyApprover,
        stop: &CancellationToken,
    ) -> Result<Response, String> {
        let step = stop.run_until_cancelled(tokio::task::spawn_blocking(|| self.first_step())).await;
        let Asking { hook, settings, verdict, programs, question, notes } =
            match step.ok_or("the hook was interrupted")?.map_err(|_| "the hook panicked")?? {
                Step::Done(response) => return Ok(response),
                Step::Ask(asking) => *asking,
            };
        let wait = Duration::from_secs(settings.hook_wait_seconds.into());
        let approver = Sharing { notes, approver: &approver(&settings) };
        let outcome = approval::hold(&approver, &question, wait, stop.cancelled(), |_| {}).await;
        let refusal = approval::refusal(&outcome);
        let line = Entry { request_id: outcome.request_id.as_deref(), ..hook.entry(&verdict, programs) }
            .line(refusal.as_ref());
        let _ = tokio::task::spawn_blocking(move || record(&line)).await;
        Ok(refusal.map_or_else(|| hook.allowed(&outcome), |refusal| denied(&refusal)))
    }

    fn first_step(mut self) -> Result<Step, String> {
        let settings = Settings::load(&self.config).map_err(|error| error.to_string())?;
        let proxied = self.look_through_proxy(&settings);
        let notes = || {
            Ok::<_, String>(Notes::new(
                &log::folder().map_err(|error| error.to_string())?,
                &self.call_digest(),
                self.reader.clone(),
            ))
        };
        let shared = match self.event.stage {
            Stage::BeforeTool => None,
            Stage::Permission => notes()?.collect(),
            Stage::AfterTool => {
                return Ok(Step::Done(
                    notes()?.collect_afterwards().map_or(Response::Pass, |outcome| self.allowed(&outcome)),
                ));
            }
        };
        let (ruled, programs) = judge(&self.event.call(), &self.config, &settings)?;
        let (is_prompt, asks_the_user) =
            (self.event.stage == Stage::Permission, relay::asks_the_user(&self.event));
        let verdict = match ruled.action {
            Action::Deny => ruled,
            _ if shared.is_some() => Verdict::new(Action::Allow, None),
            // Codex can be told to skip its prompt only here.
            Action::Allow if is_prompt && self.host == Host::Codex => ruled,
            _ if settings.relay_prompts && (is_prompt || asks_the_user) => {
                Verdict::new(Action::Ask, Some("The host asks its user about this."))
            }
            Action::Ask if asks_the_user && !is_prompt && ruled.rule.is_some() => ruled,
            _ if is_prompt || asks_the_user => Verdict::new(Action::Pass, None),
            Action::Ask if proxied.is_some_and(|tool| self.proxy_asks(&tool, &settings)) => {
                Verdict { action: Action::Pass, ..ruled }
            }
            _ => ruled,
        };
        if verdict.action == Action::Ask {
            let (question, notes) = (self.question(&verdict), notes()?);
            return Ok(Step::Ask(Box::new(Asking {
                hook: self,
                settings,
                verdict,
                programs,
                question,
                notes,
            })));
        }
        let refusal = (verdict.action == Action::Deny).then(|| approval::denied_by_rule(&verdict));
        record(&self.entry(&verdict, programs).line(refusal.as_ref()));
        Ok(Step::Done(match refusal {
            Some(refusal) => denied(&refusal),
            None if verdict.action == Action::Allow => Response::Allow { comments: None, input: None },
            None => Response::Pass,
        }))
    }

    /// Adds the proxy's own name for one of its tools, and returns that name if it serves the tool.
    fn look_through_proxy(&mut self, settings: &Settings) -> Option<ToolName> {
        let tool = &mut self.event.tool;
        let inner = |name: &String| {
            let outer = name.split_once(SEPARATOR).filter(|(server, _)| PROXY_NAMES.contains(server));
            let inner = outer.map(|(_, inner)| inner).or(tool.lacks_server.then_some(name))?;
            Some((inner.split_once(SEPARATOR)?.0.to_owned(), inner.to_owned()))
        };
        let (server, name) = tool.spellings.iter().find_map(inner)?;
        tool.spellings.push(name.clone());
        settings.servers().ok()?.iter().any(|known| known.name == server).then(|| ToolName::new(&name))
    }

    /// The proxy knows neither the host's name for the tool nor its folder, so it may judge otherwise.
    fn proxy_asks(&self, tool: &ToolName, settings: &Settings) -> bool {
        let call = ToolCall { tool, arguments: &self.event.arguments, folder: None };
        settings.rules().is_ok_and(|rules| rules.judge(&call).action >= Action::Ask)
    }

    fn caller(&self) -> Value {
        json!([self.host.dialect().name(), self.event.session])
    }

    /// Each event spells a shell tool and its lesser arguments in its own way.
    fn call_digest(&self) -> String {
        const LESSER: [&str; 3] = ["timeout", "cwd", "working_directory"];
        let Event { tool, arguments, folder, .. } = &self.event;
        let mut arguments = arguments.clone();
        arguments.retain(|name, _| !tool.is_shell() || !LESSER.contains(&name.as_str()));
        let tool = if tool.is_shell() { "" } else { &tool.shown };
        digest_of(json!([self.caller(), folder.to_string_lossy(), tool, arguments]))
    }

    fn question(&self, verdict: &Verdict) -> ApprovalQuestion {
        let host = self.host.dialect().name();
        if relay::asks_the_user(&self.event) {
            return relay::question(&self.event, host, self.caller());
        }
        Draft::of_call(&self.event.call(), self.caller())
            .fact("Host", host)
            .folder(&self.event.folder)
            .verdict(verdict)
            .finish()
    }

    fn allowed(&self, outcome: &Outcome) -> Response {
        let input = relay::asks_the_user(&self.event).then(|| relay::answered(&self.event, outcome));
        Response::Allow {
            comments: approval::comments(outcome)
                .map(|comments| format!("A person approved this call. {comments}")),
            input,
        }
    }

    fn entry<'a>(&'a self, verdict: &'a Verdict, programs: Vec<String>) -> Entry<'a> {
        let (caller, tool) = (self.host.dialect().name(), self.event.tool.shown.as_str());
        Entry {
            entry: "hook",
            caller,
            tool,
            programs,
            action: Some(verdict.action),
            rule: verdict.rule.as_deref(),
            request_id: None,
        }
    }
}

fn denied(refusal: &ToolError) -> Response {
    let detail = |key: &str| refusal.details.get(key).and_then(Value::as_str);
    let next = detail("next").map(|next| format!("\n{next}")).unwrap_or_default();
    let request = detail("requestId").map(|id| format!(" (request {id})")).unwrap_or_default();
    Response::Deny(format!("{}{next}{request}", refusal.message))
}

#[cfg(test)]
mod tests;
