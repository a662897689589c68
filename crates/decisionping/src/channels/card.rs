//! A request as plain-text messages, the same for every channel.

use mcp_core::text::visible;

use super::body::{Body, Layout};
use super::button::{Action, Button};
use super::command::Syntax;
use crate::delivery::DeliveryError;
use crate::delivery::{Message, Sent};
use crate::model::Kind;
use crate::model::text::cut;
use crate::model::text::{excerpt, overflow};
use crate::outbox::messages::MessageRole;
use crate::requests::chat_answers::reference;
use crate::requests::record::RequestRow;
use crate::words::{Language, Phrase, Words, lines, phrase};

const REFERENCE_MARK: &str = " · ref ";
/// How much of people's comments a card shows, in UTF-16 units.
const COMMENTS_SHOWN: usize = 300;
/// The room that a card keeps for the names of its files, and for its values.
const FILES_SHOWN: usize = 600;
const VALUES_SHOWN: usize = 1100;
const MAX_LINK: usize = 250;

/// One message. A long request is several, and only the last has a status and buttons.
#[derive(Debug)]
pub struct Card {
    pub title: String,
    /// This part of the title, the message and the choices. The last also lists the files and the values.
    pub body: Body,
    /// Who asked, and the outcome or how far a pending request has come. With `link` and `footer`, under 1,196
    /// UTF-16 units.
    pub status: Option<String>,
    /// The status has only the start of what people wrote.
    is_abridged: bool,
    /// Some of the values are cut.
    has_long_values: bool,
    is_last: bool,
    is_only_part: bool,
    /// The request's page.
    pub link: Option<String>,
    /// The id of a field, if its values can still be changed.
    pub first_field: Option<String>,
    /// Ends with the reference. It is the last line, where an agent's text cannot be.
    pub footer: String,
    pub buttons: Vec<(String, Button)>,
    pub takes_text: bool,
    /// The reference, for buttons and commands.
    pub code: String,
    pub words: Words,
}

impl Card {
    /// The part of the message that is to be sent next.
    pub fn next(message: &Message, layout: Layout) -> Self {
        Self::part(message, message.parts_sent, layout)
    }

    /// The part that has the status and the buttons.
    pub fn last(message: &Message, layout: Layout) -> Self {
        Self::part(message, usize::MAX, layout)
    }

    /// What a sender reports once this card has gone out as `message_id`.
    pub fn sent(&self, message_id: impl Into<Option<String>>) -> Sent {
        Sent { message_id: message_id.into(), more_follows: !self.is_last }
    }

    /// Edits an earlier message into this card, or sends it if it has several parts or the message is gone.
    pub async fn replace(
        &self,
        message_id: &str,
        edit: impl Future<Output = Result<(), DeliveryError>>,
        send: impl Future<Output = Result<Sent, DeliveryError>>,
    ) -> Result<Sent, DeliveryError> {
        if !self.is_only_part {
            return send.await;
        }
        match edit.await {
            Err(DeliveryError::Permanent(_) | DeliveryError::Gone(_)) => send.await,
            edited => edited.map(|()| Sent::with_id(message_id)),
        }
    }

    /// The split depends only on what never changes, so that an edit finds the same text.
    fn part(message: &Message, index: usize, layout: Layout) -> Self {
        let (request, words) = (&message.record.row, message.words);
        let details = &request.content.details;
        let room = [(details.attachments.len(), FILES_SHOWN), (details.fields.len(), VALUES_SHOWN)];
        let kept: usize = room.into_iter().filter(|(count, _)| *count > 0).map(|(_, room)| room + 2).sum();
        let mut parts = Body::parts(message, Layout { part_size: layout.part_size - kept, ..layout });
        let is_abridged = abridges_comments(request, words);

        let index = index.min(parts.len() - 1);
        let is_last = index + 1 == parts.len();
        let is_open = is_last && request.is_pending();
        let part = if parts.len() > 1 {
            format!(" · {}", words.say(phrase!("part-of", number = index + 1, count = parts.len())))
        } else {
            String::new()
        };
        let (is_only_part, mut body) = (parts.len() == 1, parts.swap_remove(index));

        let mut has_long_values = false;
        if is_last {
            // Less the two headings, and each size.
            let name_size = (FILES_SHOWN - 100) / details.attachments.len().max(1) - 15;
            body.paragraph(&cut(&message.file_list(name_size), FILES_SHOWN - 1));
            let (list, are_cut) =
                values(request, words, layout.part_size.saturating_sub(body.text.encode_utf16().count() + 2));
            body.paragraph(&list);
            has_long_values = are_cut;
        }
        // A card that does not show the values whole vouches for no revision of them.
        let is_plain = !is_last || has_long_values || (request.revision() == 0 && has_short_values(request));
        let code = &if is_plain { message.code.clone() } else { reference(&message.code, request) };
        let mut buttons = if is_open { buttons(request, code, words) } else { Vec::new() };
        buttons.retain(|(_, button)| !(has_long_values && button.action == Action::Approve));
        Self {
            title: message.title(),
            body,
            is_only_part,
            has_long_values,
            link: message.page_url().filter(|link| is_last && link.len() <= MAX_LINK).map(Into::into),
            first_field: request
                .missing_value()
                .or(details.fields.first())
                .filter(|_| is_open)
                .map(|field| field.id.clone()),
            status: status(request, words).filter(|_| is_last),
            is_abridged: is_abridged && is_last,
            is_last,
            footer: format!("{}{part}{REFERENCE_MARK}{code}", source(message)),
            buttons,
            takes_text: is_open && request.takes_text(),
            code: code.to_owned(),
            words,
        }
    }

