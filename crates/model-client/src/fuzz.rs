//! The body of the fuzz target `event_streams`.

use crate::reader::Reader;
use crate::{Endpoint, Format, Request};

/// Where the reads end must make no difference to the text, and a citation must lie within it.
pub fn fuzz(input: &[u8]) {
    let [format, piece, input @ ..] = input else { return };
    let format = [Format::OpenAiChat, Format::OpenAiResponses, Format::Anthropic, Format::Gemini]
        [usize::from(format % 4)];
    assert_eq!(text(format, input, usize::MAX), text(format, input, usize::from(*piece) + 1));
}

fn text(format: Format, input: &[u8], piece: usize) -> Option<String> {
    let (endpoint, request) =
        (Endpoint::new(format, "", None), Request { stream: true, ..Request::default() });
    let mut listener = |_: crate::Event<'_>| {};
    let mut reader = Reader::new(&endpoint, &request, &mut listener);
    let pushed = input.chunks(piece).try_for_each(|chunk| reader.push(chunk));
    let completion = reader.finish(pushed).ok()?;
    for span in completion.citations.into_iter().filter_map(|citation| citation.span) {
        assert!(completion.text.get(span).is_some());
    }
    Some(completion.text)
}
