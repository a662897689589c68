//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::{count, items, word};
use crate::reader::{Finish, Reply};
use crate::{Request, Role, Usage};

pub fn write(request: &Request) -> Value {
    let settings = [
        ("maxOutputTokens", request.max_output_tokens.map(Value::from)),
        ("temperature", request.temperature.map(Value::from)),
        (
            "thinkingConfig",
            request.reasoning_effort.as_ref().map(|effort| json!({"thinkingLevel": effort.to_uppercase()})),
        ),
        ("responseMimeType", request.json.as_ref().map(|_| "application/json".into())),
        ("responseJsonSchema", request.json.as_ref().map(|json| json.schema.clone())),
    ];
    let role = |role| if role == Role::User { "user" } else { "model" };
    json!({
        "contents": request.turns.iter().map(|turn| json!({"role": role(turn.role), "parts": [{"text": turn.text}]})).collect::<Value>(),
        "systemInstruction": request.system.as_ref().map(|text| json!({"parts": [{"text": text}]})),
        "generationConfig": settings.into_iter().filter_map(|(key, value)| Some((key, value?))).collect::<Value>(),
    })
}

pub fn read(json: &Value, is_event: bool, reply: &mut Reply<'_>) {
    let (candidate, counts) = (&json["candidates"][0], &json["usageMetadata"]);
    items(&candidate["content"]["parts"])
        .filter(|part| part["thought"] != true)
        .for_each(|part| reply.text(&part["text"]));
    if let Some(input_tokens) = counts["promptTokenCount"].as_u64() {
        // Thoughts are billed on top of the candidates.
        let reasoning_tokens = count(&counts["thoughtsTokenCount"]);
        let output_tokens = count(&counts["candidatesTokenCount"]).saturating_add(reasoning_tokens);
        let cached_input_tokens = count(&counts["cachedContentTokenCount"]);
        reply.completion.usage =
            Some(Usage { input_tokens, cached_input_tokens, output_tokens, reasoning_tokens });
    }
    reply.finish =
        Some(match (word(&json["promptFeedback"]["blockReason"]), word(&candidate["finishReason"])) {
            (Some(reason), _)
            | (_, Some(reason @ ("SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII"))) => {
                Finish::Refused(reason.into())
            }
            (_, Some("MAX_TOKENS" | "CONTINUATION")) => Finish::CutShort,
            (_, Some("STOP")) => Finish::Done,
            (_, None) if !is_event && candidate.is_object() => Finish::Done,
            (_, None | Some("FINISH_REASON_UNSPECIFIED")) => return,
            (_, Some(reason)) => Finish::Failed(reason.into()),
        });
}
