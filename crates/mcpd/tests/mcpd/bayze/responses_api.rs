//! `/v1/responses`. Agent frameworks try it in `cargo xtask interop`.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::models::{Answer, Ending, Reply};
use testkit::workflows::{KINDS, one_step};
use testkit::{Api, assert_has, assert_says, text};

use super::tool_calls::forecaster;
use super::{TOKEN, User};

const PATH: &str = "/v1/responses";

/// An invented reasoning id would be refused by the vendor that a client sends it to.
#[tokio::test]
async fn a_tool_loop_has_no_reasoning_items_and_passes_on_none() {
    let user = User::with_each_kind(json!({})).await;
    user.models.script("m", [forecaster()]);
    let server = user.world.serve("bayze").await;
    for kind in KINDS {
        let mut input = vec![json!({"role": "user", "content": "Weather?"})];
        let request = |input: &[Value]| json!({"model": kind, "instructions": "Be brief.", "input": input, "tools": [{"type": "function", "name": "weather"}]});
        let first = server.api(TOKEN).post(PATH, request(&input)).await.1;
        assert_has(
            &first,
            json!({"object": "response", "status": "completed", "output": vec![json!({"type": "function_call", "name": "weather"}); 2]}),
        );
        let calls = first["output"].as_array().unwrap();
        input.push(json!({"type": "reasoning", "id": "made_up", "summary": []}));
        input.extend(calls.iter().cloned());
        input.extend(calls.iter().map(
            |call| json!({"type": "function_call_output", "call_id": call["call_id"], "output": "sunny"}),
        ));
        let second = server.api(TOKEN).post(PATH, request(&input)).await.1;
        assert_has(
            &second,
            json!({"output": [{"content": [{"type": "output_text", "text": "Take a hat."}]}], "usage": {"total_tokens": 120}}),
        );
    }
}

#[tokio::test]
async fn a_stream_says_whether_its_text_is_whole() {
    let user = User::with_one(one_step("m", json!({}))).await;
    let server = user.world.serve("bayze").await;
    for (ending, last) in
        [(Ending::Done, "completed"), (Ending::CutShort, "incomplete"), (Ending::Closed, "failed")]
    {
        user.models.script("m", [Reply::from(Answer { ending, ..Answer::new("Hello") })]);
        let request = json!({"model": "w", "input": "Hi", "stream": true});
        let events = Api::messages(server.api(TOKEN).request(Method::POST, PATH).json(&request)).await;
        let deltas = events.iter().filter(|event| event["type"] == "response.output_text.delta");
        assert_eq!(deltas.map(|event| text(&event["delta"])).collect::<Vec<_>>(), ["Hel", "lo"]);
        assert!(events.iter().zip(0..).all(|(event, number)| event["sequence_number"] == number));
        assert_has(
            events.last().unwrap(),
            json!({"type": format!("response.{last}"), "response": {"status": last}}),
        );
    }
}

#[tokio::test]
async fn stored_state_is_refused_and_the_wish_for_it_is_warned_of() {
    let user = User::with_one(one_step("mock-a", json!({}))).await;
    let server = user.world.serve("bayze").await;
    let post = async |more| {
        server
            .api(TOKEN)
            .post(PATH, testkit::workflows::patched(json!({"model": "w", "input": "Hi"}), more))
            .await
    };
    for (more, param) in [
        (json!({"previous_response_id": "resp_1"}), "previous_response_id"),
        (json!({"background": true}), "background"),
        (json!({"input": [{"type": "item_reference", "id": "x"}]}), "input[0]"),
        (
            json!({"input": [{"type": "function_call_output", "call_id": "c", "output": ""}]}),
            "input[0].call_id",
        ),
        (json!({"tools": [{"type": "web_search"}]}), "tools"),
    ] {
        assert_has(&json!(post(more).await), json!([400, {"error": {"param": param}}]));
    }
    let reply = post(json!({"store": true})).await.1;
    assert_eq!(reply["store"], false);
    assert_says(&reply["bayze"]["warnings"], "no effect: store");
}
