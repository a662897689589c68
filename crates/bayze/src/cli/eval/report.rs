//! What a workflow made of the tasks.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::cases::Case;
use super::statistics;
use crate::answers::Extract;
use crate::{Amount, Mode, Run, SetupError, Status, StepStatus, Usage, word};
use runs::known_sum;

const SIGNIFICANCE: f64 = 0.05;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    pub workflow: &'a str,
    total_tasks: u64,
    succeeded: u64,
    pub failed: u64,
    success_rate: String,
    total_duration_ms: u64,
    avg_duration_ms: u64,
    total_estimated_cost: Amount,
    total_input_tokens: u64,
    total_output_tokens: u64,
    #[serde(flatten)]
    grades: Option<Grades>,
    by_category: IndexMap<&'a str, Category>,
    tasks: Vec<Trial<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Category {
    count: u64,
    succeeded: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    avg_cost: Option<Amount>,
    avg_duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    accuracy: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trial<'a> {
    id: &'a Value,
    category: &'a str,
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correct: Option<bool>,
    duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_cost: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<Mode>,
    steps_executed: usize,
}

/// Over the tasks that are graded.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Grades {
    graded: u64,
    correct: u64,
    accuracy: f64,
    /// 95%.
    accuracy_interval: [f64; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    cost_per_correct_answer: Option<Amount>,
}

/// Over the tasks that both workflows were graded on.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// The candidate's accuracy less the baseline's.
    difference: f64,
    only_baseline_correct: u64,
    only_candidate_correct: u64,
    p_value: f64,
    /// The difference is more than chance.
    significant: bool,
}

impl<'a> Trial<'a> {
    pub fn new(
        case: &'a Case,
        outcome: &Result<Run, SetupError>,
        duration_ms: u64,
        extract: Option<&Extract>,
    ) -> Self {
        let steps = || outcome.iter().flat_map(|run| &run.steps);
        let executed =
            || steps().filter(|step| matches!(step.status, StepStatus::Succeeded | StepStatus::Failed));
        let answered = outcome.as_ref().ok().filter(|run| run.status == Status::Succeeded);
        Self {
            id: &case.id,
            category: &case.category,
            status: outcome
                .as_ref()
                .map_or_else(|error| format!("setup_error:{}", error.code()), |run| word(&run.status)),
            correct: case.grade(answered.and_then(|run| run.final_output.as_deref()), extract),
            duration_ms,
            estimated_cost: known_sum(steps().map(|step| step.estimated_cost)),
            usage: known_sum(steps().map(|step| step.usage)),
            mode: executed().next().map(|step| step.mode),
            steps_executed: executed().count(),
        }
    }
}

impl Grades {
    fn of(tasks: &[&Trial<'_>]) -> Option<Self> {
        let tasks: Vec<_> = tasks.iter().filter(|task| task.correct.is_some()).collect();
        let (graded, correct) =
            (tasks.len() as u64, tasks.iter().filter(|task| task.correct == Some(true)).count() as u64);
        let cost = known_sum(tasks.iter().map(|task| task.estimated_cost));
        (graded > 0).then(|| Self {
            graded,
            correct,
            accuracy: correct as f64 / graded as f64,
            accuracy_interval: statistics::interval(correct, graded),
            cost_per_correct_answer: cost.filter(|_| correct > 0).map(|cost| cost.share(correct)),
        })
    }
}

impl Comparison {
    /// The reports have their tasks in the same order.
    pub fn of(baseline: &Report<'_>, candidate: &Report<'_>) -> Option<Self> {
        let pairs: Vec<_> = baseline
            .tasks
            .iter()
            .zip(&candidate.tasks)
            .filter_map(|(first, second)| first.correct.zip(second.correct))
            .collect();
        let [only_baseline, only_candidate] = [(true, false), (false, true)]
            .map(|wanted| pairs.iter().filter(|pair| **pair == wanted).count() as u64);
        let p_value = statistics::p_value(only_baseline, only_candidate);
        (!pairs.is_empty()).then(|| Self {
            difference: (only_candidate as f64 - only_baseline as f64) / pairs.len() as f64,
            only_baseline_correct: only_baseline,
            only_candidate_correct: only_candidate,
            p_value,
            significant: p_value < SIGNIFICANCE,
        })
    }

