//! Builds a completion from a reply's bytes, plain or streamed, with the same rules for every format.

use serde_json::Value;

use crate::error::redact;
use crate::reasoning::LeadingThought;
use crate::sse::Splitter;
use crate::{Completion, Endpoint, Error, ErrorKind, Event, Request, Usage, formats};

const MAX_TEXT_BYTES: usize = 2 << 20;
/// Events wrap each few characters in a few hundred bytes.
const MAX_STREAM_BYTES: usize = 64 << 20;

pub type Listener<'a> = dyn FnMut(Event<'_>) + Send + 'a;

/// How the model said that it ended.
pub enum Finish {
    Done,
    CutShort,
    Refused(String),
    Failed(String),
}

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
    pub endpoint: &'a Endpoint,
    pub listener: &'a mut Listener<'a>,
    thought: LeadingThought,
}

impl Reply<'_> {
    pub fn text(&mut self, piece: &Value) {
        let answer = self.thought.push(piece.as_str().unwrap_or_default());
        self.append(&answer);
    }

    /// Forgets what was held back, before the whole text is given again.
    pub fn restart_text(&mut self) {
        self.thought = LeadingThought::new(self.endpoint.quirks.separate_thinking);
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
    request: &'a Request,
    /// None for a plain JSON reply, which is collected in `body`.
    events: Option<Splitter>,
    body: Vec<u8>,
    received: usize,
}

impl<'a> Reader<'a> {
    pub fn new(
        endpoint: &'a Endpoint,
        request: &'a Request,
        is_stream: bool,
        listener: &'a mut Listener<'a>,
    ) -> Self {
        let reply = Reply {
            completion: Completion::default(),
            finish: None,
            ended: false,
            refusal: String::new(),
            early_usage: None,
            in_commentary: false,
            endpoint,
            listener,
            thought: LeadingThought::new(endpoint.quirks.separate_thinking),
        };
        Self { reply, request, events: is_stream.then(Splitter::default), body: Vec::new(), received: 0 }
    }

    pub fn has_ended(&self) -> bool {
        self.reply.ended
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.received += bytes.len();
        match &mut self.events {
            None => self.body.extend_from_slice(bytes),
            Some(events) => events.push(bytes).iter().try_for_each(|payload| self.event(payload))?,
        }
        if self.received > MAX_STREAM_BYTES
            || self.body.len().max(self.reply.completion.text.len()) > MAX_TEXT_BYTES
        {
            return Err(Error::new(ErrorKind::Unknown, "The provider's reply is over the limit of 2 MiB."));
        }
        Ok(())
    }

    /// `read` is how reading went. A stream that broke after its finish marker still counts.
    pub fn finish(mut self, read: Result<(), Error>) -> Result<Completion, Error> {
        let broke_late = |error: &Error| {
            matches!(error.kind, ErrorKind::Network | ErrorKind::Timeout) && self.reply.finish.is_some()
        };
        let outcome = match read {
            Err(error) if !broke_late(&error) => Err(error),
            _ => self.read_rest().and_then(|()| self.conclude()),
        };
        // Servers that do not count send zeros, which must not pass for a free call.
        self.reply.completion.usage.take_if(|usage| usage.input_tokens == 0 && usage.output_tokens == 0);
        let Completion { usage, text, .. } = &self.reply.completion;
        match outcome {
            Ok(()) => Ok(self.reply.completion),
            Err(error) => {
                // An error in place of a reply was not billed; a reply that broke off may have been.
                let interrupted =
                    error.interrupted || !text.is_empty() || error.kind == ErrorKind::Incomplete;
                let usage = usage.filter(|_| self.reply.finish.is_some());
                Err(Error { usage, interrupted, partial_text: text.as_str().into(), ..error })
            }
        }
    }

    fn event(&mut self, payload: &[u8]) -> Result<(), Error> {
        if self.reply.ended {
            return Ok(());
        }
        if payload == b"[DONE]" {
            self.reply.ended = true;
            if self.reply.endpoint.format == crate::Format::OpenAiChat {
                self.reply.finish.get_or_insert(Finish::Done);
            }
            return Ok(());
        }
        formats::read(&self.parse(payload)?, true, &mut self.reply)
    }

    fn parse(&self, bytes: &[u8]) -> Result<Value, Error> {
        serde_json::from_slice(bytes).map_err(|_| {
            let excerpt = redact(&String::from_utf8_lossy(bytes), self.reply.endpoint);
            Error::new(ErrorKind::Unknown, format!("The provider answered 200, but not with JSON: {excerpt}"))
        })
    }

    fn read_rest(&mut self) -> Result<(), Error> {
        match self.events.as_mut().map(Splitter::finish) {
            None => formats::read(&self.parse(&self.body)?, false, &mut self.reply),
            // A last event that is not whole was cut off, and says nothing.
            Some(Some(rest)) if rest == b"[DONE]" || self.parse(&rest).is_ok() => self.event(&rest),
            Some(_) => Ok(()),
        }
    }

    fn conclude(&mut self) -> Result<(), Error> {
        let reply = &mut self.reply;
        let held = reply.thought.flush();
        reply.append(&held);
        let completion = &mut reply.completion;
        if let Some(answer) =
            reply.thought.after_unopened(&completion.text).filter(|_| !self.request.text_is_final)
        {
            completion.text = answer.to_owned();
            completion.citations.iter_mut().for_each(|citation| citation.span = None);
        }
        let fail = |kind, what: &str, detail: &str| {
            Err(Error::new(kind, format!("{what}: {}", redact(detail, reply.endpoint))))
        };
        match &reply.finish {
            _ if !reply.refusal.is_empty() => {
                return fail(ErrorKind::ContentBlocked, "The model refused", &reply.refusal);
            }
            Some(Finish::Refused(reason)) => {
                return fail(ErrorKind::ContentBlocked, "The provider blocked the reply", reason);
            }
            Some(Finish::Failed(reason)) => {
                return fail(ErrorKind::ProviderUnavailable, "The provider gave up", reason);
            }
            None if self.events.is_some() => {
                return Err(Error::new(ErrorKind::Incomplete, "The stream ended before the reply did."));
            }
            None => {
                return fail(
                    ErrorKind::Unknown,
                    "The provider's reply holds no answer",
                    &String::from_utf8_lossy(&self.body),
                );
            }
            Some(Finish::CutShort) if completion.text.trim().is_empty() || self.request.json.is_some() => {
                return Err(Error::new(
                    ErrorKind::Incomplete,
                    "The token limit was reached before there was an answer.",
                ));
            }
            Some(finish) => completion.truncated = matches!(finish, Finish::CutShort),
        }
        if let Some(json) = &self.request.json {
            let invalid = || Error::new(ErrorKind::Unknown, "The reply is not JSON of the requested shape.");
            completion.text = json.validate(&completion.text).ok_or_else(invalid)?.to_owned();
        }
        Ok(())
    }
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
            (Endpoint::new(format, "", None), Request::default(), String::new());
        let mut listener = |event: Event<'_>| heard += if let Event::Text(text) = event { text } else { "" };
        let mut reader = Reader::new(&endpoint, &request, true, &mut listener);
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
                let said = if thinks { format!("<think>h</think>\n{text}") } else { text.clone() };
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
