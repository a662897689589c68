//! One event stream for all of a browser's tabs, since browsers allow few connections to a server.

use std::collections::HashSet;
use std::convert::Infallible;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use mcp_core::http::Shutdown;
use tokio::sync::OwnedSemaphorePermit;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;
use tokio::time::{sleep, timeout};

use super::App;
use super::visitor::Visitor;
use crate::model::{Error, Result, WorkspaceId};

/// A burst of changes costs each open inbox one look.
const PAUSE: Duration = Duration::from_millis(250);
/// Lets the script tell a quiet connection from a dead one.
const HEARTBEAT: Duration = Duration::from_secs(15);

/// Says "changed", with a workspace as the event's id, and carries nothing else.
pub async fn events(
    State(app): State<App>,
    v: Visitor,
    Extension(shutdown): Extension<Shutdown>,
) -> Result<Response> {
    let permit = app.live_inboxes.clone().try_acquire_owned();
    let _permit = permit.map_err(|_| Error::RateLimited("Too many inboxes are open.".into()))?;
    let workspaces: Vec<_> = v.session.workspaces.iter().map(|workspace| workspace.id).collect();
    // Anything may have happened before the stream began.
    let first = stream::iter(workspaces.iter().copied().map(changed).collect::<Vec<_>>());
    let listener = Listener {
        changes: app.services.requests.changed_workspaces(),
        app,
        token: v.token,
        workspaces,
        _permit,
    };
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
    workspaces: Vec<WorkspaceId>,
    changes: Receiver<WorkspaceId>,
    _permit: OwnedSemaphorePermit,
}

impl Listener {
    /// `None` once the session has ended.
    async fn next(&mut self) -> Option<Vec<Event>> {
        sleep(PAUSE).await;
        let touched = timeout(HEARTBEAT, self.touched()).await.unwrap_or_default();
        let session = self.app.services.directory.session(&self.token).await.ok()??;
        self.workspaces = session.workspaces.iter().map(|workspace| workspace.id).collect();
        if touched.is_empty() {
            return Some(vec![Event::default().event("alive").data("alive")]);
        }
        Some(touched.into_iter().map(changed).collect())
    }

    /// Waits for a change in one of the person's workspaces, and gives all that have changed by then.
    async fn touched(&mut self) -> HashSet<WorkspaceId> {
        let mut touched = HashSet::new();
        loop {
            let change = match self.changes.try_recv() {
                Err(TryRecvError::Empty) if !touched.is_empty() => return touched,
                Err(TryRecvError::Empty) => self.changes.recv().await.ok(),
                received => received.ok(),
            };
            match change {
                Some(workspace) => touched.extend(self.workspaces.iter().filter(|own| **own == workspace)),
                // Some were missed.
                None => return self.workspaces.iter().copied().collect(),
            }
        }
    }
}

fn changed(workspace: WorkspaceId) -> Event {
    Event::default().id(workspace.to_string()).data("changed")
}
