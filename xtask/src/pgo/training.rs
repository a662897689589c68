//! Ordinary work for an instrumented binary. Code that it never runs is built for size, so it covers every domain,
//! transport, database and wire format.

use std::path::Path;

use anyhow::Result;
use futures::{StreamExt, stream};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::models::{FakeModels, KEY, Reply};
use testkit::telegram::FakeBot;
use testkit::workflows::{KINDS, config, one_of_each_kind, one_step, panel, patched, seat, workflow};
use testkit::{Api, Database, Process, World, restartable_port, text};

use crate::host::{greeting, hook_event};
use crate::nginx;
use crate::shell::root;

const ROUNDS: usize = 600;
const AT_ONCE: usize = 24;
const STARTS: usize = 10;
const TOKEN: &str = "a-token-for-the-training";

/// Each process adds to the files in `counts` as it exits, so none may be killed.
pub async fn run(binary: &Path, counts: &Path, postgres: &Path) -> Result<()> {
    let models = FakeModels::start().await;
    models.script("m", [Reply::text("The build is green, and the change is safe to ship.")]);
    for database in [Database::sqlite(), Database::postgres(postgres)] {
        let mut world = World::on(binary, database);
        world.set("LLVM_PROFILE_FILE", &counts.join("%m.profraw").to_string_lossy());
        world.set("MCPD_LOG", "").set("MCPD_HTTP__CALLS_PER_SECOND", "0");
        world.set("FAKE_KEY", KEY).set("OPENAI_API_KEY", KEY);
        let (_front, secure_url) = behind_tls(&mut world, models.url()).await;
        world.write("mcpd.yaml", settings(models.url(), &secure_url).to_string());
        world.init().await;
        over_http(&mut world).await;
        over_stdio(&world).await;
        guard(&world).await;
        models.forget_calls();
    }
    Ok(())
}

/// Vendors speak HTTPS, mostly by HTTP/2. Gives the address at which `upstream` now does.
async fn behind_tls(world: &mut World, upstream: &str) -> (Process, String) {
    let certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=models \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    Process::start(world.command("openssl").args(certify.split_whitespace())).finish().await.exits(0);
    let (port, certificate) = (restartable_port(), world.path("cert.pem"));
    world.set("SSL_CERT_FILE", &certificate.to_string_lossy()).set("NO_PROXY", "127.0.0.1");
    let site = format!(
        "server {{ listen 127.0.0.1:{port} ssl http2; ssl_certificate cert.pem; ssl_certificate_key key.pem;
         ssl_protocols TLSv1.3; location / {{ proxy_pass {upstream}; proxy_buffering off; }} }}"
    );
    (nginx::start(world, &mut world.command("nginx"), port, &site).await, format!("https://127.0.0.1:{port}"))
}

fn settings(models: &str, secure_models: &str) -> Value {
    let budget = json!({"max_cost_usd": 1000});
    let mixture = workflow("moa", panel(&["m"; 3]), json!({"aggregate": seat("m"), "limits": budget}));
    let vote = workflow("vote", panel(&["m"; 3]), json!({}));
    let workflows = json!({"one": one_step("m", budget), "mixture": mixture, "vote": vote});
    let bayze = patched(one_of_each_kind(secure_models, json!({})), config(models, workflows));
    json!({
        "bayze": patched(bayze, json!({"runtime": {"max_concurrency": 256}})),
        "responses": {"openai": {"base_url": format!("{secure_models}/v1")}, "model_profiles": {"answer": {"model": "m"}}},
    })
}

async fn over_http(world: &mut World) {
    let bot = FakeBot::telegram(world).await;
    let key = world.operate("key create --project default --scope bayze --scope responses").await;
    let server = world.serve("decisionping bayze responses --config mcpd.yaml").await;
    let (api, mut owner) = (server.api(text(&key["apiKey"])), server.owner().await);
    stream::iter(0..ROUNDS).for_each_concurrent(AT_ONCE, |number| questions(&api, number)).await;
    stream::iter(0..ROUNDS).for_each_concurrent(AT_ONCE, |number| workflows(&api, number)).await;

    bot.link(world, 2, 2, "").await;
    for _ in 0..ROUNDS / 30 {
        let id = api.ask("Restart the workers?", json!({"kind": "confirmation"})).await;
        let waiting = api.park(&id).await;
        owner.get("/inbox").await;
        owner.answer(&id, &[("decision", "approve")]).await;
        waiting.await;
        owner.get("/history").await;
        api.call("notify", json!({"title": "The workers are back."})).await;
    }
    server.stop().await;
}

