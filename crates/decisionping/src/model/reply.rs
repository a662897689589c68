//! What a person says in answer to a request.

use super::Values;

/// A person's answer, before it is checked against its request.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reply {
    /// With an optional comment.
    Approve(Option<String>),
    /// With an optional reason.
    Reject(Option<String>),
    /// The id of a choice.
    Choose(String),
    Write(String),
    /// The id of a choice, and a comment on it.
    ChooseWithComment(String, String),
    /// Approves with these values, and an optional comment. Each is of its field's type, or text as a person would
    /// type it. Give all that the person saw: one that somebody else has changed is never approved unseen.
    ApproveWith(Values, Option<String>),
    /// Changes values, and approves nothing.
    Edit(Values),
}

impl Reply {
    pub(crate) fn values(&self) -> Option<&Values> {
        match self {
            Self::ApproveWith(values, _) | Self::Edit(values) => Some(values),
            _ => None,
        }
    }

    pub(crate) fn choose(id: String, comment: Option<String>) -> Self {
        match comment {
            Some(comment) => Self::ChooseWithComment(id, comment),
            None => Self::Choose(id),
        }
    }
}
