//! The reference pages, from what the binary says of itself.

use std::fmt::Write;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testkit::{Database, World, text};

use crate::shell::{self, root};

const NOTICE: &str = "<!-- Written by `cargo xtask docs`; edit the types that it comes from. -->\n";

pub async fn run(check: bool) -> Result<()> {
    let world = World::on(shell::debug_binary()?, Database::sqlite());
    for (file, content) in
        [("docs/tools.md", tools(&world).await?), ("docs/settings.md", settings(&world).await?)]
    {
        if check {
            ensure!(
                std::fs::read_to_string(root().join(file))? == content,
                "{file} is not current; run `cargo xtask docs`"
            );
        } else {
            std::fs::write(root().join(file), content)?;
        }
    }
    Ok(())
}

async fn tools(world: &World) -> Result<String> {
    let mut page = format!(
        "{NOTICE}# Tools\n\nA result is `structuredContent`, with the same JSON as its first text block; `tools/list` has its schema. \
         A failure is `isError`, with the text `{{code, message}}`; Bayze's have that as `structuredContent` too. \
         [Guard](guard.md#the-proxy) has no tools of its own.\n"
    );
    let sections = world.run("schema").await.exits(0).json();
    for domain in sections
        .as_object()
        .unwrap()
        .keys()
        .filter(|section| !["http", "guard", "runs"].contains(&section.as_str()))
    {
        let mut client =
            world.stdio(&format!("{domain} --config '{}'", root().join("examples/mcpd.yaml").display()));
        writeln!(page, "\n## {domain}")?;
        for tool in client.request("tools/list", json!({})).await["result"]["tools"].as_array().unwrap() {
            let hints = [
                ("readOnly", "read-only"),
                ("destructive", "destructive"),
                ("idempotent", "idempotent"),
                ("openWorld", "open-world"),
            ];
            let effects: Vec<_> = hints
                .iter()
                .filter(|(hint, _)| tool["annotations"][format!("{hint}Hint")] == true)
                .map(|hint| hint.1)
                .collect();
            writeln!(
                page,
                "\n### `{}`\n\n{} ({})",
                text(&tool["name"]),
                text(&tool["description"]),
                effects.join(", ")
            )?;
            page += &table("Argument", &tool["inputSchema"]);
        }
    }
    Ok(page)
}

async fn settings(world: &World) -> Result<String> {
    let mut page = format!(
        "{NOTICE}# Settings\n\nEvery key of each section. [Configuration](configuration.md) says where they are read from.\n"
    );
    for (section, schema) in world.run("schema").await.exits(0).json().as_object().unwrap() {
        write!(page, "\n## {section}\n{}", table("Key", schema))?;
    }
    Ok(page)
}

fn table(heading: &str, schema: &Value) -> String {
    match rows("", schema) {
        rows if rows.is_empty() => rows,
        rows => format!("\n| {heading} | Takes | Meaning |\n|---|---|---|\n{rows}"),
    }
}

fn rows(path: &str, schema: &Value) -> String {
    if let Some(branches) = schema["anyOf"].as_array() {
        return branches.iter().map(|branch| rows(path, branch)).collect();
    }
    if schema["items"].is_object() {
        return rows(&format!("{}[].", path.trim_end_matches('.')), &schema["items"]);
    }
    if schema["additionalProperties"].is_object() {
        return rows(&format!("{path}ID."), &schema["additionalProperties"]);
    }
    let row = |(key, field): (&String, &Value)| {
        let mut takes = vec![kind(field)];
        takes.extend(
            schema["required"]
                .as_array()
                .filter(|required| required.contains(&json!(key)))
                .map(|_| "required".into()),
        );
        takes.extend(
            field
                .get("default")
                .filter(|default| **default != json!([]))
                .map(|default| format!("default `{default}`")),
        );
        let meaning = field["description"].as_str().unwrap_or_default();
        let own = format!("| `{path}{key}` | {} | {meaning} |\n", takes.join("; "));
        let below = rows(&format!("{path}{key}."), field);
        if below.is_empty() || !meaning.is_empty() || takes.len() > 1 { own + &below } else { below }
    };
    schema["properties"].as_object().into_iter().flatten().map(row).collect()
}

fn kind(schema: &Value) -> String {
    if let Some(branches) = schema["anyOf"].as_array() {
        return branches.iter().map(kind).collect::<Vec<_>>().join(" or ");
    }
    if let Some(values) = schema["enum"].as_array() {
        return values.iter().map(|value| format!("`{}`", text(value))).collect::<Vec<_>>().join(", ");
    }
    let bound = |keys: [&str; 3]| keys.iter().find_map(|key| schema[key].as_u64());
    let range =
        match (bound(["minimum", "minLength", "minItems"]), bound(["maximum", "maxLength", "maxItems"])) {
            (Some(least), Some(most)) => format!(" ({least} to {most})"),
            (None, Some(most)) => format!(" (up to {most})"),
            (Some(least @ 1..), None) => format!(" ({least} or more)"),
            _ => String::new(),
        };
    match schema["type"].as_str() {
        Some("array") if schema["items"]["enum"].is_array() => format!("array of {}", kind(&schema["items"])),
        name => format!("{}{range}", name.unwrap_or("any")),
    }
}
