//! One server in a host's settings: reading what is there, and laying an entry over it.

use serde_json::Value;

use crate::files::{Document, Object};
use crate::{Entry, Error};

/// The fields that say how a server is reached, in any host. They are never the user's to keep.
const TRANSPORT_FIELDS: [&str; 6] = ["type", "command", "args", "url", "httpUrl", "bearer_token_env_var"];

/// A server that a host's settings already have. Not `Debug`: it may hold secrets.
pub struct Server(pub(crate) Value);

impl Server {
    /// The arguments of its program; none if it is remote.
    pub fn args(&self) -> Vec<&str> {
        self.0["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// Whether it is remote, with its key taken from `variable`.
    pub fn reads_key_from(&self, variable: &str) -> bool {
        let references = [&self.0["headers"]["Authorization"], &self.0["bearer_token_env_var"]];
        references.into_iter().filter_map(Value::as_str).any(|reference| reference.contains(variable))
    }

    /// What its entry sets `variable` to, for its program.
    pub fn variable(&self, variable: &str) -> Option<&str> {
        self.0["env"][variable].as_str()
    }
}

/// Writes `fields` into the server at `path`. What an earlier entry wrote goes; what the user added stays.
pub fn merge(document: &mut Document, path: [&str; 2], entry: &Entry, fields: &Value) -> Result<(), Error> {
    let [section, name] = path;
    let server = document.object(&path)?;
    server.retain(|key, _| !TRANSPORT_FIELDS.contains(&key.as_str()) || fields.get(key).is_some());
    remove_from(server, "env", |variable| {
        entry.managed_variables.iter().any(|managed| managed == variable) && fields["env"][variable].is_null()
    });
    remove_from(server, "headers", |header| {
        header.eq_ignore_ascii_case("authorization") && fields["headers"][header].is_null()
    });
    for (key, value) in fields.as_object().into_iter().flatten() {
        match value {
            Value::Object(inner) => document.object(&[section, name, key])?.extend(inner.clone()),
            _ => drop(document.object(&path)?.insert(key.clone(), value.clone())),
        }
    }
    Ok(())
}

/// Removes keys from the object in `parent[field]`, and that object too if this empties it.
pub fn remove_from(parent: &mut Object, field: &str, is_stale: impl Fn(&str) -> bool) {
    let Some(Value::Object(object)) = parent.get_mut(field) else { return };
    let was_empty = object.is_empty();
    object.retain(|key, _| !is_stale(key));
    if object.is_empty() && !was_empty {
        parent.shift_remove(field);
    }
}
