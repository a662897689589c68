//! The file of `--out`. Each output is written as its run ends, so an interruption loses none.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

/// JSON Lines, or one array if the name ends in `.json`.
pub struct Outputs {
    file: File,
    is_array: bool,
    is_empty: bool,
}

impl Outputs {
    pub fn create(path: &Path) -> io::Result<Self> {
        let is_array = path.extension().is_some_and(|extension| extension == "json");
        let mut file = mcp_core::config::private_file().write(true).create(true).truncate(true).open(path)?;
        file.write_all(if is_array { b"[\n" } else { b"" })?;
        Ok(Self { file, is_array, is_empty: true })
    }

    pub fn add(&mut self, output: &Value) -> io::Result<()> {
        let separator = if self.is_array && !std::mem::take(&mut self.is_empty) { "," } else { "" };
        self.file.write_all(format!("{separator}{output}\n").as_bytes())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.file.write_all(if self.is_array { b"]\n" } else { b"" })
    }
}
