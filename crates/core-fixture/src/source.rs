//! The resources, prompts and changing tools that the conformance suite asks for.

use std::sync::atomic::{AtomicBool, Ordering};

use mcp_core::{Answer, Call, Caller, Change, Changes, List, Params, Source, async_trait};
use serde_json::{Value, json};

const PROMPTS: [&str; 4] = [
    "test_simple_prompt",
    "test_prompt_with_arguments",
    "test_prompt_with_embedded_resource",
    "test_prompt_with_image",
];
const WATCHED: &str = "test://watched-resource";

#[derive(Default)]
pub struct Library {
    changes: Changes,
    has_grown: AtomicBool,
}

#[async_trait]
impl Source for Library {
    async fn list(&self, list: List, _: &Caller) -> Vec<Value> {
        let tool = |name| json!({"name": name, "description": "A fixture.", "inputSchema": {"type": "object"}, "x-extra": 1});
        let resource = |uri| json!({"uri": uri, "name": uri, "description": "A fixture."});
        match list {
            List::Tools => {
                let added = self.has_grown.load(Ordering::SeqCst).then_some("added");
                ["test_trigger_tool_change", "test_trigger_prompt_change", "touch", "mirror"]
                    .into_iter()
                    .chain(added)
                    .map(tool)
                    .collect()
            }
            List::Prompts => PROMPTS.map(|name| json!({"name": name, "description": "A fixture."})).into(),
            List::Resources => ["test://static-text", "test://static-binary", WATCHED].map(resource).into(),
            List::ResourceTemplates => {
                vec![json!({"uriTemplate": "test://template/{id}/data", "name": "template"})]
            }
        }
    }

    async fn call_tool(&self, params: &Params, _: &Call) -> Answer {
        match params["name"].as_str()? {
            "test_trigger_tool_change" => {
                self.has_grown.store(true, Ordering::SeqCst);
                self.changes.announce(Change::Tools);
            }
            "test_trigger_prompt_change" => self.changes.announce(Change::Prompts),
            "touch" => ["test://static-text", WATCHED]
                .into_iter()
                .for_each(|uri| self.changes.announce(Change::Resource(uri.into()))),
            "mirror" => {}
            _ => return None,
        }
        Some(Ok(json!({"content": [], "x-params": params}).into()))
    }

    async fn read_resource(&self, params: &Params, _: &Call) -> Answer {
        let content = match params["uri"].as_str()? {
            uri @ "test://static-binary" => json!({"uri": uri, "mimeType": "image/png", "blob": "AAAA"}),
            uri if ["test://static-text", WATCHED].contains(&uri) || uri.starts_with("test://template/") => {
                json!({"uri": uri, "mimeType": "text/plain", "text": format!("The text of {uri}")})
            }
            _ => return None,
        };
        Some(Ok(json!({"contents": [content]}).into()))
    }

    async fn get_prompt(&self, params: &Params, _: &Call) -> Answer {
        let arguments = params.get("arguments").unwrap_or_default();
        let content = match PROMPTS.iter().position(|name| params["name"] == *name)? {
            2 => {
                json!({"type": "resource", "resource": {"uri": arguments["resourceUri"], "mimeType": "text/plain", "text": "A"}})
            }
            3 => json!({"type": "image", "mimeType": "image/png", "data": "AAAA"}),
            _ => json!({"type": "text", "text": format!("A prompt with {arguments}")}),
        };
        Some(Ok(json!({"messages": [{"role": "user", "content": content}]}).into()))
    }

    fn changes(&self) -> Option<&Changes> {
        Some(&self.changes)
    }
}
