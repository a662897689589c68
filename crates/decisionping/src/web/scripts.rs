//! The scripts of the inbox and of a request's page, and what they say.

use crate::words::{Messages, phrase};
use web_ui::Page;

pub const FILES: [(&str, &str); 6] = [
    ("values.js", include_str!("../../assets/values.js")),
    ("viewer.js", include_str!("../../assets/viewer.js")),
    ("inbox.js", include_str!("../../assets/inbox.js")),
    ("card.js", include_str!("../../assets/card.js")),
    ("drafts.js", include_str!("../../assets/drafts.js")),
    ("live.js", include_str!("../../assets/live.js")),
];

pub fn add_to(page: Page) -> Page {
    page.script("inbox.js").script_words::<Messages>([
        phrase!("script-no-longer-visible"),
        phrase!("script-text-not-sent"),
        phrase!("script-pressed-too-soon"),
        phrase!("script-value-changed"),
        phrase!("script-sending"),
        phrase!("script-signed-out-not-sent"),
        phrase!("script-no-reply"),
        phrase!("script-too-late"),
        phrase!("script-discard"),
        phrase!("your-unsent-text"),
        phrase!("script-signed-out"),
        phrase!("script-connection-lost"),
        phrase!("sign-in"),
        phrase!("script-loading"),
        phrase!("script-not-loaded"),
        phrase!("script-not-sent", cause = "{cause}"),
    ])
}
