//! A request as one notification.

use mcp_core::console::without_nulls;
use mcp_core::text::visible;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{Ntfy, token};
use crate::channels::button::{Action, Button};
use crate::channels::{card, encoded_word};
use crate::delivery::Message;
use crate::model::text::excerpt;
use crate::model::{Kind, markup};
use crate::requests::chat_answers::reference;
use crate::requests::values::Entry;
use crate::words::{lines, phrase};

/// In UTF-16 units.
const MAX_TITLE: usize = 100;
/// As JSON. Phones' push services carry 4,000 bytes, with the title and the buttons.
const MAX_TEXT_BYTES: usize = 2400;
const MAX_STATUS_BYTES: usize = 900;
/// What an unfolded notification is taken to show. Android cuts the rest, and cannot scroll.
const ROWS_ON_A_PHONE: usize = 10;
const COLUMNS_ON_A_PHONE: usize = 40;

/// ntfy's own numbers.
#[derive(Clone, Copy)]
pub enum Priority {
    Silent = 2,
    Usual = 3,
    High = 4,
}

impl Ntfy {
    pub(super) fn notification(&self, message: &Message, id: &str, priority: Priority) -> Value {
        let (request, words) = (&message.record.row, message.words);
        let title = excerpt(&request.content.title, MAX_TITLE);
        let question = paragraphs([
            Some(message.title()).filter(|whole| *whole != title),
            request.content.message.as_deref().map(without_fences),
            Some(request.content.numbered_choices()),
            Some(words.say(lines(request.entries().iter().map(Entry::line)))),
            Some(message.file_list(60)),
        ]);
        let status = card::status(request, words).unwrap_or_default();
        let has_whole_status =
            json_size(&status) <= MAX_STATUS_BYTES && !card::abridges_comments(request, words);
        let status =
            format!("{}\n{}", start_of(&status, MAX_STATUS_BYTES), card::source(message)).trim().to_owned();
        let shown = start_of(&question, MAX_TEXT_BYTES.saturating_sub(json_size(&status)));
        let is_whole = shown.len() == question.len();
        let has_buttons =
            self.has_answer_buttons && request.is_pending() && request.content.kind == Kind::Confirmation;
        // Nobody approves what they were not shown.
        let shows_all = is_whole
            && has_whole_status
            && rows(&question) + rows(&words.say(card::comments(request))) <= ROWS_ON_A_PHONE
            && request.content.details.attachments.is_empty()
            && request.missing_value().is_none();
        let shown = match is_whole {
            false => format!("{shown}…\n{}", words.t("open-to-read-the-rest")),
            true if has_buttons && !shows_all => format!("{}\n\n{shown}", words.t("open-to-approve")),
            true => shown.into(),
        };
        // A phone shows only the first lines, and those of a settled request must say so.
        let parts = if request.resolved_at.is_some() && request.content.takes_an_answer() {
            [status, shown]
        } else {
            [shown, status]
        };

        let mut actions = Vec::new();
        if has_buttons {
            let buttons = [
                shows_all.then(|| (phrase!("approve"), Action::Approve)),
                Some((phrase!("reject"), Action::Reject)),
            ];
            actions.extend(buttons.into_iter().flatten().map(|(label, action)| {
                let button = Button { action, code: reference(&message.code, request) };
                json!({
                    "action": "http", "label": words.say(label), "method": "POST",
                    "url": format!("{}/{}", self.server, token::answer_topic(message.address())),
                    "body": token::issue(message.address(), &button),
                })
            }));
        }
        without_nulls(json!({
            "topic": message.address(),
            "sequence_id": id,
            "title": encoded_word::protecting(&title).map_or(title, |encoded| encoded.join(" ")),
            "message": paragraphs(parts.map(Some)),
            "priority": priority as u8,
            "click": message.link,
            "actions": Some(actions).filter(|actions| !actions.is_empty()),
        }))
    }
}

fn paragraphs<const N: usize>(texts: [Option<String>; N]) -> String {
    let texts: Vec<_> = texts.into_iter().flatten().filter(|text| !text.is_empty()).collect();
    visible(&texts.join("\n\n")).into_owned()
}

/// They would show as backticks, and take two of the few rows.
fn without_fences(text: &str) -> String {
    markup::blocks(text)
        .iter()
        .map(|block| block.text.trim_matches(['\r', '\n']))
        .collect::<Vec<_>>()
        .join("\n")
}

fn rows(text: &str) -> usize {
    text.lines().map(|line| line.width().div_ceil(COLUMNS_ON_A_PHONE).max(1)).sum()
}

fn json_size(text: &str) -> usize {
    text.chars().map(escaped_size).sum()
}

/// The server writes `<`, `>` and `&` as `\u003c` and the like.
fn escaped_size(character: char) -> usize {
    match character {
        '<' | '>' | '&' => 6,
        '"' | '\\' | '\n' | '\t' => 2,
        other => other.len_utf8(),
    }
}

/// As much of `text` as fits into `bytes` of JSON.
fn start_of(text: &str, bytes: usize) -> &str {
    let mut size = 0;
    let end = text.char_indices().find(|(_, character)| {
        size += escaped_size(*character);
        size > bytes
    });
    &text[..end.map_or(text.len(), |(place, _)| place)]
}
