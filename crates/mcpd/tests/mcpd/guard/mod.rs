//! The proxy is tried before the official servers in `interop/guard.test.js`.

mod commands;
#[cfg(target_os = "linux")]
mod connect;
mod dialects;
mod hook;
mod protection;
mod proxy;
mod run;

use serde_json::{Value, json};
use testkit::{Process, World, eventually, text};

use self::dialects::{Host, Told};

const CONFIG: &str = ".config/mcpd/mcpd.yaml";
const HELD: &str = "terraform apply";

/// A user with a rule of each action, whose hook does not wait. `more` replaces keys of the section.
fn user(more: Value) -> World {
    let mut world = crate::world();
    for (variable, folder) in [("XDG_CONFIG_HOME", ".config"), ("MCPD_DATA_DIR", "data")] {
        let folder = world.path(folder).display().to_string();
        world.set(variable, &folder);
    }
    configure(&world, more);
    world
}

fn configure(world: &World, more: Value) {
    let mut guard = json!({"hook_wait_seconds": 0, "wait_seconds": 0, "rules": [
        {"command": "terraform apply *", "action": "ask"},
        {"command": "git push * --force *", "action": "deny", "reason": "Open a pull request."},
        {"command": "git status *", "action": "allow"},
        {"tool": "my-db__drop_*", "action": "deny"},
    ]});
    more.as_object().unwrap().iter().for_each(|(key, value)| guard[key] = value.clone());
    world.write(CONFIG, json!({"guard": guard}).to_string());
}

async fn start_hook(world: &World, host: Host, event: &Value) -> Process {
    let mut hook = world.start(&format!("guard hook {}", host.id()));
    hook.write(event.to_string()).await;
    drop(hook.child.stdin.take());
    hook
}

async fn hook(world: &World, host: Host, event: &Value) -> Told {
    host.reads(&start_hook(world, host, event).await.finish().await)
}

async fn shell(world: &World, host: Host, command: &str) -> Told {
    hook(world, host, &host.shell(command)).await
}

async fn inbox(world: &World) -> Vec<Value> {
    world.operate("inbox").await.as_array().unwrap().clone()
}

/// The only pending request, once there is one.
async fn pending(world: &World) -> Value {
    let mut requests =
        eventually("a request", async || Some(inbox(world).await).filter(|all| !all.is_empty())).await;
    assert_eq!(requests.len(), 1, "{requests:#?}");
    requests.remove(0)
}

async fn answer(world: &World, how: &str) -> Value {
    let request = pending(world).await;
    world.operate(&format!("answer {} {how}", text(&request["requestId"]))).await;
    request
}

fn decisions(world: &World) -> Value {
    world
        .read("data/guard/decisions.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect()
}
