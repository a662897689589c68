//! Changes that a provider asks for by refusing a parameter that the request can do without.

use std::borrow::Cow;

use serde_json::Value;

use crate::classify::Complaint;
use crate::{Endpoint, Format, Message, Request, TokenCapField, ToolChoice};

#[derive(Debug, PartialEq, Eq)]
pub struct Adaptation {
    /// What a refusal calls the parameter, in lower case.
    names: &'static [&'static str],
    change: Change,
    /// Otherwise it holds for the one model.
    holds_for_server: bool,
}

#[derive(Debug, PartialEq, Eq)]
enum Change {
    /// JSON pointers into the body, where `*` is any item of a list.
    Drop(&'static [&'static str]),
    TokenCap(TokenCapField),
    SchemaInPrompt,
    Stream(bool),
    /// Sets a field of each assistant's message in Chat that lacks it, or of the first call in that.
    StandIn(Lost),
    /// The vendor has not taken its own state back.
    ForgetState,
    ToolChoiceInPrompt,
}

#[derive(Debug, PartialEq, Eq)]
enum Lost {
    Reasoning,
    Signature,
}

const EFFORT: [&str; 5] = [
    "/reasoning_effort",
    "/reasoning",
    "/thinking",
    "/output_config/effort",
    "/generationConfig/thinkingConfig",
];
/// Callers can make up others, which would crowd out real lessons.
const USUAL_EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const JSON_MODE: [&str; 13] = [
    "response_format",
    "json_schema",
    "json_object",
    "text.format",
    "output_config",
    "responsejsonschema",
    "response_json_schema",
    "json mode",
    "structured output",
    "structured outputs",
    "response format",
    "output format",
    "output_format",
];

/// The first that is named and would change the request is made.
#[rustfmt::skip]
const ADAPTATIONS: [Adaptation; 25] = [
    Adaptation { names: &["reasoning_content"], change: Change::StandIn(Lost::Reasoning), holds_for_server: false },
    Adaptation { names: &["reasoning_content"], change: Change::Drop(&["/messages/*/reasoning_content"]), holds_for_server: false },
    Adaptation { names: &["thought_signature", "thought signature"], change: Change::StandIn(Lost::Signature), holds_for_server: false },
    Adaptation { names: &["signature", "encrypted_content", "encrypted content", "reasoning_details", "redacted_thinking"], change: Change::ForgetState, holds_for_server: false },
    Adaptation { names: &["parallel_tool_calls"], change: Change::Drop(&["/parallel_tool_calls"]), holds_for_server: false },
    Adaptation { names: &["tool_choice", "forced tool"], change: Change::ToolChoiceInPrompt, holds_for_server: false },
    Adaptation { names: &["top_p", "topp"], change: Change::Drop(&["/top_p", "/generationConfig/topP"]), holds_for_server: false },
    Adaptation { names: &["presence_penalty", "presencepenalty", "penalty"], change: Change::Drop(&["/presence_penalty", "/generationConfig/presencePenalty"]), holds_for_server: false },
    Adaptation { names: &["frequency_penalty", "frequencypenalty", "penalty"], change: Change::Drop(&["/frequency_penalty", "/generationConfig/frequencyPenalty"]), holds_for_server: false },
    Adaptation { names: &["seed"], change: Change::Drop(&["/seed", "/generationConfig/seed"]), holds_for_server: false },
    Adaptation { names: &["stop", "stop_sequences"], change: Change::Drop(&["/stop", "/stop_sequences", "/generationConfig/stopSequences"]), holds_for_server: false },
    Adaptation { names: &["temperature"], change: Change::Drop(&["/temperature", "/generationConfig/temperature"]), holds_for_server: false },
    Adaptation { names: &["verbosity"], change: Change::Drop(&["/text/verbosity"]), holds_for_server: false },
    Adaptation { names: &["enable_thinking", "only support stream", "stream must be", "non-streaming"], change: Change::Stream(true), holds_for_server: false },
    Adaptation { names: &["reasoning", "thinking", "effort"], change: Change::Drop(&EFFORT), holds_for_server: false },
    Adaptation { names: &["max_completion_tokens"], change: Change::TokenCap(TokenCapField::MaxCompletionTokens), holds_for_server: false },
    Adaptation { names: &["max_completion_tokens"], change: Change::TokenCap(TokenCapField::MaxTokens), holds_for_server: false },
    Adaptation { names: &JSON_MODE, change: Change::SchemaInPrompt, holds_for_server: false },
    Adaptation { names: &JSON_MODE, change: Change::Drop(&["/response_format", "/generationConfig/responseMimeType"]), holds_for_server: false },
    Adaptation { names: &["stream_options", "include_usage"], change: Change::Drop(&["/stream_options"]), holds_for_server: true },
    Adaptation { names: &["stream", "streaming"], change: Change::Stream(false), holds_for_server: false },
    Adaptation { names: &["user_location"], change: Change::Drop(&["/tools/*/user_location"]), holds_for_server: true },
    Adaptation { names: &["include", "action.sources"], change: Change::Drop(&["/include"]), holds_for_server: true },
    Adaptation { names: &["phase"], change: Change::Drop(&["/input/*/phase"]), holds_for_server: true },
    Adaptation { names: &["store"], change: Change::Drop(&["/store"]), holds_for_server: true },
];

