//! Checks a crate's Fluent files against one another and against its code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fluent_syntax::ast::{Entry, Expression, InlineExpression, Pattern, PatternElement, VariantKey};
use regex::Regex;

const PLURAL_FORMS: [&str; 6] = ["zero", "one", "two", "few", "many", "other"];

#[derive(Debug, Default)]
struct Shape {
    arguments: BTreeSet<String>,
    /// But for plural forms.
    variants: BTreeSet<String>,
    /// What stands between backticks.
    code: BTreeSet<String>,
}

/// Every message is in all three languages with the same arguments, is used, and is given those arguments.
pub fn check_locales(folder: &Path) {
    let [english, russian, chinese] =
        ["en", "ru", "zh-CN"].map(|tag| read(&folder.join(format!("locales/{tag}.ftl"))));
    let mut faults = Vec::new();
    for id in [&english, &russian, &chinese].into_iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        match [&english, &russian, &chinese].map(|messages| messages.get(id)) {
            [Some(en), Some(ru), Some(zh)] => {
                let is_like_english = |other: &Shape| {
                    other.arguments == en.arguments
                        && other.code == en.code
                        && other.variants.is_superset(&en.variants)
                };
                if !is_like_english(ru) || !is_like_english(zh) || ru.variants != zh.variants {
                    faults.push(format!("{id} differs: {en:?}, {ru:?}, {zh:?}"));
                }
            }
            _ => faults.push(format!("{id} is not in every language")),
        }
    }
    let mut unused: BTreeSet<_> = english.keys().cloned().collect();
    for (id, given) in uses(&["src", "templates"].map(|part| text_below(&folder.join(part))).concat()) {
        unused.remove(&id);
        match english.get(&id) {
            None => faults.push(format!("{id} is used, and is no message")),
            // One argument of a message in a list or a parameter may be added later, by `with`.
            Some(shape)
                if !given.is_subset(&shape.arguments)
                    || shape
                        .arguments
                        .difference(&given)
                        .any(|name| !["command", "files"].contains(&name.as_str())) =>
            {
                faults.push(format!("{id} takes {:?}, and is given {given:?}", shape.arguments));
            }
            Some(_) => {}
        }
    }
    faults.extend(unused.iter().map(|id| format!("{id} is never used")));
    assert!(faults.is_empty(), "{}:\n{}", folder.display(), faults.join("\n"));
}

fn read(file: &Path) -> BTreeMap<String, Shape> {
    let source = std::fs::read_to_string(file).unwrap();
    let resource = fluent_syntax::parser::parse(&*source)
        .unwrap_or_else(|(_, errors)| panic!("{}: {errors:?}", file.display()));
    let mut messages = BTreeMap::new();
    for entry in resource.body {
        let Entry::Message(message) = entry else { continue };
        let mut shape = Shape::default();
        shape.add(&message.value.unwrap());
        assert!(
            messages.insert(message.id.name.into(), shape).is_none(),
            "{} is there twice",
            message.id.name
        );
    }
    messages
}

impl Shape {
    fn add(&mut self, pattern: &Pattern<&str>) {
        for element in &pattern.elements {
            let (selector, variants) = match element {
                PatternElement::TextElement { value } => {
                    let pieces: Vec<_> = value.split('`').collect();
                    self.code.extend(
                        pieces.chunks_exact(2).take((pieces.len() - 1) / 2).map(|pair| pair[1].into()),
                    );
                    continue;
                }
                PatternElement::Placeable { expression: Expression::Inline(inline) } => (inline, &[][..]),
                PatternElement::Placeable { expression: Expression::Select { selector, variants } } => {
                    (selector, &variants[..])
                }
            };
            match selector {
                InlineExpression::VariableReference { id } => drop(self.arguments.insert(id.name.into())),
                InlineExpression::StringLiteral { .. } => {}
                other => panic!("a message may hold only arguments and text, not {other:?}"),
            }
            for variant in variants {
                if let VariantKey::Identifier { name } = variant.key
                    && !PLURAL_FORMS.contains(&name)
                {
                    self.variants.insert(name.into());
                }
                self.add(&variant.value);
            }
        }
    }
}

fn text_below(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| text_below(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

/// Each `phrase!("id", ...)` and `.t("id").with(...)`, with the names of its arguments.
fn uses(source: &str) -> Vec<(String, BTreeSet<String>)> {
    let start = Regex::new(r#"(phrase!|\.t)\(\s*"([^"]+)""#).unwrap();
    let (in_macro, in_chain) =
        (Regex::new(r",\s*(\w+)").unwrap(), Regex::new(r#"^\)\.with\("(\w+)""#).unwrap());
    let read = |found: regex::Captures<'_>| {
        let mut rest = &source[found.get(0).unwrap().end()..];
        let mut names: BTreeSet<_> =
            in_macro.captures_iter(&outermost(&mut rest)).map(|name| name[1].into()).collect();
        while let Some(with) = in_chain.captures(rest) {
            names.insert(with[1].into());
            rest = &rest[with[0].len()..];
            outermost(&mut rest);
        }
        (found[2].into(), names)
    };
    start.captures_iter(source).map(read).collect()
}

/// Takes all up to the bracket that closes this list, and gives what is in no inner bracket or string.
fn outermost(rest: &mut &str) -> String {
    let (mut kept, mut depth, mut is_in_string) = (String::new(), 0, false);
    for (place, character) in rest.char_indices() {
        match character {
            '"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            ')' if depth == 0 => {
                *rest = &rest[place..];
                break;
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    kept
}
