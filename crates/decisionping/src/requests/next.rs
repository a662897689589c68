//! What an agent is told to do next.

use super::record::Record;
use crate::model::{Delivery, Status};

impl Record {
    pub(super) fn next_step(&self) -> String {
        let has_values = self.row.answer.as_ref().is_some_and(|answer| answer.values.is_some());
        let values = if has_values {
            " Use answer.values, which the person may have changed, and not your defaults."
        } else {
            ""
        };
        format!("{}{values}", self.advice())
    }

    fn advice(&self) -> &'static str {
        let is_stranded =
            self.row.addressed_to().is_some_and(|names| names.len() < self.row.quorum() as usize);
        let (unlinked, undelivered) =
            (self.deliveries.is_empty(), !self.deliveries.iter().any(Delivery::may_arrive));
        let answer = self.row.answer.as_ref();
        let has_comment = answer.is_some_and(|answer| !answer.comments().is_empty());
        match (self.row.status, answer.and_then(|answer| answer.approved)) {
            (Status::Pending, _) if self.row.approvers.listed().is_some_and(<[_]>::is_empty) => {
                "Nobody may answer, since the project has no approver left: tell your user that an admin must \
                 name one, then call wait_for_response until it is answered."
            }
            (Status::Pending, _) if is_stranded && self.row.policy.escalate_after.is_none() => {
                "Too few of the people in `to` may still answer: cancel this request, and ask others."
            }
            (Status::Pending, _) if unlinked && self.row.addressees.is_some() => {
                "The people in `to` have no chat that gets this, so nobody was notified: tell your user that the question \
                 waits in the DecisionPing inbox, then call wait_for_response until it is answered."
            }
            (Status::Pending, _) if unlinked => {
                "No chat is linked, so nobody was notified: tell your user that the question waits in the \
                 DecisionPing inbox, then call wait_for_response until it is answered."
            }
            (Status::Pending, _) if undelivered => {
                "Every delivery failed, so nobody was notified: tell your user that the question waits in the \
                 DecisionPing inbox, then call wait_for_response until it is answered."
            }
            (Status::Pending, _) => {
                "There is no answer yet: call wait_for_response with this requestId, and do not ask again."
            }
            (Status::Answered, Some(true)) if has_comment => {
                "A person approved, with a comment. Read it first (answer.text, and the text of each of \
                 answer.approvers), for it may set conditions; then go ahead within them."
            }
            (Status::Answered, Some(true)) => "A person approved: go ahead with what you asked about.",
            (Status::Answered, Some(false)) => "A person rejected this: do not proceed.",
            (Status::Answered, None) if has_comment => {
                "A person answered, with a comment. Read it first (answer.text, and the text of each of \
                 answer.approvers and answer.outvoted), for it may set conditions; then act on the answer."
            }
            (Status::Answered, None) => "A person answered: act on the answer.",
            (Status::Notified, _) if unlinked => {
                "No chat is linked, so nobody was notified; it is kept in the history."
            }
            (Status::Notified, _) if undelivered => {
                "Every delivery failed, so nobody was notified; it is kept in the history."
            }
            (Status::Notified, _) => "A notification has no answer, so there is nothing to wait for.",
            (Status::Expired, _) => "The request expired without an answer: do not proceed.",
            (Status::Cancelled | Status::Unknown, _) => "The request was cancelled: do not proceed.",
        }
    }
}
