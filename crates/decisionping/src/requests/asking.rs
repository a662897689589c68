//! Creating requests. A request, its deliveries and its audit event commit together.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use storage::{Cell, Json, ToCell, Tx, insert_rows, sql};

use super::content::Content;
use super::record::{Record, RequestRow};
use super::{Requests, record, settling};
use crate::audit::{self, Action, NewEvent};
use crate::db::seconds_after;
use crate::directory::authentication::Asker;
use crate::directory::chats::Chat;
use crate::directory::projects::ProjectRow;
use crate::model::question::{MAX_EXPIRY_SECONDS, MAX_EXTERNAL_ID};
use crate::model::{
    ChatId, Error, Kind, Notification, ProjectId, Question, QuestionKind, Request, RequestId, Result, Status,
    text,
};
use crate::outbox::jobs::{self, NewJob};
use crate::outbox::queues::{Lane, Lengths};
use crate::telemetry::{self, Meters};

const MAX_AGENT: usize = 100;

/// A question or notification that is within the limits.
pub struct Draft {
    asker: Asker,
    content: Content,
    external_id: Option<String>,
    expires_in_seconds: Option<u32>,
    agent: Option<String>,
    /// Overrides the project's choice of chats, for a test message.
    only_chat: Option<ChatId>,
}

impl Draft {
    pub fn question(asker: Asker, question: Question) -> Result<Self> {
        let kind = match question.kind {
            QuestionKind::Confirmation => Kind::Confirmation,
            QuestionKind::Choice => Kind::Choice,
            QuestionKind::Text => Kind::Text,
        };
        Self::new(asker, kind, question)
    }

    pub fn notification(asker: Asker, notification: Notification) -> Result<Self> {
        let Notification { title, message, external_id, metadata, agent } = notification;
        let question =
            Question { message, external_id, metadata, agent, ..Question::new(QuestionKind::Text, title) };
        Self::new(asker, Kind::Notification, question)
    }

    pub fn test_message(project: ProjectId, chat: ChatId, sender: &str) -> Result<Self> {
        let test = Notification::new(format!("Test message from {sender}. Questions will arrive here."));
        Ok(Self { only_chat: Some(chat), ..Self::notification(project.into(), test)? })
    }

    fn new(asker: Asker, kind: Kind, question: Question) -> Result<Self> {
        // No `..`: a new argument has to be put into the content, or be kept out of it on purpose.
        let Question {
            kind: _,
            title,
            message,
            choices,
            allow_text,
            metadata,
            external_id,
            expires_in_seconds,
            agent,
        } = question;
        let content = Content {
            kind,
            title,
            message,
            choices: Json(choices),
            allow_text,
            metadata: metadata.map(Json),
        }
        .validated()?;
        let external_id = text::optional("externalId", external_id, MAX_EXTERNAL_ID)?;
        if expires_in_seconds.is_some_and(|seconds| !(1..=MAX_EXPIRY_SECONDS).contains(&seconds)) {
            return Err(Error::invalid(format!("expiresInSeconds: must be from 1 to {MAX_EXPIRY_SECONDS}")));
        }
        // A program's name is no reason to refuse its question.
        let agent = agent
            .map(|name| text::cut(name.replace(['\0', '\n'], " ").trim(), MAX_AGENT))
            .filter(|name| !name.is_empty());
        Ok(Self { asker, content, external_id, expires_in_seconds, agent, only_chat: None })
    }

    /// An approval never transfers to another question. `key` names what both were given, such as `externalId`.
    pub fn must_match(&self, existing: &RequestRow, key: &str) -> Result<()> {
        let Some(argument) = self.content.first_difference(&existing.content) else { return Ok(()) };
        Err(Error::Conflict {
            message: format!(
                "This {key} belongs to a request whose {argument} differs. Use a new {key} for a new question."
            ),
            request_id: Some(existing.id),
        })
    }

