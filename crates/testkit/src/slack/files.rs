//! Slack's three steps of sharing a file.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit, Path};
use axum::http::HeaderMap;
use axum::routing::post;
use axum::{Form, Json, Router};
use serde_json::{Value, json};

use super::{BOT_TOKEN, State};
use crate::{Watched, text};

#[derive(Clone, Debug, Default)]
pub struct SharedFile {
    pub name: String,
    pub bytes: Bytes,
    /// None until it is shared.
    pub channel: Option<String>,
    length: usize,
}

type Slack = extract::State<Watched<State>>;
type Params = Form<HashMap<String, String>>;

pub fn routes() -> Router<Watched<State>> {
    Router::new()
        .route("/api/files.getUploadURLExternal", post(begin))
        .route("/upload/{id}", post(upload).layer(DefaultBodyLimit::disable()))
        .route("/api/files.completeUploadExternal", post(complete))
}

async fn begin(extract::State(state): Slack, headers: HeaderMap, Form(params): Params) -> Json<Value> {
    Json(state.update(|state| {
        if state.lacks_file_scope || headers["authorization"] != format!("Bearer {BOT_TOKEN}") {
            return json!({"ok": false, "error": "missing_scope"});
        }
        let id = state.files.len();
        state.files.push(SharedFile { name: params["filename"].clone(), length: params["length"].parse().unwrap(), ..SharedFile::default() });
        json!({"ok": true, "file_id": id.to_string(), "upload_url": format!("http://{}/upload/{id}", headers["host"].to_str().unwrap())})
    }))
}

async fn upload(extract::State(state): Slack, Path(id): Path<usize>, bytes: Bytes) {
    state.update(|state| state.files[id].bytes = bytes);
}

async fn complete(extract::State(state): Slack, Form(params): Params) -> Json<Value> {
    let files: Value = serde_json::from_str(&params["files"]).unwrap();
    state.update(|state| {
        let file = &mut state.files[text(&files[0]["id"]).parse::<usize>().unwrap()];
        file.channel = Some(params["channel_id"].clone());
        if file.bytes.len() != file.length || params["initial_comment"].contains('<') {
            state.violations.push(format!("a bad file: {params:?}"));
        }
    });
    Json(json!({"ok": true}))
}
