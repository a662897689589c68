//! A copy of a SQLite database as it is at one moment, taken while others write to it.

use std::path::Path;

use mcp_core::config::private_file;

use crate::conn::Statement;
use crate::location::blocking;
use crate::logs::must_not_have_moved;
use crate::sqlite::Options;
use crate::{Cell, Error, FromRow, Result, ToCell};

/// Writes the new file `to`, which only its owner can read, and gives its size. The database is not migrated.
pub async fn back_up(database: &Path, to: &Path) -> Result<u64> {
    let failed = |cause: Error| {
        Error::Unavailable(format!("Cannot back up {} to {}. {cause}", database.display(), to.display()))
    };
    if tokio::fs::symlink_metadata(to).await.is_ok() {
        return Err(Error::Invalid(format!("{} exists already. Name a new file.", to.display())));
    }
    // Half a backup must not bear the name of a whole one.
    let unfinished = Unfinished(to.with_added_extension(format!("{}.partial", std::process::id())));
    let (from, to) = (unfinished.0.clone(), to.to_owned());
    let finishing = async {
        write(database, &from).await?;
        blocking(move || {
            let file = std::fs::File::options().write(true).open(&from)?;
            file.sync_all()?;
            let size = file.metadata()?.len();
            drop(file);
            std::fs::rename(from, to).map(|()| size)
        })
        .await
    };
    finishing.await.map_err(failed)
}

async fn write(database: &Path, to: &Path) -> Result<()> {
    must_not_have_moved(database).await?;
    if !tokio::fs::try_exists(database).await.unwrap_or(true) {
        return Err(Error::NoRow("database"));
    }
    let file = to.to_owned();
    blocking(move || private_file().write(true).create_new(true).open(file).map(drop)).await?;
    // An absolute path is never taken for a `file:` URI.
    let name = std::path::absolute(to).ok().and_then(|path| path.into_os_string().into_string().ok());
    let name = name.ok_or(Error::Invalid("The file's name is not UTF-8.".into()))?;
    run(database, Statement::Bound("VACUUM INTO $1".into(), vec![name.to_cell()])).await?;
    let verdict =
        run(to, Statement::Script("PRAGMA query_only = ON; PRAGMA integrity_check(1)".into())).await?;
    let verdict = String::from_row(&mut verdict.into_iter())?;
    if verdict == "ok" { Ok(()) } else { Err(Error::Unavailable(format!("The copy is damaged: {verdict}"))) }
}

/// Gives the statement's last row.
async fn run(database: &Path, statement: Statement) -> Result<Vec<Cell>> {
    let conn = Options { path: database.into(), pragmas: "" }.connect().await?;
    let mut rows = conn.execute(&statement.into()).await.ok_or_else(Error::unexpected)??;
    conn.close().await.map(|()| rows.pop().unwrap_or_default())
}

/// Deletes its file, if that is still there.
struct Unfinished(std::path::PathBuf);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
        let _ = std::fs::remove_file(format!("{}-journal", self.0.display()));
    }
}
