//! Files that are streamed as they are read. An error breaks the connection, so that half a file cannot pass
//! for a whole one.

use std::io;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use serde_json::Value;

use crate::spreadsheet;

pub fn csv(
    name: &str,
    columns: &str,
    rows: impl Stream<Item = io::Result<Vec<u8>>> + Send + 'static,
) -> Response {
    respond("text/csv; charset=utf-8", &format!("{name}.csv"), &spreadsheet::header(columns), rows, "")
}

pub fn json(name: &str, items: impl Stream<Item = io::Result<Value>> + Send + 'static) -> Response {
    let lines = items
        .enumerate()
        .map(|(index, item)| Ok(format!("{}\n{}", if index == 0 { "" } else { "," }, item?).into_bytes()));
    respond("application/json", &format!("{name}.json"), "[", lines, "\n]\n")
}

fn respond(
    media_type: &'static str,
    file: &str,
    start: &str,
    items: impl Stream<Item = io::Result<Vec<u8>>> + Send + 'static,
    end: &str,
) -> Response {
    let fixed = |text: &str| stream::iter([Ok(text.as_bytes().to_vec())]);
    let disposition = format!("attachment; filename=\"decisionping-{file}\"");
    let headers = [(header::CONTENT_TYPE, media_type.to_owned()), (header::CONTENT_DISPOSITION, disposition)];
    (headers, Body::from_stream(fixed(start).chain(items).chain(fixed(end)))).into_response()
}
