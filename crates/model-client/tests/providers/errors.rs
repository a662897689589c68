//! Errors as vendors and gateways document them.

use model_client::ErrorKind::{
    Auth, ContentBlocked, InsufficientBalance, InvalidRequest, ProviderUnavailable, RateLimit,
};
use serde_json::{Value, json};
use testkit::assert_says;
use testkit::models::{Answer, Ending, Reply};

use crate::{Case, FORMATS, Format, ending};

fn error(status: u16, error: Value) -> Reply {
    Reply::raw(status, json!({"error": error}))
}

#[tokio::test]
async fn each_vendors_error_has_its_kind() {
    let quota =
        "Allocated quota exceeded. See https://help.aliyun.com/zh/model-studio/error-code#token-limit";
    for (reply, kind) in [
        (
            error(
                429,
                json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
            ),
            InsufficientBalance,
        ),
        (
            error(
                400,
                json!({"type": "invalid_request_error", "message": "You have reached your specified API usage limits."}),
            ),
            InsufficientBalance,
        ),
        (error(400, json!({"code": "Arrearage", "message": "Access denied."})), InsufficientBalance),
        (error(403, json!({"code": "AccountOverdueError"})), InsufficientBalance),
        (error(429, json!({"code": "insufficient_quota", "message": quota})), RateLimit),
        (
            error(402, json!({"code": 402, "message": "In-flight budget"})).header("retry-after", "0"),
            RateLimit,
        ),
        (
            error(
                403,
                json!({"code": 403, "message": "No", "metadata": {"reasons": ["x"], "flagged_input": "y"}}),
            ),
            ContentBlocked,
        ),
        (error(403, json!({"code": 403, "message": "Key disabled"})), Auth),
        (error(400, json!({"details": [{"reason": "API_KEY_INVALID"}]})), Auth),
        (error(404, json!({"code": "model_not_found"})), InvalidRequest),
        (Reply::raw(404, "<html>Not Found</html>"), InvalidRequest),
    ] {
        for format in FORMATS {
            let case = Case::new(format, false, [reply.clone()]).await;
            let error = case.run().await.unwrap_err();
            let requests = if kind == RateLimit { 4 } else { 1 };
            assert_eq!(
                (error.kind, case.bodies().len(), error.interrupted),
                (kind, requests, false),
                "{error}"
            );
        }
    }
}

#[tokio::test]
async fn the_innermost_message_is_quoted_after_our_own_words() {
    let inner = json!({"error": {"message": "No model named xyz"}}).to_string();
    for body in [
        json!({"error": {"message": "Provider returned error", "metadata": {"raw": inner}}}),
        json!({"error": {"message": inner}}),
        json!([{"error": {"message": "No model named xyz"}}]),
        json!({"detail": "No model named xyz"}),
        json!({"errors": [{"message": "No model named xyz"}]}),
    ] {
        let mut case = Case::new(Format::OpenAiChat, false, [Reply::raw(404, body)]).await;
        let error = case.run().await.unwrap_err();
        assert_eq!(error.message, format!("{}: No model named xyz", error.our_words()));
        assert_says(error.our_words(), "404 (check the model id");
        case.endpoint.key = Some("e".into());
        assert_says(case.run().await.unwrap_err(), "rejected the key with 401: Incorrect API key");
    }
}

#[tokio::test]
async fn an_attempt_counts_once_the_model_has_begun_or_a_200_cannot_be_read() {
    for case in Case::streams(&[ending("", Ending::Overloaded)]).await {
        // Gemini's fake sends nothing before its error.
        let error = case.run().await.unwrap_err();
        assert_eq!((error.interrupted, error.usage), (case.endpoint.format != Format::Gemini, None));
    }
    for (reply, counts) in [
        (Reply::raw(200, "{\"choices\": [{\"mess"), true),
        (Reply::raw(200, ""), true),
        (Reply::raw(200, json!({"unheard": "of"})), true),
        (Reply::raw(504, ""), true),
        (error(200, json!({"code": 429})), false),
        (Reply::raw(503, ""), false),
    ] {
        for case in Case::all(std::slice::from_ref(&reply)).await {
            assert_eq!(case.run().await.unwrap_err().interrupted, counts, "{:?}", case.endpoint.format);
        }
    }
}

#[tokio::test]
async fn no_word_for_a_cut_or_a_fault_is_a_clean_stop() {
    for (word, expected) in [
        ("network_error", Err(ProviderUnavailable)),
        ("Timeout", Err(ProviderUnavailable)),
        ("abort", Err(ProviderUnavailable)),
        ("MALFORMED_FUNCTION_CALL", Err(ProviderUnavailable)),
        ("sensitive", Err(ContentBlocked)),
        ("guardrail_intervened", Err(ContentBlocked)),
        ("LANGUAGE", Err(ContentBlocked)),
        ("ESCALATION", Err(ContentBlocked)),
        ("PUP_LIMITED_DISABLED", Err(ContentBlocked)),
        ("MAX_TOKENS", Ok(true)),
        ("model_length", Ok(true)),
        ("repetition", Ok(true)),
        ("eos_token", Ok(false)),
        ("END_TURN", Ok(false)),
    ] {
        let reply = Answer { finish: Some(word), ..Answer::new("Half a") }.into();
        for case in
            Case::all(&[reply]).await.iter().filter(|case| case.endpoint.format != Format::OpenAiResponses)
        {
            let outcome = case.run().await;
            assert!(outcome.as_ref().err().is_none_or(|error| &*error.partial_text == "Half a"));
            assert_eq!(
                outcome.map(|completion| completion.truncated).map_err(|error| error.kind),
                expected,
                "{word}"
            );
            assert_eq!(case.bodies().len(), if expected == Err(ProviderUnavailable) { 4 } else { 1 });
        }
    }
    let chat = async |choice: Value| {
        let choice = testkit::workflows::patched(json!({"message": {"content": "Half"}}), choice);
        Case::new(Format::OpenAiChat, false, [Reply::raw(200, json!({"choices": [choice]}))])
            .await
            .run()
            .await
    };
    assert!(
        chat(json!({"finish_reason": "stop", "native_finish_reason": "MAX_TOKENS"})).await.unwrap().truncated
    );
    assert_eq!(
        chat(json!({"finish_reason": "stop", "error": {"code": 502}})).await.unwrap_err().kind,
        ProviderUnavailable
    );
    assert_eq!(chat(json!({"finish_reason": "novel"})).await.unwrap().unusual_finish.unwrap(), "novel");
}
