//! `/api/v1`: what the tools do, with the same key and JSON. No route here can answer a request.

use std::time::Duration;

use axum::body::Body;
use axum::body::Bytes;
use axum::extract::{FromRequestParts, Path, RawQuery, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use futures::TryStreamExt;
use mcp_core::http::Shutdown;
use mcp_core::{Arguments, Caller, ToolError};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::client::AGENT_HEADER;
use crate::decisions::Decisions;
use crate::file_response;
use crate::files::Incoming;
use crate::local_project::LocalProject;
use crate::model::Upload;
use crate::model::project::{MAX_WAIT, wait_until_closing};
use crate::model::{Error, Gate, GateQuestion, Notification, Problem, Project, Question, Request, RequestId};
use crate::requests::history::{Filter, Page, Scope};
use crate::requests::record::Record;

pub fn routes(decisions: Decisions) -> Router {
    Router::new()
        .route("/api/v1/requests", post(ask).get(list))
        .route("/api/v1/requests/{id}", get(read))
        .route("/api/v1/requests/{id}/cancel", post(cancel))
        .route("/api/v1/notifications", post(notify))
        .route("/api/v1/gates", post(gate))
        .with_state(decisions)
}

pub fn transfers(decisions: Decisions) -> Router {
    Router::new()
        .route("/api/v1/files", post(upload))
        .route("/api/v1/requests/{id}/attachments/{index}", get(download))
        .with_state(decisions)
}

async fn upload(
    State(decisions): State<Decisions>,
    project: LocalProject,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<(StatusCode, Json<Upload>)> {
    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    struct About {
        name: String,
        media_type: Option<String>,
        sha256: Option<String>,
    }
    static ABOUT: Arguments<About> = Arguments::new();
    let About { name, media_type, sha256 } = from_query(&ABOUT, query)?;
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    // curl calls any body a form, unless it is told otherwise.
    let sent_as =
        header(header::CONTENT_TYPE).filter(|kind| !kind.starts_with("application/x-www-form-urlencoded"));
    if sent_as.is_some_and(|kind| kind.starts_with("multipart/form-data")) {
        return Err(Error::invalid(
            "Send the file as the raw body, as with curl --data-binary, and not in a form.",
        )
        .into());
    }
    if header(header::CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(Error::invalid("Send the file as it is, with no Content-Encoding.").into());
    }
    let size = header(header::CONTENT_LENGTH).and_then(|size| size.parse().ok());
    let (project, content) =
        (project.asker().await?.project, body.into_data_stream().map_err(std::io::Error::other));
    let incoming =
        Incoming { project, name, media_type: media_type.or(sent_as.map(Into::into)), size, sha256 };
    let stored = decisions.services.files.upload(incoming, content).await?;
    Ok((StatusCode::CREATED, Json(stored)))
}

async fn download(
    State(decisions): State<Decisions>,
    project: LocalProject,
    Path((id, index)): Path<(String, String)>,
) -> ApiResult<Response> {
    let id = project.get(id.parse()?).await?.request_id;
    let index = index.parse().map_err(|_| Error::no_such("attachment"))?;
    Ok(file_response::respond(&decisions.attachment(id, index).await?))
}

async fn ask(project: LocalProject, Agent(agent): Agent, body: Bytes) -> ApiResult<Response> {
    static QUESTION: Arguments<Question> = Arguments::new();
    Ok(created(project.ask(Question { agent, ..from_body(&QUESTION, &body)? }).await?))
}

async fn notify(project: LocalProject, Agent(agent): Agent, body: Bytes) -> ApiResult<Response> {
    static NOTIFICATION: Arguments<Notification> = Arguments::new();
    Ok(created(project.notify(Notification { agent, ..from_body(&NOTIFICATION, &body)? }).await?))
}

async fn gate(project: LocalProject, Agent(agent): Agent, body: Bytes) -> ApiResult<Json<Gate>> {
    static GATE: Arguments<GateQuestion> = Arguments::new();
    Ok(Json(project.gate(GateQuestion { agent, ..from_body(&GATE, &body)? }).await?))
}

async fn read(
    project: LocalProject,
    Path(id): Path<String>,
    RawQuery(query): RawQuery,
    Extension(shutdown): Extension<Shutdown>,
) -> ApiResult<Json<Request>> {
    #[derive(Deserialize, JsonSchema)]
    struct Wait {
        #[schemars(range(min = 0))]
        wait: Option<f64>,
    }
    static WAIT: Arguments<Wait> = Arguments::new();
    let timeout =
        Duration::try_from_secs_f64(from_query(&WAIT, query)?.wait.unwrap_or(0.0)).unwrap_or(MAX_WAIT);
    Ok(Json(wait_until_closing(&project, id.parse()?, timeout, shutdown.begun()).await?))
}

async fn cancel(project: LocalProject, Path(id): Path<String>, body: Bytes) -> ApiResult<Json<Request>> {
    #[derive(Deserialize, JsonSchema)]
    struct Cancel {
        reason: Option<String>,
    }
    static CANCEL: Arguments<Cancel> = Arguments::new();
    Ok(Json(project.cancel(id.parse()?, from_body(&CANCEL, &body)?.reason).await?))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    requests: Vec<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<RequestId>,
}

async fn list(
    State(decisions): State<Decisions>,
    project: LocalProject,
    RawQuery(query): RawQuery,
) -> ApiResult<Json<Listing>> {
    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    struct List {
        status: Option<String>,
        cursor: Option<String>,
        external_id: Option<String>,
        #[schemars(range(min = 1, max = 200))]
        limit: Option<u32>,
    }
    static LIST: Arguments<List> = Arguments::new();
    let List { status, cursor, external_id, limit } = from_query(&LIST, query)?;
    let status = status.map(|status| status.parse()).transpose()?;
    let before = cursor.map(|cursor| cursor.parse()).transpose();
    let before = before.map_err(|_| Error::invalid("cursor: must be the nextCursor of an earlier page"))?;
    let project = project.asker().await?.project;
    let page = match external_id {
        None => {
            decisions
                .services
                .requests
                .list(&Filter { status, before, ..Filter::new(Scope::Project(project), limit.unwrap_or(50)) })
                .await?
        }
        Some(external_id) => {
            let found = match decisions.services.requests.find(project, &external_id).await {
                Err(Problem { error: Error::NotFound(_), .. }) => None,
                found => Some(found?),
            };
            let fits = |record: &Record| status.is_none_or(|status| status == record.row.status);
            Page { records: found.into_iter().filter(fits).collect(), next: None }
        }
    };
    Ok(Json(Listing {
        requests: page.records.into_iter().map(Record::into_request).collect(),
        next_cursor: page.next,
    }))
}

fn created(request: Request) -> Response {
    (if request.duplicate { StatusCode::OK } else { StatusCode::CREATED }, Json(request)).into_response()
}

fn from_body<T: DeserializeOwned + JsonSchema>(arguments: &Arguments<T>, body: &[u8]) -> ApiResult<T> {
    let value =
        if body.trim_ascii().is_empty() { Ok(Map::new().into()) } else { mcp_core::json::parse(body) };
    let value = value.map_err(|error| Error::invalid(format!("The body is not valid JSON: {error}")))?;
    arguments.parse(value).map_err(ApiError)
}

fn from_query<T: DeserializeOwned + JsonSchema>(
    arguments: &Arguments<T>,
    query: Option<String>,
) -> ApiResult<T> {
    let query = query.unwrap_or_default();
    let given = url::form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.is_empty());
    arguments.parse(given.collect::<Value>()).map_err(ApiError)
}

type ApiResult<T> = Result<T, ApiError>;

pub struct ApiError(ToolError);

impl<E: Into<Problem>> From<E> for ApiError {
    fn from(error: E) -> Self {
        Self(error.into().into())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = self.0.details.get("httpStatus").and_then(Value::as_u64);
        let status = status.and_then(|status| StatusCode::from_u16(status as u16).ok());
        (status.unwrap_or(StatusCode::BAD_REQUEST), Json(self.0)).into_response()
    }
}

impl FromRequestParts<Decisions> for LocalProject {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, decisions: &Decisions) -> ApiResult<Self> {
        let caller =
            parts.extensions.get::<Caller>().ok_or(Error::Unauthorized("There is no caller.".into()))?;
        Ok(LocalProject::acting_as(&decisions.services, caller)?)
    }
}

/// The name that the calling program gives itself.
struct Agent(Option<String>);

impl FromRequestParts<Decisions> for Agent {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Decisions) -> ApiResult<Self> {
        let name =
            parts.headers.get(AGENT_HEADER).map(|name| percent_encoding::percent_decode(name.as_bytes()));
        Ok(Self(name.map(|name| name.decode_utf8_lossy().into_owned())))
    }
}
