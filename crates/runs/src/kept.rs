//! Results and whatever else a later call needs, stored for a time, so that any replica can serve that call.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::Caller;
use serde::Serialize;
use serde::de::DeserializeOwned;
use storage::{Json, NOW, Tx, sql};
use tokio::time::Instant;

use crate::writer::Urgency;
use crate::{Error, Record, Result, Runs, milliseconds};

/// While the database is down, no more than this is held for it.
const MAX_UNWRITTEN_BYTES: usize = 64 << 20;
/// How often a run on another replica is looked at.
const POLL: Duration = Duration::from_millis(250);

pub struct Item {
    caller_id: String,
    name: String,
    json: String,
    lifetime: Duration,
}

#[derive(Default)]
pub struct Unwritten {
    items: Vec<Arc<Item>>,
    /// How many of them the commit under way has.
    writing: usize,
    bytes: usize,
}

/// A run that another process has, or had.
pub enum Followed<T> {
    Running,
    Ended(T),
    /// Its process died, and left only its record.
    Interrupted(Box<Record>),
}

impl Runs {
    /// Stores `value` for `caller` alone, with the next commit. `name` must start with the domain and a colon.
    pub fn keep(
        &self,
        caller: &Caller,
        name: String,
        value: &impl Serialize,
        lifetime: Duration,
    ) -> Result<()> {
        let json = serde_json::to_string(value).map_err(|error| Error::Invalid(error.to_string()))?;
        let item =
            Item { caller_id: caller.id().replace('\0', ""), name: name.replace('\0', ""), json, lifetime };
        self.change(Urgency::Soon, |pending| pending.kept.push(item))
    }

    pub async fn kept<T: DeserializeOwned>(&self, caller: &Caller, name: &str) -> Result<Option<T>> {
        let Some(db) = self.existing_db().await? else { return Ok(None) };
        let query = sql!(
            "SELECT value FROM runs_kept WHERE caller_id = $1 AND name = $2 AND expires_at > {NOW}",
            caller.id(),
            name
        );
        Ok(query.first::<Json<T>>(&mut db.read_for_agent().await?).await?.map(|Json(value)| value))
    }

    /// Stores the result of a run, if results are kept. Call it before its record is ended.
    pub fn keep_result(
        &self,
        caller: &Caller,
        domain: &str,
        id: &str,
        result: &impl Serialize,
    ) -> Result<()> {
        let Some(lifetime) = self.settings().results_kept_for() else { return Ok(()) };
        self.keep(caller, result_name(domain, id), result, lifetime)
    }

    /// Waits for a run of `caller` in any process, for `limit` or until it ends; `cancels` stops it first. None if
    /// there is no such run, or its result is not kept.
    pub async fn follow<T: DeserializeOwned>(
        &self,
        caller: &Caller,
        domain: &str,
        id: &str,
        limit: Option<Duration>,
        mut cancels: bool,
    ) -> Result<Option<Followed<T>>> {
        if self.settings().results_kept_for().is_none() || crate::record::key_of(id).is_none() {
            return Ok(None);
        }
        let began = Instant::now();
        loop {
            match self
                .record(id)
                .await?
                .filter(|record| record.domain == domain && record.owner() == caller.id())
            {
                Some(record) if record.status.is_live() => {}
                Some(record) if record.was_interrupted() => {
                    return Ok(Some(Followed::Interrupted(record.into())));
                }
                // A result may outlive its record.
                _ => return Ok(self.kept(caller, &result_name(domain, id)).await?.map(Followed::Ended)),
            }
            if std::mem::take(&mut cancels) {
                self.cancel(id).await?;
            }
            let time_left = limit.map_or(POLL, |limit| limit.saturating_sub(began.elapsed()));
            if time_left.is_zero() {
                return Ok(Some(Followed::Running));
            }
            tokio::time::sleep(time_left.min(POLL)).await;
        }
    }
}

fn result_name(domain: &str, id: &str) -> String {
    format!("{domain}:result:{id}")
}

impl Unwritten {
    fn push(&mut self, item: Item) -> Result<()> {
        if self.bytes + item.json.len() > MAX_UNWRITTEN_BYTES {
            return Err(Error::Unavailable("Too much is waiting for the database.".into()));
        }
        self.bytes += item.json.len();
        self.items.push(item.into());
        Ok(())
    }

    pub fn take(&mut self) -> Vec<Arc<Item>> {
        self.writing = self.items.len();
        self.items.clone()
    }

    pub fn conclude(&mut self, was_written: bool) {
        let count = std::mem::take(&mut self.writing);
        if was_written {
            self.bytes -= self.items.drain(..count).map(|item| item.json.len()).sum::<usize>();
        }
    }
}

pub async fn write(tx: &mut Tx, items: &[Arc<Item>]) -> Result<()> {
    if !items.is_empty() {
        tx.overwrite_deleted().await?;
    }
    for Item { caller_id, name, json, lifetime } in items.iter().map(AsRef::as_ref) {
        let expires_at = tx.now.as_millisecond().saturating_add_unsigned(milliseconds(*lifetime));
        sql!(
            "INSERT INTO runs_kept VALUES ($1, $2, $3, $4)
             ON CONFLICT (caller_id, name) DO UPDATE SET expires_at = excluded.expires_at, value = excluded.value",
            caller_id,
            name,
            expires_at,
            json
        )
        .run(tx)
        .await?;
    }
    Ok(())
}
