//! The settings that both APIs have. Chat nests a function or a schema one level deeper than Responses does.

use model_client::{Tool, ToolChoice, Tools};
use serde_json::{Value, json};

use super::ApiError;
use super::body::{Body, invalid, text};
use crate::task::RequestOptions;

const MAX_TOOLS: usize = 512;
const MAX_TOOLS_BYTES: usize = 1 << 20;

pub fn read(body: &mut Body) -> Result<Box<RequestOptions>, ApiError> {
    let mut options = Box::<RequestOptions>::default();
    options.temperature = body.number("temperature", 0.0, 2.0)?;
    options.sampling.top_p = body.number("top_p", 0.0, 1.0)?;
    options.tools = tools(body)?;
    if body.take::<u32>("top_logprobs")? > Some(0) {
        return Err(invalid("top_logprobs", "log probabilities are not supported"));
    }
    Ok(options)
}

/// The schema that a `response_format` or a `text.format` asks for.
pub fn response_schema(param: &str, format: &Value) -> Result<Option<Value>, ApiError> {
    match format["type"].as_str() {
        _ if format.is_null() => Ok(None),
        Some("text") => Ok(None),
        Some("json_object") => Ok(Some(json!({"type": "object"}))),
        Some("json_schema") => {
            let named = format.get("json_schema").unwrap_or(format);
            let mut schema = named["schema"]
                .as_object()
                .ok_or_else(|| invalid(param, "json_schema needs a schema"))?
                .clone();
            if let Some(description) = named["description"].as_str() {
                schema.entry("description").or_insert(description.into());
            }
            Ok(Some(schema.into()))
        }
        _ => Err(invalid(param, "its type must be text, json_object or json_schema")),
    }
}

fn tools(body: &mut Body) -> Result<Tools, ApiError> {
    let mut tools = Tools::default();
    let given = body.take::<Vec<Value>>("tools")?.unwrap_or_default();
    if given.len() > MAX_TOOLS
        || given.iter().map(|tool| tool.to_string().len()).sum::<usize>() > MAX_TOOLS_BYTES
    {
        return Err(invalid("tools", format!("there may be up to {MAX_TOOLS}, of 1 MiB in all")));
    }
    for (index, tool) in given.iter().enumerate() {
        let path = format!("tools[{index}]");
        let tool = function(&path, tool).map_err(|error| error.about("tools"))?;
        if tools.functions.iter().any(|known| known.name == tool.name) {
            return Err(invalid(&path, format!("there are two named {}", tool.name)));
        }
        tools.functions.push(tool);
    }
    tools.one_at_a_time = body.take("parallel_tool_calls")? == Some(false);
    let choice = body.value("tool_choice");
    let named =
        choice.get("function").unwrap_or(&choice)["name"].as_str().filter(|_| choice["type"] == "function");
    tools.choice = match (choice.as_str(), named) {
        _ if choice.is_null() => ToolChoice::Auto,
        (Some("auto" | ""), _) => ToolChoice::Auto,
        (Some("none"), _) => ToolChoice::None,
        (Some("required"), _) if !tools.functions.is_empty() => ToolChoice::Required,
        (_, Some(name)) if tools.functions.iter().any(|tool| tool.name == name) => {
            ToolChoice::Named(name.into())
        }
        _ => {
            return Err(invalid(
                "tool_choice",
                "must be auto or none, or, with tools, required or one of them",
            ));
        }
    };
    Ok(tools)
}

fn function(path: &str, tool: &Value) -> Result<Tool, ApiError> {
    if tool["type"] != "function" {
        return Err(invalid(
            path,
            "only tools of the type function are supported; for the web, set web_search on a workflow's step",
        ));
    }
    let function = tool.get("function").unwrap_or(tool);
    let name = text(function, path, "name")?;
    if !(1..=64).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    {
        return Err(invalid(path, "its name must be 1 to 64 letters, digits, _ and -"));
    }
    let mut parameters = match &function["parameters"] {
        Value::Null => json!({"properties": {}}),
        schema @ Value::Object(_) => schema.clone(),
        _ => return Err(invalid(path, "its parameters must be a JSON Schema")),
    };
    // Anthropic refuses a schema that does not say so.
    if parameters["type"].is_null() {
        parameters["type"] = "object".into();
    }
    let mut declared = Tool::new(name, parameters);
    declared.description = function["description"].as_str().filter(|text| !text.is_empty()).map(Into::into);
    declared.strict = function["strict"] == true;
    Ok(declared)
}
