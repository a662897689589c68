//! One word of a command, once the shell has removed its quotes.

use tree_sitter::Node;

const SYSTEM_FOLDERS: [&str; 7] =
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt/homebrew/bin"];
/// Quotes inside expansions inside quotes.
const MAX_NESTING: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Word {
    /// With any expansions as they were written.
    pub text: String,
    /// The part of `text`, from its first expansion to its last, that is known only when it runs.
    unknown: Option<(usize, usize)>,
    /// It may become several words, or none.
    pub splits: bool,
    /// It is a pattern for file names.
    pub has_wildcards: bool,
    /// Where an unquoted brace has been opened, and whether a list or a range has begun in it.
    brace: Option<(usize, bool)>,
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Any number of words that come from elsewhere, such as those that `xargs` reads.
    pub fn supplied() -> Self {
        Self { unknown: Some((0, 0)), splits: true, ..Self::default() }
    }

    /// The same word, with `placeholder` standing for text from elsewhere.
    pub fn filled_in(&self, placeholder: &str) -> Self {
        let span = self.text.find(placeholder).map(|start| (start, self.text.len()));
        Self { unknown: self.unknown.or(span), ..self.clone() }
    }

    /// The same word, from the byte `start` on.
    pub fn tail(&self, start: usize) -> Self {
        let text = self.text.get(start..).unwrap_or_default();
        Self { text: text.into(), unknown: self.unknown.map(|_| (0, text.len())), ..Self::default() }
    }

    /// The words as one text, as `eval` and `ssh` join them.
    pub fn joined(words: &[Self]) -> Self {
        let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        let unknown = (!words.iter().all(Self::is_known)).then_some((0, text.len()));
        Self { text, unknown, ..Self::default() }
    }

    pub fn is_known(&self) -> bool {
        self.unknown.is_none()
    }

    /// Whether the program that it names is not known. `$HOME/bin/x` says as much as `~/bin/x`.
    pub fn is_computed(&self) -> bool {
        let is_home = |(start, end)| {
            start == 0
                && matches!(self.text.split_at_checked(end), Some(("$HOME" | "${HOME}", rest)) if rest.starts_with('/'))
        };
        self.has_wildcards || self.unknown.is_some_and(|span| !is_home(span))
    }

    /// What an unknown word is sure to start and to end with.
    pub fn ends(&self) -> Option<(&str, &str)> {
        let (start, end) = self.unknown?;
        Some((self.text.get(..start)?, self.text.get(end..)?))
    }

    /// The name of the program that this word names, whatever its folder.
    pub fn program(&self) -> &str {
        let name = self.text.rsplit(['/', '\\']).next().unwrap_or_default();
        name.strip_suffix(".exe").unwrap_or(name)
    }

    /// Whether it is found on `PATH` or in a system folder, and so is no script of the same name.
    pub fn is_system_program(&self) -> bool {
        self.is_known()
            && self.text.rsplit_once('/').is_none_or(|(folder, _)| SYSTEM_FOLDERS.contains(&folder))
    }

    pub(super) fn append(&mut self, node: Node<'_>, source: &str) {
        self.append_nested(node, source, false, 0);
    }

    fn append_nested(&mut self, node: Node<'_>, source: &str, is_quoted: bool, depth: usize) {
        let text = source.get(node.byte_range()).unwrap_or_default();
        match node.kind() {
            _ if depth > MAX_NESTING => self.push_unknown(text, true),
            "raw_string" => self.text += inside(text, 1),
            "ansi_c_string" => self.text += &decode_escapes(inside(text, 2)),
            "command_substitution" => match printed_heredoc(text).filter(|_| is_quoted) {
                Some(printed) => self.text += printed,
                None => self.push_unknown(text, !is_quoted),
            },
            "simple_expansion" | "expansion" => self.push_unknown(text, !is_quoted || text.contains('@')),
            "arithmetic_expansion" | "brace_expression" | "process_substitution" => {
                // A number or a file's name, which no rule would name.
                self.text += text;
            }
            "string" => {
                let mut place = node.start_byte() + text.find('"').map_or(0, |quote| quote + 1);
                let mut cursor = node.walk();
                for child in node.named_children(&mut cursor).filter(|child| child.kind() != "string_content")
                {
                    // The parser counts the blanks before an expansion as part of it.
                    self.push_quoted(source.get(place..child.start_byte()).unwrap_or_default());
                    self.append_nested(child, source, true, depth + 1);
                    place = child.end_byte();
                }
                let rest = source.get(place..node.end_byte()).unwrap_or_default();
                self.push_quoted(rest.strip_suffix('"').unwrap_or(rest));
            }
            // `$"text"` is the text, translated.
            "$" if source.get(node.end_byte()..).is_some_and(|rest| rest.starts_with('"')) => {}
            _ if node.child_count() == 0 => self.push_unquoted(text),
            _ => node
                .children(&mut node.walk())
                .for_each(|child| self.append_nested(child, source, is_quoted, depth + 1)),
        }
    }

    pub(super) fn push_unknown(&mut self, text: &str, splits: bool) {
        self.mark_unknown(self.text.len(), self.text.len() + text.len());
        self.text += text;
        self.splits |= splits;
    }

    fn mark_unknown(&mut self, start: usize, end: usize) {
        self.unknown = Some((self.unknown.map_or(start, |(first, _)| first.min(start)), end));
    }

    fn push_quoted(&mut self, text: &str) {
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            match characters.next_if(|next| character == '\\' && "$`\"\\\n".contains(*next)) {
                Some('\n') => {}
                escaped => self.text.push(escaped.unwrap_or(character)),
            }
        }
    }

    fn push_unquoted(&mut self, text: &str) {
        let mut characters = text.trim_start_matches('\n').chars();
        while let Some(character) = characters.next() {
            if character == '\\' {
                self.text.extend(characters.next().filter(|escaped| *escaped != '\n'));
                continue;
            }
            match (character, self.brace) {
                ('*' | '?', _) => self.has_wildcards = true,
                (']', _) => self.has_wildcards |= self.text.contains('['),
                ('$' | '`', _) => self.mark_unknown(self.text.len(), self.text.len() + 1),
                ('{', None) => self.brace = Some((self.text.len(), false)),
                (',', Some((start, _))) => self.brace = Some((start, true)),
                ('.', Some((start, _))) if self.text.ends_with('.') => self.brace = Some((start, true)),
                ('}', Some((start, true))) => {
                    self.mark_unknown(start, self.text.len() + 1);
                    self.splits = true;
                }
                _ => {}
            }
            self.text.push(character);
        }
    }
}

