//! `attachment`.

use std::path::PathBuf;

use clap::Args;
use mcp_core::config::private_file;
use mcp_core::text::visible;
use serde_json::json;

use super::Context;
use crate::decisions::Decisions;
use crate::model::attachment::off_thread;
use crate::model::{Problem, Result};

#[derive(Args)]
pub struct Attachment {
    /// The request's id
    id: String,
    /// The file's name, or its number from 1
    file: String,
    /// Save it as this new file, in place of showing its text
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Attachment {
    pub(super) async fn run(self, decisions: &Decisions, context: &Context<'_>) -> Result<()> {
        let request = decisions.services.requests.record(self.id.parse()?).await?.row;
        let names: Vec<_> =
            request.content.details.attachments.iter().map(|exhibit| exhibit.file.name.as_str()).collect();
        let index = match names.iter().filter(|name| **name == self.file).count() {
            0 => self
                .file
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1))
                .filter(|index| *index < names.len()),
            1 => names.iter().position(|name| *name == self.file),
            _ => return Err(Problem::invalid("Several of its files have that name. Give a number.")),
        };
        let unknown = || {
            Problem::not_found(format!(
                "The request has no such file. It has: {}.",
                if names.is_empty() { "none".into() } else { names.join(", ") }
            ))
        };
        let file = decisions.attachment(request.id, index.ok_or_else(unknown)?).await?;
        let (bytes, mut report) = (file.read().await?, json!(file.description()));
        if let Some(path) = self.out {
            let saved = format!("Saved {} as {}.", file.exhibit.describe(), path.display());
            let write = move || {
                std::io::Write::write_all(
                    &mut private_file().write(true).create_new(true).open(&path)?,
                    &bytes,
                )
            };
            off_thread(write).await?.map_err(|error| Problem::invalid(format!("Cannot save it: {error}")))?;
            context.report(report, saved);
        } else if file.exhibit.is_text() {
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            report["text"] = text.as_ref().into();
            context.report(report, visible(&text).trim_end_matches('\n'));
        } else {
            return Err(Problem::invalid("It is not text. Save it with --out FILE."));
        }
        Ok(())
    }
}
