//! An MCP bundle, which a desktop app installs with a double click. It serves DecisionPing on stdio.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::files::{self, File};
use super::{Build, PACKAGE, Platform, VERSION};

pub fn pack(build: &Build) -> Result<PathBuf> {
    let (Platform { os, cpu }, binary) = (build.platform, build.binary_in("server"));
    let manifest = json!({
        "manifest_version": "0.3",
        "name": PACKAGE,
        "display_name": "DecisionPing",
        "version": VERSION,
        "description": "Lets the model ask you in a chat, by e-mail or by push, and go on with your answer.",
        "long_description": "Run `mcpd decisionping setup` once, to link Telegram or ntfy. The bundle uses the same \
            database and the same mcpd.yaml as that command.",
        "author": {"name": "The mcpd project"},
        "license": "MIT",
        "server": {
            "type": "binary",
            "entry_point": binary.path,
            "mcp_config": {
                "command": format!("${{__dirname}}/{}", binary.path),
                "args": ["stdio", "decisionping"],
                "env": {"DECISIONPING_TELEGRAM_TOKEN": "${user_config.telegram_token}"},
            },
        },
        "user_config": {
            "telegram_token": {
                "type": "string",
                "title": "Telegram bot token",
                "description": "From @BotFather. Leave it empty for ntfy or e-mail, or if it is in mcpd's .env.",
                "sensitive": true,
                "default": "",
            },
        },
        "tools_generated": true,
        "compatibility": {"platforms": [os]},
    });
    let mut contents = vec![File::json("manifest.json", &manifest), binary];
    contents.extend(File::copies("LICENSE", "LICENSE")?);
    files::zip(build.out.join(format!("{PACKAGE}-{VERSION}-{os}-{cpu}.mcpb")), &contents)
}
