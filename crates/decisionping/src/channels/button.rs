//! What a button carries: an action and a delivery's code, in a dozen bytes.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Button {
    pub action: Action,
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Approve,
    Reject,
    /// Ask for a reason, then reject with it.
    RejectWithReason,
    /// Ask for text, then answer with it.
    Write,
    /// Ask for values, then approve with them.
    Edit,
    Choose(usize),
}

impl Button {
    pub fn parse(data: &str) -> Option<Self> {
        let (action, code) = data.split_once(':')?;
        let action = match action {
            "a" => Action::Approve,
            "r" => Action::Reject,
            "w" => Action::RejectWithReason,
            "t" => Action::Write,
            "e" => Action::Edit,
            choice => Action::Choose(choice.strip_prefix('c')?.parse().ok()?),
        };
        Some(Self { action, code: code.to_owned() })
    }
}

impl fmt::Display for Button {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.action {
            Action::Approve => f.write_str("a"),
            Action::Reject => f.write_str("r"),
            Action::RejectWithReason => f.write_str("w"),
            Action::Write => f.write_str("t"),
            Action::Edit => f.write_str("e"),
            Action::Choose(index) => write!(f, "c{index}"),
        }?;
        write!(f, ":{}", self.code)
    }
}
