//! What a tool is: its types, its effect and its failures.

use std::sync::OnceLock;

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::{Arguments, Call, schema};

/// A tool. Its schemas come from `Arguments` and `Output`, and its MCP annotations from `EFFECT`.
///
/// Limits declared with `#[schemars(length(..), range(..))]` are enforced before `call` runs. When the
/// client cancels or disconnects, the future is dropped.
pub trait Tool: Send + Sync + 'static {
    const NAME: &str;
    const TITLE: &str;
    const DESCRIPTION: &str;
    const EFFECT: Effect;
    /// Client capabilities without which a call is refused, such as `elicitation` for a tool that is of no
    /// use unless it can [`confirm`](Call::confirm).
    const CLIENT_NEEDS: &[&str] = &[];
    /// Whether a failure is `structuredContent` too, and not only text. The output schema then admits it.
    const STRUCTURED_ERRORS: bool = false;
    type Arguments: DeserializeOwned + JsonSchema + Send;
    type Output: Serialize + JsonSchema;

    fn call(
        &self,
        arguments: Self::Arguments,
        call: Call,
    ) -> impl Future<Output = Result<Self::Output, ToolError>> + Send;

    /// Content that follows the result's JSON text.
    fn attachments(_output: &Self::Output) -> Vec<Attachment> {
        Vec::new()
    }
}

/// A block of a result that is not its JSON.
pub struct Attachment(pub(crate) Value);

impl Attachment {
    pub fn image(media_type: &str, base64: &str) -> Self {
        Self(json!({"type": "image", "mimeType": media_type, "data": base64}))
    }

    pub fn audio(media_type: &str, base64: &str) -> Self {
        Self(json!({"type": "audio", "mimeType": media_type, "data": base64}))
    }

    pub fn document(uri: &str, media_type: &str, text: &str) -> Self {
        Self(json!({"type": "resource", "resource": {"uri": uri, "mimeType": media_type, "text": text}}))
    }
}

/// What calling a tool does to the world. Hosts use it to decide when to ask their user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    read_only_hint: bool,
    destructive_hint: bool,
    idempotent_hint: bool,
    open_world_hint: bool,
}

impl Effect {
    pub const READ_ONLY: Self = Self { read_only_hint: true, idempotent_hint: true, ..Self::WRITES };
    pub const WRITES: Self = Self {
        read_only_hint: false,
        destructive_hint: false,
        idempotent_hint: false,
        open_world_hint: false,
    };
    /// Writes, and may end or remove something that exists.
    pub const DESTRUCTIVE: Self = Self { destructive_hint: true, ..Self::WRITES };

    /// Repeating the call changes nothing more.
    pub const fn idempotent(self) -> Self {
        Self { idempotent_hint: true, ..self }
    }

    /// The call reaches people or systems beyond this server.
    pub const fn open_world(self) -> Self {
        Self { open_world_hint: true, ..self }
    }
}

/// A failure that the caller is told about, as `{code, message, ...}`.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ToolError {
    pub code: String,
    pub message: String,
    #[serde(flatten)]
    pub details: Box<Map<String, Value>>,
}

impl ToolError {
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), details: Box::default() }
    }

    pub fn invalid_arguments(message: impl Into<String>) -> Self {
        Self::new("invalid_arguments", message).with("httpStatus", 400)
    }

    pub fn internal() -> Self {
        Self::new("internal", "The tool failed unexpectedly. The server's log has the cause.")
    }

    /// Adds a field beside `code` and `message`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.to_owned(), value.into());
        self
    }
}

/// Official clients check `structuredContent` against the output schema, even that of a failure.
fn or_error(mut output: Value) -> Value {
    let fields = json!({"code": {"type": "string"}, "message": {"type": "string"}});
    let error = json!({"type": "object", "properties": fields, "required": ["code", "message"]});
    let required = output.as_object_mut().and_then(|output| output.shift_remove("required"));
    match output["anyOf"].as_array_mut() {
        Some(branches) => branches.push(error),
        None => output["anyOf"] = json!([{"required": required.unwrap_or(json!([]))}, error]),
    }
    output
}

pub(crate) type ToolOutcome = Result<ToolOutput, ToolError>;

pub(crate) struct ToolOutput {
    pub json: Box<RawValue>,
    pub attachments: Vec<Attachment>,
}

/// A [`Tool`] with its types erased, so that a catalogue can hold many.
pub(crate) trait AnyTool: Send + Sync {
    fn name(&self) -> &'static str;
    fn client_needs(&self) -> &'static [&'static str];
    fn has_structured_errors(&self) -> bool;
    fn definition(&self) -> &Value;
    fn invoke(&self, arguments: Value, call: Call) -> BoxFuture<'_, ToolOutcome>;
}

/// Schemas are derived on first use: the first reply does not need them.
pub(crate) struct Typed<T: Tool> {
    tool: T,
    arguments: Arguments<T::Arguments>,
    definition: OnceLock<Value>,
}

impl<T: Tool> Typed<T> {
    pub(crate) fn new(tool: T) -> Self {
        Self { tool, arguments: Arguments::new(), definition: OnceLock::new() }
    }
}

impl<T: Tool> AnyTool for Typed<T> {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn client_needs(&self) -> &'static [&'static str] {
        T::CLIENT_NEEDS
    }

    fn has_structured_errors(&self) -> bool {
        T::STRUCTURED_ERRORS
    }

    fn definition(&self) -> &Value {
        self.definition.get_or_init(|| {
            let mut annotations = json!(T::EFFECT);
            annotations["title"] = T::TITLE.into();
            // A tool may put up with unknown arguments, but models are not invited to send any.
            let mut input = self.arguments.schema().clone();
            if input["additionalProperties"] == true {
                input["additionalProperties"] = false.into();
            }
            let output = schema::for_output::<T::Output>();
            json!({
                "name": T::NAME,
                "title": T::TITLE,
                "description": T::DESCRIPTION,
                "inputSchema": input,
                "outputSchema": if T::STRUCTURED_ERRORS { or_error(output) } else { output },
                "annotations": annotations,
            })
        })
    }

    fn invoke(&self, arguments: Value, call: Call) -> BoxFuture<'_, ToolOutcome> {
        Box::pin(async move {
            let output = self.tool.call(self.arguments.parse(arguments)?, call).await?;
            let json = serde_json::value::to_raw_value(&output).map_err(|error| {
                tracing::error!(tool = T::NAME, %error, "the result cannot be written as JSON");
                ToolError::internal()
            })?;
            Ok(ToolOutput { json, attachments: T::attachments(&output) })
        })
    }
}
