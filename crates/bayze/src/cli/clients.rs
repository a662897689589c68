//! Registering with the MCP clients on this machine.

use std::path::{Path, PathBuf};
use std::{fs, io};

use mcp_core::config::read_text;
use serde_json::{Value, json};

use crate::settings::default_dir;

pub const SERVER_NAME: &str = "bayze-mcp";

pub struct McpClient {
    pub name: &'static str,
    pub file: PathBuf,
    section: &'static str,
}

/// The clients whose settings file exists.
pub fn installed() -> Vec<McpClient> {
    let (home, beside) =
        (std::env::home_dir().unwrap_or_default(), |path| default_dir().with_file_name(path));
    let known = [
        McpClient { name: "Cursor", file: home.join(".cursor/mcp.json"), section: "mcpServers" },
        McpClient {
            name: "Claude Desktop",
            file: beside("Claude/claude_desktop_config.json"),
            section: "mcpServers",
        },
        McpClient { name: "VS Code", file: beside("Code/User/mcp.json"), section: "servers" },
    ];
    known.into_iter().filter(|client| client.file.is_file()).collect()
}

/// How a client starts this program on `config`. Desktop apps do not have the shell's PATH.
pub fn entry(config: &Path) -> io::Result<Value> {
    let program = std::env::current_exe()?;
    let is_named_bayze = program.file_stem().is_some_and(|name| name == crate::NAME || name == SERVER_NAME);
    let arguments = [crate::NAME, "mcp", "--config", &config.to_string_lossy()];
    Ok(json!({"command": program.to_string_lossy(), "args": arguments[usize::from(is_named_bayze)..]}))
}

impl McpClient {
    pub fn register(&self, entry: &Value) -> io::Result<()> {
        let (text, unfit) = (read_text(&self.file)?, || io::Error::other("it is not a plain JSON object"));
        let mut settings = if text.trim().is_empty() {
            json!({})
        } else {
            serde_json::from_str(&text).map_err(|_| unfit())?
        };
        let servers = settings.as_object_mut().ok_or_else(unfit)?.entry(self.section).or_insert(json!({}));
        servers.as_object_mut().ok_or_else(unfit)?.insert(SERVER_NAME.into(), entry.clone());
        fs::copy(&self.file, self.file.with_added_extension("bak"))?;
        fs::write(&self.file, format!("{settings:#}\n"))
    }
}
