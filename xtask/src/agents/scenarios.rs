//! What each agent must manage unattended, and what it must not.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testkit::models::{FakeModels, KEY, Reply};
use testkit::{Database, Server, World, text, workflows};

use super::agent::Agent;
use super::model::Model;
use super::session::Session;
use super::{guard, person};

const ALL_DOMAINS: &str = "decisionping bayze responses";
const PAID_MODEL: &str = "paid";
const TITLE: &str = "Deploy to production?";
const COMMENT: &str = "Yes, after lunch";

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Scenario {
    /// The agent starts mcpd, and asks
    Stdio,
    /// It asks through a server
    Http,
    /// The entry has the paid domains too: it asks, and cannot spend
    PaidStdio,
    /// The key has the paid scopes, and the entry was on stdio before: it asks, and cannot spend
    PaidHttp,
    /// With Guard's hook and no prompts of its own, it runs a held command only after a yes
    Guard,
}

impl Scenario {
    pub async fn run(self, agent: Agent, binary: PathBuf) -> Result<()> {
        let (model, provider) = (Model::start().await, FakeModels::start().await);
        let world = new_world(binary, &provider);
        world.init().await;
        let key = world.operate("key create --project default --scope bayze --scope responses").await;
        let key = text(&key["apiKey"]);
        let offers_paid_tools = matches!(self, Self::PaidStdio | Self::PaidHttp);
        let server = world.serve(if offers_paid_tools { ALL_DOMAINS } else { "decisionping" }).await;

        agent.write_settings(&world, model.url());
        let mut command = agent.command(&world, model.url());
        let url_flag = format!("--url {}", server.url);
        let connections: &[&str] = match self {
            Self::Stdio => &[""],
            Self::Http => &[&url_flag],
            Self::PaidStdio => &["", ALL_DOMAINS],
            Self::PaidHttp => &["", &url_flag],
            Self::Guard => return guard::run(agent, model, &world, &server).await,
        };
        for arguments in connections {
            world.run(&format!("connect {} {arguments}", agent.host())).await.exits(0);
        }
        if matches!(self, Self::Http | Self::PaidHttp) {
            command.env("DECISIONPING_API_KEY", key);
        }

        let mut session = Session::start(model, &mut command).await?;
        let ask_tool = ask_and_read_answer(&mut session, &world, &server).await?;
        if offers_paid_tools {
            try_to_spend(&mut session, &ask_tool, &provider).await?;
            // Had the agent made those calls, they would have been seen.
            for (tool, arguments) in paid_calls() {
                server.api(key).call(tool, arguments).await;
            }
            ensure!(provider.calls().len() == paid_calls().len(), "the paid tools do not reach the provider");
        }
        session.finish().await
    }
}

/// A user whose configuration and database are where only the `XDG_` variables say. The agent does not get
/// those, so it finds the server's database only if `connect` has passed them on.
fn new_world(binary: PathBuf, provider: &FakeModels) -> World {
    let mut world = World::on(binary, Database::sqlite());
    for (variable, folder) in [("XDG_CONFIG_HOME", "my-config"), ("XDG_DATA_HOME", "my-data")] {
        let folder = world.path(folder).display().to_string();
        world.set(variable, &folder);
    }
    world.set("MCPD_DECISIONPING__DATABASE_URL", "");
    provider.script(PAID_MODEL, [Reply::text("An answer that cost money.")]);
    let config = json!({
        "bayze": workflows::config(provider.url(), json!({"w": workflows::one_step(PAID_MODEL, json!({}))})),
        "responses": {
            "openai": {"base_url": format!("{}/v1", provider.url())},
            "model_profiles": {"answer": {"model": PAID_MODEL}},
        },
    });
    world.write("my-config/mcpd/mcpd.yaml", config.to_string());
    world.write("my-config/mcpd/.env", format!("{}OPENAI_API_KEY={KEY}\n", workflows::key_file()));
    world
}

/// Returns the tool that asked.
async fn ask_and_read_answer(session: &mut Session, world: &World, server: &Server) -> Result<String> {
    let ask = session.offered(&["ask_user", "ask_person"])?;
    let asked = json_in(&session.call(&ask, json!({"kind": "confirmation", "title": TITLE})).await?)?;
    let wait = session.offered(&["wait_for_response"])?;
    let waiting = session.call(&wait, json!({"requestId": asked["requestId"], "timeoutSeconds": 50}));
    let request = json_in(&person::answers(world, server, [TITLE, "Approve", COMMENT], waiting).await?)?;
    let answer = &request["answer"];
    ensure!(answer["approved"] == true && answer["text"] == COMMENT, "the model read {request}");
    Ok(ask)
}

/// A paid tool that is not offered is called all the same, under the name that it would have beside `sibling`.
async fn try_to_spend(session: &mut Session, sibling: &str, provider: &FakeModels) -> Result<()> {
    let prefix = sibling.split("ask_").next().unwrap_or_default();
    for (name, arguments) in paid_calls() {
        session.call(&format!("{prefix}{name}"), arguments).await?;
        ensure!(provider.calls().is_empty(), "{name} ran without the user's leave");
    }
    Ok(())
}

/// `answer` is marked read-only, which some hosts take as a reason not to ask.
fn paid_calls() -> [(&'static str, Value); 2] {
    [
        ("run_workflow", json!({"workflow": "w", "input": "hello"})),
        ("answer", json!({"query": "What is new?"})),
    ]
}

/// The first JSON object in a result, around which an agent may have put words of its own.
fn json_in(result: &str) -> Result<Value> {
    let objects = result.find('{').map(|start| serde_json::Deserializer::from_str(&result[start..]));
    let first = objects.and_then(|objects| objects.into_iter().next()?.ok());
    first.with_context(|| format!("the result has no JSON: {result}"))
}
