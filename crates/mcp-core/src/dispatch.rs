//! Runs one call, the same way on every transport: progress, panics, shutdown and the reply.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::model::RequestId;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::call::{Lifetime, Report};
use crate::confirm::{Confirmer, Era, OpenQuestions};
use crate::source::routing::{self, Method};
use crate::tool::AnyTool;
use crate::{Call, Caller, CancellationToken, Progress, RpcError, Server, ToolError, rpc};

/// How long calls may go on once shutdown has begun.
pub(crate) const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);
/// A call that has reported nothing for this long reports that it is still at work.
const PROGRESS_HEARTBEAT: Duration = Duration::from_secs(5);
const PROGRESS_BACKLOG: usize = 256;

/// A request that may take long, and has passed the protocol's checks.
pub(crate) struct CheckedCall {
    pub id: RequestId,
    pub work: Work,
    pub caller: Caller,
    pub client: Option<String>,
    pub progress_token: Option<Value>,
    pub stateless_era: bool,
}

pub(crate) enum Work {
    Tool(ToolCall),
    Source(routing::Request),
}

pub(crate) struct ToolCall {
    pub tool: Arc<dyn AnyTool>,
    pub arguments: Value,
    pub shows_forms: bool,
    pub request_state: Option<String>,
    pub input_responses: Value,
}

impl CheckedCall {
    /// The reply for when the call cannot be run.
    pub fn refusal(&self, error: ToolError) -> String {
        match &self.work {
            Work::Tool(call) => {
                rpc::tool_result(&self.id, &Err(error), call.tool.has_structured_errors(), self.stateless_era)
            }
            Work::Source(_) => rpc::failure(&self.id, RpcError::internal(error.message)),
        }
    }
}

/// The means of asking the local user, which stdio has and HTTP has not.
pub(crate) struct LocalUser {
    pub questions: Arc<OpenQuestions>,
    pub output: mpsc::Sender<String>,
}

pub(crate) enum Message {
    Notification(String),
    Reply(String),
}

/// A call in progress. Dropping it cancels the call.
pub(crate) struct RunningCall {
    reply: BoxFuture<'static, String>,
    /// Held back until the reports made before it are out.
    finished: Option<String>,
    reports: Option<Reports>,
}

struct Reports {
    token: Value,
    sent: u64,
    /// A source may relay another server's count, which ours would put out of order.
    has_heartbeat: bool,
    queue: mpsc::Receiver<Report>,
}

impl RunningCall {
    pub fn start(
        server: &Server,
        checked: CheckedCall,
        lifetime: Arc<Lifetime>,
        user: Option<LocalUser>,
    ) -> Self {
        let CheckedCall { id, work, caller, client, progress_token, stateless_era } = checked;
        let is_listening = matches!(&work, Work::Source(request) if request.method == Method::Listen);
        let (sender, reports) = (progress_token.is_some() || is_listening)
            .then(|| {
                let (sender, queue) = mpsc::channel(PROGRESS_BACKLOG);
                let (token, has_heartbeat) =
                    (progress_token.unwrap_or_default(), matches!(work, Work::Tool(_)));
                (sender, Reports { token, sent: 0, has_heartbeat, queue })
            })
            .unzip();
        let progress = sender.clone().map_or_else(Progress::default, |sender| {
            Progress::new(move |message| drop(sender.try_send(Report::Step(message.to_owned()))))
        });
        let call = Call {
            caller,
            client: client.map(Into::into),
            progress,
            reports: sender,
            lifetime,
            confirmer: None,
        };
        let server = server.clone();
        let reply = match work {
            Work::Tool(tool) => tool.reply(server, id, call, stateless_era, user).boxed(),
            Work::Source(request) => Box::pin(async move {
                let answer = request.answer(&server, json!(id), &call, stateless_era);
                match supervised("a source", &call.lifetime, answer).await {
                    Ok(Ok(reply)) => rpc::response(&id, reply),
                    Ok(Err(error)) => rpc::failure(&id, error),
                    Err(error) => rpc::failure(&id, RpcError::internal(error.message)),
                }
            }),
        };
        Self { reply, finished: None, reports }
    }

    /// The next message for the client; the last one is the reply. Cancel-safe.
    pub async fn next(&mut self) -> Message {
        let Some(reports) = &mut self.reports else { return Message::Reply((&mut self.reply).await) };
        let report = loop {
            if let Ok(report) = reports.queue.try_recv() {
                break report;
            }
            if let Some(reply) = self.finished.take() {
                return Message::Reply(reply);
            }
            tokio::select! {
                biased;
                reply = &mut self.reply => self.finished = Some(reply),
                Some(report) = reports.queue.recv() => break report,
                () = tokio::time::sleep(PROGRESS_HEARTBEAT), if reports.has_heartbeat => {
                    break Report::Step("still working".to_owned());
                }
            }
        };
        reports.sent += 1;
        let mut params = match report {
            Report::Notification(message) => return Message::Notification(message),
            Report::Step(message) => json!({"progress": reports.sent, "message": message}),
            Report::Relayed(params) => params.into(),
        };
        params["progressToken"] = reports.token.clone();
        Message::Notification(rpc::notification("notifications/progress", params))
    }
}

impl ToolCall {
    fn reply(
        self,
        server: Server,
        id: RequestId,
        mut call: Call,
        stateless_era: bool,
        user: Option<LocalUser>,
    ) -> impl Future<Output = String> {
        let Self { tool, arguments, shows_forms, request_state, input_responses } = self;
        let mut input_required = None;
        call.confirmer = user.filter(|_| shows_forms).map(|LocalUser { questions, output }| {
            let era = if stateless_era {
                let (end_call, ended) = mpsc::channel(1);
                input_required = Some(ended);
                Era::Stateless { state: request_state, responses: input_responses, end_call }
            } else {
                Era::Handshake { output }
            };
            Arc::new(Confirmer { questions, era })
        });
        async move {
            let (started, lifetime) = (Instant::now(), call.lifetime.clone());
            let question = async { input_required.as_mut()?.recv().await };
            tokio::select! {
                biased;
                outcome = supervised(tool.name(), &lifetime, tool.invoke(arguments, call)) => {
                    let outcome = outcome.flatten();
                    server.0.metrics.record_call(tool.name(), outcome.is_ok(), started.elapsed());
                    rpc::tool_result(&id, &outcome, tool.has_structured_errors(), stateless_era)
                }
                Some(result) = question => rpc::response(&id, result),
            }
        }
    }
}

pub(crate) async fn grace_ending(shutdown: &CancellationToken) {
    shutdown.cancelled().await;
    tokio::time::sleep(SHUTDOWN_GRACE - Duration::from_secs(1)).await;
}

/// The outcome of `work`, unless it panics or outlasts a shutdown.
async fn supervised<T>(
    name: &str,
    lifetime: &Lifetime,
    work: impl Future<Output = T>,
) -> Result<T, ToolError> {
    let out_of_time = async {
        lifetime.shutdown.cancelled().await;
        tokio::time::sleep(SHUTDOWN_GRACE).await;
    };
    tokio::select! {
        biased;
        outcome = AssertUnwindSafe(work).catch_unwind() => outcome.map_err(|_| {
            tracing::error!(tool = name, "the tool panicked");
            ToolError::internal()
        }),
        () = out_of_time => {
            Err(ToolError::new("unavailable", "The server shut down before the call finished.").with("httpStatus", 503))
        }
    }
}
