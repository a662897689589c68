//! The four ways of putting models to work. Each fills in the run and says why it stopped.

mod closing;
mod debate;
mod fan_out;
mod mixture;
mod parallel;
mod waterfall;

use crate::engine::session::Session;
use crate::settings::Strategy;
use crate::{Run, StopReason};

pub async fn run(session: &Session<'_>, run: &mut Run) -> StopReason {
    // Boxed, so that a run is no larger than its own strategy needs.
    match session.plan.workflow.strategy {
        Strategy::Waterfall => Box::pin(waterfall::run(session, run)).await,
        Strategy::Parallel => Box::pin(parallel::run(session, run)).await,
        Strategy::Moa => Box::pin(mixture::run(session, run)).await,
        Strategy::Debate => Box::pin(debate::run(session, run)).await,
    }
}
