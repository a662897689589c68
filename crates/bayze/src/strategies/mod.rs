//! The ways of putting models to work. A strategy is one file that implements [`Strategy`], listed below.

mod cascade;
mod closing;
mod debate;
pub mod drawing;
pub mod fan_out;
mod judging;
mod mixture;
mod parallel;
mod vote;
mod waterfall;

use mcp_core::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::drawing::Stages;
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::Rules;
use crate::settings::{Role, Workflow};
use crate::words::Phrase;
use crate::{Amount, Run, StopReason};

macro_rules! strategies {
    ($($module:ident::$name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
        #[serde(rename_all = "lowercase")]
        pub enum StrategyName {
            $($name,)*
        }

        impl StrategyName {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn get(self) -> &'static dyn Strategy {
                match self {
                    $(Self::$name => &$module::$name,)*
                }
            }
        }
    };
}

// A type's name, in lower case, is its name in a configuration.
strategies! {
    waterfall::Waterfall,
    parallel::Parallel,
    mixture::Moa,
    debate::Debate,
    vote::Vote,
    cascade::Cascade,
}

#[async_trait]
pub trait Strategy: Sync {
    /// The keys that it takes and that not every strategy does. They are refused in the others.
    fn keys(&self) -> Keys;

    /// Its further rules for the workflow at `path`, which has not been given types yet and may be malformed.
    fn check(&self, rules: &mut Rules<'_>, path: &str, workflow: &Value);

    /// The models that it calls besides those of its steps.
    fn roles<'w>(&self, workflow: &'w Workflow) -> Vec<&'w Role>;

    /// The lowest `max_steps` that a caller may ask for, and what a lower one would cut off.
    fn least_steps(&self, _workflow: &Workflow) -> (usize, &'static str) {
        (1, "every step")
    }

    /// The roles whose model must be able to give a verdict, each with whether `strict_capabilities` applies.
    fn verdict_roles<'w>(&self, _workflow: &'w Workflow) -> Vec<(&'w Role, bool)> {
        Vec::new()
    }

    /// The most that a run can cost, whatever its overrides. None if a price is unknown.
    fn ceiling(&self, estimator: &Estimator<'_>) -> Option<Amount>;

    /// Fills in `run`, and says why it stopped. Every model call goes through `session`.
    async fn run(&self, session: &Session<'_>, run: &mut Run) -> StopReason;

    /// What the workflow is good for, in a sentence or two for an agent.
    fn usage_hint(&self, workflow: &Workflow) -> Phrase;

    /// The workflow as the dashboard draws it.
    fn draw<'w>(&self, workflow: &'w Workflow) -> Stages<'w>;
}

#[derive(Default)]
pub struct Keys {
    /// Of the workflow.
    pub required: &'static [&'static str],
    /// Of the workflow.
    pub optional: &'static [&'static str],
    /// Of its steps.
    pub of_steps: &'static [&'static str],
}
