//! Starting a run, and collecting or cancelling it later.

use std::time::Duration;

use bayze::{Controls, ProgressEvent, RunState, Status, StepState, StepStatus, Task};
use mcp_core::{Caller, Progress};
use serde_json::json;
use testkit::Watched;
use testkit::workflows::{panel, workflow};

use crate::mock_engine;

#[tokio::test]
async fn only_its_caller_collects_or_cancels_a_started_run() {
    let engine = mock_engine(workflow("parallel", panel(&["mock-a", "mock-hang"]), json!({})));
    let events = Watched::<Vec<(String, StepState)>>::default();
    let heard = events.clone();
    let controls = Controls::default().on_progress(move |event| {
        if let ProgressEvent::Step { name, state } = event {
            heard.update(|events| events.push((name.into(), state)));
        }
    });
    let RunState::Running(id) = engine.start(Task::new("w", "hello"), controls).await.unwrap() else {
        panic!("it ended at once")
    };
    let expected = [("s1", StepState::Ended(StepStatus::Succeeded)), ("s2", StepState::Running)];
    let expected = expected.map(|(name, state)| (name.to_owned(), state));
    events.until("both steps", |events| expected.iter().all(|one| events.contains(one)).then_some(())).await;

    let (own, other) = (Caller::local(), Caller::new("other", "Other", ["bayze"]));
    let look = async |caller| engine.wait(caller, id, Some(Duration::ZERO), Progress::default()).await;
    assert!(look(&other).await.is_err() && engine.cancel(&other, id, Default::default()).await.is_err());
    assert!(matches!(look(&own).await, Ok(RunState::Running(_))));
    for state in [engine.cancel(&own, id, Default::default()).await, look(&own).await] {
        let Ok(RunState::Ended(run)) = state else { panic!("{state:?}") };
        assert_eq!((run.status, run.candidates.len()), (Status::Cancelled, 1));
    }
}