/// How a message says that a parameter is not taken.
const REFUSALS: [&str; 14] = [
    "unsupported",
    "not support",
    "n't support",
    "only support",
    "unknown",
    "unrecognized",
    "unrecognised",
    "not permitted",
    "not allowed",
    "unavailable",
    "not available",
    "not enabled",
    "deprecated",
    "not recognized",
];
/// These are also said of a prompt.
const WEAK_REFUSALS: [&str; 6] = ["invalid", "unexpected", "must be", "cannot", "can't", "extra"];
/// A value that is merely the wrong one is the user's to mend.
const WRONG_VALUE: [&str; 7] = [
    "unsupported_value",
    "unsupported value",
    "invalid value",
    "supported values",
    "one of",
    "too large",
    "than",
];

/// An adaptation that later requests get from the start.
#[derive(PartialEq)]
pub struct Lesson {
    base_url: String,
    model: String,
    /// A model that refuses one effort may take another.
    effort: Option<String>,
    pub adaptation: &'static Adaptation,
}

impl Lesson {
    pub fn holds_for(&self, endpoint: &Endpoint, request: &Request) -> bool {
        self.base_url == endpoint.base_url
            && (self.adaptation.holds_for_server || self.model == request.model)
            && (self.effort.is_none() || self.effort == request.reasoning_effort)
    }
}

/// A request, as it is to be sent.
#[derive(Clone)]
pub struct Adapted<'r> {
    pub endpoint: Cow<'r, Endpoint>,
    pub request: Cow<'r, Request>,
    pub made: Vec<&'static Adaptation>,
}

impl<'r> Adapted<'r> {
    pub fn new(endpoint: &'r Endpoint, request: &'r Request) -> Self {
        Self { endpoint: Cow::Borrowed(endpoint), request: Cow::Borrowed(request), made: Vec::new() }
    }

    /// The URL and the body.
    pub fn write(&self) -> (String, Value) {
        let (url, mut body) = crate::formats::write(&self.endpoint, &self.request);
        for adaptation in &self.made {
            match &adaptation.change {
                Change::Drop(pointers) => {
                    pointers.iter().for_each(|pointer| _ = remove(&mut body, &pointer[1..]))
                }
                Change::StandIn(lost) => _ = lost.stand_in(&mut body),
                _ => {}
            }
        }
        (url, body)
    }

    pub fn make(&mut self, adaptation: &'static Adaptation) {
        match adaptation.change {
            Change::Drop(_) | Change::StandIn(_) => {}
            Change::ForgetState => {
                for message in &mut self.request.to_mut().messages {
                    if let Message::Assistant { calls, .. } = message {
                        calls.iter_mut().for_each(|call| call.state = Default::default());
                    }
                }
            }
            Change::ToolChoiceInPrompt => {
                let demand = match &self.request.tools.choice {
                    ToolChoice::Named(name) => format!("Reply by calling the tool {name}."),
                    ToolChoice::Required => "Reply by calling one of the tools.".into(),
                    _ => return,
                };
                let request = self.request.to_mut();
                request.tools.choice = ToolChoice::Auto;
                request.system = Some(
                    request.system.take().map_or(demand.clone(), |system| format!("{system}\n\n{demand}")),
                );
            }
            Change::TokenCap(field) => self.endpoint.to_mut().quirks.token_cap_field = field,
            Change::SchemaInPrompt => self.endpoint.to_mut().quirks.json_schema = false,
            Change::Stream(streams) => {
                self.endpoint.to_mut().quirks.stream = streams;
                self.request.to_mut().stream = streams;
            }
        }
        self.made.push(adaptation);
    }

