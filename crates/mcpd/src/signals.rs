//! Signals, as a cancellation token.

use futures::Stream;
use mcp_core::CancellationToken;

/// Cancelled by Ctrl-C or SIGTERM. The handlers are in place when this returns.
pub fn interruption() -> std::io::Result<CancellationToken> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    let token = CancellationToken::new();
    let interrupted = token.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        interrupted.cancel();
    });
    Ok(token)
}

/// Each SIGHUP. The handler is in place when this returns.
pub fn hangups() -> std::io::Result<impl Stream<Item = ()>> {
    #[cfg(unix)]
    return tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())
        .map(|mut hangup| futures::stream::poll_fn(move |context| hangup.poll_recv(context)));
    #[cfg(not(unix))]
    Ok(futures::stream::pending())
}

/// Keeps SIGHUP, which log rotation and a closing terminal send, from ending the process.
pub fn survive_hangup() -> std::io::Result<()> {
    // The handler stays in place once its stream is dropped.
    hangups().map(drop)
}
