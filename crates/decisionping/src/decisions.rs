//! DecisionPing on a database of its own.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use mcp_core::{Caller, CancellationToken};
use storage::Turn;

use crate::admin::Principal;
use crate::background;
use crate::channels::{self, Channel};
use crate::delivery::Sender;
use crate::directory::authentication;
use crate::directory::chats::Chat;
use crate::files::File;
use crate::local_project::{Identity, LocalProject};
use crate::model::error::Result;
use crate::model::{Choice, Error, Project, Reply, Request, RequestId, Responder};
use crate::model::{Field, Values};
use crate::outbox::jobs::WEBHOOK_CHANNEL;
use crate::requests::inbox::Inbox;
use crate::requests::record::Record;
use crate::services::Services;
use crate::settings::Settings;

const PENDING_PAGE_SIZE: u32 = 100;
/// Stored chats and answers may bear these names, whichever bots are on now.
const RESERVED_CHANNELS: [&str; 7] = [WEBHOOK_CHANNEL, "app", "cli", "web", "telegram", "wwchat", "slack"];

/// The whole service. Cheap to clone. As an [`Authenticator`](mcp_core::http::Authenticator) it knows the project keys.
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
    pub(crate) services: Arc<Services>,
    pub(crate) channels: Arc<[Channel]>,
    pub(crate) probe_turn: Turn,
    pub(crate) probe_written: Arc<tokio::sync::Mutex<Option<Instant>>>,
    /// The gauges to show while the database is gone, since one that vanishes fires no alert.
    pub(crate) last_counts: Arc<Mutex<Option<[i64; 3]>>>,
}

/// A request that waits for an answer, with all that a person needs to give one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pending {
    pub request: Request,
    pub project: String,
    /// As the agent wrote it. Show this and the title through [`mcp_core::text::visible`].
    pub message: Option<String>,
    pub choices: Vec<Choice>,
    pub fields: Vec<Field>,
    /// The fields' values as they now stand, with null for none. Send what the person saw back in
    /// [`Reply::ApproveWith`].
    pub values: Values,
    /// Whether [`Reply::Write`] is an answer to it.
    pub takes_text: bool,
    /// What those who have approved or picked so far wrote. It may set conditions.
    pub comments: Vec<Responder>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PendingPage {
    pub requests: Vec<Pending>,
    /// The `after` of the next page, if there is one.
    pub next: Option<RequestId>,
}

impl Decisions {
    /// Opens the database and migrates it. A bot is on if its token is in the settings or the environment.
    pub async fn open(settings: &Settings) -> Result<Self> {
        if let Some(issue) = settings.bot_issues().pop() {
            return Err(Error::invalid(format!("{}: {}", issue.path, issue.message)));
        }
        let channels = channels::configured(settings)?.into();
        Ok(Self {
            services: Services::open(settings).await?,
            channels,
            probe_turn: Turn::apart(),
            probe_written: Arc::default(),
            last_counts: Arc::default(),
        })
    }

    /// Adds a channel of your own. Call it before [`domain`](Self::domain) and [`run`](Self::run), and then
    /// give people an address on it with [`add_chat`](Self::add_chat).
    pub fn with_sender(mut self, sender: impl Sender) -> Result<Self> {
        let name = sender.channel();
        if name.is_empty()
            || !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
        {
            return Err(Error::invalid("A channel's name is lower-case letters, digits, - and _."));
        }
        if RESERVED_CHANNELS.contains(&name) || self.channels.iter().any(|channel| channel.name() == name) {
            return Err(Error::conflict(format!("There is a channel named {name} already.")));
        }
        self.channels = self.channels.iter().cloned().chain([Channel::send_only(sender)]).collect();
        Ok(self)
    }

    /// Names the database, without its password.
    pub fn database(&self) -> String {
        self.services.db.location().to_string()
    }

    /// Sends, listens to bots, fires timers and follows other processes' changes, until `shutdown`. The
    /// outbox then gets five seconds to empty.
    pub async fn run(self, shutdown: CancellationToken) {
        background::run(&self.services, &self.channels, &shutdown).await;
        self.services.db.leave_whole().await;
    }

    pub async fn project(&self, workspace: &str, name: &str) -> Result<Arc<dyn Project>> {
        let project = self.services.directory.project_named(workspace, name).await?;
        Ok(Arc::new(LocalProject::new(&self.services, Identity::Known(project.id.into()))))
    }

    /// The caller that acts as a project, for an authenticator of your own to return.
    pub async fn caller(&self, workspace: &str, project: &str) -> Result<Caller> {
        let id = self.services.directory.project_named(workspace, project).await?.id;
        Ok(authentication::caller(id, workspace, project, &[]))
    }

    /// A new API key. It cannot be read again.
    pub async fn create_key(&self, workspace: &str, project: &str) -> Result<String> {
        let project = self.services.directory.project_named(workspace, project).await?;
        let operator = Principal::operator(&self.services, project.workspace_id).await?;
        Ok(operator.create_key(project.id, None, Vec::new(), None).await?.secret)
    }

