//! Sends the reply to a call that waits, without hyper. Its two buffers of 8 KiB would be most of what a wait costs.

use std::io::{self, Write};

use axum::http::header::{CONNECTION, CONTENT_LENGTH, DATE, HeaderName, TRANSFER_ENCODING};
use axum::response::Response;
use futures::StreamExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// A client that sends more than this while it waits is cut off.
const MAX_UNWANTED_BYTES: u64 = 64 << 10;
const OWN_HEADERS: [HeaderName; 4] = [CONNECTION, CONTENT_LENGTH, DATE, TRANSFER_ENCODING];

/// Marks a response whose body may take minutes.
#[derive(Clone)]
pub(super) struct LongWait;

/// In HTTP/1.1, as the connection's last response. The body is dropped if the client leaves.
pub(super) fn send(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    response: Response,
) -> impl Future<Output = io::Result<()>> {
    let head = head(&response);
    let mut body = response.into_body().into_data_stream();
    let mut stream = stream.take(MAX_UNWANTED_BYTES);
    async move {
        stream.get_mut().write_all(&head?).await?;
        let mut unwanted = [0; 64];
        loop {
            let piece = tokio::select! {
                piece = body.next() => piece.transpose().map_err(io::Error::other)?,
                read = stream.read(&mut unwanted) => if read? == 0 { return Ok(()) } else { continue },
            };
            match piece {
                Some(piece) if piece.is_empty() => {}
                Some(piece) => stream.get_mut().write_all(&chunk(&piece)).await?,
                None => return stream.get_mut().write_all(&chunk(b"")).await,
            }
        }
    }
}

fn head(response: &Response) -> io::Result<Vec<u8>> {
    let mut head = format!("HTTP/1.1 {}\r\n", response.status()).into_bytes();
    for (name, value) in response.headers().iter().filter(|(name, _)| !OWN_HEADERS.contains(name)) {
        head.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
    }
    let date = httpdate::fmt_http_date(std::time::SystemTime::now());
    write!(head, "date: {date}\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n")?;
    Ok(head)
}

fn chunk(data: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", data.len()).as_bytes(), data, b"\r\n"].concat()
}
