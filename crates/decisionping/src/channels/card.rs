//! A request as plain-text messages, the same for every channel.

use mcp_core::text::visible;

use super::button::{Action, Button};
use super::command::Syntax;
use crate::delivery::{Message, Sent};
use crate::model::Kind;
use crate::model::text::{excerpt, overflow};
use crate::outbox::messages::MessageRole;
use crate::requests::record::RequestRow;

const REFERENCE_MARK: &str = " · ref ";
/// How much of people's comments a card shows, in UTF-16 units.
const COMMENTS_SHOWN: usize = 300;
const REASON_MARK: &str = "Reason for ref ";

/// One message. A long request is several, and only the last has a status and buttons.
#[derive(Debug)]
pub struct Card {
    pub title: String,
    /// This part of the title, the message and the choices.
    pub text: String,
    /// Who asked, and the outcome or how far a pending request has come. With `footer`, under 1,000 UTF-16
    /// units.
    pub status: Option<String>,
    /// The status has only the start of what people wrote.
    is_abridged: bool,
    is_last: bool,
    /// Ends with the delivery's code. It is the last line, where an agent's text cannot be.
    pub footer: String,
    pub buttons: Vec<(String, Button)>,
    pub takes_text: bool,
    pub code: String,
}

impl Card {
    /// The part of the message that is to be sent next.
    pub fn next(message: &Message, part_size: usize) -> Self {
        Self::part(message, message.parts_sent, part_size)
    }

    /// The part that has the status and the buttons.
    pub fn last(message: &Message, part_size: usize) -> Self {
        Self::part(message, usize::MAX, part_size)
    }

    /// What a sender reports once this card has gone out as `message_id`.
    pub fn sent(&self, message_id: impl Into<Option<String>>) -> Sent {
        Sent { message_id: message_id.into(), more_follows: !self.is_last }
    }

    /// The split depends only on what never changes, so that an edit finds the same text.
    fn part(message: &Message, index: usize, part_size: usize) -> Self {
        let (request, code) = (&message.record.row, message.code.as_str());
        let whole = message.text();
        let parts = split(&whole, part_size);
        let source = format!("{}/{}", excerpt(&request.workspace, 30), excerpt(&request.project, 40));
        let is_abridged = overflow(&visible(&comments(request)), COMMENTS_SHOWN).is_some();
        let noun = match request.content.kind {
            _ if message.is_reminder => "Reminder",
            Kind::Notification => "Notification",
            _ => "Question",
        };
        let index = index.min(parts.len() - 1);
        let is_last = index + 1 == parts.len();
        let is_open = is_last && request.is_pending();
        let part =
            if parts.len() > 1 { format!(" · part {}/{}", index + 1, parts.len()) } else { String::new() };
        Self {
            title: message.title(),
            text: parts[index].to_owned(),
            status: status(request).filter(|_| is_last),
            is_abridged: is_abridged && is_last,
            is_last,
            footer: format!("{noun} from {source}{part}{REFERENCE_MARK}{code}"),
            buttons: if is_open { buttons(request, code) } else { Vec::new() },
            takes_text: is_open && request.takes_text(),
            code: code.to_owned(),
        }
    }

    /// Where to read the rest, if the status leaves some of the comments out.
    pub fn more_comments(&self, syntax: &Syntax) -> Option<String> {
        self.is_abridged
            .then(|| format!("To read all of it, send {} {}", syntax.typed("comments"), self.code))
    }

    /// The text that asks for the reason of a rejection.
    pub fn reason_prompt(title: &str, code: &str) -> String {
        format!(
            "Reply to this message with your reason, and this is rejected:\n{}\n\n{REASON_MARK}{code}",
            excerpt(title, 400)
        )
    }

    /// The code and role that one of the bot's own messages names in its last line.
    pub fn reference_in(text: &str) -> Option<(String, MessageRole)> {
        let line = text.lines().next_back()?;
        let prompt = line.strip_prefix(REASON_MARK).map(|code| (code, MessageRole::ReasonPrompt));
        let (code, role) =
            prompt.or_else(|| Some((line.rsplit_once(REFERENCE_MARK)?.1, MessageRole::Part)))?;
        Some((code.to_owned(), role))
    }
}

fn status(request: &RequestRow) -> Option<String> {
    let expiry = request.expires_at.filter(|_| request.is_pending());
    let lines = [
        request.summary().map(|summary| excerpt(&summary, 250)),
        Some(excerpt(&comments(request), COMMENTS_SHOWN)).filter(|comments| !comments.is_empty()),
        request.asker(|name| excerpt(name, 40)),
        expiry.map(|expiry| format!("Answer by {}", expiry.strftime("%Y-%m-%d %H:%M:%S UTC"))),
    ];
    lines.into_iter().flatten().reduce(|above, line| format!("{above}\n{line}"))
}

/// All that people, or a cancelling agent, have written about the request.
pub fn comments(request: &RequestRow) -> String {
    let signed = request.comments().into_iter().map(|by| match request.quorum() {
        // The outcome names the one who decided.
        1 => format!("“{}”", by.text.unwrap_or_default()),
        _ => format!("{}: “{}”", by.name, by.text.unwrap_or_default()),
    });
    request
        .remark()
        .map(|remark| format!("“{remark}”"))
        .into_iter()
        .chain(signed)
        .collect::<Vec<_>>()
        .join("\n")
}

fn buttons(request: &RequestRow, code: &str) -> Vec<(String, Button)> {
    let button = |label: &str, action| (label.to_owned(), Button { action, code: code.to_owned() });
    if request.content.kind == Kind::Confirmation {
        let with_reason = button("Reject with a reason…", Action::RejectWithReason);
        return vec![button("Approve", Action::Approve), button("Reject", Action::Reject), with_reason];
    }
    request
        .content
        .shown_choices()
        .iter()
        .enumerate()
        .map(|(index, label)| button(label, Action::Choose(index)))
        .collect()
}

/// Parts of at most `size` UTF-16 units that add up to `text`, cut after a line where one ends late enough.
pub fn split(mut text: &str, size: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    loop {
        let Some(limit) = overflow(text, size) else {
            parts.push(text);
            return parts;
        };
        let line_end = text[..limit].rfind('\n').map(|newline| newline + 1).filter(|end| *end > limit / 2);
        let (part, rest) = text.split_at(line_end.unwrap_or(limit));
        parts.push(part);
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(testkit::seeded(128))]

        #[test]
        fn parts_fit_and_add_up(text in "[a\n я中😀]{0,200}", size in 2..40usize) {
            let parts = super::split(&text, size);
            prop_assert!(parts.iter().all(|part| part.encode_utf16().count() <= size));
            prop_assert_eq!(parts.concat(), text);
        }
    }
}
