//! Answering on the web: in place for the inbox's script, and by an ordinary form without it.

use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use serde::{Deserialize, Serialize};

use super::App;
use super::access::is_from_script;
use super::inbox::{self, Position};
use super::visitor::Visitor;
use crate::error::Result;
use crate::store::answers::Effect;
use crate::{Error, Reply};

#[derive(Deserialize)]
pub struct AnswerForm {
    decision: Option<Decision>,
    /// A position: a browser would alter the line breaks in an id.
    choice: Option<usize>,
    text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Approve,
    Reject,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    message: String,
    /// The request holds this answer, with its text.
    is_taken: bool,
    is_settled: bool,
}

pub async fn answer(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Query(position): Query<Position>,
    headers: HeaderMap,
    Form(form): Form<AnswerForm>,
) -> Result<Response> {
    let request = inbox::load(&app, &v, &id).await?.row;
    let text = form.text.map(|text| text.replace("\r\n", "\n"));
    let reply = match (form.decision, form.choice) {
        (Some(Decision::Approve), _) => Reply::Approve(text),
        (Some(Decision::Reject), _) => Reply::Reject(text),
        (None, Some(index)) => Reply::choose(
            request.choices.get(index).ok_or_else(|| Error::no_such("choice"))?.id.clone(),
            text,
        ),
        (None, None) => Reply::Write(text.unwrap_or_default()),
    };
    let answered = app.store.answer(request.id, v.me.id, "web", reply).await?;
    if is_from_script(&headers) {
        let message = mcp_core::text::visible(&answered.describe()).into_owned();
        let (is_taken, is_settled) = (answered.effect != Effect::TooLate, !answered.record.row.is_pending());
        return Ok(Json(Receipt { message, is_taken, is_settled }).into_response());
    }
    answered.counted()?;
    Ok(v.go_to(format!("/inbox?answered={}&{}", request.id, position.query()).trim_end_matches('&')))
}
