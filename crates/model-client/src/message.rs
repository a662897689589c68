//! A conversation with images and tool calls in it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Role, ToolCall, Turn};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub enum Message {
    User(Vec<Part>),
    Assistant {
        text: String,
        calls: Vec<ToolCall>,
    },
    /// The result of one of the calls of the last assistant's message. Each call needs one.
    Tool {
        call_id: String,
        parts: Vec<Part>,
    },
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub enum Part {
    Text(String),
    Image(Image),
}

/// A `data:` URL in base64, or an address that the vendor fetches. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Image {
    pub url: Arc<str>,
    /// For the OpenAI formats: `low`, `high` and so on.
    pub detail: Option<String>,
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User(vec![Part::Text(text.into())])
    }

    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant { text: text.into(), calls: Vec::new() }
    }

    /// Empty for an assistant's.
    pub fn parts(&self) -> &[Part] {
        match self {
            Self::User(parts) | Self::Tool { parts, .. } => parts,
            Self::Assistant { .. } => &[],
        }
    }

    pub fn calls(&self) -> &[ToolCall] {
        if let Self::Assistant { calls, .. } = self { calls } else { &[] }
    }

    /// All its words, the arguments of calls among them.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let own = if let Self::Assistant { text, .. } = self { Some(text.as_str()) } else { None };
        let arguments = self.calls().iter().map(|call| call.arguments.as_str());
        own.into_iter().chain(arguments).chain(self.parts().iter().filter_map(Part::text))
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.parts().iter().filter_map(Part::image)
    }
}

impl From<&Turn> for Message {
    fn from(turn: &Turn) -> Self {
        match turn.role {
            Role::User => Self::user(&turn.text),
            Role::Assistant => Self::assistant(&turn.text),
        }
    }
}

impl Part {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn image(&self) -> Option<&Image> {
        if let Self::Image(image) = self { Some(image) } else { None }
    }

    /// The text parts, one to a line.
    pub fn joined(parts: &[Self]) -> String {
        parts.iter().filter_map(Self::text).collect::<Vec<_>>().join("\n")
    }
}

impl Image {
    pub fn at(url: impl Into<Arc<str>>) -> Self {
        Self { url: url.into(), detail: None }
    }

    /// The media type and the base64, if it is a `data:` URL.
    pub fn data(&self) -> Option<(&str, &str)> {
        self.url.strip_prefix("data:")?.split_once(";base64,")
    }
}
