//! DecisionPing on a database of its own.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use mcp_core::http::{AuthUnavailable, Authenticator};
use mcp_core::{Caller, CancellationToken, Domain, Gauge, Health};
use secrecy::{ExposeSecret, SecretString};

use crate::chat::{self, Channel};
use crate::error::Result;
use crate::settings::API_KEY_VARIABLE;
use crate::store::asking::Draft;
use crate::store::audit::Actor;
use crate::store::keys::{self, Asker};
use crate::store::{DEFAULT, Store};
use crate::webhook::WebhookSender;
use crate::{
    Client, Error, Gate, GateQuestion, Notification, Project, Question, Reply, Request, RequestId, Settings,
    background, rest, tools, web,
};

/// The whole service. Cheap to clone. As an [`Authenticator`] it knows the project keys.
///
/// ```no_run
/// use decisionping::{Decisions, Settings};
/// use mcp_core::http::HttpOptions;
/// use mcp_core::{CancellationToken, Server};
///
/// # async fn mount(shutdown: CancellationToken) -> Result<(), Box<dyn std::error::Error>> {
/// let decisions = Decisions::open(&Settings::default()).await?;
/// let server = Server::new("my-app", "1.0.0", [decisions.domain()])?;
/// let routes = server.router(HttpOptions::default().authenticator(decisions.clone()), shutdown.clone());
/// let app: axum::Router = axum::Router::new().nest("/approvals", routes);
/// tokio::spawn(decisions.run(shutdown));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Decisions {
    pub(crate) store: Arc<Store>,
    pub(crate) channels: Arc<[Arc<dyn Channel>]>,
    pub(crate) webhooks: Arc<WebhookSender>,
}

impl Decisions {
    /// Opens the database and migrates it. Bots are on if their tokens are in the environment.
    pub async fn open(settings: &Settings) -> Result<Self> {
        let channels = chat::configured(settings)?.into();
        let store = Store::open(settings).await?;
        Ok(Self { store: store.into(), channels, webhooks: WebhookSender::new(&settings.webhooks).into() })
    }

    /// Names the database, without its password.
    pub fn database(&self) -> String {
        self.store.db.location().to_string()
    }

    /// The tools, the REST routes and the web app.
    pub fn domain(&self) -> Domain {
        let decisions = self.clone();
        tools::tools_by_caller(Arc::new(move |caller| Ok(Arc::new(decisions.acting_as(caller)?))))
            .api(rest::routes(self.clone()))
            .pages(web::routes(self.clone()))
            .not_found(web::not_found())
            .health(self.clone())
    }

    /// Sends, listens to bots, fires timers and follows other processes' changes, until `shutdown`. The
    /// outbox then gets five seconds to empty.
    pub async fn run(self, shutdown: CancellationToken) {
        background::run(&self, &shutdown).await;
    }

    pub async fn project(&self, workspace: &str, name: &str) -> Result<Arc<dyn Project>> {
        Ok(Arc::new(self.local(Identity::Known(self.store.project_named(workspace, name).await?.id.into()))))
    }

    /// The caller that acts as a project, for an authenticator of your own to return.
    pub async fn caller(&self, workspace: &str, project: &str) -> Result<Caller> {
        let id = self.store.project_named(workspace, project).await?.id;
        Ok(keys::caller(id, format!("{workspace}/{project}"), &[]))
    }

    /// A new API key. It cannot be read again.
    pub async fn create_key(&self, workspace: &str, project: &str) -> Result<String> {
        let project = self.store.project_named(workspace, project).await?;
        Ok(self.store.create_key(project.id, None, Vec::new(), Actor::operator()).await?.secret)
    }

    /// Records the answer of the workspace's owner. Call it only with what that person said, never on an
    /// agent's word. An answer that does not count is a conflict.
    pub async fn answer_as_owner(&self, id: RequestId, reply: Reply) -> Result<Request> {
        Ok(self.store.answer_as_owner(id, "cli", reply).await?.counted()?.into_request())
    }

    /// The path and query of a one-time set-up page, unless the owner can sign in already.
    pub async fn setup_path(&self) -> Result<Option<String>> {
        Ok(self.store.issue_setup_token().await?.map(|token| format!("/setup?token={token}")))
    }

    pub(crate) fn acting_as(&self, caller: &Caller) -> Result<LocalProject> {
        match Asker::of(caller) {
            Some(asker) => Ok(self.local(Identity::Known(asker))),
            None if caller.is_local() => Ok(self.local(Identity::Default)),
            None => Err(Error::Forbidden("This caller is not a DecisionPing project.".into())),
        }
    }

    fn local(&self, identity: Identity) -> LocalProject {
        LocalProject { store: self.store.clone(), identity }
    }
}