    /// The settings of `asked` that `sent` lacks.
    pub fn ignored(&self, asked: &Request, sent: &Value) -> Vec<&'static str> {
        let mut ignored = crate::formats::ignored(self.endpoint.format, asked, sent);
        ignored.extend((asked.tools.choice != self.request.tools.choice).then_some("tool_choice"));
        ignored
    }

    /// The change that a refusal of `sent` asks for, if there is one that has not been made.
    pub fn asked_for(&self, complaint: &Complaint, mut sent: Value) -> Option<&'static Adaptation> {
        let (parameters, message) = (complaint.parameters(), complaint.message.to_lowercase());
        let wording = format!("{} {message}", complaint.codes());
        let prompt = self.prompt();
        let is_refused = |name: &&str, change: &Change| {
            // These complaints have no usual words, and acting on one gives up nothing that was asked for.
            if matches!(change, Change::StandIn(_) | Change::ForgetState) {
                return has_word(&parameters, name) || has_word(&message, name);
            }
            if !parameters.is_empty() {
                let names_the_other_cap =
                    matches!(change, Change::TokenCap(_)) && parameters.contains("max_tokens");
                return has_word(&parameters, name) || (names_the_other_cap && has_word(&message, name));
            }
            if !prompt.contains(name) {
                return has_word(&message, name)
                    && REFUSALS.iter().chain(&WEAK_REFUSALS).any(|refusal| message.contains(refusal));
            }
            // Errors quote the prompt, so words that it could have supplied are not the provider's.
            let guards_money_or_privacy = matches!(change, Change::TokenCap(_) | Change::Drop(["/store"]));
            let is_own = |refusal: &&str| message.contains(refusal) && !prompt.contains(refusal);
            !guards_money_or_privacy
                && has_word(&message, name)
                && REFUSALS.iter().any(is_own)
                && !is_quoted(name, &message, &prompt)
        };
        let is_wrong_value = WRONG_VALUE.iter().any(|phrase| wording.contains(phrase));
        ADAPTATIONS.iter().find(|adaptation| {
            let is_undoing = self.made.iter().any(|made| {
                *made == *adaptation
                    || matches!(
                        (&made.change, &adaptation.change),
                        (Change::TokenCap(_), Change::TokenCap(_)) | (Change::Stream(_), Change::Stream(_))
                    )
            });
            !is_undoing
                && adaptation.names.iter().any(|name| is_refused(name, &adaptation.change))
                && self.would_change(&adaptation.change, &mut sent, is_wrong_value)
        })
    }

    /// A refusal that names nothing may still be of a schema that the caller can do without. Returns whether
    /// there was one.
    pub fn drop_optional_schema(&mut self) -> bool {
        if self.request.json.as_ref().is_some_and(|json| json.is_foreign) {
            return std::mem::take(&mut self.endpoint.to_mut().quirks.json_schema);
        }
        let is_optional = self.request.json.as_ref().is_some_and(|json| !json.is_checked());
        let prompt = self.prompt();
        is_optional
            && !JSON_MODE.iter().any(|name| prompt.contains(name))
            && self.request.to_mut().json.take().is_some()
    }

    /// None if the refusal may have been an echo of the prompt, or was of this request's own state, schema or
    /// settings.
    pub fn lesson(&self, adaptation: &'static Adaptation) -> Option<Lesson> {
        let prompt = self.prompt();
        let effort =
            self.request.reasoning_effort.as_deref().filter(|_| adaptation.change == Change::Drop(&EFFORT));
        let is_of_schema =
            adaptation.names == JSON_MODE && self.request.json.as_ref().is_some_and(|json| json.is_foreign);
        let is_its_own = match adaptation.change {
            Change::ForgetState | Change::ToolChoiceInPrompt => true,
            // Every model that takes a temperature takes one up to 1.
            Change::Drop(["/temperature", ..]) => self.request.temperature > Some(1.0),
            Change::Drop(["/top_p" | "/presence_penalty" | "/frequency_penalty" | "/seed" | "/stop", ..]) => {
                true
            }
            // Some take an effort or tools, and not both.
            _ => effort.is_some_and(|effort| {
                !self.request.tools.functions.is_empty() || !USUAL_EFFORTS.contains(&effort)
            }),
        };
        let is_echo = adaptation.names.iter().any(|name| has_word(&prompt, name));
        (!is_its_own && !is_of_schema && !is_echo).then(|| Lesson {
            base_url: self.endpoint.base_url.clone(),
            model: self.request.model.clone(),
            effort: effort.map(Into::into),
            adaptation,
        })
    }

    /// What a caller wrote, in lower case. Not its tools, which name all sorts of things: they are never dropped, so
    /// a refusal of one cannot be mended by mistake.
    fn prompt(&self) -> String {
        let messages = self.request.conversation();
        let texts =
            self.request.system.as_deref().into_iter().chain(messages.iter().flat_map(Message::texts));
        let schema =
            self.request.json.iter().filter(|json| json.is_foreign).map(|json| json.schema.to_string());
        texts.map(str::to_owned).chain(schema).map(|text| text.to_lowercase() + "\n").collect()
    }

    fn would_change(&self, change: &Change, sent: &mut Value, is_wrong_value: bool) -> bool {
        let quirks = &self.endpoint.quirks;
        match change {
            Change::Drop(pointers)
                if *pointers == EFFORT && (is_wrong_value || self.request.reasoning_effort.is_none()) =>
            {
                false
            }
            // Asking the vendor to keep the exchange is no option: a follow-up rests on it.
            Change::Drop(["/store"]) if self.request.store => false,
            Change::Drop(pointers) => pointers.iter().any(|pointer| remove(sent, &pointer[1..])),
            Change::TokenCap(field) => {
                self.endpoint.format == Format::OpenAiChat
                    && quirks.token_cap_field != *field
                    && !is_wrong_value
            }
            Change::StandIn(lost) => self.endpoint.format == Format::OpenAiChat && lost.stand_in(sent),
            Change::ForgetState => {
                self.request.messages.iter().flat_map(Message::calls).any(|call| call.state.size() > 0)
            }
            Change::ToolChoiceInPrompt => self.request.tools.choice.is_forced(),
            Change::SchemaInPrompt => self.request.json.is_some() && quirks.json_schema,
            Change::Stream(streams) => (self.request.stream || quirks.stream) != *streams,
        }
    }
}

