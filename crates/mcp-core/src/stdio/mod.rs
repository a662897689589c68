//! MCP on a pair of byte streams.

mod connection;
pub(crate) mod framing;
#[cfg(fuzzing)]
pub mod fuzz;

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use futures::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio_util::codec::FramedRead;
use tokio_util::sync::CancellationToken;

use self::connection::Connection;
use self::framing::{FrameDecoder, Framing};
use crate::call::Lifetime;
use crate::dispatch::SHUTDOWN_GRACE;
use crate::{Server, lock};

const OUTPUT_BACKLOG: usize = 64;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StdioOptions {
    /// Reply in JSON lines even to `Content-Length` frames.
    pub always_reply_in_lines: bool,
}

impl Server {
    /// Serves the local user on the process's stdin and stdout; see [`Server::serve_streams`].
    pub fn serve_stdio(
        &self,
        options: StdioOptions,
        shutdown: CancellationToken,
    ) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async move {
            let (input, output) = rmcp::transport::io::stdio_pipes();
            self.serve_streams(input, output, options, shutdown).await
        })
    }

    /// Serves the local user until the input ends or `shutdown` is cancelled, and the calls still running
    /// have replied.
    pub async fn serve_streams(
        &self,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
        options: StdioOptions,
        shutdown: CancellationToken,
    ) -> io::Result<()> {
        let lifetime = Lifetime::new(shutdown, None);
        let framing = Arc::new(Mutex::new(Framing::Lines));
        let (sender, messages) = mpsc::channel(OUTPUT_BACKLOG);
        let reading = async {
            let mut connection = Connection::new(self, lifetime.clone(), sender);
            let mut frames = FramedRead::new(input, FrameDecoder::default());
            let mut settled_framing = false;
            while let Some(Some(frame)) = lifetime.shutdown.run_until_cancelled(frames.next()).await {
                let frame = frame?;
                let message = connection::parse(frame.body);
                // Debris from a broken frame must not switch the framing under a client.
                if !options.always_reply_in_lines && (message.is_ok() || !settled_framing) {
                    *lock(&framing) = frame.framing;
                    settled_framing = true;
                }
                connection.receive(message).await;
            }
            if !lifetime.shutdown.is_cancelled() {
                lifetime.input_closed.cancel();
            }
            connection.finish().await;
            io::Result::Ok(())
        };
        // A client that has stopped reading must not hold up shutdown.
        let stuck = async {
            lifetime.shutdown.cancelled().await;
            tokio::time::sleep(SHUTDOWN_GRACE + Duration::from_secs(1)).await;
        };
        tokio::select! {
            served = async { tokio::try_join!(reading, write(messages, output, &framing)) } => match served {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
                _ => Ok(()),
            },
            () = stuck => Ok(()),
        }
    }
}

async fn write(
    mut messages: mpsc::Receiver<String>,
    mut output: impl AsyncWrite + Unpin,
    framing: &Mutex<Framing>,
) -> io::Result<()> {
    let mut batch = Vec::new();
    while messages.recv_many(&mut batch, OUTPUT_BACKLOG).await > 0 {
        let (framing, mut bytes) = (*lock(framing), Vec::new());
        batch.drain(..).for_each(|message| framing.wrap(&message, &mut bytes));
        output.write_all(&bytes).await?;
        output.flush().await?;
    }
    Ok(())
}
