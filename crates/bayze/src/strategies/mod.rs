//! The four ways of putting models to work. Each fills in the run and says why it stopped.

mod closing;
mod debate;
mod fan_out;
mod mixture;
mod parallel;
mod waterfall;

use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::Strategy;
use crate::{Amount, Run, StopReason};

pub async fn run(session: &Session<'_>, run: &mut Run) -> StopReason {
    // Boxed, so that a run is no larger than its own strategy needs.
    match session.plan.workflow.strategy {
        Strategy::Waterfall => Box::pin(waterfall::run(session, run)).await,
        Strategy::Parallel => Box::pin(parallel::run(session, run)).await,
        Strategy::Moa => Box::pin(mixture::run(session, run)).await,
        Strategy::Debate => Box::pin(debate::run(session, run)).await,
    }
}

/// The most that a run can cost, whatever its overrides. None if a price is unknown.
pub fn ceiling(estimator: &Estimator<'_>) -> Option<Amount> {
    match estimator.plan.workflow.strategy {
        Strategy::Waterfall => waterfall::ceiling(estimator),
        Strategy::Parallel => parallel::ceiling(estimator),
        Strategy::Moa => mixture::ceiling(estimator),
        Strategy::Debate => debate::ceiling(estimator),
    }
}
