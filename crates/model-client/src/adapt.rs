//! Changes that a provider has asked for by refusing a request. Each is made once and then remembered, so
//! a refused request is never sent again unchanged.

use std::borrow::Cow;

use crate::{Endpoint, Request, TokenCapField};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adaptation {
    DropTemperature,
    DropVerbosity,
    DropReasoning,
    RenameTokenCap,
    JsonObjectOnly,
    Stream,
}

impl Adaptation {
    const ALL: [Self; 6] = [
        Self::DropTemperature,
        Self::DropVerbosity,
        Self::DropReasoning,
        Self::RenameTokenCap,
        Self::JsonObjectOnly,
        Self::Stream,
    ];

    /// The change that the body of a 400 asks for, if it would change anything.
    pub fn asked_by(refusal: &[u8], endpoint: &Endpoint, request: &Request) -> Option<Self> {
        let refusal = String::from_utf8_lossy(refusal).to_lowercase();
        let says = |word| refusal.contains(word);
        let is_chat = endpoint.format == crate::Format::OpenAiChat;
        Self::ALL.into_iter().find(|adaptation| match adaptation {
            Self::DropTemperature => request.temperature.is_some() && says("temperature"),
            Self::DropVerbosity => request.verbosity.is_some() && says("verbosity") && says("unsupported"),
            // An effort that is merely the wrong one is the user's to mend.
            Self::DropReasoning => {
                request.reasoning_effort.is_some() && says("reasoning") && says("unsupported_parameter")
            }
            Self::RenameTokenCap => {
                is_chat
                    && endpoint.quirks.token_cap_field == TokenCapField::MaxTokens
                    && says("unsupported")
                    && says("max_completion_tokens")
            }
            Self::JsonObjectOnly => {
                is_chat
                    && request.json.is_some()
                    && endpoint.quirks.json_schema
                    && (says("json_schema") || says("response_format"))
            }
            Self::Stream => {
                !request.stream && !endpoint.quirks.stream && says("enable_thinking") && says("stream")
            }
        })
    }

    pub fn apply(self, endpoint: &mut Cow<'_, Endpoint>, request: &mut Cow<'_, Request>) {
        match self {
            Self::DropTemperature => request.to_mut().temperature = None,
            Self::DropVerbosity => request.to_mut().verbosity = None,
            Self::DropReasoning => request.to_mut().reasoning_effort = None,
            Self::RenameTokenCap => {
                endpoint.to_mut().quirks.token_cap_field = TokenCapField::MaxCompletionTokens
            }
            Self::JsonObjectOnly => endpoint.to_mut().quirks.json_schema = false,
            Self::Stream => endpoint.to_mut().quirks.stream = true,
        }
    }
}
