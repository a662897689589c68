//! OpenAI Responses, with web search and citations.

use serde_json::{Value, json};

use super::history::{Answer, Entry, Exchange};
use super::{
    Draft, LEAST_TOKEN_CAP, annotation, items, number, openai_choice, openai_function, openai_usage, source,
    unless_empty, without_nulls, word,
};
use crate::finish::Finish;
use crate::reader::Reply;
use crate::{Citation, Endpoint, Error, Event, Part, Tool, ToolCall, Usage, WebSearch, markers};

pub(super) fn write(Draft { request, system, history, schema, stream, .. }: Draft<'_>) -> Value {
    let input = history.iter().flat_map(|entry| match entry {
        Entry::User(parts) => vec![json!({"role": "user", "content": content(parts)})],
        Entry::Assistant(answer) => assistant(answer),
    });
    let function = |tool: &Tool| {
        // Left out, `strict` would have the vendor make optional arguments required.
        let mut function = openai_function(tool, Some(tool.strict));
        function["type"] = "function".into();
        function
    };
    let tools =
        request.web_search.iter().map(search_tool).chain(request.tools.functions.iter().map(function));
    let (tool_choice, parallel) =
        openai_choice(&request.tools, |name| json!({"type": "function", "name": name}));
    let mut text = Value::Null;
    if let Some(verbosity) = &request.verbosity {
        text["verbosity"] = json!(verbosity);
    }
    if let Some(json) = schema {
        text["format"] = json!({"type": "json_schema", "name": json.name, "strict": json.is_strict(), "schema": json.schema});
    }
    json!({
        "model": request.model,
        "instructions": system,
        "input": input.collect::<Value>(),
        "tools": unless_empty(tools),
        "tool_choice": tool_choice,
        "parallel_tool_calls": parallel,
        "include": request.web_search.as_ref().map(|_| ["web_search_call.action.sources"]),
        "max_tool_calls": request.web_search.as_ref().and_then(|search| search.max_searches),
        "max_output_tokens": request.max_output_tokens.map(|cap| cap.max(LEAST_TOKEN_CAP)),
        "temperature": request.temperature,
        "top_p": request.sampling.top_p,
        "reasoning": request.reasoning_effort.as_ref().map(|effort| json!({"effort": effort})),
        "text": text,
        // Always sent: left out, it means true.
        "store": request.store,
        "previous_response_id": request.previous_response_id,
        "stream": stream,
        "background": request.background.then_some(true),
    })
}

fn content(parts: &[Part]) -> Value {
    let part = |part: &Part| match part {
        Part::Text(text) => json!({"type": "input_text", "text": text}),
        Part::Image(image) => {
            json!({"type": "input_image", "image_url": image.url, "detail": image.detail.as_deref().unwrap_or("auto")})
        }
    };
    parts.iter().map(part).collect()
}

/// The turn's items, and the results of its calls.
fn assistant(answer: &Answer<'_>) -> Vec<Value> {
    let result = |exchange: &Exchange<'_>| {
        let output = if exchange.images().next().is_some() {
            content(exchange.result)
        } else {
            Part::joined(exchange.result).into()
        };
        json!({"type": "function_call_output", "call_id": exchange.id, "output": output})
    };
    let results = answer.calls.iter().map(result);
    if let Some(original) = answer.original.filter(|original| is_replayable(&original.items)) {
        return original.items.iter().cloned().map(without_nulls).chain(results).collect();
    }
    // These have no item ids, which the vendor would look up, or want the reasoning of.
    let phase = if answer.calls.is_empty() { "final_answer" } else { "commentary" };
    let message = (answer.calls.is_empty() || !answer.text.is_empty())
        .then(|| json!({"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": answer.text}]}));
    let call = |Exchange { id, call, .. }: &Exchange<'_>| json!({"type": "function_call", "call_id": id, "name": call.name, "arguments": call.arguments});
    message.into_iter().chain(answer.calls.iter().map(call)).chain(results).collect()
}

/// Nothing is stored, so reasoning can be sent back only with its content, and with what followed it.
fn is_replayable(output: &[Value]) -> bool {
    let is_whole = |item: &Value| match item["type"].as_str() {
        Some("reasoning") => word(&item["encrypted_content"]).is_some(),
        kind => matches!(kind, Some("message" | "function_call")),
    };
    output.iter().any(|item| item["type"] == "reasoning") && output.iter().all(is_whole)
}

fn search_tool(search: &WebSearch) -> Value {
    // Without a location the search is taken to be made in the US.
    let mut tool = json!({"type": "web_search", "user_location": {"type": "approximate"}});
    if !search.allowed_domains.is_empty() {
        tool["filters"] = json!({"allowed_domains": search.allowed_domains});
    }
    if let Some(zone) = &search.time_zone {
        tool["user_location"]["timezone"] = json!(zone);
    }
    tool
}

pub fn read_event(event: &Value, reply: &mut Reply<'_>) -> Result<(), Error> {
    let item = &event["item"];
    match event["type"].as_str().unwrap_or_default() {
        "response.created" | "response.queued" | "response.in_progress" => {
            reply.note_background(&event["response"])
        }
        "response.output_item.added" => reply.in_commentary = item["phase"] == "commentary",
        "response.output_text.delta" if !reply.in_commentary => reply.text(&event["delta"]),
        "response.output_text.annotation.added" if !reply.in_commentary => {
            reply.completion.citations.extend(annotation(&event["annotation"]));
        }
        "response.refusal.delta" => reply.refusal += word(&event["delta"]).unwrap_or_default(),
        "response.web_search_call.in_progress" => (reply.listener)(Event::SearchStarted),
        "response.output_item.done" if item["type"] == "web_search_call" => {
            let action = &item["action"];
            (reply.listener)(Event::Searched(
                [&action["query"], &action["queries"][0], &action["url"]].into_iter().find_map(word),
            ));
            read_search(item, reply);
            reply.items.push(item.clone());
        }
        "response.output_item.done" => reply.items.push(item.clone()),
        kind @ ("response.completed" | "response.incomplete" | "response.failed" | "response.cancelled") => {
            reply.ended = true;
            let mut response = event["response"].clone();
            if response.is_object() && response["status"].is_null() {
                response["status"] = kind.trim_start_matches("response.").into();
            }
            return read_response(&response, reply);
        }
        _ => {}
    }
    Ok(())
}

