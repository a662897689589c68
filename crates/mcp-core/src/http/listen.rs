//! An accept loop for many long, idle calls.

use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::Version;
use axum::response::Response;
use futures::future::{BoxFuture, ok, pending, poll_fn};
use futures::{FutureExt, TryFutureExt};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::long_wait::{self, LongWait};
use super::site::LocalAddress;
use crate::dispatch::SHUTDOWN_GRACE;
use crate::lock;

/// Ends idle, half-open and trickling connections. Longer than the 60 s for which proxies reuse theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// Ends a connection whose client has stopped reading.
const WRITE_TIMEOUT: Duration = Duration::from_secs(20);
/// When files run out, a new connection has this long to send its request.
const FIRST_REQUEST_WITHIN: Duration = Duration::from_millis(500);
const MAX_HEAD_BYTES: usize = 64 << 10;

/// Serves `router` until `shutdown` is cancelled and the open calls have had their grace.
///
/// Unlike `axum::serve`, it turns Nagle's algorithm off, times out silent connections and passes on the
/// client's address.
pub fn serve(listener: TcpListener, router: Router, shutdown: CancellationToken) -> BoxFuture<'static, ()> {
    serve_on(Vec::new(), listener, router, shutdown)
}

/// Like [`serve`], but gives each connection to the one of `runtimes` that has the fewest. With none, the current
/// runtime serves. They must outlast the domains' background work, which may use what a call has started on them.
pub fn serve_on(
    runtimes: Vec<Handle>,
    listener: TcpListener,
    router: Router,
    shutdown: CancellationToken,
) -> BoxFuture<'static, ()> {
    Box::pin(async move {
        // Builds the routes once, not for each request.
        let router = router.with_state(());
        let mut connections = JoinSet::new();
        // Each connection holds a clone of its runtime, which counts them.
        let (runtimes, current) =
            (Vec::from_iter(runtimes.into_iter().map(Arc::new)), Arc::new(Handle::current()));
        // Cancelled at shutdown, and to make room: its connections then close, each once its call is over.
        let mut generation = shutdown.child_token();
        loop {
            tokio::select! {
                () = shutdown.cancelled() => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept() => match accepted.and_then(|(stream, _)| stream.into_std()) {
                    Ok(stream) => {
                        let runtime = runtimes.iter().min_by_key(|runtime| Arc::strong_count(runtime)).unwrap_or(&current);
                        connections.spawn_on(connection(stream, router.clone(), generation.clone(), runtime.clone()), runtime);
                    }
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection; closing the idle ones");
                        std::mem::replace(&mut generation, shutdown.child_token()).cancel();
                        tokio::time::sleep(Duration::from_millis(100)).await;
                    }
                },
            }
        }
        drop(listener);
        let drained = async { while connections.join_next().await.is_some() {} };
        let _ = tokio::time::timeout(SHUTDOWN_GRACE + Duration::from_millis(500), drained).await;
        connections.shutdown().await;
    })
}

async fn connection(
    stream: std::net::TcpStream,
    router: Router,
    closing: CancellationToken,
    _runtime: Arc<Handle>,
) {
    let Ok(stream) = TcpStream::from_std(stream) else { return };
    let (Ok(peer), Ok(local), Ok(())) = (stream.peer_addr(), stream.local_addr(), stream.set_nodelay(true))
    else {
        return;
    };
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(WRITE_TIMEOUT));
    let mut stream = pin!(stream);
    let ends = (peer, LocalAddress(local.ip().to_canonical()));
    // Boxed, so that its memory is freed before a long wait.
    let response = Box::pin(until_long_wait(stream.as_mut(), ends, router, closing)).await;
    if let Some(sending) = response.map(|response| long_wait::send(stream, *response)) {
        let _ = sending.await;
    }
}

/// Answers requests until the connection ends, or one has a [`LongWait`] response, which is left to be sent.
async fn until_long_wait(
    stream: Pin<&mut TimeoutWriter<TcpStream>>,
    (peer, local): (SocketAddr, LocalAddress),
    router: Router,
    closing: CancellationToken,
) -> Option<Box<Response>> {
    let (has_asked, unsent) = (&AtomicBool::new(false), &Mutex::new(None));
    let service = hyper::service::service_fn(move |mut request: hyper::Request<Incoming>| {
        has_asked.store(true, Ordering::Relaxed);
        request.extensions_mut().insert(ConnectInfo(peer));
        request.extensions_mut().insert(local);
        let takes_chunks = request.version() == Version::HTTP_11;
        Box::pin(router.clone().oneshot(request).and_then(move |response: Response| {
            if takes_chunks && response.extensions().get::<LongWait>().is_some() {
                *lock(unsent) = Some(Box::new(response));
                return pending().left_future();
            }
            ok(response).right_future()
        }))
    });
    let mut serving = pin!(async {
        let first_request_by = Instant::now() + FIRST_REQUEST_WITHIN;
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(HEADER_TIMEOUT)
                .max_buf_size(MAX_HEAD_BYTES)
                .serve_connection(TokioIo::new(stream), service)
        );
        if closing.run_until_cancelled(connection.as_mut()).await.is_some() {
            return;
        }
        let has_asked = || has_asked.load(Ordering::Relaxed);
        if !has_asked()
            && (Box::pin(timeout_at(first_request_by, connection.as_mut())).await.is_ok() || !has_asked())
        {
            return;
        }
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    });
    poll_fn(|context| {
        let served = serving.as_mut().poll(context);
        lock(unsent).take().map_or(served.map(|()| None), |response| Poll::Ready(Some(response)))
    })
    .await
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[test]
    fn open_connections_are_shared_evenly() {
        let [main, others @ ..] = [(); 3].map(|()| tokio::runtime::Runtime::new().unwrap());
        let router = Router::new().fallback(async || format!("on {}", Handle::current().id()));
        main.block_on(async {
            let (listener, stop) =
                (TcpListener::bind("127.0.0.1:0").await.unwrap(), CancellationToken::new());
            let (address, handles) =
                (listener.local_addr().unwrap(), others.iter().map(|other| other.handle().clone()));
            tokio::spawn(serve_on(handles.collect(), listener, router, stop));
            let mut open = Vec::new();
            for expected in others.iter().cycle().take(4) {
                let (mut stream, mut reply) = (TcpStream::connect(address).await.unwrap(), Vec::new());
                stream.write_all(b"GET / HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
                while !reply.last().is_some_and(u8::is_ascii_digit) {
                    assert_ne!(stream.read_buf(&mut reply).await.unwrap(), 0);
                }
                assert!(reply.ends_with(format!("on {}", expected.handle().id()).as_bytes()));
                open.push(stream);
            }
        });
    }
}
