//! Listing requests, newest first, by keyset: a page costs the same however many are stored.

use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};
use storage::{Conn, Json, Query, Turn, sql};

use super::Requests;
use super::record::{self, IS_IN_TIME, Record, RequestRow};
use super::search::Search;
use crate::model::attachment::off_thread;
use crate::model::period::Period;
use crate::model::{ProjectId, RequestId, Result, Status, WorkspaceId};

/// How many requests one page of a search looks through, and how many at a time.
const SEARCH_WINDOW: usize = 20_000;
const SEARCH_BATCH: usize = 250;
/// An id has the time of the server that made it, and a request that of the database.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(1);
pub const STATUSES: [Status; 5] =
    [Status::Pending, Status::Answered, Status::Expired, Status::Cancelled, Status::Notified];

#[derive(Clone, Copy)]
pub enum Scope {
    Workspace(WorkspaceId),
    Project(ProjectId),
}

#[derive(Clone)]
pub struct Filter {
    pub scope: Scope,
    /// Projects to leave out.
    pub hidden: Vec<ProjectId>,
    pub status: Option<Status>,
    pub search: Search,
    /// Only requests older than this one.
    pub before: Option<RequestId>,
    pub limit: u32,
}

pub struct Page {
    pub records: Vec<Record>,
    /// Where the next page starts. A search may give one with few records, or none.
    pub next: Option<RequestId>,
}

impl Filter {
    pub fn new(scope: Scope, limit: u32) -> Self {
        Self { scope, hidden: Vec::new(), status: None, search: Search::default(), before: None, limit }
    }

    /// `SELECT id` from the one index range that holds `status`, to be continued.
    fn ids(&self, status: Status) -> Query {
        let query = match self.status {
            Some(Status::Pending) => {
                sql!("SELECT id FROM dp_requests r WHERE status = $1 AND {IS_IN_TIME}", status)
            }
            _ => sql!("SELECT id FROM dp_requests WHERE status = $1", status),
        };
        let query = match self.scope {
            Scope::Workspace(id) => query.and("AND workspace_id = ?", &id),
            Scope::Project(id) => query.and("AND project_id = ?", &id),
        };
        let query = match self.hidden.is_empty() {
            true => query,
            false => query.and("AND project_id NOT IN each(?)", &Json(&self.hidden)),
        };
        let Period { since, until } = self.search.period;
        let first_id = |time: Timestamp, slack| RequestId::first_at(time.checked_add(slack).unwrap_or(time));
        query
            .and_if("AND id >= ?", &since.map(|since| first_id(since, -CLOCK_SLACK)))
            .and_if("AND id < ?", &until.map(|until| first_id(until, CLOCK_SLACK)))
    }

    /// The first `count` ids before `before`, newest first.
    async fn next_ids(
        &self,
        conn: &mut Conn,
        before: Option<RequestId>,
        count: usize,
    ) -> Result<Vec<RequestId>> {
        // A whole id is looked up, however old its request is.
        let named = self.search.words.as_deref().and_then(|words| words.parse::<RequestId>().ok());
        let is_stored =
            named.is_some() && sql!("SELECT 1 FROM dp_requests WHERE id = $1", named).has_rows(conn).await?;
        let wanted = if self.search.approved.is_some() { Some(Status::Answered) } else { self.status };
        let mut ids = Vec::<RequestId>::new();
        for status in STATUSES {
            if wanted.is_none_or(|wanted| wanted == status) {
                let query = self
                    .ids(status)
                    .and_if("AND id < ?", &before)
                    .and_if("AND id = ?", &named.filter(|_| is_stored));
                ids.extend(
                    query.and("ORDER BY id DESC LIMIT ?", &(count as i64)).all::<RequestId>(conn).await?,
                );
            }
        }
        ids.sort_unstable_by(|a, b| b.cmp(a));
        ids.dedup();
        ids.truncate(count);
        Ok(ids)
    }
}

impl Requests {
    pub async fn list(&self, filter: &Filter) -> Result<Page> {
        let limit = filter.limit as usize;
        let (mut found, mut before, mut looked_at) = (Vec::new(), filter.before, 0);
        let mut next = loop {
            let count = if filter.search.is_narrow() || looked_at > 0 {
                SEARCH_BATCH.max(limit + 1)
            } else {
                limit + 1
            };
            let mut conn = self.read_for(filter.scope).await?;
            let ids = filter.next_ids(&mut conn, before, count).await?;
            let mut rows = RequestRow::select()
                .and("WHERE r.id IN each(?) ORDER BY r.id DESC", &Json(&ids))
                .readable(&mut conn)
                .await?;
            drop(conn);
            let search = filter.search.clone();
            let is_slow = search.words.is_some();
            let sift = move || {
                search.keep_matches(&mut rows);
                rows
            };
            found.extend(if is_slow { off_thread(sift).await? } else { sift() });
            (before, looked_at) = (ids.last().copied(), looked_at + ids.len());
            if ids.len() < count {
                break None;
            }
            if found.len() > limit || looked_at >= SEARCH_WINDOW {
                break before;
            }
        };
        if found.len() > limit {
            found.truncate(limit);
            next = found.last().map(|row| row.id);
        }
        let records = record::attach_deliveries(&mut self.read_for(filter.scope).await?, found).await?;
        let turn = if let Scope::Project(project) = filter.scope { project.into() } else { Turn::Person };
        // Only what this page shows is brought up to date. The timers do the sweeping.
        let records = try_join_all(records.into_iter().map(|record| self.current(turn, record))).await?;
        Ok(Page { records, next })
    }

    async fn read_for(&self, scope: Scope) -> storage::Result<Conn> {
        match scope {
            Scope::Project(_) => self.db.read_for_agent().await,
            Scope::Workspace(_) => self.db.read().await,
        }
    }
}
