//! Finds the simple commands in a script's syntax tree.
//!
//! The grammar is made for editors, and in a few places reads a script otherwise than Bash does. Each of those
//! has a comment here, and a test compares the whole with Bash.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser, Tree};

use super::{Context, Doubt, Input, Script, Word};

/// Recovering from errors can take the parser very long.
const PARSE_TIMEOUT: Duration = Duration::from_secs(5);
const NOT_FILES: [&str; 4] = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"];

pub(super) fn read(script: &mut Script, source: &str, context: Context) {
    let Some(tree) = parse(&without_prefix_keywords(source)) else {
        script.affords(usize::MAX, context);
        return;
    };
    if tree.root_node().has_error() || source.contains('\0') {
        script.doubt(Doubt::Syntax);
    }
    let mut reader = Reader { script, source, context, redirects: HashMap::new() };
    // Not recursive, since a tree is as deep as its script is long.
    let mut stack = vec![tree.root_node()];
    while let Some(node) = stack.pop().filter(|_| reader.script.affords(0, context)) {
        if reader.visit(node) {
            stack.extend(children(node).into_iter().rev());
        }
    }
}

/// After `!` or `time`, the grammar takes the keywords of a compound command for words. Neither changes what is
/// run, so they are blanked for the parser; text is always taken from the source.
fn without_prefix_keywords(source: &str) -> String {
    const COMPOUND: [&str; 6] = ["{", "if", "case", "for", "while", "until"];
    const BEFORE_A_COMMAND: [&str; 6] = ["if", "then", "elif", "else", "while", "do"];
    let mut blanked = source.to_owned();
    for (start, keyword) in source.match_indices('!').chain(source.match_indices("time")) {
        let (before, after) =
            (source[..start].trim_end_matches([' ', '\t']), &source[start + keyword.len()..]);
        let starts_command = before.is_empty()
            || before.ends_with(['\n', ';', '&', '|', '(', ')', '{'])
            || BEFORE_A_COMMAND.iter().any(|word| before.ends_with(word));
        let next = after.strip_prefix(' ').unwrap_or_default().trim_start_matches(' ');
        let is_next = |word: &&str| next.strip_prefix(word).is_some_and(|rest| rest.starts_with([' ', '\n']));
        if starts_command && COMPOUND.iter().any(is_next) {
            blanked.replace_range(start..start + keyword.len(), &" ".repeat(keyword.len()));
        }
    }
    blanked
}

