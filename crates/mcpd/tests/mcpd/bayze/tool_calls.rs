//! Tools, images and settings on `/v1/chat/completions`. The fake refuses what each vendor does, so several of
//! these tests pass by not being refused. The faults are those that other gateways have had.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::models::{Answer, Call, Ending, Reply, Wire};
use testkit::workflows::{KINDS, panel, patched, seat, workflow};
use testkit::{Api, Server, assert_has, assert_says, text};

use super::{TOKEN, User};

const PATH: &str = "/v1/chat/completions";
const WIRES: [Wire; 4] = [Wire::Chat, Wire::Responses, Wire::Anthropic, Wire::Gemini];
const IMAGE: &str = "data:image/png;base64,iVBORw0KGgo=";

/// It asks about two cities at once, and answers when it has a result.
pub fn forecaster() -> Reply {
    Reply::computed(|call: &Call| match call.body.to_string().contains("sunny") {
        true => Reply::text("Take a hat."),
        false => Reply::calls(["Oslo", "Rome"].map(|city| ("weather", json!({"city": city})))),
    })
}

fn request(model: &str) -> Value {
    let parameters =
        json!({"type": "object", "properties": {"city": {"type": "string"}}, "additionalProperties": false});
    let tools = json!([{"type": "function", "function": {"name": "weather", "parameters": parameters}}]);
    json!({"model": model, "tools": tools, "messages": [{"role": "user", "content": "Weather?"}]})
}

async fn start(step: Value) -> (User, Server) {
    let user = User::with_each_kind(step).await;
    user.models.script("m", [forecaster()]);
    let server = user.world.serve("bayze").await;
    (user, server)
}

/// The reply's choice, put together as a client would.
async fn complete(server: &Server, request: &Value) -> Value {
    let chunks = Api::messages(server.api(TOKEN).request(Method::POST, PATH).json(request)).await;
    if request["stream"] != true {
        return chunks[0].get("choices").unwrap_or_else(|| panic!("{chunks:?}"))[0].clone();
    }
    let (mut content, mut calls, mut finish) = (String::new(), Vec::<Value>::new(), Value::Null);
    for choice in chunks.iter().map(|chunk| &chunk["choices"][0]) {
        content += choice["delta"]["content"].as_str().unwrap_or_default();
        for call in choice["delta"]["tool_calls"].as_array().into_iter().flatten() {
            assert_eq!(call["index"], calls.len());
            calls.push(call.clone());
        }
        finish = choice["finish_reason"].clone();
    }
    json!({"message": {"content": content, "tool_calls": calls}, "finish_reason": finish})
}

/// Gets the calls, and gives the next request, as a client that keeps only the fields that it knows.
async fn after_calls(server: &Server, mut request: Value) -> Value {
    let choice = complete(server, &request).await;
    let made = ["Oslo", "Rome"]
        .map(|city| json!({"function": {"name": "weather", "arguments": json!({"city": city}).to_string()}}));
    assert_has(&choice, json!({"finish_reason": "tool_calls", "message": {"tool_calls": made}}));
    let calls = choice["message"]["tool_calls"].as_array().unwrap();
    let known: Vec<_> = calls
        .iter()
        .map(|call| json!({"id": call["id"], "type": "function", "function": call["function"]}))
        .collect();
    let messages = request["messages"].as_array_mut().unwrap();
    messages.push(json!({"role": "assistant", "content": null, "tool_calls": known}));
    messages.extend(
        calls.iter().map(|call| json!({"role": "tool", "tool_call_id": call["id"], "content": "sunny"})),
    );
    request
}

async fn answers(server: &Server, request: &Value) {
    assert_has(
        &complete(server, request).await,
        json!({"finish_reason": "stop", "message": {"content": "Take a hat."}}),
    );
}

/// A lost signature, lost thinking blocks and dropped `reasoning_content`; parallel calls that share an index; a
/// `STOP` after the calls; and `additionalProperties` in Gemini's `parameters`.
#[tokio::test]
async fn each_vendor_gets_its_state_back_through_a_client_that_drops_unknown_fields() {
    for streams in [false, true] {
        let (user, server) = start(json!({"reasoning_effort": "low"})).await;
        for (kind, wire) in KINDS.into_iter().zip(WIRES) {
            let mut first = request(kind);
            first["stream"] = streams.into();
            answers(&server, &after_calls(&server, first).await).await;
            assert_says(user.last_request(), &wire.state_mark());
        }
    }
}

