//! A destination has a queue for each project and lane. Only the head of each is ever read, so finding the next
//! job costs the same however many are queued.

use std::collections::HashMap;

use jiff::Timestamp;
use storage::{Cell, Conn, Json, ToCell, row, sql};

use super::jobs::Purpose;
use super::{Outbox, digests, leases};
use crate::model::{ChatId, JobId, ProjectId, Result};

/// How many questions, and how many notifications, a project may have queued for one chat.
pub const MAX_QUEUED: u32 = 1000;

/// Most urgent first. The numbers are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// The rest of a long message, so that its parts stay together.
    Continuation = 0,
    /// An edit that shows a person's answer.
    Receipt = 1,
    Question = 2,
    /// Any other edit.
    Edit = 3,
    /// A reminder, or a question that a chat had missed.
    Repeat = 4,
    /// Webhooks are here too.
    Notification = 5,
}

impl ToCell for Lane {
    const NULL: Cell = i64::NULL;

    fn to_cell(&self) -> Cell {
        (*self as i64).to_cell()
    }
}

row! {
    /// The first job of a queue.
    pub struct Head {
        id: JobId = "id",
        destination: String = "destination",
        project: String = "project_id",
        lane: i64 = "lane",
        due_at: Timestamp = "due_at",
    }
}

/// SQL for "this row of `dp_outbox` waits for a later attempt".
pub fn is_early() -> String {
    leases::is_ahead("due_at", "wait_ms")
}

impl Outbox {
    /// The heads that are due on these channels, each with whether its destination is leased or resting.
    /// With `flushes`, notifications do not wait for their digest.
    pub async fn due_heads(&self, channels: &[&'static str], flushes: bool) -> Result<Vec<(bool, Head)>> {
        let (columns, early, held) = (Head::COLUMNS, is_early(), leases::is_held());
        let gathering = if flushes { "1 = 0".into() } else { digests::is_gathering() };
        // A purpose that this build does not know is left to the newer one that queued it.
        let purposes = Purpose::NAMES.join("', '");
        let first = format!("SELECT id FROM dp_outbox WHERE status = 'queued' AND purpose IN ('{purposes}')");
        let order = "ORDER BY destination, project_id, lane, due_at, id LIMIT 1";
        // Each step seeks the next queue in the index. Given bare columns, SQLite would seek by the first alone.
        Ok(sql!(
            "WITH RECURSIVE heads AS (
                SELECT {columns}, channel, wait_ms FROM dp_outbox WHERE id = ({first} {order})
                UNION ALL
                SELECT o.id, o.destination, o.project_id, o.lane, o.due_at, o.channel, o.wait_ms FROM heads h JOIN dp_outbox o
                ON o.id = ({first}
                    AND (destination, project_id, lane) >= (h.destination || '', h.project_id || '', h.lane + 1) {order})
             )
             SELECT (SELECT COUNT(*) FROM dp_leases WHERE name = destination AND {held}), {columns}
             FROM heads WHERE NOT {early} AND NOT {gathering} AND channel IN each($1)",
            Json(channels)
        ).readable(&mut self.db.read().await?).await?)
    }

    pub async fn count_queued_jobs(&self) -> Result<i64> {
        Ok(sql!("SELECT COUNT(*) FROM dp_outbox WHERE status = 'queued'")
            .one(&mut self.db.read().await?, "count")
            .await?)
    }
}

/// The lengths of one project's queues of new messages.
#[derive(Default)]
pub struct Lengths(HashMap<(ChatId, i64), u32>);

impl Lengths {
    pub async fn read(conn: &mut Conn, project: ProjectId, chats: Vec<ChatId>) -> Result<Self> {
        if chats.is_empty() {
            return Ok(Self::default());
        }
        let lengths = sql!(
            "SELECT destination, lane, COUNT(*) FROM dp_outbox WHERE status = 'queued' AND destination IN each($1)
             AND project_id = $2 AND lane IN ($3, $4) GROUP BY destination, lane",
            Json(chats), project, Lane::Question, Lane::Notification
        );
        Ok(Self(lengths.all(conn).await?.into_iter().collect()))
    }

    /// Counts one more, unless that queue is full.
    pub fn admit(&mut self, chat: ChatId, lane: Lane) -> bool {
        let length = self.0.entry((chat, lane as i64)).or_default();
        *length += 1;
        *length <= MAX_QUEUED
    }
}
