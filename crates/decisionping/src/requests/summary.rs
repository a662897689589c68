//! A request's state, in the words that people are shown on every channel.

use super::record::RequestRow;
use crate::model::{Answer, Kind, Responder, Status};

impl RequestRow {
    pub fn outcome(&self) -> &'static str {
        outcome(self.status, self.answer.as_deref())
    }

    pub fn chosen_label(&self) -> Option<&str> {
        self.content.label_of(self.answer.as_ref()?.choice_id.as_deref())
    }

    /// Everyone who has approved, or has picked the choice that won.
    pub fn approver_names(&self) -> Vec<&str> {
        let answer = self.answer.as_deref();
        let backers: Vec<_> =
            self.votes.backing(answer.and_then(|answer| answer.choice_id.as_deref())).collect();
        // The first release kept no votes without a quorum.
        let alone = answer.filter(|answer| {
            backers.is_empty() && (answer.approved == Some(true) || answer.choice_id.is_some())
        });
        backers.into_iter().chain(alone.map(|answer| &answer.by)).map(|by| by.name.as_str()).collect()
    }

    /// Whom it is for, while that matters.
    pub fn audience(&self) -> Option<String> {
        let names = self.addressed_to().filter(|_| self.is_pending())?;
        Some(if names.is_empty() {
            "For people who may no longer answer".into()
        } else {
            format!("For {}", names.join(", "))
        })
    }

    /// The written answer, or the agent's reason for cancelling.
    pub fn remark(&self) -> Option<&str> {
        let written =
            self.answer.as_ref().filter(|answer| answer.approved.is_none() && answer.choice_id.is_none());
        written.and_then(|answer| answer.text.as_deref()).or(self.cancel_reason.as_deref())
    }

    /// Everyone who has written something beside an approval, a rejection or a pick.
    pub fn comments(&self) -> Vec<Responder> {
        match &self.answer {
            Some(answer) => answer.comments(),
            None => self.votes.all().filter(|by| by.text.is_some()).cloned().collect(),
        }
    }

    /// Where the request stands and who put it there; nothing if nobody has acted yet.
    pub fn summary(&self) -> Option<String> {
        let outcome = self.outcome();
        match (self.status, &self.answer) {
            (Status::Pending, _) if self.content.kind == Kind::Unknown => {
                Some("Only a newer mcpd can show all of this and take an answer".into())
            }
            (Status::Pending, _) if self.quorum() > 1 => Some(self.progress()),
            (Status::Pending | Status::Notified, _) => None,
            (_, Some(answer)) => {
                let who = if answer.approvers.is_empty() {
                    answer.by.name.clone()
                } else {
                    names(&answer.approvers)
                };
                let choice = self.chosen_label().map(|label| format!(": {label}")).unwrap_or_default();
                Some(format!("{outcome} by {who}{choice}"))
            }
            (_, None) => Some(outcome.to_owned()),
        }
    }

    fn progress(&self) -> String {
        let quorum = self.quorum();
        if self.content.kind == Kind::Confirmation {
            let so_far = Some(names(self.votes.all())).filter(|names| !names.is_empty());
            let so_far = so_far.map(|names| format!(": {names}")).unwrap_or_default();
            return format!("{} of {quorum} approvals{so_far}", self.votes.leading());
        }
        let picks = self.content.choices.iter().filter_map(|choice| {
            let backers: Vec<_> = self.votes.backing(Some(&choice.id)).collect();
            (!backers.is_empty())
                .then(|| format!("{} of {quorum} for {}: {}", backers.len(), choice.label, names(backers)))
        });
        picks
            .reduce(|list, pick| format!("{list}; {pick}"))
            .unwrap_or(format!("{quorum} people must pick the same choice"))
    }

    /// Who asked, if anything is known. `shorten` is applied to each name.
    pub fn asker(&self, shorten: impl Fn(&str) -> String) -> Option<String> {
        let revoked = if self.key_revoked_at.is_some() { "revoked " } else { "" };
        let key = self.key.as_deref().map(|key| format!("the {revoked}key “{}”", shorten(key)));
        let agent =
            self.agent.as_deref().map(|agent| format!("a client that calls itself “{}”", shorten(agent)));
        match (key, agent) {
            (Some(key), Some(agent)) => Some(format!("Asked with {key}, by {agent}")),
            (Some(key), None) => Some(format!("Asked with {key}")),
            (None, agent) => agent.map(|agent| format!("Asked by {agent}")),
        }
    }
}

fn names<'a>(people: impl IntoIterator<Item = &'a Responder>) -> String {
    people.into_iter().map(|by| by.name.as_str()).collect::<Vec<_>>().join(", ")
}

/// The outcome in one word.
pub fn outcome(status: Status, answer: Option<&Answer>) -> &'static str {
    match (status, answer.and_then(|answer| answer.approved)) {
        (Status::Answered, Some(true)) => "Approved",
        (Status::Answered, Some(false)) => "Rejected",
        (Status::Answered, None) => "Answered",
        (Status::Expired, _) => "Expired",
        (Status::Cancelled, _) => "Cancelled",
        (Status::Notified, _) => "Notified",
        (Status::Pending | Status::Unknown, _) => "Pending",
    }
}
