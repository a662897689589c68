//! Exact amounts. A float appears only where JSON and YAML demand a number.

use std::borrow::Cow;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Sub};
use std::str::FromStr;

use rust_decimal::prelude::{FromPrimitive, ToPrimitive};
use rust_decimal::{Decimal, RoundingStrategy};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A decimal that is never negative and never overflows: US dollars, unless it is a price or a rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Amount(Decimal);

const NOT_AN_AMOUNT: &str = "must be a number, 0 or more";

impl Amount {
    pub const ZERO: Self = Self(Decimal::ZERO);

    pub fn from_billionths(billionths: u64) -> Self {
        Self(Decimal::ONE).times(billionths).share(1_000_000_000)
    }

    pub fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }

    /// One of `count` equal parts.
    pub fn share(self, count: u64) -> Self {
        Self(self.0.checked_div(count.into()).unwrap_or_default())
    }

    pub fn converted(self, rate: Self) -> Self {
        Self(self.0.saturating_mul(rate.0))
    }

    /// Up to the next millionth, for people.
    pub fn rounded(self) -> Self {
        Self(self.0.round_dp_with_strategy(6, RoundingStrategy::AwayFromZero))
    }

    /// Such as `$0.1200`, for tables and pages. It is rounded up, so that no cost shows as nothing.
    pub fn dollars(self) -> String {
        format!("${:.4}", self.0.round_dp_with_strategy(4, RoundingStrategy::AwayFromZero))
    }

    /// In billionths, rounded up, and small enough that a database can add many.
    pub fn billionths(self) -> i64 {
        const LARGEST: i64 = i64::MAX >> 12;
        self.times(1_000_000_000).0.ceil().to_i64().unwrap_or(LARGEST).min(LARGEST)
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0).max(Decimal::ZERO))
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        let out_of_range = if number > 1.0 { Decimal::MAX } else { Decimal::ZERO };
        let amount = Self(Decimal::from_f64(number.abs()).unwrap_or(out_of_range));
        (number >= 0.0 && number.is_finite()).then_some(amount).ok_or(NOT_AN_AMOUNT)
    }
}

impl From<Amount> for f64 {
    /// By way of the digits, so that JSON shows those digits.
    fn from(amount: Amount) -> Self {
        amount.to_string().parse().unwrap_or_default()
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().trim_start_matches('$').parse::<f64>().map_err(|_| NOT_AN_AMOUNT)?.try_into()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.normalize().fmt(f)
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number", "minimum": 0})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_exact_and_extremes_do_not_panic() {
        let amount = |text: &str| text.parse::<Amount>().unwrap();
        assert_eq!(serde_json::to_string(&(amount("0.1") + amount("0.2"))).unwrap(), "0.3");
        assert!(amount("1e300").times(u64::MAX).billionths() > 1_000_000_000_000);
        assert_eq!(amount("0.0000000001").billionths(), 1);
        assert_eq!(
            ["0", "0.00001", "12.5"].map(|text| amount(text).dollars()),
            ["$0.0000", "$0.0001", "$12.5000"]
        );
        assert!(["-1", "NaN", "inf", "1,5"].iter().all(|text| text.parse::<Amount>().is_err()));
    }
}
