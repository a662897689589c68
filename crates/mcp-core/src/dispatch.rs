//! Runs one tool call, the same way on every transport: progress, panics, shutdown and the reply.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::model::RequestId;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::call::Lifetime;
use crate::confirm::{Confirmer, Era, OpenQuestions};
use crate::tool::{AnyTool, ToolOutcome};
use crate::{Call, Caller, CancellationToken, Progress, Server, ToolError, rpc};

/// How long calls may go on once shutdown has begun.
pub(crate) const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);
/// A call that has reported nothing for this long reports that it is still at work.
const PROGRESS_HEARTBEAT: Duration = Duration::from_secs(5);
const PROGRESS_BACKLOG: usize = 256;

/// A `tools/call` request that has passed the protocol's checks.
pub(crate) struct CheckedCall {
    pub id: RequestId,
    pub tool: Arc<dyn AnyTool>,
    pub caller: Caller,
    pub client: Option<String>,
    pub arguments: Value,
    pub progress_token: Option<Value>,
    pub stateless_era: bool,
    pub shows_forms: bool,
    pub request_state: Option<String>,
    pub input_responses: Value,
}

/// The means of asking the local user, which stdio has and HTTP has not.
pub(crate) struct LocalUser {
    pub questions: Arc<OpenQuestions>,
    pub output: mpsc::Sender<String>,
}

pub(crate) enum Message {
    Progress(String),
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
    queue: mpsc::Receiver<String>,
}

impl RunningCall {
    pub fn start(
        server: &Server,
        checked: CheckedCall,
        lifetime: Arc<Lifetime>,
        user: Option<LocalUser>,
    ) -> Self {
        let CheckedCall { id, tool, caller, arguments, stateless_era, .. } = checked;
        let (progress, reports) = match checked.progress_token {
            None => (Progress::default(), None),
            Some(token) => {
                let (sender, queue) = mpsc::channel(PROGRESS_BACKLOG);
                let progress = Progress::new(move |message| drop(sender.try_send(message.to_owned())));
                (progress, Some(Reports { token, sent: 0, queue }))
            }
        };
        let mut input_required = None;
        let confirmer = user.filter(|_| checked.shows_forms).map(|LocalUser { questions, output }| {
            let era = if stateless_era {
                let (end_call, ended) = mpsc::channel(1);
                input_required = Some(ended);
                Era::Stateless { state: checked.request_state, responses: checked.input_responses, end_call }
            } else {
                Era::Handshake { output }
            };
            Arc::new(Confirmer { questions, era })
        });
        let call = Call { caller, client: checked.client.map(Into::into), progress, lifetime, confirmer };
        let server = server.clone();
        let reply = async move {
            let started = Instant::now();
            let question = async { input_required.as_mut()?.recv().await };
            tokio::select! {
                biased;
                outcome = run(&*tool, arguments, call) => {
                    server.0.metrics.record_call(tool.name(), &outcome, started.elapsed());
                    rpc::tool_result(&id, &outcome, tool.has_structured_errors(), stateless_era)
                }
                Some(result) = question => rpc::response(&id, result),
            }
        };
        Self { reply: reply.boxed(), finished: None, reports }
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
                () = tokio::time::sleep(PROGRESS_HEARTBEAT) => break "still working".to_owned(),
            }
        };
        reports.sent += 1;
        Message::Progress(rpc::progress(&reports.token, reports.sent, &report))
    }
}

pub(crate) async fn grace_ending(shutdown: &CancellationToken) {
    shutdown.cancelled().await;
    tokio::time::sleep(SHUTDOWN_GRACE - Duration::from_secs(1)).await;
}

async fn run(tool: &dyn AnyTool, arguments: Value, call: Call) -> ToolOutcome {
    let lifetime = call.lifetime.clone();
    let out_of_time = async {
        lifetime.shutdown.cancelled().await;
        tokio::time::sleep(SHUTDOWN_GRACE).await;
    };
    tokio::select! {
        biased;
        outcome = AssertUnwindSafe(tool.invoke(arguments, call)).catch_unwind() => outcome.unwrap_or_else(|_| {
            tracing::error!(tool = tool.name(), "the tool panicked");
            Err(ToolError::internal())
        }),
        () = out_of_time => {
            Err(ToolError::new("unavailable", "The server shut down before the call finished.").with("httpStatus", 503))
        }
    }
}
