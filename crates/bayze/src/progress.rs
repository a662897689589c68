//! What a run reports while it goes on.

use std::fmt;

use crate::{StepStatus, word};

/// It displays as the line that an MCP client is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ProgressEvent<'a> {
    WaitingForApproval,
    Step { name: &'a str, state: StepState },
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StepState {
    Running,
    /// A step that is skipped ends without having run.
    Ended(StepStatus),
}

impl fmt::Display for ProgressEvent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WaitingForApproval => f.write_str("waiting for a person's approval"),
            Self::Step { name, state: StepState::Running } => write!(f, "step {name}: running"),
            Self::Step { name, state: StepState::Ended(status) } => {
                write!(f, "step {name}: {}", word(status))
            }
        }
    }
}
