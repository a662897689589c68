//! Moments, as results and the journal spell them.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

pub const SECONDS_PER_DAY: i64 = 86_400;

/// Written in RFC 3339, in UTC, to the millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[schemars(with = "String")]
pub struct Time(Timestamp);

impl Time {
    pub(crate) fn now() -> Self {
        Self(Timestamp::now())
    }

    /// Seconds since 1970.
    pub fn second(self) -> i64 {
        self.0.as_second()
    }

    /// The UTC date, as `2026-01-31`.
    pub(crate) fn date(self) -> String {
        self.days_earlier(0)
    }

    pub(crate) fn days_earlier(self, days: i64) -> String {
        let then = Timestamp::from_second(self.second() - days * SECONDS_PER_DAY).unwrap_or(self.0);
        then.to_string().split('T').next().unwrap_or_default().to_owned()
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

pub fn milliseconds(duration: std::time::Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
