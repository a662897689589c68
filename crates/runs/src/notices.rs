//! Telling people that a budget is running out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mcp_core::config::Config;
use mcp_core::{ApprovalRoute, ApproverSource, Notice, ProjectClaim, lock};
use tokio::time::{Instant, timeout};
use tokio_util::task::TaskTracker;

use crate::budget::Scope;
use crate::spending::amount;
use crate::{Amount, Budget, Day, NAME, Payer, Settings};

const RETRY_AFTER: Duration = Duration::from_secs(60);
const TIME_LIMIT: Duration = Duration::from_secs(10);
const DEFAULT: &str = "default";

pub struct Alert {
    budget: Budget,
    day: Day,
    spent: Amount,
    level: Level,
    /// Whose people are told, if the budget is a project's.
    project: Option<ProjectClaim>,
}

#[derive(Clone, Copy, Debug)]
enum Level {
    /// It has refused a call, though it still covers smaller ones.
    Tight,
    Low,
    UsedUp,
}

impl Alert {
    /// No call starts that would pass a budget, so one is used up when it is low and its spending `refuses` a call.
    pub fn if_due(payer: &Payer, budget: Budget, day: Day, spent: i64, refuses: bool) -> Vec<Self> {
        let spent = amount(spent);
        let levels: &[Level] = match (budget.is_low(spent), refuses || spent >= budget.limit) {
            _ if spent == Amount::ZERO => &[],
            (false, false) => &[],
            (false, true) => &[Level::Tight],
            (true, false) => &[Level::Low],
            (true, true) => &[Level::Low, Level::UsedUp],
        };
        let project = payer.caller.project().filter(|_| matches!(budget.scope, Scope::Caller(_)));
        let alert = |&level| Self { budget: budget.clone(), day, spent, level, project: project.cloned() };
        levels.iter().map(alert).collect()
    }

    /// The same in every process. A budget that is raised has new keys.
    fn key(&self) -> String {
        let scope = match &self.budget.scope {
            Scope::Everyone => "everyone",
            Scope::Domain(id) | Scope::Caller(id) => id,
        };
        format!("budget:{}:{}:{:?}:{scope:.100}", self.day, self.budget.limit, self.level)
    }

    fn notice(&self) -> Notice {
        let Budget { limit, holder, setting, .. } = &self.budget;
        let holder = holder.as_deref().unwrap_or("everyone");
        let (state, effect) = match self.level {
            Level::Tight => ("has refused a call", "Smaller calls still fit. It resets at"),
            Level::Low => ("is 80% spent", "It resets at"),
            Level::UsedUp => ("is used up (100%)", "Calls that it cannot cover are refused until"),
        };
        let message = format!(
            "{} of ${limit} has been spent on {}. {effect} 00:00 UTC on {}. The setting is {setting}.",
            self.spent.dollars(),
            self.day,
            self.day.plus(1)
        );
        Notice::new(self.key(), format!("The daily budget for {holder:.100} {state}"), message)
    }
}

type Recipients = (Arc<dyn ApproverSource>, Config);

pub struct Notices {
    recipients: Option<Recipients>,
    sent: Arc<Mutex<Sent>>,
    sending: TaskTracker,
}

/// By day and key, with when to try again if sending failed.
type Sent = HashMap<(Day, String), Option<Instant>>;

impl Notices {
    pub fn new(recipients: Option<Recipients>) -> Self {
        let sending = TaskTracker::new();
        sending.close();
        Self { recipients, sent: Arc::default(), sending }
    }

    /// Each process sends a notice once, and its key keeps people from getting it twice.
    pub fn send(&self, alerts: Vec<Alert>) {
        for alert in alerts {
            let (key, mut sent) = ((alert.day, alert.key()), lock(&self.sent));
            if sent.get(&key).is_some_and(|retry_at| retry_at.is_none_or(|at| at > Instant::now())) {
                continue;
            }
            sent.retain(|(day, _), _| *day >= alert.day);
            sent.insert(key.clone(), None);
            let notice = alert.notice();
            tracing::warn!("{}. {}", notice.title, notice.message);
            let Some(recipients) = self.recipients.clone() else { continue };
            let sent = self.sent.clone();
            self.sending.spawn(async move {
                let outcome = timeout(TIME_LIMIT, deliver(recipients, alert.project, notice)).await;
                if let Err(error) = outcome.unwrap_or_else(|_| Err("there was no reply in time".into())) {
                    tracing::warn!(%error, "cannot tell people about a budget");
                    lock(&sent).insert(key, Some(Instant::now() + RETRY_AFTER));
                }
            });
        }
    }

    /// A budget for a mistyped name would cover nobody.
    pub async fn warn_of_unknown_projects(&self, settings: &Settings) {
        let Some((source, config)) = &self.recipients else { return };
        for (workspace, project) in
            settings.project_daily_budgets_usd.keys().filter_map(|name| name.split_once('/'))
        {
            if let Err(error) =
                source.approver(config, &ApprovalRoute::new(NAME, workspace, project, 0)).await
            {
                tracing::warn!("the budget for {workspace}/{project} covers nobody: {error}");
            }
        }
    }

    pub async fn wait(&self) {
        self.sending.wait().await;
    }
}

async fn deliver(
    (source, config): Recipients,
    project: Option<ProjectClaim>,
    notice: Notice,
) -> Result<(), String> {
    let (workspace, project) =
        project.as_ref().map_or((DEFAULT, DEFAULT), |claim| (&claim.workspace, &claim.name));
    let route = ApprovalRoute::new(NAME, workspace, project, 0);
    match source.approver(&config, &route).await.map_err(|error| error.to_string())? {
        Some(approver) => approver.notify(&notice).await,
        None => Ok(()),
    }
}
