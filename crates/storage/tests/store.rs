//! The crate on tables of its own, on SQLite or, in CI, also on PostgreSQL.
#![allow(clippy::unwrap_used)]

use storage::{Db, Location, Migration, Schema};
use testkit::{Database, assert_says};

const fn migration(version: i64, script: &'static str) -> Migration {
    Migration { version, description: "notes", sqlite: script, postgres: script }
}

const fn schema(migrations: &'static [Migration]) -> Schema {
    Schema { name: "test", prefix: "t_", migrations }
}

const NOTES: Migration = migration(1, "CREATE TABLE t_notes (\n id BIGINT PRIMARY KEY, note TEXT)");
const TAGS: Migration = migration(2, "CREATE TABLE t_tags (tag TEXT)");
static FIRST: Schema = schema(&[NOTES]);

async fn open(database: &Database, schema: &'static Schema) -> storage::Result<Db> {
    Db::open(Location::parse("test", Some(&database.url()), &Default::default())?, schema).await
}

#[tokio::test]
async fn an_edited_migration_is_refused_and_nothing_more_is_applied() {
    static EDITED: Schema = schema(&[migration(1, "CREATE TABLE t_notes (id BIGINT PRIMARY KEY)"), TAGS]);
    let database = Database::for_tests();
    open(&database, &FIRST).await.unwrap();
    assert_says(open(&database, &EDITED).await.err().unwrap(), "migration 1 (notes) differs");
    assert_eq!(database.column("SELECT description FROM t_migrations").await.len(), 1);
}

#[tokio::test]
async fn a_checkout_with_other_line_endings_opens_and_extends_the_database() {
    static ON_WINDOWS: Schema =
        schema(&[migration(1, "CREATE TABLE t_notes (\r\n id BIGINT PRIMARY KEY, note TEXT)"), TAGS]);
    let database = Database::for_tests();
    open(&database, &FIRST).await.unwrap();
    open(&database, &ON_WINDOWS).await.unwrap();
    assert_eq!(database.column("SELECT tag FROM t_tags").await, [""; 0]);
}

#[tokio::test]
async fn a_database_without_checksums_gets_them() {
    let database = Database::for_tests();
    open(&database, &FIRST).await.unwrap();
    let recorded = database.column("SELECT checksum FROM t_migration_checksums").await;
    database.execute("DROP TABLE t_migration_checksums").await;
    open(&database, &FIRST).await.unwrap();
    assert_eq!(recorded.len(), 1);
    assert_eq!(database.column("SELECT checksum FROM t_migration_checksums").await, recorded);
}
