//! The figures, as the rows of a Markdown table.

use std::fmt;
use std::sync::Mutex;

pub const HEAD: &str = "\n| Work | mcpd | Beside it | Ratio | Target |\n|---|---|---|---|---|";

static REPORTED: Mutex<Vec<Row>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

#[derive(Clone)]
pub struct Row {
    pub work: String,
    unit: String,
    ours: f64,
    pub other: String,
    theirs: f64,
    pub target: Target,
}

/// Prints a row at once, and keeps it for [`take_reported`].
pub fn report(work: &str, unit: &str, ours: f64, (other, theirs): (&str, f64), target: Target) {
    let row = Row { work: work.into(), unit: unit.into(), ours, other: other.into(), theirs, target };
    println!("{row}");
    REPORTED.lock().unwrap().push(row);
}

pub fn take_reported() -> Vec<Row> {
    std::mem::take(&mut REPORTED.lock().unwrap())
}

/// Each row from the run in which its ratio was the median, since only figures of one run can be compared.
pub fn medians(runs: &[Vec<Row>]) -> Vec<Row> {
    let median = |place: usize| {
        let mut rows: Vec<_> = runs.iter().map(|run| &run[place]).collect();
        rows.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        rows[rows.len() / 2].clone()
    };
    (0..runs[0].len()).map(median).collect()
}

impl Row {
    pub fn ratio(&self) -> f64 {
        self.ours / self.theirs
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { work, unit, other, .. } = self;
        let verdict =
            |words, bound, is_met| format!("{words} {bound}: {}", if is_met { "met" } else { "**missed**" });
        let target = match self.target {
            Target::AtLeast(bound) => verdict("at least", bound, self.ratio() >= bound),
            Target::AtMost(bound) => verdict("at most", bound, self.ratio() <= bound),
            Target::None => "none".into(),
        };
        let [ours, theirs, ratio] = [self.ours, self.theirs, self.ratio()].map(|figure| {
            let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 4.0) as usize;
            format!("{figure:.decimals$}")
        });
        write!(f, "| {work} | {ours} {unit} | {other}: {theirs} | {ratio} | {target} |")
    }
}
