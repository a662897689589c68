//! Bayze's tools, API and dashboard under `/models` in an axum app of your own.
//! The arguments are a Bayze configuration and the address to listen on; `APP_TOKEN` lets callers in.

use anyhow::Context;
use axum::Router;
use axum::routing::get;
use bayze::{Dashboard, Engine, EngineOptions, Settings};
use mcp_core::config::Config;
use mcp_core::console::Console;
use mcp_core::http::{HttpOptions, Token};
use mcp_core::{CancellationToken, Server};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let config = Config::new(arguments.next().map(Into::into), &[bayze::NAME]).for_domain(bayze::NAME);
    let engine = Engine::new(Settings::load(&config)?, EngineOptions::default());

    let token = Token::new(&std::env::var("APP_TOKEN").context("set APP_TOKEN")?, &[bayze::NAME]);
    let server =
        Server::new("my-app", "1.0.0", [engine.domain(Some(Dashboard::behind(Some(token.clone()))))])?;
    let shutdown = CancellationToken::new();
    let models = server.router(HttpOptions::default().authenticator(token), shutdown.clone());
    let app = Router::new().route("/", get("My app")).nest("/models", models);

    let listener = tokio::net::TcpListener::bind(arguments.next().unwrap_or("127.0.0.1:3000".into())).await?;
    Console::standard().note(format!("Listening on http://{}", listener.local_addr()?));
    let interrupted = async move {
        let _ = tokio::signal::ctrl_c().await;
        shutdown.cancel();
        engine.shut_down().await;
    };
    Ok(axum::serve(listener, app).with_graceful_shutdown(interrupted).await?)
}
