//! `eval`: how often a workflow is right, and at what time and cost.

mod cases;
mod outputs;
mod report;
mod statistics;
mod table;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use futures::{StreamExt, stream};
use mcp_core::console::Exit;
use serde_json::json;

use self::cases::Case;
use self::outputs::Outputs;
use self::report::{Comparison, Report, Trial};
use super::terminal::progress_bar;
use super::{CommandError, Context, Journaling, Outcome, table};
use crate::answers::{Extract, answer_in};
use crate::engine::pool::Pool;
use crate::{Amount, Controls, Engine, Status, Task};
use runs::milliseconds;

#[derive(Args)]
pub struct Eval {
    /// A workflow's id
    #[arg(long, value_name = "ID")]
    workflow: String,
    /// JSON, JSON Lines or CSV. A task has an input, and is graded by expected, contains or pattern
    #[arg(long, value_name = "FILE")]
    tasks: PathBuf,
    /// Run the tasks through this workflow too, and say whether the difference is more than chance
    #[arg(long, value_name = "ID")]
    compare: Option<String>,
    /// Finds the answer that is compared with `expected` [default: the workflow's extract]
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    extract: Option<Extract>,
    /// The most that all the runs together may cost
    #[arg(long, value_name = "USD")]
    max_cost: Option<Amount>,
    /// Runs at once [default: runtime.max_concurrency]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    concurrency: Option<u32>,
    /// Keep the outputs in this file, as JSON Lines, or as an array if it ends in .json
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    journaling: Journaling,
}

struct Evaluation<'a> {
    context: &'a Context<'a>,
    engine: Engine,
    /// Each with what finds its answers.
    workflows: Vec<(&'a str, Option<Extract>)>,
    pool: Option<Arc<Pool>>,
}

impl Eval {
    pub async fn run(self, context: &Context<'_>) -> Outcome {
        let (mut settings, cases) = (context.settings()?, self.cases(context)?);
        // Both are looked up first, so that a typo in the second does not waste the first's money.
        let find = |id: &String| {
            settings.workflow(id).cloned().map_err(|error| CommandError::Usage(format!("{id}: {error}")))
        };
        let ids = || [&self.workflow].into_iter().chain(&self.compare);
        let found = ids().map(find).collect::<Result<Vec<_>, _>>()?;
        // A single sample has no extract of its own, and must be graded as the vote beside it is.
        let any_extract = found.iter().find_map(|workflow| workflow.extract.as_ref());
        let extracts = found
            .iter()
            .map(|workflow| self.extract.as_ref().or(workflow.extract.as_ref()).or(any_extract).cloned());
        let runtime = &mut settings.document.runtime;
        runtime.max_concurrency = self.concurrency.unwrap_or(runtime.max_concurrency);
        // A person at the terminal can answer one question at a time.
        let may_ask = found.iter().any(|workflow| workflow.limits.approval_threshold_usd.is_some());
        let concurrency = if may_ask { 1 } else { runtime.max_concurrency as usize };
        let evaluation = Evaluation {
            context,
            engine: context.engine(settings, self.journaling.journal())?,
            workflows: ids().map(String::as_str).zip(extracts).collect(),
            pool: self.max_cost.map(|limit| Pool::new(limit).into()),
        };
        let (reports, is_kept) = evaluation.run(&cases, concurrency, self.outputs()?).await;
        show(context, &reports);
        for report in &reports {
            report
                .warnings()
                .iter()
                .for_each(|warning| context.console.note(format!("warning: {}: {warning}", report.workflow)));
        }
        if evaluation.is_out_of_money() {
            context.console.note("warning: --max-cost was reached, so no more tasks were begun.");
        }
        is_kept.map_err(|error| CommandError::Failed(format!("the outputs were not all kept: {error}")))?;
        Ok(Exit::success_if(
            reports[0].failed == 0 && !reports.iter().any(Report::was_hindered) && !evaluation.must_stop(),
        ))
    }

    fn cases(&self, context: &Context<'_>) -> Result<Vec<Case>, CommandError> {
        let file = self.tasks.display();
        let (cases, unknown) =
            cases::read(&self.tasks).map_err(|fault| CommandError::Usage(format!("{file}: {fault}")))?;
        if !unknown.is_empty() {
            context.console.note(format!(
                "warning: {file}: ignored {:.300}; a task is graded by expected, contains or pattern",
                unknown.join(", ")
            ));
        }
        Ok(cases)
    }

