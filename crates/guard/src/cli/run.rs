//! `run`: a gate in the step that holds the credentials.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use mcp_core::console::Exit;
use mcp_core::{Approver, Decision, Ending};
use serde_json::json;

use super::{Context, Next};
use crate::approval::{self, Draft};
use crate::log::{self, Entry};
use crate::rules::Action;
use crate::shell::Word;

const REFUSED: Exit = Exit(3);
const EXPIRED: Exit = Exit(4);
const CANCELLED: Exit = Exit(5);
const MAX_FILE_BYTES: u64 = 20 << 20;
/// Beyond the request's expiry, which ends the wait unless DecisionPing is gone.
const SPARE_WAIT: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Run {
    /// The question's one line. Default: the command
    #[arg(long)]
    title: Option<String>,
    /// A file for the person to see. If it changes before the answer, the command does not run. Repeatable
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Let the question expire after this many seconds. Default: guard.expires_in_seconds
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    expires_in: Option<u32>,
    /// The program and its arguments
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

impl Run {
    pub(super) async fn run(self, context: &Context<'_>) -> Result<Next, String> {
        let mut settings = context.settings()?;
        settings.expires_in_seconds = self.expires_in.unwrap_or(settings.expires_in_seconds);
        let files = self.attach.iter().map(|file| read(file)).collect::<Result<Vec<_>, _>>()?;
        let (question, approver) = (self.draft(&files)?.finish(), context.approver(&settings));

        let wait = Duration::from_secs(settings.expires_in_seconds.into()) + SPARE_WAIT;
        let place = match settings.secrets.get("DECISIONPING_URL") {
            Some(_) => "",
            None => " It is in this machine's database, since DECISIONPING_URL is not set.",
        };
        let announce = |id: &str| context.console.note(format!("Waiting for an answer to {id}.{place}"));
        let outcome = approval::hold(&approver, &question, wait, context.stop.cancelled(), announce).await;
        if let Some(id) = outcome.request_id.as_ref().filter(|_| context.stop.is_cancelled()) {
            approver.withdraw(id).await;
        }
        // This may take a while, so the files are checked after it.
        context.close().await;
        let is_changed = |(file, shown): &(&PathBuf, &Vec<u8>)| read(file).ok().as_ref() != Some(shown);
        let (refusal, exit) = match (approval::refusal(&outcome), &outcome.decision) {
            _ if context.stop.is_cancelled() => (
                Some(mcp_core::ToolError::new(
                    "cancelled",
                    "The command did not run: the wait was interrupted.",
                )),
                CANCELLED,
            ),
            (None, _) => {
                let changed = self.attach.iter().zip(&files).find(is_changed);
                let message = |(file, _): (&PathBuf, _)| {
                    format!("The command did not run: {} has changed since it was shown.", file.display())
                };
                (
                    changed.map(|changed| mcp_core::ToolError::new("file_changed", message(changed))),
                    Exit::FAILURE,
                )
            }
            (refusal, Decision::Denied { .. }) => match outcome.ending {
                Some(Ending::Expired) => (refusal, EXPIRED),
                Some(Ending::Cancelled) => (refusal, CANCELLED),
                _ => (refusal, REFUSED),
            },
            (refusal, _) => (refusal, Exit::FAILURE),
        };
        let programs = vec![Word::literal(&self.command[0].to_string_lossy()).program().into()];
        let entry = Entry {
            entry: "run",
            caller: "local",
            programs,
            action: Some(Action::Ask),
            request_id: outcome.request_id.as_deref(),
            ..Entry::default()
        };
        log::record(&entry.line(refusal.as_ref()));
        if let Some(refusal) = refusal {
            // Standard output is the command's, so the result is printed there only if that does not run.
            match context.json {
                true => context.console.print_json(&refusal),
                false => context.console.note(refusal.message.replace("The call", "The command")),
            }
            return Ok(Next::Exit(exit));
        }
        context
            .console
            .note(format!("Approved. {}", approval::comments(&outcome).unwrap_or_default()).trim_end());
        let mut command = std::process::Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        Ok(Next::Run(Box::new(command)))
    }

    fn draft(&self, files: &[Vec<u8>]) -> Result<Draft, String> {
        let words = self.command.iter().map(|word| word.to_str()).collect::<Option<Vec<_>>>();
        let words = words.ok_or("the command is not UTF-8, so it cannot be shown")?;
        // Quoting a word such as `-out=plan` would be right, and harder to read.
        let is_plain = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,@%+".contains(c))
        };
        let quoted = |word: &&str| {
            if is_plain(word) {
                (*word).into()
            } else {
                shlex::try_quote(word).unwrap_or_default().into_owned()
            }
        };
        let command = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
        let folder =
            std::env::current_dir().map_err(|error| format!("cannot find the current folder: {error}"))?;
        let title = self
            .title
            .clone()
            .filter(|title| !title.trim().is_empty())
            .unwrap_or_else(|| format!("Run: {command}"));
        // No other run may use this one's approval.
        let mut draft =
            Draft::new(&title, json!(uuid::Uuid::new_v4())).block("command.sh", &command).folder(&folder);
        for (file, content) in self.attach.iter().zip(files) {
            draft = draft.attach(&file.file_name().unwrap_or_default().to_string_lossy(), content.clone());
        }
        Ok(draft)
    }
}

fn read(file: &Path) -> Result<Vec<u8>, String> {
    let (mut content, name) = (Vec::new(), file.display());
    if file.exists() && !file.is_file() {
        return Err(format!(
            "cannot attach {name}: it must be a plain file, since it is read again before the command runs"
        ));
    }
    let read =
        std::fs::File::open(file).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut content));
    match read.map_err(|error| format!("cannot read {name}: {error}"))? as u64 > MAX_FILE_BYTES {
        true => Err(format!("cannot attach {name}: it is over the limit of 20 MiB")),
        false => Ok(content),
    }
}
