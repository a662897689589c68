//! The four formats as their vendors write and check them.

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::{Answer, Ending, KEY};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

impl Wire {
    /// The format, the model and whether to stream; or why the vendor would refuse.
    pub(super) fn check(
        path: &str,
        headers: &HeaderMap,
        body: &Value,
    ) -> Result<(Self, String, bool), String> {
        // As at Azure.
        let path = path.trim_end_matches("api-version=1").trim_end_matches(['?', '&']);
        let gemini = path.strip_prefix("/v1beta/models/").and_then(|rest| rest.split_once(':'));
        let (wire, required, optional) = match (path, gemini) {
            ("/v1/chat/completions", _) => (
                Self::Chat,
                "model messages",
                "max_tokens max_completion_tokens temperature reasoning_effort response_format stream stream_options enable_thinking \
                 tools tool_choice parallel_tool_calls top_p presence_penalty frequency_penalty seed stop",
            ),
            ("/v1/responses", _) => (
                Self::Responses,
                "model input",
                "instructions tools include max_tool_calls max_output_tokens temperature reasoning text store previous_response_id stream background \
                 tool_choice parallel_tool_calls top_p",
            ),
            ("/v1/messages", _) if headers.contains_key("anthropic-version") => (
                Self::Anthropic,
                "model messages max_tokens",
                "system temperature thinking output_config stream tools tool_choice top_p stop_sequences",
            ),
            (_, Some((_, "generateContent" | "streamGenerateContent?alt=sse"))) => {
                (Self::Gemini, "contents", "systemInstruction generationConfig tools toolConfig")
            }
            _ => return Err(format!("no route {path}")),
        };
        let is_known = |key: &str| required.split(' ').chain(optional.split(' ')).any(|known| known == key);
        let stray =
            body.as_object().into_iter().flatten().find(|(key, value)| !is_known(key) || value.is_null());
        if let Some(key) =
            stray.map(|(key, _)| key.as_str()).or(required.split(' ').find(|key| body[key].is_null()))
        {
            return Err(format!("{key} is unknown, null or missing in {path}"));
        }
        let (turns, roles) = match wire {
            Self::Chat => ("messages", "system user assistant tool"),
            Self::Anthropic => ("messages", "user assistant"),
            Self::Responses => ("input", "user assistant"),
            Self::Gemini => ("contents", "user model"),
        };
        let is_item = |turn: &Value| {
            wire == Self::Responses
                && ["reasoning", "function_call", "function_call_output"]
                    .iter()
                    .any(|kind| turn["type"] == *kind)
        };
        let has_role = |turn: &Value| is_item(turn) || roles.split(' ').any(|role| turn["role"] == role);
        wire.check_tools(body).map_err(|violation| format!("{violation}: {body:.2000}"))?;
        let domains = body["tools"][0]["filters"]["allowed_domains"].to_string();
        if !body[turns].as_array().is_some_and(|turns| !turns.is_empty() && turns.iter().all(has_role))
            || domains.contains('/')
        {
            return Err(format!("invalid {turns} or domains: {body}"));
        }
        if body["max_output_tokens"].as_u64().is_some_and(|cap| cap < 16) {
            return Err("max_output_tokens is under 16".into());
        }
        if !body["stream_options"].is_null() && body["stream"] != true {
            return Err("stream_options without stream".into());
        }
        Ok(match gemini {
            Some((model, method)) => (wire, model.into(), method != "generateContent"),
            None => (wire, crate::text(&body["model"]).into(), body["stream"] == true),
        })
    }

    pub(super) fn has_key(self, headers: &HeaderMap) -> bool {
        let (name, expected) = match self {
            Self::Chat | Self::Responses => ("authorization", format!("Bearer {KEY}")),
            Self::Anthropic => ("x-api-key", KEY.into()),
            Self::Gemini => ("x-goog-api-key", KEY.into()),
        };
        headers.get(name).is_some_and(|given| *given == expected)
    }

