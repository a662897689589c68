//! Moments and days, in UTC.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

const SECONDS_PER_DAY: i64 = 86_400;

/// Written in RFC 3339, in UTC, to the millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[schemars(with = "String")]
pub struct Time(Timestamp);

/// Written as `2026-01-31`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(i64);

storage::stored_as_text!(Day);

impl Time {
    pub fn now() -> Self {
        Self(Timestamp::now())
    }

    /// Seconds since 1970.
    pub fn second(self) -> i64 {
        self.0.as_second()
    }

    pub(crate) fn millisecond(self) -> i64 {
        self.0.as_millisecond()
    }

    pub(crate) fn at_millisecond(millisecond: i64) -> Self {
        Self(Timestamp::from_millisecond(millisecond).unwrap_or_default())
    }

    pub fn after(self, milliseconds: u64) -> Self {
        Self::at_millisecond(self.millisecond().saturating_add_unsigned(milliseconds))
    }

    fn day(self) -> Day {
        Day(self.second().div_euclid(SECONDS_PER_DAY))
    }
}

impl Day {
    pub fn today() -> Self {
        Time::now().day()
    }

    pub fn plus(self, days: i64) -> Self {
        Self(self.0.saturating_add(days))
    }

    pub fn start(self) -> Time {
        Time::at_millisecond(self.0.saturating_mul(SECONDS_PER_DAY * 1000))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.0)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        jiff::tz::Offset::UTC.to_datetime(self.start().0).date().fmt(f)
    }
}

impl FromStr for Day {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, jiff::Error> {
        Ok(Time(format!("{text}T00:00:00Z").parse()?).day())
    }
}

pub fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
