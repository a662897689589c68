//! DecisionPing under `/approvals` in an axum app of your own. The argument is the address to listen on.

use std::net::SocketAddr;

use axum::Router;
use axum::routing::get;
use decisionping::{Decisions, Settings};
use mcp_core::console::Console;
use mcp_core::http::HttpOptions;
use mcp_core::{CancellationToken, Server};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let mut settings = Settings::default();
    // Its tables have a prefix, so this can be your app's own database.
    settings.database_url = std::env::var("DATABASE_URL").ok();
    let decisions = Decisions::open(&settings).await?;

    let shutdown = CancellationToken::new();
    let server = Server::new("my-app", "1.0.0", [decisions.domain()])?;
    let approvals = server.router(HttpOptions::default().authenticator(decisions.clone()), shutdown.clone());
    let app = Router::new().route("/", get("My app")).nest("/approvals", approvals);

    let listener =
        tokio::net::TcpListener::bind(std::env::args().nth(1).unwrap_or("127.0.0.1:3000".into())).await?;
    let (address, page) = (listener.local_addr()?, decisions.setup_path().await?.unwrap_or("/inbox".into()));
    Console::standard().note(format!("Listening on http://{address}\nOpen http://{address}/approvals{page}"));

    let background = tokio::spawn(decisions.run(shutdown.clone()));
    let interrupted = async move {
        let _ = tokio::signal::ctrl_c().await;
        shutdown.cancel();
    };
    axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>())
        .with_graceful_shutdown(interrupted)
        .await?;
    Ok(background.await?)
}
