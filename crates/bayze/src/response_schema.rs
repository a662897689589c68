//! The JSON Schema that a caller wants the answer to fit.

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader};
use percent_encoding::percent_decode_str;
use serde_json::Value;

const MAX_BYTES: usize = 64 << 10;
/// Parts of the schema, each applied to a part of the answer. A few lines that refer to one another can take years
/// to check.
const MAX_VISITS: usize = 200_000;
const MAX_DEPTH: usize = 200;
pub const MAX_FAULTS_BYTES: usize = 4000;
const LOCATION: &str = "urn:response_schema";

pub struct ResponseSchema {
    pub document: Value,
    compiled: Schemas,
    root: SchemaIndex,
}

impl ResponseSchema {
    /// The error says what is wrong with it. Nothing is fetched.
    pub fn new(document: Value) -> Result<Self, String> {
        if !document.is_object() {
            return Err("must be a JSON object".into());
        }
        // Unknown keywords are ignored, so this would take any answer.
        if document["schema"].is_object() && document["type"].is_null() && document["properties"].is_null() {
            return Err(
                "must be the schema itself, and not a wrapper that has it under the key schema".into()
            );
        }
        if document.to_string().len() > MAX_BYTES {
            return Err("is over the limit of 64 KiB".into());
        }
        check_references(&document, &document)?;
        if !is_quick(&document, &Value::Null) {
            return Err("is too large once its references are followed".into());
        }
        let (mut compiled, mut compiler) = (Schemas::new(), Compiler::new());
        // The default loader reads files.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        let root = compiler
            .add_resource(LOCATION, document.clone())
            .and_then(|()| compiler.compile(LOCATION, &mut compiled));
        let root = root
            .map_err(|error| format!("is not a valid JSON Schema: {}", shortened(&format!("{error:#}"))))?;
        Ok(Self { document, compiled, root })
    }

    /// The JSON in `text`, which may be in a Markdown fence, and that part of the text; or what is wrong with it.
    pub fn read<'t>(&self, text: &'t str) -> Result<(Value, &'t str), String> {
        let text = crate::answers::unfenced(text);
        let value = serde_json::from_str(text).map_err(|error| format!("It is not JSON: {error}"))?;
        if !is_quick(&self.document, &value) {
            return Err("It is nested too deeply to be checked against this schema.".into());
        }
        // Its first line says only that there are faults.
        let describe = |error: boon::ValidationError<'_, '_>| {
            shortened(error.to_string().split_once('\n').unwrap_or_default().1)
        };
        self.compiled.validate(&value, self.root).map_err(describe)?;
        Ok((value, text))
    }
}

fn shortened(faults: &str) -> String {
    faults[..faults.floor_char_boundary(MAX_FAULTS_BYTES)].into()
}

fn references(schema: &Value) -> impl Iterator<Item = &str> {
    ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().filter_map(|key| schema[key].as_str())
}

fn resolve<'s>(root: &'s Value, reference: &str) -> Option<&'s Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
}

/// Each reference must lead where `resolve` says, or the cost of a check could not be known.
fn check_references(root: &Value, part: &Value) -> Result<(), String> {
    if let Some(reference) = references(part).find(|reference| resolve(root, reference).is_none()) {
        return Err(match reference.starts_with("#/") {
            true => format!("refers to {reference:.200}, which it does not have"),
            false => format!(
                "refers to {reference:.200}; only a part of itself, such as #/$defs/NAME, can be named"
            ),
        });
    }
    let id =
        if root["$schema"].as_str().is_some_and(|draft| draft.contains("draft-04")) { "id" } else { "$id" };
    if !std::ptr::eq(root, part) && part[id].as_str().is_some_and(|id| !id.starts_with('#')) {
        return Err(format!("may have {id} only at its top"));
    }
    let fields = part.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(part.as_array().into_iter().flatten()).try_for_each(|inner| check_references(root, inner))
}

fn is_quick(root: &Value, answer: &Value) -> bool {
    Rehearsal { root, visits: 0 }.visit(root, answer, 0)
}

/// Counts what a check may visit, since a check cannot be stopped once it has begun.
struct Rehearsal<'s> {
    root: &'s Value,
    visits: usize,
}

impl<'s> Rehearsal<'s> {
    fn visit(&mut self, schema: &'s Value, value: &Value, depth: usize) -> bool {
        if schema.is_null() {
            return true;
        }
        self.visits += 1;
        if self.visits > MAX_VISITS || depth > MAX_DEPTH {
            return false;
        }
        let root = self.root;
        let at = move |keys: &'static [&str]| keys.iter().map(move |key| &schema[key]);
        let listed = |keys| at(keys).filter_map(Value::as_array).flatten();
        let named = |keys| at(keys).filter_map(Value::as_object).flat_map(|fields| fields.values());
        let in_place = references(schema)
            .filter_map(|reference| resolve(root, reference))
            .chain(listed(&["allOf", "anyOf", "oneOf"]))
            .chain(at(&["not", "if", "then", "else"]))
            .chain(named(&["dependentSchemas", "dependencies"]))
            .map(|inner| (inner, value));
        let of_fields = value.as_object().into_iter().flatten().flat_map(|(name, field)| {
            let any = at(&["additionalProperties", "unevaluatedProperties", "propertyNames"]);
            any.chain(named(&["patternProperties"]))
                .chain([&schema["properties"][name]])
                .map(move |inner| (inner, field))
        });
        let of_items = value.as_array().into_iter().flatten().enumerate().flat_map(|(index, item)| {
            let any = at(&["items", "additionalItems", "unevaluatedItems", "contains"]);
            any.chain(at(&["items", "prefixItems"]).map(move |list| &list[index]))
                .map(move |inner| (inner, item))
        });
        in_place.chain(of_fields).chain(of_items).all(|(inner, value)| self.visit(inner, value, depth + 1))
    }
}
