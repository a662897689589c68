//! What `ask` and `notify` read from files.

use std::path::{Path, PathBuf};

use clap::Args;
use tokio::io::AsyncReadExt;

use super::Context;
use crate::model::attachment::{self, MAX_FILE_BYTES};
use crate::model::error::{Error, Result};
use crate::model::question::MAX_MESSAGE;

const STANDARD_INPUT: &str = "-";

#[derive(Args)]
pub struct Evidence {
    /// Read the details from a text file; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "message")]
    message_file: Option<PathBuf>,
    /// A file to show with it, of up to 20 MiB; - is standard input. Repeatable
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
}

pub struct Read {
    pub message: Option<String>,
    /// Each with its name.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Evidence {
    pub(super) async fn read(&self, context: &Context<'_>) -> Result<Read> {
        attachment::check_count(self.attach.len())?;
        if self.attach.iter().chain(&self.message_file).filter(|path| *path == STANDARD_INPUT).count() > 1 {
            return Err(Error::invalid("Standard input can be read only once, so give - once."));
        }
        let mut read = Read { message: None, files: Vec::new() };
        if let Some(path) = &self.message_file {
            read.message =
                Some(message(&bytes(path, context).await?).map_err(attachment::about(path.display()))?);
        }
        for path in &self.attach {
            let name = path
                .file_name()
                .filter(|_| path != STANDARD_INPUT)
                .map_or("stdin".into(), |name| name.to_string_lossy());
            read.files.push((name.into(), bytes(path, context).await?));
        }
        Ok(read)
    }
}

async fn bytes(path: &Path, context: &Context<'_>) -> Result<Vec<u8>> {
    let reading = async {
        if path == STANDARD_INPUT {
            return context.console.read_bytes(MAX_FILE_BYTES + 1).await;
        }
        let mut bytes = Vec::new();
        tokio::fs::File::open(path)
            .await?
            .take(MAX_FILE_BYTES + 1)
            .read_to_end(&mut bytes)
            .await
            .map(|_| bytes)
    };
    let about = attachment::about(if path == STANDARD_INPUT {
        "standard input".into()
    } else {
        path.display().to_string()
    });
    let bytes = context
        .cancel
        .run_until_cancelled(reading)
        .await
        .unwrap_or(Err(std::io::ErrorKind::Interrupted.into()));
    let bytes = bytes.map_err(|error| about(Error::invalid(error.to_string())))?;
    attachment::check_size(bytes.len() as u64).map(|()| bytes).map_err(about)
}

fn message(bytes: &[u8]) -> Result<String> {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n");
    match text.chars().count() {
        _ if is_lossy || text.contains('\0') => {
            Err(Error::invalid("it is not UTF-8 text; save it as that, or send it with --attach"))
        }
        _ if text.trim().is_empty() => Err(Error::invalid("the file is empty")),
        ..=MAX_MESSAGE => Ok(text),
        length => Err(Error::invalid(format!(
            "a message has at most {MAX_MESSAGE} characters, and this has {length}; send it with --attach"
        ))),
    }
}
