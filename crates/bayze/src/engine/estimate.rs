//! The most that a run's calls can cost, before any is made. Each strategy adds up its own.

use super::call::Call;
use super::plan::Plan;
use crate::prompts::Prompt;
use crate::{Amount, Settings};

/// A prompt is reserved at a token for each byte, and what a model wrote has about this many bytes for each
/// of its tokens. A run that meets wordier text is stopped at its estimate.
pub const BYTES_PER_WRITTEN_TOKEN: u64 = 5;

pub struct Estimator<'e> {
    pub settings: &'e Settings,
    pub plan: &'e Plan,
}

impl Estimator<'_> {
    /// The most that the run can cost. None if a price is unknown.
    pub fn ceiling(&self) -> Option<Amount> {
        Some(self.plan.workflow.strategy.get().ceiling(self)? + super::repair::ceiling(self)?)
    }

    /// One call, with every retry billed in full. `prompt` has empty places for `earlier_texts` answers of
    /// full length. None if the price is unknown.
    pub fn call(&self, call: &Call<'_>, prompt: Prompt, earlier_texts: usize) -> Option<Amount> {
        let (limits, price) = (&self.plan.limits, self.settings.price(call.target)?);
        let earlier_texts = (earlier_texts * prompt.copies_of_previous(call.tuning)) as u64;
        let cost = |has_tools| {
            let mut worst =
                call.worst_case(self.settings, &call.request(self.settings, self.plan, &prompt, has_tools));
            worst.input_tokens +=
                earlier_texts * u64::from(limits.max_output_tokens) * BYTES_PER_WRITTEN_TOKEN;
            price.at_most(worst)
        };
        let attempts = 1 + u64::from(call.retries.unwrap_or(limits.max_retries_per_step));
        let with_tools = call.is_tool_step(self.plan).then(|| cost(true));
        Some(cost(false).max(with_tools.unwrap_or_default()).times(attempts))
    }
}
