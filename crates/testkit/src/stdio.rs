//! An MCP client on a child process's pipes, in either framing.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStdout;

use crate::mcp::stateless_meta;
use crate::{Output, PATIENCE, Process, outcome};

pub struct StdioClient {
    pub process: Process,
    /// Use `Content-Length` frames, and expect them back.
    pub framed: bool,
    /// Speak protocol 2026-07-28, declaring these capabilities.
    pub stateless: Option<Value>,
    /// What arrived before the replies that were waited for.
    pub notifications: Vec<Value>,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

impl StdioClient {
    pub fn new(mut process: Process) -> Self {
        let output = BufReader::new(process.child.stdout.take().unwrap());
        Self { process, framed: false, stateless: None, notifications: Vec::new(), output, last_id: 0 }
    }

    pub async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.process
            .write(if self.framed {
                format!("Content-Length: {}\r\n\r\n{body}", body.len())
            } else {
                body + "\n"
            })
            .await;
    }

    /// Sends a request without waiting, and returns its id.
    pub async fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        for (key, value) in
            self.stateless.clone().map(stateless_meta).iter().flat_map(|meta| meta.as_object().unwrap())
        {
            params["_meta"][key] = value.clone();
        }
        self.send(json!({"id": self.last_id, "method": method, "params": params})).await;
        self.last_id
    }

    /// The next message; none once the output has ended.
    pub async fn receive(&mut self) -> Option<Value> {
        let reading = async {
            let mut line = String::new();
            if self.output.read_line(&mut line).await.unwrap() == 0 {
                return None;
            }
            let length =
                line.strip_prefix("Content-Length: ").map(|length| length.trim().parse::<usize>().unwrap());
            assert_eq!(length.is_some(), self.framed, "the reply is in the other framing: {line}");
            let Some(length) = length else { return Some(serde_json::from_str(&line).unwrap()) };
            let mut body = vec![0; length + 2];
            self.output.read_exact(&mut body).await.unwrap();
            Some(serde_json::from_slice(&body).unwrap())
        };
        tokio::time::timeout(PATIENCE, reading).await.expect("no message came")
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params).await;
        loop {
            let message = self
                .receive()
                .await
                .unwrap_or_else(|| panic!("the server ended:\n{}", self.process.stderr()));
            if message["id"] == id {
                return message;
            }
            self.notifications.push(message);
        }
    }

    pub async fn try_call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        outcome(
            &self
                .request(
                    "tools/call",
                    json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": "p"}}),
                )
                .await,
        )
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments).await.unwrap()
    }

    pub async fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({"name": tool, "arguments": arguments})).await
    }

    pub async fn cancel(&mut self, id: u64) {
        self.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}})).await;
    }

    pub fn progress(&self) -> Vec<&str> {
        self.notifications.iter().filter_map(|message| message["params"]["message"].as_str()).collect()
    }

    /// Closes stdin, and returns what was still said. The process must exit with 0.
    pub async fn close(mut self) -> (Vec<Value>, Output) {
        drop(self.process.child.stdin.take());
        let mut rest = Vec::new();
        while let Some(message) = self.receive().await {
            rest.push(message);
        }
        (rest, self.process.finish().await.exits(0))
    }
}
