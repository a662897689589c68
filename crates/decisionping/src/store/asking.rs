//! Creating requests. A request, its deliveries and its audit event commit together.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use storage::{Json, ToCell, Tx, insert_rows};

use super::audit::{self, Action, Actor, NewEvent};
use super::chats::Chat;
use super::keys::Asker;
use super::outbox::{self, NewJob};
use super::projects::ProjectRow;
use super::record::{Record, RequestRow};
use super::{ChatId, ProjectId, Store, settling, text};
use crate::db::seconds_after;
use crate::error::Result;
use crate::question::{
    MAX_CHOICE_TEXT, MAX_CHOICES, MAX_EXPIRY_SECONDS, MAX_EXTERNAL_ID, MAX_MESSAGE, MAX_TITLE, MIN_CHOICES,
};
use crate::{Choice, Error, Kind, Notification, Question, QuestionKind, Request, RequestId, Status};

const MAX_AGENT: usize = 100;
const MAX_METADATA_BYTES: usize = 16 << 10;
const MAX_METADATA_DEPTH: usize = 32;

/// A question or notification that is within the limits.
pub struct Draft {
    asker: Asker,
    kind: Kind,
    question: Question,
    /// Overrides the project's choice of chats, for a test message.
    only_chat: Option<ChatId>,
}

impl Draft {
    pub fn question(asker: Asker, mut question: Question) -> Result<Self> {
        let kind = match question.kind {
            QuestionKind::Confirmation => Kind::Confirmation,
            QuestionKind::Choice => Kind::Choice,
            QuestionKind::Text => Kind::Text,
        };
        text::readable("title", &question.title, MAX_TITLE)?;
        question.message = text::optional("message", question.message, MAX_MESSAGE)?;
        question.external_id = text::optional("externalId", question.external_id, MAX_EXTERNAL_ID)?;
        // A program's name is no reason to refuse its question.
        question.agent = question
            .agent
            .map(|name| text::cut(name.replace(['\0', '\n'], " ").trim(), MAX_AGENT))
            .filter(|name| !name.is_empty());
        if question.expires_in_seconds.is_some_and(|seconds| !(1..=MAX_EXPIRY_SECONDS).contains(&seconds)) {
            return Err(Error::invalid(format!("expiresInSeconds: must be from 1 to {MAX_EXPIRY_SECONDS}")));
        }
        check_choices(kind, &question.choices)?;
        question.metadata.as_ref().map_or(Ok(()), check_metadata)?;
        Ok(Self { asker, kind, question, only_chat: None })
    }

    pub fn test_message(project: ProjectId, chat: ChatId, sender: &str) -> Result<Self> {
        let test = Notification::new(format!("Test message from {sender}. Questions will arrive here."));
        Ok(Self { only_chat: Some(chat), ..Self::notification(project.into(), test)? })
    }

    pub fn notification(asker: Asker, notification: Notification) -> Result<Self> {
        let Notification { title, message, external_id, metadata, agent } = notification;
        let question =
            Question { message, external_id, metadata, agent, ..Question::new(QuestionKind::Text, title) };
        Ok(Self { kind: Kind::Notification, ..Self::question(asker, question)? })
    }

    /// An approval never transfers to another question.
    pub fn must_match(&self, existing: &RequestRow, key: &str) -> Result<()> {
        let Question { title, message, choices, allow_text, metadata, .. } = &self.question;
        let differences = [
            ("kind", self.kind != existing.kind),
            ("title", *title != existing.title),
            ("message", *message != existing.message),
            ("choices", *choices != *existing.choices),
            ("allowText", *allow_text != existing.allow_text),
            ("metadata", metadata.as_ref() != existing.metadata.as_deref()),
        ];
        match differences.into_iter().find(|(_, differs)| *differs) {
            None => Ok(()),
            Some((field, _)) => Err(Error::Conflict {
                message: format!(
                    "This {key} belongs to a request whose {field} differs. Use a new {key} for a new question."
                ),
                request_id: Some(existing.id),
            }),
        }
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
        let question = self.question.clone();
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
            agent: question.agent,
            external_id: question.external_id,
            kind: self.kind,
            status: if self.kind == Kind::Notification { Status::Notified } else { Status::Pending },
            title: question.title,
            message: question.message,
            choices: Json(question.choices),
            allow_text: question.allow_text,
            metadata: question.metadata.map(Json),
            policy: project.policy.clone(),
            votes: Json::default(),
            answer: None,
            cancel_reason: None,
            created_at: tx.now,
            expires_at: question.expires_in_seconds.map(|seconds| seconds_after(tx.now, seconds)),
            resolved_at: None,
            read_at: tx.now,
        }
    }
}

fn check_choices(kind: Kind, choices: &[Choice]) -> Result<()> {
    if kind != Kind::Choice {
        return if choices.is_empty() {
            Ok(())
        } else {
            Err(Error::invalid("choices: only kind choice takes them"))
        };
    }
    if !(MIN_CHOICES..=MAX_CHOICES).contains(&choices.len()) {
        return Err(Error::invalid(format!(
            "choices: kind choice needs {MIN_CHOICES} to {MAX_CHOICES} of them"
        )));
    }
    let mut ids = HashSet::new();
    for (index, choice) in choices.iter().enumerate() {
        text::required(&format!("choices.{index}.id"), &choice.id, MAX_CHOICE_TEXT)?;
        text::readable(&format!("choices.{index}.label"), &choice.label, MAX_CHOICE_TEXT)?;
        if !ids.insert(&choice.id) {
            return Err(Error::invalid(format!("choices.{index}.id: must differ from the other ids")));
        }
    }
    Ok(())
}

