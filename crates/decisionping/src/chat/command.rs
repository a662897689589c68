//! Typed commands, which do all that buttons do.

use crate::Reply;
use crate::store::chat_answers::ChatReply;

#[derive(Debug, PartialEq)]
pub enum Command {
    Link(String),
    Pending,
    Help,
    /// Without a code, it is about the message that it replies to.
    Answer {
        code: Option<String>,
        reply: ChatReply,
    },
}

impl Command {
    /// `None` for text that is no command of ours, such as an answer that starts with a path.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, rest) = first_word(text.trim().strip_prefix('/')?);
        let (code, argument) = first_word(rest);
        let remark = (!argument.is_empty()).then(|| argument.to_owned());
        let reply = match name.to_lowercase().as_str() {
            "start" | "link" if !code.is_empty() => return Some(Self::Link(code.to_owned())),
            "start" | "link" | "help" => return Some(Self::Help),
            "pending" => return Some(Self::Pending),
            "approve" => Some(ChatReply::Plain(Reply::Approve(remark))),
            "reject" => Some(ChatReply::Plain(Reply::Reject(remark))),
            "answer" => remark.map(|text| ChatReply::Plain(Reply::Write(text))),
            "choose" => {
                argument.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).map(ChatReply::Choose)
            }
            _ => return None,
        };
        let code = (!code.is_empty()).then(|| code.to_lowercase());
        Some(reply.map_or(Self::Help, |reply| Self::Answer { code, reply }))
    }

    /// `prefix` is what a command starts with on this channel.
    pub fn help(prefix: &str) -> String {
        [
            "start CODE: link this chat, with a code from DecisionPing",
            "pending: list the open questions",
            "approve REF [comment]",
            "reject REF [reason]",
            "choose REF NUMBER",
            "answer REF TEXT",
        ]
        .map(|line| format!("{prefix}{line}\n"))
        .concat()
            + "REF stands in the last line of each question."
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
