//! The totals in the database, and reports of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use storage::{Db, ToCell, Turn, Tx, insert_rows, sql};

use crate::database::storable;
use crate::ledger::{Balance, Entry, Totals};
use crate::{Amount, Budget, Day, Result, Runs, Settings};

const ROWS_IN_A_STATEMENT: usize = 64;
const BALANCE: &str =
    "CAST(SUM(spent) AS BIGINT), CAST(SUM(reserved) AS BIGINT), CAST(SUM(leased) AS BIGINT)";
const KEY: &str = "day, process, caller_id, domain, model";

/// What some days cost. A call that is under way, or whose process died, counts at its worst case.
pub struct Spending {
    lines: Vec<Line>,
}

storage::row! {
    pub struct Line {
        day: Day = "day",
        caller_id: String = "caller_id",
        caller: String = "MAX(caller)",
        domain: String = "domain",
        model: String = "model",
        billionths: i64 = "CAST(SUM(spent + reserved + leased) AS BIGINT)",
        calls: i64 = "CAST(SUM(calls) AS BIGINT)",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Grouping {
    Day,
    Caller,
    Model,
    Domain,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    pub total_usd: Amount,
    /// Days in order; anything else with the dearest first.
    pub rows: Vec<Row>,
}

#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Row {
    pub key: String,
    pub usd: Amount,
    pub calls: u64,
}

impl Runs {
    /// Of the last `days` UTC days, today among them.
    pub async fn spending(&self, days: u32) -> Result<Spending> {
        self.take_over_released_ledger().await?;
        let Some(db) = self.existing_db().await? else { return Ok(Spending { lines: Vec::new() }) };
        let (columns, first) = (Line::COLUMNS, Day::today().plus(1 - i64::from(days)));
        let query = sql!(
            "SELECT {columns} FROM runs_spending WHERE day >= $1 GROUP BY day, caller_id, domain, model",
            first
        );
        let mut lines: Vec<Line> = query.all(&mut db.read().await?).await?;
        lines.retain(|line| line.billionths > 0 || line.calls > 0);
        Ok(Spending { lines })
    }
}

impl Spending {
    pub fn by(&self, grouping: Grouping) -> Report {
        let mut groups = BTreeMap::<String, Row>::new();
        for line in &self.lines {
            let key = match grouping {
                Grouping::Day => line.day.to_string(),
                Grouping::Caller => line.caller.clone(),
                Grouping::Model => line.model.clone(),
                Grouping::Domain => line.domain.clone(),
            };
            let row = groups.entry(key.clone()).or_insert_with(|| Row { key, ..Row::default() });
            row.usd = row.usd + amount(line.billionths);
            row.calls += line.calls.unsigned_abs();
        }
        let mut rows: Vec<_> = groups.into_values().collect();
        if grouping != Grouping::Day {
            rows.sort_by_key(|row| std::cmp::Reverse(row.usd));
        }
        Report { total_usd: rows.iter().map(|row| row.usd).sum(), rows }
    }

    pub fn on(&self, day: Day) -> Self {
        Self { lines: self.lines.iter().filter(|line| line.day == day).cloned().collect() }
    }

    /// The names of those who have spent, by their ids.
    pub fn callers(&self) -> BTreeMap<&str, &str> {
        self.lines.iter().map(|line| (line.caller_id.as_str(), line.caller.as_str())).collect()
    }

    /// Each budget, with today's use of it. A caller that has no named budget is listed once it has spent.
    pub fn budgets(&self, settings: &Settings, of_domain: Option<Budget>) -> Vec<(Budget, Amount)> {
        let (today, mut totals) = (self.on(Day::today()), Totals::default());
        for line in &today.lines {
            totals.add(
                &line.caller_id,
                &line.domain,
                Balance { spent: line.billionths, ..Balance::default() },
            );
        }
        let spenders = today.callers();
        let idle = settings
            .project_daily_budgets_usd
            .keys()
            .filter(|name| !spenders.values().any(|known| known == name));
        let callers =
            spenders.iter().map(|(id, name)| (*id, *name)).chain(idle.map(|name| ("", name.as_str())));
        let of_callers = callers.filter_map(|(id, name)| settings.budget_of_caller(id, name));
        let budgets = settings.budget_of_everyone().into_iter().chain(of_domain).chain(of_callers);
        budgets.map(|budget| (budget.clone(), amount(totals.of(&budget).spent))).collect()
    }
}

pub fn amount(billionths: i64) -> Amount {
    Amount::from_billionths(billionths.try_into().unwrap_or(0))
}

pub async fn of_others(tx: &mut Tx, process: &str, day: Day) -> Result<Totals> {
    let query = sql!(
        "SELECT caller_id, domain, {BALANCE} FROM runs_spending WHERE day = $1 AND process <> $2 GROUP BY caller_id, domain",
        day,
        process
    );
    let mut totals = Totals::default();
    for (caller_id, domain, (spent, reserved, leased)) in
        query.all::<(String, String, (i64, i64, i64))>(tx).await?
    {
        totals.add(&caller_id, &domain, Balance { spent, reserved, leased });
    }
    Ok(totals)
}

/// Rows that are `final` are never merged.
pub async fn write(tx: &mut Tx, process: &str, entries: &[Entry], is_final: bool) -> Result<()> {
    let row = |Entry { key, caller, balance, calls }: &Entry| {
        [
            ("day", key.day.to_cell()),
            ("process", process.to_cell()),
            ("caller_id", storable(&key.caller_id)),
            ("domain", storable(key.domain)),
            ("model", storable(&key.model)),
            ("caller", storable(caller)),
            ("spent", balance.spent.to_cell()),
            ("reserved", balance.reserved.to_cell()),
            ("leased", balance.leased.to_cell()),
            ("calls", calls.to_cell()),
            ("is_final", is_final.to_cell()),
        ]
    };
    let or_update = format!(
        "ON CONFLICT ({KEY}) DO UPDATE SET spent = excluded.spent, reserved = excluded.reserved,
         leased = excluded.leased, calls = excluded.calls"
    );
    for some in entries.chunks(ROWS_IN_A_STATEMENT) {
        insert_rows(tx, "runs_spending", some.iter().map(row), &or_update).run(tx).await?;
    }
    Ok(())
}

/// Adds up the rows of all processes, for days to which none writes any more.
pub async fn merge_days_before(db: &Db, limit: Day) -> Result<()> {
    let oldest = || sql!("SELECT day FROM runs_spending WHERE is_final = 0 AND day < $1 LIMIT 1", limit);
    while let Some(day) = async { oldest().first::<Day>(&mut db.read().await?).await }.await? {
        let merge = sql!(
            "INSERT INTO runs_spending
             SELECT day, '', caller_id, domain, model, MAX(caller), CAST(SUM(spent + reserved + leased) AS BIGINT), 0, 0,
                    CAST(SUM(calls) AS BIGINT), 1
             FROM runs_spending WHERE day = $1 AND is_final = 0 GROUP BY day, caller_id, domain, model
             ON CONFLICT ({KEY}) DO UPDATE
             SET spent = runs_spending.spent + excluded.spent, calls = runs_spending.calls + excluded.calls",
            day
        );
        db.write(Turn::apart(), move |tx| {
            Box::pin(async move {
                merge.run(tx).await?;
                sql!("DELETE FROM runs_spending WHERE day = $1 AND is_final = 0", day).run(tx).await
            })
        })
        .await?;
    }
    Ok(())
}
