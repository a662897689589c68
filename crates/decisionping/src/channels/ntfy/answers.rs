//! Reading the topics to which buttons post.
//!
//! Every connection starts with all that the server has kept, so a press counts though mcpd was down. Reading a
//! token again changes nothing.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::{pending, try_join_all};
use mcp_core::CancellationToken;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{Ntfy, response, token, unreachable};
use crate::channels::{Conversation, Listener};
use crate::delivery::DeliveryError;
use crate::http;
use crate::model::Problem;
use crate::model::text::excerpt;
use crate::words::phrase;

/// Keeps the URL under 8 KB.
const TOPICS_ON_A_CONNECTION: usize = 100;
/// The server speaks every 45 s.
const LONGEST_SILENCE: Duration = Duration::from_secs(100);
const LOOK_FOR_NEW_TOPICS: Duration = Duration::from_secs(1);
const MAX_LINE_BYTES: usize = 1 << 20;

#[async_trait]
impl Listener for Ntfy {
    async fn listen(
        &self,
        conversation: &Conversation,
        stop: &CancellationToken,
    ) -> Result<(), DeliveryError> {
        let listening = async {
            loop {
                let topics = conversation.addresses().await.map_err(unavailable)?;
                let reading = async {
                    if topics.is_empty() {
                        conversation.report(None).await;
                    }
                    try_join_all(
                        topics.chunks(TOPICS_ON_A_CONNECTION).map(|some| self.read(some, conversation)),
                    )
                    .await?;
                    pending::<Result<Infallible, DeliveryError>>().await
                };
                let change = async {
                    while conversation.addresses().await.ok().is_none_or(|now| now == topics) {
                        sleep(LOOK_FOR_NEW_TOPICS).await;
                    }
                };
                tokio::select! {
                    Err(failure) = reading => return Err(failure),
                    () = change => {}
                }
            }
        };
        stop.run_until_cancelled(listening).await.unwrap_or(Ok(()))
    }
}

impl Ntfy {
    async fn read(
        &self,
        topics: &[String],
        conversation: &Conversation,
    ) -> Result<Infallible, DeliveryError> {
        let owners: HashMap<_, _> = topics.iter().map(|topic| (token::answer_topic(topic), topic)).collect();
        let path =
            format!("{}/json?since=all", owners.keys().map(String::as_str).collect::<Vec<_>>().join(","));
        let silent = |_| DeliveryError::transient(phrase!("delivery-no-answer"));
        let mut stream =
            timeout(LONGEST_SILENCE, response(self.request(Method::GET, &path)?)).await.map_err(silent)??;
        let mut unread = Vec::new();
        loop {
            let chunk = timeout(LONGEST_SILENCE, stream.chunk()).await.map_err(silent)?;
            let chunk = chunk
                .map_err(|error| unreachable(http::describe(error)))?
                .filter(|_| unread.len() < MAX_LINE_BYTES);
            unread.extend(chunk.ok_or_else(|| unreachable("the connection ended".into()))?);
            let whole_lines = unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            let lines: Vec<u8> = unread.drain(..whole_lines).collect();
            for line in lines.split(|byte| *byte == b'\n') {
                let event: Value = serde_json::from_slice(line).unwrap_or_default();
                match (event["event"].as_str(), event["topic"].as_str().and_then(|topic| owners.get(topic))) {
                    (Some("open"), _) => drop(conversation.report(None).await),
                    (Some("message"), Some(topic)) => {
                        self.take(topic, event["message"].as_str().unwrap_or_default().trim(), conversation)
                            .await?
                    }
                    _ => {}
                }
            }
        }
    }

    async fn take(&self, topic: &str, token: &str, conversation: &Conversation) -> Result<(), DeliveryError> {
        let Some(button) = token::verify(topic, token) else { return Ok(()) };
        if let Some(refusal) = conversation.press_once(topic, token, button).await.map_err(unavailable)? {
            // A courtesy, so its failure is not that of listening.
            let _ = self
                .publish(json!({"topic": topic, "title": "DecisionPing", "message": excerpt(&refusal, 1000)}))
                .await;
        }
        Ok(())
    }
}

fn unavailable(problem: Problem) -> DeliveryError {
    DeliveryError::transient(problem.phrase)
}
