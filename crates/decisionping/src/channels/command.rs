//! Typed commands, which do all that buttons do.

use crate::model::Reply;
use crate::requests::chat_answers::ChatReply;
use crate::words::{Phrase, lines, phrase};

#[derive(Debug, PartialEq)]
pub enum Command {
    Link(String),
    Pending,
    Help,
    /// Shows in full what people have written about a request.
    Comments(Option<String>),
    /// Shows a request's values in full, after changing those that are given.
    Values {
        code: Option<String>,
        changes: String,
    },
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
        let named = (!code.is_empty()).then(|| code.to_lowercase());
        let reply = match name.to_lowercase().as_str() {
            "start" | "link" if !code.is_empty() => return Some(Self::Link(code.to_owned())),
            "start" | "link" | "help" => return Some(Self::Help),
            "pending" => return Some(Self::Pending),
            "comments" => return Some(Self::Comments(named)),
            "set" | "values" if code.contains(['=', ':']) => {
                return Some(Self::Values { code: None, changes: rest.to_owned() });
            }
            "set" | "values" => return Some(Self::Values { code: named, changes: argument.to_owned() }),
            "approve" => Some(ChatReply::Plain(Reply::Approve(remark))),
            "reject" => Some(ChatReply::Plain(Reply::Reject(remark))),
            "answer" => remark.map(|text| ChatReply::Plain(Reply::Write(text))),
            "choose" => {
                let (number, comment) = first_word(argument);
                let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
                index.map(|index| ChatReply::Choose(index, (!comment.is_empty()).then(|| comment.to_owned())))
            }
            _ => return None,
        };
        Some(reply.map_or(Self::Help, |reply| Self::Answer { code: named, reply }))
    }

    pub fn help(syntax: &Syntax) -> Phrase {
        let commands = [
            ("start", phrase!("help-start")),
            ("pending", phrase!("help-pending")),
            ("approve", phrase!("help-approve")),
            ("reject", phrase!("help-reject")),
            ("choose", phrase!("help-choose")),
            ("answer", phrase!("help-answer")),
            ("set", phrase!("help-set")),
            ("values", phrase!("help-values")),
            ("comments", phrase!("help-comments")),
        ];
        let commands = commands.map(|(name, line)| line.with("command", syntax.typed(name)));
        lines(commands.into_iter().chain([phrase!("help-ref")]))
    }
}

/// How a command is typed in one chat.
pub struct Syntax {
    pub prefix: &'static str,
    /// The bot's name, where a command has to be addressed to it.
    pub addressee: Option<String>,
}

impl Syntax {
    pub fn typed(&self, name: &str) -> String {
        match &self.addressee {
            Some(bot) => format!("{}{name}@{bot}", self.prefix),
            None => format!("{}{name}", self.prefix),
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
