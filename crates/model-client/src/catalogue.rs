//! Prices, limits and retirement dates of the vendors' text models, from LiteLLM's published table.
//!
//! ```
//! let model = model_client::catalogue::find("https://api.openai.com/v1", "gpt-5").unwrap();
//! assert!(model.price.is_some() && model.retires.is_some());
//! ```

use std::sync::{LazyLock, OnceLock};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Price, Vendor};

const RETIRES_SOON_DAYS: i32 = 60;
const STALE_AFTER_DAYS: i32 = 90;

/// `cargo xtask models` writes the file. It is read on first use.
static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(include_str!("../models.json")).unwrap_or_default());

#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'static")]
struct Table {
    date: Date,
    models: Vec<Listed>,
}

/// Parsing every price would be a sixth of the work of a start, so a model is parsed when it is asked for.
#[derive(Deserialize)]
#[serde(transparent, bound = "'de: 'static")]
struct Listed {
    json: &'static RawValue,
    #[serde(skip)]
    model: OnceLock<Option<Box<Model>>>,
}

impl Listed {
    fn model(&self) -> Option<&Model> {
        self.model.get_or_init(|| serde_json::from_str(self.json.get()).ok()).as_deref()
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Model {
    /// A [`Vendor::id`].
    pub vendor: String,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retires: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_input_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u32>,
    /// None if it is unknown. Where a vendor has cheaper hours, this is the price of the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
}

/// The model of that id at the vendor of `base_url`. At any other server, such as a gateway, it is its maker's.
pub fn find(base_url: &str, id: &str) -> Option<&'static Model> {
    let vendor = Vendor::at(base_url);
    let id = id.trim_start_matches("models/");
    let mentions = TABLE.models.iter().filter(|listed| listed.json.get().contains(id));
    mentions
        .filter_map(Listed::model)
        .find(|model| model.id == id && vendor.is_none_or(|vendor| vendor.id == model.vendor))
}

/// The day on which the table was made.
pub fn date() -> Date {
    TABLE.date
}

/// In UTC.
pub fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

/// A warning, if the table is too old to be trusted.
pub fn staleness(today: Date) -> Option<String> {
    (days_between(date(), today) > STALE_AFTER_DAYS).then(|| {
        format!("the model catalogue is stale: it is from {}, and prices may have changed; upgrade mcpd, or give your own", date())
    })
}

/// A warning such as "was retired on 2026-07-24", if that day has passed or is near.
pub fn retirement(retires: Date, today: Date) -> Option<String> {
    match days_between(today, retires) {
        ..=0 => Some(format!("was retired on {retires}")),
        1..=RETIRES_SOON_DAYS => Some(format!("will be retired on {retires}")),
        _ => None,
    }
}

fn days_between(earlier: Date, later: Date) -> i32 {
    (later - earlier).get_days()
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    #[test]
    fn a_model_is_its_hosts_or_else_its_makers_and_no_price_is_zero() {
        let vendor = |url, id| find(url, id).map(|model| model.vendor.as_str());
        assert_eq!(vendor("https://dashscope-intl.aliyuncs.com/v1", "deepseek-v4-pro"), Some("dashscope"));
        assert_eq!(vendor("https://gateway.example", "deepseek-v4-pro"), Some("deepseek"));
        assert_eq!(vendor("https://api.openai.com/v1", "deepseek-v4-pro"), None);
        assert_eq!(find("https://ark.cn-beijing.volces.com", "deepseek-v3-2-251201").unwrap().price, None);
        let mut prices = TABLE.models.iter().filter_map(|listed| listed.model().unwrap().price.as_ref());
        assert!(prices.all(|price| price.rates.input.min(price.rates.output) > crate::Amount::ZERO));
    }

    #[test]
    fn dates_warn_when_they_are_near_or_past() {
        let day = date();
        assert_eq!([0, 91].map(|age| staleness(day + age.days()).is_some()), [false, true]);
        let warnings =
            [0, 60, 61].map(|left| retirement(day + left.days(), day).map(|text| text[..4].to_owned()));
        assert_eq!(warnings, [Some("was ".into()), Some("will".into()), None]);
    }
}
