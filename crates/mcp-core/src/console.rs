//! The terminal of a command, passed in so that libraries never print.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::sync::OnceLock;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use crate::{lock, text};

/// The most text that a command reads from its input at once.
const MAX_INPUT_BYTES: u64 = 4 << 20;

/// A command's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const SUCCESS: Self = Self(0);
    pub const FAILURE: Self = Self(1);
    pub const USAGE: Self = Self(2);

    pub fn success_if(succeeded: bool) -> Self {
        if succeeded { Self::SUCCESS } else { Self::FAILURE }
    }
}

/// A command's input, results and messages. Cheap to clone.
#[derive(Clone)]
pub struct Console {
    input: Arc<Mutex<dyn BufRead + Send>>,
    results: Arc<Mutex<dyn Write + Send>>,
    messages: Arc<Mutex<dyn Write + Send>>,
    input_is_terminal: bool,
    messages_are_terminal: bool,
    lost_output: Arc<OnceLock<String>>,
}

impl Console {
    pub fn new(
        input: impl Read + Send + 'static,
        results: impl Write + Send + 'static,
        messages: impl Write + Send + 'static,
    ) -> Self {
        Self {
            input: Arc::new(Mutex::new(BufReader::new(input))),
            results: Arc::new(Mutex::new(results)),
            messages: Arc::new(Mutex::new(messages)),
            input_is_terminal: false,
            messages_are_terminal: false,
            lost_output: Arc::default(),
        }
    }

    /// The process's standard streams.
    pub fn standard() -> Self {
        Self {
            input_is_terminal: io::stdin().is_terminal(),
            messages_are_terminal: io::stderr().is_terminal(),
            ..Self::new(io::stdin(), io::stdout(), io::stderr())
        }
    }

    pub fn input_is_terminal(&self) -> bool {
        self.input_is_terminal
    }

    pub fn messages_are_terminal(&self) -> bool {
        self.messages_are_terminal
    }

    /// Writes a line of the result, made safe for a terminal. A closed pipe is not the command's failure.
    pub fn print(&self, line: impl Display) {
        self.print_verbatim(&format!("{}\n", printable(&line.to_string())));
    }

    /// Hidden characters are written as JSON escapes: a program reads them back exactly, and a person sees them.
    pub fn print_json(&self, value: &impl Serialize) {
        let mut escaped = String::new();
        for character in format!("{:#}\n", serde_json::json!(value)).chars() {
            if text::is_hidden(character) {
                escaped
                    .extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            } else {
                escaped.push(character);
            }
        }
        self.print_verbatim(&escaped);
    }

    pub fn print_verbatim(&self, text: &str) {
        if let Err(error) = write(&self.results, text)
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            self.lost_output.get_or_init(|| error.to_string());
        }
    }

    /// Why some of the result could not be written, as on a full disk. The command has then failed.
    pub fn lost_output(&self) -> Option<&str> {
        self.lost_output.get().map(String::as_str)
    }

    /// Writes a line for the person, apart from the result.
    pub fn note(&self, line: impl Display) {
        let _ = write(&self.messages, &format!("{}\n", printable(&line.to_string())));
    }

    /// Shows `question` and reads one line, without its ending. `None` at the end of the input.
    pub async fn prompt(&self, question: &str) -> io::Result<Option<String>> {
        let _ = write(&self.messages, question);
        let line = self.read_text(|input, bytes| input.read_until(b'\n', bytes)).await?;
        Ok((!line.is_empty()).then(|| line.trim_end_matches(['\r', '\n']).to_owned()))
    }

    /// Like [`prompt`](Self::prompt), but what is typed at a terminal stays hidden. Empty at the end of the input.
    pub async fn prompt_secret(&self, question: &str) -> io::Result<String> {
        if !self.input_is_terminal {
            return Ok(self.prompt("").await?.unwrap_or_default());
        }
        let question = question.to_owned();
        tokio::task::spawn_blocking(move || rpassword::prompt_password(question)).await?
    }

    pub async fn read_to_end(&self) -> io::Result<String> {
        self.read_text(|input, bytes| input.read_to_end(bytes)).await
    }

    /// The rest of the input as it is, up to `limit` bytes.
    pub async fn read_bytes(&self, limit: u64) -> io::Result<Vec<u8>> {
        self.read(limit, |input, bytes| input.read_to_end(bytes)).await
    }

    async fn read_text(&self, read: Reading) -> io::Result<String> {
        let bytes = self.read(MAX_INPUT_BYTES + 1, read).await?;
        if bytes.len() as u64 > MAX_INPUT_BYTES {
            return Err(io::Error::other("the input is over the limit of 4 MiB"));
        }
        let text = io::read_to_string(&bytes[..])?;
        Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
    }

    async fn read(&self, limit: u64, read: Reading) -> io::Result<Vec<u8>> {
        let (input, mut bytes) = (self.input.clone(), Vec::new());
        tokio::task::spawn_blocking(move || {
            read(&mut (&mut *lock(&input)).take(limit), &mut bytes).map(|_| bytes)
        })
        .await?
    }
}

type Reading = fn(&mut dyn BufRead, &mut Vec<u8>) -> io::Result<usize>;

fn write(stream: &Mutex<dyn Write + Send>, text: &str) -> io::Result<()> {
    let mut stream = lock(stream);
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
}

/// Text that cannot redraw the terminal or hide part of itself; see [`text::visible`].
pub fn printable(text: &str) -> String {
    text::visible(text).into_owned()
}

/// One line of `mcpd doctor`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub check: String,
    pub status: Severity,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Ok,
    Warning,
    Failed,
}

impl Severity {
    pub fn of(self, check: impl Into<String>, detail: impl Display) -> Finding {
        Finding { check: check.into(), status: self, detail: detail.to_string() }
    }
}

/// An optional field is left out rather than null.
pub fn without_nulls(mut object: serde_json::Value) -> serde_json::Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_that_cannot_be_written_is_noticed() {
        let console = Console::new(io::empty(), io::Cursor::new([0; 4]), io::sink());
        console.print("yes");
        assert_eq!(console.lost_output(), None);
        console.print("more");
        assert!(console.lost_output().is_some());
    }
}