#[async_trait]
impl Authenticator for Decisions {
    async fn authenticate(&self, credential: &str) -> Result<Option<Caller>, AuthUnavailable> {
        self.store.authenticate(credential).await.map_err(|error| AuthUnavailable(error.to_string()))
    }

    fn explain_refusal(&self, credential: &str) -> Option<String> {
        self.store.why_refused(credential)
    }
}

#[async_trait]
impl Health for Decisions {
    async fn is_ready(&self) -> bool {
        self.store.workspace(DEFAULT).await.is_ok()
    }

    async fn gauges(&self) -> Vec<Gauge> {
        let db = &self.store.db;
        let mut gauges = vec![
            Gauge::new("decisionping_queries", "Queries run since start", db.queries_run() as i64),
            Gauge::new(
                "decisionping_awaited_requests",
                "Requests waited for here",
                db.subscriptions().count() as i64,
            ),
        ];
        if let Ok(queued) = self.store.count_queued_jobs().await {
            gauges.push(Gauge::new(
                "decisionping_outbox_queued",
                "Messages and webhooks yet to be sent",
                queued,
            ));
        }
        for channel in self.channels.iter() {
            let up =
                matches!(self.store.lease(channel.name()).await, Ok(Some(held)) if held.trouble.is_none());
            let gauge =
                Gauge::new("decisionping_bot_up", "Whether some process is listening to the bot", up.into());
            gauges.push(gauge.label("channel", channel.name()));
        }
        gauges
    }
}

/// The project that the environment describes: on the server at `DECISIONPING_URL`, else in the local
/// database, as the project of `DECISIONPING_API_KEY` or else `default`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Connection {
    pub project: Arc<dyn Project>,
    /// The local service, if it is used. Its [`run`](Decisions::run) must be running.
    pub local: Option<Decisions>,
}

impl Connection {
    pub async fn from_env(settings: &Settings) -> Result<Self> {
        if let Some(client) = Client::from_env(settings)? {
            return Ok(Self { project: Arc::new(client), local: None });
        }
        // The default project may have a laxer policy than the one that the missing key stands for.
        if settings.secrets.is_blank(API_KEY_VARIABLE) {
            return Err(Error::invalid(format!(
                "{API_KEY_VARIABLE} is set but empty. Give it a project's key, or unset it to ask as the project default."
            )));
        }
        let decisions = Decisions::open(settings).await?;
        let identity = settings.secrets.get(API_KEY_VARIABLE).map_or(Identity::Default, Identity::Key);
        Ok(Self { project: Arc::new(decisions.local(identity)), local: Some(decisions) })
    }
}

pub(crate) struct LocalProject {
    store: Arc<Store>,
    identity: Identity,
}

enum Identity {
    Known(Asker),
    /// Checked at each call, so that revoking it works here too.
    Key(SecretString),
    Default,
}

impl LocalProject {
    pub async fn asker(&self) -> Result<Asker> {
        match &self.identity {
            Identity::Known(asker) => Ok(asker.clone()),
            Identity::Default => Ok(Box::pin(self.store.project_named(DEFAULT, DEFAULT)).await?.id.into()),
            Identity::Key(key) => {
                let caller = Box::pin(self.store.authenticate(key.expose_secret())).await?;
                caller.as_ref().and_then(Asker::of).ok_or_else(|| refused_key(&self.store, key))
            }
        }
    }
}

/// Why the key in the environment has just failed to authenticate.
pub(crate) fn refused_key(store: &Store, key: &SecretString) -> Error {
    let reason = store.why_refused(key.expose_secret());
    Error::Unauthorized(reason.unwrap_or_else(|| format!("{API_KEY_VARIABLE} is wrong or has been revoked.")))
}

#[async_trait]
impl Project for LocalProject {
    async fn ask(&self, question: Question) -> Result<Request> {
        self.store.create(Draft::question(self.asker().await?, question)?).await
    }

    async fn notify(&self, notification: Notification) -> Result<Request> {
        self.store.create(Draft::notification(self.asker().await?, notification)?).await
    }

    async fn get(&self, id: RequestId) -> Result<Request> {
        Ok(self.store.get(self.asker().await?.project, id).await?.into_request())
    }

    async fn find(&self, external_id: &str) -> Result<Request> {
        Ok(self.store.find(self.asker().await?.project, external_id).await?.into_request())
    }

    async fn wait(&self, id: RequestId, timeout: Duration) -> Result<Request> {
        self.store.wait(self.asker().await?, id, timeout).await
    }

    async fn cancel(&self, id: RequestId, reason: Option<String>) -> Result<Request> {
        self.store.cancel(self.asker().await?.project, id, reason).await
    }

    async fn gate(&self, question: GateQuestion) -> Result<Gate> {
        self.store.gate(self.asker().await?, question).await
    }
}
