//! Past runs: from the database, and then from the journal, which also has those of earlier releases.

use mcp_core::Caller;
use runs::{Filter, Record};

use super::Engine;
use crate::NAME;
use crate::journal::began_since;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("The database of runs cannot be read: {0}")]
    Database(#[from] runs::Error),
    #[error("The journal cannot be read: {0}")]
    Journal(#[from] std::io::Error),
}

pub struct Page {
    /// Newest first.
    pub records: Vec<Record>,
    /// The `before` of the next page, if there is one.
    pub next: Option<String>,
}

impl Engine {
    /// Bayze's runs that were let start and have ended.
    pub(crate) async fn ended_runs(
        &self,
        caller: &Caller,
        workflow: Option<String>,
        limit: usize,
    ) -> Result<Vec<Record>, Unreadable> {
        let mut filter = Filter::default();
        filter.domain = Some(NAME.into());
        filter.workflow = workflow;
        filter.has_run = true;
        Ok(self.history(caller, filter, limit).await?.records)
    }

    /// Of the runs that `caller` may see.
    pub(crate) async fn history(
        &self,
        caller: &Caller,
        mut filter: Filter,
        limit: usize,
    ) -> Result<Page, Unreadable> {
        if !caller.is_operator() {
            filter.caller_id = Some(caller.id().into());
        }
        let (mut records, mut since) = (Vec::new(), None);
        if let Some(runs) = &self.0.runs {
            since = runs.recorded_since(NAME).await?;
            let is_past_database = match &filter.before {
                Some(id) if !began_since(id, since) => runs.record(id).await?.is_none(),
                _ => false,
            };
            if !is_past_database {
                records = runs.list(&filter, limit + 1).await?;
                filter.before = None;
            }
        }
        if let Some(journal) = self.0.journal.as_ref().filter(|_| records.len() <= limit) {
            let wanted = move |record: &Record| {
                if filter.before.is_some() {
                    filter.before.take_if(|id| *id == record.run_id);
                    return false;
                }
                filter.admits(record)
            };
            records.extend(journal.latest(caller, limit + 1 - records.len(), since, wanted).await?);
        }
        let has_more = records.len() > limit;
        records.truncate(limit);
        Ok(Page { next: records.last().filter(|_| has_more).map(|last| last.run_id.clone()), records })
    }

    /// Of any domain.
    pub(crate) async fn record(&self, caller: &Caller, id: String) -> Result<Option<Record>, Unreadable> {
        if let Some(runs) = &self.0.runs
            && let Some(record) = runs.record(&id).await?
        {
            return Ok(Some(record).filter(|record| record.is_visible_to(caller)));
        }
        let Some(journal) = &self.0.journal else { return Ok(None) };
        Ok(journal.latest(caller, 1, None, move |record| record.run_id == id).await?.pop())
    }

    pub(crate) async fn own_record(&self, caller: &Caller, id: String) -> Result<Option<Record>, Unreadable> {
        Ok(self.record(caller, id).await?.filter(|record| record.domain == NAME))
    }
}