    pub fn sentence(&self, baseline: &str, candidate: &str) -> String {
        let Self { only_baseline_correct: first, only_candidate_correct: second, p_value, .. } = self;
        let verdict = match (self.significant, second > first) {
            (false, _) => "The difference could be chance".into(),
            (true, is_better) => {
                format!("{} is better by more than chance", if is_better { candidate } else { baseline })
            }
        };
        format!(
            "{verdict} (p = {p_value:.3}). Tasks that only {baseline} got right: {first}; only {candidate}: {second}."
        )
    }
}

impl Category {
    fn of(tasks: &[&Trial<'_>]) -> Self {
        let (count, priced) =
            (tasks.len() as u64, tasks.iter().filter(|task| task.estimated_cost.is_some()).count());
        Self {
            count,
            succeeded: tasks.iter().filter(|task| task.status == "succeeded").count() as u64,
            avg_cost: known_sum(tasks.iter().map(|task| task.estimated_cost))
                .map(|cost| cost.share(priced as u64)),
            avg_duration_ms: tasks.iter().map(|task| task.duration_ms).sum::<u64>() / count.max(1),
            accuracy: Grades::of(tasks).map(|grades| grades.accuracy),
        }
    }
}

impl<'a> Report<'a> {
    pub fn new(workflow: &'a str, tasks: Vec<Trial<'a>>) -> Self {
        let mut categories = IndexMap::<_, Vec<_>>::new();
        tasks.iter().for_each(|task| categories.entry(task.category).or_default().push(task));
        let (all, usage) = (
            Category::of(&Vec::from_iter(&tasks)),
            tasks.iter().filter_map(|task| task.usage).sum::<Usage>(),
        );
        Self {
            workflow,
            total_tasks: all.count,
            succeeded: all.succeeded,
            failed: all.count - all.succeeded,
            success_rate: format!("{:.1}%", 100.0 * all.succeeded as f64 / all.count.max(1) as f64),
            total_duration_ms: tasks.iter().map(|task| task.duration_ms).sum(),
            avg_duration_ms: all.avg_duration_ms,
            total_estimated_cost: tasks.iter().filter_map(|task| task.estimated_cost).sum(),
            total_input_tokens: usage.input_tokens,
            total_output_tokens: usage.output_tokens,
            grades: Grades::of(&Vec::from_iter(&tasks)),
            by_category: categories.into_iter().map(|(name, tasks)| (name, Category::of(&tasks))).collect(),
            tasks,
        }
    }

    /// Its row in the table of accuracy and cost, if any task is graded.
    pub fn graded_row(&self) -> Option<[String; 5]> {
        let Grades { graded, correct, accuracy, accuracy_interval: [low, high], cost_per_correct_answer } =
            self.grades.as_ref()?;
        Some([
            self.workflow.into(),
            format!("{:.1}% ({correct} of {graded})", 100.0 * accuracy),
            format!("{:.1}% to {:.1}%", 100.0 * low, 100.0 * high),
            self.total_estimated_cost.rounded().to_string(),
            cost_per_correct_answer.map_or("none".into(), |cost| cost.rounded().to_string()),
        ])
    }

    pub fn row(&self) -> [String; 6] {
        [
            self.workflow.into(),
            self.success_rate.clone(),
            self.avg_duration_ms.to_string(),
            self.total_estimated_cost.rounded().to_string(),
            self.total_input_tokens.to_string(),
            self.total_output_tokens.to_string(),
        ]
    }
}
