//! A model's price, as a configuration file gives it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Amount, Price, Rates};

/// `catalog`, or the user's own figures in the shape `Own`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Pricing<Own> {
    Named(PriceSource),
    Own(Own),
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PriceSource {
    Catalog,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PriceList {
    pub input_per_1m_tokens: Amount,
    pub output_per_1m_tokens: Amount,
    /// Default: the price of input.
    pub cached_input_per_1m_tokens: Option<Amount>,
    /// Default: 1.25 times the price of input.
    pub cache_write_per_1m_tokens: Option<Amount>,
    /// The fee for one web search. Default: $0.01, unless the model is free.
    pub per_search: Option<Amount>,
}

impl PriceList {
    /// `rate` is what a unit of its currency is worth, unless that is the US dollar.
    pub fn in_dollars(&self, rate: Option<Amount>) -> Price {
        let dollars = |amount: Amount| rate.map_or(amount, |rate| amount.converted(rate));
        let rates = Rates {
            cached_input: self.cached_input_per_1m_tokens.map(dollars),
            cache_write: self.cache_write_per_1m_tokens.map(dollars),
            ..Rates::new(dollars(self.input_per_1m_tokens), dollars(self.output_per_1m_tokens))
        };
        Price { per_search: self.per_search.map(dollars), ..Price::new(rates) }
    }
}