#[tokio::test]
async fn state_that_is_lost_degrades_as_each_vendor_allows() {
    let (user, server) = start(json!({"reasoning_effort": "low"})).await;
    let replica = user.world.serve("bayze").await;
    for (kind, wire) in KINDS.into_iter().zip(WIRES) {
        answers(&replica, &after_calls(&server, request(kind)).await).await;
        assert!(!user.last_request().to_string().contains(&wire.state_mark()));
    }
    let second = after_calls(&server, request(KINDS[0])).await;
    let deepseek = |call: &Call| match call.body["messages"][1]["reasoning_content"].as_str() {
        Some(" ") => Reply::text("Take a hat."),
        _ => Reply::raw(
            400,
            json!({"error": {"message": "The `reasoning_content` in the thinking mode must be passed back to the API."}}),
        ),
    };
    user.models.script("m", [Reply::computed(deepseek)]);
    answers(&replica, &second).await;
}

/// A signature inside a call's id; and a reasoning item invented for another vendor's state, with an id that
/// does not start with `rs`.
#[tokio::test]
async fn no_state_and_no_odd_id_reaches_another_vendor() {
    let (_user, server) = start(json!({})).await;
    for first in KINDS {
        let mut second = after_calls(&server, request(first)).await;
        for other in KINDS {
            second["model"] = other.into();
            answers(&server, &second).await;
            let id = text(&second["messages"][2]["tool_call_id"]);
            let odd = format!("{id}__thought__{}/+=", Wire::Gemini.state_mark().repeat(9));
            answers(&server, &serde_json::from_str(&second.to_string().replace(id, &odd)).unwrap()).await;
        }
    }
}

#[tokio::test]
async fn thinking_is_left_out_once_the_system_prompt_or_the_tools_have_changed() {
    let (user, server) = start(json!({"reasoning_effort": "low"})).await;
    let second = after_calls(&server, request("anthropic")).await;
    let (mut other_tools, mut other_system) = (second.clone(), second);
    other_tools["tools"][0]["function"]["description"] = "New".into();
    other_system["messages"]
        .as_array_mut()
        .unwrap()
        .insert(0, json!({"role": "system", "content": "It is noon."}));
    for changed in [other_tools, other_system] {
        answers(&server, &changed).await;
        assert!(!user.last_request().to_string().contains("thinking"));
    }
}

#[tokio::test]
async fn a_reasoning_item_without_its_content_is_not_sent_back() {
    let (user, server) = start(json!({})).await;
    let calls = ["Oslo", "Rome"].map(|city| ("weather", json!({"city": city})));
    let mut reply = Wire::Responses.whole(&Answer { calls: calls.into(), ..Answer::default() });
    reply["output"][0]["encrypted_content"] = Value::Null;
    user.models.script("m", [Reply::raw(200, reply), forecaster()]);
    answers(&server, &after_calls(&server, request("openai-responses")).await).await;
    assert!(!user.last_request().to_string().contains("rs_1"));
}

#[tokio::test]
async fn calls_that_a_server_streams_under_one_index_stay_apart_and_cut_ones_are_not_served() {
    let (user, server) = start(json!({})).await;
    let chunk = |city| json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"name": "weather", "arguments": json!({"city": city}).to_string()}}]}}]});
    let stream = format!("data: {}\n\ndata: {}\n\ndata: [DONE]\n\n", chunk("Oslo"), chunk("Rome"));
    user.models.script("m", [Reply::raw(200, stream), forecaster()]);
    answers(&server, &after_calls(&server, request(KINDS[0])).await).await;

    user.models.script(
        "m",
        [Answer { calls: vec![("weather", json!({}))], ending: Ending::CutShort, ..Answer::default() }
            .into()],
    );
    for kind in KINDS {
        assert_eq!(server.api(TOKEN).post(PATH, request(kind)).await.0, 502, "{kind}");
    }
}

