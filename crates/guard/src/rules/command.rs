//! A rule's `command`, matched against the words of one simple command.

use std::path::Path;

use super::Match;
use super::glob::{Glob, Style};
use super::paths::{normalized, spelled};
use crate::shell::{Command, Script, Word};

const OPERATORS: [&str; 8] = ["|", "||", "&&", ";", "&", ">", ">>", "<"];

pub struct CommandPattern {
    /// `None` is a lone `*`. The first is the program.
    words: Vec<Option<Glob>>,
    /// The rule holds or denies, so it is read widely. A rule that allows is read narrowly.
    is_strict: bool,
}

impl CommandPattern {
    pub fn new(text: &str, is_strict: bool) -> Result<Self, String> {
        let words = shlex::split(text).ok_or("has a quote that is not closed")?;
        if let Some(operator) = text
            .split_whitespace()
            .find(|word| OPERATORS.contains(word) && words.iter().any(|own| own == word))
        {
            return Err(format!(
                "can never match: `{operator}` is no word of a command, and each part is judged by itself"
            ));
        }
        let glob = |(index, word): (usize, &String)| {
            // Some file systems ignore case in a program's name.
            let style = Style { ignores_case: is_strict && index == 0, has_folders: false };
            if word.matches('{').count() > word.matches('}').count() && !word.contains(['[', '\\']) {
                return Err(format!(
                    "has no `}}` in the word {word}; a list such as {{a,b}} takes no spaces"
                ));
            }
            (word != "*").then(|| Glob::new(word, style)).transpose()
        };
        let words: Vec<_> = words.iter().enumerate().map(glob).collect::<Result<_, _>>()?;
        if words.is_empty() { Err("must name a program".into()) } else { Ok(Self { words, is_strict }) }
    }

    /// Whether one of its words is this program, as in a rule for `sudo systemctl status`.
    pub fn names(&self, program: &Word) -> bool {
        self.words.iter().flatten().any(|word| word.is_literal() && word.text() == program.text)
    }

    pub fn test(&self, command: &Command, script: &Script) -> Match {
        let Some((program, arguments)) = command.words.split_first() else { return Match::No };
        let (pattern, words) = match self.words.split_first() {
            Some((Some(name), rest)) if self.is_program(name, program) => (rest, arguments),
            Some((None, _)) => (&self.words[..], &command.words[..]),
            _ => return Match::No,
        };
        if !self.is_strict {
            return accepts(pattern, words, Reading::Narrow).into();
        }
        // `--context=prod` is `--context prod`, and `psql <<< 'DROP ...'` is as good as an argument.
        let apart: Vec<_> = words.iter().flat_map(option_and_value).chain(command.input.clone()).collect();
        if accepts(pattern, words, Reading::Wide) || accepts(pattern, &apart, Reading::Wide) {
            Match::Yes
        } else if !words.iter().all(Word::is_known)
            && accepts(pattern, words, Reading::Guessing(&guessable(pattern, script)))
        {
            Match::Maybe
        } else {
            Match::No
        }
    }

    fn is_program(&self, name: &Glob, program: &Word) -> bool {
        if self.is_strict {
            let own_name = name.is_literal().then(|| Word::literal(name.text()));
            // As in `npx wrangler@latest` and `docker run hashicorp/terraform:1.9`.
            let unversioned = program.program().split(['@', ':']).next().unwrap_or_default();
            [&program.text, program.program(), unversioned].into_iter().any(|form| name.matches(form))
                || own_name.is_some_and(|own| own.program() == program.program())
        } else {
            program.is_known()
                && (name.matches(&program.text)
                    || (program.is_system_program() && name.matches(program.program())))
        }
    }
}

#[derive(Clone, Copy)]
enum Reading<'a> {
    Narrow,
    /// Options are skipped, and paths normalised.
    Wide,
    /// And an unknown word may be each word of the pattern that is marked here.
    Guessing(&'a [bool]),
}

