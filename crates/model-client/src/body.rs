//! A reply's bytes, uncompressed. They are judged by themselves: gateways drop and misstate the headers.

use std::io::Write;

use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use reqwest::Response;
use serde_json::Value;

use crate::{Error, ErrorKind};

/// The first byte of gzip, which starts no text.
const GZIP: u8 = 0x1f;
/// Compressed data can grow a thousandfold, so it is expanded in small pieces, with limits checked between.
const COMPRESSED_PIECE: usize = 1024;

pub struct Body {
    response: Response,
    has_begun: bool,
    gzip: Option<Gzip>,
}

struct Gzip {
    decoder: MultiGzDecoder<Vec<u8>>,
    waiting: Bytes,
}

impl Body {
    pub fn new(response: Response) -> Self {
        Self { response, has_begun: false, gzip: None }
    }

    /// The next piece, which may be empty; None at the end.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        if let Some(gzip) = self.gzip.as_mut().filter(|gzip| !gzip.waiting.is_empty()) {
            return gzip.expand().map(Some);
        }
        let Some(chunk) = self.response.chunk().await.map_err(Error::network)? else { return Ok(None) };
        if !self.has_begun && chunk.first() == Some(&GZIP) {
            self.gzip = Some(Gzip { decoder: MultiGzDecoder::new(Vec::new()), waiting: Bytes::new() });
        }
        self.has_begun |= !chunk.is_empty();
        let Some(gzip) = &mut self.gzip else { return Ok(Some(chunk)) };
        gzip.waiting = chunk;
        gzip.expand().map(Some)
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

impl Gzip {
    fn expand(&mut self) -> Result<Bytes, Error> {
        let piece = self.waiting.split_to(self.waiting.len().min(COMPRESSED_PIECE));
        let written = self.decoder.write_all(&piece).and_then(|()| self.decoder.flush());
        written.map_err(|_| Error::new(ErrorKind::Unknown, "The provider's compressed reply is damaged."))?;
        Ok(std::mem::take(self.decoder.get_mut()).into())
    }
}

/// One broken character does not spoil it.
pub fn parse(bytes: &[u8]) -> Option<Value> {
    lenient_json::parse(String::from_utf8_lossy(bytes).as_bytes()).ok()
}
