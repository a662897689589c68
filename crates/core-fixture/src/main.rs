//! A server on mcp-core's public API. `core-fixture` serves stdio; `core-fixture http` serves a free port,
//! open to all unless `FIXTURE_AUTH` is set. `FIXTURE_SOURCE` adds resources, prompts and changing tools.

mod source;
mod tools;

use mcp_core::config::Config;
use mcp_core::console::Console;
use mcp_core::http::{AuthUnavailable, Authenticator, HttpOptions, Token};
use mcp_core::{Caller, CancellationToken, Domain, Server, StdioOptions, async_trait};

/// A credential `NAME:DOMAIN` is the caller NAME, who reaches DOMAIN.
struct Spelled;

#[async_trait]
impl Authenticator for Spelled {
    async fn authenticate(&self, credential: &str) -> Result<Option<Caller>, AuthUnavailable> {
        Ok(credential.split_once(':').map(|(name, domain)| Caller::new(name, name, [domain])))
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let library =
        std::env::var_os("FIXTURE_SOURCE").map(|_| Domain::new("library").source(source::Library::default()));
    let server = Server::new("fixture", "1.0.0", tools::domains().into_iter().chain(library))?;
    let shutdown = CancellationToken::new();
    if std::env::args().nth(1).is_none() {
        return Ok(server.serve_stdio(StdioOptions::default(), shutdown).await?);
    }
    let options = HttpOptions::new(Config::new(None, &["http"]).section("http", None)?.extract()?);
    let options = match std::env::var_os("FIXTURE_AUTH") {
        Some(_) => options.authenticator(Spelled).metrics_token(Token::new("metrics", &[])),
        None => options.without_authentication(),
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    Console::standard().note(format!("Listening on http://{}", listener.local_addr()?));
    let interrupted = async {
        let _ = tokio::signal::ctrl_c().await;
        shutdown.cancel();
    };
    tokio::join!(
        interrupted,
        mcp_core::http::serve(listener, server.router(options, shutdown.clone()), shutdown.clone())
    );
    Ok(())
}
