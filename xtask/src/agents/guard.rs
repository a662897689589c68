//! With its own prompts off, an agent runs a held command only after a yes.

use anyhow::{Result, ensure};
use serde_json::json;
use testkit::{Server, World};

use super::agent::Agent;
use super::model::Model;
use super::person;
use super::session::Session;

pub async fn run(agent: Agent, model: Model, world: &World, server: &Server) -> Result<()> {
    let configure = |wait: u32| {
        let rules = json!([{"command": "touch held-*", "action": "ask"}]);
        world.write("guard.yaml", json!({"guard": {"rules": rules, "hook_wait_seconds": wait}}).to_string());
    };
    configure(120);
    world.run(&format!("connect {} --guard --config guard.yaml", agent.host())).await.exits(0);
    let mut command = agent.command(world, model.url());
    agent.turn_prompts_off(&mut command);
    let mut session = Session::start(model, &mut command).await?;
    let mut touch = async |file: &str| {
        let (tool, arguments) = agent.shell_call(&format!("true && touch {file}"));
        session.call(tool, arguments).await?;
        anyhow::Ok((world.path("project").join(file).exists(), session.conversation().to_owned()))
    };

    ensure!(touch("free").await?.0, "a command that no rule names did not run");
    for (file, button) in [("held-approved", "Approve"), ("held-rejected", "Reject")] {
        let title = format!("Run: true && touch {file}");
        let comment = format!("My reasons to {button} it");
        let (has_run, conversation) =
            person::answers(world, server, [&title, button, &comment], touch(file)).await?;
        ensure!(has_run == (button == "Approve"), "{file}: it ran: {has_run}");
        ensure!(conversation.contains(&comment), "the comment did not reach the model");
    }
    configure(1);
    let (has_run, conversation) = touch("held-unanswered").await?;
    ensure!(
        !has_run && conversation.contains("Repeat exactly the same call"),
        "unanswered: it ran: {has_run}"
    );
    session.finish().await
}
