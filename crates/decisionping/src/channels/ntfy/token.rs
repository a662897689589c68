//! What a button posts, and where. Both follow from the person's topic, which is the only secret.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::channels::button::Button;
use crate::directory::tokens::{hash, random_text};
use crate::model::attachment::hex;

/// It tells nothing of the topic, so the server can let anyone write to it.
pub fn answer_topic(topic: &str) -> String {
    format!("mcpd-answers-{:.32}", hash(&format!("answers:{topic}")))
}

/// Each is new, so that a notification which is shown again has buttons that have not been used.
pub fn issue(topic: &str, button: &Button) -> String {
    let claim = format!("{button}.{}", random_text(8));
    format!("{claim}.{}", signature(topic, &claim).unwrap_or_default())
}

/// The button, if `token` was issued for `topic`.
pub fn verify(topic: &str, token: &str) -> Option<Button> {
    let (claim, given) = token.rsplit_once('.')?;
    // Comparing hashes takes the same time wherever the two differ.
    (hash(given) == hash(&signature(topic, claim)?)).then_some(())?;
    Button::parse(claim.rsplit_once('.')?.0)
}

fn signature(topic: &str, claim: &str) -> Option<String> {
    let mac = Hmac::<Sha256>::new_from_slice(topic.as_bytes()).ok()?.chain_update(claim);
    Some(hex(&mac.finalize().into_bytes()[..16]))
}
