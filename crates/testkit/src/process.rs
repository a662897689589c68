//! A child process that is killed when dropped.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

use crate::{PATIENCE, Watched};

pub struct Process {
    pub child: Child,
    stderr: Watched<String>,
    reading: JoinHandle<()>,
}

#[derive(Debug)]
pub struct Output {
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON on stdout: {self:#?}"))
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Asserts exit code 1 and a message that names the cause.
    #[track_caller]
    pub fn fails_with(self, phrase: &str) -> Self {
        crate::assert_says(&self.stderr, phrase);
        self.exits(1)
    }
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let command =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let (mut lines, stderr) =
            (BufReader::new(child.stderr.take().unwrap()).lines(), Watched::<String>::default());
        let log = stderr.clone();
        let reading = tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                log.update(|log| *log += &format!("{line}\n"));
            }
        });
        Self { child, stderr, reading }
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub fn stderr(&self) -> String {
        self.stderr.read(Clone::clone)
    }

    /// Waits for a line on stderr that has all of `phrases`.
    pub async fn line_with(&self, phrases: &[&str]) -> String {
        let line = |log: &String| {
            log.lines().find(|line| phrases.iter().all(|phrase| line.contains(phrase))).map(Into::into)
        };
        self.stderr.until(&phrases.join(" "), line).await
    }

    /// Waits for `marker` on stderr, and returns the word after it.
    pub async fn word_after(&self, marker: &str) -> String {
        let word = |log: &String| Some(log.split_once(marker)?.1.split_whitespace().next()?.to_owned());
        self.stderr.until(marker, word).await
    }

    pub async fn write(&mut self, input: impl AsRef<[u8]>) {
        // A process that has already refused its arguments reads nothing.
        let _ = self.child.stdin.as_mut().unwrap().write_all(input.as_ref()).await;
    }

    /// `name` is as for `kill`: TERM, INT, STOP.
    pub fn signal(&self, name: &str) {
        // The shell's own, since small systems have no `kill` program.
        let kill = format!("kill -{name} {}", self.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// `kill -9`.
    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    /// Closes its input and waits for its end.
    pub async fn finish(mut self) -> Output {
        drop(self.child.stdin.take());
        let mut stdout = String::new();
        let ending = async {
            if let Some(mut pipe) = self.child.stdout.take() {
                pipe.read_to_string(&mut stdout).await.unwrap();
            }
            (&mut self.reading).await.unwrap();
            self.child.wait().await.unwrap()
        };
        let status = tokio::time::timeout(PATIENCE, ending).await;
        let status = status.unwrap_or_else(|_| panic!("the process did not end:\n{}", self.stderr()));
        Output { code: status.code(), stdout, stderr: self.stderr() }
    }
}