    fn outputs(&self) -> Result<Option<Outputs>, CommandError> {
        let Some(out) = &self.out else { return Ok(None) };
        if out.canonicalize().is_ok_and(|out| self.tasks.canonicalize().is_ok_and(|tasks| tasks == out)) {
            return Err(CommandError::Usage("--out would overwrite the tasks".into()));
        }
        Outputs::create(out).map(Some).map_err(CommandError::file(out))
    }
}

impl<'a> Evaluation<'a> {
    /// The workflows take turns, so that after an interruption both have had the same tasks.
    async fn run(
        &self,
        cases: &'a [Case],
        concurrency: usize,
        mut outputs: Option<Outputs>,
    ) -> (Vec<Report<'a>>, std::io::Result<()>) {
        let bar = progress_bar(self.context.console, cases.len() * self.workflows.len());
        let count = self.workflows.len();
        let begun = (0..cases.len() * count).take_while(|_| !self.must_stop());
        let trial =
            |place: usize| async move { (place, self.trial(&cases[place / count], place % count).await) };
        let mut ending = stream::iter(begun).map(trial).buffer_unordered(concurrency);
        let (mut trials, mut is_kept) = (Vec::new(), Ok(()));
        bar.tick();
        while let Some((place, (trial, output))) = ending.next().await {
            is_kept = is_kept.and(outputs.as_mut().map_or(Ok(()), |outputs| outputs.add(&output)));
            trials.push((place, trial));
            bar.inc(1);
        }
        trials.sort_by_key(|(place, _)| *place);
        let mut by_workflow: Vec<Vec<_>> = self.workflows.iter().map(|_| Vec::new()).collect();
        trials.into_iter().for_each(|(place, trial)| by_workflow[place % count].push(trial));
        let reports = self.workflows.iter().zip(by_workflow).map(|((id, _), trials)| Report::new(id, trials));
        (reports.collect(), is_kept.and(outputs.map_or(Ok(()), Outputs::finish)))
    }

    /// With its entry for `--out`.
    async fn trial(&self, case: &'a Case, workflow: usize) -> (Trial<'a>, serde_json::Value) {
        let ((id, extract), started) = (&self.workflows[workflow], Instant::now());
        let task = Task { context: case.context.clone(), ..Task::new(*id, &case.input) };
        let outcome = self
            .context
            .run(&self.engine, task, Controls { pool: self.pool.clone(), ..Controls::default() })
            .await;
        let trial = Trial::new(case, &outcome, milliseconds(started.elapsed()), extract.as_ref());
        let mut output = json!(trial);
        output["workflow"] = (*id).into();
        output["input"] = case.input.as_str().into();
        output["expected"] = json!(case.expected);
        if let Ok(run) = outcome {
            let answered = run.final_output.as_deref().filter(|_| run.status == Status::Succeeded);
            output["answer"] = json!(answered.and_then(|text| answer_in(text, extract.as_ref())));
            output["output"] = json!(run.final_output);
            output["warnings"] = json!(run.warnings);
        }
        (trial, output)
    }

    fn is_out_of_money(&self) -> bool {
        self.pool.as_ref().is_some_and(|pool| pool.has_refused())
    }

    fn must_stop(&self) -> bool {
        self.context.cancel.is_cancelled() || self.is_out_of_money()
    }
}

fn show(context: &Context<'_>, reports: &[Report<'_>]) {
    let console = context.console;
    let rows: Vec<_> = reports.iter().filter_map(Report::graded_row).collect();
    let headings = ["Workflow", "Accuracy", "95% interval", "Cost, USD", "For a right answer"];
    let grades = (!rows.is_empty() && !context.json).then(|| table(headings, rows));
    let [baseline, candidate] = reports else {
        // With one workflow, standard output is the JSON alone.
        reports.iter().for_each(|report| console.print_json(report));
        return grades.into_iter().for_each(|grades| console.note(grades));
    };
    let comparison = Comparison::of(baseline, candidate);
    if !context.json {
        let headings = ["Workflow", "Succeeded", "Average ms", "Cost, USD", "Tokens in", "Tokens out"];
        console.print(table(headings, [baseline.row(), candidate.row()]));
        let verdict = comparison
            .as_ref()
            .map(|comparison| comparison.sentence(baseline.workflow, candidate.workflow) + "\n");
        grades.into_iter().chain(verdict).for_each(|text| console.print(text));
    }
    let mut both = json!({"baseline": baseline, "candidate": candidate});
    if let Some(comparison) = comparison {
        both["comparison"] = json!(comparison);
    }
    console.print_json(&both);
}
