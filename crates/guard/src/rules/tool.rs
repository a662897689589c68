//! A rule's `tool` and `arguments`, matched against one call.

use std::path::Path;

use indexmap::IndexMap;
use mcp_core::config::Issue;
use serde_json::Value;

use super::glob::{Glob, Style};
use super::paths::{is_plausible, locate, normalized, resolved, spelled};
use super::{Match, SEPARATOR, ToolCall, ToolName};

pub struct ToolPattern {
    name: Glob,
    /// The part after the server's name.
    own_name: Option<Glob>,
    arguments: Vec<(String, ValuePattern)>,
    is_strict: bool,
}

impl ToolPattern {
    /// An issue's path is below the rule.
    pub fn new(name: &str, arguments: &IndexMap<String, Value>, is_strict: bool) -> Result<Self, Issue> {
        // Hosts put `mcp__` before a server's name, and some turn its hyphens into underscores.
        let name = name.strip_prefix("mcp__").filter(|rest| rest.contains(SEPARATOR)).unwrap_or(name);
        let name = if name.contains('[') { name.to_owned() } else { name.replace('-', "[-_]") };
        let glob = |text: &str| Glob::new(text, Style::default()).map_err(|cause| Issue::new("tool", cause));
        let argument = |(key, value): (&String, &Value)| {
            let pattern = scalar(value)
                .ok_or("must be a glob, a number or a boolean".into())
                .and_then(|text| ValuePattern::new(&text, is_strict));
            Ok((key.clone(), pattern.map_err(|cause| Issue::new(format!("arguments.{key}"), cause))?))
        };
        Ok(Self {
            name: glob(&name)?,
            own_name: name.split_once(SEPARATOR).and_then(|(_, own)| glob(own).ok()),
            arguments: arguments.iter().map(argument).collect::<Result<_, Issue>>()?,
            is_strict,
        })
    }

    pub fn argument_names(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|(name, _)| name.as_str())
    }

    pub fn names(&self, tool: &ToolName) -> bool {
        // A host that does not say which server a tool is of could mean any.
        let on_any_server = || {
            self.is_strict
                && tool.lacks_server
                && self.own_name.as_ref().is_some_and(|own| own.matches(&tool.shown))
        };
        tool.spellings.iter().any(|spelling| self.name.matches(spelling)) || on_any_server()
    }

    pub fn test(&self, call: &ToolCall<'_>) -> Match {
        if !self.names(call.tool) {
            return Match::No;
        }
        let of_argument = |(key, pattern): &(String, ValuePattern)| {
            let values = call.values(key);
            let matches = values
                .iter()
                .map(|value| scalar(value).map_or(Match::No, |text| pattern.test(&text, call.folder)));
            // Of a list, one item is enough to hold a call, and all must be allowed.
            if self.is_strict { matches.max() } else { matches.min() }.unwrap_or(Match::No)
        };
        self.arguments.iter().map(of_argument).min().unwrap_or(Match::Yes)
    }
}

pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

struct ValuePattern {
    glob: Glob,
    style: Style,
    is_strict: bool,
}

impl ValuePattern {
    fn new(text: &str, is_strict: bool) -> Result<Self, String> {
        let text = if text.starts_with("~/") {
            spelled(&locate(text, None))
        } else {
            text.trim_start_matches("./").to_owned()
        };
        let style = Style {
            ignores_case: is_strict,
            has_folders: !is_strict && text.contains('/') && !text.contains("://"),
        };
        Ok(Self { glob: Glob::new(&text, style)?, style, is_strict })
    }

    fn test(&self, text: &str, folder: Option<&Path>) -> Match {
        let path = locate(text, folder);
        if Path::new(self.glob.prefix()).is_absolute() {
            return match path.is_absolute() && is_plausible(text) {
                true => self.test_absolute(text, &path),
                // The tool resolves it from a folder of its own, which may be any.
                false if self.is_strict && !text.is_empty() => Match::Maybe,
                false => Match::No,
            };
        }
        let url = text
            .contains("://")
            .then(|| url::Url::parse(text).ok())
            .flatten()
            .filter(|url| url.scheme() != "file");
        if !self.is_strict && url.as_ref().is_some_and(|url| !self.allows_host(url)) {
            return Match::No;
        }
        let forms = match url {
            Some(url) => vec![url.into()],
            None if is_plausible(text) => path_forms(&path, folder),
            None => Vec::new(),
        };
        let is_match = |form: &String| self.glob.matches(form);
        Match::from(match self.is_strict {
            true => {
                self.glob.matches(text)
                    || forms.iter().any(is_match)
                    || self.glob.matches(&spelled(&normalized(&path)))
            }
            // Text that is no path must match as it stands, too.
            false => (self.style.has_folders || self.glob.matches(text)) && self.allows_all(text, &forms),
        })
    }

    /// The `*` of `https://*.example.com/*` must not reach into the path.
    fn allows_host(&self, url: &url::Url) -> bool {
        let Some((_, rest)) = self.glob.text().split_once("://") else { return true };
        let host = Glob::new(rest.split('/').next().unwrap_or_default(), self.style);
        host.is_ok_and(|host| host.matches(&url[url::Position::BeforeHost..url::Position::AfterPort]))
    }

    fn allows_all(&self, text: &str, forms: &[String]) -> bool {
        let stays_inside = |form: &String| self.glob.matches(form) && !form.starts_with("../");
        match forms {
            [] => self.glob.matches(text),
            // Without a `..` in it, plain text such as a query is not read as a path.
            _ if !self.style.has_folders && !text.contains("..") && !text.contains("%2") => true,
            _ => forms.iter().all(stays_inside),
        }
    }

    /// A link may lead out of a folder, or into one. The glob's own folder may be a link as well.
    fn test_absolute(&self, text: &str, path: &Path) -> Match {
        let (folder, _) = self.glob.prefix().rsplit_once('/').unwrap_or_default();
        let real_folder = if self.glob.is_literal() { self.glob.text() } else { folder };
        let real_glob = globset::escape(&spelled(&resolved(Path::new(real_folder))))
            + &self.glob.text()[real_folder.len()..];
        let real_glob = Glob::new(&real_glob, self.style)
            .ok()
            .filter(|glob| !real_folder.is_empty() && glob.text() != self.glob.text());
        let is_inside = |path: &Path| {
            let path = spelled(path);
            // `/srv/**` covers `/srv` itself.
            [&path, &format!("{path}/")].into_iter().any(|path| {
                self.glob.matches(path) || real_glob.as_ref().is_some_and(|glob| glob.matches(path))
            })
        };
        // Some tools remove `..` before the system sees it.
        let clean = normalized(path);
        let mut readings = [resolved(path), resolved(&clean), clean].into_iter();
        Match::from(match self.is_strict {
            true => {
                readings.any(|path| is_inside(&path)) || (!text.contains("..") && self.glob.matches(text))
            }
            false => readings.all(|path| is_inside(&path)),
        })
    }
}

/// The path with and without its links followed, each from `folder` if it is inside that.
fn path_forms(path: &Path, folder: Option<&Path>) -> Vec<String> {
    let from = |path: &Path, folder: &Path| spelled(path.strip_prefix(folder).unwrap_or(path));
    match folder {
        Some(folder) => vec![from(&normalized(path), folder), from(&resolved(path), &resolved(folder))],
        None if path.is_absolute() => vec![spelled(&normalized(path)), spelled(&resolved(path))],
        None => vec![spelled(&normalized(path))],
    }
}
