//! What is sent, and what is sent again after a refusal.

use model_client::{JsonOutput, Role, Turn, WebSearch};
use serde_json::json;
use testkit::assert_has;
use testkit::models::Reply;

use crate::{Case, FORMATS, Format};

async fn with_everything(format: Format, replies: impl IntoIterator<Item = Reply>) -> Case {
    let mut case = Case::new(format, true, replies).await;
    case.request.temperature = Some(0.2);
    case.request.reasoning_effort = Some("low".into());
    case.request.json = Some(JsonOutput::unchecked("v", json!({"type": "object"})));
    case.request.web_search = Some(WebSearch::default());
    case.request.turns.insert(0, Turn { role: Role::Assistant, text: "Earlier".into() });
    case
}

#[tokio::test]
async fn any_optional_parameter_that_is_refused_by_name_is_dropped_once() {
    let says = |message: &str| json!({"error": {"message": message}});
    let verify = "Your organization must be verified to stream this model.";
    for (format, refusal, gone) in [
        (
            Format::OpenAiChat,
            json!({"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted"}]}),
            "stream_options",
        ),
        (
            Format::OpenAiChat,
            says("Unrecognized request argument supplied: reasoning_effort"),
            "reasoning_effort",
        ),
        (
            Format::OpenAiChat,
            json!({"error": {"message": verify, "param": "stream", "code": "unsupported_value"}}),
            "\"stream\":true",
        ),
        (Format::OpenAiResponses, says(verify), "\"stream\":true"),
        (Format::OpenAiResponses, says("Unknown parameter: 'include'."), "include"),
        (
            Format::OpenAiResponses,
            json!({"error": {"message": "Unknown parameter", "param": "input[0].phase"}}),
            "phase",
        ),
        (Format::OpenAiResponses, says("text.format of type json_schema is not supported"), "json_schema"),
        (Format::Anthropic, says("output_config.format: Extra inputs are not permitted"), "json_schema"),
        (Format::Anthropic, says("adaptive thinking is not supported on this model"), "thinking"),
        (
            Format::Gemini,
            says("Invalid JSON payload received. Unknown name \"responseJsonSchema\""),
            "responseJsonSchema",
        ),
        (Format::Gemini, says("Thinking level is not supported for this model."), "thinkingConfig"),
    ] {
        let case = with_everything(format, [Reply::raw(422, &refusal), Reply::text("Hi")]).await;
        for _ in 0..2 {
            case.run().await.unwrap_or_else(|error| panic!("{error}"));
        }
        let has =
            |part: &str| Vec::from_iter(case.bodies().iter().map(|body| body.to_string().contains(part)));
        assert_eq!((has(gone), has("temperature")), (vec![true, false, false], vec![true; 3]), "{refusal}");
    }
}

#[tokio::test]
async fn a_callers_text_or_a_wrong_value_changes_nothing() {
    let prompt = "Unsupported parameter: temperature, stream and response_format";
    for refusal in [
        json!({"error": {"message": format!("Invalid content: '{prompt}'")}}),
        json!({"detail": [{"loc": ["body", "messages", 1], "msg": "Too long", "input": prompt}]}),
        json!({"error": {"message": "Unsupported value: 'low'. Supported values are: 'high'.", "param": "reasoning_effort"}}),
    ] {
        for format in FORMATS {
            let mut case = with_everything(format, [Reply::raw(400, &refusal), Reply::text("Hi")]).await;
            case.request.turns[1].text = prompt.into();
            assert!(case.run().await.is_err(), "{refusal}");
            case.run().await.unwrap();
            assert_eq!(case.bodies()[0], case.bodies()[1]);
        }
    }
    // Nor is anything learnt from a change that did not help.
    let refusal = Reply::raw(400, json!({"error": {"message": "Invalid temperature of tone"}}));
    let mut case = with_everything(Format::OpenAiChat, [refusal.clone(), refusal, Reply::text("Hi")]).await;
    case.request.json = None;
    assert!(case.run().await.is_err() && case.run().await.is_ok());
    assert_eq!(case.bodies()[2]["temperature"], 0.2);
}

#[tokio::test]
async fn a_query_in_the_base_url_stays_at_the_end() {
    for mut case in Case::all(&[Reply::text("Hi")]).await {
        case.endpoint.base_url += "/?api-version=1";
        case.run().await.unwrap();
        assert!(case.fake.calls()[0].path.ends_with("api-version=1"));
    }
}

#[tokio::test]
async fn responses_gets_a_location_a_phase_and_a_cap_that_it_takes() {
    let mut case = with_everything(Format::OpenAiResponses, [Reply::text("Hi")]).await;
    case.request.max_output_tokens = Some(1);
    case.run().await.unwrap();
    assert_has(
        &case.bodies()[0],
        json!({"max_output_tokens": 16, "input": [{"phase": "final_answer"}, {"phase": null}], "tools": [{"user_location": {"type": "approximate"}}]}),
    );
}

#[tokio::test]
async fn the_token_cap_the_limit_on_searches_and_not_storing_are_not_given_up_to_an_echo() {
    for (format, prompt, message) in [
        (
            Format::OpenAiChat,
            "Explain:\n\"max_completion_tokens\"\n",
            r#"Unsupported prompt: "Explain:\n\"max_completion_tokens\"\n""#,
        ),
        (Format::OpenAiResponses, "store", "Unsupported prompt: \"store\""),
        (Format::OpenAiResponses, "Hello", "Unknown parameter: max_tool_calls"),
    ] {
        let mut case = with_everything(
            format,
            [Reply::raw(400, json!({"error": {"message": message}})), Reply::text("Hi")],
        )
        .await;
        case.request.turns[1].text = prompt.into();
        case.request.json = None;
        case.request.web_search.as_mut().unwrap().max_searches = Some(1);
        assert!(case.run().await.is_err() && case.bodies().len() == 1, "{message}");
    }
}

#[tokio::test]
async fn an_optional_schema_goes_after_a_refusal_that_names_nothing_but_only_for_that_request() {
    for format in FORMATS {
        let case = with_everything(format, [Reply::raw(400, "Bad request"), Reply::text("Hi")]).await;
        assert!(case.run().await.is_ok() && case.run().await.is_ok());
        let has_schema =
            case.bodies().into_iter().map(|body| body.to_string().contains(r#"{"type":"object"}"#));
        assert_eq!(Vec::from_iter(has_schema), [true, false, true]);
    }
}
