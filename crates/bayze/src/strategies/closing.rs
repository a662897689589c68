//! The step that turns several texts into one answer.

use crate::engine::call::{Call, CallError, Purpose, Text};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::prompts::{self, Prompt};
use crate::settings::Role;
use crate::{Amount, CheckId, StopReason};

const TIMEOUT_MS: u64 = 90_000;

/// An answer that is only too long gets one try at being shortened.
pub async fn write(
    session: &Session<'_>,
    name: &str,
    role: &Role,
    prompt: Prompt,
) -> Result<Text, CallError> {
    let limit = role.checks().iter().filter_map(|check| session.plan.tightened(*check).max_chars()).min();
    let (long, limit) =
        match (session.write(Call::role(name, role, TIMEOUT_MS, Purpose::LastWord), prompt).await, limit) {
            (Err(CallError::Rejected(CheckId::MaxChars, long)), Some(limit)) => (long, limit),
            (outcome, _) => return outcome,
        };
    let retry_name = format!("{name}-retry");
    let text = session.write(shortening(&retry_name, role), prompts::shortening(&long, limit)).await?;
    // bayze-mcp lists an aggregator's successful retry before the first attempt.
    if name == "aggregate" {
        session.amend(|steps| steps.last_chunk_mut::<2>().map(|pair| pair.reverse()));
    }
    Ok(text)
}

fn shortening<'p>(name: &'p str, role: &'p Role) -> Call<'p> {
    let mut call = Call::role(name, role, TIMEOUT_MS, Purpose::LastWord);
    call.retries = Some(0);
    call
}

pub fn ceiling(
    estimator: &Estimator<'_>,
    role: &Role,
    prompt: Prompt,
    earlier_texts: usize,
) -> Option<Amount> {
    let first =
        estimator.call(&Call::role("", role, TIMEOUT_MS, Purpose::LastWord), prompt, earlier_texts)?;
    if role.checks().iter().all(|check| check.max_chars().is_none()) {
        return Some(first);
    }
    Some(first + estimator.call(&shortening("", role), prompts::shortening("", u64::MAX), 1)?)
}

/// The texts that were paid for remain the output. The run still succeeds, unless its own limits stopped it.
pub fn fall_back(session: &Session<'_>, failure: Option<&CallError>, consequence: &str) -> StopReason {
    session.warn(consequence);
    if let Some(CallError::Stopped(reason)) = failure { *reason } else { StopReason::Completed }
}
