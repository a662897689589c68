//! Builds a completion from a reply's bytes, plain or streamed, with the same rules for every format.

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::classify::Complaint;
use crate::finish::Finish;
use crate::markers::Markers;
use crate::reasoning::LeadingThought;
use crate::sse::{self, Splitter};
use crate::{Completion, Endpoint, Error, ErrorKind, Event, Request, Usage, body, formats};

const MAX_TEXT_BYTES: usize = 2 << 20;
const MAX_CALLS: usize = 256;
/// Events wrap each few characters in a few hundred bytes.
const MAX_STREAM_BYTES: usize = 64 << 20;

pub type Listener<'a> = dyn FnMut(Event<'_>) + Send + 'a;

/// What the format modules fill in.
pub struct Reply<'a> {
    pub completion: Completion,
    pub finish: Option<Finish>,
    /// Nothing more will come, even if the connection stays open.
    pub ended: bool,
    pub refusal: String,
    /// Counts that a later event completes.
    pub early_usage: Option<Usage>,
    /// The text now streaming is commentary, not answer.
    pub in_commentary: bool,
    /// The turn in the format's own shape, which is sent back with the results of its calls.
    pub items: Vec<Value>,
    /// Chat's `index` of each call.
    pub call_indexes: Vec<Option<u64>>,
    /// The id of a background response.
    background: Option<String>,
    pub request: &'a Request,
    pub endpoint: &'a Endpoint,
    pub listener: &'a mut Listener<'a>,
    thought: LeadingThought,
    markers: Markers,
}

impl Reply<'_> {
    pub fn text(&mut self, piece: &Value) {
        let answer = self.markers.push(self.thought.push(piece.as_str().unwrap_or_default()));
        self.append(&answer);
    }

    /// Forgets what was held back, before the whole text is given again.
    pub fn restart_text(&mut self) {
        self.thought = LeadingThought::new(self.endpoint.quirks.separate_thinking);
        self.forget_open_marker();
    }

    pub fn forget_open_marker(&mut self) {
        self.markers.flush();
    }

    /// The text is whole, so what looked like the start of a marker is text.
    pub fn release_open_marker(&mut self) {
        let held = self.markers.flush();
        self.append(&held);
    }

    pub fn note_background(&mut self, response: &Value) {
        // It becomes part of a URL.
        let is_plain =
            |id: &&str| !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if let Some(id) = response["id"].as_str().filter(is_plain)
            && self.request.background
            && self.background.is_none()
        {
            (self.listener)(Event::Accepted(id));
            self.background = Some(id.into());
        }
    }

    /// A clean stop that follows a fault does not undo it.
    pub fn finish_with(&mut self, finish: Option<Finish>) {
        self.finish = self.finish.take().max(finish);
    }

    /// An error inside a 200.
    pub fn error(&self, body: &Value) -> Error {
        Complaint::new(body.clone()).into_error(None, &HeaderMap::new(), self.endpoint)
    }

    fn append(&mut self, answer: &str) {
        if !answer.is_empty() {
            self.completion.text += answer;
            (self.listener)(Event::Text(answer));
        }
    }
}

pub struct Reader<'a> {
    reply: Reply<'a>,
    /// What the reply's state is bound to.
    pub prefix: Option<u64>,
    /// None for a plain JSON reply, which is collected in `body`, and until the first bytes say which it is.
    events: Option<Splitter>,
    body: Vec<u8>,
    received: usize,
    /// All that the provider sent was an error, so the model never began.
    is_only_an_error: bool,
    has_begun: bool,
    /// Of the last event that was read.
    pub sequence_number: Option<u64>,
}

