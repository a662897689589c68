//! A project's rules for its requests. Each request keeps a copy, and agents have no way to set them.

use serde::{Deserialize, Serialize};

use super::approvers::Approvers;
use super::chats::Chat;
use crate::model::question::MAX_EXPIRY_SECONDS;
use crate::model::{ChatId, Problem, Result};
use crate::words::phrase;

const MAX_QUORUM: u32 = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    /// How many different people must approve a confirmation.
    pub quorum: u32,
    /// Whether as many must also pick the same choice.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub quorum_choices: bool,
    /// The chats that get requests; when empty, all that are not kept for escalation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chats: Vec<ChatId>,
    /// Seconds between reminders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remind_after: Option<u32>,
    /// Seconds until a pending request also goes to `escalate_to`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub escalate_after: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub escalate_to: Vec<ChatId>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            quorum: 1,
            quorum_choices: false,
            chats: Vec::new(),
            remind_after: None,
            escalate_after: None,
            escalate_to: Vec::new(),
        }
    }
}

impl Policy {
    pub fn sends_first_to(&self, chat: &Chat, approvers: &Approvers) -> bool {
        let is_first = match self.chats.is_empty() {
            true => !self.escalate_to.contains(&chat.id),
            false => self.chats.contains(&chat.id),
        };
        is_first && self.may_reach(chat, approvers)
    }

    /// The private chat of someone who may not answer gets nothing, unless it is named here.
    pub fn may_reach(&self, chat: &Chat, approvers: &Approvers) -> bool {
        chat.person_id.is_none_or(|person| approvers.include(person)) || self.names(chat)
    }

    pub fn names(&self, chat: &Chat) -> bool {
        self.chats.contains(&chat.id) || self.escalate_to.contains(&chat.id)
    }

    /// `known` are the workspace's chats.
    pub fn check(&self, known: &[Chat]) -> Result<()> {
        if !(1..=MAX_QUORUM).contains(&self.quorum) {
            return Err(Problem::invalid(phrase!("quorum-range", max_quorum = MAX_QUORUM)));
        }
        if [self.remind_after, self.escalate_after]
            .into_iter()
            .flatten()
            .any(|s| !(1..=MAX_EXPIRY_SECONDS).contains(&s))
        {
            return Err(Problem::invalid(phrase!("delay-range", max_expiry_seconds = MAX_EXPIRY_SECONDS)));
        }
        if self.escalate_after.is_some() == self.escalate_to.is_empty() {
            return Err(Problem::invalid(phrase!("escalation-incomplete")));
        }
        if self.chats.iter().any(|chat| self.escalate_to.contains(chat)) {
            return Err(Problem::invalid(phrase!("escalation-overlaps")));
        }
        match self.chats.iter().chain(&self.escalate_to).find(|id| !known.iter().any(|chat| chat.id == **id))
        {
            Some(id) => Err(Problem::not_found(format!("This workspace has no chat {id}."))),
            None => Ok(()),
        }
    }
}
