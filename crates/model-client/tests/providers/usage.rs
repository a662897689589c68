//! Each vendor's way of counting, and what it comes to.

use model_client::{Price, Rates, catalogue};
use serde_json::json;
use testkit::models::{Answer, Reply};

use crate::{Case, Format};

#[tokio::test]
async fn a_call_costs_what_its_vendor_bills() {
    // A token costs $1 in, $0.10 from the cache, $2 into it and $10 out; a search, $0.50.
    let amount = |text: &str| text.parse().unwrap();
    let mut price = Price::new(Rates::new(amount("1e6"), amount("1e7")));
    price.rates.cached_input = Some(amount("1e5"));
    price.rates.cache_write = Some(amount("2e6"));
    price.per_search = Some(amount("0.5"));
    let reasoning = |tokens: u32| json!({"reasoning_tokens": tokens});
    for (format, usage, dollars) in [
        (
            Format::OpenAiChat,
            json!({"prompt_tokens": 10, "completion_tokens": 20, "completion_tokens_details": reasoning(900), "total_tokens": 930}),
            "9210",
        ),
        (
            Format::OpenAiChat,
            json!({"prompt_tokens": 10, "completion_tokens": 20, "completion_tokens_details": reasoning(5), "total_tokens": 35}),
            "260",
        ),
        (
            Format::OpenAiChat,
            json!({"prompt_tokens": 10, "completion_tokens": 20, "completion_tokens_details": reasoning(5), "total_tokens": 30}),
            "210",
        ),
        (
            Format::OpenAiChat,
            json!({"prompt_tokens": "10", "completion_tokens": 2.0, "prompt_cache_hit_tokens": 10}),
            "21",
        ),
        (
            Format::OpenAiChat,
            json!({"prompt_tokens": 10, "completion_tokens": 1, "prompt_tokens_details": {"cache_write_tokens": 4}, "num_search_queries": 3}),
            "25.5",
        ),
        (Format::OpenAiChat, json!({"prompt_tokens": 1, "completion_tokens": 1, "cost": 99.5}), "99.5"),
        (
            Format::OpenAiResponses,
            json!({"input_tokens": 10, "output_tokens": 1, "input_tokens_details": {"cached_tokens": 10}}),
            "11.5",
        ),
        (
            Format::Anthropic,
            json!({"input_tokens": 1, "cache_read_input_tokens": 10, "cache_creation_input_tokens": 100, "output_tokens": 1}),
            "212",
        ),
        (
            Format::Gemini,
            json!({"promptTokenCount": 1, "toolUsePromptTokenCount": 2, "candidatesTokenCount": 1, "thoughtsTokenCount": 9}),
            "103",
        ),
    ] {
        for stream in [false, true] {
            let answer = Answer { usage: Some(usage.clone()), sources: Some(json!([])), ..Answer::new("Hi") };
            let mut case = Case::new(format, stream, [answer.into()]).await;
            case.endpoint.quirks.reports_cost = true;
            assert_eq!(price.of(&case.run().await.unwrap().usage.unwrap()), amount(dollars), "{usage}");
        }
    }
}

#[tokio::test]
async fn counts_that_cannot_be_true_are_unknown() {
    for usage in [
        json!({"prompt_tokens": 10, "completion_tokens": 0}),
        json!({"prompt_tokens": 0, "completion_tokens": 5}),
        json!({"total_tokens": 9}),
    ] {
        let reply: Reply = Answer { usage: Some(usage), ..Answer::new("Hi") }.into();
        assert_eq!(Case::new(Format::OpenAiChat, false, [reply]).await.run().await.unwrap().usage, None);
    }
}

#[test]
fn a_long_prompt_is_billed_whole_at_its_tier() {
    let price = catalogue::find("", "gpt-5.5").unwrap().price.as_ref().unwrap();
    let (threshold, dearer) = price.above[0];
    let cost = |tokens| price.of(&model_client::Usage::new(tokens, 0));
    assert_eq!(cost(threshold), price.rates.input.times(threshold).share(1_000_000));
    assert_eq!(cost(threshold + 1), dearer.input.times(threshold + 1).share(1_000_000));
}
