//! Carrying over to a run what an earlier one left: its conversation, or the vendor's state behind its tool calls.

use std::sync::Arc;

use model_client::{Message, VendorState};
use runs::Runs;

use super::recall::Recall;
use crate::{NAME, Run, RunId, SetupError, Status, Task, prompts};

#[derive(Default)]
pub struct Memory {
    /// By run id.
    conversations: Recall<Arc<[Message]>>,
    /// By the id of the call, which is all that every client sends back.
    states: Recall<VendorState>,
}

impl Memory {
    pub async fn restore(&self, task: &mut Task, keeper: Option<&Runs>) -> Result<(), SetupError> {
        if let Some(id) = task.previous_run_id {
            let conversation = match (self.conversations.get(&task.caller, &id.to_string()), keeper) {
                (None, Some(runs)) => Box::pin(runs.kept(&task.caller, &stored_name(id))).await,
                (found, _) => Ok(found.as_deref().map(<[_]>::to_vec)),
            };
            let unreadable = |error| SetupError::Unavailable(format!("Kept runs cannot be read: {error}"));
            task.history = conversation.map_err(unreadable)?.ok_or(SetupError::UnknownRun)?;
        }
        for message in task.history.iter_mut().chain(&mut task.exchange) {
            let Message::Assistant { calls, .. } = message else { continue };
            calls
                .iter_mut()
                .for_each(|call| call.state = self.states.get(&task.caller, &call.id).unwrap_or_default());
        }
        Ok(())
    }

    /// With a `keeper`, the conversation is stored there and not in memory.
    pub fn keep(&self, task: &Task, run: &Run, keeper: Option<&Runs>) {
        let caller = &task.caller;
        // The calls of a turn share their state, and it is looked for on the first.
        if let Some(call) = run.tool_calls.first() {
            self.states.keep(caller, &call.id, call.state.clone(), call.state.size());
        }
        // A client of the API sends its conversation itself.
        let Some(answer) =
            run.final_output.as_ref().filter(|_| task.request.is_none() && run.status == Status::Succeeded)
        else {
            return;
        };
        let last = [Message::User(prompts::request(task)), Message::assistant(answer)];
        let messages: Arc<[_]> = task.history.iter().cloned().chain(last).collect();
        if let Some((runs, lifetime)) =
            keeper.and_then(|runs| Some((runs, runs.settings().results_kept_for()?)))
            && runs.keep(caller, stored_name(run.run_id), &messages, lifetime).is_ok()
        {
            return;
        }
        let images = messages.iter().flat_map(Message::images).map(|image| image.url.len());
        let bytes = messages.iter().flat_map(Message::texts).map(str::len).chain(images).sum();
        self.conversations.keep(caller, &run.run_id.to_string(), messages, bytes);
    }
}

fn stored_name(id: RunId) -> String {
    format!("{NAME}:conversation:{id}")
}
