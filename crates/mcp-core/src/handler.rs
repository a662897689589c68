//! The hand-off: rmcp checks a message, and answers all but tool calls and what sources serve.
//!
//! A call that waits inside rmcp holds about 45 KB of channels and sends no bytes until it ends. So
//! `call_tool` only puts the checked call into a slot and returns a placeholder; the transport drops the
//! placeholder and runs the call. Sources are served the same way, since rmcp's types drop unknown fields.

use std::sync::{Arc, Mutex};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CompleteRequestParams, CompleteResult,
    CustomRequest, CustomResult, DiscoverResult, ErrorCode, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, InitializeRequestParams, InitializeResult, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, RequestId,
    ServerCapabilities, ServerConfig, SubscribeRequestParams, UnsubscribeRequestParams,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::dispatch::{CheckedCall, ToolCall, Work};
use crate::source::Interests;
use crate::source::routing::{self, Method};
use crate::{Caller, List, Params, Server, lock, rpc};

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

    /// The call that `message` turned out to be. `interests` are those of the client's connection.
    pub fn take(&self, message: &mut Value, interests: impl FnOnce() -> Interests) -> Option<CheckedCall> {
        let mut call = lock(&self.slot).take()?;
        if let Work::Source(request) = &mut call.work {
            request.take_params(message);
            if matches!(request.method, Method::Subscribe | Method::Unsubscribe) {
                request.interests = interests();
            }
        }
        Some(call)
    }

    /// Takes a `subscriptions/listen` that rmcp must not see: it would serve that through a peer of its own,
    /// which neither transport reads.
    pub fn intercepts(&self, server: &Server, message: &Value) -> bool {
        let is_listen = message["method"] == "subscriptions/listen"
            && rpc::stateless_version(message)
                .is_some_and(|version| version == ProtocolVersion::V_2026_07_28.as_str())
            && server.can_change(&self.caller);
        let Some(Ok(id)) = is_listen.then(|| RequestId::deserialize(&message["id"])) else { return false };
        let (work, caller) = (source_work(Method::Listen), self.caller.clone());
        *lock(&self.slot) =
            Some(CheckedCall { id, work, caller, client: None, progress_token: None, stateless_era: true });
        true
    }

    fn put(&self, work: Work, context: &RequestContext<RoleServer>) {
        let version = context.protocol_version();
        *lock(&self.slot) = Some(CheckedCall {
            id: context.id.clone(),
            work,
            caller: self.caller.clone(),
            client: self.client(context),
            progress_token: context.meta.get_progress_token().map(|token| json!(token)),
            stateless_era: version.is_some_and(|v| v.as_str() >= ProtocolVersion::V_2026_07_28.as_str()),
        });
    }

    fn of(context: &RequestContext<RoleServer>) -> Result<&Self, ErrorData> {
        let over_http = || context.extensions.get::<axum::http::request::Parts>()?.extensions.get();
        let hand_off = context.extensions.get().or_else(over_http);
        hand_off.ok_or_else(|| ErrorData::internal_error("the message has no caller", None))
    }
}

#[derive(Clone)]
pub(crate) struct Handler(pub Server);

pub(crate) fn source_work(method: Method) -> Work {
    Work::Source(routing::Request { method, params: Params::new(), interests: Interests::default() })
}

impl Handler {
    /// Hands the request off if the caller reaches any source, and says whether it did.
    fn to_sources(&self, method: Method, context: &RequestContext<RoleServer>) -> Result<bool, ErrorData> {
        let hand_off = HandOff::of(context)?;
        let has_sources = self.0.has_sources(&hand_off.caller);
        if has_sources {
            hand_off.put(source_work(method), context);
        }
        Ok(has_sources)
    }

    /// For a method that only sources serve.
    fn to_sources_alone(
        &self,
        method: Method,
        name: &str,
        context: &RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        let unknown = || ErrorData::new(ErrorCode::METHOD_NOT_FOUND, name.to_owned(), None);
        self.to_sources(method, context)?.then_some(()).ok_or_else(unknown)
    }

    fn capabilities(&self, caller: &Caller) -> ServerCapabilities {
        let mut capabilities = self.get_info().capabilities;
        if self.0.can_change(caller) {
            let tools = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
            let prompts = tools.enable_prompts().enable_prompts_list_changed();
            capabilities = prompts
                .enable_resources()
                .enable_resources_list_changed()
                .enable_resources_subscribe()
                .build();
        }
        capabilities.completions = self.0.has_sources(caller).then(Default::default);
        capabilities
    }
}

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
        let (mut result, caller) = (self.negotiate_initialize(&request)?, &HandOff::of(&context)?.caller);
        result.capabilities = self.capabilities(caller);
        let instructions = self.0.instructions(caller, Some(&request.client_info.name));
        let mut client = request;
        client.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(client);
        Ok(result.with_instructions(instructions))
    }

    async fn discover(&self, context: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let hand_off = HandOff::of(&context)?;
        let instructions = self.0.instructions(&hand_off.caller, hand_off.client(&context).as_deref());
        let mut info = self.get_info().with_instructions(instructions);
        info.capabilities = self.capabilities(&hand_off.caller);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if self.to_sources(Method::List(List::Tools), &context)? {
            return Ok(ListToolsResult::default());
        }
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
            return match self.to_sources(Method::CallTool, &context)? {
                true => Ok(CallToolResult::success(Vec::new()).into()),
                false => Err(ErrorData::invalid_params(format!("Unknown tool: {}", request.name), None)),
            };
        };
        let declared = context.client_capabilities();
        if let Some(missing) = tool.client_needs().iter().find(|need| json!(declared).get(need).is_none()) {
            let required = serde_json::from_value(json!({*missing: {}})).unwrap_or_default();
            return Err(ErrorData::missing_required_client_capability(required));
        }
        let elicitation = declared.and_then(|declared| declared.elicitation);
        let call = ToolCall {
            tool: tool.clone(),
            arguments: Value::Object(request.arguments.unwrap_or_default()),
            // An empty declaration means forms; one that names only URLs does not.
            shows_forms: elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none()),
            request_state: request.request_state,
            input_responses: json!(request.input_responses),
        };
        hand_off.put(Work::Tool(call), &context);
        Ok(CallToolResult::success(Vec::new()).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        self.to_sources(Method::List(List::Prompts), &context).map(|_| Default::default())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        self.to_sources(Method::List(List::Resources), &context).map(|_| Default::default())
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        self.to_sources(Method::List(List::ResourceTemplates), &context).map(|_| Default::default())
    }

    async fn complete(
        &self,
        _: CompleteRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        self.to_sources(Method::Complete, &context).map(|_| Default::default())
    }

    async fn get_prompt(
        &self,
        _: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        self.to_sources_alone(Method::GetPrompt, "prompts/get", &context)?;
        Ok(GetPromptResult::new(Vec::new()).into())
    }

    async fn read_resource(
        &self,
        _: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        self.to_sources_alone(Method::ReadResource, "resources/read", &context)?;
        Ok(ReadResourceResult::new(Vec::new()).into())
    }

    async fn subscribe(
        &self,
        _: SubscribeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.to_sources_alone(Method::Subscribe, "resources/subscribe", &context)
    }

    async fn unsubscribe(
        &self,
        _: UnsubscribeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.to_sources_alone(Method::Unsubscribe, "resources/unsubscribe", &context)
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
