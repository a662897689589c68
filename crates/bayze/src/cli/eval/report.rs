//! What a workflow made of the tasks.

use indexmap::IndexMap;
use model_client::ErrorKind;
use serde::Serialize;
use serde_json::Value;

use super::cases::Case;
use super::statistics;
use crate::answers::{Extract, answer_in};
use crate::{Amount, Mode, Run, SetupError, Status, Step, StepStatus, Usage, word};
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
    correct: Option<bool>,
    /// Why it is not graded, if it was kept from running to its end.
    #[serde(skip)]
    hindrance: Option<String>,
    /// Its calls that failed, each as its model and the cause.
    #[serde(skip)]
    failures: Vec<String>,
    #[serde(skip)]
    has_abstentions: bool,
    /// It is wrong, and `extract` found nothing to compare.
    #[serde(skip)]
    is_unmatched: bool,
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
        let (output, hindrance) =
            (answered.and_then(|run| run.final_output.as_deref()), outcome.as_ref().ok().and_then(hindrance));
        let correct = case.grade(output, extract).filter(|_| hindrance.is_none());
        let failure = |step: &Step| {
            Some(format!("{}/{} ({})", step.provider_id, step.model_id, step.error_code?.code()))
        };
        Self {
            id: &case.id,
            category: &case.category,
            status: outcome
                .as_ref()
                .map_or_else(|error| format!("setup_error:{}", error.code()), |run| word(&run.status)),
            correct,
            hindrance,
            failures: steps().filter_map(failure).collect(),
            has_abstentions: answered.is_some_and(|run| {
                (1..run.candidates.len()).contains(&run.votes.iter().map(|vote| vote.count).sum())
            }),
            is_unmatched: correct == Some(false)
                && case.expected.is_some()
                && extract.is_some()
                && output.is_some_and(|output| answer_in(output, extract).is_none()),
            duration_ms,
            estimated_cost: known_sum(steps().map(|step| step.estimated_cost)),
            usage: known_sum(steps().map(|step| step.usage)),
            mode: executed().next().map(|step| step.mode),
            steps_executed: executed().count(),
        }
    }
}

/// A run that was stopped from outside says nothing about its workflow.
fn hindrance(run: &Run) -> Option<String> {
    let is_locked_out =
        |step: &Step| matches!(step.error_code, Some(ErrorKind::Auth | ErrorKind::InsufficientBalance));
    let is_hindered = matches!(run.status, Status::Cancelled | Status::Skipped)
        || run.outer_refusal.is_some()
        || (run.status != Status::Succeeded && run.steps.iter().any(is_locked_out));
    let causes = || run.warnings.iter().chain(&run.next).cloned().collect::<Vec<_>>().join(" ");
    is_hindered.then(|| format!("{}. {}", word(&run.stop_reason), causes()))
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

    pub fn was_hindered(&self) -> bool {
        self.tasks.iter().any(|task| task.hindrance.is_some())
    }

    /// What makes its figures mean less than they seem to.
    pub fn warnings(&self) -> Vec<String> {
        let (mut warnings, total) = (Vec::new(), self.total_tasks);
        let causes: Vec<_> = self.tasks.iter().filter_map(|task| task.hindrance.as_ref()).collect();
        if let [first, ..] = &causes[..] {
            warnings.push(format!(
                "{} of {total} runs were stopped from outside, and are not graded. The first: {first}",
                causes.len()
            ));
        }
        let mut failures = IndexMap::<_, u64>::new();
        self.tasks
            .iter()
            .flat_map(|task| &task.failures)
            .for_each(|kind| *failures.entry(kind).or_default() += 1);
        warnings.extend(failures.iter().map(|(kind, count)| format!("calls of {kind} that failed: {count}")));
        let thinned = self.tasks.iter().filter(|task| task.has_abstentions).count();
        if thinned > 0 {
            warnings.push(format!(
                "in {thinned} of {total} runs some candidates had no vote: they were cut short, or extract found no answer"
            ));
        }
        let unmatched = self.tasks.iter().filter(|task| task.is_unmatched).count();
        if unmatched > 0 {
            warnings.push(format!(
                "extract found no answer in {unmatched} of {total} outputs, which count as wrong. Ask this workflow \
                 for that form of reply, or give an --extract that fits it"
            ));
        }
        warnings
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