/// A variable may be any subcommand. After a `*` it is nearly always a name, as in `git push origin "$BRANCH"`,
/// so there it may only be something that the script mentions.
fn guessable(pattern: &[Option<Glob>], script: &Script) -> Vec<bool> {
    let subcommands = pattern.iter().take_while(|own| own.is_some()).count();
    let is_mentioned = |own: &Glob| script.mentions().any(|word| own.matches(word));
    pattern
        .iter()
        .enumerate()
        .map(|(index, own)| index < subcommands || own.as_ref().is_some_and(is_mentioned))
        .collect()
}

/// Runs the pattern as an automaton, whose states are how many of its words have been matched.
fn accepts(pattern: &[Option<Glob>], words: &[Word], reading: Reading<'_>) -> bool {
    let (is_wide, guesses) = (!matches!(reading, Reading::Narrow), matches!(reading, Reading::Guessing(_)));
    let mut states = vec![false; pattern.len() + 1];
    // The states in which the last word was skipped as an option, so that this one may be its value.
    let mut after_option = states.clone();
    states[0] = true;
    for index in 0..=words.len() {
        for (state, own) in pattern.iter().enumerate() {
            states[state + 1] |= states[state] && own.is_none();
        }
        let Some(word) = words.get(index) else { break };
        let is_option = is_wide && word.text.starts_with(['-', '+']);
        let takes_value = is_option && !word.text.contains('=');
        // A variable after an option is taken for its value.
        let has_value = takes_value
            && words.get(index + 1).is_some_and(|next| !next.is_known() && !next.text.starts_with('-'));
        let may_vanish = is_wide && word.splits && (guesses || word.text.is_empty());
        let mut next = vec![false; states.len()];
        for (state, own) in pattern.iter().enumerate() {
            let is_value = std::mem::take(&mut after_option[state]) && !word.text.starts_with('-');
            // A word that splits may go on to match the next word of the pattern too.
            if states[state] || (guesses && word.splits && next[state]) {
                let may_be =
                    if let Reading::Guessing(guessable) = reading { Some(guessable[state]) } else { None };
                next[state] |= own.is_none() || (is_option && !has_value);
                next[state + 1] |= own.as_ref().is_none_or(|own| is_word(own, word, is_wide, may_be));
                after_option[state] = takes_value;
            }
            next[state] |= is_value;
        }
        states = states.iter().zip(next).map(|(before, after)| after || (may_vanish && *before)).collect();
    }
    states[pattern.len()]
}

/// `may_be` is set when guessing, and says whether a variable may be all of `own`.
fn is_word(own: &Glob, word: &Word, is_wide: bool, may_be: Option<bool>) -> bool {
    if is_wide && (own.matches(&word.text) || path_forms(&word.text).any(|form| own.matches(&form))) {
        return true;
    }
    let Some((start, end)) = word.ends() else {
        // `/tmp/*` must not allow `/tmp/../etc`.
        let climbs = !own.is_literal() && word.text.split('/').any(|part| part == "..");
        return own.matches(&word.text) && !climbs;
    };
    let could_be = match own.is_literal() {
        true => own.text().starts_with(start) && own.text().ends_with(end),
        false => own.prefix().starts_with(start) || start.starts_with(own.prefix()),
    };
    // As in `--for${x}ce`.
    let is_nearly = own.is_literal() && start.len() + end.len() > 0;
    may_be.is_some_and(|may_be| (could_be && (may_be || is_nearly)) || own.matches(&format!("{start}{end}")))
}

/// A path without its `.` and `..`, and with the home folder as `~`.
fn path_forms(text: &str) -> impl Iterator<Item = String> {
    let clean = text.contains('/').then(|| normalized(text.as_ref()));
    let homes = std::env::home_dir().into_iter().chain(["$HOME".into(), "${HOME}".into()]);
    let in_home = clean.as_ref().and_then(|path| {
        homes.into_iter().find_map(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)))
    });
    clean.into_iter().chain(in_home).map(|path| spelled(&path))
}

fn option_and_value(word: &Word) -> Vec<Word> {
    match word.text.split_once('=').filter(|(option, _)| option.starts_with("--")) {
        Some((option, _)) => vec![Word::literal(option), word.tail(option.len() + 1)],
        None => vec![word.clone()],
    }
}
