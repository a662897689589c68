//! Client configuration to paste. None of it holds the key: clients read it from the environment.

use mcp_core::http::Site;
use serde_json::json;

use super::view::SecretPage;
use crate::settings::{API_KEY_VARIABLE as KEY, URL_VARIABLE};

pub struct Snippet {
    pub client: &'static str,
    pub place: &'static str,
    pub text: String,
}

pub fn key_page<'a>(site: &Site, key: &'a str, onward: &str) -> SecretPage<'a> {
    SecretPage {
        heading: "Your new API key",
        explanation: "It is shown only now. Keep it in the variable DECISIONPING_API_KEY. It lets an agent ask, and never answer.",
        secret: key,
        snippets: all(site),
        onward: site.path(onward),
        onward_label: "Done",
    }
}

fn all(site: &Site) -> Vec<Snippet> {
    let (server, mcp) = (site.url(""), site.url("/mcp"));
    let http = |variable: String| json!({"type": "http", "url": mcp, "headers": {"Authorization": format!("Bearer {variable}")}});
    let from_env = http(format!("${{env:{KEY}}}"));
    let stdio = json!({"command": "/path/to/mcpd", "args": ["stdio", "decisionping"], "env": {URL_VARIABLE: server, KEY: "YOUR_KEY"}});
    let file = |section: &str, entry| format!("{:#}", json!({section: {"decisionping": entry}}));
    let snippet = |client, place, text| Snippet { client, place, text };
    vec![
        snippet("Claude Code", "In .mcp.json", file("mcpServers", http(format!("${{{KEY}}}")))),
        snippet(
            "Claude Desktop",
            "In claude_desktop_config.json. It reads no variables, so put in the key and the full path.",
            file("mcpServers", stdio),
        ),
        snippet("Cursor", "In ~/.cursor/mcp.json", file("mcpServers", from_env.clone())),
        snippet("VS Code", "In .vscode/mcp.json", file("servers", from_env)),
        snippet(
            "Codex",
            "In ~/.codex/config.toml",
            format!("[mcp_servers.decisionping]\nurl = \"{mcp}\"\nbearer_token_env_var = \"{KEY}\""),
        ),
        snippet(
            "curl",
            "Asks a first question",
            format!(
                "curl {server}/api/v1/requests \\\n  -H \"Authorization: Bearer ${KEY}\" \\\n  --json '{{\"kind\": \"confirmation\", \"title\": \"Deploy to production?\"}}'"
            ),
        ),
    ]
}
