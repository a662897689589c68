//! One approval for one call, however many hooks a host runs for it.
//!
//! Cursor and Copilot also load Claude Code's hooks, and Codex and Gemini CLI run the hook again at a later
//! stage. The hook that is granted a call leaves a note, which each other hook may use once.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use mcp_core::config::{create_private_dir, private_file};
use mcp_core::{ApprovalQuestion, Approver, Decision, Outcome, async_trait};
use serde::{Deserialize, Serialize};

/// How long a note allows the call.
const ALLOWS_FOR: Duration = Duration::from_secs(60);
/// How long it is kept, for its comments.
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
struct Note {
    granted_at: SystemTime,
    used_by: Vec<String>,
    comments: Vec<String>,
    answers: Vec<String>,
}

#[derive(Clone)]
pub struct Notes {
    file: PathBuf,
    /// The hook's dialect and its event.
    reader: String,
}

impl Notes {
    /// `call` is a digest of the session and the call.
    pub fn new(folder: &Path, call: &str, reader: String) -> Self {
        Self { file: folder.join("granted").join(call), reader }
    }

    /// The grant that another hook has just been given. Blocks.
    pub fn collect(&self) -> Option<Outcome> {
        self.take(&mut self.lock(false).ok()?, ALLOWS_FOR)
    }

    /// The same, once the call has run, which may have taken long.
    pub fn collect_afterwards(&self) -> Option<Outcome> {
        self.take(&mut self.lock(false).ok()?, KEPT_FOR)
    }

    fn lock(&self, creates: bool) -> io::Result<File> {
        if creates {
            let folder = self.file.with_file_name("");
            create_private_dir(&folder)?;
            for entry in folder.read_dir()?.flatten() {
                if entry
                    .metadata()
                    .and_then(|file| file.modified())
                    .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
                {
                    let _ = std::fs::remove_file(entry.path());
                }
            }
        }
        let file = private_file().read(true).write(true).create(creates).truncate(false).open(&self.file)?;
        file.lock()?;
        Ok(file)
    }

    fn take(&self, file: &mut File, max_age: Duration) -> Option<Outcome> {
        let mut text = String::new();
        file.read_to_string(&mut text).ok()?;
        let mut note: Note = serde_json::from_str(&text).ok()?;
        if note.used_by.contains(&self.reader) || note.granted_at.elapsed().ok()? > max_age {
            return None;
        }
        note.used_by.push(self.reader.clone());
        write(file, &note).ok()?;
        let mut outcome = Outcome::new(Decision::Granted);
        (outcome.comments, outcome.answers) = (note.comments, note.answers);
        Some(outcome)
    }
}

fn write(file: &mut File, note: &Note) -> io::Result<()> {
    file.set_len(0)?;
    file.rewind()?;
    Ok(serde_json::to_writer(file, note)?)
}

/// Asks `approver` only if no other hook has been granted the call.
pub struct Sharing<'a> {
    pub notes: Notes,
    pub approver: &'a dyn Approver,
}

#[async_trait]
impl Approver for Sharing<'_> {
    async fn ask(&self, question: &ApprovalQuestion) -> Decision {
        self.ask_in_full(question).await.decision
    }

    /// The lock is held while it asks, so that the other hook cannot open a second request in between.
    async fn ask_in_full(&self, question: &ApprovalQuestion) -> Outcome {
        let notes = self.notes.clone();
        let look = move || notes.lock(true).map(|mut file| (notes.take(&mut file, ALLOWS_FOR), file));
        let mut file = match tokio::task::spawn_blocking(look).await {
            Ok(Ok((Some(shared), _))) => return shared,
            Ok(Ok((None, file))) => file,
            // With nowhere to keep notes, each hook asks for itself.
            _ => return self.approver.ask_in_full(question).await,
        };
        let outcome = self.approver.ask_in_full(question).await;
        let note = matches!(outcome.decision, Decision::Granted).then(|| Note {
            granted_at: SystemTime::now(),
            used_by: vec![self.notes.reader.clone()],
            comments: outcome.comments.clone(),
            answers: outcome.answers.clone(),
        });
        // Any earlier note was for an earlier call.
        let _ = tokio::task::spawn_blocking(move || match note {
            Some(note) => write(&mut file, &note),
            None => file.set_len(0),
        })
        .await;
        outcome
    }

    async fn wait(&self, request_id: &str, limit: Duration) {
        self.approver.wait(request_id, limit).await;
    }
}
