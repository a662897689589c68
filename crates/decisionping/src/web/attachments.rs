//! A request's file: on a page of its own, as a part for a card's viewer, and as it is.

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use super::access::is_from_script;
use super::listing::{self, ChangedFile, Listing, PART_BYTES};
use super::visitor::Visitor;
use super::{App, view};
use crate::file_response;
use crate::files::{Exhibit, File, Viewer};
use crate::model::attachment::off_thread;
use crate::model::{Problem, RequestId, Result};
use crate::requests::record::RequestRow;
use crate::words::{Words, phrase};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Place {
    from: usize,
}

#[derive(Template)]
#[template(path = "listing.html")]
pub struct Part {
    /// Of the file's page.
    path: String,
    listing: Listing,
    words: Words,
}

#[derive(Template)]
#[template(path = "attachment.html")]
struct AttachmentPage<'a> {
    v: &'a Visitor,
    request: &'a RequestRow,
    exhibit: &'a Exhibit,
    path: &'a str,
    from: usize,
    part: Option<Part>,
    changed: Vec<ChangedFile>,
    has_more_files: bool,
}

pub fn path(v: &Visitor, request: RequestId, index: usize) -> String {
    v.site.path(&format!("/requests/{request}/attachments/{index}"))
}

pub async fn page(
    State(app): State<App>,
    v: Visitor,
    Path((id, index)): Path<(String, usize)>,
    Query(Place { from }): Query<Place>,
    headers: HeaderMap,
) -> Result<Response> {
    let v = &v.moved_to_request(&app.services, view::request_id(&id)?).await?;
    let (request, file) = v.principal.attachment(view::request_id(&id)?, index).await?;
    let (path, exhibit) = (&path(v, request.id, index), &file.exhibit);
    let part = part(&app, &file, path, from, v.words).await?;
    if is_from_script(&headers) {
        return Ok(Html(part.and_then(|part| part.render().ok()).unwrap_or_default()).into_response());
    }
    let (changed, has_more_files) = match exhibit.viewer {
        Viewer::Diff => read(&app, &file, usize::MAX, listing::changed_files).await?,
        _ => Default::default(),
    };
    let page = AttachmentPage { v, request: &request, exhibit, path, from, part, changed, has_more_files };
    Ok(v.show("/history", &exhibit.file.name, &page))
}

pub async fn raw(
    State(app): State<App>,
    v: Visitor,
    Path((id, index)): Path<(String, usize)>,
) -> Result<Response> {
    let v = v.moved_to_request(&app.services, view::request_id(&id)?).await?;
    Ok(file_response::respond(&v.principal.attachment(view::request_id(&id)?, index).await?.1))
}

/// The start of each of the request's files that is text.
pub(super) async fn first_parts(app: &App, v: &Visitor, request: &RequestRow) -> Result<Vec<Option<Part>>> {
    let (exhibits, mut parts) = (&request.content.details.attachments, Vec::new());
    for index in 0..exhibits.len() {
        let file = app.services.files.attached(request.id, exhibits, index).await?;
        parts.push(part(app, &file, &path(v, request.id, index), 0, v.words).await?);
    }
    Ok(parts)
}

async fn part(app: &App, file: &File, path: &str, from: usize, words: Words) -> Result<Option<Part>> {
    if !file.exhibit.is_text() {
        return Ok(None);
    }
    // UTF-16 may take twice the bytes.
    let (needed, is_diff) =
        (from.saturating_add(PART_BYTES + 8).saturating_mul(2), file.exhibit.viewer == Viewer::Diff);
    let listing = read(app, file, needed, move |text| Listing::of(text, from, is_diff)).await?;
    Ok(Some(Part { path: path.into(), listing, words }))
}

/// What `look` finds in the text of the file's first `length` bytes.
async fn read<T: Send + 'static>(
    app: &App,
    file: &File,
    length: usize,
    look: impl FnOnce(&str) -> T + Send + 'static,
) -> Result<T> {
    // A first part is small, and a request's page must not wait for it.
    let turn = async {
        if length > 4 * PART_BYTES { app.listings.clone().acquire_owned().await.ok() } else { None }
    };
    let turn = tokio::time::timeout(std::time::Duration::from_secs(10), turn).await;
    let turn = turn.map_err(|_| Problem::rate_limited(phrase!("too-many-files")))?;
    let bytes = file.read_start(length).await?;
    Ok(off_thread(move || (look(&encoding_rs::UTF_8.decode(&bytes).0), turn).0).await?)
}

impl Part {
    fn shown_bytes(&self) -> u64 {
        self.listing.next.unwrap_or_default() as u64
    }
}
