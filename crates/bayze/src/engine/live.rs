//! A run as a sequence of updates, for replies that stream.

use std::sync::Arc;

use futures::{Stream, stream};
use mcp_core::Progress;
use mcp_core::http::Shutdown;
use tokio::sync::mpsc;

use crate::{Controls, Engine, Run, RunId, SetupError, Task};

pub enum Update {
    Progress(String),
    Text(String),
    /// Always the last.
    Ended(Box<Result<Run, SetupError>>),
}

impl Engine {
    /// Dropping the stream cancels the run.
    pub(crate) fn live(self, task: Task, run_id: RunId, shutdown: Shutdown) -> impl Stream<Item = Update> {
        // Bounded by the run: its steps are few, and a reply's text has a limit.
        let (sender, updates) = mpsc::unbounded_channel();
        let text_sender = sender.clone();
        let controls = Controls {
            progress: Progress::new(move |message| drop(sender.send(Update::Progress(message.into())))),
            on_text: Some(Arc::new(move |text| drop(text_sender.send(Update::Text(text.into()))))),
            run_id: Some(run_id),
            ..Controls::default()
        };
        let running = Box::pin(async move { self.run_for_request(task, controls, &shutdown).await });
        stream::unfold((updates, Some(running), None), async |(mut updates, mut running, mut ended)| {
            if let Some(run) = &mut running {
                tokio::select! {
                    biased;
                    Some(update) = updates.recv() => return Some((update, (updates, running, ended))),
                    outcome = run => (running, ended) = (None, Some(Update::Ended(outcome.into()))),
                }
            }
            let update = updates.try_recv().ok().or_else(|| ended.take())?;
            Some((update, (updates, running, ended)))
        })
    }
}