pub fn usage(response: &Value, endpoint: &Endpoint) -> Option<Usage> {
    // Opening a page is a call too, but has no fee.
    let is_search = |item: &&Value| {
        item["type"] == "web_search_call"
            && word(&item["action"]["type"]).is_none_or(|action| action == "search")
    };
    let searches = number(&response["tool_usage"]["web_search"]["num_requests"]);
    let searches = searches.unwrap_or_else(|| items(&response["output"]).filter(is_search).count() as u64);
    openai_usage(&response["usage"], endpoint)
        .map(|usage| Usage { searches: searches.max(usage.searches), ..usage })
}

/// A plain reply, or the last event of a stream, which holds the whole response again.
pub fn read_response(response: &Value, reply: &mut Reply<'_>) -> Result<(), Error> {
    if reply.request.background && matches!(word(&response["status"]), Some("queued" | "in_progress")) {
        reply.note_background(response);
        return Ok(());
    }
    reply.completion.usage = usage(response, reply.endpoint);
    reply.completion.id = word(&response["id"]).map(Into::into);
    read_output(&response["output"], reply);
    read_calls(&response["output"], reply);
    let reason = word(&response["incomplete_details"]["reason"]).unwrap_or("no reason given");
    reply.finish = match (word(&response["status"]), Finish::named(reason)) {
        (Some("incomplete"), Some(known @ (Finish::Refused(_) | Finish::Failed(_) | Finish::TokenLimit))) => {
            Some(known)
        }
        (Some("incomplete"), _) => Some(Finish::CutShort(reason.into())),
        (Some("completed"), _) => Some(Finish::Done),
        (Some(status), _) => Some(Finish::Failed(format!("the response is {status}"))),
        (None, _) => response["output"].is_array().then_some(Finish::Done),
    };
    if response["error"].is_object() { Err(reply.error(response)) } else { Ok(()) }
}

fn read_output(output: &Value, reply: &mut Reply<'_>) {
    let (mut whole, mut citations, mut refusal) = (String::new(), Vec::new(), String::new());
    if items(output).any(|item| item["type"] == "web_search_call") {
        reply.completion.sources.clear();
    }
    for item in items(output).filter(|item| item["phase"] != "commentary") {
        if item["type"] == "web_search_call" {
            read_search(item, reply);
        }
        for part in items(&item["content"]).filter(|_| item["type"] != "reasoning") {
            refusal += word(&part["refusal"]).unwrap_or_default();
            let text = part["text"].as_str().filter(|_| part["type"] == "output_text").unwrap_or_default();
            // Offsets count characters within their own part, and may lie beyond it.
            let offsets =
                if part["annotations"].get(0).is_some() { markers::offsets(text) } else { Vec::new() };
            let byte = |offset: &Value| {
                Some(whole.len() + offsets.get(offset.as_u64()? as usize).or(offsets.last())?)
            };
            for note in items(&part["annotations"]) {
                let note = note.get("url_citation").unwrap_or(note);
                let span = byte(&note["start_index"])
                    .zip(byte(&note["end_index"]))
                    .map(|(start, end)| start.min(end)..end);
                citations.extend(annotation(note).map(|citation| Citation { span, ..citation }));
            }
            whole += &markers::without(text);
        }
    }
    if reply.completion.text.is_empty() {
        reply.restart_text();
        reply.text(&whole.as_str().into());
    } else if let Some(rest) = whole.strip_prefix(&reply.completion.text) {
        reply.forget_open_marker();
        reply.text(&rest.into());
    }
    reply.release_open_marker();
    if reply.completion.text != whole {
        citations.iter_mut().for_each(|citation| citation.span = None);
    }
    if !citations.is_empty() {
        reply.completion.citations = citations;
    }
    if !refusal.is_empty() {
        reply.refusal = refusal;
    }
    reply.completion.searched |= !reply.completion.citations.is_empty();
}

/// The items that were streamed one by one are preferred: some servers end with an empty list.
fn read_calls(output: &Value, reply: &mut Reply<'_>) {
    let is_call = |item: &&Value| item["type"] == "function_call";
    if reply.items.iter().filter(is_call).count() < items(output).filter(is_call).count() {
        reply.items = items(output).cloned().collect();
    }
    let call = |item: &Value| {
        let [id, name, arguments] =
            ["call_id", "name", "arguments"].map(|field| item[field].as_str().unwrap_or_default());
        ToolCall::new(id, name, arguments)
    };
    reply.completion.tool_calls = reply.items.iter().filter(is_call).map(call).collect();
}

fn read_search(call: &Value, reply: &mut Reply<'_>) {
    reply.completion.searched = true;
    let action = &call["action"];
    // A call that opens a page lists no sources, and names the page instead.
    let opened =
        action["url"].is_string().then_some(&action["url"]).filter(|_| !action["sources"].is_array());
    reply
        .completion
        .sources
        .extend(items(&action["sources"]).chain(items(&call["results"])).chain(opened).filter_map(source));
}
