//! `ask` and `notify`, for scripts.

use std::time::Duration;

use clap::Args;
use mcp_core::console::Exit;
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::evidence::Evidence;
use super::{Context, with_background};
use crate::connection::Connection;
use crate::model::error::Result;
use crate::model::project::MAX_WAIT;
use crate::model::{
    Answer, Choice, Delivery, DeliveryStatus, Error, Kind, Notification, Project, Question, QuestionKind,
    Request, Status,
};
use crate::model::{Attachment, Field, FieldKind, attachment};

const REFUSED: Exit = Exit(3);
const EXPIRED: Exit = Exit(4);
const CANCELLED: Exit = Exit(5);
/// How long a server that has never answered is tried: enough for a restart, not so long as to hide a wrong URL.
const FIRST_CONTACT_TIMEOUT: Duration = Duration::from_secs(10);
/// How often the deliveries are looked at until one has arrived.
const DELIVERY_CHECK: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Notify {
    #[command(flatten)]
    content: Content,
    /// Replace, in each chat, the last notification that had this topic
    #[arg(long)]
    topic: Option<String>,
}

#[derive(Args)]
struct Content {
    /// One line
    title: String,
    /// The details
    #[arg(long, allow_hyphen_values = true)]
    message: Option<String>,
    #[command(flatten)]
    evidence: Evidence,
    /// Your key for it: running the command again with it sends nothing new
    #[arg(long)]
    external_id: Option<String>,
    /// A JSON object to store with it
    #[arg(long, value_name = "JSON", value_parser = json_object)]
    metadata: Option<Map<String, Value>>,
}

#[derive(Args)]
pub struct Ask {
    #[command(flatten)]
    content: Content,
    /// An option to choose from; give two or more
    #[arg(long, value_name = "ID=LABEL", value_parser = choice)]
    choice: Vec<Choice>,
    /// Take a written answer, alone or besides the choices
    #[arg(long)]
    text: bool,
    /// A value that the approver may change, printed with --json. ID alone must be filled in. ID:number,
    /// ID:boolean and ID:a,b,c have a type; others are text. Repeatable
    #[arg(long, value_name = "ID=DEFAULT", value_parser = field, conflicts_with_all = ["choice", "text"])]
    field: Vec<Field>,
    /// Ask only this approver, by name or e-mail address. Repeatable
    #[arg(long, value_name = "NAME")]
    to: Vec<String>,
    /// Let the question expire after this many seconds
    #[arg(long, value_name = "SECONDS")]
    expires_in: Option<u32>,
    /// Exit 0 for this choice alone
    #[arg(long, value_name = "ID", requires = "choice")]
    expect: Option<String>,
    /// Leave the request pending when interrupted
    #[arg(long)]
    keep: bool,
}

impl Content {
    /// Reads the files, connects, and uploads them.
    async fn prepare(self, context: &Context<'_>) -> Result<(Connection, Notification)> {
        let Self { title, message, evidence, external_id, metadata } = self;
        let read = evidence.read(context).await?;
        let connection = Connection::from_env(&context.settings).await?;
        let mut attachments = Vec::new();
        for (name, bytes) in read.files {
            let upload = retry(context, Some(FIRST_CONTACT_TIMEOUT), || {
                connection.project.upload(&name, bytes.clone())
            });
            let upload = context
                .cancel
                .run_until_cancelled(upload)
                .await
                .unwrap_or(Err(Error::invalid("interrupted")));
            attachments.push(Attachment::uploaded(upload.map_err(attachment::about(&name))?.file_id));
        }
        // Without a key, a retry after a lost reply would send twice.
        let external_id = external_id
            .filter(|id| !id.trim().is_empty())
            .or_else(|| Some(format!("cli-{}", Uuid::new_v4())));
        Ok((
            connection,
            Notification {
                message: message.or(read.message),
                attachments,
                external_id,
                metadata,
                ..Notification::new(title)
            },
        ))
    }
}

impl Notify {
    pub(super) async fn run(self, context: &Context<'_>) -> Result<Exit> {
        let (Connection { project, local }, content) = self.content.prepare(context).await?;
        let notification = Notification { topic: self.topic, ..content };
        let sent = with_background(
            local,
            retry(context, Some(FIRST_CONTACT_TIMEOUT), || project.notify(notification.clone())),
        )
        .await?;
        // By now the outbox has had its turn, so the deliveries say more.
        let request = project
            .get(sent.request_id)
            .await
            .map(|now| Request { duplicate: sent.duplicate, ..now })
            .unwrap_or(sent);
        context.console.note(&request.next);
        context.report(&request, request.request_id);
        Ok(Exit::SUCCESS)
    }
}

