//! Agreeing on a protocol era with a server, through rmcp's client.

use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::{
    ClientCapabilities, ClientJsonRpcMessage, Implementation, InitializeRequestParams, ProtocolVersion,
    ServerJsonRpcMessage,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::router::Router;
use super::{ClientError, Wire};
use crate::{Params, lock};

const BACKLOG: usize = 64;

pub(super) struct Agreed {
    pub service: RunningService<RoleClient, InitializeRequestParams>,
    pub capabilities: Value,
    pub meta: Option<Params>,
}

pub(super) async fn agree(wire: &Wire, router: &Arc<Router>) -> Result<Agreed, ClientError> {
    let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    // An older program may ignore a method that it does not know, or exit. Over HTTP it always answers.
    let (first, second) = match wire {
        Wire::Child(_) => (ClientLifecycleMode::Initialize, discover),
        Wire::Http(_) => (discover, ClientLifecycleMode::Initialize),
    };
    match attempt(wire, router, first).await {
        Err(ClientError::Failed(_)) => attempt(wire, router, second).await,
        outcome => outcome,
    }
}

async fn attempt(
    wire: &Wire,
    router: &Arc<Router>,
    mode: ClientLifecycleMode,
) -> Result<Agreed, ClientError> {
    let (sender, incoming) = mpsc::channel(BACKLOG);
    *lock(&router.service) = Some(sender);
    let identity = Implementation::new("mcpd", env!("CARGO_PKG_VERSION"));
    // No capability is declared: sampling, elicitation and roots are not relayed.
    let mut info = InitializeRequestParams::new(ClientCapabilities::default(), identity.clone());
    info.protocol_version = ProtocolVersion::V_2025_11_25;
    let is_stateless = !matches!(mode, ClientLifecycleMode::Initialize);
    let serving = serve_client_with_lifecycle(info, Channel { wire: wire.clone(), incoming }, mode);
    let service = match router.ended.run_until_cancelled(serving).await {
        Some(Ok(service)) => service,
        Some(Err(ClientInitializeError::JsonRpcError(error))) => {
            return Err(ClientError::Failed(error.message.into()));
        }
        Some(Err(error)) if !router.ended.is_cancelled() => {
            return Err(ClientError::Failed(format!("the handshake failed: {error}")));
        }
        _ => return Err(ClientError::NotSent(router.cause())),
    };
    let server = service.peer().peer_info();
    let meta = [
        ("protocolVersion", json!(ProtocolVersion::V_2026_07_28)),
        ("clientInfo", json!(identity)),
        ("clientCapabilities", json!({})),
    ];
    let meta = meta.into_iter().map(|(key, value)| (format!("io.modelcontextprotocol/{key}"), value));
    let capabilities = server.map(|server| json!(server.capabilities)).unwrap_or_default();
    Ok(Agreed { service, capabilities, meta: is_stateless.then(|| meta.collect()) })
}

/// rmcp's share of the connection.
struct Channel {
    wire: Wire,
    incoming: mpsc::Receiver<Value>,
}

impl Transport<RoleClient> for Channel {
    type Error = std::convert::Infallible;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let wire = self.wire.clone();
        async move {
            wire.send(json!(message)).await;
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = self.incoming.recv().await?;
            if let (Wire::Http(endpoint), Some(version)) =
                (&self.wire, message["result"]["protocolVersion"].as_str())
            {
                endpoint.agree_on(version);
            }
            if let Ok(message) = serde_json::from_value(message) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
