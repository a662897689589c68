//! A request's state, in the words that people are shown on every channel.

use super::record::RequestRow;
use crate::model::{Answer, Kind, Responder, Status};
use crate::words::{Joint, Phrase, listed, phrase};

impl RequestRow {
    /// In one English word, such as `Approved`.
    pub fn outcome(&self) -> &'static str {
        outcome(self.status, self.answer.as_deref())
    }

    pub fn outcome_phrase(&self) -> Phrase {
        outcome_phrase(self.outcome())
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
    pub fn audience(&self) -> Option<Phrase> {
        let names = self.addressed_to().filter(|_| self.is_pending())?;
        Some(if names.is_empty() {
            phrase!("for-nobody")
        } else {
            phrase!("for-people", names = listed(names))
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
    pub fn summary(&self) -> Option<Phrase> {
        match (self.status, &self.answer) {
            (Status::Pending, _) if self.content.kind == Kind::Unknown => {
                Some(phrase!("needs-newer-release"))
            }
            (Status::Pending, _) if self.quorum() > 1 => Some(self.progress()),
            (Status::Pending | Status::Notified, _) => None,
            (_, Some(answer)) => {
                let who =
                    if answer.approvers.is_empty() { names([&answer.by]) } else { names(&answer.approvers) };
                Some(match (answer.approved, self.chosen_label()) {
                    (Some(true), _) => phrase!("approved-by", who),
                    (Some(false), _) => phrase!("rejected-by", who),
                    (None, Some(choice)) => phrase!("chosen-by", who, choice),
                    (None, None) => phrase!("answered-by", who),
                })
            }
            (_, None) => Some(self.outcome_phrase()),
        }
    }

    fn progress(&self) -> Phrase {
        let quorum = self.quorum();
        if self.content.kind == Kind::Confirmation {
            return match self.votes.leading() {
                0 => phrase!("no-approvals-yet", quorum),
                count => phrase!("approvals-so-far", count, quorum, names = names(self.votes.all())),
            };
        }
        let picks = self.content.choices.iter().filter_map(|choice| {
            let backers: Vec<_> = self.votes.backing(Some(&choice.id)).collect();
            let count = Some(backers.len()).filter(|count| *count > 0)?;
            Some(phrase!("picks-so-far", count, quorum, choice = choice.label, names = names(backers)))
        });
        match picks.collect::<Vec<_>>() {
            picks if picks.is_empty() => phrase!("no-picks-yet", quorum),
            picks => Phrase::list(Joint::Semicolon, picks),
        }
    }

    /// Who asked, if anything is known. `shorten` is applied to each name.
    pub fn asker(&self, shorten: impl Fn(&str) -> String) -> Option<Phrase> {
        let key = self.key.as_deref().map(&shorten).map(|name| match self.key_revoked_at {
            Some(_) => phrase!("with-revoked-key", name),
            None => phrase!("with-key", name),
        });
        match (key, self.agent.as_deref().map(&shorten)) {
            (Some(key), Some(agent)) => Some(phrase!("asked-with-key-by-agent", key, agent)),
            (Some(key), None) => Some(phrase!("asked-with-key", key)),
            (None, agent) => agent.map(|agent| phrase!("asked-by-agent", agent)),
        }
    }
}

fn names<'a>(people: impl IntoIterator<Item = &'a Responder>) -> Phrase {
    listed(people.into_iter().map(|by| &by.name))
}

pub fn outcome_phrase(outcome: &str) -> Phrase {
    phrase!("outcome", outcome = outcome.to_lowercase())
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