/// What is between an opening of `opening` bytes and the closing quote.
fn inside(text: &str, opening: usize) -> &str {
    text.get(opening..text.len().saturating_sub(1)).unwrap_or_default()
}

/// The text of `$(cat <<'END' ... END)`, which is how agents write a long argument.
fn printed_heredoc(substitution: &str) -> Option<&str> {
    let (first_line, rest) = substitution.strip_prefix("$(cat <<")?.strip_suffix(')')?.split_once('\n')?;
    let delimiter = first_line.trim().strip_prefix('\'')?.strip_suffix('\'')?;
    let (body, last_line) = rest.trim_end().rsplit_once('\n')?;
    (last_line == delimiter && body.lines().all(|line| line != delimiter)).then_some(body)
}

/// The escapes of `$'...'`, which are also those of `printf`.
pub(super) fn decode_escapes(text: &str) -> String {
    let (mut decoded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        decoded += before;
        let (radix, most, skipped) = match after.chars().next() {
            Some('x') => (16, 2, 1),
            Some('u') => (16, 4, 1),
            Some('U') => (16, 8, 1),
            Some('0'..='7') => (8, 3, 0),
            other => {
                decoded.extend(other.map(|letter| match letter {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    _ => letter,
                }));
                rest = &after[other.map_or(0, char::len_utf8)..];
                continue;
            }
        };
        let digits = after[skipped..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let (code, remaining) = after[skipped..].split_at(digits);
        decoded.extend(u32::from_str_radix(code, radix).ok().and_then(char::from_u32));
        rest = remaining;
    }
    decoded + rest
}
