//! Every format against the strict fake, and what real providers are known to do.
#![allow(clippy::unwrap_used)]

mod errors;
mod parameters;
mod replies;
mod usage;

use std::time::Duration;

use model_client::ErrorKind::{
    Auth, ContentBlocked, Incomplete, InsufficientBalance, InvalidRequest, Network, ProviderUnavailable,
    RateLimit, Timeout, Unknown,
};
use model_client::{Client, Completion, Endpoint, Error, Format, JsonOutput, Request, Retry, TokenCapField};
use serde_json::{Value, json};
use testkit::models::{Answer, Ending, FakeModels, KEY, Reply, Wire};
use testkit::{assert_has, assert_says};

const FORMATS: [Format; 4] = [Format::OpenAiChat, Format::OpenAiResponses, Format::Anthropic, Format::Gemini];
const WIRES: [Wire; 4] = [Wire::Chat, Wire::Responses, Wire::Anthropic, Wire::Gemini];

struct Case {
    fake: FakeModels,
    client: Client,
    endpoint: Endpoint,
    request: Request,
}

impl Case {
    async fn new(format: Format, stream: bool, replies: impl IntoIterator<Item = Reply>) -> Self {
        let fake = FakeModels::start().await;
        fake.script("m", replies);
        let base_url = format!("{}{}", fake.url(), if format == Format::Gemini { "" } else { "/v1/" });
        let mut request = Request::new("m", "Hello");
        (request.stream, request.system, request.max_output_tokens) =
            (stream, Some("Be brief.".into()), Some(50));
        Self {
            endpoint: Endpoint::new(format, &base_url, Some(KEY.into())),
            fake,
            client: Client::default(),
            request,
        }
    }

    async fn all(replies: &[Reply]) -> Vec<Self> {
        let mut cases = Vec::new();
        for (format, stream) in FORMATS.into_iter().flat_map(|format| [(format, false), (format, true)]) {
            cases.push(Self::new(format, stream, replies.to_vec()).await);
        }
        cases
    }

    async fn streams(replies: &[Reply]) -> impl Iterator<Item = Self> {
        Self::all(replies).await.into_iter().filter(|case| case.request.stream)
    }

    async fn run(&self) -> Result<Completion, Error> {
        let mut retry = Retry::new(3, Duration::from_secs(30));
        retry.first_backoff = Duration::ZERO;
        self.client.complete(&self.endpoint, &self.request, &retry, &mut |_| {}).await
    }

    fn bodies(&self) -> Vec<Value> {
        self.fake.calls().into_iter().map(|call| call.body).collect()
    }
}

fn ending(text: &str, ending: Ending) -> Reply {
    Answer { ending, ..Answer::new(text) }.into()
}

#[tokio::test]
async fn text_and_usage_are_the_same_in_every_format() {
    for case in Case::all(&[Reply::text("你好, 😀")]).await {
        let Completion { text, truncated, usage, .. } = case.run().await.unwrap();
        let usage = usage.unwrap();
        assert_eq!((text.as_str(), truncated), ("你好, 😀", false));
        assert_eq!(
            (usage.input_tokens, usage.cached_input_tokens, usage.output_tokens),
            (100, 30, 20),
            "{:?}",
            case.endpoint
        );
        assert_eq!(usage.reasoning_tokens, if case.endpoint.format == Format::Anthropic { 0 } else { 5 });
        assert!(!case.bodies()[0].to_string().contains("temperature"));
    }
}

#[tokio::test]
async fn a_token_limit_keeps_text_but_is_an_error_without_any() {
    for case in Case::all(&[
        ending("Half", Ending::CutShort),
        ending("", Ending::CutShort),
        ending("<think>on and", Ending::CutShort),
    ])
    .await
    {
        assert!(case.run().await.unwrap().truncated);
        for _ in 0..2 {
            let error = case.run().await.unwrap_err();
            assert_eq!((error.kind, error.usage.unwrap().output_tokens), (Incomplete, 20));
        }
    }
}

#[tokio::test]
async fn a_refusal_is_an_error_and_is_not_retried() {
    for case in Case::all(&[ending("", Ending::Refused)]).await {
        assert_eq!((case.run().await.unwrap_err().kind, case.bodies().len()), (ContentBlocked, 1));
    }
}

#[tokio::test]
async fn a_stream_without_a_finish_is_incomplete_and_keeps_its_text() {
    for case in Case::streams(&[ending("So far", Ending::Closed)]).await {
        let error = case.run().await.unwrap_err();
        assert_eq!(
            (error.kind, &*error.partial_text, error.usage, error.interrupted),
            (Incomplete, "So far", None, true)
        );
    }
}

#[tokio::test]
async fn a_stall_or_an_error_in_a_stream_is_retried_without_joining_texts() {
    for first in [Ending::Stalled, Ending::Overloaded] {
        for mut case in
            Case::streams(&[ending("Old", first), Reply::text("New"), ending("Said", first)]).await
        {
            case.endpoint.idle_timeout =
                Duration::from_millis(if first == Ending::Stalled { 400 } else { 30_000 });
            assert_eq!(case.run().await.unwrap().text, "New");
            case.request.text_is_final = true;
            assert_eq!(
                case.run().await.unwrap_err().kind,
                if first == Ending::Stalled { Timeout } else { ProviderUnavailable }
            );
            assert_eq!(case.bodies().len(), 3);
        }
    }
}

