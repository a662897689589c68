//! Slack's blocks. All text is `plain_text` or literal rich text, where `<!channel>` and markup have no effect.

use mcp_core::console::without_nulls;
use mcp_core::text::visible;
use serde_json::{Value, json};

use super::SYNTAX;
use crate::channels::Card;
use crate::channels::body::{Body, Layout};
use crate::channels::button::{Action, Button};
use crate::model::markup::{self, Block, Span};
use crate::model::text::excerpt;
use crate::requests::chat_answers::Addressed;
use crate::requests::values::Entry;
use crate::words::{Words, phrase};

pub const MAX_SECTION: usize = 3000;
pub const LAYOUT: Layout = Layout { part_size: MAX_SECTION, shows_code: true };
/// Of a rich text. Each adds to the size of a message, which has a limit too.
const MAX_ELEMENTS: usize = 40;
const MAX_LABEL: usize = 75;
const MAX_INPUT: usize = 3000;
/// The id of each of a form's inputs, and of the block that takes words.
pub const FIELD: &str = "text";
/// Starts the id of the block of one of a request's fields.
pub const VALUE: &str = "value:";

pub fn message(channel: &str, card: &Card) -> Value {
    let mut blocks = vec![body(&card.body)];
    blocks.extend(card.status.as_deref().map(section));
    blocks.extend(card.omissions(&SYNTAX).iter().map(|omission| section(omission)));
    blocks.extend(card.link.as_ref().map(|link| {
        rich_text(vec![json!({"type": "rich_text_section", "elements": [{"type": "link", "url": link}]})])
    }));
    let edit = card.first_field.as_ref().map(|_| {
        (card.words.t("change-values").to_string(), Button { action: Action::Edit, code: card.code.clone() })
    });
    let write = card.takes_text.then(|| {
        (
            card.words.t("write-an-answer").to_string(),
            Button { action: Action::Write, code: card.code.clone() },
        )
    });
    let buttons: Vec<_> = card
        .buttons
        .iter()
        .chain(&edit)
        .chain(&write)
        .map(|(label, button)| self::button(label, button))
        .collect();
    if !buttons.is_empty() {
        blocks.push(json!({"type": "actions", "elements": buttons}));
    }
    blocks.push(json!({"type": "context", "elements": [plain(&card.footer)]}));
    json!({"channel": channel, "text": escape(&excerpt(&card.title, 400)), "parse": "none", "blocks": blocks})
}

/// Rich text only where it has code or links to show.
fn body(body: &Body) -> Value {
    let (mut parts, mut count, mut has_links) = (Vec::new(), 0, false);
    for Block { text, is_code } in body.blocks() {
        let mut elements = Vec::new();
        for span in if is_code { vec![Span { text, link: None }] } else { markup::spans(text) } {
            // A link that might mislead stays text.
            let is_link = span.link.is_some() && span.disguised_host().is_none();
            elements.push(if is_link {
                json!({"type": "link", "url": span.text})
            } else {
                json!({"type": "text", "text": span.text})
            });
            has_links |= is_link;
        }
        count += elements.len();
        parts.push(json!({"type": if is_code { "rich_text_preformatted" } else { "rich_text_section" }, "elements": elements}));
    }
    if (has_links || !body.code.is_empty()) && count <= MAX_ELEMENTS {
        return rich_text(parts);
    }
    // Slack refuses a section of white space alone.
    section(if body.text.trim().is_empty() { "…" } else { &body.text })
}

fn rich_text(parts: Vec<Value>) -> Value {
    json!({"type": "rich_text", "elements": parts})
}

/// The form that asks for a reason, an answer or values. It carries its chat, which a submission does not name.
pub fn form(about: &Addressed, button: &Button, words: Words) -> Value {
    let (title, label) = match button.action {
        Action::Write => (phrase!("form-answer"), phrase!("your-answer")),
        Action::Edit => (phrase!("approve"), phrase!("comment")),
        _ => (phrase!("reject"), phrase!("your-reason")),
    };
    let (title, label) = (&words.say(title), &words.say(label));
    let input =
        json!({"type": "plain_text_input", "action_id": FIELD, "multiline": true, "max_length": MAX_INPUT});
    let mut blocks = vec![section(&visible(&about.request.content.title))];
    let is_edit = button.action == Action::Edit;
    blocks.extend(about.request.entries().iter().filter(|_| is_edit).map(value_input));
    blocks.push(json!({"type": "input", "block_id": FIELD, "label": plain(label), "element": input, "optional": is_edit}));
    json!({ "type": "modal",
        "title": plain(title),
        "submit": plain(title),
        "private_metadata": json!([about.chat.address, button.to_string()]).to_string(),
        "blocks": blocks,
    })
}

fn value_input(entry: &Entry<'_>) -> Value {
    let (field, typed) = (entry.field, entry.typed());

    let option =
        |(index, option): (usize, &str)| json!({"text": plain(&short_label(index, option)), "value": option});
    let options: Vec<_> = field.choices().into_iter().enumerate().map(option).collect();
    let mut element = match options.is_empty() {
        true => {
            json!({"type": "plain_text_input", "multiline": typed.contains('\n'), "initial_value": entry.value.as_ref().map(|_| &typed)})
        }
        false => {
            json!({"type": "static_select", "initial_option": options.iter().find(|option| option["value"] == typed), "options": options})
        }
    };
    element["action_id"] = FIELD.into();
    json!({"type": "input", "block_id": format!("{VALUE}{}", field.id), "label": plain(&field.name()), "element": without_nulls(element), "optional": !field.required})
}

/// One that has to be cut keeps its number.
fn short_label(index: usize, label: &str) -> String {
    if label.encode_utf16().count() > MAX_LABEL {
        format!("{}. {}", index + 1, excerpt(label, 68))
    } else {
        label.to_owned()
    }
}

/// For the fields that Slack always reads as markup.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

fn button(label: &str, button: &Button) -> Value {
    // The whole label is in the numbered list above.
    let label = match button.action {
        Action::Choose(index) => short_label(index, label),
        _ => label.to_owned(),
    };
    let mut element = json!({"type": "button", "text": plain(&label), "action_id": button.to_string(), "value": button.to_string()});
    match button.action {
        Action::Approve => element["style"] = "primary".into(),
        Action::Reject => element["style"] = "danger".into(),
        _ => {}
    }
    element
}

fn section(text: &str) -> Value {
    // Unless expanded, a long question is folded away above its buttons.
    json!({"type": "section", "text": plain(text), "expand": true})
}

fn plain(text: &str) -> Value {
    json!({"type": "plain_text", "text": text, "emoji": false})
}
