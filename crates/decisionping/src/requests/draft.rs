//! A question or notification on its way to being a request.

use storage::{Json, Tx};

use super::content::{Content, Details};
use super::record::RequestRow;
use crate::db::seconds_after;
use crate::directory::approvers::Addressees;
use crate::directory::authentication::Asker;
use crate::directory::chats::Chat;
use crate::directory::projects::ProjectRow;
use crate::files::Files;
use crate::model::ChatId;
use crate::model::ProjectId;
use crate::model::RequestId;
use crate::model::question::MAX_EXPIRY_SECONDS;
use crate::model::question::MAX_EXTERNAL_ID;
use crate::model::{
    Attachment, FileId, Kind, Notification, Problem, Question, QuestionKind, Result, Status, text,
};

const MAX_AGENT: usize = 100;

/// A question or notification that is within the limits.
pub struct Draft {
    pub(super) asker: Asker,
    pub(super) content: Content,
    pub(super) external_id: Option<String>,
    /// The stored files of its attachments.
    pub(super) files: Vec<FileId>,
    expires_in_seconds: Option<u32>,
    agent: Option<String>,
    /// Overrides the project's choice of chats, for a test message.
    pub(super) only_chat: Option<ChatId>,
}

/// A draft whose attachments have yet to be stored. All else is checked first.
struct Checked(Draft, Vec<Attachment>);

impl Checked {
    async fn with(self, files: &Files) -> Result<Draft> {
        let Self(mut draft, attachments) = self;
        if !attachments.is_empty() {
            let evidence = Box::pin(files.gather(draft.asker.project, attachments)).await?;
            (draft.files, draft.content.details.attachments) = (evidence.ids, evidence.exhibits);
        }
        Ok(draft)
    }
}

impl Draft {
    pub async fn question(files: &Files, asker: Asker, question: Question) -> Result<Self> {
        let kind = match question.kind {
            QuestionKind::Confirmation => Kind::Confirmation,
            QuestionKind::Choice => Kind::Choice,
            QuestionKind::Text => Kind::Text,
        };
        Self::check(asker, kind, question, None)?.with(files).await
    }

    pub async fn notification(files: &Files, asker: Asker, notification: Notification) -> Result<Self> {
        let Notification { title, message, attachments, topic, external_id, metadata, agent } = notification;
        let question = Question {
            message,
            attachments,
            external_id,
            metadata,
            agent,
            ..Question::new(QuestionKind::Text, title)
        };
        Self::check(asker, Kind::Notification, question, topic)?.with(files).await
    }

    pub fn test_message(project: ProjectId, chat: ChatId, title: String) -> Result<Self> {
        let test = Question::new(QuestionKind::Text, title);
        Ok(Self { only_chat: Some(chat), ..Self::check(project.into(), Kind::Notification, test, None)?.0 })
    }

    fn check(asker: Asker, kind: Kind, question: Question, topic: Option<String>) -> Result<Checked> {
        // No `..`: a new argument has to be put into the content, or be kept out of it on purpose.
        let Question {
            kind: _,
            title,
            message,
            choices,
            allow_text,
            attachments,
            fields,
            to,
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
            details: Details { attachments: Vec::new(), fields, to, topic },
        }
        .validated()?;
        let external_id = text::optional("externalId", external_id, MAX_EXTERNAL_ID)?;
        if expires_in_seconds.is_some_and(|seconds| !(1..=MAX_EXPIRY_SECONDS).contains(&seconds)) {
            return Err(Problem::invalid(format!(
                "expiresInSeconds: must be from 1 to {MAX_EXPIRY_SECONDS}"
            )));
        }
        // A program's name is no reason to refuse its question.
        let agent = agent
            .map(|name| text::cut(name.replace(['\0', '\n'], " ").trim(), MAX_AGENT))
            .filter(|name| !name.is_empty());
        Ok(Checked(
            Self {
                asker,
                content,
                external_id,
                files: Vec::new(),
                expires_in_seconds,
                agent,
                only_chat: None,
            },
            attachments,
        ))
    }

    /// An approval never transfers to another question. `key` names what both were given, such as `externalId`.
    pub fn must_match(&self, existing: &RequestRow, key: &str) -> Result<()> {
        let Some(argument) = self.content.first_difference(&existing.content) else { return Ok(()) };
        let verb = if argument.ends_with('s') { "differ" } else { "differs" };
        Err(Problem::conflict_over(
            existing.id,
            format!(
                "This {key} belongs to a request whose {argument} {verb}. Use a new {key} for a new question."
            ),
        ))
    }

    pub(super) fn targets(&self, project: &ProjectRow, row: &RequestRow, linked: &[Chat]) -> Vec<Chat> {
        let linked = linked.iter().filter(|chat| Addressees::admit_chat(&row.addressees, chat));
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

    pub(super) fn to_row(&self, project: &ProjectRow, tx: &Tx) -> RequestRow {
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
            addressees: None,
            edits: None,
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
