//! The crate on tables of its own, on SQLite or, in CI, also on PostgreSQL.
#![allow(clippy::unwrap_used)]

mod files;

use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use storage::{Batcher, Db, Error, Location, Migration, Query, Schema, Turn, Tx, sql};
use testkit::{Database, Watched, assert_says, eventually};

const fn migration(version: i64, script: &'static str) -> Migration {
    Migration { version, description: "notes", sqlite: script, postgres: script }
}

const fn schema(migrations: &'static [Migration]) -> Schema {
    Schema { name: "test", prefix: "t_", tables: &["t_notes"], migrations }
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

#[tokio::test]
async fn a_start_waits_while_another_process_migrates_a_restored_backup() {
    static SEES_ITS_SETTING: Schema =
        schema(&[migration(1, "CREATE TABLE t_notes AS SELECT temp_store FROM pragma_temp_store")]);
    let database = Database::sqlite();
    database.execute("CREATE TABLE host (note TEXT)").await;
    // A backup has no write-ahead log, so a write that outgrows its cache keeps even readers out.
    let migrating = database.hold("BEGIN EXCLUSIVE; INSERT INTO host VALUES ('a note')").await;
    let (file, backup) = (database.sqlite_file(), database.folder().join("backup.db"));
    let outlasting_a_deadline = async {
        for _ in 0..2 {
            assert_says(
                storage::back_up(&file, &backup).await.unwrap_err(),
                "holds the database's write lock",
            );
        }
        drop(migrating);
    };
    tokio::join!(async { open(&database, &SEES_ITS_SETTING).await.unwrap() }, outlasting_a_deadline);
    let setting = database.column("SELECT CAST(temp_store AS TEXT) FROM t_notes").await;
    assert_eq!(setting, ["1"], "a migration sorts in files, and not in memory");
}

async fn note(tx: &mut Tx, id: i64) -> storage::Result<()> {
    sql!("INSERT INTO t_notes VALUES ($1, 'a note')", id).run(tx).await
}

async fn stored(database: &Database) -> Vec<String> {
    database.column("SELECT CAST(id AS TEXT) FROM t_notes ORDER BY id").await
}

#[tokio::test]
async fn a_failed_statement_undoes_its_own_work_and_no_other() {
    let database = Database::for_tests();
    let db = open(&database, &FIRST).await.unwrap();
    let write = |id| {
        db.write(Turn::Person, move |tx| {
            Box::pin(async move {
                note(tx, id).await?;
                match id {
                    2 => note(tx, 1).await,
                    3 => sql!("SELECT missing FROM t_notes").run(tx).await,
                    4 => note(tx, 1).await.or(Ok(())),
                    5 => panic!("planted"),
                    _ => Ok(()),
                }
            })
        })
    };
    let succeeded: Vec<_> = join_all((1..=6).map(write)).await.iter().map(Result::is_ok).collect();
    assert_eq!(succeeded, [true, false, false, false, false, true]);
    assert_eq!(stored(&database).await, ["1", "6"]);
}

#[tokio::test]
async fn a_bad_input_of_a_batch_fails_alone() {
    let database = Database::for_tests();
    let db = open(&database, &FIRST).await.unwrap();
    let batcher = Batcher::<i64, (), storage::Error>::writing(db, Turn::Person, Duration::ZERO, |tx, ids| {
        Box::pin(async move {
            for id in ids {
                note(tx, *id).await?;
            }
            Ok(ids.iter().map(|_| Ok(())).collect())
        })
    });
    let outcomes = join_all([1, 2, 1, 3].map(|id| batcher.call(Turn::Person, id))).await;
    assert_eq!(outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, true, false, true]);
    assert_eq!(stored(&database).await, ["1", "2", "3"]);
}

#[tokio::test]
async fn a_person_waits_for_one_piece_of_bulk_work() {
    let database = Database::for_tests();
    let (db, bulk, order) =
        (open(&database, &FIRST).await.unwrap(), Turn::apart(), Watched::<Vec<i64>>::default());
    let has_queued = Watched::<bool>::default();
    let write = |turn, id| {
        let (order, has_queued) = (order.clone(), has_queued.clone());
        db.write(turn, move |tx| {
            order.update(|order| order.push(id));
            Box::pin(async move {
                has_queued.when(|has| has.then_some(())).await;
                note(tx, id).await
            })
        })
    };
    let person = async {
        order.until("bulk work", |order| order.first().copied()).await;
        tokio::join!(biased; write(Turn::Person, 0), async { has_queued.update(|has| *has = true) })
            .0
            .unwrap();
    };
    tokio::join!(join_all((1..30).map(|id| write(bulk, id))), person);
    assert_eq!(order.read(|order| order[..3].to_vec()), [1, 0, 2]);
}

