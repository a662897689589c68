//! A request as agents see it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ids::named;
use super::{AttachedFile, Choice, Field, Values};
use crate::model::RequestId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Request {
    #[schemars(with = "String")]
    pub request_id: RequestId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_id: Option<String>,
    pub kind: Kind,
    pub title: String,
    /// What was asked, besides the title. Tool results leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub question: Option<Asked>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<AttachedFile>,
    pub status: Status,
    #[serde(default)]
    pub asked_by: AskedBy,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// Present when several people must agree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quorum: Option<Quorum>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancel_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Map<String, Value>>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub resolved_at: Option<Timestamp>,
    pub deliveries: Vec<Delivery>,
    /// The `externalId` was known, so nothing new was sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub duplicate: bool,
    /// What to do now.
    pub next: String,
}

/// With the title and the attachments, all that an answer covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Asked {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Choice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
}

impl Request {
    /// True only if a person approved this confirmation.
    pub fn is_approved(&self) -> bool {
        self.status == Status::Answered
            && self.answer.as_ref().is_some_and(|answer| answer.approved == Some(true))
    }
}

named! {
    #[non_exhaustive]
    pub enum Kind {
        Confirmation = "confirmation",
        Choice = "choice",
        Text = "text",
        Notification = "notification",
        /// From a newer server.
        #[serde(other)]
        #[schemars(skip)]
        Unknown = "unknown",
    }
}

named! {
    #[non_exhaustive]
    pub enum Status {
        Pending = "pending",
        Answered = "answered",
        Expired = "expired",
        Cancelled = "cancelled",
        Notified = "notified",
        /// From a newer server. Never consent.
        #[serde(other)]
        #[schemars(skip)]
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// What was approved for each of the question's fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
    /// Whose answer settled the request.
    pub by: Responder,
    /// Everyone who approved or picked this choice, when several had to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvers: Vec<Responder>,
    /// Those who had approved before a rejection, or had picked another choice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outvoted: Vec<Responder>,
}

impl Answer {
    /// Everyone who wrote something beside an approval, a rejection or a choice, with their `text`.
    pub fn comments(&self) -> Vec<Responder> {
        let is_written_answer = self.approved.is_none() && self.choice_id.is_none();
        // The first release kept the last approver's comment in `text` alone.
        let is_among_approvers = self.approvers.iter().any(|by| by.text.is_some());
        let alone = (!is_among_approvers && !is_written_answer)
            .then(|| Responder { text: self.text.clone(), ..self.by.clone() });
        let everyone = alone.into_iter().chain(self.approvers.iter().chain(&self.outvoted).cloned());
        everyone.filter(|responder| responder.text.is_some()).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Responder {
    pub name: String,
    pub channel: String,
    /// Their own comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AskedBy {
    /// The key's label, or else its prefix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The name that the client gave itself. Nothing vouches for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub key_revoked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Quorum {
    pub required: u32,
    /// Approvals so far, or the picks of the leading choice. They are not consent until the request is answered.
    pub received: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Delivery {
    pub channel: String,
    pub chat: String,
    pub status: DeliveryStatus,
    /// Why the last attempt failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The same, for people.
    #[cfg(feature = "server")]
    #[serde(skip)]
    pub(crate) cause: Option<crate::words::Cause>,
}

#[cfg(feature = "server")]
impl Delivery {
    pub(crate) fn may_arrive(&self) -> bool {
        matches!(self.status, DeliveryStatus::Queued | DeliveryStatus::Sent)
    }
}

named! {
    #[non_exhaustive]
    pub enum DeliveryStatus {
        Queued = "queued",
        Sent = "sent",
        Failed = "failed",
        Skipped = "skipped",
        /// From a newer server.
        #[serde(other)]
        #[schemars(skip)]
        Unknown = "unknown",
    }
}

/// The state of an approval that works once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Gate {
    pub state: GateState,
    pub request_id: RequestId,
    /// Once it is granted, what was approved for each of its fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
    /// What people wrote beside their answers. It may set conditions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Responder>,
}

named! {
    #[non_exhaustive]
    pub enum GateState {
        Pending = "pending",
        Granted = "granted",
        Denied = "denied",
    }
}
