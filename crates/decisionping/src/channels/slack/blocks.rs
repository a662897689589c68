//! Slack's blocks. All text is `plain_text`, where `<!channel>` and markup have no effect.

use mcp_core::text::visible;
use serde_json::{Value, json};

use super::SYNTAX;
use crate::channels::Card;
use crate::channels::button::{Action, Button};
use crate::model::text::excerpt;
use crate::requests::chat_answers::Addressed;

pub const MAX_SECTION: usize = 3000;
const MAX_LABEL: usize = 75;
const MAX_INPUT: usize = 3000;
/// The id of the form's one block, and of the input in it.
pub const FIELD: &str = "text";

pub fn message(channel: &str, card: &Card) -> Value {
    // Slack refuses a section of white space alone.
    let mut blocks = vec![section(if card.text.trim().is_empty() { "…" } else { &card.text })];
    blocks.extend(card.status.as_deref().map(section));
    blocks.extend(card.more_comments(&SYNTAX).as_deref().map(section));
    let write = card
        .takes_text
        .then(|| ("Write an answer…".to_owned(), Button { action: Action::Write, code: card.code.clone() }));
    let buttons: Vec<_> =
        card.buttons.iter().chain(&write).map(|(label, button)| self::button(label, button)).collect();
    if !buttons.is_empty() {
        blocks.push(json!({"type": "actions", "elements": buttons}));
    }
    blocks.push(json!({"type": "context", "elements": [plain(&card.footer)]}));
    json!({"channel": channel, "text": escape(&excerpt(&card.title, 400)), "parse": "none", "blocks": blocks})
}

/// The form that asks for a reason or an answer. It carries its chat, which a submission does not name.
pub fn form(about: &Addressed, button: &Button) -> Value {
    let (title, label) =
        if button.action == Action::Write { ("Answer", "Your answer") } else { ("Reject", "Your reason") };
    let input =
        json!({"type": "plain_text_input", "action_id": FIELD, "multiline": true, "max_length": MAX_INPUT});
    json!({
        "type": "modal",
        "title": plain(title),
        "submit": plain(title),
        "private_metadata": json!([about.chat.address, button.to_string()]).to_string(),
        "blocks": [section(&visible(&about.request.content.title)), {"type": "input", "block_id": FIELD, "label": plain(label), "element": input}],
    })
}

/// For the fields that Slack always reads as markup.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

fn button(label: &str, button: &Button) -> Value {
    // The whole label is in the numbered list above; a cut one keeps its number.
    let label = match button.action {
        Action::Choose(index) if label.encode_utf16().count() > MAX_LABEL => {
            format!("{}. {}", index + 1, excerpt(label, 68))
        }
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
