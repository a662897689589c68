//! The person at the terminal: asking them, and showing them progress.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use mcp_core::console::{Console, printable};
use mcp_core::{Progress, async_trait, lock};

use crate::approval::nobody_to_ask;
use crate::{ApprovalQuestion, Approver, Decision};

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

/// On a terminal each running step has a spinner; elsewhere each report is a line.
pub fn step_progress(console: &Console) -> Progress {
    if !console.messages_are_terminal() {
        let console = console.clone();
        return Progress::new(move |message| console.note(message));
    }
    let (lines, running) = (MultiProgress::new(), Mutex::new(Vec::<ProgressBar>::new()));
    Progress::new(move |message| {
        let (message, mut running) = (printable(message), lock(&running));
        let (step, state) = message.rsplit_once(": ").unwrap_or((&message, ""));
        let begun = running.iter().position(|line| line.prefix() == step).filter(|_| state != "running");
        let line = begun.map_or_else(|| lines.add(spinner(step)), |index| running.remove(index));
        if state == "running" {
            line.set_message(message);
            line.enable_steady_tick(Duration::from_millis(100));
            running.push(line);
        } else {
            line.finish_with_message(message);
        }
    })
}

fn spinner(step: &str) -> ProgressBar {
    styled(ProgressBar::no_length(), "{spinner} {msg} ({elapsed})").with_prefix(step.to_owned())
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
