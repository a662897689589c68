//! Listing what is pending.

use std::collections::HashSet;

use jiff::Timestamp;
use storage::{Json, NOW, Query, sql};

use super::Requests;
use super::addressees;
use super::history::Page;
use super::record::{self, IS_IN_TIME, Listed, RequestRow};
use crate::model::PersonId;
use crate::model::{ProjectId, RequestId, Result, WorkspaceId};

/// The pending requests of some of a workspace's projects.
pub struct Inbox {
    pub workspace: WorkspaceId,
    /// None is all of them.
    pub projects: Option<Vec<ProjectId>>,
    /// Leaves out what is addressed to others.
    pub person: Option<PersonId>,
}

impl Inbox {
    pub fn whole(workspace: WorkspaceId) -> Self {
        Self { workspace, projects: None, person: None }
    }

    fn narrow(&self, select: Query) -> Query {
        let pending = select.and(
            &format!("WHERE r.workspace_id = ? AND r.status = 'pending' AND {IS_IN_TIME}"),
            &self.workspace,
        );
        let pending = pending.and_if(
            "AND (r.addressees IS NULL OR r.addressees LIKE ?)",
            &self.person.map(addressees::pattern),
        );
        match &self.projects {
            Some(projects) => pending.and("AND r.project_id IN each(?)", &Json(projects)),
            None => pending,
        }
    }
}

impl Requests {
    /// What expires soonest comes first, and what never does follows, oldest first. The second result is
    /// the `after` of the next page.
    pub async fn most_urgent(
        &self,
        inbox: &Inbox,
        after: Option<RequestId>,
        limit: u32,
    ) -> Result<(Vec<RequestRow>, Option<RequestId>)> {
        let conn = &mut self.db.read().await?;
        let cursor: Option<(RequestId, Option<Timestamp>)> = sql!(
            "SELECT id, expires_at FROM dp_requests WHERE id = $1 AND workspace_id = $2",
            after,
            inbox.workspace
        )
        .first(conn)
        .await?;
        let expiring = inbox.narrow(RequestRow::select_listed());
        let (expiring, lasting_after) = match cursor {
            None => (Some(expiring.and("AND r.expires_at > ?", &Timestamp::UNIX_EPOCH)), None),
            Some((id, Some(expiry))) => (
                Some(
                    expiring
                        .and("AND r.expires_at IS NOT NULL AND (r.expires_at, r.id) > (?,", &expiry)
                        .and("?)", &id),
                ),
                None,
            ),
            Some((id, None)) => (None, Some(id)),
        };
        let mut rows: Vec<Listed> = match expiring {
            Some(query) => query.and("ORDER BY r.expires_at, r.id LIMIT ?", &(limit + 1)).all(conn).await?,
            None => Vec::new(),
        };
        let lasting = inbox
            .narrow(RequestRow::select_listed())
            .and("AND r.expires_at IS NULL AND r.id > COALESCE(?, '')", &lasting_after)
            .and("ORDER BY r.id LIMIT ?", &(limit + 1 - rows.len() as u32));
        rows.extend(lasting.all::<Listed>(conn).await?);
        Ok(cut_page(rows, limit))
    }

    /// Newest first, and of each topic the latest alone.
    pub async fn latest_notifications(&self, inbox: &Inbox, limit: usize) -> Result<Vec<RequestRow>> {
        let recent = "SELECT id, project_id FROM dp_requests WHERE workspace_id = ? AND status = 'notified' ORDER BY id DESC LIMIT 1000";
        let rows = RequestRow::select()
            .and(&format!("WHERE r.id IN (SELECT id FROM ({recent}) recent"), &inbox.workspace)
            .and_if("WHERE project_id IN each(?)", &inbox.projects.as_ref().map(Json))
            .and("ORDER BY id DESC LIMIT ?) ORDER BY r.id DESC", &(4 * limit as i64));
        let mut rows: Vec<RequestRow> = rows.readable(&mut self.db.read().await?).await?;
        let mut topics = HashSet::new();
        rows.retain(|row| {
            row.content.details.topic.clone().is_none_or(|topic| topics.insert((row.project_id, topic)))
        });
        rows.truncate(limit);
        Ok(rows)
    }

    /// How many requests are pending, counted up to `limit`.
    pub async fn count_pending(&self, inbox: &Inbox, limit: u32) -> Result<u32> {
        let count = inbox.narrow(sql!("SELECT COUNT(*) FROM (SELECT 1 FROM dp_requests r"));
        Ok(count.and("LIMIT ?) pending", &limit).one(&mut self.db.read().await?, "count").await?)
    }

    /// How many requests are pending in all workspaces, and for how many seconds the oldest has been.
    pub async fn pending_overall(&self) -> Result<(i64, i64)> {
        let pending =
            "FROM dp_requests WHERE workspace_id IN (SELECT id FROM dp_workspaces) AND status = 'pending'";
        Ok(sql!(
            "SELECT count, COALESCE((SELECT ({NOW} - created_at) / 1000 FROM dp_requests WHERE id = oldest), 0)
             FROM (SELECT COUNT(*) AS count, MIN(id) AS oldest {pending}) pending"
).one(&mut self.db.read().await?, "count").await?)
    }

    /// Those of `ids` that are the workspace's, whatever has become of them.
    pub async fn requests_in(&self, workspace: WorkspaceId, ids: &[RequestId]) -> Result<Vec<RequestRow>> {
        let listed = RequestRow::select().and("WHERE r.id IN each(?)", &Json(ids));
        let mut rows: Vec<RequestRow> = listed.readable(&mut self.db.read().await?).await?;
        rows.retain(|row| row.workspace_id == workspace);
        Ok(rows)
    }

    /// Oldest first. The page has a `next` if there are more.
    pub async fn oldest_pending(&self, inbox: &Inbox, after: Option<RequestId>, limit: u32) -> Result<Page> {
        let conn = &mut self.db.read().await?;
        let rows = inbox
            .narrow(RequestRow::select_listed())
            .and("AND r.id > COALESCE(?, '')", &after)
            .and("ORDER BY r.id LIMIT ?", &(limit + 1))
            .all(conn)
            .await?;
        let (rows, next) = cut_page(rows, limit);
        Ok(Page { records: record::attach_deliveries(conn, rows).await?, next })
    }
}

/// The readable ones of the first `limit` rows, and the last one's id if there were more.
fn cut_page(mut rows: Vec<Listed>, limit: u32) -> (Vec<RequestRow>, Option<RequestId>) {
    let has_more = rows.len() > limit as usize;
    rows.truncate(limit as usize);
    let next = rows.last().map(|(id, _)| *id).filter(|_| has_more);
    (rows.into_iter().filter_map(|(_, row)| row.ok()).collect(), next)
}