fn check_metadata(metadata: &Map<String, Value>) -> Result<()> {
    fn check(key: &str, value: &Value, depth: usize) -> Result<()> {
        text::at_most("metadata", key, usize::MAX)?;
        match value {
            _ if depth > MAX_METADATA_DEPTH => {
                Err(Error::invalid(format!("metadata: must be nested at most {MAX_METADATA_DEPTH} deep")))
            }
            Value::String(text) => text::at_most("metadata", text, usize::MAX),
            Value::Array(items) => items.iter().try_for_each(|item| check("", item, depth + 1)),
            Value::Object(fields) => fields.iter().try_for_each(|(key, value)| check(key, value, depth + 1)),
            _ => Ok(()),
        }
    }
    metadata.iter().try_for_each(|(key, value)| check(key, value, 1))?;
    match serde_json::to_vec(metadata) {
        Ok(json) if json.len() <= MAX_METADATA_BYTES => Ok(()),
        _ => Err(Error::invalid("metadata: must be at most 16 KiB as JSON")),
    }
}

impl Store {
    pub async fn create(&self, draft: Draft) -> Result<Request> {
        self.drafts.call(draft).await
    }
}

/// One result for each draft. However many there are, each table takes one insert.
pub async fn create_all(tx: &mut Tx, drafts: Vec<Draft>) -> Result<Vec<Result<Request>>> {
    let mut projects = HashMap::new();
    let mut rows = Vec::new();
    for draft in &drafts {
        if let Entry::Vacant(unknown) = projects.entry(draft.asker.project) {
            unknown.insert(open_project(tx, draft.asker.project).await);
        }
        let project = projects[&draft.asker.project].as_ref().map_err(Error::clone);
        rows.push(project.map(|(project, chats)| (draft.to_row(project, tx), draft.targets(project, chats))));
    }
    let inserted = insert(tx, rows.iter().flatten().map(|(row, _)| row).collect()).await?;
    let (mut jobs, mut events, mut records) = (Vec::new(), Vec::new(), Vec::new());
    for row in rows {
        records.push(row.map(|(row, chats)| {
            inserted.contains(&row.id).then(|| {
                let first = jobs.len();
                jobs.extend(chats.iter().map(|chat| NewJob::deliver(row.id, chat)));
                let action = if row.is_pending() { Action::Asked } else { Action::Notified };
                events.push(NewEvent::about(&row, action, &Actor::agent(&row), None));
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
    outbox::enqueue(tx, jobs).await?;
    audit::record_all(tx, events).await?;
    let mut results = Vec::new();
    for (draft, record) in drafts.iter().zip(records) {
        results.push(match record {
            Ok(Some(record)) => Ok(record.into_request()),
            Ok(None) => duplicate_of(tx, draft).await,
            Err(error) => Err(error),
        });
    }
    Ok(results)
}

/// The project and its workspace's chats.
async fn open_project(tx: &mut Tx, id: ProjectId) -> Result<(ProjectRow, Vec<Chat>)> {
    let project = ProjectRow::load(tx, id).await?;
    if project.archived_at.is_some() {
        return Err(Error::Forbidden(format!("The project {} is archived.", project.name)));
    }
    let chats = Chat::linked(tx, project.workspace_id).await?;
    Ok((project, chats))
}

/// Returns the ids of the rows whose `externalId` was new.
async fn insert(tx: &mut Tx, rows: Vec<&RequestRow>) -> Result<Vec<RequestId>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let cells = rows.iter().map(|row| {
        let timer =
            |delay: Option<u32>| delay.filter(|_| row.is_pending()).map(|s| seconds_after(row.created_at, s));
        let searched = [Some(&row.title), row.external_id.as_ref(), row.message.as_ref()];
        let search_text =
            searched.into_iter().flatten().map(|text| text.to_lowercase()).collect::<Vec<_>>().join("\n");
        [
            row.id.to_cell(),
            row.workspace_id.to_cell(),
            row.project_id.to_cell(),
            row.external_id.to_cell(),
            row.kind.to_cell(),
            row.status.to_cell(),
            row.title.to_cell(),
            row.message.to_cell(),
            row.choices.to_cell(),
            row.allow_text.to_cell(),
            row.metadata.to_cell(),
            row.policy.to_cell(),
            row.created_at.to_cell(),
            row.expires_at.to_cell(),
            timer(row.policy.remind_after).to_cell(),
            timer(row.policy.escalate_after).to_cell(),
            search_text.to_cell(),
            row.key_id.to_cell(),
            row.agent.to_cell(),
        ]
    });
    let target =
        "dp_requests (id, workspace_id, project_id, external_id, kind, status, title, message, choices,
        allow_text, metadata, policy, created_at, expires_at, remind_at, escalate_at, search_text, key_id, agent)";

    if rows.iter().any(|row| row.external_id.is_some()) {
        return Ok(insert_rows(tx, target, cells, "ON CONFLICT DO NOTHING RETURNING id").all(tx).await?);
    }
    // None can be a duplicate, and rows that come back cost a wake-up each.
    insert_rows(tx, target, cells, "").run(tx).await?;
    Ok(rows.iter().map(|row| row.id).collect())
}

async fn duplicate_of(tx: &mut Tx, draft: &Draft) -> Result<Request> {
    let existing = RequestRow::select()
        .and("WHERE r.project_id = ?", &draft.asker.project)
        .and("AND r.external_id = ?", &draft.question.external_id)
        .one(tx, "request")
        .await?;
    draft.must_match(&existing, "externalId")?;
    let record = settling::expire_if_overdue(tx, existing).await?.with_deliveries(tx).await?;
    Ok(Request { duplicate: true, ..record.into_request() })
}
