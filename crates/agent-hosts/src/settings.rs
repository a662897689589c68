//! Editing one host's settings.

use serde_json::Value;

use crate::files::{Document, Files, SavedFile, Snippet};
use crate::{Entry, Error, Grant, Hook, Host, Server, server};

/// A host's user-level settings. Files are read when first needed, and changed only by [`save`](Self::save).
///
/// Its methods block on the file system.
pub struct Settings {
    host: Host,
    files: Files,
}

impl Settings {
    pub fn of(host: Host) -> Self {
        Self { host, files: Files::on_disk() }
    }

    /// What to merge into each of the host's files to add `entry` by hand. No file is read.
    pub fn snippets(host: Host, entry: &Entry) -> Result<Vec<Snippet>, Error> {
        Self::snippets_with_hook(host, entry, None)
    }

    /// The same, with a hook as well.
    pub fn snippets_with_hook(host: Host, entry: &Entry, hook: Option<&Hook>) -> Result<Vec<Snippet>, Error> {
        let mut settings = Self { host, files: Files::blank() };
        settings.add(entry)?;
        settings.set_hook(hook, "")?;
        settings.files.snippets()
    }

    pub fn server(&mut self, name: &str) -> Result<Option<Server>, Error> {
        let section = self.host.adapter().section();
        Ok(self.servers_file()?.get(&[section, name]).cloned().map(Server))
    }

    /// Adds the entry and its grant, or brings them up to date.
    pub fn add(&mut self, entry: &Entry) -> Result<(), Error> {
        let adapter = self.host.adapter();
        let entry = entry.resolved(self.host.speaks_http());
        let remote = entry.remote.as_ref().zip(adapter.http_fields());
        let fields = remote.map_or_else(|| entry.program.to_json(), |(remote, fields_of)| fields_of(remote));
        server::merge(self.servers_file()?, [adapter.section(), &entry.name], &entry, &fields)?;
        adapter.configure(&mut self.files, &entry)
    }

    /// Removes a server, and the rules that [`add`](Self::add) writes for `grant`.
    pub fn remove(&mut self, name: &str, grant: Grant) -> Result<(), Error> {
        let adapter = self.host.adapter();
        if self.server(name)?.is_some() {
            self.servers_file()?.object(&[adapter.section()])?.shift_remove(name);
        }
        adapter.clean_up(&mut self.files, name, grant)
    }

    /// Makes `hook` the only one whose command holds `marker`, and returns what the user has yet to do. With
    /// `None` it removes those. A host [without hooks](Host::has_hooks) is left as it is.
    pub fn set_hook(&mut self, hook: Option<&Hook>, marker: &str) -> Result<Vec<String>, Error> {
        let Some(hooks) = self.host.adapter().hooks() else { return Ok(Vec::new()) };
        hooks.set(&mut self.files, hook, marker)?;
        Ok((hooks.steps)(self.files.open(hooks.file)?))
    }

    /// Whether any hook's command holds `marker`.
    pub fn has_hook(&mut self, marker: &str) -> Result<bool, Error> {
        let Some(hooks) = self.host.adapter().hooks() else { return Ok(false) };
        Ok(self
            .files
            .open(hooks.file)?
            .get(&["hooks"])
            .is_some_and(|hooks| hooks.to_string().contains(marker)))
    }

    /// Gives the server `to` those variables of the server `from` that it lacks, such as a user's tokens.
    pub fn copy_variables(&mut self, from: &str, to: &str) -> Result<(), Error> {
        let section = self.host.adapter().section();
        let document = self.servers_file()?;
        let variables = document.get(&[section, from, "env"]).and_then(Value::as_object).cloned();
        for (variable, value) in variables.unwrap_or_default() {
            document.object(&[section, to, "env"])?.entry(variable).or_insert(value);
        }
        Ok(())
    }

    /// What the user has yet to do before an agent can call the tools of an entry that was added.
    pub fn remaining_steps(&mut self, entry: &Entry) -> Result<Vec<String>, Error> {
        self.host.adapter().remaining_steps(&mut self.files, entry)
    }

    /// Writes the files that changed: all of them, or none. Each one's old content is kept beside it, with
    /// `backup_extension` added to its name.
    pub fn save(self, backup_extension: &str) -> Result<Vec<SavedFile>, Error> {
        self.files.save(backup_extension)
    }

    fn servers_file(&mut self) -> Result<&mut Document, Error> {
        self.files.open(self.host.adapter().servers_file())
    }
}