    /// Where to read what the card has left out.
    pub fn omissions(&self, syntax: &Syntax) -> Vec<String> {
        let values = self
            .has_long_values
            .then(|| phrase!("values-are-cut", command = syntax.typed("values"), code = self.code));
        let comments = self
            .is_abridged
            .then(|| phrase!("comments-are-cut", command = syntax.typed("comments"), code = self.code));
        values.into_iter().chain(comments).map(|omission| self.words.say(omission)).collect()
    }

    /// The words that go with one of the request's files.
    pub fn caption(message: &Message) -> String {
        let title =
            message.words.say(phrase!("file-for", title = excerpt(&message.record.row.content.title, 200)));
        format!("{title}\n{}{REFERENCE_MARK}{}", message.words.t("file"), message.code)
    }

    /// The text that asks for the reason of a rejection.
    pub fn reason_prompt(title: &str, code: &str, words: Words) -> String {
        format!(
            "{}\n{}\n\n{} {code}",
            words.t("reply-with-reason-to-reject"),
            excerpt(title, 400),
            words.t("reason-mark")
        )
    }

    /// The code and role that one of the bot's own messages names in its last line, in whichever language.
    pub fn reference_in(text: &str) -> Option<(String, MessageRole)> {
        let line = text.lines().next_back()?;
        let after = |mark: Phrase| {
            Language::ALL
                .into_iter()
                .find_map(|language| line.strip_prefix(&format!("{} ", mark.say(language))))
        };
        let prompt = after(phrase!("reason-mark")).map(|code| (code, MessageRole::ReasonPrompt));
        let listed = || after(phrase!("approve-mark"))?.rsplit_once(' ');
        let (code, role) = prompt
            .or_else(|| Some((line.rsplit_once(REFERENCE_MARK).or_else(listed)?.1, MessageRole::Part)))?;
        Some((code.to_owned(), role))
    }
}

/// What kind of message it is, and from which project.
pub fn source(message: &Message) -> String {
    let request = &message.record.row;
    let project = format!("{}/{}", excerpt(&request.workspace, 30), excerpt(&request.project, 40));
    message.words.say(match request.content.kind {
        _ if message.is_reminder => phrase!("reminder-from", project),
        Kind::Notification => phrase!("notification-from", project),
        _ => phrase!("question-from", project),
    })
}

/// Where the request stands, who asked, and until when it can be answered.
pub fn status(request: &RequestRow, words: Words) -> Option<String> {
    let expiry = request.expires_at.filter(|_| request.is_pending());
    let lines = [
        (request.summary(), 250),
        (Some(comments(request)), COMMENTS_SHOWN),
        (request.audience(), 100),
        (request.asker(|name| excerpt(name, 40)), 140),
        (expiry.map(|expiry| phrase!("answer-by", time = words.language.moment(expiry, "%H:%M:%S"))), 50),
    ];
    let lines = lines.into_iter().filter_map(|(line, limit)| Some(excerpt(&words.say(line?), limit)));
    lines.filter(|line| !line.is_empty()).reduce(|above, line| format!("{above}\n{line}"))
}

/// Whether the [`status`] has only the start of what people wrote.
pub fn abridges_comments(request: &RequestRow, words: Words) -> bool {
    overflow(&visible(&words.say(comments(request))), COMMENTS_SHOWN).is_some()
}

/// A line for each field in `room` UTF-16 units, and whether the longest had to be cut.
fn values(request: &RequestRow, words: Words, room: usize) -> (String, bool) {
    let lines: Vec<_> = request.entries().iter().map(|entry| words.say(entry.line())).collect();
    let heading = request.editor().map_or(phrase!("values-heading"), |editor| {
        phrase!("values-heading-changed", editor = excerpt(editor, 30))
    });
    let list = |longest| {
        words.say(&heading)
            + &lines.iter().map(|line| format!("\n• {}", cut(line, longest))).collect::<String>()
    };
    let fits = |list: &String| overflow(list, room).is_none();
    match list(usize::MAX) {
        _ if lines.is_empty() => (String::new(), false),
        whole if fits(&whole) => (whole, false),
        _ => ((1..=100).rev().map(|share| list(room * share / 100)).find(fits).unwrap_or_default(), true),
    }
}

/// Whether any card, in any language, has room for all of the request's values.
pub fn has_short_values(request: &RequestRow) -> bool {
    request.content.details.fields.is_empty()
        || Language::ALL.into_iter().all(|language| !values(request, Words::new(language), VALUES_SHOWN).1)
}

/// All that people, or a cancelling agent, have written about the request.
pub fn comments(request: &RequestRow) -> Phrase {
    let signed = request.comments().into_iter().map(|by| match request.quorum() {
        // The outcome names the one who decided.
        1 => phrase!("quoted", text = by.text.unwrap_or_default()),
        _ => phrase!("quoted-with-name", name = by.name, text = by.text.unwrap_or_default()),
    });
    lines(request.remark().map(|text| phrase!("quoted", text)).into_iter().chain(signed))
}

fn buttons(request: &RequestRow, code: &str, words: Words) -> Vec<(String, Button)> {
    let button = |label: &str, action| (label.to_owned(), Button { action, code: code.to_owned() });
    if request.content.kind == Kind::Confirmation {
        let labels = [
            (phrase!("approve"), Action::Approve),
            (phrase!("reject"), Action::Reject),
            (phrase!("reject-with-reason"), Action::RejectWithReason),
        ];
        return labels.map(|(label, action)| button(&words.say(label), action)).into();
    }
    request
        .content
        .shown_choices()
        .iter()
        .enumerate()
        .map(|(index, label)| button(label, Action::Choose(index)))
        .collect()
}