    /// Records the answer of the workspace's owner. Call it only with what that person said, never on an
    /// agent's word. An answer that does not count is a conflict.
    pub async fn answer_as_owner(&self, id: RequestId, reply: Reply) -> Result<Request> {
        let workspace = self.services.requests.record(id).await?.row.workspace_id;
        let owner = Principal::operator(&self.services, workspace).await?;
        Ok(owner.answer(id, "cli", reply).await?.counted()?.into_request())
    }

    /// Records the answer of `person`, which is a name, an e-mail address or an id in the request's workspace.
    /// The project's approvers and quorum hold as on any channel, and the answer's channel is `app`.
    ///
    /// Call it only with what that person said, after you have made sure who they are. Someone who may not
    /// answer is `Forbidden`, a reply of the wrong kind `Invalid`, and a late or repeated one a `Conflict`.
    pub async fn answer_as(&self, person: &str, id: RequestId, reply: Reply) -> Result<Request> {
        let workspace = self.services.requests.record(id).await?.row.workspace_id;
        let person = Principal::named(&self.services, workspace, person).await?;
        Ok(person.answer(id, "app", reply).await?.counted()?.into_request())
    }

    /// The file at `index` of the request's `attachments`. Show it only to someone who may see that request.
    pub async fn attachment(&self, id: RequestId, index: usize) -> Result<File> {
        let request = self.services.requests.record(id).await?.row;
        Ok(self.services.files.attached(id, &request.content.details.attachments, index).await?)
    }

    /// Up to 100 of a workspace's pending requests, oldest first, from `after` on.
    pub async fn pending(&self, workspace: &str, after: Option<RequestId>) -> Result<PendingPage> {
        let workspace = self.services.directory.workspace(workspace).await?.id;
        self.pending_in(&Inbox::whole(workspace), after).await
    }

    /// The same, of those that `person` may answer. Use it for what you show to that person.
    pub async fn pending_for(
        &self,
        workspace: &str,
        person: &str,
        after: Option<RequestId>,
    ) -> Result<PendingPage> {
        let workspace = self.services.directory.workspace(workspace).await?.id;
        let (_, inbox) = Principal::named(&self.services, workspace, person).await?.inbox(|_| true).await?;
        self.pending_in(&inbox, after).await
    }

    async fn pending_in(&self, inbox: &Inbox, after: Option<RequestId>) -> Result<PendingPage> {
        let page = self.services.requests.oldest_pending(inbox, after, PENDING_PAGE_SIZE).await?;
        let pending = |record: Record| Pending {
            project: record.row.project.clone(),
            message: record.row.content.message.clone(),
            choices: record.row.content.choices.0.clone(),
            fields: record.row.content.details.fields.clone(),
            values: record
                .row
                .entries()
                .into_iter()
                .map(|entry| (entry.field.id.clone(), entry.value.into()))
                .collect(),
            takes_text: record.row.takes_text(),
            comments: record.row.comments(),
            request: record.into_request(),
        };
        Ok(PendingPage { requests: page.records.into_iter().map(pending).collect(), next: page.next })
    }

    /// Adds an approver who has no sign-in, unless the workspace has someone of that name. Call it when they
    /// sign up, not at each start: it would bring back whoever an admin has removed.
    pub async fn add_person(&self, workspace: &str, name: &str) -> Result<()> {
        Principal::operator_in(&self.services, workspace).await?.add_person(name).await?;
        Ok(())
    }

    /// Sends `person` their requests at `address`, on a channel that only sends. Someone new is added as an
    /// approver. An address that is another person's is a conflict.
    ///
    /// Call it when someone signs up, not at each start: it would bring back whoever an admin has removed.
    pub async fn add_chat(&self, workspace: &str, person: &str, channel: &str, address: &str) -> Result<()> {
        let operator = Principal::operator_in(&self.services, workspace).await?;
        operator.add_chat(person, self.channel(channel)?, Some(address)).await?;
        Ok(())
    }

    pub(crate) fn channel(&self, name: &str) -> Result<&Channel> {
        let known = self.channels.iter().find(|known| known.name() == name);
        known
            .ok_or_else(|| Error::NotFound(format!("There is no channel named {name}, or it is not set up.")))
    }

    /// A topic is a secret. On a channel that is not set up here, any address may be one.
    pub(crate) fn may_show_address(&self, chat: &Chat) -> bool {
        self.channel(&chat.channel)
            .is_ok_and(|channel| channel.addresses().is_some() && channel.subscription(chat).is_none())
    }

    /// The path and query of a one-time set-up page, unless the owner can sign in already.
    pub async fn setup_path(&self) -> Result<Option<String>> {
        Ok(self.services.directory.issue_setup_token().await?.map(|token| format!("/setup?token={token}")))
    }
}