impl Lost {
    /// Returns whether any was missing.
    fn stand_in(&self, body: &mut Value) -> bool {
        let messages = body.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten();
        let mut was_missing = false;
        for message in messages.filter(|message| message["role"] == "assistant") {
            let (place, stand_in) = match self {
                Self::Reasoning => (&mut message["reasoning_content"], " ".into()),
                Self::Signature if message["tool_calls"].is_array() => (
                    &mut message["tool_calls"][0]["extra_content"],
                    serde_json::json!({"google": {"thought_signature": crate::formats::NO_SIGNATURE}}),
                ),
                Self::Signature => continue,
            };
            if place.is_null() {
                (*place, was_missing) = (stand_in, true);
            }
        }
        was_missing
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphabetic)
            && !text[at + word.len()..].starts_with(char::is_alphabetic)
    })
}

/// Whether the words around each mention of `name` in `message` are the prompt's.
fn is_quoted(name: &str, message: &str, prompt: &str) -> bool {
    const CONTEXT: usize = 6;
    message.match_indices(name).take(20).all(|(start, _)| {
        let end = start + name.len();
        let with_before = &message[message.floor_char_boundary(start.saturating_sub(CONTEXT))..end];
        let with_after = &message[start..message.ceil_char_boundary(end + CONTEXT)];
        [with_before, with_after].iter().any(|words| words.len() > name.len() && prompt.contains(words))
    })
}

/// Removes what is at a path, and any object that this empties. Returns whether anything was there.
fn remove(value: &mut Value, path: &str) -> bool {
    match (path.split_once('/'), value) {
        (Some(("*", rest)), Value::Array(items)) => {
            items.iter_mut().map(|item| remove(item, rest)).filter(|found| *found).count() > 0
        }
        (Some((key, rest)), Value::Object(fields)) => {
            let found = fields.get_mut(key).is_some_and(|inner| remove(inner, rest));
            fields
                .retain(|name, inner| name != key || inner.as_object().is_none_or(|inner| !inner.is_empty()));
            found
        }
        (None, Value::Object(fields)) => fields.shift_remove(path).is_some(),
        _ => false,
    }
}
