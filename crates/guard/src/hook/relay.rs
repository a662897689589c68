//! Claude Code's own questions and plans, put to the person.

use mcp_core::{ApprovalQuestion, Outcome, Prompt};
use serde_json::{Map, Value};

use super::event::Event;
use crate::approval::{Draft, one_line, shortened};

const QUESTION_TOOL: &str = "AskUserQuestion";
const PLAN_TOOL: &str = "ExitPlanMode";
/// The most that a label or an option of a form may have.
const MAX_LABEL: usize = 100;

/// These tools do nothing but ask the user, so a rule that allows them must not stand in for the answer.
pub fn asks_the_user(event: &Event) -> bool {
    [QUESTION_TOOL, PLAN_TOOL].contains(&event.tool.shown.as_str())
}

pub fn question(event: &Event, host: &str, caller: Value) -> ApprovalQuestion {
    let (title, name, text) =
        match (event.tool.shown.as_str(), event.arguments.get("plan").and_then(Value::as_str)) {
            (PLAN_TOOL, Some(plan)) => ("Approve this plan?".to_owned(), "plan.md", plan.to_owned()),
            (PLAN_TOOL, None) => ("Leave plan mode?".to_owned(), "plan.md", "The host sent no plan.".into()),
            _ => {
                let first = questions(event).next().map_or("A question", |asked| text_of(&asked["question"]));
                (
                    first.to_owned(),
                    "questions.txt",
                    questions(event).map(describe).collect::<Vec<_>>().join("\n\n"),
                )
            }
        };
    let draft = Draft::new(&title, caller).bound_to(event.arguments.clone().into()).block(name, &text);
    let mut question = draft.fact("Host", host).folder(&event.folder).finish();
    question.prompts =
        questions(event).map(|asked| Prompt::new(label(&asked["question"]), choices(asked))).collect();
    question
}

/// The tool's input with the answers in it, which is how a hook answers for the user.
pub fn answered(event: &Event, outcome: &Outcome) -> Map<String, Value> {
    let mut input = event.arguments.clone();
    let answers: Map<_, _> = questions(event)
        .zip(&outcome.answers)
        .map(|(asked, answer)| {
            let chosen = options(asked).find(|option| label(&option["label"]) == *answer);
            (
                text_of(&asked["question"]).to_owned(),
                chosen.map_or(answer.as_str(), |option| text_of(&option["label"])).into(),
            )
        })
        .collect();
    if !answers.is_empty() {
        input.insert("answers".into(), answers.into());
    }
    input
}

fn questions(event: &Event) -> impl Iterator<Item = &Value> {
    event.arguments.get("questions").and_then(Value::as_array).into_iter().flatten()
}

fn options(asked: &Value) -> impl Iterator<Item = &Value> {
    asked["options"].as_array().into_iter().flatten()
}

/// None where several may be picked, since a form's list takes one. The person then types them.
fn choices(asked: &Value) -> Vec<String> {
    options(asked).filter(|_| asked["multiSelect"] != true).map(|option| label(&option["label"])).collect()
}

fn describe(asked: &Value) -> String {
    let option = |option: &Value| {
        format!("\n- {}: {}", text_of(&option["label"]), text_of(&option["description"]))
            .trim_end_matches([':', ' '])
            .to_owned()
    };
    let hint =
        if asked["multiSelect"] == true { " (type any of these, with commas between them)" } else { "" };
    format!("{}{hint}{}", text_of(&asked["question"]), options(asked).map(option).collect::<String>())
}

fn label(text: &Value) -> String {
    shortened(&one_line(text_of(text)), MAX_LABEL)
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
