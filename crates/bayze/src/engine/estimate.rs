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
    /// One call, with every retry billed in full. `prompt` has empty places for `earlier_texts` answers of
    /// full length. None if the price is unknown.
    pub fn call(&self, call: &Call<'_>, prompt: Prompt, earlier_texts: usize) -> Option<Amount> {
        let limits = &self.plan.limits;
        let mut worst = call.worst_case(self.settings, &call.request(self.settings, self.plan, prompt));
        worst.input_tokens +=
            earlier_texts as u64 * u64::from(limits.max_output_tokens) * BYTES_PER_WRITTEN_TOKEN;
        let attempts = 1 + u64::from(call.retries.unwrap_or(limits.max_retries_per_step));
        Some(self.settings.price(call.target)?.at_most(worst).times(attempts))
    }
}
