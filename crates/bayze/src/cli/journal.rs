//! `journal`.

use clap::Subcommand;
use mcp_core::Caller;
use mcp_core::console::Exit;
use serde_json::json;

use super::{CommandError, Context, Outcome};
use crate::Journal;

#[derive(Subcommand)]
pub enum JournalCommand {
    /// Print the last records, oldest first, as JSON lines
    Tail {
        #[arg(default_value_t = 20)]
        count: usize,
    },
    /// Delete every record and kept result of Bayze. Totals of spending stay
    Clear,
    /// Print where the journal is
    Path,
}

impl JournalCommand {
    pub async fn run(self, context: &Context<'_>) -> Outcome {
        let journal = Journal::standard();
        let path = journal.path().display().to_string();
        match self {
            Self::Path => context.report(&json!({"path": path}), &path),
            Self::Clear => {
                journal.clear().await.map_err(CommandError::file(journal.path()))?;
                let cleared = context.runs()?.clear(crate::NAME).await;
                cleared.map_err(|error| CommandError::Failed(format!("the database of runs: {error}")))?;
                context.report(&json!({"path": path}), format!("Cleared {path}"))
            }
            Self::Tail { count } => {
                let mut records = journal
                    .latest(&Caller::local(), count, None, |_| true)
                    .await
                    .map_err(CommandError::file(journal.path()))?;
                records.reverse();
                if context.json {
                    context.console.print_json(&records);
                } else {
                    records.iter().for_each(|record| context.console.print(json!(record)));
                }
                Ok(Exit::SUCCESS)
            }
        }
    }
}