impl Ask {
    pub(super) async fn run(self, context: &Context<'_>) -> Result<Exit> {
        if self
            .expect
            .as_ref()
            .is_some_and(|expected| !self.choice.iter().any(|choice| choice.id == *expected))
        {
            context.console.note("error: --expect must be the id of one of the choices");
            return Ok(Exit::USAGE);
        }
        let kind = match (self.choice.is_empty(), self.text) {
            (false, _) => QuestionKind::Choice,
            (true, true) => QuestionKind::Text,
            (true, false) => QuestionKind::Confirmation,
        };
        let (Connection { project, local }, content) = self.content.prepare(context).await?;
        let Notification { title, message, attachments, external_id, metadata, agent, topic: _ } = content;
        let (allow_text, expires_in_seconds) = (self.text && kind == QuestionKind::Choice, self.expires_in);
        let question = Question {
            title,
            message,
            kind,
            choices: self.choice,
            allow_text,
            attachments,
            fields: self.field,
            to: self.to,
            external_id,
            expires_in_seconds,
            metadata,
            agent,
        };
        let request = with_background(local, ask_and_wait(&*project, question, self.keep, context)).await?;
        let answer = request.answer.as_ref();
        // Not with the result, which scripts compare with one word.
        for by in answer.map(Answer::comments).unwrap_or_default() {
            context.console.note(format!("Comment from {}: {}", by.name, by.text.unwrap_or_default()));
        }
        for (id, value) in answer.and_then(|answer| answer.values.as_ref()).into_iter().flatten() {
            context.console.note(format!("Approved with {id}={value}"));
        }
        context.report(&request, outcome(&request));
        Ok(match request.status {
            Status::Answered if request.kind == Kind::Confirmation && !request.is_approved() => REFUSED,
            Status::Answered
                if self.expect.is_some() && answer.and_then(|a| a.choice_id.clone()) != self.expect =>
            {
                REFUSED
            }
            Status::Answered => Exit::SUCCESS,
            Status::Expired => EXPIRED,
            Status::Cancelled => CANCELLED,
            _ => Exit::FAILURE,
        })
    }
}

async fn ask_and_wait(
    project: &dyn Project,
    question: Question,
    keep: bool,
    context: &Context<'_>,
) -> Result<Request> {
    let mut request = retry(context, Some(FIRST_CONTACT_TIMEOUT), || project.ask(question.clone())).await?;
    let id = request.request_id;
    if request.status == Status::Pending {
        let unseen = match &request.deliveries[..] {
            [] => " No chat is linked, so nobody can be notified: it is in the inbox.",
            deliveries if !deliveries.iter().any(Delivery::may_arrive) => {
                " Every delivery failed, so nobody can be notified: it is in the inbox."
            }
            _ => "",
        };
        context.console.note(format!("Waiting for an answer to {id}.{unseen}"));
    }
    let mut is_sending = request.deliveries.iter().any(Delivery::may_arrive);
    while request.status == Status::Pending {
        let timeout = if is_sending { DELIVERY_CHECK } else { MAX_WAIT };
        match context.cancel.run_until_cancelled(retry(context, None, || project.wait(id, timeout))).await {
            Some(current) => {
                request = current?;
                is_sending =
                    is_sending && request.status == Status::Pending && watch_deliveries(&request, context);
            }
            None if keep => break,
            None => {
                return match project.cancel(id, Some("The command was interrupted.".into())).await {
                    // An answer that wins the race must not let an interrupted script go on.
                    Err(Error::Conflict { .. }) => Err(Error::Conflict {
                        message: format!("Interrupted just as {id} was settled."),
                        request_id: None,
                    }),
                    cancelled => cancelled,
                };
            }
        }
    }
    Ok(request)
}

/// Says so once if no chat has the question and each has met trouble. Returns whether to look again.
fn watch_deliveries(Request { deliveries, .. }: &Request, context: &Context<'_>) -> bool {
    if deliveries.iter().any(|delivery| delivery.status == DeliveryStatus::Sent) {
        return false;
    }
    let causes =
        deliveries.iter().map(|delivery| Some(format!("{}: {}", delivery.chat, delivery.error.as_ref()?)));
    let Some(causes) = causes.collect::<Option<Vec<_>>>() else { return true };
    context
        .console
        .note(format!("So far nobody has been notified ({}). It is in the inbox.", causes.join("; ")));
    false
}

/// Repeats `call` while it fails for a passing reason, for `timeout` or for ever.
async fn retry<T, F: Future<Output = Result<T>>>(
    context: &Context<'_>,
    timeout: Option<Duration>,
    call: impl Fn() -> F,
) -> Result<T> {
    let (started, mut told) = (Instant::now(), false);
    loop {
        let goes_on =
            || timeout.is_none_or(|timeout| started.elapsed() < timeout && !context.cancel.is_cancelled());
        match call().await {
            Err(error) if error.is_transient() && goes_on() => {
                if !std::mem::replace(&mut told, true) {
                    context.console.note(format!("{error} (trying again)"));
                }
                sleep(RETRY_PAUSE).await;
            }
            outcome => return outcome,
        }
    }
}

/// What a script captures: `approved`, `rejected`, the choice's id, the text, or the status.
pub(super) fn outcome(request: &Request) -> String {
    match &request.answer {
        None => request.status.to_string(),
        Some(answer) => match answer.approved {
            Some(true) => "approved".into(),
            Some(false) => "rejected".into(),
            None => answer.choice_id.clone().or(answer.text.clone()).unwrap_or_default(),
        },
    }
}

fn choice(text: &str) -> Result<Choice, &'static str> {
    text.split_once('=').map(|(id, label)| Choice::new(id, label)).ok_or("write it as ID=LABEL")
}

/// With `ID=` it may stay empty.
fn field(text: &str) -> Result<Field, &'static str> {
    let (name, default) = text.split_once('=').map_or((text, None), |(name, default)| (name, Some(default)));
    let (id, kind) = name.split_once(':').unwrap_or((name, "text"));
    let (kind, options) = match kind {
        "text" => (FieldKind::Text, Vec::new()),
        "number" => (FieldKind::Number, Vec::new()),
        "boolean" => (FieldKind::Boolean, Vec::new()),
        options if options.contains(',') => {
            (FieldKind::Select, options.split(',').map(|option| option.trim().into()).collect())
        }
        _ => return Err("after the colon comes text, number, boolean, or options with commas between them"),
    };
    let required = default != Some("");
    Ok(Field {
        options,
        required,
        default: default.filter(|_| required).map(Into::into),
        ..Field::new(id, id, kind)
    })
}

fn json_object(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text).map_err(|error| format!("must be a JSON object: {error}"))
}
