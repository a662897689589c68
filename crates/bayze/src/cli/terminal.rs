//! The person at the terminal: asking them, and showing them progress.

use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use mcp_core::console::{Console, printable};
use mcp_core::{async_trait, lock};

use crate::approval::nobody_to_ask;
use crate::{ApprovalQuestion, Approver, Controls, Decision, ProgressEvent, StepState};

/// The controlling terminal, not standard input: whatever pipes in the task cannot also pipe in a yes.
pub struct Terminal;

#[async_trait]
impl Approver for Terminal {
    async fn ask(&self, question: &ApprovalQuestion) -> Decision {
        let prompt = printable(&format!("\n{}\n{} [y/N] ", question.message, question.title));
        match tokio::task::spawn_blocking(move || converse(&prompt)).await {
            Ok(Ok(reply)) if is_yes(&reply) => Decision::Granted,
            Ok(Ok(_)) => Decision::Denied { request_id: None },
            _ => nobody_to_ask(),
        }
    }
}

pub fn is_yes(reply: &str) -> bool {
    matches!(reply.trim().to_lowercase().as_str(), "y" | "yes")
}

fn converse(prompt: &str) -> io::Result<String> {
    let (input, output) = if cfg!(windows) { ("CONIN$", "CONOUT$") } else { ("/dev/tty", "/dev/tty") };
    let mut reply = String::new();
    OpenOptions::new().write(true).open(output)?.write_all(prompt.as_bytes())?;
    BufReader::new(File::open(input)?.take(1024)).read_line(&mut reply)?;
    Ok(reply)
}

/// On a terminal each running step has a spinner; elsewhere each event is a line.
pub fn step_progress(console: &Console) -> Controls {
    if !console.messages_are_terminal() {
        let console = console.clone();
        return Controls::default().on_progress(move |event| console.note(event));
    }
    let (lines, spinners) = (MultiProgress::new(), Mutex::new(HashMap::<String, Vec<ProgressBar>>::new()));
    Controls::default().on_progress(move |event| {
        let new_line = || lines.add(styled(ProgressBar::no_length(), "{spinner} {msg} ({elapsed})"));
        let message = printable(&event.to_string());
        let ProgressEvent::Step { name, state } = event else {
            return new_line().finish_with_message(message);
        };
        let mut spinners = lock(&spinners);
        // Steps that run at once may share a name.
        let running = spinners.entry(name.to_owned()).or_default();
        match state {
            StepState::Running => {
                let line = new_line().with_message(message);
                line.enable_steady_tick(Duration::from_millis(100));
                running.push(line);
            }
            StepState::Ended(_) => running.pop().unwrap_or_else(new_line).finish_with_message(message),
        }
    })
}

/// Counts runs, on a terminal alone.
pub fn progress_bar(console: &Console, runs: usize) -> ProgressBar {
    let bar =
        if console.messages_are_terminal() { ProgressBar::new(runs as u64) } else { ProgressBar::hidden() };
    styled(bar, "{bar:30} {pos}/{len} {msg} ({elapsed})").with_finish(ProgressFinish::AndClear)
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()))
}
