//! Settings files: found, read as plain JSON values, and written back with only the difference applied.

mod document;
mod json;
mod location;
mod save;
mod toml;

use std::path::PathBuf;

pub use self::document::{Document, Format, Object};
pub use self::location::{Location, app_settings_folder, folder_in};
pub use self::save::SavedFile;
use crate::Error;

/// Text to merge into a file by hand.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snippet {
    /// The file as a manual would name it, for a reader on any machine.
    pub file: &'static str,
    /// The file on this machine.
    pub path: Option<PathBuf>,
    pub text: String,
}

/// The files that one edit has opened.
pub struct Files {
    reads_disk: bool,
    opened: Vec<(Location, Document)>,
}

impl Files {
    pub fn on_disk() -> Self {
        Self { reads_disk: true, opened: Vec::new() }
    }

    /// Every file is taken to be empty.
    pub fn blank() -> Self {
        Self { reads_disk: false, opened: Vec::new() }
    }

    pub fn open(&mut self, location: Location) -> Result<&mut Document, Error> {
        let known = self.opened.iter().position(|(opened, _)| opened.name == location.name);
        let index = known.unwrap_or(self.opened.len());
        if known.is_none() {
            let document = match self.reads_disk {
                true => {
                    Document::read((location.find)().ok_or(Error::NoHome(location.name))?, location.format)
                }
                false => Document::parse(location.name.into(), location.format, String::new()),
            };
            self.opened.push((location, document?));
        }
        Ok(&mut self.opened[index].1)
    }

    pub fn snippets(&self) -> Result<Vec<Snippet>, Error> {
        let snippet = |(location, document): &(Location, Document)| {
            let text = document.render()?.trim().to_owned();
            Ok(Snippet { file: location.name, path: (location.find)(), text })
        };
        self.changed().map(snippet).collect()
    }

    pub fn save(&self, backup_extension: &str) -> Result<Vec<SavedFile>, Error> {
        let rendered = self.changed().map(|(_, document)| Ok((document.path(), document.render()?)));
        save::all(&rendered.collect::<Result<Vec<_>, Error>>()?, backup_extension)
    }

    fn changed(&self) -> impl Iterator<Item = &(Location, Document)> {
        self.opened.iter().filter(|(_, document)| document.is_changed())
    }
}
