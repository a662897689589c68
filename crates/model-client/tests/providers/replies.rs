//! Good replies in bad wrappings, and what comes with the text.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::json;
use testkit::assert_says;
use testkit::models::{Answer, Reply, Wire};

use crate::{Case, FORMATS, Format, WIRES};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_good_body_is_read_whatever_its_headers_say() {
    for (format, wire) in FORMATS.into_iter().zip(WIRES) {
        let answer = Answer::new("A~z");
        for body in [wire.whole(&answer).to_string(), wire.events(&answer).concat()] {
            let body = body.replace('~', "\\ud83c");
            for reply in [
                Reply::raw(200, &body),
                Reply::raw(200, format!("\u{feff}\n \n{body}")).header("content-type", "text/html"),
                Reply::raw(200, &body)
                    .header("content-type", "text/event-stream")
                    .header("content-encoding", "gzip"),
                Reply::bytes(gzip(body.as_bytes()))
                    .header("content-type", "application/json")
                    .header("content-encoding", "gzip"),
                Reply::bytes(gzip(body.as_bytes())),
            ] {
                for stream in [false, true] {
                    let completion = Case::new(format, stream, [reply.clone()]).await.run().await.unwrap();
                    assert_eq!(
                        (completion.text.as_str(), completion.usage.unwrap().output_tokens),
                        ("A\u{fffd}z", 20)
                    );
                }
            }
        }
    }
}

#[tokio::test]
async fn compression_does_not_lift_the_limit_or_hide_an_error() {
    let run = async |reply| Case::new(Format::OpenAiChat, false, [reply]).await.run().await.unwrap_err();
    assert_says(run(Reply::bytes(gzip(&vec![b'{'; 20 << 20]))).await, "over the limit");
    let body = gzip(br#"{"error": {"message": "No such thing"}}"#);
    assert_says(run(Reply::Raw { status: 400, headers: Vec::new(), body }).await, "400: No such thing");
}

#[tokio::test]
async fn citation_markers_go_and_spans_follow() {
    let said = "Sun\u{e200}cite\u{e202}turn1search3\u{e201} [x] \u{e200} icon";
    let annotations =
        vec![json!({"type": "url_citation", "url": "https://a.example", "start_index": 23, "end_index": 26})];
    for case in Case::all(&[Answer { annotations, ..Answer::new(said) }.into()]).await {
        let completion = case.run().await.unwrap();
        assert_eq!(completion.text, "Sun [x] \u{e200} icon");
        if case.endpoint.format == Format::OpenAiResponses {
            assert_eq!(&completion.text[completion.citations[0].span.clone().unwrap()], "[x]");
        }
    }
}

#[tokio::test]
async fn chat_keeps_its_citations_and_annotations() {
    let mut body = Wire::Chat.whole(&Answer::new("Hi"));
    body["citations"] = json!(["https://a.example"]);
    body["choices"][0]["message"]["annotations"] =
        json!([{"type": "url_citation", "url_citation": {"url": "https://b.example", "title": "B"}}]);
    let completion = Case::new(Format::OpenAiChat, false, [Reply::raw(200, body)]).await.run().await.unwrap();
    let cited = completion.citations.iter().map(|cited| (cited.url.as_str(), cited.title.as_deref()));
    assert_eq!(Vec::from_iter(cited), [("https://a.example", None), ("https://b.example", Some("B"))]);
}

#[tokio::test]
async fn a_silence_ends_no_stream_by_default() {
    let (held, release) = Answer::held("At last");
    let case = Case::new(Format::OpenAiResponses, true, [held]).await;
    let (begun, has_begun) = tokio::sync::oneshot::channel();
    let mut begun = Some(begun);
    let mut listener =
        |_: model_client::Event<'_>| begun.take().into_iter().for_each(|begun| begun.send(()).unwrap());
    let (outcome, ()) =
        tokio::join!(case.client.attempt(&case.endpoint, &case.request, &mut listener), async {
            has_begun.await.unwrap();
            tokio::time::pause();
            tokio::time::sleep(std::time::Duration::from_secs(1000)).await;
            tokio::time::resume();
            release.cancel();
        });
    assert_eq!(outcome.unwrap().text, "At last");
}

#[tokio::test]
async fn a_chat_stream_that_repeats_its_text_or_counts_too_early_is_read_right() {
    let chunk = |delta: &str, so_far: &str, more: &str| {
        let choice = json!({"delta": {"content": delta}, "message": {"content": so_far}});
        format!("data: {{\"object\": \"chat.completion\", \"choices\": [{choice}]{more}}}\n\n")
    };
    let early = r#", "usage": {"prompt_tokens": 5, "completion_tokens": 1}"#;
    let events = chunk("The", "The", early) + &chunk(" sky", "The sky", "");
    let run = async |events: String| {
        Case::new(Format::OpenAiChat, true, [Reply::raw(200, events)]).await.run().await
    };
    assert_eq!(&*run(events.clone()).await.unwrap_err().partial_text, "The sky");
    let completion = run(events + "data: [DONE]\n\n").await.unwrap();
    assert_eq!((completion.text.as_str(), completion.usage), ("The sky", None));
}

#[tokio::test]
async fn paid_text_outlasts_a_failed_retry_a_deadline_and_a_tag_that_is_never_closed() {
    use testkit::models::Ending::{Done, Overloaded, Stalled};
    for (first, text) in [(Overloaded, "Half"), (Stalled, "Half"), (Done, "<think>Half")] {
        let case =
            Case::new(Format::Anthropic, true, [crate::ending(text, first), Reply::raw(400, "")]).await;
        let retry = model_client::Retry::new(1, std::time::Duration::from_secs(3));
        let error =
            case.client.complete(&case.endpoint, &case.request, &retry, &mut |_| {}).await.unwrap_err();
        assert_eq!(&*error.partial_text, "Half", "{error}");
    }
}
