//! Kinds of setting that several domains have.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use url::Url;

/// A reference to a secret, written `env:NAME`. A literal is refused, so files can be shared.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct KeyRef(String);

impl KeyRef {
    /// A reference to `variable`, if that is a variable's name.
    pub fn to_variable(variable: &str) -> Option<Self> {
        let is_name = variable.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then(|| Self(variable.to_owned()))
    }

    pub fn variable(&self) -> &str {
        &self.0
    }

    /// Read at each use, so that a server starts without its keys.
    pub fn resolve(&self) -> Option<SecretString> {
        secret_from_env(&self.0)
    }
}

impl TryFrom<String> for KeyRef {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let reference = text.strip_prefix("env:").and_then(Self::to_variable);
        reference.ok_or("must name a variable, like env:MY_KEY; a secret itself does not belong in a file")
    }
}

impl From<KeyRef> for String {
    fn from(reference: KeyRef) -> Self {
        reference.to_string()
    }
}

impl fmt::Display for KeyRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "env:{}", self.0)
    }
}

impl JsonSchema for KeyRef {
    fn schema_name() -> Cow<'static, str> {
        "KeyRef".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}

/// A variable's value without the white space that pasting adds. `None` if it is unset or empty.
pub fn secret_from_env(variable: &str) -> Option<SecretString> {
    let value = std::env::var(variable).ok()?;
    (!value.trim().is_empty()).then(|| value.trim().into())
}

/// Reads an `http` or `https` URL that is safe to print: one with no password in it.
pub fn parse_http_url(text: &str) -> Result<Url, &'static str> {
    match Url::parse(text.trim()) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("must not hold a user name or password")
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err("must be a URL that starts with https:// or http://"),
    }
}
