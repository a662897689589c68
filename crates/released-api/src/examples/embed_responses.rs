//! One cited answer, with no MCP at all. The argument is the question.

use anyhow::Context;
use mcp_core::Progress;
use mcp_core::config::Config;
use mcp_core::console::Console;
use responses::{Answerer, Depth, Query, Settings};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let question = std::env::args().nth(1).context("give a question")?;
    let answerer = Answerer::new(Settings::load(&Config::new(None, &[responses::NAME]))?.settings);
    let answer = answerer.answer(Depth::Quick, Query::new(question), None, &Progress::default()).await?;
    Console::standard().print(answer.answer);
    Ok(())
}
