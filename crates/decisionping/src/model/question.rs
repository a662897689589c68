//! What an agent sends, and its limits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::attachment::{Attachment, MAX_ATTACHMENTS};
use super::field::{Field, MAX_FIELDS};

pub(crate) const MAX_TITLE: usize = 200;
pub(crate) const MAX_MESSAGE: usize = 20_000;
pub(crate) const MAX_EXTERNAL_ID: usize = 200;
pub(crate) const MAX_ANSWER_TEXT: usize = 4_000;
#[cfg(feature = "server")]
pub(crate) const MIN_CHOICES: usize = 2;
pub(crate) const MAX_CHOICES: usize = 20;
pub(crate) const MAX_CHOICE_TEXT: usize = 100;
pub(crate) const MAX_ADDRESSEES: usize = 20;
pub(crate) const MAX_TOPIC: usize = 200;
pub(crate) const MAX_EXPIRY_SECONDS: u32 = 2_592_000;

/// A question for a person.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Question {
    /// The question in one line.
    #[schemars(length(min = 1, max = MAX_TITLE))]
    pub title: String,
    /// Plain text with all that the person needs to decide; they cannot see your conversation. Fence code with ```;
    /// attach what is long.
    #[schemars(length(max = MAX_MESSAGE))]
    pub message: Option<String>,
    /// confirmation: approve or reject. choice: pick one of `choices`. text: a written reply.
    pub kind: QuestionKind,
    /// For kind choice: 2 to 20 options with distinct ids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CHOICES))]
    pub choices: Vec<Choice>,
    /// For kind choice: also accept a written reply.
    #[serde(default)]
    pub allow_text: bool,
    /// Evidence for the person to see: a diff, a log, a screenshot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_ATTACHMENTS))]
    pub attachments: Vec<Attachment>,
    /// For a confirmation: values that the person may change. They come back in `values`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_FIELDS))]
    pub fields: Vec<Field>,
    /// Ask only these of the project's approvers, by name or e-mail address.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_ADDRESSEES))]
    pub to: Vec<String>,
    /// Your own key for this question. Asking again with it returns the same request.
    #[schemars(length(min = 1, max = MAX_EXTERNAL_ID))]
    pub external_id: Option<String>,
    /// After this, no answer counts. Default: never.
    #[schemars(range(min = 1, max = MAX_EXPIRY_SECONDS))]
    pub expires_in_seconds: Option<u32>,
    /// Any object up to 16 KiB, returned with the request.
    pub metadata: Option<Map<String, Value>>,
    /// The name of the program that asks, which people are shown as its own claim.
    #[serde(skip)]
    pub agent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum QuestionKind {
    Confirmation,
    Choice,
    Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Choice {
    #[schemars(length(min = 1, max = MAX_CHOICE_TEXT))]
    pub id: String,
    #[schemars(length(min = 1, max = MAX_CHOICE_TEXT))]
    pub label: String,
}

/// A message that needs no answer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Notification {
    /// The news in one line.
    #[schemars(length(min = 1, max = MAX_TITLE))]
    pub title: String,
    /// Details, as plain text.
    #[schemars(length(max = MAX_MESSAGE))]
    pub message: Option<String>,
    /// Evidence for the person to see: a diff, a log, a screenshot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_ATTACHMENTS))]
    pub attachments: Vec<Attachment>,
    /// A later notification with the same topic replaces this one in each chat, as for progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = MAX_TOPIC))]
    pub topic: Option<String>,
    /// Your own key for this notification. Repeating it sends nothing more.
    #[schemars(length(min = 1, max = MAX_EXTERNAL_ID))]
    pub external_id: Option<String>,
    /// Any object up to 16 KiB, returned with the notification.
    pub metadata: Option<Map<String, Value>>,
    /// The name of the program that asks, which people are shown as its own claim.
    #[serde(skip)]
    pub agent: Option<String>,
}

/// Asks for an approval that works once.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct GateQuestion {
    /// Identifies the action that would be approved.
    pub fingerprint: String,
    pub title: String,
    pub message: Option<String>,
    /// Evidence for the person to see: a diff, a log, a screenshot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_ATTACHMENTS))]
    pub attachments: Vec<Attachment>,
    /// For a confirmation: values that the person may change. They come back in `values`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_FIELDS))]
    pub fields: Vec<Field>,
    /// Ask only these of the project's approvers, by name or e-mail address.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_ADDRESSEES))]
    pub to: Vec<String>,
    pub expires_in_seconds: Option<u32>,
    /// The name of the program that asks, which people are shown as its own claim.
    #[serde(skip)]
    pub agent: Option<String>,
}

impl Question {
    pub fn new(kind: QuestionKind, title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            message: None,
            kind,
            choices: Vec::new(),
            allow_text: false,
            attachments: Vec::new(),
            fields: Vec::new(),
            to: Vec::new(),
            external_id: None,
            expires_in_seconds: None,
            metadata: None,
            agent: None,
        }
    }
}

impl Choice {
    pub fn new(id: impl Into<String>, label: impl Into<String>) -> Self {
        Self { id: id.into(), label: label.into() }
    }
}

impl Notification {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            message: None,
            attachments: Vec::new(),
            topic: None,
            external_id: None,
            metadata: None,
            agent: None,
        }
    }
}

impl GateQuestion {
    pub fn new(fingerprint: impl Into<String>, title: impl Into<String>) -> Self {
        Self {
            fingerprint: fingerprint.into(),
            title: title.into(),
            message: None,
            attachments: Vec::new(),
            fields: Vec::new(),
            to: Vec::new(),
            expires_in_seconds: None,
            agent: None,
        }
    }
}