    fn targets(&self, project: &ProjectRow, linked: &[Chat]) -> Vec<Chat> {
        let linked = linked.iter();
        match self.only_chat {
            None => linked
                .filter(|chat| project.policy.sends_first_to(chat, &project.approvers))
                .cloned()
                .collect(),
            // A test is how one finds out that a disabled chat works again.
            Some(only) => linked
                .filter(|chat| chat.id == only)
                .map(|chat| Chat { disabled_reason: None, ..chat.clone() })
                .collect(),
        }
    }

    fn to_row(&self, project: &ProjectRow, tx: &Tx) -> RequestRow {
        RequestRow {
            id: RequestId::generate(),
            workspace_id: project.workspace_id,
            project_id: project.id,
            workspace: project.workspace.clone(),
            project: project.name.clone(),
            approvers: project.approvers.clone(),
            key_id: self.asker.key.as_ref().map(|key| key.id),
            key: self.asker.key.as_ref().map(|key| key.name.to_string()),
            key_revoked_at: None,
            agent: self.agent.clone(),
            external_id: self.external_id.clone(),
            content: self.content.clone(),
            status: if self.content.takes_an_answer() { Status::Pending } else { Status::Notified },
            policy: project.policy.clone(),
            votes: Json::default(),
            answer: None,
            cancel_reason: None,
            created_at: tx.now,
            expires_at: self.expires_in_seconds.map(|seconds| seconds_after(tx.now, seconds)),
            resolved_at: None,
            read_at: tx.now,
        }
    }
}

impl Requests {
    pub async fn create(&self, draft: Draft) -> Result<Request> {
        self.drafts.call(draft.asker.project.into(), draft).await
    }
}

/// One result for each draft. However many there are, each table takes one insert.
pub async fn create_all(tx: &mut Tx, drafts: &[Draft]) -> Result<Vec<Result<Request>>> {
    let mut projects = HashMap::new();
    let mut rows = Vec::new();
    for draft in drafts {
        if let Entry::Vacant(unknown) = projects.entry(draft.asker.project) {
            unknown.insert(open_project(tx, draft.asker.project).await);
        }
        let project = projects[&draft.asker.project].as_ref().map_err(Error::clone);
        rows.push(
            project.map(|(project, chats, _)| (draft.to_row(project, tx), draft.targets(project, chats))),
        );
    }
    let inserted = insert(tx, rows.iter().flatten().map(|(row, _)| row).collect()).await?;
    let (mut jobs, mut events, mut records, mut asked) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for row in rows {
        records.push(row.map(|(row, chats)| {
            inserted.contains(&row.id).then(|| {
                let first = jobs.len();
                let lane = if row.is_pending() { Lane::Question } else { Lane::Notification };
                if let Some(Ok((.., lengths))) = projects.get_mut(&row.project_id) {
                    jobs.extend(chats.iter().map(|chat| NewJob::deliver_new(row.ids(), chat, lane, lengths)));
                }
                asked.push((row.id, row.content.kind, format!("{}/{}", row.workspace, row.project)));
                let action = if row.is_pending() { Action::Asked } else { Action::Notified };
                events.push(NewEvent::about(row.ids(), action, &row.agent_actor(), None));
                Record {
                    deliveries: jobs[first..]
                        .iter()
                        .zip(&chats)
                        .map(|(job, chat)| job.delivery(chat))
                        .collect(),
                    row,
                }
            })
        }));
    }
    jobs::enqueue(tx, jobs).await?;
    audit::record_all(tx, events).await?;
    let meters = tx.companion::<Meters>();
    tx.after_commit(move || {
        for (id, kind, project) in asked {
            meters.asked.add(&kind.to_string());
            tracing::info!(parent: &telemetry::span(id), %kind, project, "asked");
        }
    });
    let repeated = drafts.iter().zip(&records).filter(|(_, record)| matches!(record, Ok(None)));
    let originals = originals(tx, repeated.map(|(draft, _)| draft).collect()).await?;
    let result = |(draft, record): (&Draft, Result<Option<Record>>)| {
        let Some(record) = record? else {
            let is_same = |original: &&Record| {
                (original.row.project_id, &original.row.external_id)
                    == (draft.asker.project, &draft.external_id)
            };
            let taken =
                || Error::conflict("This externalId belongs to a request that this server cannot read.");
            let original = originals.iter().find(is_same).ok_or_else(taken)?;
            draft.must_match(&original.row, "externalId")?;
            return Ok(Request { duplicate: true, ..original.clone().into_request() });
        };
        Ok(record.into_request())
    };
    Ok(drafts.iter().zip(records).map(result).collect())
}