#[tokio::test]
async fn sqlite_is_asked_for_changes_often_only_while_somebody_waits() {
    let database = Database::sqlite();
    let db = open(&database, &FIRST).await.unwrap();
    for (is_awaited, looks) in [(false, 0), (true, 1)] {
        let mut changes = db.changes().await.unwrap();
        let _waiter = is_awaited.then(|| db.subscriptions().subscribe(uuid::Uuid::nil()));
        let (before, mut next) = (db.queries_run(), Box::pin(changes.next()));
        tokio::time::pause();
        assert!(next.as_mut().now_or_never().is_none());
        tokio::time::sleep(Duration::from_millis(400)).await;
        next.now_or_never();
        tokio::time::resume();
        assert_eq!(db.queries_run() - before, looks);
    }
}

const ENDLESS: &str = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT COUNT(*) FROM n";

#[tokio::test]
async fn a_statement_that_never_ends_is_stopped_and_its_write_undone() {
    let database = Database::for_tests();
    let db = open(&database, &FIRST).await.unwrap();
    let writing = db.write(Turn::Person, |tx| {
        Box::pin(async {
            note(tx, 1).await?;
            Query::new(ENDLESS).run(tx).await
        })
    });
    let reading = async { Query::new(ENDLESS).run(&mut db.read().await?).await };
    let reading_there = async {
        db.read()
            .await?
            .at_database(|mut conn| Box::pin(async move { Query::new(ENDLESS).run(&mut conn).await }))
            .await?
    };
    let outcomes = tokio::join!(writing, reading, reading_there);
    assert!(
        matches!(outcomes, (Err(Error::Timeout), Err(Error::Timeout), Err(Error::Timeout))),
        "{outcomes:?}"
    );
    db.write(Turn::Person, |tx| Box::pin(note(tx, 2))).await.unwrap();
    assert_eq!(stored(&database).await, ["2"]);
    if !database.is_postgres() {
        close(db, &database).await;
    }
}

/// SQLite's log goes once every connection has closed, and all is in the one file.
async fn close(db: Db, database: &Database) {
    let log = format!("{}-wal", database.sqlite_file().display());
    assert!(std::fs::exists(&log).unwrap());
    drop(db);
    eventually("the log to go", async || (!std::fs::exists(&log).unwrap()).then_some(())).await;
}

#[tokio::test]
async fn quick_statements_do_not_keep_a_write_going_past_its_deadline() {
    let database = Database::sqlite();
    let db = open(&database, &FIRST).await.unwrap();
    let looping = db.write(Turn::Person, |tx| {
        Box::pin(async {
            note(tx, 1).await?;
            // A minute passes, in which the work never waits.
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(60)).now_or_never();
            tokio::time::resume();
            note(tx, 2).await
        })
    });
    assert!(matches!(looping.await, Err(Error::Timeout)));
    db.write(Turn::Person, |tx| Box::pin(note(tx, 3))).await.unwrap();
    assert_eq!(stored(&database).await, ["3"]);
}

#[tokio::test]
async fn a_connection_outlasts_a_panic_on_its_thread() {
    let database = Database::sqlite();
    let db = open(&database, &FIRST).await.unwrap();
    let failing = db.read().await.unwrap().at_database::<()>(|conn| {
        Box::pin(async move {
            drop(conn);
            panic!("planted")
        })
    });
    assert_says(failing.await.unwrap_err(), "failed unexpectedly");
    let swapped = sql!("SELECT $2, $1, $2", "a", 7_i64).one(&mut db.read().await.unwrap(), "row").await;
    assert_eq!(swapped.ok(), Some((7_i64, "a".to_owned(), 7_i64)));
}

#[test]
fn a_sqlite_url_gives_its_path() {
    let path = |url| match Location::parse("test", Some(url), &Default::default()) {
        Ok(Location::Sqlite(path)) => path.into_os_string().into_string().ok(),
        _ => None,
    };
    for url in [
        "sqlite:///a b/c.db",
        "sqlite:/a%20b/c.db",
        "sqlite:///a b/c.db?",
        "sqlite:///a b/c.db?mode=rwc&cache=shared",
    ] {
        assert_eq!(path(url).as_deref(), Some("/a b/c.db"), "{url}");
    }
    for (url, cause) in [
        ("sqlite://c.db?mode=rw&journal=wal", "the parameter journal"),
        ("sqlite://c.db?mode=readonly", "the parameter mode"),
        ("sqlite://%ff.db", "not UTF-8"),
        ("sqlite://", "names no file"),
    ] {
        assert_says(Location::parse("test", Some(url), &Default::default()).err().unwrap(), cause);
    }
    let refusal = Location::parse("test", Some("sqlite://c.db?key=hunter2"), &Default::default()).err();
    assert!(!refusal.unwrap().to_string().contains("hunter2"));
}
