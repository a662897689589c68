//! Splits a byte stream into event payloads. Not a strict SSE parser: Gemini sends errors as bare JSON.

const STARTS: [&str; 5] = ["data:", "event:", "id:", "retry:", ":"];
/// Of those, after a BOM.
pub const LONGEST_START: usize = 9;

pub fn starts_stream(body: &[u8]) -> bool {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    STARTS.iter().any(|start| body[..body.len().min(64)].trim_ascii_start().starts_with(start.as_bytes()))
}

#[derive(Default)]
pub struct Splitter {
    line: Vec<u8>,
    after_carriage_return: bool,
    data: Vec<u8>,
}

impl Splitter {
    /// Bytes are buffered, so a read may end anywhere, even inside a character.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut payloads = Vec::new();
        for &byte in bytes {
            let is_second_half =
                std::mem::replace(&mut self.after_carriage_return, byte == b'\r') && byte == b'\n';
            match byte {
                _ if is_second_half => {}
                b'\r' | b'\n' => payloads.extend(self.end_line()),
                _ => self.line.push(byte),
            }
        }
        payloads
    }

    /// What is left when the stream ends, which may be cut anywhere.
    pub fn finish(&mut self) -> Option<Vec<u8>> {
        self.end_line().or_else(|| self.end_line())
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        let line = std::mem::take(&mut self.line);
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if line.is_empty() {
            return Some(std::mem::take(&mut self.data)).filter(|data| !data.is_empty());
        }
        let is_bare_json = !line[0].is_ascii_alphabetic();
        let content = line.strip_prefix(b"data:").or(is_bare_json.then_some(line))?.trim_ascii();
        if !content.starts_with(b":") {
            self.data.extend_from_slice(content);
        }
        None
    }
}