/// The project, its workspace's chats, and how much it has queued for them.
async fn open_project(tx: &mut Tx, id: ProjectId) -> Result<(ProjectRow, Vec<Chat>, Lengths)> {
    let project = ProjectRow::load(tx, id).await?;
    if project.archived_at.is_some() {
        return Err(Error::Forbidden(format!("The project {} is archived.", project.name)));
    }
    let chats = Chat::linked(tx, project.workspace_id).await?;
    let lengths = Lengths::read(tx, id, chats.iter().map(|chat| chat.id).collect()).await?;
    Ok((project, chats, lengths))
}

/// Returns the ids of the rows whose `externalId` was new.
async fn insert(tx: &mut Tx, rows: Vec<&RequestRow>) -> Result<Vec<RequestId>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let cells = rows.iter().map(|row| cells(row));
    if rows.iter().any(|row| row.external_id.is_some()) {
        return Ok(insert_rows(tx, "dp_requests", cells, "ON CONFLICT DO NOTHING RETURNING id")
            .all(tx)
            .await?);
    }
    // None can be a duplicate, and rows that come back cost a wake-up each.
    insert_rows(tx, "dp_requests", cells, "").run(tx).await?;
    Ok(rows.iter().map(|row| row.id).collect())
}

fn cells(row: &RequestRow) -> Vec<(&'static str, Cell)> {
    let timer =
        |delay: Option<u32>| delay.filter(|_| row.is_pending()).map(|s| seconds_after(row.created_at, s));
    let searched = [Some(&row.content.title), row.external_id.as_ref(), row.content.message.as_ref()];
    let search_text =
        searched.into_iter().flatten().map(|text| text.to_lowercase()).collect::<Vec<_>>().join("\n");
    let mut cells = row.content.cells();
    cells.extend([
        ("id", row.id.to_cell()),
        ("workspace_id", row.workspace_id.to_cell()),
        ("project_id", row.project_id.to_cell()),
        ("external_id", row.external_id.to_cell()),
        ("status", row.status.to_cell()),
        ("policy", row.policy.to_cell()),
        ("created_at", row.created_at.to_cell()),
        ("expires_at", row.expires_at.to_cell()),
        ("key_id", row.key_id.to_cell()),
        ("agent", row.agent.to_cell()),
        ("remind_at", timer(row.policy.remind_after).to_cell()),
        ("escalate_at", timer(row.policy.escalate_after).to_cell()),
        ("search_text", search_text.to_cell()),
    ]);
    cells
}

/// The requests that have these drafts' `externalId` already.
async fn originals(tx: &mut Tx, drafts: Vec<&Draft>) -> Result<Vec<Record>> {
    if drafts.is_empty() {
        return Ok(Vec::new());
    }
    let keys: Vec<_> = drafts.iter().map(|draft| (draft.asker.project, &draft.external_id)).collect();
    let ids = sql!(
        "SELECT (SELECT id FROM dp_requests WHERE project_id = value ->> 0 AND external_id = value ->> 1) FROM tuples($1) t",
        Json(keys)
    );
    let ids = ids.all(tx).await?;
    let rows = settling::load_all_current(tx, &ids).await?.readable().map(|row| row.clone()).collect();
    record::attach_deliveries(tx, rows).await
}
