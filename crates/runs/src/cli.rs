//! `mcpd spend`, and the part of `mcpd doctor` that is about runs.

use clap::Args;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit, Finding, Severity};

use crate::{Amount, Budget, Grouping, Report, Result, Runs};

/// Show what Bayze and Responses have spent
#[derive(Args)]
pub struct Spend {
    /// How many UTC days to add up, today among them
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..=3660))]
    days: u32,
    /// What each row stands for
    #[arg(long, default_value = "day")]
    by: Grouping,
    /// Print the result as one JSON value
    #[arg(long)]
    json: bool,
}

impl Spend {
    pub async fn run(self, runs: &Runs, console: &Console) -> Result<Exit> {
        let spending = runs.spending(self.days).await?;
        let report = spending.by(self.by);
        if self.json {
            console.print_json(&report);
            return Ok(Exit::SUCCESS);
        }
        console.note(format!("Using {}", runs.0.database.location().await?));
        console.print(table(&format!("{:?}", self.by), &report));
        spending
            .budgets(&runs.settings(), None)
            .iter()
            .for_each(|used| console.print(format!("Today, {}", use_of(used))));
        Ok(Exit::SUCCESS)
    }
}

fn table(heading: &str, Report { total_usd, rows }: &Report) -> String {
    let calls = rows.iter().map(|row| row.calls).sum();
    let lines =
        rows.iter().map(|row| (row.key.as_str(), row.usd, row.calls)).chain([("Total", *total_usd, calls)]);
    let width = lines.clone().map(|(key, ..)| key.chars().count()).fold(heading.len(), usize::max);
    let lines = lines.map(|(key, usd, calls)| format!("\n{key:width$}  {:>12}  {calls:>8}", usd.dollars()));
    format!("{heading:width$}  {:>12}  {:>8}", "Spent", "Calls") + &lines.collect::<String>()
}

fn use_of((budget, used): &(Budget, Amount)) -> String {
    format!("{} is spent of {budget}", used.dollars())
}

/// Opens the database, if there is one, and looks at each budget.
pub async fn doctor(config: &Config) -> Vec<Finding> {
    let runs = match Runs::load(config, None) {
        Ok(runs) => runs,
        Err(error) => return vec![Severity::Failed.of("config", error)],
    };
    let opening =
        async { Ok::<_, crate::Error>((runs.spending(1).await?, runs.0.database.location().await?)) };
    let (spending, location) = match opening.await {
        Ok(opened) => opened,
        Err(error) => return vec![Severity::Failed.of("database", error)],
    };
    let finding = |used: &(Budget, Amount)| {
        let is_low = used.0.is_low(used.1);
        (if is_low { Severity::Warning } else { Severity::Ok }).of("budget", use_of(used))
    };
    let budgets = spending.budgets(&runs.settings(), None);
    [Severity::Ok.of("database", location)].into_iter().chain(budgets.iter().map(finding)).collect()
}
