//! JSON Schemas derived from types, and values checked against them.

mod check;
mod normalize;

use std::marker::PhantomData;
use std::sync::OnceLock;

pub use check::Issue;
pub(crate) use check::{Dialect, check, deserialize, suggestion};
pub(crate) use normalize::{for_input, for_output};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ToolError;

/// Reads a `T` the way tool arguments are read, so that a REST route can take the same JSON as its tool.
pub struct Arguments<T> {
    schema: OnceLock<Value>,
    target: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned + JsonSchema> Arguments<T> {
    pub const fn new() -> Self {
        Self { schema: OnceLock::new(), target: PhantomData }
    }

    /// Takes null or `""` for an absent optional, `30.0` for an integer, and a number, boolean, array or object
    /// sent as a JSON string. Any other mismatch is `invalid_arguments`, naming the field.
    pub fn parse(&self, mut value: Value) -> Result<T, ToolError> {
        const MOST_REPORTED: usize = 5;
        let issues = check(self.schema(), &mut value, Dialect::Arguments);
        let parsed =
            if issues.is_empty() { deserialize(value).map_err(|issue| vec![issue]) } else { Err(issues) };
        parsed.map_err(|issues| {
            let described: Vec<_> = issues.iter().take(MOST_REPORTED).map(Issue::to_string).collect();
            let field = issues.first().map(|issue| issue.path.clone());
            ToolError::invalid_arguments(described.join("; ")).with("field", field)
        })
    }

    pub(crate) fn schema(&self) -> &Value {
        self.schema.get_or_init(for_input::<T>)
    }
}

impl<T: DeserializeOwned + JsonSchema> Default for Arguments<T> {
    fn default() -> Self {
        Self::new()
    }
}
