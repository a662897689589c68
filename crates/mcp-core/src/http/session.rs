//! The `Mcp-Session-Id` of the handshake era. The server keeps nothing: the tag itself says what was agreed.

use axum::http::{HeaderName, HeaderValue};
use serde_json::Value;
use url::form_urlencoded;
use uuid::Uuid;

use crate::rpc;

pub const HEADER: HeaderName = HeaderName::from_static("mcp-session-id");

/// What a client said of itself at `initialize`. It is that client's claim, and grants nothing.
pub struct Session {
    pub version: Option<String>,
    pub client: Option<String>,
}

impl Session {
    pub fn opened_by(initialize: &Value) -> Self {
        let params = &initialize["params"];
        let is_a_date = |version: &&str| version.len() == rpc::LAST_VERSION_WITH_BATCHES.len();
        Self {
            version: params["protocolVersion"].as_str().filter(is_a_date).map(Into::into),
            client: params["clientInfo"]["name"].as_str().and_then(rpc::client_name),
        }
    }

    pub fn read(tag: &HeaderValue) -> Self {
        let field = |name| {
            form_urlencoded::parse(tag.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
        };
        Self { version: field("version"), client: field("client") }
    }

    /// A tag that no other session has, so that a cancellation finds its own client's call.
    pub fn new_tag(&self) -> Option<HeaderValue> {
        let mut tag = form_urlencoded::Serializer::new(Uuid::new_v4().to_string());
        tag.extend_pairs(self.version.iter().map(|version| ("version", version)));
        tag.extend_pairs(self.client.iter().map(|client| ("client", client)));
        tag.finish().parse().ok()
    }
}
