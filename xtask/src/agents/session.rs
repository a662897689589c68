//! A running agent, whose model's part a scenario plays one tool call at a time.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use testkit::Process;
use tokio::process::Command;

use super::model::{Model, Turn};
use super::wire::Reply;

/// Generous, since an agent takes long to start on a busy machine.
const TURN_TIMEOUT: Duration = Duration::from_secs(180);

pub struct Session {
    model: Model,
    process: Process,
    turn: Turn,
}

impl Session {
    /// Starts the agent, and waits for its first request.
    pub async fn start(mut model: Model, agent: &mut Command) -> Result<Self> {
        let mut process = Process::start(agent);
        // Headless agents read their input to its end before they begin.
        drop(process.child.stdin.take());
        let turn = next_turn(&mut model, &mut process).await?;
        Ok(Self { model, process, turn })
    }

    /// The offered tool that has one of `names`, behind whatever prefix the agent gives it.
    pub fn offered(&self, names: &[&str]) -> Result<String> {
        let tools = &self.turn.tools;
        let has_name = |tool: &&String| names.iter().any(|name| tool.ends_with(&format!("_{name}")));
        let found = tools.iter().find(has_name).cloned();
        found.with_context(|| format!("none of {names:?} is among {tools:?}\n{}", self.process.stderr()))
    }

    /// Has the model call `tool`, and returns the result as the model reads it.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        let reply = std::mem::replace(&mut self.turn.reply, tokio::sync::oneshot::channel().0);
        reply
            .send(Reply::Call(tool.into(), arguments))
            .map_err(|_| anyhow!("the agent dropped its request"))?;
        self.turn = next_turn(&mut self.model, &mut self.process).await?;
        let result =
            self.turn.last_result.clone().with_context(|| format!("no result of {tool} came back"))?;
        println!("  {tool}: {:.200}", result.split_whitespace().collect::<Vec<_>>().join(" "));
        Ok(result)
    }

    pub fn conversation(&self) -> &str {
        &self.turn.conversation
    }

    /// Lets the model say that it is done, and waits for the agent to exit.
    pub async fn finish(self) -> Result<()> {
        drop(self.turn);
        let output = self.process.finish().await;
        ensure!(output.code == Some(0), "the agent failed: {output:#?}");
        Ok(())
    }
}

async fn next_turn(model: &mut Model, process: &mut Process) -> Result<Turn> {
    let fault = tokio::select! {
        turn = model.next_turn() => return Ok(turn),
        _ = process.child.wait() => "ended early",
        () = tokio::time::sleep(TURN_TIMEOUT) => "did not call the model in time",
    };
    bail!("the agent {fault}:\n{}", process.stderr())
}
