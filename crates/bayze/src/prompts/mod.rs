//! Everything that Bayze says to a model.

mod conversation;
mod render;

use serde_json::{Value, json};

pub use self::conversation::{request, task_text};
use crate::verdicts::label;
use crate::{Review, text};

const DEFAULT_RUBRIC: [&str; 4] =
    ["it does what the task asks", "it is accurate", "it keeps every stated constraint", "it is complete"];

/// What a call adds to the task.
#[derive(Default)]
pub struct Prompt {
    /// None for the task as its caller put it.
    instructions: Option<String>,
    own_prompt: OwnPrompt,
    /// What models have written, by name. A step's own prompt has it as `{{previous}}`.
    previous: Vec<(String, String)>,
    /// Material that no placeholder stands for.
    more: Vec<(String, String)>,
    /// The JSON Schema of the reply, if that is a verdict.
    pub schema: Option<Value>,
}

/// What a step's own prompt does to our instructions.
#[derive(Clone, Copy, Default, PartialEq)]
enum OwnPrompt {
    #[default]
    Replaces,
    /// They say what the step is, such as a reviewer whose verdict must be read.
    Adds,
    /// The call only mends the step's text.
    IsLeftOut,
}

impl Prompt {
    fn new(instructions: impl Into<String>, own_prompt: OwnPrompt) -> Self {
        Self { instructions: Some(instructions.into()), own_prompt, ..Self::default() }
    }

    fn previous(mut self, name: &str, text: &str) -> Self {
        self.previous.push((name.into(), text.into()));
        self
    }

    fn more(mut self, name: &str, text: &str) -> Self {
        self.more.push((name.into(), text.into()));
        self
    }

    fn candidates(self, texts: &[&str]) -> Self {
        let add = |prompt: Self, (place, text): (usize, &&str)| {
            prompt.previous(&format!("Candidate {}", label(place)), text)
        };
        texts.iter().enumerate().fold(self, add)
    }

    fn giving(self, fields: Value) -> Self {
        Self { schema: Some(object_of(fields)), ..self }
    }
}

/// The task as its caller put it. Only a step's own prompt can show `previous`.
pub fn original(previous: Option<&str>) -> Prompt {
    previous.into_iter().fold(Prompt::default(), |prompt, text| prompt.previous("", text))
}

pub fn follow_on(previous: &str) -> Prompt {
    let instructions = "Carry out the task. An earlier attempt is given: keep what is right in it and mend the rest. \
        Reply with the finished answer alone, in the task's language.";
    Prompt::new(instructions, OwnPrompt::Replaces).previous("earlier attempt", previous)
}

pub fn review(answer: &str, rubric: Option<&[String]>) -> Prompt {
    let criteria = rubric
        .filter(|rubric| !rubric.is_empty())
        .map_or(DEFAULT_RUBRIC.join("; "), |rubric| rubric.join("; "));
    let instructions = format!(
        "You review an answer to a task. Rate it from 1 to 5 on each of these: {criteria}. The verdict is revise if \
         any rating is 2 or less or the answer breaks a constraint of the task; otherwise it is accept. Reply with one \
         JSON object and nothing else: {{\"verdict\": \"accept\" or \"revise\", \"reasons\": [\"at least one reason, \
         specific enough to act on\"]}}"
    );
    let fields = json!({
        "reasons": {"type": "array", "items": {"type": "string"}},
        "verdict": {"type": "string", "enum": ["accept", "revise"]},
    });
    Prompt::new(instructions, OwnPrompt::Adds).previous("answer", answer).giving(fields)
}

/// The strict form, which every vendor takes. Models write the fields in order, so reasons come first.
fn object_of(fields: Value) -> Value {
    let names: Vec<_> = fields.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({"type": "object", "properties": fields, "required": names, "additionalProperties": false})
}

pub fn revision(answer: &str, review: &Review) -> Prompt {
    let instructions = "A reviewer has read an answer to the task. Rewrite the answer so that it meets each sound \
        objection and every constraint of the task. Reply with the new answer alone, in the task's language, and do \
        not mention the review.";
    Prompt::new(instructions, OwnPrompt::Replaces)
        .previous("answer", answer)
        .more("review", &json!(review).to_string())
}

/// `candidates` are in the order of their labels.
pub fn selection(candidates: &[&str]) -> Prompt {
    let instructions = "You judge answers to a task. Choose the one that is most accurate, most complete and truest \
        to the task's constraints. Their order is random, and length is no merit. Reply with one JSON object and \
        nothing else: {\"winner\": \"its letter\", \"reason\": \"why, in a sentence or two\"}";
    let labels: Vec<_> = (0..candidates.len()).map(label).collect();
    let fields = json!({"reason": {"type": "string"}, "winner": {"type": "string", "enum": labels}});
    Prompt::new(instructions, OwnPrompt::Adds).candidates(candidates).giving(fields)
}

pub fn merger(candidates: &[&str]) -> Prompt {
    let instructions = "Merge several answers to the task into the best single one. Where they conflict, trust what \
        most of them say. Add no claim that none of them makes. Keep the task's language and any limit on length. \
        Reply with the merged answer alone, and do not mention the candidates.";
    Prompt::new(instructions, OwnPrompt::Replaces).candidates(candidates)
}

pub fn opening(stance: Option<&str>) -> Prompt {
    Prompt::new(debater(stance, "Give your opening argument."), OwnPrompt::Adds)
}

pub fn rebuttal(stance: Option<&str>, own: &str, opposing: &str) -> Prompt {
    let turn = "Answer the strongest point of the other side, concede what you must, and restate your position. \
        Be briefer than before.";
    Prompt::new(debater(stance, turn), OwnPrompt::Adds)
        .more("your position", own)
        .previous("the other side", opposing)
}

fn debater(stance: Option<&str>, turn: &str) -> String {
    let side = stance.map_or("Take the position that you find strongest".into(), |stance| {
        format!("Your side is: {stance}")
    });
    format!(
        "You are one side of a debate on the task. {side}. Argue that side alone, in the task's language, and invent \
         no facts, figures or sources. {turn}"
    )
}

/// Each speech is its side's place among the labels, its round and its text.
pub fn ruling(speeches: &[(usize, &str, &str)]) -> Prompt {
    let instructions = "You decide a debate on the task. Give no weight to figures or sources that cannot be checked. \
        First say which position was argued better and why, naming it by what it holds and not by its letter. Then \
        give an answer to the task that stands on its own. Write in the task's language and keep any limit on length.";
    let add = |prompt: Prompt, (side, round, text): &(usize, &str, &str)| {
        prompt.previous(&format!("side {}, {round}", label(*side)), text)
    };
    speeches.iter().fold(Prompt::new(instructions, OwnPrompt::Replaces), add)
}

pub fn shortening(answer: &str, max_chars: u64) -> Prompt {
    let instructions = format!(
        "The answer to the task has {} characters, and the limit is {max_chars}. Rewrite it well within the limit, \
         keeping its conclusion and its language. Reply with the shorter answer alone.",
        text::chars(answer)
    );
    Prompt::new(instructions, OwnPrompt::IsLeftOut).previous("answer", answer)
}

pub fn repair(answer: &str, faults: &str) -> Prompt {
    let instructions = "The answer to the task must be JSON that fits a schema, and it is not. Write it again so that \
        it fits, keeping what it says. Reply with the JSON alone.";
    Prompt::new(instructions, OwnPrompt::IsLeftOut).previous("answer", answer).more("faults", faults)
}
