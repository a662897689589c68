//! One event stream for all of a browser's tabs, since browsers allow few connections to a server.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::extract::State;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, stream};
use mcp_core::http::Shutdown;
use storage::Subscription;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{sleep, timeout};

use super::App;
use super::visitor::Visitor;
use crate::model::{Problem, Result, WorkspaceId};
use crate::words::phrase;

/// A burst of changes costs each open inbox one look.
const PAUSE: Duration = Duration::from_millis(250);
/// Many inboxes of one workspace pause longer, so that together they load at most 50 pages a second.
const PAUSE_FOR_EACH: Duration = Duration::from_millis(20);
/// How often a quiet stream checks that its session has not ended.
const CHECK_SESSION: Duration = Duration::from_secs(60);
/// Lets the script tell a quiet connection from a dead one.
const HEARTBEAT: Duration = Duration::from_secs(15);

/// Says "changed", with a workspace as the event's id, and carries nothing else.
pub async fn events(
    State(app): State<App>,
    v: Visitor,
    Extension(shutdown): Extension<Shutdown>,
) -> Result<Response> {
    let permit = app.live_inboxes.clone().try_acquire_owned();
    let _permit = permit.map_err(|_| Problem::rate_limited(phrase!("too-many-inboxes")))?;
    let workspaces: Vec<_> = v.session.workspaces.iter().map(|workspace| workspace.id).collect();
    // Anything may have happened before the stream began.
    let first = stream::iter(workspaces.iter().copied().map(changed).collect::<Vec<_>>());
    let mut listener =
        Listener { app, token: v.token, watched: HashMap::new(), checked: Instant::now(), _permit };
    listener.watch(&workspaces);
    let later =
        stream::unfold(listener, async |mut listener| Some((stream::iter(listener.next().await?), listener)));
    let events = first
        .chain(later.flatten())
        .map(Ok::<_, Infallible>)
        .take_until(async move { shutdown.begun().await });
    Ok(([("x-accel-buffering", "no")], Sse::new(events)).into_response())
}

struct Listener {
    app: App,
    token: String,
    watched: HashMap<WorkspaceId, Subscription>,
    checked: Instant,
    _permit: OwnedSemaphorePermit,
}

impl Listener {
    fn watch(&mut self, workspaces: &[WorkspaceId]) {
        self.watched.retain(|workspace, _| workspaces.contains(workspace));
        for workspace in workspaces {
            self.watched
                .entry(*workspace)
                .or_insert_with(|| self.app.services.requests.watch_workspace(*workspace));
        }
    }

    /// `None` once the session has ended.
    async fn next(&mut self) -> Option<Vec<Event>> {
        let started = Instant::now();
        let crowd = self.watched.values().map(Subscription::crowd).max()?;
        sleep((PAUSE_FOR_EACH * crowd as u32).clamp(PAUSE, HEARTBEAT)).await;
        let touched =
            timeout(HEARTBEAT.saturating_sub(started.elapsed()), self.touched()).await.unwrap_or_default();
        if !touched.is_empty() || self.checked.elapsed() >= CHECK_SESSION {
            let workspaces = self.app.services.directory.workspaces_of_session(&self.token).await;
            self.watch(&workspaces.ok().filter(|workspaces| !workspaces.is_empty())?);
            self.checked = Instant::now();
        }
        if touched.is_empty() {
            return Some(vec![Event::default().event("alive").data("alive")]);
        }
        Some(touched.into_iter().map(changed).collect())
    }

    /// Waits for a change in one of the person's workspaces, and gives all that have changed by then.
    async fn touched(&mut self) -> Vec<WorkspaceId> {
        let count = self.watched.len().max(1);
        let changes = self
            .watched
            .iter_mut()
            .map(|(workspace, subscription)| subscription.woken().map(|()| *workspace));
        changes.collect::<FuturesUnordered<_>>().ready_chunks(count).next().await.unwrap_or_default()
    }
}

fn changed(workspace: WorkspaceId) -> Event {
    Event::default().id(workspace.to_string()).data("changed")
}
