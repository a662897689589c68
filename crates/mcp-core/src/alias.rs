//! A second name for a tool, for hosts that keep its first name for a tool of their own.

use serde_json::Value;

#[derive(Clone, Copy)]
pub(crate) struct Alias {
    pub tool: &'static str,
    pub name: &'static str,
    /// How the names of the clients that are shown it begin.
    pub client_prefix: &'static str,
}

impl Alias {
    pub fn is_shown_to(&self, client: Option<&str>) -> bool {
        client.is_some_and(|client| client.starts_with(self.client_prefix))
    }

    /// Renames the tool in every text of a definition, since tools refer to one another.
    pub fn apply(&self, definition: &mut Value) {
        match definition {
            Value::String(text) => *text = text.replace(self.tool, self.name),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.apply(field)),
            _ => {}
        }
    }
}
