//! OpenAI Responses, with web search and citations.

use serde_json::{Value, json};

use super::{Draft, LEAST_TOKEN_CAP, annotation, items, number, openai_usage, source, word};
use crate::finish::Finish;
use crate::reader::Reply;
use crate::{Citation, Error, Event, Role, Turn, Usage, WebSearch, markers};

pub(super) fn write(Draft { request, system, schema, stream }: Draft<'_>) -> Value {
    let turn = |turn: &Turn| match turn.role {
        Role::User => json!({"role": "user", "content": [{"type": "input_text", "text": turn.text}]}),
        Role::Assistant => {
            json!({"type": "message", "role": "assistant", "phase": "final_answer", "content": [{"type": "output_text", "text": turn.text}]})
        }
    };
    let mut text = Value::Null;
    if let Some(verbosity) = &request.verbosity {
        text["verbosity"] = json!(verbosity);
    }
    if let Some(json) = schema {
        text["format"] =
            json!({"type": "json_schema", "name": json.name, "strict": true, "schema": json.schema});
    }
    json!({
        "model": request.model,
        "instructions": system,
        "input": request.turns.iter().map(turn).collect::<Value>(),
        "tools": request.web_search.as_ref().map(|search| [search_tool(search)]),
        "include": request.web_search.as_ref().map(|_| ["web_search_call.action.sources"]),
        "max_tool_calls": request.web_search.as_ref().and_then(|search| search.max_searches),
        "max_output_tokens": request.max_output_tokens.map(|cap| cap.max(LEAST_TOKEN_CAP)),
        "temperature": request.temperature,
        "reasoning": request.reasoning_effort.as_ref().map(|effort| json!({"effort": effort})),
        "text": text,
        // Always sent: left out, it means true.
        "store": request.store,
        "previous_response_id": request.previous_response_id,
        "stream": stream,
    })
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
        }
        kind @ ("response.completed" | "response.incomplete" | "response.failed") => {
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

/// A plain reply, or the last event of a stream, which holds the whole response again.
pub fn read_response(response: &Value, reply: &mut Reply<'_>) -> Result<(), Error> {
    // Opening a page is a call too, but has no fee.
    let is_search = |item: &&Value| {
        item["type"] == "web_search_call"
            && word(&item["action"]["type"]).is_none_or(|action| action == "search")
    };
    let searches = number(&response["tool_usage"]["web_search"]["num_requests"]);
    let searches = searches.unwrap_or_else(|| items(&response["output"]).filter(is_search).count() as u64);
    reply.completion.usage = openai_usage(&response["usage"], reply.endpoint)
        .map(|usage| Usage { searches: searches.max(usage.searches), ..usage });
    reply.completion.id = word(&response["id"]).map(Into::into);
    read_output(&response["output"], reply);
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
