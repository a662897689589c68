//! Creating requests. A request, its deliveries and its audit event commit together.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use storage::{Cell, Json, ToCell, Tx, insert_rows, sql};

use super::addressees;
use super::draft::Draft;
use super::record::{Record, RequestRow};
use super::{Requests, record, settling};
use crate::audit::{self, Action, NewEvent};
use crate::db::seconds_after;
use crate::directory::chats::Chat;
use crate::directory::projects::ProjectRow;
use crate::directory::webhooks::Event;
use crate::files;
use crate::model::Delivery;
use crate::model::{Error, Problem, ProjectId, Request, RequestId, Result};
use crate::outbox::jobs::{self, NewJob};
use crate::outbox::queues::{Lane, Lengths};
use crate::outbox::topics;
use crate::telemetry::{self, Meters};

impl Requests {
    pub async fn create(&self, draft: Draft) -> Result<Request> {
        self.drafts.call(draft.asker.project.into(), draft).await
    }
}

/// A request that has yet to be stored, and the chats that get it.
struct Planned {
    row: RequestRow,
    chats: Vec<Chat>,
    is_announced: bool,
}

type OpenProjects = HashMap<ProjectId, Result<(ProjectRow, Vec<Chat>, Lengths)>>;

/// One result for each draft. However many there are, each table takes one insert.
pub async fn create_all(tx: &mut Tx, drafts: &[Draft]) -> Result<Vec<Result<Request>>> {
    let (mut projects, mut plans) = (OpenProjects::new(), Vec::new());
    for draft in drafts {
        if let Entry::Vacant(unknown) = projects.entry(draft.asker.project) {
            unknown.insert(open_project(tx, draft.asker.project).await);
        }
        plans.push(match &projects[&draft.asker.project] {
            Ok((project, chats, _)) => plan(tx, draft, project, chats).await,
            Err(error) => Err(error.clone()),
        });
    }
    let inserted = insert(tx, plans.iter().flatten().map(|plan| &plan.row).collect()).await?;
    let is_new = |plan: &Result<Planned>| plan.as_ref().is_ok_and(|plan| inserted.contains(&plan.row.id));
    let new: Vec<_> = drafts
        .iter()
        .zip(&plans)
        .filter(|(_, plan)| is_new(plan))
        .filter_map(|(draft, plan)| Some((draft, plan.as_ref().ok()?)))
        .collect();
    let mut deliveries = publish(tx, &new, &mut projects).await?;

    // A repeated question finds its request even if one of its addressees has left since.
    let may_repeat = |plan: &Result<Planned>| {
        matches!(plan, Ok(_) | Err(Problem { error: Error::Invalid(_), .. })) && !is_new(plan)
    };
    let repeated =
        drafts.iter().zip(&plans).filter(|(draft, plan)| draft.external_id.is_some() && may_repeat(plan));
    let originals = originals(tx, repeated.map(|(draft, _)| draft).collect()).await?;
    let result = |(draft, plan): (&Draft, Result<Planned>)| {
        let is_same = |original: &&Record| {
            (original.row.project_id, &original.row.external_id) == (draft.asker.project, &draft.external_id)
        };
        if let Some(original) = originals.iter().find(is_same).filter(|_| may_repeat(&plan)) {
            draft.must_match(&original.row, "externalId")?;
            return Ok(Request { duplicate: true, ..original.clone().into_request() });
        }
        let row = plan?.row;
        let taken =
            || Problem::conflict("This externalId belongs to a request that this server cannot read.");
        Ok(Record { deliveries: deliveries.remove(&row.id).ok_or_else(taken)?, row }.into_request())
    };
    Ok(drafts.iter().zip(plans).map(result).collect())
}

async fn plan(tx: &mut Tx, draft: &Draft, project: &ProjectRow, linked: &[Chat]) -> Result<Planned> {
    let addressees = addressees::resolve(tx, project, &draft.content).await?;
    let row = RequestRow { addressees, ..draft.to_row(project, tx) };
    Ok(Planned { chats: draft.targets(project, &row, linked), row, is_announced: project.announces })
}

