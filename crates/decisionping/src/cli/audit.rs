//! `audit`.

use std::sync::Arc;

use clap::Args;
use futures::{StreamExt, TryStreamExt};

use super::{Context, InWorkspace};
use crate::audit::{Event, Filter};
use crate::model::period::Period;
use crate::model::text::one_line;
use crate::model::{Problem, Result};
use crate::services::Services;
use crate::spreadsheet;

#[derive(Args)]
pub struct Audit {
    #[command(flatten)]
    within: InWorkspace,
    /// Only this action, such as answered or key_created
    #[arg(long)]
    action: Option<String>,
    /// Only by someone whose name or address has this in it
    #[arg(long, value_name = "TEXT")]
    actor: Option<String>,
    /// Only this request's events
    #[arg(long, value_name = "ID")]
    request: Option<String>,
    /// Only changes of settings, people, keys and chats
    #[arg(long, conflicts_with = "request")]
    settings: bool,
    /// From this UTC day (2026-01-31) or time (2026-01-31T09:00:00Z)
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Through this UTC day, or up to this time
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Only events older than the one with this id
    #[arg(long, value_name = "ID")]
    before: Option<i64>,
    /// How many to show; 0 is all [default: 100, or all with --csv]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Audit {
    /// It prints as it reads, since a trail can be larger than memory.
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        let filter = Filter {
            settings_only: self.settings,
            action: self.action.as_deref().map(str::parse).transpose()?,
            request: self.request.as_deref().map(str::parse).transpose()?,
            actor: self.actor.clone(),
            before: self.before,
            period: Period::parse(
                self.since.as_deref().unwrap_or_default(),
                self.until.as_deref().unwrap_or_default(),
            )?,
        };
        let limit =
            self.limit.or((!self.csv).then_some(100)).filter(|limit| *limit > 0).unwrap_or(usize::MAX);
        let mut events = self.within.operator(services).await?.export_audit_trail(filter)?.boxed();

        let print = |text: &str| context.console.print_verbatim(text);
        if self.csv {
            print(&spreadsheet::header(Event::CSV_COLUMNS));
        } else if context.json {
            print("[");
        }
        let (mut shown, mut last) = (0, 0);
        while shown < limit
            && let Some(event) = events.try_next().await?
        {
            if self.csv {
                print(&String::from_utf8_lossy(
                    &event.to_csv().map_err(|error| Problem::unavailable(error.to_string()))?,
                ));
            } else if context.json {
                print(if shown == 0 { "" } else { "," });
                context.console.print_json(&event.to_json());
            } else {
                context.console.print(line(&event));
            }
            (shown, last) = (shown + 1, event.id);
        }
        if context.json {
            print("]\n");
        }
        if shown == limit && events.try_next().await?.is_some() {
            context
                .console
                .note(format!("There are older events: add --before {last}, or --limit 0 for all."));
        } else if shown == 0 {
            context.console.note("No event matches.");
        }
        Ok(())
    }
}

fn line(Event { id, request, action, actor, detail, at, .. }: &Event) -> String {
    let request = request.map(|id| format!("  {id}")).unwrap_or_default();
    let (actor, detail) = (one_line(actor), one_line(detail.as_deref().unwrap_or_default()));
    format!("{id}  {at:.0}  {action}  {actor}{request}  {detail}").trim_end().to_owned()
}
