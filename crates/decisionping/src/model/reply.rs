//! What a person says in answer to a request.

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
}

impl Reply {
    pub(crate) fn choose(id: String, comment: Option<String>) -> Self {
        match comment {
            Some(comment) => Self::ChooseWithComment(id, comment),
            None => Self::Choose(id),
        }
    }
}
