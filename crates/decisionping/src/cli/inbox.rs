//! `inbox` and `answer`.

use std::sync::Arc;

use clap::Args;

use super::Context;
use super::ask::outcome;
use crate::decisions::Decisions;
use crate::model::text::one_line;
use crate::model::{Problem, Values};
use crate::model::{Reply, Result};
use crate::requests;
use crate::requests::record::{Record, RequestRow};
use crate::services::Services;

const MAX_LISTED: u32 = 1000;

#[derive(Args)]
pub struct Inbox {
    /// Only this workspace
    #[arg(long)]
    workspace: Option<String>,
}

#[derive(Args)]
#[command(group(clap::ArgGroup::new("reply").required(true).multiple(true)))]
pub struct Answer {
    /// The request's id
    id: String,
    /// Approve a confirmation
    #[arg(long, group = "reply", conflicts_with_all = ["reject", "choice"])]
    approve: bool,
    /// Reject a confirmation
    #[arg(long, group = "reply", conflicts_with = "choice")]
    reject: bool,
    /// Pick this choice
    #[arg(long, group = "reply", value_name = "ID")]
    choice: Option<String>,
    /// Change the value of a field; with --approve, approve that. Repeatable
    #[arg(long, group = "reply", value_name = "ID=VALUE", value_parser = assignment, conflicts_with_all = ["reject", "choice"])]
    set: Vec<(String, String)>,
    /// The written answer, or a comment on an approval, a rejection or a choice
    #[arg(long, group = "reply", allow_hyphen_values = true)]
    text: Option<String>,
}

impl Inbox {
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        let workspaces = match &self.workspace {
            Some(name) => vec![services.directory.workspace(name).await?],
            None => services.directory.workspaces().await?,
        };
        let mut pending = Vec::new();
        for workspace in workspaces {
            let inbox = requests::inbox::Inbox::whole(workspace.id);
            let page = services.requests.oldest_pending(&inbox, None, MAX_LISTED).await?;
            if page.next.is_some() {
                context.console.note(format!("Showing the oldest {MAX_LISTED} of {}.", workspace.name));
            }
            pending.extend(page.records);
        }
        let entry = |record: Record| (record.clone().into_full_json(), describe(&record.row));
        context.report_all(pending.into_iter().map(entry), "Nothing is pending.");
        Ok(())
    }
}

/// An agent's lines are indented, so that they cannot pass for another request.
fn describe(request: &RequestRow) -> String {
    let choices = request.content.choices.iter();
    let choices =
        choices.map(|choice| format!("--choice {}: {}", one_line(&choice.id), one_line(&choice.label)));
    let sections = [
        Some(request.content.title.clone()),
        request.content.message.clone(),
        request.audience().map(|audience| audience.to_string()),
        request.summary().map(|summary| summary.to_string()),
    ]
    .into_iter()
    .flatten();
    let comments = request.comments().into_iter();
    let comments = comments.map(|by| format!("Comment from {}: {}", by.name, by.text.unwrap_or_default()));
    let files = request
        .content
        .details
        .attachments
        .iter()
        .map(|exhibit| format!("Attachment: {}", exhibit.describe()));
    let values = request.entries().into_iter().map(|entry| format!("Value: {}", entry.line()));
    let body = sections
        .chain(comments)
        .chain(files)
        .chain(values)
        .chain(choices)
        .collect::<Vec<_>>()
        .join("\n")
        .replace('\n', "\n    ");
    let asker = request.asker(str::to_owned).map(|asker| format!("  {asker}")).unwrap_or_default();
    format!(
        "{}  {}  from {}/{}{asker}\n    {body}",
        request.id, request.content.kind, request.workspace, request.project
    )
}

impl Answer {
    pub(super) async fn run(self, decisions: &Decisions, context: &Context<'_>) -> Result<()> {
        let values: Values = self.set.into_iter().map(|(id, value)| (id, value.into())).collect();
        let is_edit = !values.is_empty() && !self.approve;
        let reply = match self.choice {
            None if is_edit && self.text.is_some() => {
                return Err(Problem::invalid("A comment goes with --approve or --reject."));
            }
            None if is_edit => Reply::Edit(values),
            None if !values.is_empty() => Reply::ApproveWith(values, self.text),
            Some(choice) => Reply::choose(choice, self.text),
            None if self.approve => Reply::Approve(self.text),
            None if self.reject => Reply::Reject(self.text),
            None => Reply::Write(self.text.unwrap_or_default()),
        };
        let request = decisions.answer_as_owner(self.id.parse()?, reply).await?;
        if is_edit {
            context
                .console
                .note("The values are changed, and not approved yet. To approve them, add --approve.");
        } else if let Some(quorum) = request.quorum.as_ref().filter(|_| request.answer.is_none()) {
            context.console.note(format!("Counted: {} of {} so far.", quorum.received, quorum.required));
        }
        context.report(&request, outcome(&request));
        Ok(())
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(id, value)| (id.into(), value.into())).ok_or("write it as ID=VALUE")
}