#[tokio::test]
async fn one_step_has_the_tools_and_the_others_wait_for_it_and_read_the_results() {
    let mixture =
        workflow("moa", panel(&["other", "m"]), json!({"aggregate": seat("other"), "tool_step": "s2"}));
    let user = User::with_one(mixture).await;
    user.models.script("m", [forecaster()]);
    user.models.script("other", [Reply::text("Take a hat.")]);
    let server = user.world.serve("bayze").await;
    let second = after_calls(&server, request("w")).await;
    assert_eq!(user.models.calls().len(), 1);
    answers(&server, &second).await;
    let calls = user.models.calls();
    assert_eq!(
        calls.iter().map(|call| call.body["tools"].is_array()).collect::<Vec<_>>(),
        [true, true, false, false]
    );
    for call in &calls[2..] {
        assert_says(&call.body, r#"Result of the tool weather, called with {\"city\":\"Rome\"}\n\nsunny"#);
    }
    assert_has(
        &user.journal().await,
        json!([{"stopReason": "tool_calls", "status": "succeeded"}, {"stopReason": "completed"}]),
    );
}

#[tokio::test]
async fn a_step_whose_prompt_leaves_out_the_input_still_reads_the_tool_results() {
    let far = patched(seat("far"), json!({"prompt": "Polish {{previous}}"}));
    let user = User::with_one(workflow("moa", panel(&["m", "m"]), json!({"aggregate": far}))).await;
    user.models.script("m", [forecaster()]);
    user.models.script("far", [Reply::text("Take a hat.")]);
    let server = user.world.serve("bayze").await;
    answers(&server, &after_calls(&server, request("w")).await).await;
    let prompt = user.last_request().to_string();
    assert!(prompt.contains("sunny") && !prompt.contains("Weather?"), "{prompt}");
}

#[tokio::test]
async fn a_forced_tool_is_asked_for_in_words_where_it_is_refused() {
    let (user, server) = start(json!({})).await;
    let mut forced = request("anthropic");
    forced["tool_choice"] = json!({"type": "function", "function": {"name": "weather"}});
    let refusal =
        json!({"error": {"message": "tool_choice: type \"tool\" is not supported for this model."}});
    user.models.script("m", [Reply::raw(400, refusal), forecaster()]);
    assert_says(
        &server.api(TOKEN).post(PATH, forced).await.1["bayze"]["warnings"],
        "ran without tool_choice",
    );
    assert_eq!(user.models.calls()[0].body["tool_choice"], json!({"type": "tool", "name": "weather"}));
    assert_says(&user.last_request()["system"], "calling the tool weather");
}

#[tokio::test]
async fn images_schemas_and_settings_reach_each_vendor_or_are_warned_of() {
    let (user, server) = start(json!({})).await;
    user.models.script("m", [Reply::text("{\"red\": true} END more")]);
    let large = format!("{}{}", &IMAGE[..22], "A".repeat(3 << 20));
    let content =
        json!([{"type": "image_url", "image_url": {"url": large}}, {"type": "text", "text": "Red?"}]);
    let sent = [
        (
            json!({"messages": [{}, {"content": [{"image_url": {"url": large}}, {"text": "Red?"}]}], "stop": ["END"], "seed": 7, "top_p": 0.5}),
            false,
        ),
        (json!({"input": [{"content": [{"image_url": large}, {"text": "Red?"}]}], "top_p": 0.5}), true),
        (
            json!({"messages": [{"content": [{"source": {"media_type": "image/png", "data": large[22..]}}, {}]}], "stop_sequences": ["END"]}),
            true,
        ),
        (
            json!({"contents": [{"parts": [{"inlineData": {"data": large[22..]}}, {}]}], "generationConfig": {"seed": 7, "topP": 0.5}}),
            false,
        ),
    ];
    for (kind, (expected, lacks_seed)) in KINDS.into_iter().zip(sent) {
        let request = json!({
            "model": kind, "messages": [{"role": "user", "content": content}], "response_format": {"type": "json_object"},
            "stop": "END", "seed": 7, "top_p": 0.5, "logit_bias": {"1": 5}, "user": "ann",
        });
        let reply = server.api(TOKEN).post(PATH, request).await.1;
        assert_eq!(reply["choices"][0]["message"]["content"], "{\"red\": true}", "{reply}");
        assert_has(&user.last_request(), expected);
        let warnings = &reply["bayze"]["warnings"];
        assert_says(&warnings[0], "no effect: logit_bias.");
        assert_eq!(warnings[1].to_string().contains("without seed"), lacks_seed, "{kind}: {warnings}");
    }
}

#[tokio::test]
async fn a_conversation_that_makes_no_sense_is_refused_by_name() {
    let (user, server) = start(json!({})).await;
    let (asked, result) = (
        json!({"role": "user", "content": "Hi"}),
        json!({"role": "tool", "tool_call_id": "c1", "content": "x"}),
    );
    let called = json!({"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "f", "arguments": "{}"}}]});
    let mut long_name = called.clone();
    long_name["tool_calls"][0]["function"]["name"] = "n".repeat(129).into();
    let image =
        |url: &str| json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}]);
    for (field, value, phrase) in [
        ("messages", json!([asked, result]), "messages[1].tool_call_id: c1 is the result of no call"),
        ("messages", json!([asked, called, result, result]), "messages[3].tool_call_id"),
        ("messages", json!([asked, called, asked]), "messages[1].tool_calls[0]: the call c1 has no result"),
        ("messages", json!([asked, long_name, result]), "messages[1].tool_calls[0]: its name is longer"),
        ("messages", image("file:///etc/hostname"), "image_url"),
        ("messages", image("data:image/png;base64,!!"), "image_url"),
        ("tool_choice", json!({"type": "function", "function": {"name": "other"}}), "tool_choice"),
        (
            "response_format",
            json!({"type": "json_schema", "json_schema": {"schema": {"$ref": "https://example.com/s"}}}),
            "response_format: its schema refers to",
        ),
        ("temperature", json!(9), "temperature: must be from 0 to 2"),
    ] {
        let mut request = request(KINDS[0]);
        request[field] = value;
        let (status, reply) = server.api(TOKEN).post(PATH, request).await;
        assert_eq!(status, 400);
        assert_says(&reply["error"]["message"], phrase);
    }
    assert!(user.models.calls().is_empty());
}

