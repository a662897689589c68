//! The OpenAI-compatible API: a workflow is a model.

mod body;
mod chat;
mod conversation;
mod error;
mod options;
mod responses;
mod stream;

use axum::body::to_bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::response::sse::Event;
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router};
use mcp_core::Caller;
use mcp_core::http::Shutdown;
use serde::Serialize;
use serde_json::{Value, json};

use self::body::Body;
use self::chat::Chat;
use self::error::ApiError;
pub use self::error::refusal;
use self::responses::Responses;
use crate::settings::{Kind, MAX_INPUT_CHARS};
use crate::{Amount, Citation, Controls, Engine, NAME, Run, RunId, Task, VERSION, Vote, listing};

const ROUTES: &str = "There are POST /v1/chat/completions, POST /v1/responses and GET /v1/models.";
pub const MAX_BODY_BYTES: usize = 20 << 20;
/// For a body without images, unless `runtime.max_input_chars` has been raised.
const MAX_TEXT_BODY_BYTES: usize = 1 << 20;

/// One API's shapes. It lasts for one request.
trait Dialect: Sized + Send + 'static {
    const SCHEMA_PARAM: &str;

    fn read(body: Body, run_id: RunId) -> Result<(Self, Task), ApiError>;

    fn whole(&self, run: &Run) -> Response;

    fn opening(&mut self) -> Vec<Event>;

    fn text(&mut self, piece: &str) -> Vec<Event>;

    /// What follows the last of the text.
    fn ending(&mut self, run: &Run) -> Vec<Event>;

    /// For a stream that has begun.
    fn failure(&mut self, error: ApiError) -> Vec<Event>;
}

/// What OpenAI's shapes have no place for.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Extras<'r> {
    run_id: RunId,
    warnings: &'r [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_cost: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reviewed: Option<bool>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    citations: &'r [Citation],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    votes: &'r [Vote],
}

impl<'r> Extras<'r> {
    fn of(run: &'r Run) -> Self {
        let Run { run_id, warnings, estimated_cost, reviewed, citations, votes, .. } = run;
        Self {
            run_id: *run_id,
            warnings,
            estimated_cost: *estimated_cost,
            reviewed: *reviewed,
            citations,
            votes,
        }
    }
}

pub fn routes(engine: Engine) -> Router {
    let unknown = any(async || no_such("route", ROUTES));
    Router::new()
        .route("/v1/chat/completions", post(complete::<Chat>))
        .route("/v1/responses", post(complete::<Responses>))
        .route("/v1/models", get(models))
        .route("/v1/models/{id}", get(model))
        .route("/v1/{*other}", unknown.clone())
        .route("/v1/", unknown.clone())
        .route("/v1", unknown)
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", ROUTES)
        })
        .route("/api/workflows", get(catalogue))
        .with_state(engine)
}

async fn complete<D: Dialect>(
    State(engine): State<Engine>,
    Extension(caller): Extension<Caller>,
    Extension(shutdown): Extension<Shutdown>,
    body: axum::body::Body,
) -> Result<Response, ApiError> {
    // Admission has read it, within its limit.
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let (run_id, is_large) = (RunId::new(), body.len() > MAX_TEXT_BODY_BYTES);
    let takes_long_texts = is_large && engine.settings().document.runtime.max_input_chars > MAX_INPUT_CHARS;
    let read = move || {
        if is_large && !takes_long_texts && !String::from_utf8_lossy(&body).contains(";base64,") {
            let message = "The body is over the limit of 1 MiB, for one without images.";
            return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message));
        }
        let mut body = Body::parse(&body)?;
        Ok((body.take("stream")? == Some(true), D::read(body, run_id)?))
    };
    let failed =
        |_| Err(ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "The body could not be read."));
    let (stream, (dialect, task)) =
        if is_large { tokio::task::spawn_blocking(read).await.unwrap_or_else(failed) } else { read() }?;
    let task = Task { caller, ..task };
    if stream {
        return Box::pin(stream::respond(engine.live(task, run_id, shutdown), dialect)).await;
    }
    let controls = Controls { run_id: Some(run_id), ..Controls::default() };
    let run = error::succeeded(engine.run_for_request(task, controls, &shutdown).await, D::SCHEMA_PARAM)?;
    Ok(dialect.whole(&run))
}

fn as_model(id: &str) -> Value {
    json!({"id": id, "object": "model", "created": 0, "owned_by": NAME})
}

async fn models(State(engine): State<Engine>) -> Json<Value> {
    let data: Vec<_> = engine.settings().document.workflows.keys().map(|id| as_model(id)).collect();
    Json(json!({"object": "list", "data": data}))
}

async fn model(State(engine): State<Engine>, Path(id): Path<String>) -> Result<Json<Value>, ApiError> {
    match engine.settings().document.workflows.contains_key(&id) {
        true => Ok(Json(as_model(&id))),
        false => Err(no_such("workflow", "/v1/models lists them.")),
    }
}

fn no_such(thing: &str, hint: &str) -> ApiError {
    ApiError::new(
        StatusCode::NOT_FOUND,
        &format!("unknown_{thing}"),
        format!("There is no such {thing}. {hint}"),
    )
}

/// The listing that bayze-mcp serves.
async fn catalogue(State(engine): State<Engine>) -> Json<Value> {
    let settings = engine.settings();
    let providers = settings.document.providers.iter().map(|(id, provider)| {
        let models: Vec<_> = provider.models.iter().map(|model| &model.id).collect();
        let mut listed = json!({"id": id, "kind": provider.kind, "models": models});
        if provider.kind != Kind::Mock {
            listed["mode"] = json!(provider.mode);
        }
        listed
    });
    let (providers, runtime) = (providers.collect::<Vec<_>>(), &settings.document.runtime);
    Json(
        json!({"version": VERSION, "workflows": listing::workflows(&settings), "providers": providers, "runtime": runtime}),
    )
}
