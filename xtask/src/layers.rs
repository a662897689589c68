//! Checks that imports between DecisionPing's top-level modules go one way.
//!
//! The order is that of the `mod` lines in its `lib.rs`: a module may import only those above it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use proc_macro2::{TokenStream, TokenTree};

use crate::shell::root;

pub fn run() -> Result<()> {
    let source = root().join("crates/decisionping/src");
    let lib = std::fs::read_to_string(source.join("lib.rs"))?;
    let order: Vec<_> = lib
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    let mut faults = Vec::new();
    for file in rust_files(&source)? {
        let relative = file.strip_prefix(&source)?.with_extension("");
        let module: Vec<_> =
            relative.iter().filter_map(|part| part.to_str()).filter(|part| *part != "mod").collect();
        if module != ["lib"] {
            let forbidden = forbidden_imports(&order, &module, &std::fs::read_to_string(&file)?);
            faults.extend(forbidden.iter().map(|name| format!("{} imports {name}", file.display())));
        }
    }
    ensure!(
        faults.is_empty(),
        "a module may import only those above it in lib.rs, by their own paths:\n{}",
        faults.join("\n")
    );
    Ok(())
}

fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        match entry?.path() {
            path if path.is_dir() => files.extend(rust_files(&path)?),
            path if path.extension().is_some_and(|extension| extension == "rs") => files.push(path),
            _ => {}
        }
    }
    Ok(files)
}

/// What `source` takes from the crate's root, other than its own top-level module and those above it. That
/// includes the root's re-exports, which would hide where a name comes from.
fn forbidden_imports(order: &[&str], module: &[&str], source: &str) -> Vec<String> {
    let allowed = &order[..order.iter().position(|name| *name == module[0]).map_or(0, |own| own + 1)];
    let mut names = names_in_root(source.parse().unwrap(), module.len());
    names.retain(|name| !allowed.contains(&name.as_str()));
    names
}

/// The names that follow `crate::`, or as many `super::` as lead from `depth` to the root.
fn names_in_root(tokens: TokenStream, depth: usize) -> Vec<String> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let words: Vec<_> = tokens
        .iter()
        .map(|token| if let TokenTree::Group(_) = token { String::new() } else { token.to_string() })
        .collect();
    let (from_crate, from_here) = (["crate", ":", ":"].to_vec(), ["super", ":", ":"].repeat(depth));
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let mut names = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_in_root = words[..index].ends_with(&from_crate) || words[..index].ends_with(&from_here);
        match token {
            TokenTree::Group(list) if is_in_root => {
                let items: Vec<_> = list.stream().into_iter().map(|token| token.to_string()).collect();
                names.extend(items.split(|word| word == ",").filter_map(|item| item.first().cloned()));
            }
            TokenTree::Group(group) => {
                let is_module = index >= 2 && words[index - 2] == "mod";
                names.extend(names_in_root(group.stream(), depth + usize::from(is_module)));
            }
            _ if is_in_root => names.push(token.to_string()),
            _ => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_an_import_from_below_however_it_is_written() {
        let found =
            |source| super::forbidden_imports(&["model", "outbox", "web"], &["outbox", "jobs"], source);
        for source in [
            "use crate::web::Page;",
            "use crate::{model::{Error, Kind}, web};",
            "fn f() { vec![crate::web::page()] }",
            "use super::super::web;",
            "mod tests { use super::super::super::web; }",
        ] {
            assert_eq!(found(source), ["web"], "{source}");
        }
        assert_eq!(found("use crate::Decisions;"), ["Decisions"]);
        let fine = "use crate::{model, outbox::log}; use super::web; // crate::web\npub(crate) mod tests { use super::super::log; }";
        assert_eq!(found(fine), [""; 0]);
    }
}