#[tokio::test]
async fn odd_but_harmless_chunks_parse() {
    let events = ": hi\n\ndata:\n\ndata: : keepalive\n\n\
        data: {\"choices\":[{\"delta\":{\"role\":null,\"content\":null,\"refusal\":\"\"},\"finish_reason\":\"\"}],\"service_tier\":\"on_demand\"}\n\n\
        data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"},\"finish_reason\":\"eos\"}]}";
    let completion = Case::new(
        Format::OpenAiChat,
        true,
        [Reply::raw(200, events).header("content-type", "text/event-stream")],
    )
    .await
    .run()
    .await;
    assert_eq!(
        completion.map(|completion| (completion.text, completion.usage)).unwrap(),
        ("Hi".into(), None)
    );
}

#[tokio::test]
async fn failures_are_classified_and_retried_only_if_that_can_help() {
    let error = |status, error: Value| Reply::raw(status, json!({"error": error}));
    let daily = json!({"code": 429, "details": [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}, {"retryDelay": "1s"}]});
    for (reply, kind, requests) in [
        (Reply::raw(500, ""), ProviderUnavailable, 4),
        (
            Reply::raw(502, format!("<html>Bearer {KEY} lw-0123456789 AIzaSy0123456789</html>")),
            ProviderUnavailable,
            4,
        ),
        (Reply::raw(529, "").header("x-should-retry", "false"), ProviderUnavailable, 1),
        (Reply::raw(400, "").header("x-should-retry", "true"), InvalidRequest, 4),
        (Reply::raw(408, ""), Timeout, 4),
        (error(401, json!({"message": format!("Incorrect key: {KEY}")})), Auth, 1),
        (Reply::raw(402, ""), InsufficientBalance, 1),
        (error(429, json!({"code": "insufficient_quota"})), InsufficientBalance, 1),
        (error(429, json!("INSUFFICIENT QUOTA: insufficient_quota")), RateLimit, 4),
        (error(429, daily), InsufficientBalance, 1),
        (error(400, json!({"code": "content_filter"})), ContentBlocked, 1),
        (error(400, json!({"message": "messages.0.content is required"})), InvalidRequest, 1),
        (error(200, json!({"code": 429})), RateLimit, 4),
        (
            Reply::raw(200, "{\n  \"error\": {\n    \"code\": 503\n  }\n}\n")
                .header("content-type", "text/event-stream"),
            ProviderUnavailable,
            4,
        ),
        (Reply::raw(200, json!({"choices": null})), Unknown, 1),
        (Reply::raw(200, "<html>"), Unknown, 1),
        (Reply::raw(200, "x".repeat(3 << 20)), Unknown, 1),
        (Reply::raw(307, "").header("location", "/v1/chat/completions"), Unknown, 1),
    ] {
        for format in FORMATS {
            let case = Case::new(format, false, [reply.clone()]).await;
            let error = case.run().await.unwrap_err();
            assert_eq!((error.kind, case.bodies().len()), (kind, requests), "{error}");
            assert!(
                error.message.len() < 700
                    && !error.message.contains(KEY)
                    && !error.message.contains("0123456789"),
                "{error}"
            );
        }
    }
    let mut case =
        Case::new(Format::OpenAiChat, false, [error(429, json!({"code": "insufficient_quota"}))]).await;
    case.endpoint.quirks.quota_is_rate_limit = true;
    assert_eq!((case.run().await.unwrap_err().kind, case.bodies().len()), (RateLimit, 4));
    case.endpoint.base_url = "http://127.0.0.1:9".into();
    assert_eq!(case.run().await.map_err(|error| (error.kind, error.interrupted)), Err((Network, false)));
}

#[tokio::test]
async fn a_wait_is_honoured_or_reported_if_it_passes_the_deadline() {
    let gemini = Reply::raw(429, json!({"error": {"code": 429, "details": [{"retryDelay": "45.8s"}]}}));
    let limited = |name, value| Reply::raw(429, "").header(name, value);
    for reply in [
        gemini,
        limited("retry-after", "45.8"),
        limited("retry-after-ms", "45800"),
        limited("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"),
    ] {
        let case = Case::new(Format::Gemini, false, [reply]).await;
        let error = case.run().await.unwrap_err();
        assert_says(&error, "asks for a wait of");
        assert!(error.retry_after.unwrap() > Duration::from_secs(45) && case.bodies().len() == 1);
    }
    let case = Case::new(
        Format::Anthropic,
        false,
        [limited("retry-after", "0.3"), limited("retry-after", "-1"), Reply::text("Hi")],
    )
    .await;
    case.run().await.unwrap();
    assert!(case.fake.calls()[1].at >= case.fake.calls()[0].at + Duration::from_millis(300));
}

