//! Tools, resources and prompts that are known only at run time, such as another server's.

mod changes;
mod reply;
pub(crate) mod routing;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::changes::{Change, Changes};
pub(crate) use self::changes::{Interests, Listener};
pub use self::reply::Reply;
use crate::{Call, Caller, rpc};

/// A request's `params` as the client sent them, less the parts of `_meta` that belong to its connection.
pub type Params = Map<String, Value>;

/// `None` if the tool, resource or prompt is not this source's. The next source is then asked.
pub type Answer = Option<Result<Reply, RpcError>>;

/// What a [`Domain`](crate::Domain) offers beside its typed tools. Definitions and results are plain JSON, and
/// reach the client with every field, known to this crate or not.
///
/// When the client cancels or disconnects, the future is dropped.
#[async_trait]
pub trait Source: Send + Sync + 'static {
    /// Every entry of a list, as the protocol spells it.
    async fn list(&self, list: List, caller: &Caller) -> Vec<Value>;

    async fn call_tool(&self, _params: &Params, _call: &Call) -> Answer {
        None
    }

    async fn read_resource(&self, _params: &Params, _call: &Call) -> Answer {
        None
    }

    async fn get_prompt(&self, _params: &Params, _call: &Call) -> Answer {
        None
    }

    /// Suggests values for an argument of a prompt or of a resource template.
    async fn complete(&self, _params: &Params, _call: &Call) -> Answer {
        None
    }

    /// A client wants to hear of [`Change::Resource`] for this URI.
    async fn watch_resource(&self, _uri: &str) {}

    /// Where it announces changes, if it has any.
    fn changes(&self) -> Option<&Changes> {
        None
    }
}

/// An argument of `prompts/get`, unless it is missing or blank.
pub fn prompt_argument<'p>(params: &'p Params, name: &str) -> Result<&'p str, RpcError> {
    let given = params.get("arguments").and_then(|arguments| arguments[name].as_str());
    given
        .filter(|text| !text.trim().is_empty())
        .ok_or_else(|| RpcError::invalid_params(format!("The prompt needs the argument {name}.")))
}

/// The protocol's four lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum List {
    Tools,
    Prompts,
    Resources,
    ResourceTemplates,
}

impl List {
    pub const ALL: [Self; 4] = [Self::Tools, Self::Prompts, Self::Resources, Self::ResourceTemplates];

    pub fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/list",
            Self::Prompts => "prompts/list",
            Self::Resources => "resources/list",
            Self::ResourceTemplates => "resources/templates/list",
        }
    }

    /// The field of an entry that no other entry may share.
    pub fn key(self) -> &'static str {
        match self {
            Self::Tools | Self::Prompts => "name",
            Self::Resources => "uri",
            Self::ResourceTemplates => "uriTemplate",
        }
    }

    /// What announces that this list has changed.
    pub fn change(self) -> Change {
        match self {
            Self::Tools => Change::Tools,
            Self::Prompts => Change::Prompts,
            Self::Resources | Self::ResourceTemplates => Change::Resources,
        }
    }

    /// The field of the result that holds the entries.
    pub(crate) fn field(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources => "resources",
            Self::ResourceTemplates => "resourceTemplates",
        }
    }
}

/// A JSON-RPC error. A failure that a model should read is a [`Reply::tool_error`] instead.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct RpcError {
    pub code: i64,
    #[serde(default)]
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl RpcError {
    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self { code: rpc::INVALID_PARAMS.into(), message: message.into(), data: None }
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self { code: rpc::INTERNAL_ERROR.into(), message: message.into(), data: None }
    }
}
