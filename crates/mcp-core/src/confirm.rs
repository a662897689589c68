//! Asking the local user to confirm, in both protocol eras.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use crate::{lock, rpc};

const MAX_OPEN_QUESTIONS: usize = 256;
const QUESTION_KEY: &str = "confirm";

/// The local user's reply to [`Call::confirm`](crate::Call::confirm).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confirmation {
    Yes,
    No,
    /// The transport or the client cannot ask, or the user closed the question without a reply.
    NobodyToAsk,
}

/// Questions of one stdio connection that await a reply. Their ids are random and are taken out on use,
/// so a reply can be neither invented nor replayed.
#[derive(Default)]
pub(crate) struct OpenQuestions(Mutex<VecDeque<(String, Awaiting)>>);

enum Awaiting {
    Response(oneshot::Sender<Value>),
    RepeatedCall { fingerprint: String },
}

impl OpenQuestions {
    fn open(&self, awaiting: Awaiting) -> String {
        let id = Uuid::new_v4().to_string();
        let mut open = lock(&self.0);
        if open.len() == MAX_OPEN_QUESTIONS {
            open.pop_front();
        }
        open.push_back((id.clone(), awaiting));
        id
    }

    fn take(&self, id: &str) -> Option<Awaiting> {
        let mut open = lock(&self.0);
        let position = open.iter().position(|(open_id, _)| open_id == id)?;
        open.remove(position).map(|(_, awaiting)| awaiting)
    }

    /// Routes the client's JSON-RPC response to the call that asked.
    pub fn respond(&self, id: &str, result: Value) {
        if let Some(Awaiting::Response(reply)) = self.take(id) {
            let _ = reply.send(result);
        }
    }
}

pub(crate) struct Confirmer {
    pub questions: Arc<OpenQuestions>,
    pub era: Era,
}

pub(crate) enum Era {
    /// The server sends a request of its own.
    Handshake { output: mpsc::Sender<String> },
    /// The call ends with `input_required`, and comes again with `state` and `responses`.
    Stateless { state: Option<String>, responses: Value, end_call: mpsc::Sender<Value> },
}

impl Confirmer {
    pub async fn ask(&self, fingerprint: &str, question: &str) -> Confirmation {
        let params = json!({
            "message": question,
            "requestedSchema": {
                "type": "object",
                "properties": {"approve": {"type": "boolean", "title": "Approve"}},
                "required": ["approve"],
            },
        });
        match &self.era {
            Era::Handshake { output } => {
                let (reply, replied) = oneshot::channel();
                let id = self.questions.open(Awaiting::Response(reply));
                let _ = output.send(rpc::request(&id, "elicitation/create", params)).await;
                replied.await.map_or(Confirmation::NobodyToAsk, |result| read_reply(&result))
            }
            Era::Stateless { state, responses, end_call } => {
                let asked = state.as_deref().and_then(|state| self.questions.take(state));
                if let Some(Awaiting::RepeatedCall { fingerprint: asked }) = asked
                    && asked == fingerprint
                    && let Some(result) = responses.get(QUESTION_KEY)
                {
                    return read_reply(result);
                }
                let state = self.questions.open(Awaiting::RepeatedCall { fingerprint: fingerprint.into() });
                let _ = end_call.try_send(json!({
                    "resultType": "input_required",
                    "inputRequests": {QUESTION_KEY: {"method": "elicitation/create", "params": params}},
                    "requestState": state,
                }));
                std::future::pending().await
            }
        }
    }
}

fn read_reply(result: &Value) -> Confirmation {
    match result["action"].as_str() {
        Some("accept") if result["content"]["approve"] == true => Confirmation::Yes,
        Some("accept" | "decline") => Confirmation::No,
        _ => Confirmation::NobodyToAsk,
    }
}
