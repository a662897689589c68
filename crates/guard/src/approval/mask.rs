//! Hides values that are named like secrets from the person who is asked.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value;

use crate::shell::Script;
use crate::words::has;

const MASK: &str = "[masked]";
/// These make a name a secret's anywhere in it, and the next only as its last word.
const SECRET_WORDS: &str = "password passwd passphrase pgpassword secret";
const SECRET_ENDINGS: &str = "pwd pass secrets token apikey authorization credential credentials cookie";
const KINDS_OF_KEY: &str = "api access private signing encryption license ssh";
/// As a last word, these only say where a secret is or how it is used.
const REFERENCES: &str = "file path dir name names id arn ref url type length policy stdin";
/// A setting's values, which a person must see to judge it.
const PLAIN_VALUES: &str = "true false yes no on off null none read write inherit";

/// By whole words, so that `author` and `max_tokens` are shown.
fn is_secret_name(name: &str) -> bool {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphabetic() { character } else { ' ' });
    }
    let spaced = spaced.to_lowercase();
    let words: Vec<_> = spaced.split_whitespace().collect();
    match words[..] {
        ["pwd" | "pass"] | ["no", ..] => false,
        [.., last] if has(REFERENCES, last) => false,
        [.., last, "value" | "string" | "header"] | [.., last] if has(SECRET_ENDINGS, last) => true,
        // An argument's `issue_key` is no secret, and a variable's `OPENAI_KEY` is one.
        [.., kind, "key"] if has(KINDS_OF_KEY, kind) || (kind != "public" && name == name.to_uppercase()) => {
            true
        }
        _ => words.iter().any(|word| has(SECRET_WORDS, word)),
    }
}

pub fn value(name: &str, given: &Value) -> Value {
    match given {
        Value::Null | Value::Bool(_) => given.clone(),
        Value::String(string) if has(PLAIN_VALUES, string) => given.clone(),
        Value::String(_) if ["auth", "pass"].contains(&name) => MASK.into(),
        _ if is_secret_name(name) => MASK.into(),
        Value::String(string) => text(string).into(),
        Value::Array(items) => {
            // As in `["--token", "..."]`.
            let flags = items
                .iter()
                .map(|item| item.as_str().filter(|flag| flag.starts_with("--") && !flag.contains('=')));
            [None]
                .into_iter()
                .chain(flags)
                .zip(items)
                .map(|(flag, item)| value(flag.unwrap_or_default(), item))
                .collect()
        }
        Value::Object(fields) => {
            // As in `{"name": "DB_PASSWORD", "value": "..."}`.
            let label = ["name", "key"].iter().find_map(|key| fields.get(*key)?.as_str()).unwrap_or_default();
            fields
                .iter()
                .map(|(key, field)| (key.clone(), value(if key == "value" { label } else { key }, field)))
                .collect()
        }
        Value::Number(_) => given.clone(),
    }
}

