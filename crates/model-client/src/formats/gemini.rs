//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::{Draft, count, items, number, source, word};
use crate::finish::Finish;
use crate::reader::Reply;
use crate::{Role, Usage};

pub(super) fn write(Draft { request, system, schema, .. }: Draft<'_>) -> Value {
    let settings = [
        ("maxOutputTokens", request.max_output_tokens.map(Value::from)),
        ("temperature", request.temperature.map(Value::from)),
        (
            "thinkingConfig",
            request.reasoning_effort.as_ref().map(|effort| json!({"thinkingLevel": effort.to_uppercase()})),
        ),
        ("responseMimeType", request.json.as_ref().map(|_| "application/json".into())),
        ("responseJsonSchema", schema.map(|json| json.schema.clone())),
    ];
    let role = |role| if role == Role::User { "user" } else { "model" };
    json!({
        "contents": request.turns.iter().map(|turn| json!({"role": role(turn.role), "parts": [{"text": turn.text}]})).collect::<Value>(),
        "systemInstruction": system.map(|text| json!({"parts": [{"text": text}]})),
        "generationConfig": settings.into_iter().filter_map(|(key, value)| Some((key, value?))).collect::<Value>(),
    })
}

pub fn read(json: &Value, is_event: bool, reply: &mut Reply<'_>) {
    let (candidate, counts) = (&json["candidates"][0], &json["usageMetadata"]);
    items(&candidate["content"]["parts"])
        .filter(|part| part["thought"] != true)
        .for_each(|part| reply.text(&part["text"]));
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
