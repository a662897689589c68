//! What an attempt may cost before it is made, and what it may have cost afterwards.

use serde::{Deserialize, Serialize};

use crate::{Amount, Completion, Error, Message, Quirks, Request, Tools, Usage};

/// The marks that a chat template puts around one message.
const TOKENS_AROUND_MESSAGE: u64 = 8;
/// No vendor caches a shorter prompt, so none bills it as a cache write.
const SHORTEST_CACHED_PROMPT: u64 = 512;
/// Pages that a search reads are billed as input.
const TOKENS_PER_SEARCH: u64 = 25_000;
/// Vendors add instructions of their own to a request that has tools.
const TOKENS_AROUND_TOOLS: u64 = 600;
/// And marks around each definition, and around each call and its result.
const TOKENS_AROUND_TOOL: u64 = 100;
/// OpenAI's and Anthropic's fee.
const USUAL_SEARCH_FEE_BILLIONTHS: u64 = 10_000_000;

/// A model's price, in US dollars.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Price {
    #[serde(flatten)]
    pub rates: Rates,
    /// Each holds for the whole of a call that has more input tokens than its number. In rising order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub above: Vec<(u64, Rates)>,
    /// Default: the usual fee of a cent, unless the model is free.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_search: Option<Amount>,
}

/// For a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Rates {
    pub input: Amount,
    pub output: Amount,
    /// Default: as `input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_input: Option<Amount>,
    /// Default: a quarter more than `input`, as the vendors that report writes charge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<Amount>,
}

/// The most that one attempt can be billed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorstCase {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub searches: u64,
}

/// What to book for an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Charge {
    pub amount: Amount,
    /// The provider did not say what it billed, so this is the most that it can have been.
    pub is_worst_case: bool,
}

impl WorstCase {
    /// It takes a token for each byte, which no tokeniser exceeds; digits and encoded data come close.
    pub fn of(request: &Request, quirks: &Quirks) -> Self {
        let schema = request.json.as_ref().map(|json| json.instruction());
        let messages = request.conversation();
        // A caller's schema may be sent twice: in words, and as the format.
        let again = schema.as_ref().filter(|_| request.json.as_ref().is_some_and(|json| json.is_foreign));
        let instructions = request.system.iter().chain(&schema).chain(again).map(String::as_str);
        let texts = instructions.chain(messages.iter().flat_map(Message::texts));
        let images = messages.iter().flat_map(Message::images).count() as u64;
        let prompt = texts.map(|text| text.len() as u64 + TOKENS_AROUND_MESSAGE).sum::<u64>()
            + images * u64::from(quirks.tokens_per_image)
            + tool_tokens(&request.tools, &messages);
        let searches =
            request.web_search.as_ref().map_or(0, |search| search.max_searches.unwrap_or(u32::MAX));
        let cap = request.max_output_tokens.unwrap_or(u32::MAX).max(crate::formats::LEAST_TOKEN_CAP);
        let choices = quirks.extra_body.get("n").and_then(|count| count.as_u64()).unwrap_or(1).max(1);
        Self {
            input_tokens: prompt + u64::from(searches) * TOKENS_PER_SEARCH,
            output_tokens: (u64::from(cap) + u64::from(quirks.uncapped_reasoning_tokens))
                .saturating_mul(choices),
            searches: searches.into(),
        }
    }
}

/// False if the provider refused the attempt, or was never reached.
pub fn may_be_billed(outcome: &Result<Completion, Error>) -> bool {
    outcome.as_ref().err().is_none_or(|error| error.interrupted || error.usage.is_some())
}

impl Usage {
    /// What the provider reported of an attempt, however that ended.
    pub fn of(outcome: &Result<Completion, Error>) -> Option<Self> {
        outcome.as_ref().map_or_else(|error| error.usage, |completion| completion.usage)
    }
}

fn tool_tokens(tools: &Tools, messages: &[Message]) -> u64 {
    let definitions =
        tools.functions.iter().map(|tool| serde_json::to_string(tool).map_or(0, |json| json.len()));
    let calls = messages.iter().flat_map(Message::calls).map(|call| 2 * (call.id.len() + call.name.len()));
    let own: u64 = definitions.chain(calls).map(|bytes| bytes as u64 + TOKENS_AROUND_TOOL).sum();
    let state: usize =
        messages.iter().filter_map(|message| Some(message.calls().first()?.state.size())).sum();
    if own == 0 { 0 } else { TOKENS_AROUND_TOOLS + own + state as u64 }
}

impl Rates {
    pub fn new(input: Amount, output: Amount) -> Self {
        Self { input, output, ..Self::default() }
    }

    fn cache_write(&self) -> Amount {
        self.cache_write.unwrap_or(self.input.times(5).share(4))
    }
}

impl Price {
    pub fn new(rates: Rates) -> Self {
        Self { rates, ..Self::default() }
    }

    pub fn of(&self, usage: &Usage) -> Amount {
        let rates = self.tiers_up_to(usage.input_tokens).last().unwrap_or(&self.rates);
        let plain = usage
            .input_tokens
            .saturating_sub(usage.cached_input_tokens)
            .saturating_sub(usage.cache_write_tokens);
        let tokens = rates.input.times(plain)
            + rates.cached_input.unwrap_or(rates.input).times(usage.cached_input_tokens)
            + rates.cache_write().times(usage.cache_write_tokens)
            + rates.output.times(usage.output_tokens);
        let listed = tokens.share(1_000_000) + self.search_fee().times(usage.searches);
        listed.max(usage.billed.unwrap_or_default())
    }

    pub fn at_most(&self, worst: WorstCase) -> Amount {
        let tokens = self.tiers_up_to(worst.input_tokens).map(|rates| {
            let input = match worst.input_tokens < SHORTEST_CACHED_PROMPT {
                true => rates.input,
                false => rates.input.max(rates.cache_write()),
            };
            input.times(worst.input_tokens) + rates.output.times(worst.output_tokens)
        });
        tokens.max().unwrap_or_default().share(1_000_000) + self.search_fee().times(worst.searches)
    }

    /// None if the provider refused the attempt, or was never reached.
    pub fn charge(&self, outcome: &Result<Completion, Error>, worst: WorstCase) -> Option<Charge> {
        match Usage::of(outcome) {
            Some(usage) => Some(Charge { amount: self.of(&usage), is_worst_case: false }),
            None => {
                may_be_billed(outcome).then(|| Charge { amount: self.at_most(worst), is_worst_case: true })
            }
        }
    }

    fn tiers_up_to(&self, input_tokens: u64) -> impl Iterator<Item = &Rates> {
        let reached = self.above.iter().filter(move |(threshold, _)| input_tokens > *threshold);
        [&self.rates].into_iter().chain(reached.map(|(_, rates)| rates))
    }

    fn search_fee(&self) -> Amount {
        let is_free = self.rates.input + self.rates.output == Amount::ZERO;
        self.per_search.unwrap_or(Amount::from_billionths(if is_free {
            0
        } else {
            USUAL_SEARCH_FEE_BILLIONTHS
        }))
    }
}
