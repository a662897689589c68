//! A real mail server, Mailpit, which must be on the PATH.

use serde_json::{Value, json};

use crate::{Process, World, eventually, http_client, restartable_port, text};

pub struct Mailpit {
    pub smtp_port: u16,
    url: String,
    _process: Process,
}

impl Mailpit {
    /// Has the world's mcpd send through it.
    pub async fn start(world: &mut World, flags: &str) -> Self {
        let mailpit = Self::start_on(restartable_port(), world, flags).await;
        world
            .set("MCPD_DECISIONPING__EMAIL__SMTP_URL", &format!("smtp://127.0.0.1:{}", mailpit.smtp_port))
            .set("MCPD_DECISIONPING__EMAIL__FROM", "DecisionPing <ping@example.com>");
        mailpit
    }

    pub async fn start_on(smtp_port: u16, world: &World, flags: &str) -> Self {
        let address = format!("127.0.0.1:{}", restartable_port());
        let line = format!(
            "-l {address} -s 127.0.0.1:{smtp_port} --enable-chaos --disable-version-check --smtp-disable-rdns \
             --database mailpit-{smtp_port}.db {flags}"
        );
        let process = Process::start(world.command("mailpit").args(line.split_whitespace()));
        let mailpit = Self { smtp_port, url: format!("http://{address}/api/v1"), _process: process };
        eventually("mailpit", async || {
            tokio::net::TcpStream::connect(("127.0.0.1", smtp_port)).await.ok()?;
            http_client().get(format!("{}/messages", mailpit.url)).send().await.ok()
        })
        .await;
        mailpit
    }

    /// Has it answer every recipient with `code`, or with none take them again.
    pub async fn refuse_recipients(&self, code: Option<u16>) {
        let chaos =
            json!({"Recipient": {"ErrorCode": code.unwrap_or(451), "Probability": code.map_or(0, |_| 100)}});
        http_client()
            .put(format!("{}/chaos", self.url))
            .json(&chaos)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
    }

    /// Oldest first, each with its `Subject`, `Text`, `HTML`, `To` and `Headers`.
    pub async fn messages(&self) -> Vec<Value> {
        let mut messages = Vec::new();
        for summary in self.get("messages?limit=1000").await["messages"].as_array().unwrap().iter().rev() {
            let mut message = self.get(&format!("message/{}", text(&summary["ID"]))).await;
            message["Headers"] = self.get(&format!("message/{}/headers", text(&summary["ID"]))).await;
            messages.push(message);
        }
        messages
    }

    /// Waits for one whose plain part has `phrase`.
    pub async fn message(&self, phrase: &str) -> Value {
        eventually(phrase, async || {
            self.messages().await.into_iter().find(|message| text(&message["Text"]).contains(phrase))
        })
        .await
    }

    async fn get(&self, path: &str) -> Value {
        http_client().get(format!("{}/{path}", self.url)).send().await.unwrap().json().await.unwrap()
    }
}
