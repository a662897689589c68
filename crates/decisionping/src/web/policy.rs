//! The form for a project's approvers and policy.

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;

use super::forms::Fields;
use super::visitor::Visitor;
use super::{App, view};
use crate::directory::approvers::Approvers;
use crate::directory::policy::Policy;
use crate::directory::rules::Rules;
use crate::model::{Problem, Result};
use crate::words::{phrase, sentences};

pub fn fields_of(Rules { policy, approvers }: &Rules) -> Fields {
    // Ticked ahead, so that a quorum covers choices unless whoever sets it says otherwise.
    let covers_choices = policy.quorum_choices || policy.quorum == 1;
    Fields::default()
        .with("who", [if approvers.listed().is_some() { "only" } else { "everyone" }])
        .with("approver", approvers.listed().unwrap_or_default())
        .with("quorum", [policy.quorum])
        .with("quorum_choices", covers_choices.then_some("on"))
        .with("remind_after", policy.remind_after)
        .with("escalate_after", policy.escalate_after)
        .with("chat", &policy.chats)
        .with("escalate_to", &policy.escalate_to)
}

/// What the form leaves unsaid stays as in `stored`.
fn rules_in(fields: &Fields, stored: &Rules) -> Result<Rules> {
    fn ids<T: std::str::FromStr<Err = Problem>>(fields: &Fields, name: &str) -> Result<Vec<T>> {
        fields.all(name).into_iter().map(str::parse).collect()
    }
    let quorum = view::number(phrase!("the-quorum"), fields.text("quorum"))?.unwrap_or(0);
    let (who, is_ticked) = (fields.get("who"), fields.get("quorum_choices").is_some());
    let policy = Policy {
        quorum,
        quorum_choices: if quorum > 1 && (who.is_some() || is_ticked) {
            is_ticked
        } else {
            stored.policy.quorum_choices
        },
        chats: ids(fields, "chat")?,
        remind_after: view::number(phrase!("the-reminder-interval"), fields.text("remind_after"))?,
        escalate_after: view::number(phrase!("the-escalation-delay"), fields.text("escalate_after"))?,
        escalate_to: ids(fields, "escalate_to")?,
    };
    let ticked = ids(fields, "approver")?;
    // Someone who ticks people means to narrow it to them, even if they leave "everyone" selected.
    let has_ticked_first = !ticked.is_empty() && fields.seen().is_none_or(|seen| seen.text("who") != "only");
    let approvers = match who {
        _ if has_ticked_first => Approvers::only(ticked),
        Some("everyone") => Approvers::Everyone,
        Some(_) => Approvers::only(ticked),
        None => stored.approvers.clone(),
    };
    Ok(Rules { policy, approvers })
}

pub async fn save(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Response> {
    let project = v.principal.project(id.parse()?).await?;
    let stored = project.rules();
    let (wanted, seen) =
        (rules_in(&form, &stored)?, form.seen().map(|seen| rules_in(&seen, &stored)).transpose()?);
    if wanted.approvers.listed().is_some_and(<[_]>::is_empty) && wanted.approvers != stored.approvers {
        return Err(Problem::invalid(phrase!("tick-someone")));
    }
    let saved = v.principal.change_rules(project.id, |rules| *rules = wanted, seen).await?;
    let in_words = sentences(saved.describe(&v.principal.roster().await?));
    Ok(v.confirm(&app.services, &format!("/projects/{}", project.id), phrase!("saved", result = in_words))
        .await)
}
