//! An accept loop for many long, idle calls.

use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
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
    Box::pin(async move {
        // Builds the routes once, not for each request.
        let router = router.with_state(());
        let mut connections = JoinSet::new();
        // Cancelled at shutdown, and to make room: its connections then close, each once its call is over.
        let mut generation = shutdown.child_token();
        loop {
            tokio::select! {
                () = shutdown.cancelled() => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept() => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(connection(stream, router.clone(), generation.clone()))),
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

async fn connection(stream: TcpStream, router: Router, closing: CancellationToken) {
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
