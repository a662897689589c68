//! The hand-off: rmcp checks every message and answers all but tool calls.
//!
//! A call that waits inside rmcp holds about 45 KB of channels and sends no bytes until it ends. So
//! `call_tool` only puts the checked call into a slot and returns a placeholder; the transport drops the
//! placeholder and runs the call.

use std::sync::{Arc, Mutex};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CustomRequest, CustomResult, DiscoverResult,
    ErrorCode, Implementation, InitializeRequestParams, InitializeResult, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use crate::dispatch::CheckedCall;
use crate::{Caller, Server, lock, rpc};

/// Travels with one message, in its extensions.
#[derive(Clone)]
pub(crate) struct HandOff {
    caller: Caller,
    /// The name that the client gave at its handshake.
    client: Option<String>,
    slot: Arc<Mutex<Option<CheckedCall>>>,
}

impl HandOff {
    pub fn new(caller: Caller, client: Option<String>) -> Self {
        Self { caller, client, slot: Arc::default() }
    }

    /// In the stateless era each request names its client.
    fn client(&self, context: &RequestContext<RoleServer>) -> Option<String> {
        let name = context.meta.client_info().map(|client| client.name).or_else(|| self.client.clone());
        rpc::client_name(&name?)
    }

    pub fn take(&self) -> Option<CheckedCall> {
        lock(&self.slot).take()
    }

    fn of(context: &RequestContext<RoleServer>) -> Result<&Self, ErrorData> {
        let over_http = || context.extensions.get::<axum::http::request::Parts>()?.extensions.get();
        let hand_off = context.extensions.get().or_else(over_http);
        hand_off.ok_or_else(|| ErrorData::internal_error("the message has no caller", None))
    }
}

#[derive(Clone)]
pub(crate) struct Handler(pub Server);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        // Some hosts ask every server for resources and prompts, and take an error for a dead server.
        ServerConfig::new(
            ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools().build(),
        )
        .with_server_info(Implementation::new(&self.0.0.name, &self.0.0.version))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let result = self.negotiate_initialize(&request)?;
        let instructions =
            self.0.instructions(&HandOff::of(&context)?.caller, Some(&request.client_info.name));
        let mut client = request;
        client.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(client);
        Ok(result.with_instructions(instructions))
    }

    async fn discover(&self, context: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let hand_off = HandOff::of(&context)?;
        let instructions = self.0.instructions(&hand_off.caller, hand_off.client(&context).as_deref());
        let info = self.get_info().with_instructions(instructions);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let hand_off = HandOff::of(&context)?;
        let definitions = self.0.definitions_for(&hand_off.caller, hand_off.client(&context).as_deref());
        let tools = definitions.into_iter().map(serde_json::from_value).collect::<Result<_, _>>();
        tools.map(ListToolsResult::with_all_items).map_err(|e| ErrorData::internal_error(e.to_string(), None))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let hand_off = HandOff::of(&context)?;
        let Some(tool) = self.0.tool(&hand_off.caller, &request.name) else {
            return Err(ErrorData::invalid_params(format!("Unknown tool: {}", request.name), None));
        };
        let version = context.protocol_version();
        let declared = context.client_capabilities();
        if let Some(missing) = tool.client_needs().iter().find(|need| json!(declared).get(need).is_none()) {
            let required = serde_json::from_value(json!({*missing: {}})).unwrap_or_default();
            return Err(ErrorData::missing_required_client_capability(required));
        }
        let elicitation = declared.and_then(|declared| declared.elicitation);
        *lock(&hand_off.slot) = Some(CheckedCall {
            id: context.id.clone(),
            tool: tool.clone(),
            caller: hand_off.caller.clone(),
            client: hand_off.client(&context),
            arguments: Value::Object(request.arguments.unwrap_or_default()),
            progress_token: context.meta.get_progress_token().map(|token| json!(token)),
            stateless_era: version.is_some_and(|v| v.as_str() >= ProtocolVersion::V_2026_07_28.as_str()),
            // An empty declaration means forms; one that names only URLs does not.
            shows_forms: elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none()),
            request_state: request.request_state,
            input_responses: json!(request.input_responses),
        });
        Ok(CallToolResult::success(Vec::new()).into())
    }

    /// rmcp files a known method with malformed parameters here, beside the unknown ones.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        Err(match request.method.as_str() {
            "tools/call" => ErrorData::new(
                ErrorCode(rpc::INVALID_PARAMS),
                "tools/call takes a string `name` and an object `arguments`",
                None,
            ),
            method => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, format!("Unknown method: {method}"), None),
        })
    }
}
