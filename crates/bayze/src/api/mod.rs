//! The OpenAI-compatible API: a workflow is a model.

mod error;
mod reply;
mod request;
mod stream;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router};
use mcp_core::Caller;
use mcp_core::http::Shutdown;
use serde_json::{Value, json};

use self::error::ApiError;
pub use self::error::refusal;
use self::request::Chat;
use crate::settings::Kind;
use crate::{Controls, Engine, NAME, RunId, VERSION, listing};

const ROUTES: &str = "There are POST /v1/chat/completions and GET /v1/models.";

pub fn routes(engine: Engine) -> Router {
    let unknown = any(async || no_such("route", ROUTES));
    Router::new()
        .route("/v1/chat/completions", post(complete))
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

async fn complete(
    State(engine): State<Engine>,
    Extension(caller): Extension<Caller>,
    Extension(shutdown): Extension<Shutdown>,
    body: Bytes,
) -> Result<Response, ApiError> {
    let Chat { task, stream, include_usage } = Chat::parse(&body, caller)?;
    let model = task.workflow.clone();
    if stream {
        let run_id = RunId::random();
        return stream::respond(engine.live(task, run_id, shutdown), run_id, model, include_usage).await;
    }
    let run = error::succeeded(engine.run_for_request(task, Controls::default(), &shutdown).await)?;
    Ok(Json(reply::completion(&run, &model)).into_response())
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
        json!({"version": VERSION, "workflows": listing::workflows(settings), "providers": providers, "runtime": runtime}),
    )
}
