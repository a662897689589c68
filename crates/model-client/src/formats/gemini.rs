//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::history::{Answer, Entry, Exchange};
use super::{Draft, NO_SIGNATURE, count, items, number, source, unless_empty, without_nulls, word};
use crate::finish::Finish;
use crate::reader::Reply;
use crate::{Image, Part, Tool, ToolCall, ToolChoice, Usage};

pub(super) fn write(Draft { request, system, history, is_json, schema, .. }: Draft<'_>) -> Value {
    let (sampling, tools) = (&request.sampling, &request.tools);
    let settings = json!({
        "maxOutputTokens": request.max_output_tokens,
        "temperature": request.temperature,
        "topP": sampling.top_p,
        "presencePenalty": sampling.presence_penalty,
        "frequencyPenalty": sampling.frequency_penalty,
        "seed": sampling.seed.and_then(|seed| i32::try_from(seed).ok()),
        "stopSequences": unless_empty(sampling.stop.clone()),
        "thinkingConfig": request.reasoning_effort.as_ref().map(|effort| json!({"thinkingLevel": effort.to_uppercase()})),
        "responseMimeType": is_json.then_some("application/json"),
        "responseJsonSchema": schema.map(|json| &json.schema),
    });
    let contents = history.iter().flat_map(|entry| match entry {
        Entry::User(parts) => {
            vec![json!({"role": "user", "parts": parts.iter().map(part).collect::<Value>()})]
        }
        Entry::Assistant(answer) => assistant(answer),
    });
    // `parameters` takes only a part of JSON Schema.
    let declare = |tool: &Tool| {
        without_nulls(
            json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}),
        )
    };
    let declared =
        (!tools.functions.is_empty()).then(|| tools.functions.iter().map(declare).collect::<Value>());
    let calling = match &tools.choice {
        ToolChoice::Auto => None,
        ToolChoice::None => Some(json!({"mode": "NONE"})),
        ToolChoice::Required => Some(json!({"mode": "ANY"})),
        ToolChoice::Named(name) => Some(json!({"mode": "ANY", "allowedFunctionNames": [name]})),
    };
    json!({
        "contents": contents.collect::<Value>(),
        "systemInstruction": system.map(|text| json!({"parts": [{"text": text}]})),
        "toolConfig": calling.filter(|_| declared.is_some()).map(|calling| json!({"functionCallingConfig": calling})),
        "tools": declared.map(|declared| json!([{"functionDeclarations": declared}])),
        "generationConfig": without_nulls(settings),
    })
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"text": text}),
        Part::Image(given) => image(given),
    }
}

fn image(image: &Image) -> Value {
    let path = image.url.split(['?', '#']).next().unwrap_or_default();
    match image.data() {
        Some((media_type, data)) => json!({"inlineData": {"mimeType": media_type, "data": data}}),
        None => {
            json!({"fileData": {"mimeType": mime_guess::from_path(path).first_raw().filter(|kind| kind.starts_with("image/")).unwrap_or("image/jpeg"), "fileUri": image.url}})
        }
    }
}

/// The turn, and the results of its calls.
fn assistant(answer: &Answer<'_>) -> Vec<Value> {
    let call = |(index, Exchange { call, .. }): (usize, &Exchange<'_>)| {
        without_nulls(
            json!({"functionCall": {"name": call.name, "args": call.input()}, "thoughtSignature": (index == 0).then_some(NO_SIGNATURE)}),
        )
    };
    let text = (answer.calls.is_empty() || !answer.text.is_empty()).then(|| json!({"text": answer.text}));
    let rewritten = || text.into_iter().chain(answer.calls.iter().enumerate().map(call)).collect();
    let parts: Vec<_> = answer.original.map_or_else(rewritten, |original| original.items.clone());
    let result = |exchange: &Exchange<'_>| {
        let response = json!({
            "id": exchange.own_id,
            "name": exchange.call.name,
            "response": {"output": Part::joined(exchange.result)},
            "parts": unless_empty(exchange.images().map(image)),
        });
        json!({"functionResponse": without_nulls(response)})
    };
    let results = (!answer.calls.is_empty())
        .then(|| json!({"role": "user", "parts": answer.calls.iter().map(result).collect::<Value>()}));
    [json!({"role": "model", "parts": parts})].into_iter().chain(results).collect()
}

pub fn read(json: &Value, is_event: bool, reply: &mut Reply<'_>) {
    let (candidate, counts) = (&json["candidates"][0], &json["usageMetadata"]);
    items(&candidate["content"]["parts"])
        .filter(|part| part["thought"] != true)
        .for_each(|part| reply.text(&part["text"]));
    if !reply.request.tools.functions.is_empty() {
        items(&candidate["content"]["parts"]).for_each(|part| read_call(part, reply));
    }
    let grounding = &candidate["groundingMetadata"];
    reply
        .completion
        .citations
        .extend(items(&grounding["groundingChunks"]).filter_map(|chunk| source(&chunk["web"])));
    if let Some(prompt) = number(&counts["promptTokenCount"]) {
        // What tools read is billed on top of the prompt, and thoughts on top of the candidates.
        let input_tokens = prompt.saturating_add(count(&counts["toolUsePromptTokenCount"]));
        let reasoning_tokens = count(&counts["thoughtsTokenCount"]);
        let written = count(&counts["candidatesTokenCount"]).saturating_add(reasoning_tokens);
        let searched_before = reply.completion.usage.map_or(0, |usage| usage.searches);
        reply.completion.usage = Some(Usage {
            input_tokens,
            output_tokens: written.max(count(&counts["totalTokenCount"]).saturating_sub(input_tokens)),
            reasoning_tokens,
            cached_input_tokens: count(&counts["cachedContentTokenCount"]),
            searches: searched_before.max(items(&grounding["webSearchQueries"]).count() as u64),
            ..Usage::default()
        });
    }
    reply.finish_with(
        word(&json["promptFeedback"]["blockReason"]).map(|reason| Finish::Refused(reason.into())),
    );
    reply.finish_with(match word(&candidate["finishReason"]).and_then(Finish::named) {
        // Gemini has one word for a clean stop.
        Some(Finish::Unknown(word)) => Some(Finish::Failed(word)),
        None if !is_event && candidate.is_object() => Some(Finish::Done),
        finish => finish,
    });
}

/// Calls come whole, in a stream too.
fn read_call(part: &Value, reply: &mut Reply<'_>) {
    let call = &part["functionCall"];
    if let Some(name) = word(&call["name"]) {
        let arguments = call.get("args").map_or(String::new(), Value::to_string);
        reply.completion.tool_calls.push(ToolCall::new(
            word(&call["id"]).unwrap_or_default(),
            name,
            arguments,
        ));
    }
    if call.is_object()
        || part.get("thoughtSignature").is_some()
        || (part["thought"] != true && word(&part["text"]).is_some())
    {
        reply.items.push(part.clone());
    }
}
