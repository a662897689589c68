//! `eval`: how often a workflow succeeds, and at what time and cost. It does not measure quality.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indexmap::IndexMap;
use mcp_core::config::read_text;
use mcp_core::console::Exit;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::terminal::progress_bar;
use super::{CommandError, Context, Journaling, Outcome, table};
use crate::run::known_sum;
use crate::time::milliseconds;
use crate::{Amount, Controls, Engine, Mode, StepStatus, Task, Usage, word};

#[derive(Args)]
pub struct Eval {
    /// A workflow's id
    #[arg(long, value_name = "ID")]
    workflow: String,
    /// A JSON array of {id, category, input}
    #[arg(long, value_name = "FILE")]
    tasks: PathBuf,
    /// Run the tasks through this workflow too
    #[arg(long, value_name = "ID")]
    compare: Option<String>,
    #[command(flatten)]
    journaling: Journaling,
}

#[derive(Deserialize)]
struct Case {
    id: Value,
    category: String,
    input: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    workflow: &'a str,
    total_tasks: u64,
    succeeded: u64,
    failed: u64,
    success_rate: String,
    total_duration_ms: u64,
    avg_duration_ms: u64,
    total_estimated_cost: Amount,
    total_input_tokens: u64,
    total_output_tokens: u64,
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
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trial<'a> {
    id: &'a Value,
    category: &'a str,
    status: String,
    duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_cost: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<Mode>,
    steps_executed: usize,
}

impl Eval {
    pub async fn run(self, context: &Context<'_>) -> Outcome {
        let (settings, cases) = (context.settings()?, self.cases()?);
        // Both are looked up first, so that a typo in the second does not waste the first's money.
        for id in [&self.workflow].into_iter().chain(&self.compare) {
            settings.workflow(id).map_err(|error| CommandError::Usage(format!("{id}: {error}")))?;
        }
        let engine = context.engine(settings, Some(self.journaling.journal()))?;
        let baseline = evaluate(context, &engine, &self.workflow, &cases).await;
        match &self.compare {
            None => context.console.print_json(&baseline),
            Some(other) => {
                let candidate = evaluate(context, &engine, other, &cases).await;
                if !context.json {
                    let headings =
                        ["Workflow", "Succeeded", "Average ms", "Cost, USD", "Tokens in", "Tokens out"];
                    context.console.print(table(headings, [baseline.row(), candidate.row()]));
                }
                context.console.print_json(&json!({"baseline": baseline, "candidate": candidate}));
            }
        }
        Ok(Exit::success_if(baseline.failed == 0 && !context.cancel.is_cancelled()))
    }

    fn cases(&self) -> Result<Vec<Case>, CommandError> {
        let refuse =
            |fault: &dyn std::fmt::Display| CommandError::Usage(format!("{}: {fault}", self.tasks.display()));
        let text = read_text(&self.tasks).map_err(|error| refuse(&error))?;
        let cases: Vec<Case> = serde_json::from_str(&text).map_err(|error| refuse(&error))?;
        if cases.is_empty() { Err(refuse(&"there are no tasks in it")) } else { Ok(cases) }
    }
}

/// After an interruption the report covers the tasks that began.
async fn evaluate<'a>(
    context: &Context<'_>,
    engine: &Engine,
    workflow: &'a str,
    cases: &'a [Case],
) -> Report<'a> {
    let (bar, mut tasks) =
        (progress_bar(context.console, cases.len()).with_message(workflow.to_owned()), Vec::new());
    for case in cases.iter().take_while(|_| !context.cancel.is_cancelled()) {
        bar.tick();
        let started = Instant::now();
        let outcome = context.run(engine, Task::new(workflow, &case.input), Controls::default()).await;
        let steps = || outcome.iter().flat_map(|run| &run.steps);
        let executed =
            || steps().filter(|step| matches!(step.status, StepStatus::Succeeded | StepStatus::Failed));
        tasks.push(Trial {
            id: &case.id,
            category: &case.category,
            status: outcome
                .as_ref()
                .map_or_else(|error| format!("setup_error:{}", error.code()), |run| word(&run.status)),
            duration_ms: milliseconds(started.elapsed()),
            estimated_cost: known_sum(steps().map(|step| step.estimated_cost)),
            usage: known_sum(steps().map(|step| step.usage)),
            mode: executed().next().map(|step| step.mode),
            steps_executed: executed().count(),
        });
        bar.inc(1);
    }
    Report::new(workflow, tasks)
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
        }
    }
}

impl<'a> Report<'a> {
    fn new(workflow: &'a str, tasks: Vec<Trial<'a>>) -> Self {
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
            by_category: categories.into_iter().map(|(name, tasks)| (name, Category::of(&tasks))).collect(),
            tasks,
        }
    }

    fn row(&self) -> [String; 6] {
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
