//! Registering with the MCP clients on this machine.

use std::path::{Path, PathBuf};

use agent_hosts::{Entry, Error, Host, Program, Settings};

pub const SERVER_NAME: &str = "bayze-mcp";

/// The desktop apps whose settings file exists, with that file.
pub fn installed() -> Vec<(Host, PathBuf)> {
    let with_file = |host: Host| Some((host, host.servers_file().filter(|file| file.is_file())?));
    [Host::Cursor, Host::ClaudeDesktop, Host::VsCode].into_iter().filter_map(with_file).collect()
}

/// How a client starts this program on `config`.
pub fn program(config: &Path) -> Result<Program, Error> {
    let mut program = Program::current(["mcp"], Some(config))?;
    let name = Path::new(&program.command).file_stem();
    if !name.is_some_and(|name| name == crate::NAME || name == SERVER_NAME) {
        program.args.insert(0, crate::NAME.into());
    }
    Ok(program)
}

/// Returns whether the client's file changed, and so has a `.bak` beside it.
pub fn register(host: Host, program: &Program) -> Result<bool, Error> {
    let mut settings = Settings::of(host);
    settings.add(&Entry::new(SERVER_NAME, program.clone()))?;
    Ok(!settings.save("bak")?.is_empty())
}
