//! A tool of your own, served on stdio.

use mcp_core::{Call, CancellationToken, Domain, Effect, Server, StdioOptions, Tool, ToolError};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Text {
    /// The text to count the words of.
    #[schemars(length(max = 10_000))]
    text: String,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Count {
    words: usize,
}

struct CountWords;

impl Tool for CountWords {
    const NAME: &str = "count_words";
    const TITLE: &str = "Count words";
    const DESCRIPTION: &str = "Counts the words in a text.";
    const EFFECT: Effect = Effect::READ_ONLY;
    type Arguments = Text;
    type Output = Count;

    async fn call(&self, input: Text, _: Call) -> Result<Count, ToolError> {
        Ok(Count { words: input.text.split_whitespace().count() })
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let server = Server::new("word-counter", "1.0.0", [Domain::new("text").tool(CountWords)])?;
    Ok(server.serve_stdio(StdioOptions::default(), CancellationToken::new()).await?)
}