#[tokio::test]
async fn what_one_request_is_refused_or_given_does_not_reach_the_next() {
    let (user, server) = start(json!({})).await;
    let with = |temperature: f64| {
        let mut request = request(KINDS[0]);
        request["temperature"] = temperature.into();
        request["tools"][0]["function"]["description"] = "Gives the temperature.".into();
        request
    };
    let refusal = json!({"error": {"message": "temperature must be in [0, 1]"}});
    user.models.script("m", [Reply::raw(400, refusal), forecaster()]);
    let (first, second) = (after_calls(&server, with(1.5)).await, after_calls(&server, with(0.5)).await);
    assert_eq!(user.last_request()["temperature"], 0.5);
    assert_ne!(first["messages"][2]["tool_call_id"], second["messages"][2]["tool_call_id"]);
}

#[tokio::test]
async fn a_refusal_of_one_callers_schema_or_effort_teaches_nothing_about_the_next_call() {
    let (user, server) = start(json!({})).await;
    let ask = async |refusals: usize, message: &str, more: Value| {
        let refusal = || Reply::raw(400, json!({"error": {"message": message}}));
        user.models.script("m", std::iter::repeat_with(refusal).take(refusals).chain([Reply::text("{}")]));
        let plain = json!({"model": "openai-responses", "temperature": 0, "messages": [{"role": "user", "content": "Hi"}]});
        assert_eq!(server.api(TOKEN).post(PATH, patched(plain, more)).await.0, 200);
        user.last_request()
    };
    let as_asked = json!({"store": false, "temperature": 0.0});
    for (name, refusals) in [("store", 1), ("temperature", 2)] {
        let schema = json!({"type": "object", "properties": {name: {"multipleOf": 2}}});
        let format = json!({"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}});
        let message = format!("Invalid schema at properties.{name}: multipleOf is not supported");
        assert_has(&ask(refusals, &message, format).await, as_asked.clone());
        assert_has(&ask(0, "", json!({})).await, as_asked.clone());
    }

    let message = "Thinking level MINIMAL is not supported for this model";
    for (refusals, effort, sent) in [(1, "minimal", None), (0, "high", Some("high")), (0, "minimal", None)] {
        let request = ask(refusals, message, json!({"reasoning_effort": effort})).await;
        assert_eq!(request["reasoning"]["effort"].as_str(), sent);
    }
}

#[tokio::test]
async fn a_cap_that_is_raised_and_an_image_that_costs_more_than_was_reserved_are_warned_of() {
    let (user, server) = start(json!({})).await;
    let content = json!([{"type": "image_url", "image_url": {"url": IMAGE}}]);
    let request = json!({"model": "openai-responses", "max_tokens": 1, "messages": [{"role": "user", "content": content}]});
    for (billed, is_over) in [(48_169, false), (60_000, true)] {
        let mut reply = Wire::Responses.whole(&Answer::new("Red."));
        reply["usage"] = json!({"input_tokens": billed, "output_tokens": 2});
        user.models.script("m", [Reply::raw(200, reply)]);
        let warnings = server.api(TOKEN).post(PATH, request.clone()).await.1["bayze"]["warnings"].to_string();
        assert_says(&warnings, "without so low a token cap");
        assert_eq!(warnings.contains("tokens_per_image"), is_over, "{warnings}");
    }
}
