//! A task as messages, and as text for the calls that only work on it.

use model_client::{Message, Part};

use crate::Task;

/// The caller's last message: the input, its files and the context.
pub fn request(task: &Task) -> Vec<Part> {
    let context = task.context().map(|context| Part::Text(format!("## Context\n{context}")));
    merged(input(task).chain(context))
}

pub(super) fn input(task: &Task) -> impl Iterator<Item = Part> {
    let text = (!task.input.is_empty()).then(|| Part::Text(task.input.clone()));
    text.into_iter().chain(task.attachments.iter().cloned())
}

/// With texts that follow one another as paragraphs of one.
pub(super) fn merged(parts: impl IntoIterator<Item = Part>) -> Vec<Part> {
    let mut merged = Vec::new();
    for part in parts {
        match (merged.last_mut(), part) {
            (Some(Part::Text(earlier)), Part::Text(text)) => *earlier += &format!("\n\n{text}"),
            (_, part) => merged.push(part),
        }
    }
    merged
}

/// The task as one text, with any conversation written out.
pub fn task_text(task: &Task) -> String {
    written_out(task, &request(task))
}

pub(super) fn written_out(task: &Task, request: &[Part]) -> String {
    if task.system.is_none() && task.history.is_empty() {
        return Part::joined(request);
    }
    let line = |message: &Message| {
        let speaker = if matches!(message, Message::User(_)) { "User" } else { "Assistant" };
        format!("{speaker}: {}", message.texts().collect::<Vec<_>>().join("\n"))
    };
    let system = task.system.iter().map(|system| format!("System: {system}"));
    let history = without_tools(&task.history);
    let lines: Vec<_> =
        system.chain(history.iter().map(line)).chain([format!("User: {}", Part::joined(request))]).collect();
    format!("Write the assistant's next reply in this conversation.\n\n{}", lines.join("\n\n"))
}

/// For a model that has no tools: each result is a user's message that names its call.
pub(super) fn without_tools(messages: &[Message]) -> Vec<Message> {
    let (mut plain, mut calls) = (Vec::new(), &[][..]);
    for message in messages {
        match message {
            Message::Assistant { text, calls: made } => {
                calls = made;
                plain.extend((!text.trim().is_empty()).then(|| Message::assistant(text)));
            }
            Message::Tool { call_id, parts } => {
                let call = calls.iter().find(|call| call.id == *call_id);
                let heading = call.map(|call| {
                    Part::Text(format!("## Result of the tool {}, called with {}", call.name, call.arguments))
                });
                push_user(&mut plain, heading.into_iter().chain(parts.iter().cloned()));
            }
            _ => push_user(&mut plain, message.parts().iter().cloned()),
        }
    }
    plain
}

/// Some servers refuse two user's messages in a row.
pub(super) fn push_user(messages: &mut Vec<Message>, parts: impl IntoIterator<Item = Part>) {
    match messages.last_mut() {
        Some(Message::User(earlier)) => *earlier = merged(std::mem::take(earlier).into_iter().chain(parts)),
        _ => messages.push(Message::User(merged(parts))),
    }
}
