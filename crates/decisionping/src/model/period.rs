//! A span of time, as a filter takes it.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::{Problem, Result};
use crate::words::phrase;

#[derive(Clone, Copy, Default)]
pub struct Period {
    pub since: Option<Timestamp>,
    /// The first moment after it.
    pub until: Option<Timestamp>,
}

impl Period {
    /// Takes the first and the last moment, each as a UTC day or an exact time. Blank is none.
    pub fn parse(since: &str, until: &str) -> Result<Self> {
        Ok(Self { since: moment("since", since.trim(), 0)?, until: moment("until", until.trim(), 1)? })
    }
}

fn moment(name: &str, text: &str, days: i32) -> Result<Option<Timestamp>> {
    let day = || {
        text.parse::<Date>().ok().filter(|_| text.len() == "2026-01-31".len())?.checked_add(days.days()).ok()
    };
    let parsed =
        text.parse().ok().or_else(|| Some(day()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp()));
    let invalid = || Problem::invalid(phrase!("not-a-day", name = phrase!("field-name", field = name)));
    (!text.is_empty()).then(|| parsed.ok_or_else(invalid)).transpose()
}
