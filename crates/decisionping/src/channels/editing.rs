//! Reading, changing and approving a request's values by typing.

use super::command::Syntax;
use super::conversation::{Conversation, Response};
use super::{card, setting};
use crate::directory::chats::Origin;
use crate::model::text::excerpt;
use crate::model::{Error, Problem, Reply, Result};
use crate::requests::answers::Effect;
use crate::requests::chat_answers::{ChatReply, reference, split_reference};
use crate::requests::record::RequestRow;
use crate::words::{Phrase, lines, phrase};

pub struct Editing<'c> {
    pub conversation: &'c Conversation,
    pub origin: Origin,
    pub request: RequestRow,
    /// As the person gave it.
    pub reference: String,
    pub syntax: &'c Syntax,
}

impl Editing<'_> {
    /// Makes the changes that `text` names, if any, and lists the values.
    pub async fn set(mut self, text: &str) -> Result<Response<Phrase>> {
        let fields = &self.request.content.details.fields;
        let values = match (setting::parse(text, fields), fields.first()) {
            (Some(values), _) if !values.is_empty() => values,
            (None, Some(field)) => {
                let ids = excerpt(
                    &fields.iter().map(|field| field.id.as_str()).collect::<Vec<_>>().join(", "),
                    400,
                );
                let (approve, values) = (self.syntax.typed("approve"), self.syntax.typed("values"));
                let advice = phrase!(
                    "how-to-change-values",
                    id = field.id,
                    ids,
                    approve,
                    values,
                    code = self.reference
                );
                return Ok(Response::Tell(advice));
            }
            _ => return Ok(self.list(None)),
        };
        let (requests, edit) = (&self.conversation.services.requests, ChatReply::Plain(Reply::Edit(values)));
        let answered =
            requests.answer_in_chat(self.origin.clone(), self.reference.clone(), edit, None).await?;
        if answered.effect != Effect::Edited {
            return Ok(Response::Tell(answered.describe()));
        }
        self.request = answered.record.row;
        Ok(self.list(Some(phrase!("values-are-now"))))
    }

    pub async fn approve(self, comment: Option<String>) -> Result<Response<Phrase>> {
        // Taken as a comment, `replicas=5` would approve 50.
        let is_change = |line: &str| {
            setting::parse(line, &self.request.content.details.fields)
                .is_some_and(|values| !values.is_empty())
        };
        if let Some(changes) = comment.as_deref().filter(|comment| comment.lines().any(is_change)) {
            return self.set(changes).await;
        }
        if !card::has_short_values(&self.request) && self.code() == self.reference {
            return Ok(self.list(Some(phrase!("values-in-full"))));
        }
        let approval = ChatReply::Plain(Reply::Approve(comment));
        match self.conversation.answer(self.origin.clone(), self.reference.clone(), approval, None).await {
            Err(Problem { error: Error::Conflict { .. }, .. }) => {
                Ok(self.list(Some(phrase!("values-have-changed"))))
            }
            outcome => outcome,
        }
    }

    fn list(&self, heading: Option<Phrase>) -> Response<Phrase> {
        let mut list: Vec<_> = heading.into_iter().chain([setting::list(&self.request)]).collect();
        if self.request.is_pending() && !self.request.content.details.fields.is_empty() {
            list.extend(
                self.request.missing_value().map(|field| phrase!("first-give-a-value", id = field.id)),
            );
            let command =
                format!("{} {}", self.syntax.typed("approve"), reference(self.code(), &self.request));
            list.push(phrase!("marked", mark = phrase!("approve-mark"), rest = command));
        }
        Response::Tell(lines(list))
    }

    fn code(&self) -> &str {
        split_reference(&self.reference).0
    }
}
