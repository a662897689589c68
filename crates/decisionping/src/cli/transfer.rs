//! `backup` and `copy`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Map, json};
use storage::{Db, Location, sql};

use super::Context;
use crate::db;
use crate::model::{Problem, Result};

#[derive(Args)]
pub struct Backup {
    /// A new file
    file: PathBuf,
}

#[derive(Args)]
pub struct Copy {
    /// An empty database: postgres://..., sqlite://PATH or env:NAME
    #[arg(long, value_name = "URL")]
    to: String,
}

impl Backup {
    /// The database is not migrated first, so a newer mcpd can back it up before an upgrade.
    pub(super) async fn run(self, context: &Context<'_>) -> Result<()> {
        if self.file.as_os_str() == "-" {
            return Err(Problem::invalid("A backup cannot go to standard output. Name a file."));
        }
        let location = db::location(&context.settings).await?;
        context.console.note(format!("Using {location}"));
        let Location::Sqlite(database) = &location else {
            return Err(Problem::invalid(
                "`backup` is for SQLite. Use pg_dump, or `copy --to sqlite://FILE`.",
            ));
        };
        let bytes = storage::back_up(database, &self.file).await?;
        let file = self.file.display().to_string();
        context.report(
            json!({"file": file, "bytes": bytes}),
            format!("Wrote and checked {file} ({bytes} bytes)."),
        );
        Ok(())
    }
}

impl Copy {
    pub(super) async fn run(self, context: &Context<'_>) -> Result<()> {
        let target = Location::from_url("--to", &self.to, &context.settings.secrets)?;
        let (to, source) = (target.to_string(), db::open(&context.settings).await?);
        context.console.note(format!("Using {}", source.location()));
        let latest = latest_event(&source).await?;
        if latest.is_none() {
            return Err(Problem::invalid(
                "This database holds nothing to copy. Check decisionping.database_url.",
            ));
        }
        let counts = source.copy_to(target).await?;
        if latest_event(&source).await? != latest {
            context.warn(["the source was written to meanwhile, and the copy may lack that."]);
        }
        context.console.note(
            "Later writes stay behind, as do model runs and their spending. To move, stop every server, copy, and set decisionping.database_url.",
        );
        let rows: u64 = counts.iter().map(|(_, rows)| rows).sum();
        let tables: Map<_, _> = counts.into_iter().map(|(table, rows)| (table.into(), rows.into())).collect();
        context.report(
            json!({"rows": rows, "tables": tables}),
            format!("Copied {rows} rows to {to}, and checked them."),
        );
        Ok(())
    }
}

async fn latest_event(db: &Db) -> Result<Option<i64>> {
    Ok(sql!("SELECT MAX(id) FROM dp_events").one(&mut db.read().await?, "event").await?)
}
