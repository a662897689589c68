//! A real ntfy server, which must be on the PATH, and what a phone does with it.

use serde_json::Value;

use crate::{Process, World, eventually, http_client, restartable_port, text};

pub struct Ntfy {
    pub url: String,
    _process: Process,
}

impl Ntfy {
    /// Has the world's mcpd send through it.
    pub async fn start(world: &mut World, flags: &str) -> Self {
        let address = format!("127.0.0.1:{}", restartable_port());
        world.write("ntfy.yml", "");
        let line = format!(
            "serve --config ntfy.yml --listen-http {address} --visitor-request-limit-exempt-hosts 127.0.0.1 {flags}"
        );
        let ntfy = Self {
            url: format!("http://{address}"),
            _process: Process::start(world.command("ntfy").args(line.split_whitespace())),
        };
        eventually("ntfy", async || http_client().get(format!("{}/v1/health", ntfy.url)).send().await.ok())
            .await;
        world.set("MCPD_DECISIONPING__NTFY__URL", &ntfy.url);
        ntfy
    }

    /// All that has been published to `topic`, oldest first.
    pub async fn notifications(&self, topic: &str) -> Vec<Value> {
        let lines = http_client()
            .get(format!("{}/{topic}/json?poll=1", self.url))
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Waits for one whose title or text has `phrase`.
    pub async fn notification(&self, topic: &str, phrase: &str) -> Value {
        let has_it = |one: &Value| {
            [&one["title"], &one["message"]]
                .iter()
                .any(|part| part.as_str().is_some_and(|part| part.contains(phrase)))
        };
        eventually(phrase, async || self.notifications(topic).await.into_iter().find(has_it)).await
    }

    /// The address and the body that a button posts.
    pub fn button<'n>(notification: &'n Value, label: &str) -> (&'n str, &'n str) {
        let actions = notification["actions"].as_array().into_iter().flatten();
        let action = actions
            .clone()
            .find(|action| action["label"] == label)
            .unwrap_or_else(|| panic!("no {label} in {notification}"));
        (text(&action["url"]), text(&action["body"]))
    }

    pub async fn press((url, body): (&str, &str)) {
        http_client().post(url).body(body.to_owned()).send().await.unwrap().error_for_status().unwrap();
    }
}
