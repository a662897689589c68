//! What `connect` did, for a person or as JSON.

use std::path::{Path, PathBuf};

use agent_hosts::{Host, SavedFile, Snippet};
use mcp_core::console::{Console, Exit};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Connected,
    Removed,
    /// Nothing was written, on request or after `error`.
    Printed,
}

pub struct Report {
    pub host: Host,
    pub name: &'static str,
    pub action: Action,
    pub files: Vec<SavedFile>,
    /// The entries that were removed or replaced.
    pub removed: Vec<&'static str>,
    /// Guard's hook was added or removed too.
    pub has_hook: bool,
    pub snippets: Vec<Snippet>,
    pub env_file: Option<PathBuf>,
    /// What the user has yet to do.
    pub steps: Vec<String>,
    pub warnings: Vec<String>,
    pub error: Option<String>,
}

impl Report {
    pub fn new(host: Host, name: &'static str) -> Self {
        Self {
            host,
            name,
            action: Action::Printed,
            files: Vec::new(),
            removed: Vec::new(),
            has_hook: false,
            snippets: Vec::new(),
            env_file: None,
            steps: Vec::new(),
            warnings: Vec::new(),
            error: None,
        }
    }

    pub fn show(&self, console: &Console, is_json: bool) -> Exit {
        if let Some(error) = &self.error {
            console.note(format!(
                "error: {error}\nNothing was changed. Mend that and repeat this, or add the entry by hand."
            ));
        }
        if is_json {
            console.print_json(&self.to_json());
        } else {
            self.show_text(console);
        }
        self.warnings.iter().for_each(|warning| console.note(format!("warning: {warning}")));
        Exit::success_if(self.error.is_none())
    }

    fn show_text(&self, console: &Console) {
        let hook = self.has_hook.then_some("Guard's hook");
        let with_hook = |names: &[&'static str], hook: Option<&'static str>| {
            names.iter().copied().chain(hook).collect::<Vec<_>>().join(" and ")
        };
        let (host, name) = (self.host, with_hook(&[self.name], hook));
        let removed = with_hook(&self.removed, hook.filter(|_| self.action == Action::Removed));
        match self.action {
            Action::Connected if self.files.is_empty() => {
                console.print(format!("{host} already has {name}."))
            }
            Action::Connected if removed.is_empty() => console.print(format!("Added {name} to {host}.")),
            Action::Connected => console.print(format!("Added {name} to {host}, in place of {removed}.")),
            Action::Removed if removed.is_empty() => console.print(format!("{host} has no entry to remove.")),
            Action::Removed => console.print(format!("Removed {removed} from {host}.")),
            Action::Printed => {}
        }
        for SavedFile { path, backup, .. } in &self.files {
            console.print(match backup {
                Some(backup) => format!("  changed {} (backup: {})", path.display(), backup.display()),
                None => format!("  created {}", path.display()),
            });
        }
        // Only the settings go to standard output, so that they can be piped.
        for snippet in &self.snippets {
            console.note(format!("In {}:", place(snippet)));
            console.print(&snippet.text);
        }
        self.steps.iter().for_each(|step| console.note(step));
        if !self.files.is_empty() {
            console.note(format!("If {host} is running, restart it."));
        }
    }

    fn to_json(&self) -> Value {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let file = |file: &SavedFile| match &file.backup {
            Some(backup) => json!({"path": text(&file.path), "backup": text(backup)}),
            None => json!({"path": text(&file.path)}),
        };
        let snippet = |snippet: &Snippet| json!({"path": place(snippet), "text": snippet.text});
        let mut report = json!({
            "host": self.host.id(),
            "name": self.name,
            "action": match self.action {
                Action::Connected => "connected",
                Action::Removed => "removed",
                Action::Printed => "printed",
            },
            "files": self.files.iter().map(file).collect::<Value>(),
            "removed": self.removed,
            "snippets": self.snippets.iter().map(snippet).collect::<Value>(),
            "steps": self.steps,
            "warnings": self.warnings,
        });
        if self.has_hook {
            report["hook"] = true.into();
        }
        for (key, value) in [("envFile", self.env_file.as_deref().map(text)), ("error", self.error.clone())] {
            if let Some(value) = value {
                report[key] = value.into();
            }
        }
        report
    }
}

fn place(snippet: &Snippet) -> String {
    snippet.path.as_ref().map_or(snippet.file.into(), |path| path.display().to_string())
}
