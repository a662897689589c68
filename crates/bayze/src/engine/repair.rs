//! Holding a run's answer to its `response_schema`, with one try at repair.

use std::sync::Arc;

use mcp_core::lock;
use serde_json::Value;

use super::call::{Call, CallError, Purpose};
use super::estimate::Estimator;
use super::session::Session;
use crate::answers::{answer_in, is_json};
use crate::response_schema::{MAX_FAULTS_BYTES, ResponseSchema};
use crate::settings::{ModelRef, Tuning};
use crate::strategies::fan_out::every_candidate;
use crate::{Amount, CheckId, CheckResult, Run, StopReason, prompts};

const NAME: &str = "repair";

/// For a run whose strategy has completed. Gives the reason with which it ends.
pub async fn conform(session: &Session<'_>, run: &mut Run) -> StopReason {
    let Some(schema) = &session.plan.schema else { return StopReason::Completed };
    let mut texts = Vec::from_iter(run.final_output.clone());
    if !run.candidates.is_empty() && texts == [every_candidate(run)] {
        if session.plan.workflow.aggregate.is_some() {
            session.warn(
                "response_schema takes one answer, and no single candidate can stand for the merged one.",
            );
            return StopReason::InvalidJson;
        }
        session.warn("response_schema takes one answer, so the output is the first candidate that fits it.");
        texts = run.candidates.iter().map(|candidate| candidate.content.clone()).collect();
    }
    let (mut answer, mut outcome) = (String::new(), Err(String::new()));
    for text in texts {
        (outcome, answer) = (read(schema, text.clone()).await, text);
        if outcome.is_ok() {
            break;
        }
    }
    // A voter may give the JSON as its answer, after its working.
    if let Some(extract) = session.plan.workflow.extract.as_ref().filter(|_| !is_json(&answer))
        && let Some(found) = answer_in(&answer, Some(extract))
        && let Ok(fitting) = read(schema, found.into()).await
    {
        session
            .warn("The winning text is not JSON, so the output is only the answer that extract found in it.");
        outcome = Ok(fitting);
    }
    if let Err(faults) = &outcome {
        // The last model to write an answer has shown that it works.
        let writer = lock(&session.log).last_writer.clone();
        let Some((target, tuning, checks)) = &writer else { return StopReason::InvalidJson };
        let call = Call { checks, ..call(target, tuning, session.plan.limits.total_timeout_ms) };
        match session.write(call, prompts::repair(&answer, faults)).await {
            Ok(text) => {
                outcome = read(schema, text.content).await;
                let check = CheckResult::new(CheckId::ResponseSchema, outcome.is_ok(), None);
                session.amend(|steps| steps.last_mut().map(|step| step.checks.push(check)));
                run.reviewed = run.reviewed.map(|reviewed| reviewed && outcome.is_err());
                if outcome.is_ok() && !run.votes.is_empty() {
                    session.warn(
                        "The answer was repaired to fit response_schema, and the repair was not voted on.",
                    );
                }
            }
            Err(CallError::Stopped(reason)) => return reason,
            Err(_) => {}
        }
    }
    match outcome {
        Ok((json, text)) => {
            run.json = Some(json);
            run.deliver(text, false);
            StopReason::Completed
        }
        Err(faults) => {
            session.warn_quoting("The answer does not fit response_schema.".into(), Some(faults));
            StopReason::InvalidJson
        }
    }
}

/// The dearest of the models that might be asked.
pub fn ceiling(estimator: &Estimator<'_>) -> Option<Amount> {
    if estimator.plan.schema.is_none() {
        return Some(Amount::ZERO);
    }
    let (workflow, faults) = (&estimator.plan.workflow, " ".repeat(MAX_FAULTS_BYTES));

    let cost = |(target, tuning)| estimator.call(&call(target, tuning, 0), prompts::repair("", &faults), 1);
    workflow.seats().map(cost).collect::<Option<Vec<_>>>()?.into_iter().max()
}

fn call<'p>(target: &'p ModelRef, tuning: &'p Tuning, timeout_ms: u64) -> Call<'p> {
    Call::new(NAME, target, tuning, timeout_ms, Purpose::Answer)
}

/// A caller's schema may take long to check.
async fn read(schema: &Arc<ResponseSchema>, text: String) -> Result<(Value, String), String> {
    let schema = schema.clone();
    let read = move || schema.read(&text).map(|(json, text)| (json, text.to_owned()));
    tokio::task::spawn_blocking(read).await.unwrap_or_else(|_| Err("It could not be checked.".into()))
}
