//! Answering on the web: in place for the inbox's script, and by an ordinary form without it.

use std::collections::BTreeMap;

use axum::extract::{Path, Query};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use serde::{Deserialize, Serialize};

use super::access::is_from_script;
use super::inbox::Position;
use super::view;
use super::visitor::Visitor;
use crate::directory::tokens::hash;
use crate::model::Values;
use crate::model::{Problem, Reply, Result};
use crate::requests::answers::Effect;
use crate::requests::record::RequestRow;
use crate::words::phrase;

/// Starts the name of the box of one of a request's fields.
pub const VALUE: &str = "value.";

#[derive(Deserialize)]
pub struct AnswerForm {
    decision: Option<Decision>,
    /// A position: a browser would alter the line breaks in an id.
    choice: Option<String>,
    text: Option<String>,
    /// The [`caveats`] that the card showed.
    caveats: Option<String>,
    /// Of the values that it showed.
    revision: Option<String>,
    #[serde(flatten)]
    rest: BTreeMap<String, String>,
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

/// Changes when the visitor has something new to read before answering: another's comment, changed values or
/// a revoked key.
pub fn caveats(request: &RequestRow, visitor: &Visitor) -> String {
    let comments: Vec<_> = request.votes.except(visitor.me().id).filter_map(|by| by.text.as_ref()).collect();
    hash(&format!("{comments:?} {} {}", request.key_revoked_at.is_some(), request.revision()))
}

pub async fn answer(
    v: Visitor,
    Path(id): Path<String>,
    Query(position): Query<Position>,
    headers: HeaderMap,
    Form(form): Form<AnswerForm>,
) -> Result<Response> {
    let request = v.principal.request(view::request_id(&id)?).await?.row;
    let has_news = form.caveats.is_some_and(|shown| shown != caveats(&request, &v));
    // A rejection is safe whatever the person has missed.
    if has_news && request.is_pending() && !matches!(form.decision, Some(Decision::Reject)) {
        return Err(Problem::conflict(phrase!("something-new")));
    }
    let text = form.text.map(|text| text.replace("\r\n", "\n"));
    let value = |(name, typed): (String, String)| {
        Some((name.strip_prefix(VALUE)?.to_owned(), typed.replace("\r\n", "\n").into()))
    };
    let values: Values = form.rest.into_iter().filter_map(value).collect();
    let number = |label: &str, given: Option<String>| view::number(label.into(), &given.unwrap_or_default());
    let reply = match (form.decision, number("The choice", form.choice)?) {
        (Some(Decision::Approve), _) if !values.is_empty() => Reply::ApproveWith(values, text),
        (Some(Decision::Approve), _) => Reply::Approve(text),
        (Some(Decision::Reject), _) => Reply::Reject(text),
        (None, Some(index)) => Reply::choose(
            request.content.choices.get(index as usize).ok_or_else(|| Problem::no_such("choice"))?.id.clone(),
            text,
        ),
        (None, None) => Reply::Write(text.unwrap_or_default()),
    };
    let answered = v
        .principal
        .answer_having_seen(request.id, "web", reply, number("The revision", form.revision)?)
        .await?;
    if is_from_script(&headers) {
        let message = mcp_core::text::visible(&v.say(answered.describe())).into_owned();
        let (is_taken, is_settled) = (answered.effect != Effect::TooLate, !answered.record.row.is_pending());
        return Ok(Json(Receipt { message, is_taken, is_settled }).into_response());
    }
    answered.counted()?;
    Ok(v.go_to(format!("/inbox?answered={}&{}", request.id, position.query()).trim_end_matches('&')))
}
