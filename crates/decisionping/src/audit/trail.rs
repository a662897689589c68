//! Reading the trail, newest first, by keyset.

use jiff::Timestamp;
use serde_json::{Value, json};
use storage::{Db, Query, row, sql};

use super::{Action, Actor};
use crate::model::period::Period;
use crate::model::{RequestId, Result, WorkspaceId};
use crate::spreadsheet;
use crate::words::{Language, Phrase, phrase, restored};

/// How many events one query looks through, where no index leads to those that are wanted.
const WINDOW: i64 = 20_000;
/// How many such queries one page makes.
const WINDOWS_PER_PAGE: usize = 25;

row! {
    pub struct Event {
        id: i64 = "id",
        request: Option<RequestId> = "request_id",
        /// As it is stored, since a newer release may have written it.
        action: String = "action",
        actor: String = "actor",
        detail: Option<String> = "detail",
        /// The detail as data.
        phrase: Option<String> = "phrase",
        at: Timestamp = "created_at",
    }
}

impl Event {
    pub const CSV_COLUMNS: &str = "id,at,action,actor,requestId,detail";

    /// What happened, in a word or two, and the rest.
    pub fn in_words(&self) -> (Phrase, Phrase) {
        let detail = restored(self.detail.as_deref().unwrap_or_default(), self.phrase.as_deref());
        match self.action.parse() {
            // Its detail says which answer, as in "Approved via web".
            Ok(Action::Answered) => (detail, Phrase::default()),
            _ => (phrase!("action", action = self.action), detail),
        }
    }

    /// Whether the actor, as any reader sees it, contains `part`, which is in lower case.
    fn is_by(&self, part: &str) -> bool {
        let actor = self.actor_phrase();
        Language::ALL.into_iter().any(|language| actor.say(language).to_lowercase().contains(part))
    }

    pub fn actor_phrase(&self) -> Phrase {
        Actor::phrase(&self.actor)
    }

    pub fn to_json(&self) -> Value {
        let Self { id, request, action, actor, detail, at, .. } = self;
        mcp_core::console::without_nulls(
            json!({"id": id, "at": at, "action": action, "actor": actor, "requestId": request, "detail": detail}),
        )
    }

    pub fn to_csv(&self) -> std::io::Result<Vec<u8>> {
        let Self { id, request, action, actor, detail, at, .. } = self.clone();
        spreadsheet::row([
            Some(id.to_string()),
            Some(at.to_string()),
            Some(action),
            Some(actor),
            request.map(|id| id.to_string()),
            detail,
        ])
    }
}

#[derive(Clone, Default)]
pub struct Filter {
    /// Leaves out the events of requests.
    pub settings_only: bool,
    pub request: Option<RequestId>,
    pub action: Option<Action>,
    /// Part of the actor's name or address, in any letter case.
    pub actor: Option<String>,
    pub period: Period,
    /// Only events older than this one.
    pub before: Option<i64>,
}

impl Filter {
    fn select(&self, workspace: WorkspaceId) -> Query {
        let columns = Event::COLUMNS;
        let only = if self.settings_only { "AND request_id IS NULL" } else { "" };
        sql!("SELECT {columns} FROM dp_events WHERE workspace_id = $1 {only}", workspace)
            .and_if("AND request_id = ?", &self.request)
            .and_if("AND action = ?", &self.action)
            .and_if("AND created_at >= ?", &self.period.since)
            .and_if("AND created_at < ?", &self.period.until)
    }
}

pub struct Page {
    pub events: Vec<Event>,
    /// The `before` of the next page. A narrow filter may give one with few events, or none.
    pub next: Option<i64>,
}

pub struct Audit {
    db: Db,
}

impl Audit {
    pub fn new(db: Db) -> Self {
        Self { db }
    }

    /// Oldest first.
    pub async fn timeline(&self, request: RequestId) -> Result<Vec<Event>> {
        let columns = Event::COLUMNS;
        let events =
            sql!("SELECT {columns} FROM dp_events WHERE request_id = $1 ORDER BY id LIMIT 5000", request);
        Ok(events.all(&mut self.db.read().await?).await?)
    }

    pub async fn page(&self, workspace: WorkspaceId, filter: &Filter, limit: usize) -> Result<Page> {
        let span = sql!(
            "SELECT COALESCE((SELECT MIN(id) FROM dp_events), 1), COALESCE((SELECT MAX(id) FROM dp_events), 0)"
        );
        let (oldest, newest): (i64, i64) = span.one(&mut self.db.read().await?, "event").await?;
        let mut before = filter.before.unwrap_or(i64::MAX).min(newest + 1);
        let is_indexed = filter.settings_only || filter.request.is_some();
        // The databases fold letter case differently, so the actor is compared here.
        let actor = filter.actor.as_deref().map(str::to_lowercase);
        let fetched = if actor.is_some() { 1000 } else { limit as i64 + 1 };

        let mut events = Vec::new();
        for _ in 0..WINDOWS_PER_PAGE {
            if before <= oldest || events.len() > limit {
                break;
            }
            let floor = if is_indexed { oldest } else { before - WINDOW };
            let query = filter.select(workspace).and("AND id >= ?", &floor).and("AND id < ?", &before);
            let found: Vec<Event> =
                query.and("ORDER BY id DESC LIMIT ?", &fetched).all(&mut self.db.read().await?).await?;
            before = found.get(fetched as usize - 1).map_or(floor, |last| last.id);
            let is_wanted = |event: &Event| actor.as_ref().is_none_or(|actor| event.is_by(actor));
            events.extend(found.into_iter().filter(is_wanted));
        }
        let has_more = events.len() > limit;
        events.truncate(limit);
        let next = if has_more {
            events.last().map(|last| last.id)
        } else {
            Some(before).filter(|before| *before > oldest)
        };
        Ok(Page { events, next })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_action_is_worded() {
        for action in Action::NAMES.iter().filter(|name| **name != "answered") {
            assert_ne!(Phrase::new("action").with("action", action).to_string(), *action);
        }
    }
}
