//! Rows of bars, and a run's timeline as such.

use askama::Template;
use runs::{Step, StepStatus};

use super::{cost, duration};
use crate::ErrorKind;
use crate::words::{Words, phrase};

#[derive(Template)]
#[template(path = "bars.html")]
pub struct Chart {
    pub rows: Vec<Row>,
}

pub struct Row {
    pub label: String,
    pub detail: String,
    pub bars: Bars,
    pub figure: String,
}

/// One row's drawing.
#[derive(Default, Template)]
#[template(path = "bar.html")]
pub struct Bars(pub Vec<Bar>);

/// In percent of the row.
pub struct Bar {
    pub start: f64,
    pub width: f64,
    pub class: String,
    pub title: String,
}

pub fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (100.0 * part / whole).min(100.0) } else { 0.0 }
}

pub fn label(name: &str, sample: Option<u32>) -> String {
    sample.map_or(name.into(), |sample| format!("{name} #{sample}"))
}

pub fn timeline(steps: &[Step], words: Words) -> Chart {
    // bayze-mcp's records have no offsets, so their steps are drawn one after another.
    let mut previous_end = 0;
    let mut span = |step: &Step| {
        let start = step.offset_ms.unwrap_or(previous_end);
        previous_end = start.saturating_add(step.duration_ms);
        (start, previous_end)
    };
    let spans: Vec<_> = steps.iter().map(&mut span).collect();
    let whole = spans.iter().map(|(_, end)| *end).max().unwrap_or(0) as f64;
    let row = |(step, (start, _)): (&Step, (u64, u64))| {
        let (status, has_run) = (step.status.as_str(), step.status != StepStatus::Skipped);
        let outcome = match step.error_code {
            Some(ErrorKind::Cancelled) => super::status("cancelled"),
            None | Some(ErrorKind::Unknown) => super::status(status),
            Some(error) => phrase!(
                "failed-because",
                status = super::status(status),
                kind = phrase!("error-kind", kind = error.code())
            ),
        };
        let outcome = words.say(outcome);
        let width = percent(step.duration_ms as f64, whole).max(1.0);
        let bar = Bar {
            start: percent(start as f64, whole).min(100.0 - width),
            width,
            class: status.into(),
            title: outcome.clone(),
        };
        Row {
            label: label(&step.name, step.sample),
            detail: format!("{}/{} · {outcome}", step.provider_id, step.model_id),
            bars: Bars(Vec::from_iter(has_run.then_some(bar))),
            figure: if has_run {
                format!(
                    "{} · {}",
                    words.say(duration(step.duration_ms)),
                    words.say(cost(step.estimated_cost, step.cost_is_estimate))
                )
            } else {
                String::new()
            },
        }
    };
    Chart { rows: steps.iter().zip(spans).map(row).collect() }
}
