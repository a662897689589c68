//! What a running tool can see and do.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::confirm::{Confirmation, Confirmer};
use crate::http::Limits;
use crate::{Caller, Params};

/// The context of one tool call.
#[derive(Clone)]
pub struct Call {
    pub(crate) caller: Caller,
    pub(crate) client: Option<Arc<str>>,
    pub(crate) progress: Progress,
    /// None if the client has asked for no reports.
    pub(crate) reports: Option<mpsc::Sender<Report>>,
    pub(crate) lifetime: Arc<Lifetime>,
    pub(crate) confirmer: Option<Arc<Confirmer>>,
}

/// What a call tells its client before the reply.
pub(crate) enum Report {
    Step(String),
    /// The parameters of another server's progress notification.
    Relayed(Params),
    /// A whole message.
    Notification(String),
}

/// How a transport tells its calls that it is ending.
pub(crate) struct Lifetime {
    pub shutdown: CancellationToken,
    pub input_closed: CancellationToken,
    /// None on stdio, whose one caller is the operator.
    pub limits: Option<Arc<Limits>>,
}

impl Lifetime {
    pub fn new(shutdown: CancellationToken, limits: Option<Arc<Limits>>) -> Arc<Self> {
        Arc::new(Self { shutdown, input_closed: CancellationToken::new(), limits })
    }

    pub async fn closing(&self) {
        tokio::select! {
            () = self.shutdown.cancelled() => {}
            () = self.input_closed.cancelled() => {}
        }
    }
}

impl Call {
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// The name that the client program gave itself, such as `claude-code`. Nothing vouches for it.
    pub fn client_name(&self) -> Option<&str> {
        self.client.as_deref()
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Passes on the parameters of another server's progress notification, under this call's token. Like
    /// [`Progress::report`], it never blocks.
    pub fn relay_progress(&self, params: Params) {
        if let Some(reports) = &self.reports {
            let _ = reports.try_send(Report::Relayed(params));
        }
    }

    /// Completes when the server shuts down or its stdin closes. A tool that only waits should then return
    /// its current state.
    pub async fn closing(&self) {
        self.lifetime.closing().await;
    }

    /// Completes a second before a shutdown drops the call: time enough to stop and say how far it got.
    pub async fn grace_ending(&self) {
        crate::dispatch::grace_ending(&self.lifetime.shutdown).await;
    }

    /// Completes when stdin closes; never over HTTP.
    pub async fn input_closed(&self) {
        self.lifetime.input_closed.cancelled().await;
    }

    /// Asks the local user a yes-or-no question through their MCP client; on stdio alone.
    ///
    /// `fingerprint` identifies what is being agreed to: a yes counts once, for that fingerprint. Under
    /// protocol 2026-07-28 the call ends here and the client repeats it with the reply, so ask before doing
    /// anything that must happen once.
    pub async fn confirm(&self, fingerprint: &str, question: &str) -> Confirmation {
        let Some(confirmer) = &self.confirmer else { return Confirmation::NobodyToAsk };
        tokio::select! {
            reply = confirmer.ask(fingerprint, question) => reply,
            () = self.closing() => Confirmation::NobodyToAsk,
        }
    }
}

/// Receives one-line progress reports. The default discards them.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Reporter>>);

type Reporter = dyn Fn(&str) + Send + Sync;

impl Progress {
    pub fn new(report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(report)))
    }

    /// Whether a report goes anywhere, for a reporter that would have to compose one.
    pub fn is_heard(&self) -> bool {
        self.0.is_some()
    }

    /// Never blocks: a report that the client is too slow for is dropped.
    pub fn report(&self, message: &str) {
        if let Some(report) = &self.0 {
            report(message);
        }
    }
}
