//! The policy as a resource, and prompts that hosts offer as slash commands.

use std::sync::Arc;

use mcp_core::{Answer, Call, Caller, List, Params, Reply, Source, async_trait, prompt_argument};
use serde_json::{Value, json};

use crate::{Answerer, policy};

const POLICY: &str = "responses://policy";
const MEDIA_TYPE: &str = "text/markdown";

struct Prompt {
    name: &'static str,
    description: &'static str,
    argument: &'static str,
    text: &'static str,
}

const PROMPTS: [Prompt; 2] = [
    Prompt {
        name: "research",
        description: "Research a question on the web, with sources",
        argument: "question",
        text: "Research the question below with the tool answer_detailed. Put it as one complete question, and follow up \
            with previous_response_id only for a gap that matters. Tell me the answer first, then its sources with their \
            dates, then what is disputed or unknown.",
    },
    Prompt {
        name: "check_claim",
        description: "Check a claim against sources on the web",
        argument: "claim",
        text: "Check the claim below with the tool answer, asking for the best evidence both for it and against it. Tell \
            me whether it is true, false, partly true or not settled, and why, with the sources and their dates.",
    },
];

pub struct Catalogue(pub Arc<Answerer>);

#[async_trait]
impl Source for Catalogue {
    async fn list(&self, list: List, _: &Caller) -> Vec<Value> {
        let listed = |prompt: &Prompt| json!({"name": prompt.name, "description": prompt.description, "arguments": [{"name": prompt.argument, "required": true}]});
        match list {
            List::Prompts => PROMPTS.iter().map(listed).collect(),
            List::Resources => {
                vec![
                    json!({"uri": POLICY, "name": "policy", "description": "The instructions that the model answers by", "mimeType": MEDIA_TYPE}),
                ]
            }
            List::Tools | List::ResourceTemplates => Vec::new(),
        }
    }

    async fn read_resource(&self, params: &Params, _: &Call) -> Answer {
        params.get("uri").filter(|uri| *uri == POLICY)?;
        let text = policy::instructions(&self.0.settings, &self.0.now()).await;
        Some(Ok(Reply::resource(POLICY, MEDIA_TYPE, &text)))
    }

    async fn get_prompt(&self, params: &Params, _: &Call) -> Answer {
        let prompt =
            PROMPTS.iter().find(|prompt| params.get("name").is_some_and(|name| name == prompt.name))?;
        let reply = |given| Reply::prompt(prompt.description, &format!("{}\n\n{given}", prompt.text));
        Some(prompt_argument(params, prompt.argument).map(reply))
    }
}
