//! What a call or a whole run may cost, before it is made.

use crate::money::Price;
use crate::settings::{Input, Seat, Strategy, Workflow};
use crate::{Amount, Settings};

/// What a template adds to the task, in quarters of a token.
const REVIEW_TEMPLATE: u64 = 300;
const REVISION_TEMPLATE: u64 = 600;
/// Pages that a search reads are billed as input.
const WEB_SEARCH_TOKENS: u64 = 10_000;

/// The prompt, and an answer as long as the cap allows.
pub fn call(price: Price, quarter_tokens: u64, cap: u32, searches: bool) -> Amount {
    price.of(quarter_tokens.div_ceil(4) + if searches { WEB_SEARCH_TOKENS } else { 0 }, cap.into())
}

/// Every step with all its retries, revisions and rounds. None if any price is unknown.
pub fn run(settings: &Settings, workflow: &Workflow, task_quarter_tokens: u64) -> Option<Amount> {
    let limits = &workflow.limits;
    let with_retries = |seat: &Seat, quarter_tokens, retries: Option<u32>, searches| {
        let once = call(settings.price(seat)?, quarter_tokens, limits.max_output_tokens, searches);
        Some(once.times(1 + u64::from(retries.unwrap_or(limits.max_retries_per_step))))
    };
    let steps = workflow.steps.iter().map(|step| {
        let template = match step.input {
            Input::ReviewTemplate => REVIEW_TEMPLATE,
            Input::RevisionTemplate => REVISION_TEMPLATE,
            Input::Original | Input::OriginalAndPrevious => 0,
        };
        with_retries(&step.seat, task_quarter_tokens + template, step.max_retries, step.web_search)
    });
    let (count, rounds) = (workflow.steps.len() as u64, u64::from(workflow.rounds));
    let with_further_pairs = |total: Amount, pairs: u64| total + total.times(2 * pairs).share(count);
    let mut total = with_further_pairs(steps.sum::<Option<Amount>>()?, u64::from(limits.max_revisions) - 1);
    let closing_prompt = match workflow.strategy {
        Strategy::Waterfall => task_quarter_tokens + REVISION_TEMPLATE,
        Strategy::Parallel | Strategy::Moa => task_quarter_tokens * (count + 1),
        Strategy::Debate => {
            total = with_further_pairs(total, rounds);
            task_quarter_tokens * (2 + 2 * rounds)
        }
    };
    match workflow.closing_role() {
        Some(role) => Some(total + with_retries(&role.seat, closing_prompt, None, false)?),
        None => Some(total),
    }
}
