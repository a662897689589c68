//! `trust`.

use std::sync::Arc;

use mcp_core::console::Exit;
use serde_json::json;

use super::Context;
use crate::proxy::list_tools;
use crate::proxy::pins::Pins;

pub(super) async fn run(name: &str, context: &Context<'_>) -> Result<Exit, String> {
    let settings = context.settings()?;
    let servers = settings.servers().map_err(|error| error.to_string())?;
    let Some(server) = servers.iter().find(|server| server.name == name) else {
        let names: Vec<_> = servers.iter().map(|server| server.name.as_str()).collect();
        return Err(format!("{name} is not among guard.servers: [{}]", names.join(", ")));
    };
    let pins = Arc::new(Pins::new(&crate::log::folder().map_err(|error| error.to_string())?, name));
    let trust = || pins.trust().map_err(|error| format!("cannot save the pins: {error}"));
    // What a proxy has seen is what the person was shown, so the server is asked only if there is none.
    let mut trusted = trust()?;
    if trusted.is_empty() {
        let tools =
            context.stop.run_until_cancelled(list_tools(server, &settings)).await.ok_or("interrupted")??;
        pins.observe(Arc::new(tools)).await;
        trusted = trust()?;
    }
    if context.json {
        context.console.print_json(
            &json!({"server": name, "trusted": trusted.iter().map(|(tool, _)| tool).collect::<Vec<_>>()}),
        );
    } else if trusted.is_empty() {
        context.console.print(format!("No tool of {name} has changed."));
    } else {
        trusted.iter().for_each(|(tool, diff)| {
            context.console.print(format!("Trusted the change to {tool}:\n{}", diff.trim_end()))
        });
    }
    Ok(Exit::SUCCESS)
}
