//! The two charts, both rows of bars: a run's timeline, and spend by day and model.

use std::collections::BTreeMap;

use askama::Template;

use super::{dollars, duration};
use crate::journal::{Record, StepRecord};
use crate::{Amount, StepStatus, Time, word};

/// The journal keeps seven days, which touch eight dates.
const DATES: i64 = 8;
/// As many as the stylesheet has colours.
const MAX_SERIES: usize = 6;

#[derive(Template)]
#[template(path = "bars.html")]
pub struct Chart {
    pub rows: Vec<Row>,
    /// A class and what it stands for.
    pub legend: Vec<(String, String)>,
}

pub struct Row {
    label: String,
    detail: String,
    bars: Vec<Bar>,
    figure: String,
}

/// In percent of the row.
struct Bar {
    start: f64,
    width: f64,
    class: String,
    title: String,
}

fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { 100.0 * part / whole } else { 0.0 }
}

pub fn timeline(steps: &[StepRecord]) -> Chart {
    // bayze-mcp's records have no offsets, so their steps are drawn one after another.
    let mut previous_end = 0;
    let mut span = |step: &StepRecord| {
        let start = step.offset_ms.unwrap_or(previous_end);
        previous_end = start.saturating_add(step.duration_ms);
        (start, previous_end)
    };
    let spans: Vec<_> = steps.iter().map(&mut span).collect();
    let whole = spans.iter().map(|(_, end)| *end).max().unwrap_or(0) as f64;
    let row = |(step, (start, _)): (&StepRecord, (u64, u64))| {
        let (status, has_run) = (word(&step.status), step.status != StepStatus::Skipped);
        let outcome = step.error_code.map_or(status.clone(), |error| format!("{status}: {}", error.code()));
        let width = percent(step.duration_ms as f64, whole).max(1.0);
        let bar = Bar {
            start: percent(start as f64, whole).min(100.0 - width),
            width,
            class: status,
            title: outcome.clone(),
        };
        Row {
            label: step.name.clone(),
            detail: format!("{}/{} · {outcome}", step.provider_id, step.model_id),
            bars: Vec::from_iter(has_run.then_some(bar)),
            figure: if has_run {
                format!("{} · {}", duration(step.duration_ms), dollars(step.estimated_cost))
            } else {
                String::new()
            },
        }
    };
    Chart { rows: steps.iter().zip(spans).map(row).collect(), legend: Vec::new() }
}

pub fn spend(records: &[Record], now: Time) -> Chart {
    let dates: Vec<_> = (0..DATES).rev().map(|days| now.days_earlier(days)).collect();
    let mut by_model = BTreeMap::<String, [Amount; DATES as usize]>::new();
    for record in records {
        let date = record.ts.date();
        let Some(day) = dates.iter().position(|known| *known == date) else { continue };
        for (step, cost) in record.steps.iter().filter_map(|step| Some((step, step.estimated_cost?))) {
            let spent =
                &mut by_model.entry(format!("{}/{}", step.provider_id, step.model_id)).or_default()[day];
            *spent = *spent + cost;
        }
    }
    let total = |days: &[Amount]| days.iter().copied().sum::<Amount>();
    let mut series: Vec<_> = by_model.into_iter().collect();
    series.sort_by_key(|(_, days)| std::cmp::Reverse(total(days)));
    if series.len() > MAX_SERIES {
        let rest = series.split_off(MAX_SERIES - 1);
        series.push((
            "other models".into(),
            std::array::from_fn(|day| rest.iter().map(|(_, days)| days[day]).sum()),
        ));
    }
    let on = |day: usize| series.iter().map(|(_, days)| days[day]).sum::<Amount>();
    let dearest = f64::from((0..dates.len()).map(on).max().unwrap_or_default());
    let row = |(day, date): (usize, &String)| {
        let (mut bars, mut start) = (Vec::new(), 0.0);
        for (index, (model, days)) in
            series.iter().enumerate().filter(|(_, (_, days))| days[day] > Amount::ZERO)
        {
            let (width, title) =
                (percent(days[day].into(), dearest), format!("{model}: {}", dollars(Some(days[day]))));
            bars.push(Bar { start, width, class: format!("series-{index}"), title });
            start += width;
        }
        Row { label: date.clone(), detail: String::new(), bars, figure: dollars(Some(on(day))) }
    };
    let legend = series.iter().enumerate().map(|(index, (model, days))| {
        (format!("series-{index}"), format!("{model} {}", dollars(Some(total(days)))))
    });
    Chart { rows: dates.iter().enumerate().map(row).collect(), legend: legend.collect() }
}
