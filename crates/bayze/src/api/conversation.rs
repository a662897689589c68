//! A request's messages, checked as a whole and put into a task.

use base64::prelude::BASE64_STANDARD;
use model_client::{Image, Message, Part, ToolCall};
use serde_json::Value;

use super::ApiError;
use super::body::{invalid, text};
use crate::{Task, files};

/// The most that any vendor allows. A model may call a name that was never declared, so any letters will do.
const MAX_CALLED_NAME_BYTES: usize = 128;

#[derive(Default)]
pub struct Conversation {
    instructions: Vec<String>,
    messages: Vec<Message>,
    /// The calls that have no result yet, each with its place in the request.
    open: Vec<(String, String)>,
}

impl Conversation {
    /// A message by the name of its role, other than a tool's.
    pub fn add(&mut self, path: &str, role: &str, parts: Vec<Part>) -> Result<(), ApiError> {
        let has_images = parts.iter().any(|part| part.text().is_none());
        match role {
            "system" | "developer" | "assistant" if has_images => {
                return Err(invalid(
                    &format!("{path}.content"),
                    "only a user's message or a tool's result can hold an image",
                ));
            }
            "system" | "developer" => self.instructions.push(Part::joined(&parts)),
            "assistant" => match self.messages.last_mut().filter(|_| !self.open.is_empty()) {
                // The Responses API has a turn's text and calls as items of their own, in any order.
                Some(Message::Assistant { text, .. }) => *text += &Part::joined(&parts),
                _ => self.push(Message::assistant(Part::joined(&parts)))?,
            },
            "user" => self.push(Message::User(parts))?,
            _ => {
                return Err(invalid(
                    &format!("{path}.role"),
                    "must be system, developer, user, assistant or tool",
                ));
            }
        }
        Ok(())
    }

    /// A call of the assistant's last message.
    pub fn add_call(&mut self, path: &str, call: ToolCall) -> Result<(), ApiError> {
        if call.name.len() > MAX_CALLED_NAME_BYTES {
            return Err(invalid(path, format!("its name is longer than {MAX_CALLED_NAME_BYTES} bytes")));
        }
        if !matches!(self.messages.last(), Some(Message::Assistant { .. })) {
            self.push(Message::assistant(""))?;
        }
        self.open.push((call.id.clone(), path.into()));
        if let Some(Message::Assistant { calls, .. }) = self.messages.last_mut() {
            calls.push(call);
        }
        Ok(())
    }

    pub fn add_result(&mut self, param: &str, call_id: &str, parts: Vec<Part>) -> Result<(), ApiError> {
        let place = self.open.iter().position(|(id, _)| id == call_id);
        self.open.remove(place.ok_or_else(|| invalid(param, format!("{call_id:.100} is the result of no call: the assistant's message before it must have made one with that id")))?);
        self.messages.push(Message::Tool { call_id: call_id.into(), parts });
        Ok(())
    }

    fn push(&mut self, message: Message) -> Result<(), ApiError> {
        self.check_calls()?;
        self.messages.push(message);
        Ok(())
    }

    fn check_calls(&self) -> Result<(), ApiError> {
        self.open
            .first()
            .map_or(Ok(()), |(id, path)| Err(invalid(path, format!("the call {id:.100} has no result"))))
    }

    /// The user's last message is the input. `param` names the list.
    pub fn into_task(mut self, param: &str, workflow: String) -> Result<Task, ApiError> {
        self.check_calls()?;
        let asked = self.messages.iter().rposition(|message| matches!(message, Message::User(_)));
        let asked = asked.filter(|_| !matches!(self.messages.last(), Some(Message::Assistant { .. })));
        let asked = asked
            .ok_or_else(|| invalid(param, "must end with a user message, or with tool results after one"))?;
        let mut task = Task::new(workflow, "");
        task.exchange = self.messages.split_off(asked + 1);
        if let Some(Message::User(mut parts)) = self.messages.pop() {
            task.attachments = parts.split_off(parts.iter().take_while(|part| part.text().is_some()).count());
            task.input = Part::joined(&parts);
        }
        task.history = self.messages;
        // Some providers refuse an empty turn.
        let says_something = |message: &Message| {
            matches!(message, Message::Tool { .. })
                || !message.calls().is_empty()
                || message.images().next().is_some()
                || message.texts().any(|text| !text.trim().is_empty())
        };
        task.history.retain(says_something);
        task.exchange.retain(says_something);
        task.system = Some(self.instructions.join("\n\n")).filter(|system| !system.trim().is_empty());
        Ok(task)
    }
}

/// A message's content, in either API's words.
pub fn parts(path: &str, content: &Value) -> Result<Vec<Part>, ApiError> {
    let part = |(index, part): (usize, &Value)| {
        let path = &format!("{path}[{index}]");
        match part["type"].as_str().unwrap_or_default() {
            "text" | "input_text" | "output_text" => Ok(Part::Text(text(part, path, "text")?.into())),
            "refusal" => Ok(Part::Text(text(part, path, "refusal")?.into())),
            "image_url" | "input_image" => image(path, part).map(Part::Image),
            _ => Err(invalid(path, "only text and images are supported, not audio or files")),
        }
    };
    match content {
        Value::Null => Ok(Vec::new()),
        Value::String(text) => Ok(vec![Part::Text(text.clone())]),
        Value::Array(parts) => {
            parts.iter().enumerate().map(part).collect::<Result<_, _>>().map_err(|error| error.about(path))
        }
        _ => Err(invalid(path, "must be a string or an array of parts")),
    }
}

fn image(path: &str, part: &Value) -> Result<Image, ApiError> {
    let given = &part["image_url"];
    let mut image = Image::at(given["url"].as_str().or(given.as_str()).unwrap_or_default());
    image.detail = given["detail"].as_str().or(part["detail"].as_str()).map(Into::into);
    let is_sound = match image.data() {
        Some((media_type, data)) => {
            let mut decoded = base64::read::DecoderReader::new(data.as_bytes(), &BASE64_STANDARD);
            files::is_image_type(media_type)
                && std::io::copy(&mut decoded, &mut std::io::sink()).is_ok_and(|bytes| bytes > 0)
        }
        None => url::Url::parse(&image.url).is_ok_and(|url| ["http", "https"].contains(&url.scheme())),
    };
    let problem =
        "must be an http or https address, or a data: URL with a PNG, JPEG, GIF or WebP image in base64";
    if is_sound { Ok(image) } else { Err(invalid(&format!("{path}.image_url"), problem)) }
}
