//! `compat`: whether each configured model can draft, review and keep a limit.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::terminal::progress_bar;
use super::{CommandError, Context, Outcome, presets, table};
use crate::settings::{JsonVerdict, Kind, ModelRef};
use crate::{Amount, CheckId, Controls, Settings, Task, Time, word};
use runs::milliseconds;

const START: &str = "<!-- COMPAT-TABLE-START -->";
const END: &str = "<!-- COMPAT-TABLE-END -->";
/// bayze-mcp leaves it out: its reasoning outlasts these small caps.
const LEFT_OUT: &str = "deepseek-reasoner";
const TOKEN_CAP: u32 = 800;
/// A workflow, a prompt's id and the prompt.
const PROBES: [(&str, &str, &str); 4] = [
    (
        "cross_review",
        "explain",
        "In three sentences, explain why a database index speeds up reads and slows down writes.",
    ),
    ("cross_review", "notice-zh", "写一则简短的通知：周六上午九点至十一点系统维护，期间无法登录。"),
    ("constrained", "summary", "In at most 300 characters, say what a load balancer does."),
    ("constrained", "slogan-zh", "用不超过一百个字介绍一款可以折叠的自行车。"),
];

#[derive(Args)]
pub struct Compat {
    /// The folder for compatibility.json and the table
    #[arg(long, value_name = "DIR", default_value = "docs")]
    out: PathBuf,
    /// Accepted, as in bayze-mcp, and without effect
    #[arg(long, value_name = "N")]
    runs: Option<u32>,
    /// Try mock models too
    #[arg(long)]
    include_mock: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    workflow: &'static str,
    #[serde(flatten)]
    target: ModelRef,
    role: &'static str,
    prompt_id: &'static str,
    status: String,
    stop_reason: String,
    /// The reviewer's, whom the notes name.
    #[serde(skip_serializing_if = "Option::is_none")]
    parseable_verdict: Option<bool>,
    cost_usd: Amount,
    duration_ms: u64,
    date: String,
    notes: String,
}

impl Compat {
    pub async fn run(self, context: &Context<'_>) -> Outcome {
        let settings = context.settings()?;
        let targets = self.targets(&settings);
        if targets.is_empty() {
            return Err(CommandError::Failed(
                "there is no model to try; --include-mock tries the mocks".into(),
            ));
        }
        fs::create_dir_all(&self.out).map_err(CommandError::file(&self.out))?;
        let (bar, mut rows) = (progress_bar(context.console, targets.len() * PROBES.len()), Vec::new());
        for (index, target) in targets.iter().enumerate() {
            let may_review = |target: &&ModelRef| {
                settings
                    .model(target)
                    .is_some_and(|model| model.capabilities.json_verdict != Some(JsonVerdict::Unsupported))
            };
            let reviewer =
                targets.iter().cycle().skip(index + 1).take(targets.len()).find(may_review).unwrap_or(target);
            bar.set_message(target.to_string());
            for probe in PROBES.iter().take_while(|_| !context.cancel.is_cancelled()) {
                rows.push(try_model(context, &settings, target, reviewer, probe).await?);
                bar.inc(1);
            }
        }
        drop(bar);
        let (value, table) = (json!({"generated": Time::now(), "rows": rows}), tabulate(&rows));
        let outcome = context.report(&value, &table);
        if context.cancel.is_cancelled() {
            return Err(CommandError::Failed("interrupted; the files are as they were".into()));
        }
        let data = self.out.join("compatibility.json");
        fs::write(&data, format!("{value:#}\n")).map_err(CommandError::file(&data))?;
        context.console.note(format!(
            "Wrote {} and {}",
            data.display(),
            write_table(&self.out, &table)?.display()
        ));
        outcome
    }

    fn targets(&self, settings: &Settings) -> Vec<ModelRef> {
        let providers = settings
            .document
            .providers
            .iter()
            .filter(|(_, provider)| self.include_mock || provider.kind != Kind::Mock);
        let targets = providers.flat_map(|(id, provider)| {
            provider.models.iter().map(|model| ModelRef { provider: id.clone(), model: model.id.clone() })
        });
        targets.filter(|target| target.model != LEFT_OUT).collect()
    }
}

async fn try_model(
    context: &Context<'_>,
    settings: &Settings,
    target: &ModelRef,
    reviewer: &ModelRef,
    &(workflow, prompt_id, prompt): &(&'static str, &'static str, &str),
) -> Result<Row, CommandError> {
    let is_review = workflow == "cross_review";
    let mut definition = match is_review {
        true => presets::review_then_revise(target, reviewer, json!(0.05), TOKEN_CAP),
        false => presets::one_step(target, json!(["non_empty", {"max_chars": 400}]), json!(0.02), TOKEN_CAP),
    };
    definition["limits"]["allow_unknown_price"] = Value::Bool(true);
    let mut settings = settings.clone();
    let definition =
        serde_json::from_value(definition).map_err(|error| CommandError::Failed(error.to_string()))?;
    settings.document.workflows = [(workflow.to_owned(), definition)].into();

    let started = Instant::now();
    let outcome = context
        .run(
            &context.engine(settings, crate::Journal::standard().read_only())?,
            Task::new(workflow, prompt),
            Controls::default(),
        )
        .await;
    let steps = || outcome.iter().flat_map(|run| &run.steps);
    let verdict =
        steps().flat_map(|step| &step.checks).find(|check| check.check_id == CheckId::StructuredReview);
    let errors = steps().filter_map(|step| Some(format!("{}: {}", step.step_name, step.error_code?.code())));
    let notes: Vec<_> = is_review.then(|| format!("reviewer {reviewer}")).into_iter().chain(errors).collect();
    Ok(Row {
        workflow,
        target: target.clone(),
        role: "draft",
        prompt_id,
        status: outcome.as_ref().map_or("setup_error".into(), |run| word(&run.status)),
        stop_reason: outcome.as_ref().map_or_else(|error| error.code().into(), |run| word(&run.stop_reason)),
        parseable_verdict: verdict.map(|check| check.passed),
        cost_usd: steps().filter_map(|step| step.estimated_cost).sum(),
        duration_ms: milliseconds(started.elapsed()),
        date: runs::Day::today().to_string(),
        notes: notes.join("; "),
    })
}

fn tabulate(rows: &[Row]) -> String {
    let cells = |row: &Row| {
        [
            row.target.to_string(),
            format!("{} ({})", row.workflow, row.prompt_id),
            row.stop_reason.clone(),
            row.parseable_verdict.map_or("", |parsed| if parsed { "yes" } else { "no" }).into(),
            row.cost_usd.rounded().to_string(),
            row.duration_ms.to_string(),
            row.date.clone(),
            row.notes.clone(),
        ]
    };
    table(
        ["Model", "Task", "Outcome", "Verdict parsed", "USD", "ms", "Date", "Notes"],
        rows.iter().map(cells),
    )
}

/// Between the markers of `compatibility.md` if it has them, else in a file of its own.
fn write_table(folder: &Path, table: &str) -> Result<PathBuf, CommandError> {
    let page = folder.join("compatibility.md");
    let spliced = fs::read_to_string(&page).ok().and_then(|text| {
        let (before, rest) = text.split_once(START)?;
        Some((page, format!("{before}{START}\n{table}{END}{}", rest.split_once(END)?.1)))
    });
    let (path, text) = spliced.unwrap_or_else(|| (folder.join("compatibility-standalone.md"), table.into()));
    fs::write(&path, text).map_err(CommandError::file(&path))?;
    Ok(path)
}
