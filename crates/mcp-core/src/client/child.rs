//! A server that is a program: its pipes, and the end of every process that it starts.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::codec::FramedRead;

use super::ClientError;
use super::router::Router;
use crate::CancellationToken;
use crate::console::printable;
use crate::stdio::framing::{FrameDecoder, FrameError};

const BACKLOG: usize = 16;
const MAX_LOG_LINE: u64 = 2000;
/// How long a program has to exit once its input is closed, and again once it is asked to.
const EXIT_GRACE: Duration = Duration::from_millis(500);
/// Its children may hold the pipes open after it has gone.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

pub(super) struct Child {
    outgoing: mpsc::Sender<(Value, Vec<u8>)>,
    router: Arc<Router>,
    gone: CancellationToken,
}

impl Child {
    pub fn start(name: &str, mut program: Command, router: Arc<Router>) -> Result<Self, ClientError> {
        program.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        #[cfg(unix)]
        program.process_group(0);
        let mut process = program.spawn().map_err(|error| {
            let program = program.as_std();
            let folder = program.get_current_dir().map(|folder| format!(" in {}", folder.display()));
            let (program, folder) = (program.get_program().display(), folder.unwrap_or_default());
            ClientError::NotSent(format!("{program} cannot be started{folder}: {error}"))
        })?;
        let group = Group::of(&process);
        let (Some(input), Some(output), Some(errors)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            return Err(ClientError::NotSent("its program has no pipes".into()));
        };
        let (outgoing, queue) = mpsc::channel(BACKLOG);
        let child = Self { outgoing, router: router.clone(), gone: CancellationToken::new() };
        let (gone, logging) = (child.gone.clone().drop_guard(), tokio::spawn(log(name.to_owned(), errors)));
        tokio::spawn(async move {
            let mut reading = tokio::spawn(read(output, router.clone()));
            tokio::select! {
                () = write(queue, input, &router) => {}
                _ = &mut reading => {}
                _ = process.wait() => drop(timeout(LAST_OUTPUT, &mut reading).await),
                () = router.ended.cancelled() => {}
            }
            // The input is closed by now, which is the protocol's way to end a server.
            let status = timeout(EXIT_GRACE, process.wait()).await.ok().and_then(Result::ok);
            group.end(&mut process).await;
            let _ = timeout(LAST_OUTPUT, logging).await;
            reading.abort();
            router.end(&status.map_or("its program closed the connection".into(), |status| {
                format!("its program ended ({status})")
            }));
            drop(gone);
        });
        Ok(child)
    }

    pub async fn send(&self, message: &Value) {
        let id = if message["method"].is_string() { message["id"].clone() } else { Value::Null };
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        if let Err(unsent) = self.outgoing.send((id, line)).await {
            self.router.fail(&unsent.0.0, unsent_error());
        }
    }

    pub async fn ended(&self) {
        self.gone.cancelled().await;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.router.end("it was closed");
    }
}

fn unsent_error() -> ClientError {
    ClientError::NotSent("its program has ended".into())
}

/// The requests that were never written, which fail as such when this is dropped.
struct Unwritten<'a>(mpsc::Receiver<(Value, Vec<u8>)>, &'a Router);

impl Drop for Unwritten<'_> {
    fn drop(&mut self) {
        self.0.close();
        while let Ok((id, _)) = self.0.try_recv() {
            self.1.fail(&id, unsent_error());
        }
    }
}

async fn write(queue: mpsc::Receiver<(Value, Vec<u8>)>, mut input: ChildStdin, router: &Router) {
    let mut queue = Unwritten(queue, router);
    let mut batch = Vec::new();
    // Requests that are waiting share one write.
    while queue.0.recv_many(&mut batch, BACKLOG).await > 0 {
        let (ids, lines): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
        let lines = lines.concat();
        let mut unwritten = &lines[..];
        if input.write_all_buf(&mut unwritten).await.is_err() {
            // A request of which the program may have read the whole is lost, and not unsent.
            let unsent = unwritten.iter().filter(|byte| **byte == b'\n').count();
            return ids.iter().rev().take(unsent).for_each(|id| router.fail(id, unsent_error()));
        }
    }
}

async fn read(output: ChildStdout, router: Arc<Router>) {
    let mut frames = FramedRead::new(output, FrameDecoder::default());
    while let Some(Ok(frame)) = frames.next().await {
        match frame.body {
            Ok(message) => drop(router.deliver(&message)),
            // It was not read, so it may be the reply to any of them.
            Err(FrameError::TooLarge) => router.fail_all(&ClientError::too_large()),
            Err(_) => {}
        }
    }
}

async fn log(server: String, errors: ChildStderr) {
    let (mut errors, mut line) = (BufReader::new(errors), Vec::new());
    while (&mut errors).take(MAX_LOG_LINE).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
        tracing::info!(server, "{}", printable(String::from_utf8_lossy(&line).trim_end()));
        line.clear();
    }
}

/// A program and its descendants. Dropping it kills them.
#[cfg(unix)]
struct Group {
    id: Option<rustix::process::Pid>,
    /// A shell in the group that ends it when its own input closes, as it does if we are killed outright.
    watchdog: Option<tokio::process::Child>,
}

#[cfg(unix)]
impl Group {
    fn of(leader: &tokio::process::Child) -> Self {
        let id = leader.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?));
        let watchdog = id.and_then(|id| {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", "trap '' TERM; read line; kill -TERM 0; sleep 1; kill -KILL 0"]);
            shell.env_clear().env("PATH", "/usr/bin:/bin").process_group(id.as_raw_nonzero().get());
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        });
        Self { id, watchdog }
    }

    fn signal(&self, signal: rustix::process::Signal) {
        if let Some(id) = self.id {
            let _ = rustix::process::kill_process_group(id, signal);
        }
    }

    async fn end(mut self, leader: &mut tokio::process::Child) {
        self.signal(rustix::process::Signal::TERM);
        let _ = timeout(EXIT_GRACE, leader.wait()).await;
        let watchdog = self.watchdog.take();
        drop(self);
        let _ = timeout(EXIT_GRACE, leader.wait()).await;
        if let Some(mut watchdog) = watchdog {
            let _ = watchdog.kill().await;
        }
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        self.signal(rustix::process::Signal::KILL);
    }
}

#[cfg(not(unix))]
struct Group;

#[cfg(not(unix))]
impl Group {
    fn of(_: &tokio::process::Child) -> Self {
        Self
    }

    async fn end(self, leader: &mut tokio::process::Child) {
        if let Some(id) = leader.id() {
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output().await;
        }
    }
}
