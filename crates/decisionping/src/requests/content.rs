//! What a request says, and every rule that depends on its kind: what is valid, when two requests are the
//! same question, and which replies fit.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use storage::FromCell;
use storage::{Cell, Json, ToCell, row};

use super::{addressees, fields};
use crate::directory::policy::Policy;
use crate::files::Exhibit;
use crate::model::Field;
use crate::model::question::MAX_TOPIC;
use crate::model::question::{
    MAX_ANSWER_TEXT, MAX_CHOICE_TEXT, MAX_CHOICES, MAX_MESSAGE, MAX_TITLE, MIN_CHOICES,
};
use crate::model::text::{self, one_line};
use crate::model::{Answer, Choice, Kind, Problem, Reply, Responder, Result};
use crate::words::phrase;

const MAX_METADATA_BYTES: usize = 16 << 10;
const MAX_METADATA_DEPTH: usize = 32;

row! {
    /// All that an answer is an answer to. It never changes once it is stored.
    pub struct Content {
        kind: Kind = "r.kind",
        title: String = "r.title",
        message: Option<String> = "r.message",
        choices: Json<Vec<Choice>> = "r.choices",
        allow_text: bool = "r.allow_text",
        metadata: Option<Json<Map<String, Value>>> = "r.metadata",
        details: Details = "r.details",
    }
}

/// The parts of a question that most lack. A newer release's part makes the request unreadable here, since an
/// answer would not cover it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Details {
    pub attachments: Vec<Exhibit>,
    pub fields: Vec<Field>,
    /// As the agent wrote them, sorted.
    pub to: Vec<String>,
    pub topic: Option<String>,
}

impl ToCell for Details {
    const NULL: Cell = str::NULL;

    fn to_cell(&self) -> Cell {
        (*self != Self::default()).then_some(Json(self)).to_cell()
    }
}

impl FromCell for Details {
    fn from_cell(cell: Cell) -> Option<Self> {
        Some(Option::<Json<Self>>::from_cell(cell)?.unwrap_or_default().0)
    }
}

// These methods name every field, with no `..`, so that the compiler points here when one is added.
impl Content {
    /// The content as it is stored, if it is within the limits.
    pub fn validated(self) -> Result<Self> {
        let Self { kind, title, message, choices, allow_text, metadata, details } = self;
        let Details { attachments, fields, mut to, topic } = details;
        text::readable("title", &title, MAX_TITLE)?;
        let message = text::optional("message", message, MAX_MESSAGE)?;
        check_choices(kind, &choices)?;
        metadata.as_deref().map_or(Ok(()), check_metadata)?;
        if kind != Kind::Confirmation && !fields.is_empty() {
            return Err(Problem::invalid("fields: only a confirmation takes them"));
        }
        fields::check(&fields)?;
        addressees::check(&to)?;
        to.sort();
        to.dedup();
        let details = Details { attachments, fields, to, topic: text::optional("topic", topic, MAX_TOPIC)? };
        Ok(Self { kind, title, message, choices, allow_text, metadata, details })
    }

    /// The first argument in which the two differ. With none, they are the same question.
    pub fn first_difference(&self, other: &Self) -> Option<&'static str> {
        let Self { kind, title, message, choices, allow_text, metadata, details } = self;
        let Details { attachments, fields, to, topic } = details;
        let arguments = [
            ("kind", *kind == other.kind),
            ("title", *title == other.title),
            ("message", *message == other.message),
            ("choices", *choices == other.choices),
            ("allowText", *allow_text == other.allow_text),
            ("metadata", *metadata == other.metadata),
            ("attachments", *attachments == other.details.attachments),
            ("fields", *fields == other.details.fields),
            ("to", *to == other.details.to),
            ("topic", *topic == other.details.topic),
        ];
        arguments.into_iter().find(|(_, is_same)| !is_same).map(|(name, _)| name)
    }

    /// Its columns of `dp_requests`.
    pub fn cells(&self) -> Vec<(&'static str, Cell)> {
        let Self { kind, title, message, choices, allow_text, metadata, details } = self;
        vec![
            ("kind", kind.to_cell()),
            ("title", title.to_cell()),
            ("message", message.to_cell()),
            ("choices", choices.to_cell()),
            ("allow_text", allow_text.to_cell()),
            ("metadata", metadata.to_cell()),
            ("details", details.to_cell()),
        ]
    }
}

impl Content {
    pub fn takes_an_answer(&self) -> bool {
        self.kind != Kind::Notification
    }

    /// How many people must agree.
    pub fn quorum(&self, policy: &Policy) -> u32 {
        match self.kind {
            Kind::Confirmation => policy.quorum,
            Kind::Choice if policy.quorum_choices => policy.quorum,
            Kind::Choice | Kind::Text | Kind::Notification | Kind::Unknown => 1,
        }
    }

