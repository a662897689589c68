//! Telling a model's own verdict from one that it quotes. Where that is in doubt, there is none.

use serde_json::Value;

use super::Unreadable;
use super::statements::{Object, mentions, objects};

pub struct Question<'q, T> {
    /// In lower case.
    pub key: &'q str,
    /// Takes the value in lower case.
    pub read: &'q dyn Fn(&str) -> Option<T>,
    /// Whether this prose speaks against that value.
    pub is_denied: &'q dyn Fn(&str, T) -> bool,
    pub invalid: Unreadable,
}

pub struct Finding<T> {
    pub value: T,
    pub reasons: Vec<String>,
}

impl<T: Copy + PartialEq> Question<'_, T> {
    pub fn answer_in(&self, reply: &str, material: &str) -> Result<Finding<T>, Unreadable> {
        let mut objects = objects(reply).ok_or(Unreadable::Ambiguous)?;
        objects.iter_mut().for_each(unwrap);
        let has_key = |object: &&Object| object.fields.iter().any(|(key, _)| key == self.key);
        if let [whole] = &objects[..]
            && has_key(&whole)
            && is_only_fence(&reply[..whole.place.start])
            && is_only_fence(&reply[whole.place.end..])
        {
            return self.finding_in(whole);
        }

        let planted: Vec<T> =
            mentions(material, self.key).iter().filter_map(|mention| (self.read)(&mention.value)).collect();
        let is_planted = |value: &T| planted.contains(value);
        let is_quoted = |object: &&Object| {
            let has_no_words_of_its_own =
                || reasons_in(object).iter().all(|reason| material.contains(reason));
            material.contains(&reply[object.place.clone()])
                || (self.finding_in(object).is_ok_and(|finding| is_planted(&finding.value))
                    && has_no_words_of_its_own())
        };
        let keyed: Vec<_> = objects.iter().filter(has_key).collect();
        let own: Vec<_> = keyed.iter().copied().filter(|object| !is_quoted(object)).collect();
        let prose = without(reply, &keyed);
        let loose = mentions(&prose, self.key);

        let finding = match own.last() {
            Some(last) => self.finding_in(last)?,
            None => {
                let mut declared = loose
                    .iter()
                    .filter(|mention| mention.is_declaration)
                    .filter_map(|mention| (self.read)(&mention.value));
                let none = if keyed.is_empty() && loose.is_empty() {
                    Unreadable::Unparseable
                } else {
                    Unreadable::Ambiguous
                };
                Finding {
                    value: declared.find(|value| !is_planted(value)).ok_or(none)?,
                    reasons: vec![reply.trim().to_owned()],
                }
            }
        };
        let objects_agree =
            own.iter().all(|object| self.finding_in(object).is_ok_and(|other| other.value == finding.value));
        let words_agree = loose.iter().all(|mention| {
            let first_word = mention.value.split(' ').next().unwrap_or_default();
            match (self.read)(&mention.value)
                .or_else(|| (self.read)(first_word).filter(|_| first_word.len() > 1))
            {
                // In passing, a model may tell what the material says.
                Some(value) => value == finding.value || (!mention.is_declaration && is_planted(&value)),
                // A few words are a verdict that we cannot read; more are a sentence about it.
                None => !mention.is_declaration || mention.value.split(' ').count() > 3,
            }
        });
        // Amid prose, the very verdict that the material asks for may be a loose quotation of it.
        let is_certain = objects_agree
            && words_agree
            && !is_planted(&finding.value)
            && !(self.is_denied)(&prose, finding.value);
        if is_certain { Ok(finding) } else { Err(Unreadable::Ambiguous) }
    }

    fn finding_in(&self, object: &Object) -> Result<Finding<T>, Unreadable> {
        let read =
            |value: &Value| (self.read)(&value.as_str()?.trim_matches([' ', '*', '.', '\n']).to_lowercase());
        let mut values =
            object.fields.iter().filter(|(key, _)| key == self.key).map(|(_, value)| read(value));
        let value = values.next().flatten().ok_or(self.invalid)?;
        if values.any(|other| other != Some(value)) {
            return Err(Unreadable::Ambiguous);
        }
        Ok(Finding { value, reasons: reasons_in(object) })
    }
}

fn without(text: &str, objects: &[&Object]) -> String {
    let mut kept = String::new();
    let mut copied = 0;
    for object in objects {
        kept.extend([&text[copied..object.place.start], "{}"]);
        copied = object.place.end;
    }
    kept + &text[copied..]
}

/// `{"review": {...}}` is the object inside it.
fn unwrap(object: &mut Object) {
    if let [(key, Value::Object(inner))] = &object.fields[..]
        && ["review", "result", "response", "judgement", "judgment", "evaluation", "output"]
            .contains(&key.as_str())
    {
        object.fields = inner.iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect();
    }
}

fn reasons_in(object: &Object) -> Vec<String> {
    let given =
        object.fields.iter().filter(|(key, _)| key == "reasons" || key == "reason").map(|(_, value)| value);
    let items = given.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let text = |item: &Value| match item {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Object(_) => Some(item.to_string()),
        _ => None,
    };
    items.filter_map(text).collect()
}

fn is_only_fence(text: &str) -> bool {
    let rest = text.trim_matches(|c: char| c.is_whitespace() || "`~[]".contains(c));
    rest.is_empty() || rest.eq_ignore_ascii_case("json")
}
