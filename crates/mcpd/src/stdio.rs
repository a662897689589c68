//! `mcpd stdio`.

use mcp_core::config::Config;
use mcp_core::console::Exit;
use mcp_core::{CancellationToken, StdioOptions};

use crate::domains::DomainName;
use crate::mounted::{self, Mounted};

pub async fn run(named: &[DomainName], config: Config, stop: CancellationToken) -> anyhow::Result<Exit> {
    let mounted = Mounted::open(named, mounted::host(&DomainName::config(named, config), None)).await?;
    serve(mounted, stop).await
}

pub async fn serve(mut mounted: Mounted, stop: CancellationToken) -> anyhow::Result<Exit> {
    if mounted.can_reload() {
        mounted.listen_for_hangups()?;
    }
    let server = mounted.server()?;
    let mut options = StdioOptions::default();
    options.always_reply_in_lines = std::env::var_os("MCP_LINE_MODE").is_some_and(|mode| mode == "1");
    mounted.run_beside(server.serve_stdio(options, stop)).await?;
    Ok(Exit::SUCCESS)
}
