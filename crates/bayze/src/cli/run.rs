//! `run`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::RangedU64ValueParser;
use mcp_core::config::read_text;
use mcp_core::console::Exit;
use serde_json::json;

use super::terminal::step_progress;
use super::{CommandError, Context, Journaling, Outcome};
use crate::{Amount, Overrides, Status, Task};

#[derive(Args)]
pub struct RunCommand {
    /// A workflow's id
    #[arg(long, value_name = "ID")]
    workflow: String,
    /// The task; `-` reads it from standard input
    #[arg(long, value_name = "TEXT", default_value = "-", allow_hyphen_values = true)]
    input: String,
    /// Background for the task
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// A text file or an image for the models to read, from inside runtime.file_roots. Repeatable
    #[arg(long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// A file with a JSON Schema that the answer must fit
    #[arg(long, value_name = "FILE")]
    response_schema: Option<PathBuf>,
    /// Lower the budget
    #[arg(long, value_name = "USD")]
    max_cost: Option<Amount>,
    /// Lower the number of steps
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    max_steps: Option<usize>,
    /// Lower the time limit
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// How long to wait for an approval through DecisionPing [default: runtime.wait_seconds]
    #[arg(long, value_name = "SECONDS")]
    wait_seconds: Option<u32>,
    #[command(flatten)]
    journaling: Journaling,
}

impl RunCommand {
    pub async fn run(self, context: &Context<'_>) -> Outcome {
        let (console, engine) =
            (context.console, context.engine(context.settings()?, self.journaling.journal())?);
        let mut input = self.input;
        if input == "-" {
            if console.input_is_terminal() {
                console.note("Type the task, then Ctrl-D on a line of its own.");
            }
            input = context
                .unless_cancelled(async { console.read_to_end().await.map_err(CommandError::input) })
                .await?;
        }
        let task = Task {
            context: self.context,
            files: self.file,
            response_schema: self.response_schema.as_deref().map(read_schema).transpose()?,
            overrides: Overrides {
                max_steps: self.max_steps,
                total_timeout_ms: self.timeout,
                max_cost_usd: self.max_cost,
                max_chars: None,
            },
            approval_wait: engine.wait_limit(self.wait_seconds),
            ..Task::new(self.workflow, input)
        };
        Ok(match context.run(&engine, task, step_progress(console)).await {
            Ok(run) => {
                console.print_json(&run);
                Exit::success_if(run.status == Status::Succeeded)
            }
            Err(error) => {
                console.note(json!({"code": error.code(), "message": error.to_string()}));
                Exit::USAGE
            }
        })
    }
}

fn read_schema(file: &Path) -> Result<serde_json::Value, CommandError> {
    let schema = read_text(file).and_then(|text| Ok(serde_json::from_str(&text)?));
    schema.map_err(|error| CommandError::Usage(format!("{}: {error}", file.display())))
}