    fn finish(self, answer: &Answer) -> &'static str {
        let [done, cut_short, refused] = match self {
            Self::Chat => ["stop", "length", "content_filter"],
            Self::Responses => ["completed", "incomplete", "completed"],
            Self::Anthropic => ["end_turn", "max_tokens", "refusal"],
            Self::Gemini => ["STOP", "MAX_TOKENS", "SAFETY"],
        };
        answer.finish.unwrap_or(match answer.ending {
            Ending::CutShort => cut_short,
            Ending::Refused => refused,
            _ if self == Self::Chat && !answer.calls.is_empty() => "tool_calls",
            _ if self == Self::Anthropic && !answer.calls.is_empty() => "tool_use",
            _ => done,
        })
    }

    pub fn whole(self, answer: &Answer) -> Value {
        let mut whole = self.with_usual_usage(answer);
        if !answer.calls.is_empty() {
            self.add_calls(answer, &mut whole);
        }
        if let Some(usage) = &answer.usage {
            whole[if self == Self::Gemini { "usageMetadata" } else { "usage" }] = usage.clone();
        }
        whole
    }

    fn with_usual_usage(self, answer: &Answer) -> Value {
        let (text, finish) = (&answer.text, self.finish(answer));
        match self {
            Self::Chat => json!({
                "choices": [{"index": 0, "message": {"role": "assistant", "content": (!text.is_empty()).then_some(text)}, "finish_reason": finish}],
                "usage": {
                    "prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 30},
                    "completion_tokens": 20, "completion_tokens_details": {"reasoning_tokens": 5},
                },
            }),
            Self::Anthropic => json!({
                "type": "message",
                "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
                "stop_reason": finish,
                "usage": {"input_tokens": 60, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 10, "output_tokens": 20},
            }),
            Self::Gemini => json!({
                "candidates": [{"content": {"parts": (!text.is_empty()).then(|| json!([{"text": "Hm.", "thought": true}, {"text": text}]))}, "finishReason": finish}],
                "usageMetadata": {"promptTokenCount": 100, "cachedContentTokenCount": 30, "candidatesTokenCount": 15, "thoughtsTokenCount": 5},
            }),
            Self::Responses => {
                let part = match answer.ending {
                    Ending::Refused => json!({"type": "refusal", "refusal": "I cannot help with that."}),
                    _ => json!({"type": "output_text", "text": text, "annotations": answer.annotations}),
                };
                let mut output = searching(answer);
                output.push(json!({"type": "message", "phase": "final_answer", "content": [part]}));
                json!({
                    "id": "resp_upstream", "status": finish, "error": null, "output": output,
                    "incomplete_details": (answer.ending == Ending::CutShort).then(|| json!({"reason": "max_output_tokens"})),
                    "usage": {
                        "input_tokens": 100, "input_tokens_details": {"cached_tokens": 30},
                        "output_tokens": 20, "output_tokens_details": {"reasoning_tokens": 5},
                    },
                })
            }
        }
    }

    /// The stream, in pieces; the last is all of its ending. Text comes three characters at a time.
    pub fn events(self, answer: &Answer) -> Vec<String> {
        let frame = |event: &Value| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let (whole, finish) = (self.whole(answer), self.finish(answer));
        let delta = |text: String| match self {
            Self::Chat => json!({"choices": [{"delta": {"content": text}, "finish_reason": null}]}),
            Self::Responses => json!({"type": "response.output_text.delta", "delta": text}),
            Self::Anthropic => {
                json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}})
            }
            Self::Gemini => {
                json!({"candidates": [{"content": {"parts": [{"text": text}]}}], "usageMetadata": {"promptTokenCount": 100}})
            }
        };
        let (mut events, closing, error) = match self {
            Self::Chat => (
                vec![
                    json!({"choices": [{"delta": {"role": "assistant", "content": null, "reasoning_content": "Hm."}}]}),
                ],
                vec![
                    json!({"choices": [{"delta": {}, "finish_reason": finish}]}),
                    json!({"choices": [], "usage": whole["usage"]}),
                ],
                json!({"error": {"type": "server_error", "message": "Overloaded"}}),
            ),
            Self::Responses => (
                vec![json!({"type": "response.created", "response": {"id": "resp_upstream"}})],
                vec![json!({"type": format!("response.{finish}"), "response": whole})],
                json!({"type": "error", "code": "server_error", "message": "Overloaded"}),
            ),
            Self::Anthropic => (
                vec![
                    json!({"type": "message_start", "message": {"usage": whole["usage"]}}),
                    json!({"type": "ping"}),
                ],
                vec![
                    json!({"type": "message_delta", "delta": {"stop_reason": finish}, "usage": {"output_tokens": whole["usage"]["output_tokens"]}}),
                    json!({"type": "message_stop"}),
                ],
                json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
            ),
            Self::Gemini => (
                Vec::new(),
                vec![
                    json!({"candidates": [{"finishReason": finish}], "usageMetadata": whole["usageMetadata"]}),
                ],
                json!({"error": {"code": 503, "status": "UNAVAILABLE", "message": "Overloaded"}}),
            ),
        };
        if self == Self::Responses {
            let added = |item: &Value| json!({"type": "response.output_item.added", "item": item});
            if let [commentary, search] = &searching(answer)[..] {
                events.extend([added(commentary), delta("Let me look.".into()), added(search)]);
                events.extend([
                    json!({"type": "response.web_search_call.in_progress"}),
                    json!({"type": "response.output_item.done", "item": search}),
                ]);
            }
            events.push(added(&json!({"type": "message", "phase": "final_answer"})));
        }
        events.extend(
            answer.text.chars().collect::<Vec<_>>().chunks(3).map(|piece| delta(piece.iter().collect())),
        );
        if !answer.calls.is_empty() {
            events.extend(self.call_events(answer));
        }
        let ending = match answer.ending {
            Ending::Closed | Ending::Stalled => String::new(),
            Ending::Overloaded => frame(&error),
            _ => {
                closing.iter().map(frame).collect::<String>()
                    + if self == Self::Chat { "data: [DONE]\n\n" } else { "" }
            }
        };
        [": keep-alive\n\n".to_owned()].into_iter().chain(events.iter().map(frame)).chain([ending]).collect()
    }
}

fn searching(answer: &Answer) -> Vec<Value> {
    let commentary = json!({"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "Let me look."}]});
    let search = |sources| json!({"type": "web_search_call", "action": {"type": "search", "query": "the query", "sources": sources}});
    answer.sources.as_ref().map_or_else(Vec::new, |sources| vec![commentary, search(sources)])
}