async fn questions(api: &Api, number: usize) {
    let choices = json!([{"id": "eu", "label": "Europe"}, {"id": "us", "label": "America"}]);
    for question in [
        json!({"kind": "confirmation", "message": "The tests pass, and **two** tables change."}),
        json!({"kind": "choice", "choices": choices}),
        json!({"kind": "text", "message": "Какой регион?"}),
    ] {
        let id = api.ask(&format!("Release {number}?"), question).await;
        for _ in 0..3 {
            api.request_now(&id).await;
        }
        if number.is_multiple_of(4) {
            let cancel = json!({"name": "cancel_request", "arguments": {"requestId": id}});
            let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": cancel});
            Api::messages(api.message(&message)).await;
        }
    }
}

async fn workflows(api: &Api, number: usize) {
    let input = format!("Is change {number} safe to ship?");
    let (kind, streams) = (KINDS[number % KINDS.len()], number.is_multiple_of(3));
    for (model, streams) in [("one", false), ("mixture", false), ("one", streams), (kind, streams)] {
        let chat =
            json!({"model": model, "stream": streams, "messages": [{"role": "user", "content": input}]});
        let (status, reply) = Api::send(api.request(Method::POST, "/v1/chat/completions").json(&chat)).await;
        assert_eq!(status, 200, "{reply}");
    }
    assert_eq!(api.post("/v1/responses", json!({"model": kind, "input": input})).await.0, 200);
    assert_eq!(
        api.call("run_workflow", json!({"workflow": "vote", "input": input})).await["status"],
        "succeeded"
    );
    api.call("answer", json!({"query": input})).await;
}

async fn over_stdio(world: &World) {
    for _ in 0..STARTS {
        let example = format!("bayze --config '{}'", root().join("examples/bayze/mock.yaml").display());
        for (domain, tool, arguments) in [
            (
                "decisionping --config mcpd.yaml",
                "ask_user",
                json!({"kind": "text", "title": "Which branch?"}),
            ),
            ("bayze --config mcpd.yaml", "run_workflow", json!({"workflow": "mixture", "input": "Ship it?"})),
            (&example, "run_workflow", json!({"workflow": "review_loop", "input": "Ship it?"})),
            ("responses --config mcpd.yaml", "answer", json!({"query": "What is new in Rust?"})),
        ] {
            let mut client = world.stdio(domain);
            client.request("initialize", greeting()).await;
            client.request("tools/list", json!({})).await;
            for _ in 0..10 {
                client.call(tool, arguments.clone()).await;
            }
            client.close().await;
        }
    }
}

/// Its proxy stands before another mcpd.
async fn guard(world: &World) {
    let starter = world.run("guard init --print").await.exits(0).stdout;
    world.write("hook.yaml", format!("{starter}    - {{ command: '{{ls,cargo}} *', action: allow }}\n"));
    for command in ["ls -l src | wc -l", "cargo test && git status", "echo \"$(date)\" > log"].repeat(STARTS)
    {
        let event = hook_event(command);
        world.run_with_input("guard hook claude-code --config hook.yaml", &event.to_string()).await.exits(0);
    }

    let world = world.with("MCPD_TOKEN", TOKEN);
    let upstream = world.serve("bayze --config mcpd.yaml").await;
    let mock = root().join("examples/bayze/mock.yaml");
    let servers = json!({
        "near": {"command": world.binary(), "args": ["stdio", "bayze", "--config", mock]},
        "far": {"url": format!("{}/mcp", upstream.url), "headers": {"Authorization": "Bearer ${MCPD_TOKEN}"}},
    });
    let rules = json!([{"tool": "*__list_workflows", "action": "allow"}]);
    world.write("proxy.yaml", json!({"guard": {"servers": servers, "rules": rules}}).to_string());
    let proxy = world.serve("guard --config proxy.yaml").await;
    let api = proxy.api(TOKEN);
    let call = async |tool| drop(api.call(tool, json!({})).await);
    stream::iter(["near__list_workflows", "far__list_workflows"].repeat(ROUNDS))
        .for_each_concurrent(AT_ONCE, call)
        .await;
    proxy.stop().await;
    upstream.stop().await;
}
