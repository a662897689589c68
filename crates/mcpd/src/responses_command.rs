//! `mcpd responses`, and `mcpd stdio responses`, which is the same with `--stdio`.

use anyhow::Context;
use mcp_core::CancellationToken;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};
use responses::cli::{Cli, Next, Responses};

use crate::logging::{self, Debugging};
use crate::mounted::Mounted;

pub async fn run(
    cli: Cli,
    config: Config,
    console: &Console,
    stop: CancellationToken,
) -> anyhow::Result<Exit> {
    let config = config.for_domain(responses::NAME);
    let (mut loaded, approvers) = (cli.load(&config)?, crate::domains::default_approvers());
    let runs = responses::Runs::load(&config, approvers.clone())?;
    loaded.runs = Some(runs.clone());
    let debugging = loaded.debugging().map(|copy| {
        let open = |path: std::path::PathBuf| {
            let file = mcp_core::config::private_file().append(true).create(true).open(&path);
            file.with_context(|| format!("cannot open the debug file {}", path.display()))
        };
        copy.map(open).transpose().map(Debugging)
    });
    logging::start(false, debugging.transpose()?)?;
    let exit = match cli.run(loaded, console, &stop).await {
        Next::Exit(exit) => Ok(exit),
        Next::ServeStdio(settings) => {
            let mounted = Mounted::default().with(&Responses, Responses::open_with(*settings, runs, config));
            crate::stdio::serve(mounted, stop).await
        }
    };
    if let Some(approvers) = approvers {
        approvers.close().await;
    }
    exit
}

/// openai-responses-mcp goes on without a `--config` file that does not exist.
pub fn without_missing_file(config: Config, console: &Console) -> Config {
    let Some(missing) = config.named_file().filter(|file| !file.exists()) else { return config };
    console.note(format!("warning: there is no file {}; going on without it", missing.display()));
    config.with_file(None)
}
