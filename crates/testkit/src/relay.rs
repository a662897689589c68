//! A TCP proxy on loopback that adds latency, lets its connections fall silent, or moves to another server.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub struct Relay {
    pub port: u16,
    target: Arc<AtomicU16>,
    /// Cancelled to silence the connections that are open.
    open: Arc<Mutex<CancellationToken>>,
    _task: AbortOnDropHandle<()>,
}

impl Relay {
    /// To `port` on loopback. Each reply is held back for `round_trip`.
    pub async fn start(port: u16, round_trip: Duration) -> Self {
        let (listener, open) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<Mutex<CancellationToken>>::default());
        let (own_port, silences) = (listener.local_addr().unwrap().port(), open.clone());
        let target = Arc::new(AtomicU16::new(port));
        let port = target.clone();
        let accepting = async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                let silence = silences.lock().unwrap().clone();
                connections.spawn(relay(client, port.load(Ordering::SeqCst), round_trip, silence));
            }
        };
        Self { port: own_port, target, open, _task: AbortOnDropHandle::new(tokio::spawn(accepting)) }
    }

    /// For new connections.
    pub fn move_to(&self, port: u16) {
        self.target.store(port, Ordering::SeqCst);
    }

    /// The open connections stay open and carry nothing more, not even their end. New ones work.
    pub fn silence(&self) {
        std::mem::take(&mut *self.open.lock().unwrap()).cancel();
    }
}

async fn relay(
    client: TcpStream,
    port: u16,
    round_trip: Duration,
    silence: CancellationToken,
) -> std::io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.into_split(), server.into_split());
    tokio::select! {
        ended = pass_on(&mut from_client, &mut to_server, Duration::ZERO) => return ended,
        ended = pass_on(&mut from_server, &mut to_client, round_trip) => return ended,
        () = silence.cancelled() => {}
    }
    // Not for ever, or a long run would use up the server's connections.
    tokio::time::sleep(crate::PATIENCE).await;
    Ok(())
}

async fn pass_on(from: &mut OwnedReadHalf, to: &mut OwnedWriteHalf, delay: Duration) -> std::io::Result<()> {
    let (hold, mut held) = tokio::sync::mpsc::channel(1024);
    let reading = async move {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let _ = hold.send((Instant::now() + delay, buffer[..length].to_vec())).await;
        }
        Ok(())
    };
    let writing = async {
        while let Some((due, bytes)) = held.recv().await {
            // Tokio's own timer would round up to a whole millisecond.
            if let Some(wait) = due.checked_duration_since(Instant::now()) {
                tokio::task::spawn_blocking(move || std::thread::sleep(wait)).await?;
            }
            to.write_all(&bytes).await?;
        }
        Ok(())
    };
    tokio::try_join!(reading, writing).map(drop)
}
