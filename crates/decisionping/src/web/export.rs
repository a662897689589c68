//! The history as a file, streamed page by page.

use std::io;

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use mcp_core::text::visible;

use super::App;
use super::history::Search;
use super::visitor::Visitor;
use crate::model::Result;
use crate::requests::history::Filter;
use crate::requests::record::Record;

const PAGE_SIZE: u32 = 200;
/// The BOM makes spreadsheets read the file as UTF-8.
const CSV_HEADER: &str = "\u{feff}requestId,project,externalId,kind,title,message,status,outcome,choiceId,text,answeredBy,channel,approvers,createdAt,resolvedAt,comments,askedByKey,askedByAgent\r\n";

pub async fn csv(State(app): State<App>, v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    let rows = records(search.for_export(&v, PAGE_SIZE).await?, app).map(|record| csv_row(&record?));
    Ok(download("text/csv; charset=utf-8", "csv", CSV_HEADER, rows, ""))
}

pub async fn json(State(app): State<App>, v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    let items = records(search.for_export(&v, PAGE_SIZE).await?, app).enumerate().map(|(index, record)| {
        Ok(format!("{}\n{}", if index == 0 { "" } else { "," }, record?.into_full_json()).into_bytes())
    });
    Ok(download("application/json", "json", "[", items, "\n]\n"))
}

/// An error breaks the connection, so that half a file cannot pass for a whole one.
fn records(filter: Filter, app: App) -> impl Stream<Item = io::Result<Record>> {
    let pages = stream::try_unfold(Some(filter), move |filter| {
        let services = app.services.clone();
        async move {
            let Some(filter) = filter else { return io::Result::Ok(None) };
            let page = services.requests.list(&filter).await.map_err(io::Error::other)?;
            let next = page.next.map(|before| Filter { before: Some(before), ..filter });
            Ok(Some((stream::iter(page.records).map(Ok), next)))
        }
    });
    pages.try_flatten()
}

fn download(
    media_type: &'static str,
    extension: &str,
    start: &str,
    items: impl Stream<Item = io::Result<Vec<u8>>> + Send + 'static,
    end: &str,
) -> Response {
    let fixed = |text: &str| stream::iter([Ok(text.as_bytes().to_vec())]);
    let disposition = format!("attachment; filename=\"decisionping-history.{extension}\"");
    let headers = [(header::CONTENT_TYPE, media_type.to_owned()), (header::CONTENT_DISPOSITION, disposition)];
    (headers, Body::from_stream(fixed(start).chain(items).chain(fixed(end)))).into_response()
}

fn csv_row(Record { row, .. }: &Record) -> io::Result<Vec<u8>> {
    let answer = row.answer.as_deref();
    let backers = row.votes.backing(answer.and_then(|answer| answer.choice_id.as_deref()));
    let approvers: Vec<_> = backers.filter(|_| row.quorum() > 1).map(|by| by.name.as_str()).collect();
    let comments =
        row.comments().into_iter().map(|by| format!("{}: {}", by.name, by.text.unwrap_or_default()));
    let fields = [
        Some(row.id.to_string()),
        Some(row.project.clone()),
        row.external_id.clone(),
        Some(row.content.kind.to_string()),
        Some(row.content.title.clone()),
        row.content.message.clone(),
        Some(row.status.to_string()),
        Some(row.outcome().to_owned()),
        answer.and_then(|answer| answer.choice_id.clone()),
        answer.and_then(|answer| answer.text.clone()).or(row.cancel_reason.clone()),
        answer.map(|answer| answer.by.name.clone()),
        answer.map(|answer| answer.by.channel.clone()),
        Some(approvers.join(", ")),
        Some(row.created_at.to_string()),
        row.resolved_at.map(|time| time.to_string()),
        Some(comments.collect::<Vec<_>>().join("\n")),
        row.key.clone(),
        row.agent.clone(),
    ];
    // Quoting every field keeps it whole where the list separator is a semicolon.
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(Vec::new());
    writer.write_record(fields.map(|field| inert(visible(&field.unwrap_or_default()).into_owned())))?;
    writer.into_inner().map_err(|error| error.into_error())
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert(text: String) -> String {
    let is_formula = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}
