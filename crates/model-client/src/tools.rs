//! Functions that a model may call, and its calls.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::{Endpoint, Format};

/// What every vendor takes as a call's id.
const MAX_ID_BYTES: usize = 40;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Tools {
    pub functions: Vec<Tool>,
    pub choice: ToolChoice,
    pub one_at_a_time: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    /// A JSON Schema.
    pub parameters: Value,
    /// Ask the vendor to hold the arguments to the schema.
    pub strict: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub enum ToolChoice {
    #[default]
    Auto,
    None,
    Required,
    Named(String),
}

#[derive(Clone, Debug, PartialEq, serde::Deserialize, Serialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// In a completion, one that any vendor takes.
    pub id: String,
    pub name: String,
    /// JSON, as the model wrote it.
    pub arguments: String,
    #[serde(skip)]
    pub state: VendorState,
}

/// What a vendor wants back with its calls: signatures, thinking, reasoning. It goes to that server and model
/// alone. A call without it is still taken, at some cost in quality. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VendorState(pub(crate) Option<Arc<Original>>);

/// An assistant's turn as its vendor wrote it.
#[derive(Debug, PartialEq)]
pub(crate) struct Original {
    /// One address may serve a model in two formats.
    origin: (Format, String, String),
    /// A digest of what came before it, in a format that binds its state to that.
    pub prefix: Option<u64>,
    /// Blocks, parts or items, in the format's shape.
    pub items: Vec<Value>,
    /// With the vendor's own ids, which may be empty.
    pub calls: Vec<ToolCall>,
    bytes: usize,
}

impl Tool {
    pub fn new(name: impl Into<String>, parameters: Value) -> Self {
        Self { name: name.into(), description: None, parameters, strict: false }
    }
}

impl ToolChoice {
    /// The reply must be a call.
    pub fn is_forced(&self) -> bool {
        matches!(self, Self::Required | Self::Named(_))
    }
}

impl ToolCall {
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), state: VendorState::default() }
    }

    /// For the formats that take nothing but an object.
    pub(crate) fn input(&self) -> Value {
        let parsed = lenient_json::parse(self.arguments.as_bytes()).ok();
        parsed.filter(Value::is_object).unwrap_or_else(|| serde_json::json!({"arguments": self.arguments}))
    }
}

impl VendorState {
    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        self.0.as_ref().map_or(0, |original| original.bytes)
    }
}

/// The turn as it was written, if it was written here and still has the same calls.
pub(crate) fn original<'c>(calls: &'c [ToolCall], endpoint: &Endpoint, model: &str) -> Option<&'c Original> {
    let original = calls.first()?.state.0.as_deref()?;
    let is_same =
        |(own, given): (&ToolCall, &ToolCall)| own.name == given.name && own.input() == given.input();
    let is_unchanged = original.calls.len() == calls.len() && original.calls.iter().zip(calls).all(is_same);
    (is_unchanged && original.origin == origin(endpoint, model)).then_some(original)
}

fn origin(endpoint: &Endpoint, model: &str) -> (Format, String, String) {
    (endpoint.format, endpoint.base_url.clone(), model.into())
}

/// Gives the calls that a vendor has written their state, and ids that are portable and new.
pub(crate) fn adopt(
    calls: &mut [ToolCall],
    items: Vec<Value>,
    prefix: Option<u64>,
    endpoint: &Endpoint,
    model: &str,
) {
    let bytes = items
        .iter()
        .map(|item| item.to_string().len())
        .chain(calls.iter().map(|call| call.arguments.len()))
        .sum();
    let origin = origin(endpoint, model);
    let state = VendorState(Some(Arc::new(Original { origin, prefix, items, calls: calls.to_vec(), bytes })));
    for call in calls {
        // Some servers number each reply's calls from 0, and state is found again by the id.
        call.id = format!("call_{:032x}", rand::random::<u128>());
        call.state = state.clone();
    }
}

/// An id that another gateway has made may be too long, or hold another vendor's signature.
pub(crate) fn portable_id(id: &str) -> String {
    if is_portable(id) {
        return id.into();
    }
    let mut hasher = DefaultHasher::new();
    id.hash(&mut hasher);
    format!("call_{:016x}", hasher.finish())
}

fn is_portable(id: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}