impl<'a> Reader<'a> {
    pub fn new(endpoint: &'a Endpoint, request: &'a Request, listener: &'a mut Listener<'a>) -> Self {
        let reply = Reply {
            completion: Completion::default(),
            finish: None,
            ended: false,
            refusal: String::new(),
            early_usage: None,
            in_commentary: false,
            items: Vec::new(),
            call_indexes: Vec::new(),
            background: None,
            request,
            endpoint,
            listener,
            thought: LeadingThought::new(endpoint.quirks.separate_thinking),
            markers: Markers::default(),
        };
        Self {
            reply,
            prefix: None,
            events: None,
            body: Vec::new(),
            received: 0,
            is_only_an_error: false,
            has_begun: false,
            sequence_number: None,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.reply.ended
    }

    /// The text is whole, though its usage may be still to come.
    pub fn has_finished(&self) -> bool {
        self.reply.finish.is_some()
    }

    /// Until the reply shows what it is, this is what was asked for. Servers answer either way.
    pub fn is_stream(&self) -> bool {
        let was_asked = self.reply.request.stream || self.reply.endpoint.quirks.stream;
        self.events.is_some() || (was_asked && self.body.trim_ascii_start().len() < sse::LONGEST_START)
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.received += bytes.len();
        let payloads = match &mut self.events {
            Some(events) => events.push(bytes),
            None => {
                self.body.extend_from_slice(if self.body.is_empty() {
                    bytes.trim_ascii_start()
                } else {
                    bytes
                });
                match sse::starts_stream(&self.body) {
                    true => self.events.insert(Splitter::default()).push(&std::mem::take(&mut self.body)),
                    false => Vec::new(),
                }
            }
        };
        payloads.iter().try_for_each(|payload| self.event(payload))?;
        let calls = &self.reply.completion.tool_calls;
        if self.received > MAX_STREAM_BYTES
            || self.body.len().max(self.reply.completion.text.len()) > MAX_TEXT_BYTES
            || calls.len() > MAX_CALLS
            || calls.iter().map(|call| call.arguments.len()).sum::<usize>() > MAX_TEXT_BYTES
        {
            return Err(Error::new(ErrorKind::Unknown, "The provider's reply is over the limit of 2 MiB."));
        }
        Ok(())
    }

    /// The id of a background response that has begun and has not ended.
    pub fn unfinished_response(&self) -> Option<String> {
        self.reply.background.clone().filter(|_| !self.has_ended() && !self.has_finished())
    }

    /// Reads what is left of one connection's bytes, so that another's can follow.
    pub fn end_connection(&mut self, read: Result<(), Error>) -> Result<(), Error> {
        let read = read.and_then(|()| self.read_rest());
        self.events = Some(Splitter::default());
        self.body.clear();
        read
    }

    /// `read` is how reading went. A stream that broke after its finish marker still counts.
    pub fn finish(mut self, read: Result<(), Error>) -> Result<Completion, Error> {
        let broke_late = |error: &Error| {
            matches!(error.kind, ErrorKind::Network | ErrorKind::Timeout)
                && (self.has_finished() || body::parse(&self.body).is_some())
        };
        let outcome = match read {
            Err(error) if !broke_late(&error) => Err(error),
            _ => self.read_rest().and_then(|()| self.conclude()),
        };
        let mut completion = self.reply.completion;
        // Servers that do not count send zeros, which must not pass for a free call.
        let has_text = !completion.text.is_empty() || !completion.tool_calls.is_empty();
        completion.usage.take_if(|usage| usage.input_tokens == 0 || (usage.output_tokens == 0 && has_text));
        // Chat's search models report no count, but bill for the search that their citations show.
        if let Some(usage) =
            completion.usage.as_mut().filter(|_| self.reply.endpoint.format == crate::Format::OpenAiChat)
        {
            usage.searches = usage.searches.max(completion.searched.into());
        }
        let Err(mut error) = outcome else { return Ok(completion) };
        completion.tool_calls.clear();
        error.interrupted |= !self.is_only_an_error;
        // Counts from before the end are too low.
        error.usage = completion.usage.filter(|_| self.reply.finish.is_some());
        Err(error.with_partial(completion))
    }

    fn event(&mut self, payload: &[u8]) -> Result<(), Error> {
        if self.reply.ended {
            return Ok(());
        }
        if payload == b"[DONE]" {
            self.reply.ended = true;
            if self.reply.endpoint.format == crate::Format::OpenAiChat {
                self.reply.finish_with(Some(Finish::Done));
            }
            return Ok(());
        }
        self.read(&self.parse(payload)?, true)
    }

    pub fn read(&mut self, json: &Value, is_event: bool) -> Result<(), Error> {
        // Keep-alive events are numbered apart from the others.
        if let Some(number) = json["sequence_number"].as_u64().filter(|_| json["type"] != "keepalive") {
            let is_repeated = self.sequence_number.is_some_and(|last| number <= last);
            if is_repeated && self.reply.background.is_some() {
                return Ok(());
            }
            self.sequence_number = Some(number);
        }
        if formats::is_error(json) {
            let has_output = ["usage", "usageMetadata", "choices"].iter().any(|key| !json[key].is_null());
            self.is_only_an_error = !self.has_begun && !has_output;
            return Err(self.reply.error(json));
        }
        self.has_begun |= json["type"] != "ping";
        formats::read(json, is_event, &mut self.reply)
    }

    fn parse(&self, bytes: &[u8]) -> Result<Value, Error> {
        body::parse(bytes).ok_or_else(|| {
            let ours = match bytes.starts_with(b"<") {
                true => "The provider answered 200 with a web page (check that the base URL is whole, with any /v1)",
                false => "The provider answered 200, but not with JSON",
            };
            Error::quoting(ErrorKind::Unknown, ours, str::from_utf8(bytes).unwrap_or("(not text)"), self.reply.endpoint)
        })
    }

    fn read_rest(&mut self) -> Result<(), Error> {
        match self.events.as_mut().map(Splitter::finish) {
            None if self.is_stream() && body::parse(&self.body).is_none() => Err(ended_early()),
            // Gemini streams as one list where a gateway has dropped `alt=sse`.
            None => match self.parse(&self.body)? {
                Value::Array(events) => events.iter().try_for_each(|event| self.read(event, true)),
                whole => self.read(&whole, false),
            },
            // A last event that is not whole was cut off, and says nothing.
            Some(Some(rest)) if rest == b"[DONE]" || body::parse(&rest).is_some() => self.event(&rest),
            Some(_) => Ok(()),
        }
    }

    fn conclude(&mut self) -> Result<(), Error> {
        let reply = &mut self.reply;
        let request = reply.request;
        let held = reply.thought.flush();
        reply.append(&held);
        reply.release_open_marker();
        let completion = &mut reply.completion;
        if let Some(answer) =
            reply.thought.after_unopened(&completion.text, request).filter(|_| !request.text_is_final)
        {
            completion.text = answer.to_owned();
            completion.citations.iter_mut().for_each(|citation| citation.span = None);
        }
        if let Some(block) = reply.thought.unclosed().filter(|_| reply.finish == Some(Finish::Done)) {
            completion.text = block;
            return Err(Error::new(
                ErrorKind::Incomplete,
                "The reply opens a block of reasoning, and never closes it.",
            ));
        }
        let fail = |kind, ours: &str, said: &str| Err(Error::quoting(kind, ours, said, reply.endpoint));
        let has_calls = !completion.tool_calls.is_empty();
        let is_of_no_use_if_cut = completion.text.trim().is_empty() || request.json.is_some() || has_calls;
        match &reply.finish {
            _ if !reply.refusal.is_empty() => {
                return fail(ErrorKind::ContentBlocked, "The model refused", &reply.refusal);
            }
            Some(Finish::Refused(word)) => {
                return fail(ErrorKind::ContentBlocked, "The provider blocked the reply", word);
            }
            Some(Finish::Failed(word)) => {
                return fail(ErrorKind::ProviderUnavailable, "The provider gave up", word);
            }
            None if self.events.is_some() => return Err(ended_early()),
            None => {
                return fail(
                    ErrorKind::Unknown,
                    "The provider's reply holds no answer",
                    &String::from_utf8_lossy(&self.body),
                );
            }
            Some(Finish::TokenLimit) if is_of_no_use_if_cut => {
                return Err(Error::new(
                    ErrorKind::Incomplete,
                    "The token limit was reached before there was an answer.",
                ));
            }
            Some(Finish::CutShort(word)) if is_of_no_use_if_cut => {
                return fail(ErrorKind::Incomplete, "The provider stopped before there was an answer", word);
            }
            Some(finish @ (Finish::CutShort(word) | Finish::Unknown(word))) => {
                completion.truncated = matches!(finish, Finish::CutShort(_));
                completion.unusual_finish = Some(crate::error::redact(word, reply.endpoint));
            }
            Some(Finish::TokenLimit) => completion.truncated = true,
            Some(Finish::Done) => {}
        }
        if has_calls {
            return self.conclude_calls();
        }
        if let Some(json) = &request.json {
            let invalid = || Error::new(ErrorKind::Unknown, "The reply is not JSON of the requested shape.");
            completion.text = json.validate(&completion.text).ok_or_else(invalid)?.to_owned();
        }
        Ok(())
    }

    fn conclude_calls(&mut self) -> Result<(), Error> {
        let Reply { completion, items, endpoint, request, .. } = &mut self.reply;
        for call in &mut completion.tool_calls {
            if call.name.is_empty() {
                return Err(Error::new(ErrorKind::Unknown, "The reply calls a tool, and does not name it."));
            }
            if ["", "null"].contains(&call.arguments.trim()) {
                call.arguments = "{}".into();
            }
        }
        crate::tools::adopt(
            &mut completion.tool_calls,
            std::mem::take(items),
            self.prefix,
            endpoint,
            &request.model,
        );
        Ok(())
    }
}

fn ended_early() -> Error {
    Error::new(ErrorKind::Incomplete, "The stream ended before the reply did.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use testkit::models::{Answer, Wire};

    use super::*;
    use crate::Format;

    const FORMATS: [(Format, Wire); 4] = [
        (Format::OpenAiChat, Wire::Chat),
        (Format::OpenAiResponses, Wire::Responses),
        (Format::Anthropic, Wire::Anthropic),
        (Format::Gemini, Wire::Gemini),
    ];

    fn read(format: Format, bytes: &[u8], piece: usize) -> (Result<Completion, Error>, String) {
        let (endpoint, request, mut heard) =
            (Endpoint::new(format, "", None), Request { stream: true, ..Request::default() }, String::new());
        let mut listener = |event: Event<'_>| heard += if let Event::Text(text) = event { text } else { "" };
        let mut reader = Reader::new(&endpoint, &request, &mut listener);
        let pushed = bytes.chunks(piece).try_for_each(|chunk| reader.push(chunk));
        (reader.finish(pushed), heard)
    }

    proptest! {
        #![proptest_config(testkit::seeded(6))]

        #[test]
        fn a_stream_split_or_cut_anywhere_gives_the_whole_text_or_an_error(
            text in "[a中😀][a中😀\"\n ]{0,8}",
            thinks: bool,
            crlf: bool,
            piece in 1..9usize,
        ) {
            for (format, wire) in FORMATS {
                let said = if thinks { format!("<think>h</think>\n{text}\u{e200}cite\u{e202}turn0search1\u{e201}") } else { text.clone() };
                let stream = wire.events(&Answer::new(&said)).concat().replace('\n', if crlf { "\r\n" } else { "\n" });
                let (whole, heard) = read(format, stream.as_bytes(), piece);
                prop_assert_eq!((whole.unwrap().text, heard), (text.clone(), text.clone()));
                for cut in 0..stream.len() {
                    match read(format, &stream.as_bytes()[..cut], 4096).0 {
                        Ok(completion) => prop_assert_eq!(&completion.text, &text),
                        Err(error) => prop_assert!(error.kind == ErrorKind::Incomplete && error.usage.is_none(), "{error:?}"),
                    }
                }
            }
        }
    }
}
