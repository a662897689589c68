//! Signals, as a cancellation token.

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

/// Keeps SIGHUP, which log rotation and a closing terminal send, from ending the process.
pub fn survive_hangup() -> std::io::Result<()> {
    // The handler stays in place once its stream is dropped.
    #[cfg(unix)]
    drop(tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?);
    Ok(())
}
