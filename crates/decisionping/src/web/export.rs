//! The history as a file, streamed page by page.

use std::io;

use axum::extract::{Query, State};
use axum::response::Response;
use futures::{Stream, StreamExt, TryStreamExt, stream};

use super::history::Search;
use super::visitor::Visitor;
use super::{App, download};
use crate::model::Result;
use crate::requests::history::Filter;
use crate::requests::record::Record;
use crate::requests::values::Entry;
use crate::spreadsheet;
use crate::words::lines;

const PAGE_SIZE: u32 = 200;
const COLUMNS: &str = "requestId,project,externalId,kind,title,message,status,outcome,choiceId,text,answeredBy,channel,approvers,createdAt,resolvedAt,comments,askedByKey,askedByAgent,choiceLabel,choices,values,attachments,to,topic,expiresAt,metadata";

pub async fn csv(State(app): State<App>, v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    let rows = records(search.for_export(&v, PAGE_SIZE).await?, app).map(|record| csv_row(&record?));
    Ok(download::csv("history", COLUMNS, rows))
}

pub async fn json(State(app): State<App>, v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    let records = records(search.for_export(&v, PAGE_SIZE).await?, app);
    Ok(download::json("history", records.map_ok(Record::into_full_json)))
}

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

fn csv_row(Record { row, .. }: &Record) -> io::Result<Vec<u8>> {
    let answer = row.answer.as_deref();
    let details = &row.content.details;
    let files = details
        .attachments
        .iter()
        .map(|exhibit| format!("{}, SHA-256 {}", exhibit.describe(), exhibit.file.sha256));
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
        Some(row.approver_names().join(", ")),
        Some(row.created_at.to_string()),
        row.resolved_at.map(|time| time.to_string()),
        Some(comments.collect::<Vec<_>>().join("\n")),
        row.key.clone(),
        row.agent.clone(),
        row.chosen_label().map(Into::into),
        Some(row.content.numbered_choices()),
        Some(lines(row.entries().iter().map(Entry::line)).to_string()),
        Some(files.collect::<Vec<_>>().join("\n")),
        Some(details.to.join(", ")),
        details.topic.clone(),
        row.expires_at.map(|time| time.to_string()),
        row.content.metadata.as_deref().and_then(|metadata| serde_json::to_string(metadata).ok()),
    ];
    spreadsheet::row(fields)
}
