//! Workflows as MCP prompts, which hosts offer as slash commands; workflows and run records as resources.

use mcp_core::{Answer, Call, Caller, Changes, List, Params, Reply, RpcError, Source, async_trait};
use serde_json::{Value, json};

use crate::settings::Workflow;
use crate::{Engine, listing, word};

const WORKFLOWS: &str = "bayze://workflows/";
const RUNS: &str = "bayze://runs/";
const RUNS_LISTED: usize = 20;
const JSON: &str = "application/json";

pub struct Catalogue {
    pub engine: Engine,
    pub announces_changes: bool,
}

#[async_trait]
impl Source for Catalogue {
    async fn list(&self, list: List, caller: &Caller) -> Vec<Value> {
        let settings = self.engine.settings();
        let workflows = settings.document.workflows.iter();
        match list {
            List::Tools => Vec::new(),
            List::Prompts => {
                let arguments = json!([
                    {"name": "input", "description": "The task", "required": true},
                    {"name": "context", "description": "Background for the task", "required": false},
                ]);
                workflows.map(|(id, workflow)| json!({"name": id, "description": workflow.description().to_string(), "arguments": arguments})).collect()
            }
            List::Resources => {
                let resource = |uri: String, name: &str, description: &str| json!({"uri": uri, "name": name, "description": description, "mimeType": JSON});
                let records = self.engine.ended_runs(caller, None, RUNS_LISTED).await.unwrap_or_default();
                let runs = records.iter().map(|run| {
                    resource(
                        format!("{RUNS}{}", run.run_id),
                        &run.run_id,
                        &format!("A run of {}: {}", run.workflow_id, word(&run.status)),
                    )
                });
                workflows
                    .map(|(id, workflow)| {
                        resource(format!("{WORKFLOWS}{id}"), id, &workflow.description().to_string())
                    })
                    .chain(runs)
                    .collect()
            }
            List::ResourceTemplates => vec![
                json!({"uriTemplate": format!("{WORKFLOWS}{{id}}"), "name": "workflow", "description": "A workflow's steps and limits", "mimeType": JSON}),
                json!({"uriTemplate": format!("{RUNS}{{runId}}"), "name": "run", "description": "A past run's status, steps and cost", "mimeType": JSON}),
            ],
        }
    }

    async fn read_resource(&self, params: &Params, call: &Call) -> Answer {
        let (uri, settings) = (params.get("uri")?.as_str()?, self.engine.settings());
        let content = match uri.strip_prefix(WORKFLOWS) {
            Some(id) => json!(listing::listed(id, settings.workflow(id).ok()?, &settings)),
            None => match self.engine.own_record(call.caller(), uri.strip_prefix(RUNS)?.into()).await {
                Ok(record) => json!(record?),
                Err(error) => {
                    return Some(Err(RpcError::internal(error.to_string())));
                }
            },
        };
        Some(Ok(Reply::resource(uri, JSON, &content.to_string())))
    }

    async fn get_prompt(&self, params: &Params, _: &Call) -> Answer {
        let (id, settings) = (params.get("name")?.as_str()?, self.engine.settings());
        Some(prompt(id, settings.workflow(id).ok()?, params))
    }

    fn changes(&self) -> Option<&Changes> {
        self.announces_changes.then_some(&self.engine.0.changes)
    }
}

/// It spends nothing: the agent makes the call, under its host's own rules.
fn prompt(id: &str, workflow: &Workflow, params: &Params) -> Result<Reply, RpcError> {
    let input = mcp_core::prompt_argument(params, "input")?;
    let context = mcp_core::prompt_argument(params, "context")
        .map_or(String::new(), |context| format!("\n\nContext:\n{context}"));
    let text = format!(
        "Call the tool run_workflow with the workflow \"{id}\" for the task below. Its models see nothing else of this \
         conversation, so pass the files that the task is about in `files`. Then give me its answer, with its cost and \
         any warnings.\n\nInput:\n{input}{context}"
    );
    Ok(Reply::prompt(&workflow.description().to_string(), &text))
}
