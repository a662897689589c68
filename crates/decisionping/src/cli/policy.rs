//! `project set`.

use std::sync::Arc;

use clap::Args;
use serde_json::{Value, json};

use super::{Context, InWorkspace};
use crate::admin::Principal;
use crate::directory::approvers::Approvers;
use crate::directory::rules::{Roster, Rules};
use crate::model::{ChatId, Problem, Result};
use crate::services::Services;
use crate::words::lines;

const ALL: &str = "all";

#[derive(Args)]
pub struct SetPolicy {
    name: String,
    #[command(flatten)]
    within: InWorkspace,
    /// Only these people may answer, pending requests included; `all` undoes it
    #[arg(long, value_name = "NAME")]
    approver: Vec<String>,
    /// How many different people must approve a confirmation
    #[arg(long, value_name = "N")]
    quorum: Option<u32>,
    /// Whether as many must also pick the same choice
    #[arg(long, value_name = "BOOL", value_parser = clap::builder::BoolishValueParser::new())]
    quorum_choices: Option<bool>,
    /// Send requests to these chats alone (id or title); `all` undoes it
    #[arg(long, value_name = "CHAT")]
    chat: Vec<String>,
    /// Remind at this interval; 0 turns it off
    #[arg(long, value_name = "SECONDS")]
    remind_after: Option<u32>,
    /// Escalate after this long; 0 turns it off
    #[arg(long, value_name = "SECONDS")]
    escalate_after: Option<u32>,
    /// The chats to escalate to (id or title)
    #[arg(long, value_name = "CHAT")]
    escalate_to: Vec<String>,
}

impl SetPolicy {
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        let project = services.directory.project_named(&self.within.workspace, &self.name).await?;
        let operator = Principal::operator(services, project.workspace_id).await?;
        let roster = operator.roster().await?;
        let chats = if self.chat == [ALL] { Some(Vec::new()) } else { chats_named(&roster, &self.chat)? };
        let escalate_to = chats_named(&roster, &self.escalate_to)?;
        let approvers = approvers_named(&operator, &self.approver).await?;
        let Self { quorum, quorum_choices, remind_after, escalate_after, .. } = self;
        let delay =
            |given: Option<u32>, present| given.map_or(present, |seconds| (seconds > 0).then_some(seconds));
        let change = move |rules: &mut Rules| {
            rules.approvers = approvers.unwrap_or(std::mem::take(&mut rules.approvers));
            let policy = &mut rules.policy;
            policy.quorum = quorum.unwrap_or(policy.quorum);
            policy.quorum_choices = quorum_choices.unwrap_or(policy.quorum_choices);
            policy.remind_after = delay(remind_after, policy.remind_after);
            policy.escalate_after = delay(escalate_after, policy.escalate_after);
            policy.chats = chats.unwrap_or(std::mem::take(&mut policy.chats));
            if let Some(escalate_to) = escalate_to.or((escalate_after == Some(0)).then(Vec::new)) {
                policy.escalate_to = escalate_to;
            }
        };
        let rules = operator.change_rules(project.id, change, None).await?;
        if quorum.is_some_and(|quorum| quorum > 1) && !rules.policy.quorum_choices {
            context.console.note(
                "note: the quorum does not cover choices, which one person decides. To change that, add `--quorum-choices true`.",
            );
        }
        context.warn(rules.warnings(&roster));
        let in_words = format!(
            "{}:\n  {}",
            project.name,
            lines(rules.describe(&roster)).to_string().replace('\n', "\n  ")
        );
        context.report(to_json(&project.name, &rules, &roster), in_words);
        Ok(())
    }
}

pub(super) fn to_json(project: &str, rules: &Rules, roster: &Roster) -> Value {
    let mut json = json!({"project": project, "policy": rules.policy});
    if rules.approvers != Approvers::Everyone {
        json["approvers"] = roster.allowed(&rules.approvers).map(|member| member.name.as_str()).collect();
    }
    json
}

/// `None` if nobody was named.
async fn approvers_named(operator: &Principal, names: &[String]) -> Result<Option<Approvers>> {
    if names == [ALL] {
        return Ok(Some(Approvers::Everyone));
    }
    let mut people = Vec::new();
    for name in names {
        people.push(operator.member_named(name).await?.id);
    }
    Ok((!people.is_empty()).then(|| Approvers::only(people)))
}

/// `None` if no chat was named.
fn chats_named(roster: &Roster, names: &[String]) -> Result<Option<Vec<ChatId>>> {
    let resolve = |name: &String| {
        let linked = roster.chats.iter().filter(|chat| chat.unlinked_at.is_none());
        match linked
            .filter(|chat| [chat.id.to_string(), chat.title.clone(), chat.describe()].contains(name))
            .collect::<Vec<_>>()[..]
        {
            [chat] => Ok(chat.id),
            _ => Err(Problem::not_found(format!(
                "{name} is not the id or title of exactly one chat; see `chat list`."
            ))),
        }
    };
    (!names.is_empty()).then(|| names.iter().map(resolve).collect()).transpose()
}
