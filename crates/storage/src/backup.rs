//! A copy of a SQLite database as it is at one moment, taken while others write to it.

use std::path::Path;

use mcp_core::config::private_file;

use crate::conn::{Rows, Statement};
use crate::location::blocking;
use crate::sqlite::{Options, Sqlite};
use crate::{Cell, Error, FromRow, Result, ToCell, logs};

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
    logs::prepare(database).await?;
    if !tokio::fs::try_exists(database).await.unwrap_or(true) {
        return Err(Error::NoRow("database"));
    }
    let file = to.to_owned();
    blocking(move || private_file().write(true).create_new(true).open(file).map(drop)).await?;
    // An absolute path is never taken for a `file:` URI.
    let name = std::path::absolute(to).ok().and_then(|path| path.into_os_string().into_string().ok());
    let name = name.ok_or(Error::Invalid("The file's name is not UTF-8.".into()))?;
    let source = connect(database).await?;
    run(&source, Statement::Bound("VACUUM INTO $1".into(), vec![name.to_cell()])).await?;
    source.close().await?;
    let copy = connect(to).await?;
    let damage = damage_of(&copy).await?;
    copy.close().await?;
    damage.map_or(Ok(()), |damage| Err(Error::Unavailable(format!("The copy is damaged: {damage}"))))
}

async fn damage_of(copy: &Sqlite) -> Result<Option<String>> {
    let verdicts: Vec<String> = all(copy, "PRAGMA integrity_check(1)", Vec::new()).await?;
    if verdicts != ["ok"] {
        return Ok(Some(verdicts.concat()));
    }
    // That check misses surplus entries in a partial index, so each is set beside one that is built anew.
    let partial = "SELECT i.name FROM sqlite_schema t, pragma_index_list(t.name) i WHERE t.type = 'table' AND i.partial";
    for index in all::<String>(copy, partial, Vec::new()).await? {
        let entries =
            || all::<i64>(copy, "SELECT SUM(ncell) FROM dbstat WHERE name = $1", vec![index.to_cell()]);
        let before = entries().await?;
        run(copy, Statement::Script(format!("REINDEX \"{}\"", index.replace('"', "\"\"")))).await?;
        if entries().await? != before {
            return Ok(Some(format!("wrong number of entries in index {index}")));
        }
    }
    Ok(None)
}

async fn connect(database: &Path) -> Result<Sqlite> {
    Options { path: database.into(), pragmas: "", file: Default::default() }.connect().await
}

/// It has no deadline.
async fn run(conn: &Sqlite, statement: Statement) -> Result<Rows> {
    conn.execute(&statement.into()).await.ok_or_else(Error::unexpected)?
}

async fn all<T: FromRow>(conn: &Sqlite, query: &str, values: Vec<Cell>) -> Result<Vec<T>> {
    let rows = run(conn, Statement::Bound(query.into(), values)).await?;
    rows.into_iter().map(|row| T::from_row(&mut row.into_iter())).collect()
}

/// Deletes its file, if that is still there.
struct Unfinished(std::path::PathBuf);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
        let _ = std::fs::remove_file(format!("{}-journal", self.0.display()));
    }
}