fn parse(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let started = Instant::now();
    let mut in_time = |_: &_| {
        if started.elapsed() < PARSE_TIMEOUT { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    parser.parse_with_options(
        &mut |start, _| source.as_bytes().get(start..).unwrap_or_default(),
        None,
        Some(options),
    )
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn in_field<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).collect()
}

fn is_redirect(node: &Node<'_>) -> bool {
    node.kind().ends_with("_redirect")
}

struct Reader<'a, 't> {
    script: &'a mut Script,
    source: &'a str,
    context: Context,
    /// By the id of the command that they follow.
    redirects: HashMap<usize, Vec<Node<'t>>>,
}

impl<'a, 't> Reader<'a, 't> {
    fn text(&self, node: Node<'_>) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn word(&self, node: Node<'_>) -> Word {
        let mut word = Word::default();
        word.append(node, self.source);
        word
    }

    /// Returns whether to go on to the node's children.
    fn visit(&mut self, node: Node<'t>) -> bool {
        match node.kind() {
            "command" | "declaration_command" | "unset_command" => self.command(node),
            "redirected_statement" => self.attach_redirects(node),
            "file_redirect" => self.note_write(node),
            "function_definition" => self.script.redefines_programs = true,
            "variable_assignment" | "for_statement" => {
                let name = node
                    .child_by_field_name("name")
                    .or(node.child_by_field_name("variable"))
                    .map(|name| self.text(name));
                self.script.assign(name.unwrap_or_default());
            }
            "heredoc_redirect" => {
                let body = self.heredoc(node);
                if !body.is_known() {
                    self.read_substitutions(&body.text);
                }
                self.script.printed.push(body.text);
            }
            "heredoc_body" => return false,
            // The grammar joins the words on either side of empty backquotes.
            "``" => self.script.doubt(Doubt::Syntax),
            // The grammar misses substitutions in these, and nested or adjacent backquotes.
            "word" | "string_content" | "regex" | "extglob_pattern" => {
                self.read_substitutions(self.text(node))
            }
            "command_substitution" if self.text(node).trim_start_matches(['$', ' ']).starts_with('`') => {
                self.read_substitutions(self.text(node));
                return false;
            }
            // To Bash, `#` starts a comment only at the start of a word.
            "comment"
                if !self.source[..node.start_byte()]
                    .chars()
                    .next_back()
                    .is_none_or(|before| " \t\n;&|()".contains(before)) =>
            {
                self.script.doubt(Doubt::Syntax);
            }
            _ => {}
        }
        true
    }

    /// The grammar hangs a redirect on the whole list or pipeline before it. It belongs to the last command.
    fn attach_redirects(&mut self, statement: Node<'t>) {
        let redirects: Vec<_> = children(statement).into_iter().filter(is_redirect).collect();
        let mut last = statement.child_by_field_name("body");
        while let Some(node) = last.filter(|node| {
            ["list", "pipeline", "negated_command", "redirected_statement"].contains(&node.kind())
        }) {
            last = node.child_by_field_name("body").or_else(|| children(node).pop());
        }
        match last.filter(|node| node.kind().ends_with("command") && node.kind() != "test_command") {
            Some(command) => self.redirects.entry(command.id()).or_default().extend(redirects),
            None => self.add_command(redirects),
        }
    }

    fn command(&mut self, command: Node<'t>) {
        let mut nodes = children(command);
        nodes.retain(|node| node.kind() != "subshell" && node.kind() != "comment");
        if command.kind() == "command" {
            nodes.retain(|node| node.kind() != "variable_assignment");
        }
        nodes.extend(self.redirects.remove(&command.id()).unwrap_or_default());
        self.add_command(nodes);
    }

    fn add_command(&mut self, mut nodes: Vec<Node<'t>>) {
        let (mut input, mut pieces) = (Input::Inherited, Vec::new());
        while let Some(node) = nodes.pop() {
            match node.kind() {
                // The grammar takes the arguments that follow a redirect for more of its targets.
                "file_redirect" => {
                    let has_target = !self.operator(node).ends_with('-');
                    pieces.extend(in_field(node, "destination").into_iter().skip(has_target.into()));
                    let reads_file = node
                        .child_by_field_name("destination")
                        .is_some_and(|file| file.kind() != "process_substitution");
                    if self.operator(node) == "<" && reads_file && matches!(input, Input::Inherited) {
                        input = Input::File;
                    }
                }
                "heredoc_redirect" => {
                    input = Input::Text(self.heredoc(node));
                    pieces.extend(in_field(node, "argument"));
                    nodes.extend(in_field(node, "redirect"));
                }
                "herestring_redirect" => {
                    let text = children(node).pop().map(|text| self.word(text)).unwrap_or_default();
                    self.script.printed.push(text.text.clone());
                    input = Input::Text(text);
                }
                _ => pieces.push(node),
            }
        }
        pieces.sort_by_key(Node::start_byte);
        let (mut words, mut end) = (Vec::<Word>::new(), 0);
        for piece in pieces {
            let gap = self.source.get(end..piece.start_byte()).unwrap_or(" ").replace("\\\n", "");
            end = piece.end_byte();
            // The grammar reads on past the end of a line if the next one starts with a backslash.
            if self.text(piece).starts_with('\n')
                || (gap.contains('\n') && gap.trim_matches(['\\', ' ', '\t', '\r', '\n']).is_empty())
            {
                self.script.add(&std::mem::take(&mut words), &input, self.context);
            }
            match words.last_mut().filter(|_| gap.is_empty()) {
                // It also ends a word at a continued line.
                Some(word) => word.append(piece, self.source),
                None => words.push(self.word(piece)),
            }
        }
        self.script.add(&words, &input, self.context);
    }

    fn operator(&self, redirect: Node<'_>) -> &'a str {
        children(redirect)
            .into_iter()
            .find(|child| !child.is_named())
            .map_or("", |operator| self.text(operator))
    }

    fn note_write(&mut self, redirect: Node<'_>) {
        let Some(target) = redirect.child_by_field_name("destination") else { return };
        let (operator, file) = (self.operator(redirect), self.word(target));
        let is_descriptor =
            operator.ends_with('-') || (operator.ends_with('&') && file.text.parse::<u32>().is_ok());
        let is_file = operator.contains('>') && !is_descriptor && !NOT_FILES.contains(&file.text.as_str());
        if is_file && self.script.affords(file.text.len(), self.context) {
            self.script.writes.push(file);
        }
    }

    /// The text of a here-document. Unless its delimiter is quoted, the shell expands it.
    fn heredoc(&self, redirect: Node<'_>) -> Word {
        let part = |kind| {
            children(redirect)
                .into_iter()
                .find(|child| child.kind() == kind)
                .map_or("", |child| self.text(child))
        };
        let body = part("heredoc_body");
        if part("heredoc_start").contains(['\'', '"', '\\']) || !body.contains(['$', '`']) {
            return Word::literal(body);
        }
        let mut word = Word::default();
        word.push_unknown(body, false);
        word
    }

    /// Reads each `$(...)` and each pair of backquotes in text where no quotes count.
    fn read_substitutions(&mut self, text: &str) {
        let mut rest = text;
        while let Some(start) = rest.find(['\\', '`', '$']) {
            let (mark, after) = rest[start..].split_at(1);
            let (opening, closing) = match mark {
                "`" => (None, '`'),
                "$" if after.starts_with('(') && !after.starts_with("((") => (Some('('), ')'),
                _ => {
                    rest = after.strip_prefix(|_| mark == "\\").unwrap_or(after);
                    continue;
                }
            };
            let inner = &after[usize::from(opening.is_some())..];
            let Some(end) = closed_at(inner, opening, closing) else {
                return self.script.doubt(Doubt::Syntax);
            };
            let script = match opening {
                Some(_) => inner[..end].to_owned(),
                None => inner[..end]
                    .split("\\\\")
                    .map(|piece| piece.replace("\\`", "`").replace("\\$", "$"))
                    .collect::<Vec<_>>()
                    .join("\\"),
            };
            self.script.read(&script, self.context);
            rest = &inner[end + 1..];
        }
    }
}

/// Where the `closing` is that no backslash escapes and no `opening` has matched.
fn closed_at(text: &str, opening: Option<char>, closing: char) -> Option<usize> {
    let (mut depth, mut characters) = (0_usize, text.char_indices());
    while let Some((index, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            _ if character == closing && depth == 0 => return Some(index),
            _ if character == closing => depth -= 1,
            _ => depth += usize::from(Some(character) == opening),
        }
    }
    None
}
