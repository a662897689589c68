//! A reply's bytes, uncompressed. They are judged by themselves: gateways drop and misstate the headers.

use std::io::Write;

use bytes::Bytes;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use reqwest::Response;
use serde_json::Value;

use crate::{Error, ErrorKind};

/// The first byte of gzip, which starts no text.
const GZIP: u8 = 0x1f;
/// That of `deflate`, which is also an `x`, and so counts only if the header agrees.
const ZLIB: u8 = 0x78;
/// Compressed data can grow a thousandfold, so it is expanded in small pieces, with limits checked between.
const COMPRESSED_PIECE: usize = 1024;

pub struct Body {
    response: Response,
    has_begun: bool,
    decoder: Option<Decoder>,
    /// Compressed bytes that have yet to be expanded.
    waiting: Bytes,
}

enum Decoder {
    Gzip(Box<MultiGzDecoder<Vec<u8>>>),
    Zlib(Box<ZlibDecoder<Vec<u8>>>),
}

impl Body {
    pub fn new(response: Response) -> Self {
        Self { response, has_begun: false, decoder: None, waiting: Bytes::new() }
    }

    /// The next piece, which may be empty; None at the end.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        if self.waiting.is_empty() {
            let Some(chunk) = self.response.chunk().await.map_err(Error::network)? else { return Ok(None) };
            self.waiting = chunk;
        }
        if let Some(&first) = self.waiting.first().filter(|_| !self.has_begun) {
            self.has_begun = true;
            self.decoder = match first {
                GZIP => Some(Decoder::Gzip(MultiGzDecoder::new(Vec::new()).into())),
                ZLIB if self
                    .response
                    .headers()
                    .get("content-encoding")
                    .is_some_and(|name| name == "deflate") =>
                {
                    Some(Decoder::Zlib(ZlibDecoder::new(Vec::new()).into()))
                }
                _ => None,
            };
        }
        let Some(decoder) = &mut self.decoder else { return Ok(Some(std::mem::take(&mut self.waiting))) };
        let expanded = decoder.expand(&self.waiting.split_to(self.waiting.len().min(COMPRESSED_PIECE)));
        let damaged = |_| Error::new(ErrorKind::Unknown, "The provider's compressed reply is damaged.");
        Ok(Some(expanded.map_err(damaged)?.into()))
    }

    /// As much as arrives, up to about `limit`.
    pub async fn up_to(mut self, limit: usize) -> Vec<u8> {
        let mut body = Vec::new();
        while body.len() < limit
            && let Ok(Some(piece)) = self.next().await
        {
            body.extend_from_slice(&piece);
        }
        body
    }
}

impl Decoder {
    fn expand(&mut self, piece: &[u8]) -> std::io::Result<Vec<u8>> {
        let feed = |decoder: &mut dyn Write| decoder.write_all(piece).and_then(|()| decoder.flush());
        match self {
            Self::Gzip(decoder) => feed(decoder).map(|()| std::mem::take(decoder.get_mut())),
            Self::Zlib(decoder) => feed(decoder).map(|()| std::mem::take(decoder.get_mut())),
        }
    }
}

/// One broken character does not spoil it.
pub fn parse(bytes: &[u8]) -> Option<Value> {
    lenient_json::parse(String::from_utf8_lossy(bytes).as_bytes()).ok()
}
