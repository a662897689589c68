//! A person with a phone.

use anyhow::{Result, ensure};
use testkit::{OWNER, PASSWORD, Process, Server, World};

use crate::shell::root;

/// Answers the request with this title in Chromium, by that button and with that comment, while `agent` waits.
pub async fn answers<T>(
    world: &World,
    server: &Server,
    [title, button, comment]: [&str; 3],
    agent: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut browser = world.command("node");
    browser.arg(root().join("interop/answer-in-browser.js"));
    browser.args([&server.url, OWNER, PASSWORD, title, button, comment]);
    browser.envs(std::env::var_os("CHROMIUM").map(|program| ("CHROMIUM", program)));
    let person = Process::start(&mut browser);
    let outcome = agent.await;
    let person = person.finish().await;
    ensure!(person.code == Some(0), "the person could not answer: {}", person.stderr);
    outcome
}
