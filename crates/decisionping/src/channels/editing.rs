//! Reading, changing and approving a request's values by typing.

use super::command::Syntax;
use super::conversation::{Conversation, Response};
use super::{card, setting};
use crate::directory::chats::Origin;
use crate::model::text::excerpt;
use crate::model::{Error, Reply, Result};
use crate::requests::answers::Effect;
use crate::requests::chat_answers::{ChatReply, reference, split_reference};
use crate::requests::record::RequestRow;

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
    pub async fn set(mut self, text: &str) -> Result<Response> {
        let fields = &self.request.content.details.fields;
        let values = match (setting::parse(text, fields), fields.first()) {
            (Some(values), _) if !values.is_empty() => values,
            (None, Some(field)) => {
                let ids = excerpt(
                    &fields.iter().map(|field| field.id.as_str()).collect::<Vec<_>>().join(", "),
                    400,
                );
                let (approve, values) = (self.syntax.typed("approve"), self.syntax.typed("values"));
                return Ok(Response::Tell(format!(
                    "Nothing was changed or approved, and your words were not passed on. Write each change alone on a line, \
                     like {}=VALUE. The fields are: {ids}. To see their values: {values} {1}\nTo approve with a comment: {approve} {1} YOUR WORDS",
                    field.id, self.reference
                )));
            }
            _ => return Ok(self.list("")),
        };
        let (requests, edit) = (&self.conversation.services.requests, ChatReply::Plain(Reply::Edit(values)));
        let answered =
            requests.answer_in_chat(self.origin.clone(), self.reference.clone(), edit, None).await?;
        if answered.effect != Effect::Edited {
            return Ok(Response::Tell(answered.describe()));
        }
        self.request = answered.record.row;
        Ok(self.list("Not approved yet. The values are now:\n"))
    }

    pub async fn approve(self, comment: Option<String>) -> Result<Response> {
        // Taken as a comment, `replicas=5` would approve 50.
        let is_change = |line: &str| {
            setting::parse(line, &self.request.content.details.fields)
                .is_some_and(|values| !values.is_empty())
        };
        if let Some(changes) = comment.as_deref().filter(|comment| comment.lines().any(is_change)) {
            return self.set(changes).await;
        }
        if !card::has_short_values(&self.request) && self.code() == self.reference {
            return Ok(self.list("Not approved yet. These are the values in full:\n"));
        }
        let approval = ChatReply::Plain(Reply::Approve(comment));
        match self.conversation.answer(self.origin.clone(), self.reference.clone(), approval, None).await {
            Err(Error::Conflict { .. }) => {
                Ok(self.list("Not approved: the values have been changed. They are now:\n"))
            }
            outcome => outcome,
        }
    }

    fn list(&self, heading: &str) -> Response {
        let is_open = self.request.is_pending() && !self.request.content.details.fields.is_empty();
        let missing = self
            .request
            .missing_value()
            .map(|field| format!("\nFirst give a value, like {}=VALUE", field.id))
            .unwrap_or_default();
        let approve = format!(
            "{missing}\n{}{} {}",
            card::VALUES_MARK,
            self.syntax.typed("approve"),
            reference(self.code(), &self.request)
        );
        Response::Tell(format!(
            "{heading}{}{}",
            setting::list(&self.request),
            if is_open { &approve } else { "" }
        ))
    }

    fn code(&self) -> &str {
        split_reference(&self.reference).0
    }
}
