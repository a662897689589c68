//! The body of the fuzz target `stdio_frames`.

use bytes::BytesMut;
use tokio_util::codec::Decoder;

use super::framing::{Frame, FrameDecoder};
use crate::rpc;

/// Where the reads end must make no difference.
pub fn fuzz(input: &[u8]) {
    let Some((piece, input)) = input.split_first() else { return };
    let frames = decode(input, usize::MAX);
    assert_eq!(frames, decode(input, usize::from(*piece) + 1));
    for body in frames.into_iter().filter_map(|frame| frame.body.ok()) {
        let reply = rpc::parse(&body).map(|mut message| {
            rpc::complete_message(&mut message);
            rpc::invalid_request(&message)
        });
        assert!(serde_json::from_str::<serde_json::Value>(&reply.unwrap_or_else(|refusal| refusal)).is_ok());
    }
}

fn decode(input: &[u8], piece: usize) -> Vec<Frame> {
    let (mut decoder, mut buffer, mut frames) = (FrameDecoder::default(), BytesMut::new(), Vec::new());
    for chunk in input.chunks(piece) {
        buffer.extend_from_slice(chunk);
        frames.extend(std::iter::from_fn(|| decoder.decode(&mut buffer).unwrap()));
    }
    frames.extend(std::iter::from_fn(|| decoder.decode_eof(&mut buffer).unwrap()));
    frames
}
