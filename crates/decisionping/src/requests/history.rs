//! Listing requests, newest first, by keyset: a page costs the same however many are stored.

use futures::future::try_join_all;
use storage::{Conn, Json, Query, Turn, sql};

use super::Requests;
use super::record::{self, IS_IN_TIME, Record, RequestRow};
use crate::model::{ProjectId, RequestId, Result, Status, WorkspaceId};

/// How many requests one page of a text search looks through.
const SEARCH_WINDOW: u32 = 20_000;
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
    pub text: Option<String>,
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
        Self { scope, hidden: Vec::new(), status: None, text: None, before: None, limit }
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
        match self.before {
            Some(before) => query.and("AND id < ?", &before),
            None => query,
        }
    }

    fn statuses(&self) -> impl Iterator<Item = Status> + Send + use<> {
        let wanted = self.status;
        STATUSES.into_iter().filter(move |status| wanted.is_none_or(|wanted| wanted == *status))
    }

    /// The oldest request that this page of a search reaches, if that is not the oldest of all.
    async fn search_floor(&self, conn: &mut Conn) -> Result<Option<RequestId>> {
        let mut floor = None;
        for status in self.statuses().filter(|_| self.text.is_some()) {
            floor = floor.max(
                self.ids(status).and("ORDER BY id DESC LIMIT 1 OFFSET ?", &SEARCH_WINDOW).first(conn).await?,
            );
        }
        Ok(floor)
    }
}

impl Requests {
    pub async fn list(&self, filter: &Filter) -> Result<Page> {
        let (turn, mut conn) = match filter.scope {
            Scope::Project(project) => (project.into(), self.db.read_for_agent().await?),
            Scope::Workspace(_) => (Turn::Person, self.db.read().await?),
        };
        let Page { records, next } = filter.page(&mut conn).await?;
        drop(conn);
        // Only what this page shows is brought up to date. The timers do the sweeping.
        let records = try_join_all(records.into_iter().map(|record| self.current(turn, record))).await?;
        Ok(Page { records, next })
    }
}

impl Filter {
    async fn page(&self, conn: &mut Conn) -> Result<Page> {
        let floor = self.search_floor(conn).await?;
        let mut ids = Vec::<RequestId>::new();
        for status in self.statuses() {
            let mut query = self.ids(status);
            if let Some(text) = &self.text {
                let literal = text.to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_");
                query = query.and("AND search_text LIKE ? ESCAPE '!'", &format!("%{literal}%"));
            }
            if let Some(floor) = floor {
                query = query.and("AND id >= ?", &floor);
            }
            ids.extend(
                query.and("ORDER BY id DESC LIMIT ?", &(self.limit + 1)).all::<RequestId>(conn).await?,
            );
        }
        ids.sort_unstable_by(|a, b| b.cmp(a));
        ids.dedup();
        let has_more = ids.len() > self.limit as usize;
        ids.truncate(self.limit as usize);
        let next = if has_more { ids.last().copied() } else { floor };
        let rows = RequestRow::select()
            .and("WHERE r.id IN each(?) ORDER BY r.id DESC", &Json(ids))
            .readable(conn)
            .await?;
        Ok(Page { records: record::attach_deliveries(conn, rows).await?, next })
    }
}
