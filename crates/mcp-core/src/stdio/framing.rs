//! The two stdio framings: one JSON value per line, or `Content-Length` headers before each.

use std::io;

use bytes::{Buf, Bytes, BytesMut};
use tokio_util::codec::Decoder;

pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Lines,
    ContentLength,
}

impl Framing {
    pub fn wrap(self, message: &str, into: &mut Vec<u8>) {
        if self == Self::ContentLength {
            into.extend(format!("Content-Length: {}\r\n\r\n", message.len()).bytes());
        }
        into.extend(message.bytes());
        if self == Self::Lines {
            into.push(b'\n');
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Frame {
    pub framing: Framing,
    pub body: Result<Bytes, FrameError>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FrameError {
    #[error("the message is over the limit of 16 MiB")]
    TooLarge,
    #[error("the frame has no valid Content-Length header")]
    BadLength,
    #[error("the input ended inside a frame")]
    CutOff,
}

/// Never fails: what is broken becomes a [`FrameError`], and reading goes on after it.
#[derive(Default)]
pub struct FrameDecoder {
    state: State,
    /// How much of the buffer is known to hold no line ending.
    searched: usize,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Between,
    Headers {
        length: Option<usize>,
    },
    Body {
        length: usize,
    },
    SkippingBody {
        left: usize,
    },
    SkippingLine,
}

impl Decoder for FrameDecoder {
    type Item = Frame;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Frame>> {
        loop {
            match self.state {
                State::Body { length } if buffer.len() < length => return Ok(None),
                State::Body { length } => return Ok(self.framed(Ok(buffer.split_to(length).freeze()))),
                State::SkippingBody { left } => {
                    let skipped = left.min(buffer.len());
                    buffer.advance(skipped);
                    if skipped < left {
                        self.state = State::SkippingBody { left: left - skipped };
                        return Ok(None);
                    }
                    self.state = State::Between;
                }
                State::Between | State::Headers { .. } | State::SkippingLine => {
                    let Some(end) = buffer[self.searched..].iter().position(|&byte| byte == b'\n') else {
                        return Ok(self.await_line_ending(buffer));
                    };
                    let line = buffer.split_to(std::mem::take(&mut self.searched) + end + 1).freeze();
                    if let Some(frame) = self.line(line) {
                        return Ok(Some(frame));
                    }
                }
            }
        }
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Frame>> {
        if let Some(frame) = self.decode(buffer)? {
            return Ok(Some(frame));
        }
        self.searched = 0;
        let rest = buffer.split().freeze();
        Ok(match self.state {
            State::Between => self.line(rest),
            State::Headers { .. } | State::Body { .. } => self.framed(Err(FrameError::CutOff)),
            State::SkippingBody { .. } | State::SkippingLine => None,
        })
    }
}

impl FrameDecoder {
    fn await_line_ending(&mut self, buffer: &mut BytesMut) -> Option<Frame> {
        let skipping = matches!(self.state, State::SkippingLine);
        if !skipping && buffer.len() <= MAX_MESSAGE_BYTES {
            self.searched = buffer.len();
            return None;
        }
        buffer.clear();
        self.searched = 0;
        self.state = State::SkippingLine;
        (!skipping).then_some(Frame { framing: Framing::Lines, body: Err(FrameError::TooLarge) })
    }

    fn line(&mut self, line: Bytes) -> Option<Frame> {
        let text = line.strip_prefix(BOM).unwrap_or(&line).trim_ascii();
        let header = header(text);
        let declared_length = header
            .filter(|(name, _)| name.eq_ignore_ascii_case("content-length"))
            .and_then(|(_, value)| value.parse().ok());
        let starts_frame = header.is_some_and(|(name, _)| name.to_ascii_lowercase().starts_with("content-"));
        self.state = match self.state {
            State::SkippingLine => State::Between,
            State::Headers { length } if header.is_some() => {
                State::Headers { length: declared_length.or(length) }
            }
            State::Headers { length } if text.is_empty() => match length {
                None => return self.framed(Err(FrameError::BadLength)),
                Some(left) if left > MAX_MESSAGE_BYTES => {
                    self.state = State::SkippingBody { left };
                    return Some(Frame { framing: Framing::ContentLength, body: Err(FrameError::TooLarge) });
                }
                Some(length) => State::Body { length },
            },
            _ if text.is_empty() => State::Between,
            _ if starts_frame => State::Headers { length: declared_length },
            _ => {
                self.state = State::Between;
                return Some(self.unframed(line.slice_ref(text)));
            }
        };
        None
    }

    /// After a frame with a wrong length, the rest of its body runs into the next frame's header. Taking
    /// that header up again keeps one broken frame from breaking all that follow.
    fn unframed(&mut self, text: Bytes) -> Frame {
        const MARK: &[u8] = b"Content-Length:";
        let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let (before, number) = text.split_at(text.len() - digits);
        if let Some(junk) = before.trim_ascii_end().strip_suffix(MARK) {
            let length = std::str::from_utf8(number).ok().and_then(|number| number.parse().ok());
            self.state = State::Headers { length };
            return Frame { framing: Framing::ContentLength, body: Ok(text.slice_ref(junk)) };
        }
        let body = if text.len() > MAX_MESSAGE_BYTES { Err(FrameError::TooLarge) } else { Ok(text) };
        Frame { framing: Framing::Lines, body }
    }

    fn framed(&mut self, body: Result<Bytes, FrameError>) -> Option<Frame> {
        self.state = State::Between;
        Some(Frame { framing: Framing::ContentLength, body })
    }
}

fn header(line: &[u8]) -> Option<(&str, &str)> {
    if !line.first()?.is_ascii_alphabetic() {
        return None;
    }
    let (name, value) = std::str::from_utf8(line).ok()?.split_once(':')?;
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-').then(|| (name, value.trim()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decode_in_pieces(input: &[u8], piece: usize) -> Vec<Frame> {
        let (mut decoder, mut buffer, mut frames) = (FrameDecoder::default(), BytesMut::new(), Vec::new());
        for chunk in input.chunks(piece) {
            buffer.extend_from_slice(chunk);
            frames.extend(std::iter::from_fn(|| decoder.decode(&mut buffer).unwrap()));
        }
        frames.extend(std::iter::from_fn(|| decoder.decode_eof(&mut buffer).unwrap()));
        frames
    }

    fn bodies(input: &str) -> Vec<Result<Bytes, FrameError>> {
        decode_in_pieces(input.as_bytes(), 4096).into_iter().map(|frame| frame.body).collect()
    }

    #[test]
    fn takes_a_bom_crlf_blank_lines_and_a_last_line_without_an_ending() {
        assert_eq!(bodies("\u{feff}{}\r\n\r\n \n[1]"), [Ok("{}".into()), Ok("[1]".into())]);
    }

    #[test]
    fn takes_headers_in_any_case_and_order() {
        assert_eq!(bodies("Content-Type: application/json\ncontent-length:2\n\n{}"), [Ok("{}".into())]);
    }

    #[test]
    fn a_frame_after_a_broken_one_is_read() {
        for broken in ["Content-Length: x\r\n\r\n{}", "Content-Length: 3\r\n\r\n{\"a\":1}"] {
            let frames = bodies(&format!("{broken}Content-Length: 3\r\n\r\n[2]"));
            assert_eq!(frames.last(), Some(&Ok("[2]".into())), "{broken}");
        }
    }

    #[test]
    fn an_oversized_message_is_one_error_in_either_framing() {
        let big = "x".repeat(MAX_MESSAGE_BYTES + 9000);
        for input in [format!("{big}\n{{}}\n"), format!("Content-Length: {}\r\n\r\n{big}{{}}\n", big.len())] {
            assert_eq!(bodies(&input), [Err(FrameError::TooLarge), Ok("{}".into())]);
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn messages_survive_any_mix_of_framings_and_any_split(
            messages in prop::collection::vec((".{0,30}", any::<bool>()), 0..6),
            piece in 1..40usize,
        ) {
            let (mut input, mut expected) = (Vec::new(), Vec::new());
            for (text, lines) in messages {
                let framing = if lines { Framing::Lines } else { Framing::ContentLength };
                let message = serde_json::json!({"text": text}).to_string();
                framing.wrap(&message, &mut input);
                expected.push(Frame { framing, body: Ok(message.into()) });
            }
            prop_assert_eq!(decode_in_pieces(&input, piece), expected);
        }

        #[test]
        fn noise_decodes_the_same_however_it_is_split(
            noise in "(Content-Length:|content-type: a|[0-9]{1,2}| |\r|\n|\\{\\}|\u{feff}|.){0,30}",
            piece in 1..10usize,
        ) {
            prop_assert_eq!(decode_in_pieces(noise.as_bytes(), piece), decode_in_pieces(noise.as_bytes(), 4096));
        }
    }
}