    pub fn takes_text(&self, policy: &Policy) -> bool {
        match self.kind {
            Kind::Text => true,
            // One person's words cannot settle what several must agree on.
            Kind::Choice => self.allow_text && self.quorum(policy) == 1,
            Kind::Confirmation | Kind::Notification | Kind::Unknown => false,
        }
    }

    /// The answer that `reply` makes, if it is one that this question takes.
    pub fn fit(&self, reply: Reply, by: Responder, policy: &Policy) -> Result<Answer> {
        let (approved, choice_id, text) = match reply {
            Reply::ApproveWith(..) | Reply::Edit(_) if self.kind != Kind::Confirmation => {
                return Err(Problem::invalid(phrase!("no-values")));
            }
            Reply::Approve(comment) | Reply::ApproveWith(_, comment) => (Some(true), None, comment),
            Reply::Edit(_) => return Err(Problem::invalid("A change of values is no answer.")),
            Reply::Reject(reason) => (Some(false), None, reason),
            Reply::Choose(id) => (None, Some(id), None),
            Reply::ChooseWithComment(id, comment) => (None, Some(id), Some(comment)),
            Reply::Write(written) => (None, None, Some(written)),
        };
        let is_written = approved.is_none() && choice_id.is_none();
        let quorum = self.quorum(policy);
        match self.kind {
            Kind::Confirmation if approved.is_some() => {}
            Kind::Confirmation => {
                return Err(Problem::invalid(phrase!("needs-approve-or-reject")));
            }
            Kind::Choice if self.label_of(choice_id.as_deref()).is_some() => {}
            Kind::Choice | Kind::Text if is_written && self.takes_text(policy) => {
                text::required("text", text.as_deref().unwrap_or_default(), MAX_ANSWER_TEXT)?
            }
            Kind::Choice if is_written && quorum > 1 => {
                return Err(Problem::invalid(phrase!("needs-agreed-choice", quorum)));
            }
            Kind::Choice => return Err(Problem::invalid(phrase!("needs-choice"))),
            Kind::Text => return Err(Problem::invalid(phrase!("needs-text"))),
            Kind::Notification | Kind::Unknown => {
                return Err(Problem::invalid(phrase!("takes-no-answer")));
            }
        }
        let text = text::optional("text", text, MAX_ANSWER_TEXT)?;
        Ok(Answer {
            approved,
            choice_id,
            text,
            values: None,
            by,
            approvers: Vec::new(),
            outvoted: Vec::new(),
        })
    }

    pub fn label_of(&self, choice: Option<&str>) -> Option<&str> {
        self.choices.iter().find(|known| Some(known.id.as_str()) == choice).map(|known| known.label.as_str())
    }

    /// The choices as people see them: one line each, and with the id where two would read alike.
    pub fn shown_choices(&self) -> Vec<String> {
        let labels: Vec<_> = self.choices.iter().map(|choice| one_line(&choice.label)).collect();
        let has_twin = |label: &str| labels.iter().filter(|other| other.trim() == label.trim()).count() > 1;
        let shown = labels.iter().zip(self.choices.iter()).map(|(label, choice)| match has_twin(label) {
            true => format!("{label} ({})", one_line(&choice.id)),
            false => label.clone(),
        });
        shown.collect()
    }

    /// The choices under their numbers.
    pub fn numbered_choices(&self) -> String {
        self.shown_choices()
            .iter()
            .zip(1..)
            .map(|(label, n)| format!("{n}. {label}"))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

fn check_choices(kind: Kind, choices: &[Choice]) -> Result<()> {
    if kind != Kind::Choice {
        return if choices.is_empty() {
            Ok(())
        } else {
            Err(Problem::invalid("choices: only kind choice takes them"))
        };
    }
    if !(MIN_CHOICES..=MAX_CHOICES).contains(&choices.len()) {
        return Err(Problem::invalid(format!(
            "choices: kind choice needs {MIN_CHOICES} to {MAX_CHOICES} of them"
        )));
    }
    let mut ids = HashSet::new();
    for (index, choice) in choices.iter().enumerate() {
        text::required(&format!("choices.{index}.id"), &choice.id, MAX_CHOICE_TEXT)?;
        text::readable(&format!("choices.{index}.label"), &choice.label, MAX_CHOICE_TEXT)?;
        if !ids.insert(&choice.id) {
            return Err(Problem::invalid(format!("choices.{index}.id: must differ from the other ids")));
        }
    }
    Ok(())
}

fn check_metadata(metadata: &Map<String, Value>) -> Result<()> {
    fn check(key: &str, value: &Value, depth: usize) -> Result<()> {
        text::at_most("metadata", key, usize::MAX)?;
        match value {
            _ if depth > MAX_METADATA_DEPTH => {
                Err(Problem::invalid(format!("metadata: must be nested at most {MAX_METADATA_DEPTH} deep")))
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
        _ => Err(Problem::invalid("metadata: must be at most 16 KiB as JSON")),
    }
}