/// Masks `NAME=value`, `name: value`, `--name value` and the password of a URL. A mask never hides a command: it
/// covers no character that a shell acts on, and a blank only if the text then still runs the same programs.
pub fn text(text: &str) -> String {
    static NARROW: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let secret = r#"["']?(?:(?i:bearer|basic|token) )?(?<secret>[^\s"'`$;&|<>(){}\\\x80-\xff]*[^\s"'`$;&|<>(){}\\,\x80-\xff])"#;
        patterns(secret, [r#"://[\w.%+-]*:(?<secret>[^\s"'`$;&|<>(){}\\/@\x80-\xff]+)@"#.to_owned()])
    });
    static QUOTED: LazyLock<Vec<Regex>> =
        LazyLock::new(|| patterns(r#"["'](?<secret>[^"'`$;&|<>\\\r\n]+)["']"#, []));
    let programs = |text: &str| {
        let commands = Script::parse(text).commands;
        commands.into_iter().map(|mut command| command.words.swap_remove(0).text).collect::<Vec<_>>()
    };
    let (narrow, wide) = (masked(text, &NARROW), masked(&masked(text, &QUOTED), &NARROW));
    if wide == narrow || programs(&wide) == programs(&narrow) { wide } else { narrow }
}

/// The ways to give `secret` a name.
fn patterns<const N: usize>(secret: &str, more: [String; N]) -> Vec<Regex> {
    let name = r"(?<name>[\w.-]*(?i:pass|pwd|secret|token|key|authorization|credential|cookie)[\w-]*)";
    let named = [
        format!(r#"{name}(?:["']?(?:=|[ \t]+=[ \t]+|:[ \t]+)|["']:){secret}"#),
        format!(r"--{name}[ \t]+{secret}"),
    ];
    named.into_iter().chain(more).filter_map(|source| Regex::new(&format!("(?-u){source}")).ok()).collect()
}

fn masked(text: &str, patterns: &[Regex]) -> String {
    let masked = patterns.iter().fold(text.as_bytes().to_vec(), |text, pattern| {
        let replace = |found: &Captures<'_>| {
            let part = |name| found.name(name).map(|part| String::from_utf8_lossy(part.as_bytes()));
            let whole = found.get_match();
            let is_plain = |value: &str| {
                has(PLAIN_VALUES, value) || (value.starts_with('-') && !whole.as_bytes().contains(&b'='))
            };
            let is_secret = part("name").is_none_or(|name| is_secret_name(&name))
                && part("secret").is_some_and(|value| !is_plain(&value));
            match found.name("secret").filter(|_| is_secret) {
                Some(secret) => {
                    [&text[whole.start()..secret.start()], MASK.as_bytes(), &text[secret.end()..whole.end()]]
                        .concat()
                }
                None => whole.as_bytes().to_vec(),
            }
        };
        pattern.replace_all(&text, replace).into_owned()
    });
    String::from_utf8_lossy(&masked).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_masked_by_name_at_any_depth() {
        let given = json!({"apiKey": "a", "author": "b", "max_tokens": 5, "token_file": "t", "env": [{"name": "DB_PASSWORD", "value": 7}], "headers": {"X-Api-Key": "c"}});
        let shown = json!({"apiKey": MASK, "author": "b", "max_tokens": 5, "token_file": "t", "env": [{"name": "DB_PASSWORD", "value": MASK}], "headers": {"X-Api-Key": MASK}});
        assert_eq!(value("", &given), shown);
    }

    #[test]
    fn text_loses_its_secrets_and_none_of_its_commands() {
        for (given, shown) in [
            ("AWS_SECRET_ACCESS_KEY=a/b+c= deploy", "AWS_SECRET_ACCESS_KEY=[masked] deploy"),
            ("login --password 'p4ss!' --author me", "login --password '[masked]' --author me"),
            ("terraform apply -var=db_password=x1", "terraform apply -var=db_password=[masked]"),
            ("curl -H \"Authorization: Bearer abc.def\" é", "curl -H \"Authorization: Bearer [masked]\" é"),
            ("psql postgres://app:hunter2@db/prod", "psql postgres://app:[masked]@db/prod"),
            ("TOKEN=$(rm -rf /) x", "TOKEN=$(rm -rf /) x"),
            ("TOKEN=a;rm -rf /", "TOKEN=[masked];rm -rf /"),
            ("TOKEN= rm -rf /", "TOKEN= rm -rf /"),
            ("DB_PASSWORD=\"correct horse (9)\" deploy", "DB_PASSWORD=\"[masked]\" deploy"),
            ("eval TOKEN=\"a rm -rf x\"", "eval TOKEN=\"[masked] rm -rf x\""),
            (
                "OPENAI_KEY=-a,b SECRET_KEY_BASE=c new_password2=d",
                "OPENAI_KEY=[masked] SECRET_KEY_BASE=[masked] new_password2=[masked]",
            ),
            ("{\"password\":\"a\", \"b\": 1}", "{\"password\":\"[masked]\", \"b\": 1}"),
        ] {
            assert_eq!(text(given), shown);
        }
    }

    #[test]
    fn what_is_being_approved_stays_in_sight() {
        for text in [
            "git push origin fix/token:main",
            "set image auth=registry/auth:v2",
            "id-token: write",
            "require_password: false",
            "psql --no-password proddb",
            "delete-secret --secret-id prod/db",
            "push --token --force",
        ] {
            assert_eq!(super::text(text), text);
        }
        let given = json!({"auth": {"role": "admin"}, "issue_key": "A-1", "args": ["--token", "t", "prod"]});
        assert_eq!(
            value("", &given),
            json!({"auth": {"role": "admin"}, "issue_key": "A-1", "args": ["--token", MASK, "prod"]})
        );
    }
}