#[tokio::test]
async fn the_deadline_closes_the_connection() {
    let case = Case::new(Format::OpenAiChat, false, [Reply::Hang]).await;
    let retry = Retry::new(3, Duration::from_secs(1));
    assert_eq!(
        case.client.complete(&case.endpoint, &case.request, &retry, &mut |_| {}).await.unwrap_err().kind,
        Timeout
    );
    case.fake.in_flight(0).await;
}

#[tokio::test]
async fn leading_reasoning_is_separated_and_quoted_tags_survive() {
    for (said, answer) in [
        ("\n<think>Hm.</think>\n\nUse <think>x</think>.", "Use <think>x</think>."),
        ("Hm.\n</think>\n\nYes", "Yes"),
        ("End with `</think>` here", "End with `</think>` here"),
        ("Use <think>x</think>.", "Use <think>x</think>."),
        ("<thin", "<thin"),
        (
            "Add this:\n\n    </reasoning>\n\nThen it parses.",
            "Add this:\n\n    </reasoning>\n\nThen it parses.",
        ),
        ("<thinking>Hm.</thinking>Yes", "Yes"),
        ("<thought>Hm.</thought>\nYes", "Yes"),
        ("[THINK]Hm.[/THINK]Yes", "Yes"),
        ("◁think▷Hm.◁/think▷Yes", "Yes"),
        ("<seed:think>Hm.</seed:think>Yes", "Yes"),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes", "Yes"),
        ("[THINKING aloud] Yes", "[THINKING aloud] Yes"),
    ] {
        for mut case in Case::all(&[Reply::text(said)]).await {
            assert_eq!(case.run().await.unwrap().text, answer, "{:?}", case.endpoint.format);
            case.endpoint.quirks.separate_thinking = false;
            assert_eq!(case.run().await.unwrap().text, said);
        }
    }
}

fn verdict() -> Option<JsonOutput> {
    #[derive(serde::Deserialize)]
    struct Verdict {
        #[serde(rename = "note")]
        _note: String,
    }
    Some(JsonOutput::new::<Verdict>("verdict", json!({"type": "object", "required": ["note"]})))
}

#[tokio::test]
async fn json_loses_its_outer_fence_and_is_validated() {
    for mut case in
        Case::all(&[Reply::text("```json\n{\"note\": \"```x```\"}\n```"), Reply::text("{\"other\": 1}")])
            .await
    {
        case.request.json = verdict();
        assert_eq!(case.run().await.unwrap().text, "{\"note\": \"```x```\"}");
        assert_says(case.run().await.unwrap_err(), "requested shape");
        assert!(case.bodies().len() == 2 && case.bodies()[0].to_string().contains("\"required\""));
    }
}

#[tokio::test]
async fn a_refused_parameter_is_changed_once_and_remembered() {
    for (refusal, changed) in [
        ("unsupported_value: 'temperature' does not support 0.2", json!({"temperature": null})),
        (
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'",
            json!({"max_tokens": null, "max_completion_tokens": 50}),
        ),
        ("This response_format type is unavailable now", json!({"response_format": {"type": "json_object"}})),
        ("enable_thinking must be set to false for non-streaming calls", json!({"stream": true})),
    ] {
        let refused = Reply::raw(400, json!({"error": {"message": refusal}}));
        let mut case =
            Case::new(Format::OpenAiChat, false, [refused.clone(), Reply::text("{\"note\": \"\"}"), refused])
                .await;
        (case.request.temperature, case.request.json) = (Some(0.2), verdict());
        case.run().await.unwrap();
        assert_says(case.run().await.unwrap_err(), refusal);
        // A server that refuses plain JSON mode too is asked once more, without it.
        assert_eq!(case.bodies().len(), if refusal.contains("response_format") { 4 } else { 3 });
        assert_has(
            &case.bodies()[..3].into(),
            json!([{"temperature": 0.2, "max_tokens": 50, "stream": false}, changed, changed]),
        );
    }
}

#[tokio::test]
async fn provider_differences_are_data() {
    let mut case = Case::new(Format::OpenAiChat, false, [Reply::text("{\"note\": \"\"}")]).await;
    let quirks = &mut case.endpoint.quirks;
    (quirks.token_cap_field, quirks.json_schema, case.request.json) =
        (TokenCapField::MaxCompletionTokens, false, verdict());
    quirks
        .extra_body
        .extend([("enable_thinking".into(), json!(false)), ("max_completion_tokens".into(), json!(9999))]);
    case.run().await.unwrap();
    assert_has(&case.bodies()[0], json!({"max_completion_tokens": 50, "enable_thinking": false}));
    assert_says(&case.bodies()[0]["messages"][0]["content"], "JSON object that fits this schema");
}

#[test]
fn a_client_works_on_a_runtime_while_another_that_used_it_is_idle() {
    let of_the_fake = tokio::runtime::Runtime::new().unwrap();
    let case = of_the_fake.block_on(Case::new(Format::OpenAiChat, false, [Reply::text("Hi")]));
    let runtimes =
        [(); 2].map(|()| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    for runtime in &runtimes {
        assert_eq!(runtime.block_on(case.run()).unwrap().text, "Hi");
        // Lets the connection go back to its pool.
        runtime.block_on(tokio::task::yield_now());
    }
}
