//! The values of a request's fields: its defaults, and what people have changed. An approval is of the values
//! that its person saw.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use storage::Json;

use super::fields::typed;
use super::record::RequestRow;
use crate::directory::people::Member;
use crate::model::text::{excerpt, one_line};
use crate::model::{Field, PersonId, Problem, Result, Values};
use crate::words::{Joint, Phrase, listed, phrase};

/// Counts the changes of a request's values. The defaults are 0.
pub type Revision = u32;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Edits {
    values: Values,
    /// The fields that have been changed, even if back again.
    touched: BTreeSet<String>,
    revision: Revision,
    /// Who made the latest change.
    editor: PersonId,
    editor_name: String,
    /// The revision after which every change is theirs.
    editor_since: Revision,
}

/// A field as it now stands.
pub struct Entry<'r> {
    pub field: &'r Field,
    pub value: Option<Value>,
    pub is_changed: bool,
}

impl Entry<'_> {
    /// As in a form's box.
    pub fn typed(&self) -> String {
        self.value.as_ref().map(typed).unwrap_or_default()
    }

    /// The value for a reader, and the default if it differs. `shorten` is applied to each.
    pub fn shown(&self, shorten: impl Fn(&str) -> String) -> Phrase {
        let now = match &self.value {
            Some(value) => shorten(&typed(value)).into(),
            None if self.field.required => phrase!("value-needed"),
            None => phrase!("value-empty"),
        };
        match self.field.default_value().filter(|_| self.is_changed) {
            Some(default) => phrase!("value-changed", now, default = shorten(&typed(&default))),
            None => now,
        }
    }

    /// On one line, so that a value cannot pass for another field.
    pub fn line(&self) -> Phrase {
        phrase!("value-line", field = self.field.name(), value = self.shown(one_line))
    }
}

impl RequestRow {
    pub fn revision(&self) -> Revision {
        self.edits.as_ref().map_or(0, |edits| edits.revision)
    }

    pub fn entries(&self) -> Vec<Entry<'_>> {
        let entry = |field| {
            let default = Field::default_value(field);
            let value =
                self.edits.as_ref().map_or(default.clone(), |edits| edits.values.get(&field.id).cloned());
            Entry { field, is_changed: value != default, value }
        };
        self.content.details.fields.iter().map(entry).collect()
    }

    /// None for a request without fields.
    pub fn values(&self) -> Option<Values> {
        let values =
            self.entries().into_iter().filter_map(|entry| Some((entry.field.id.clone(), entry.value?)));
        (!self.content.details.fields.is_empty()).then(|| values.collect())
    }

    /// The first required field that has no value.
    pub fn missing_value(&self) -> Option<&Field> {
        self.entries()
            .into_iter()
            .find(|entry| entry.field.required && entry.value.is_none())
            .map(|entry| entry.field)
    }

    /// Who changed the values last.
    pub fn editor(&self) -> Option<&str> {
        self.edits.as_ref().map(|edits| edits.editor_name.as_str())
    }

    /// The values with `given` put in.
    pub(super) fn values_with(&self, given: &Values) -> Result<Option<Values>> {
        let fields = &self.content.details.fields;
        if let Some(unknown) = given.keys().find(|id| fields.iter().all(|field| field.id != **id)) {
            let ids: Vec<_> = fields.iter().map(|field| field.id.as_str()).collect();
            let known = if ids.is_empty() { phrase!("no-fields") } else { listed(ids) };
            return Err(Problem::invalid(phrase!("unknown-field", field = excerpt(unknown, 40), known)));
        }
        let mut values = Values::new();
        for Entry { field, value, .. } in self.entries() {
            let value = given.get(&field.id).map_or(Ok(value), |given| field.fit(given))?;
            values.extend(value.map(|value| (field.id.clone(), value)));
        }
        Ok((!fields.is_empty()).then_some(values))
    }

    /// Refuses an approval of `values` that lacks one, or that covers a change which `person` may not have seen.
    /// Without a revision that they saw, they have to give each changed value themselves.
    pub(super) fn must_be_approvable(
        &self,
        values: &Values,
        person: PersonId,
        seen: Option<Revision>,
        given: &Values,
    ) -> Result<()> {
        let entries = self.entries();
        if let Some(edits) = &self.edits {
            let known_from = if edits.editor == person { edits.editor_since } else { edits.revision };
            let gives_all = seen.is_none() && edits.touched.iter().all(|id| given.contains_key(id));
            if !gives_all && !(known_from..=edits.revision).contains(&seen.unwrap_or(0)) {
                let touched = entries.iter().filter(|entry| edits.touched.contains(&entry.field.id));
                let now = Phrase::list(Joint::Semicolon, touched.map(Entry::line));
                let advice = if seen.is_some() {
                    phrase!("read-and-approve-again")
                } else {
                    phrase!("give-each-value")
                };
                let message = phrase!("values-changed-unseen", advice, now);
                return Err(Problem::conflict_over(self.id, message));
            }
        }
        match entries.iter().find(|entry| entry.field.required && !values.contains_key(&entry.field.id)) {
            Some(missing) => Err(Problem::invalid(phrase!("value-missing", field = missing.field.name()))),
            None => Ok(()),
        }
    }

    /// Returns the change in words, for the audit trail; none if these are its values already.
    pub(super) fn change_values(&mut self, values: Values, editor: &Member) -> Option<Phrase> {
        let words = |value: Option<&Value>| {
            value.map_or(phrase!("value-empty"), |value| excerpt(&typed(value), 200).into())
        };
        let differing =
            self.entries().into_iter().filter(|entry| entry.value.as_ref() != values.get(&entry.field.id));
        let mut touched = self.edits.as_ref().map(|edits| edits.touched.clone()).unwrap_or_default();
        let change = |entry: Entry<'_>| {
            let id = &entry.field.id;
            touched.insert(id.clone());
            phrase!("event-value-changed", id, old = words(entry.value.as_ref()), new = words(values.get(id)))
        };
        let changes =
            Some(differing.map(change).collect::<Vec<_>>()).filter(|changes| !changes.is_empty())?;
        let own_run = self.edits.as_ref().filter(|edits| edits.editor == editor.id);
        let editor_since = own_run.map_or(self.revision(), |edits| edits.editor_since);
        let (revision, editor_name) = (self.revision() + 1, editor.name.clone());
        self.edits =
            Some(Json(Edits { values, touched, revision, editor: editor.id, editor_name, editor_since }));
        Some(Phrase::list(Joint::Semicolon, changes))
    }
}