/// Stores all that goes with the `new` requests, and gives their deliveries.
async fn publish(
    tx: &mut Tx,
    new: &[(&Draft, &Planned)],
    projects: &mut OpenProjects,
) -> Result<HashMap<RequestId, Vec<Delivery>>> {
    let (mut jobs, mut events, mut asked, mut announced) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut deliveries, mut latest) = (HashMap::new(), HashMap::new());
    for (draft, Planned { row, chats, is_announced }) in new {
        if !draft.files.is_empty() {
            files::attach(tx, row.id, &draft.files).await?;
        }
        let (first, topic) = (jobs.len(), &row.content.details.topic);
        // Somebody waits for a test message, so it must not wait for a digest.
        let lane =
            if row.is_pending() || draft.only_chat.is_some() { Lane::Question } else { Lane::Notification };
        if let Some(Ok((.., lengths))) = projects.get_mut(&row.project_id) {
            jobs.extend(
                chats.iter().map(|chat| NewJob::deliver_new(row.ids(), chat, lane, topic.clone(), lengths)),
            );
        }
        deliveries
            .insert(row.id, jobs[first..].iter().zip(chats).map(|(job, chat)| job.delivery(chat)).collect());
        latest.extend(topic.as_ref().map(|topic| ((row.project_id, topic), (row.ids(), chats))));
        announced.extend(is_announced.then(|| (row.ids(), Event::Created)));
        asked.push((row.id, row.content.kind, format!("{}/{}", row.workspace, row.project)));
        let action = if row.is_pending() { Action::Asked } else { Action::Notified };
        events.push(NewEvent::about(row.ids(), action, &row.agent_actor(), None));
    }
    jobs::enqueue(tx, jobs).await?;
    for ((_, topic), (request, chats)) in latest {
        topics::supersede(tx, request, topic, &chats.iter().map(|chat| chat.id).collect::<Vec<_>>()).await?;
    }
    jobs::enqueue_webhooks(tx, &announced).await?;
    audit::record_all(tx, events).await?;
    let meters = tx.companion::<Meters>();
    tx.after_commit(move || {
        for (id, kind, project) in asked {
            meters.asked.add(&kind.to_string());
            tracing::info!(parent: &telemetry::span(id), %kind, project, "asked");
        }
    });
    Ok(deliveries)
}

/// The project, its workspace's chats, and how much it has queued for them.
async fn open_project(tx: &mut Tx, id: ProjectId) -> Result<(ProjectRow, Vec<Chat>, Lengths)> {
    let project = ProjectRow::load(tx, id).await?;
    project.must_be_in_use()?;
    let chats = Chat::linked(tx, project.workspace_id).await?;
    let lengths = Lengths::read(tx, id, chats.iter().map(|chat| chat.id).collect()).await?;
    Ok((project, chats, lengths))
}

/// Returns the ids of the rows whose `externalId` was new.
async fn insert(tx: &mut Tx, rows: Vec<&RequestRow>) -> Result<Vec<RequestId>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let cells = rows.iter().map(|row| cells(row));
    if rows.iter().any(|row| row.external_id.is_some()) {
        return Ok(insert_rows(tx, "dp_requests", cells, "ON CONFLICT DO NOTHING RETURNING id")
            .all(tx)
            .await?);
    }
    // None can be a duplicate, and rows that come back cost a wake-up each.
    insert_rows(tx, "dp_requests", cells, "").run(tx).await?;
    Ok(rows.iter().map(|row| row.id).collect())
}

fn cells(row: &RequestRow) -> Vec<(&'static str, Cell)> {
    let timer =
        |delay: Option<u32>| delay.filter(|_| row.is_pending()).map(|s| seconds_after(row.created_at, s));
    let mut cells = row.content.cells();
    cells.extend([
        ("id", row.id.to_cell()),
        ("workspace_id", row.workspace_id.to_cell()),
        ("project_id", row.project_id.to_cell()),
        ("external_id", row.external_id.to_cell()),
        ("status", row.status.to_cell()),
        ("policy", row.policy.to_cell()),
        ("created_at", row.created_at.to_cell()),
        ("expires_at", row.expires_at.to_cell()),
        ("key_id", row.key_id.to_cell()),
        ("agent", row.agent.to_cell()),
        ("remind_at", timer(row.policy.remind_after).to_cell()),
        ("escalate_at", timer(row.policy.escalate_after).to_cell()),
        ("addressees", row.addressees.to_cell()),
        // The first release searched this column.
        ("search_text", "".to_cell()),
    ]);
    cells
}

/// The requests that have these drafts' `externalId` already.
async fn originals(tx: &mut Tx, drafts: Vec<&Draft>) -> Result<Vec<Record>> {
    if drafts.is_empty() {
        return Ok(Vec::new());
    }
    let keys: Vec<_> = drafts.iter().map(|draft| (draft.asker.project, &draft.external_id)).collect();
    let ids = sql!(
        "SELECT (SELECT id FROM dp_requests WHERE project_id = value ->> 0 AND external_id = value ->> 1) FROM tuples($1) t",
        Json(keys)
    );
    let ids: Vec<_> = ids.all::<Option<RequestId>>(tx).await?.into_iter().flatten().collect();
    let rows = settling::load_all_current(tx, &ids).await?.readable().map(|row| row.clone()).collect();
    record::attach_deliveries(tx, rows).await
}
