//! SQLite's files: their upkeep, and what happens when they are moved, deleted or damaged.

use storage::{Db, Query, Turn, sql};
use testkit::{Database, assert_says, eventually};

use crate::{FIRST, open};

#[tokio::test]
async fn the_write_ahead_log_shrinks_after_a_long_read() {
    let database = Database::sqlite();
    let db = open(&database, &FIRST).await.unwrap();
    let grow = |size: usize| {
        db.write(Turn::Person, move |tx| {
            Box::pin(
                async move { sql!("INSERT INTO t_notes (note) VALUES ($1)", "x".repeat(size)).run(tx).await },
            )
        })
    };
    let log_size = || std::fs::metadata(database.sqlite_file().with_extension("db-wal")).unwrap().len() >> 20;
    let reader = database.hold("BEGIN; SELECT COUNT(*) FROM t_notes").await;
    grow(20 << 20).await.unwrap();
    assert!(log_size() >= 20);
    drop(reader);
    testkit::eventually("a short log", async || grow(1).await.ok().filter(|()| log_size() <= 8)).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_large_write_that_was_killed_is_undone_before_any_connection_opens() {
    let (database, left) = (Database::sqlite(), Database::sqlite());
    let db = open(&database, &FIRST).await.unwrap();
    write_long_note(&db).await.unwrap();
    let _unfinished = database.hold("BEGIN; INSERT INTO t_notes (note) VALUES (zeroblob(20000000))").await;
    let log = |database: &Database| database.sqlite_file().with_extension("db-wal");
    shell(&database, &format!("cp test.db* {}", left.folder().display()));
    assert!(log(&left).metadata().unwrap().len() > 10_000_000);
    let _db = open(&left, &FIRST).await.unwrap();
    assert!(log(&left).metadata().unwrap().len() < 1_000_000);
    assert_eq!(stored_count(&left).await, ["1"]);
}

async fn write_long_note(db: &Db) -> storage::Result<()> {
    let insert = sql!("INSERT INTO t_notes (note) VALUES ($1)", "x".repeat(20_000));
    db.write(Turn::Person, |tx| Box::pin(insert.run(tx))).await
}

#[cfg(unix)]
#[tokio::test]
async fn no_write_is_acknowledged_once_a_file_of_sqlite_has_been_tampered_with() {
    use std::fs::{copy, read, remove_file, rename, write};
    type Mistake = fn(&std::path::Path) -> std::io::Result<()>;
    let mistakes: [(&str, Mistake); 8] = [
        ("test.db has been deleted", |db| remove_file(db)),
        ("test.db has been deleted, moved or replaced", |db| rename(db.with_extension("backup"), db)),
        ("test.db-wal has been deleted", |db| {
            std::process::Command::new("touch").arg(db).status()?;
            remove_file(db.with_extension("db-wal"))
        }),
        ("test.db-shm has been deleted or replaced. Stop every process that uses it, cleanly", |db| {
            remove_file(db.with_extension("db-shm"))
        }),
        ("test.db has been overwritten", |db| copy(db.with_extension("backup"), db).map(drop)),
        ("test.db has been overwritten", |db| copy(db.with_extension("earlier"), db).map(drop)),
        ("test.db has been overwritten", |db| write(db, "")),
        ("test.db has been overwritten", |db| write(db, "no database ".repeat(1000))),
    ];
    for (message, mistake) in mistakes {
        let database = Database::sqlite();
        let (db, file) = (open(&database, &FIRST).await.unwrap(), database.sqlite_file());
        shell(&database, "cp test.db test.earlier");
        write_long_note(&db).await.unwrap();
        storage::back_up(&file, &file.with_extension("backup")).await.unwrap();
        assert!(db.empty_log().await.unwrap());
        write_long_note(&db).await.unwrap();

        mistake(&file).unwrap();
        let left = read(&file).ok();
        for _ in 0..2 {
            assert_says(write_long_note(&db).await.expect_err(message), message);
        }
        db.leave_whole().await;
        match message.starts_with("test.db-") {
            true => assert_eq!(notes_in_a_copy_of(&database).await, ["2"]),
            false => assert!(read(&file).ok() == left, "{message}: the log was written into it"),
        }
    }
}

/// Its latest write is in its log alone, and `test.backup` lacks that.
#[cfg(unix)]
async fn with_a_backup() -> (Database, Db) {
    let database = Database::sqlite();
    let (db, file) = (open(&database, &FIRST).await.unwrap(), database.sqlite_file());
    storage::back_up(&file, &file.with_extension("backup")).await.unwrap();
    assert!(db.empty_log().await.unwrap());
    write_long_note(&db).await.unwrap();
    (database, db)
}

/// In another process, since closing a file here would drop this one's locks.
#[cfg(unix)]
fn shell(database: &Database, commands: &str) {
    let status =
        std::process::Command::new("sh").args(["-ec", commands]).current_dir(database.folder()).status();
    assert!(status.unwrap().success(), "{commands}");
}

/// Ends as a program does, and waits until SQLite has closed the files.
#[cfg(target_os = "linux")]
async fn stop(db: Db, database: &Database) {
    db.leave_whole().await;
    drop(db);
    let is_open = || {
        let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
        descriptors.flat_map(|entry| entry.path().read_link()).any(|file| file.starts_with(database.folder()))
    };
    eventually("the files to close", async || (!is_open()).then_some(())).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_hold_lasts_until_a_database_and_its_log_fit_again() {
    const RESTORE: &str = "rm test.db-wal test.db-shm; cp test.backup test.db";
    const EARLIER: &str = "test.db-wal belongs to the earlier file";
    for (mistake, refusal, remedy, notes) in [
        ("mv test.db a; cp test.backup test.db", EARLIER, "mv a test.db", "1"),
        ("mv test.db a; cp test.backup test.db; rm test.db-shm", EARLIER, "mv a test.db", "1"),
        ("mv test.db a; cp test.backup test.db", EARLIER, &format!("{RESTORE}; touch test.db-wal"), "0"),
        ("mv test.db a; touch test.db; rm test.db-shm", "moved or emptied", "mv a test.db", "1"),
        ("cp test.backup test.db", EARLIER, RESTORE, "0"),
        ("cp test.db a; rm test.db; ln -s a test.db", EARLIER, "mv test.db-wal a-wal; rm test.db-hold", "1"),
        ("mkdir a; mv test.db* a", "Put it back, with test.db-wal", "mv a/* .", "1"),
    ] {
        let (database, db) = with_a_backup().await;
        shell(&database, mistake);
        write_long_note(&db).await.unwrap_err();
        let _ = Query::new("SELECT 1").run(&mut db.read().await.unwrap()).await;
        stop(db, &database).await;
        assert_says(open(&database, &FIRST).await.err().expect(mistake), refusal);
        shell(&database, remedy);
        let _db = open(&database, &FIRST).await.expect(remedy);
        assert_eq!(stored_count(&database).await, [notes], "{remedy}");
        assert!(!database.folder().join("test.db-hold").exists());
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_database_that_is_back_before_its_log_is_not_opened() {
    let (database, db) = with_a_backup().await;
    shell(&database, "mkdir a; mv test.db* a");
    stop(db, &database).await;
    shell(&database, "mv a/test.db .");
    let refusal = open(&database, &FIRST).await.err().expect("a refusal");
    assert_says(&refusal, "back without test.db-wal");
    assert_says(refusal, "If you have copied a backup over it, or another program has written to it");
}

/// Another build of mcpd may have to read the hold.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_hold_has_the_number_and_time_of_creation_of_each_file() {
    let (database, db) = with_a_backup().await;
    shell(&database, "mv test.db a");
    stop(db, &database).await;
    shell(&database, r#"test "$(cat test.db-hold)" = "$(stat -c '%i %.9W' a test.db-wal)""#);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_hold_that_a_full_disk_cut_short_still_holds() {
    let (database, db) = with_a_backup().await;
    shell(&database, "mv test.db a; cp test.backup test.db");
    stop(db, &database).await;
    for cut in ["truncate -s -3 test.db-hold", ": > test.db-hold"] {
        shell(&database, cut);
        let refusal = open(&database, &FIRST).await.err().expect(cut);
        assert_says(&refusal, "test.db-hold is incomplete");
        assert_says(refusal, "If test.db-wal was moved too, put it back first");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_process_that_was_left_behind_keeps_out_of_a_new_database() {
    let (database, old) = with_a_backup().await;
    shell(&database, "rm test.db*");
    let new = open(&database, &FIRST).await.unwrap();
    let reading = Query::new("SELECT 1").run(&mut old.read().await.unwrap()).await;
    assert_says(reading.unwrap_err(), "test.db has been replaced");
    write_long_note(&old).await.unwrap_err();
    write_long_note(&new).await.unwrap();
    write_long_note(&open(&database, &FIRST).await.unwrap()).await.unwrap();
    assert_eq!(stored_count(&database).await, ["2"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_start_that_finds_damage_leaves_the_log_alone() {
    let ((database, db), other) = (with_a_backup().await, Database::sqlite());
    let tables: String =
        (0..5).map(|number| format!("CREATE TABLE t{number} ({});", "a".repeat(2000))).collect();
    database.execute(&format!("{tables} PRAGMA wal_checkpoint(TRUNCATE)")).await;
    write_long_note(&db).await.unwrap();
    let to = other.folder().display();
    shell(&database, &format!("cp test.backup {to}/test.db; cp test.db-wal test.db-shm {to}"));
    assert_says(open(&other, &FIRST).await.err().expect("a refusal"), "malformed");
    stop(db, &other).await;
    assert!(other.folder().join("test.db-wal").exists());
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_that_has_replaced_one_in_use_is_not_opened() {
    for (has_writes, more) in [(true, ":"), (false, ":"), (true, "rm test.db-shm"), (true, "rm test.db-wal")]
    {
        let (database, db) = with_a_backup().await;
        if !database.keeps_birth_times() {
            return;
        }
        assert!(has_writes || db.empty_log().await.unwrap());
        shell(&database, &format!("mv test.db a; cp test.backup test.db; {more}"));
        let refusal = open(&database, &FIRST).await.err().expect(more).to_string();
        assert_says(&refusal, "before you stop any process");
        assert_eq!(refusal.contains("test.db-wal is gone"), more.ends_with("wal"), "{refusal}");
        shell(&database, "cmp test.db test.backup; mv a test.db");
        db.leave_whole().await;
        assert_eq!(notes_in_a_copy_of(&database).await, ["1"], "{more}");
    }
}

/// Leaves the files as a killed process does. The log has a write that `test.db` lacks.
#[cfg(target_os = "linux")]
async fn crashed() -> Database {
    let (database, db) = with_a_backup().await;
    // A link keeps the very file, though SQLite deletes it.
    shell(&database, "cp test.db a; cp test.db-wal a-log; ln test.db-wal log; cp test.db-pair pair");
    stop(db, &database).await;
    shell(&database, "cat a > test.db; cat a-log > log; mv log test.db-wal; mv pair test.db-pair");
    database
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn what_a_crash_left_may_be_copied_or_restored() {
    if !Database::sqlite().keeps_birth_times() {
        return;
    }
    for (change, notes) in [
        ("mv a-log test.db-wal; mv a test.db", "1"),
        ("rm test.db-wal; mv test.backup test.db", "0"),
        (": > test.db-wal; mv test.backup test.db", "0"),
    ] {
        let database = crashed().await;
        shell(&database, change);
        let db = open(&database, &FIRST).await.expect(change);
        write_long_note(&db).await.unwrap();
        let _another = open(&database, &FIRST).await.expect(change);
        assert_eq!(
            database.column("SELECT CAST(COUNT(*) - 1 AS TEXT) FROM t_notes").await,
            [notes],
            "{change}"
        );
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_log_of_a_crash_is_kept_for_its_own_database() {
    if !Database::sqlite().keeps_birth_times() {
        return;
    }
    for (mistake, refusal, remedy) in [
        ("mv a test.db", "delete test.db-hold and test.db-pair", "rm test.db-pair"),
        ("mv test.db b; ln -s b test.db", "test.db-wal was left beside the link", "mv test.db-wal b-wal"),
    ] {
        let database = crashed().await;
        shell(&database, mistake);
        assert_says(open(&database, &FIRST).await.err().expect(mistake), refusal);
        shell(&database, remedy);
        let _db = open(&database, &FIRST).await.expect(remedy);
        assert_eq!(stored_count(&database).await, ["1"], "{remedy}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_pair_file_has_its_databases_owner_and_mode_and_goes_with_the_log() {
    let (database, db) = with_a_backup().await;
    if !database.keeps_birth_times() {
        return;
    }
    shell(&database, "rm test.db-pair; chmod 660 test.db; [ $(id -u) != 0 ] || chown 1:1 test.db");
    write_long_note(&db).await.unwrap();
    shell(&database, "test $(stat -c %u:%g:%a test.db-pair) = $(stat -c %u:%g:%a test.db)");
    Query::new("SELECT COUNT(*) FROM t_notes").run(&mut db.read().await.unwrap()).await.unwrap();
    db.leave_whole().await;
    shell(&database, "test $(ls test.db*) = test.db");
}

#[cfg(unix)]
#[tokio::test]
async fn a_moved_database_is_to_be_put_back_before_a_stop_which_then_saves_a_deleted_log() {
    let (database, db) = with_a_backup().await;
    shell(&database, "mv test.db a; rm test.db-wal");
    assert_says(write_long_note(&db).await.unwrap_err(), "before you stop any process");
    shell(&database, "mv a test.db");
    db.leave_whole().await;
    assert_eq!(notes_in_a_copy_of(&database).await, ["1"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_refusal_names_the_files_behind_a_link_whose_target_is_gone() {
    let database = Database::sqlite();
    shell(&database, "mkdir a; ln -s a/real.db test.db");
    assert_says(
        open(&database, &FIRST).await.err().unwrap(),
        "test.db is a link to a/real.db, which is missing",
    );
    shell(&database, "touch a/real.db");
    let db = open(&database, &FIRST).await.unwrap();
    write_long_note(&db).await.unwrap();
    shell(&database, "rm a/real.db");
    stop(db, &database).await;
    assert_says(
        open(&database, &FIRST).await.err().unwrap(),
        "delete real.db-wal, real.db-shm and test.db-hold",
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_link_that_leads_elsewhere_fails_writes() {
    let (database, other) = (Database::sqlite(), Database::sqlite());
    let link = database.folder().join("link.db");
    std::os::unix::fs::symlink(database.sqlite_file(), &link).unwrap();
    let _ = (open(&database, &FIRST).await.unwrap(), open(&other, &FIRST).await.unwrap());
    let db = Db::open(storage::Location::Sqlite(link.clone()), &FIRST).await.unwrap();
    write_long_note(&db).await.unwrap();
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(other.sqlite_file(), &link).unwrap();
    assert_says(write_long_note(&db).await.unwrap_err(), "link.db has been deleted, moved or replaced");
}

#[cfg(unix)]
#[tokio::test]
async fn a_database_is_not_opened_without_a_file_that_belongs_to_it() {
    let database = Database::sqlite();
    let (db, file) = (open(&database, &FIRST).await.unwrap(), database.sqlite_file());
    write_long_note(&db).await.unwrap();
    let [away, backup] = ["away", "backup"].map(|extension| file.with_extension(extension));
    for (moved, message) in
        [(file.clone(), "test.db is missing"), (file.with_extension("db-shm"), "test.db-shm is missing")]
    {
        std::fs::rename(&moved, &away).unwrap();
        let (opening, backing_up) = tokio::join!(open(&database, &FIRST), storage::back_up(&file, &backup));
        assert_says(opening.err().unwrap(), message);
        assert_says(backing_up.unwrap_err(), message);
        std::fs::rename(&away, moved).unwrap();
    }
    std::fs::rename(&file, &away).and_then(|()| std::fs::write(&file, "")).unwrap();
    assert_says(open(&database, &FIRST).await.err().unwrap(), "test.db is missing or empty");
    std::fs::rename(&away, &file).unwrap();
    write_long_note(&open(&database, &FIRST).await.unwrap()).await.unwrap();
    assert_eq!(stored_count(&database).await, ["2"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_reader_does_not_make_a_deleted_log_anew() {
    let database = Database::sqlite();
    let (db, log) = (open(&database, &FIRST).await.unwrap(), database.sqlite_file().with_extension("db-wal"));
    write_long_note(&db).await.unwrap();
    std::fs::remove_file(&log).unwrap();
    std::fs::write(log.with_extension("db-journal"), "").unwrap();
    let reading = Query::new("SELECT COUNT(*) FROM t_notes").run(&mut db.read().await.unwrap()).await;
    assert!(!log.exists(), "another process would take it for the real one");
    assert_says(reading.unwrap_err(), "test.db-wal is missing");
    db.leave_whole().await;
    assert_eq!(notes_in_a_copy_of(&database).await, ["1"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_process_does_not_make_anew_a_moved_database_that_it_has_open() {
    let database = Database::sqlite();
    let (db, file) = (open(&database, &FIRST).await.unwrap(), database.sqlite_file());
    assert!(db.empty_log().await.unwrap());
    std::fs::rename(&file, file.with_extension("away")).unwrap();
    assert_says(open(&database, &FIRST).await.err().expect("a refusal"), "has it open");
    assert!(!file.exists());
}

#[tokio::test]
async fn a_backup_with_a_damaged_index_is_refused() {
    for (built, claimed) in [("(a)", "(b)"), ("(a) WHERE a > 0", "(a) WHERE a > 1")] {
        let database = Database::sqlite();
        let damaging = format!(
            "CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 2); CREATE INDEX \"i \"\"1\" ON t {built};
             PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, '{built}', '{claimed}')"
        );
        database.execute(&damaging).await;
        let backup = database.folder().join("backup.db");
        let refusal = storage::back_up(&database.sqlite_file(), &backup).await.expect_err(claimed);
        assert_says(&refusal, "damaged");
        assert_says(refusal, "index i \"1");
        assert!(!backup.exists());
    }
}

async fn stored_count(database: &Database) -> Vec<String> {
    database.column("SELECT CAST(COUNT(*) AS TEXT) FROM t_notes").await
}

async fn notes_in_a_copy_of(database: &Database) -> Vec<String> {
    let copy = Database::sqlite();
    std::fs::copy(database.sqlite_file(), copy.sqlite_file()).unwrap();
    stored_count(&copy).await
}

#[tokio::test]
async fn what_sqlite_itself_does_to_its_files_stops_no_write() {
    let database = Database::sqlite();
    let db = open(&database, &FIRST).await.unwrap();
    for upkeep in [
        "CREATE TABLE host (note TEXT)",
        "DELETE FROM t_notes; VACUUM",
        "DROP TABLE host",
        "PRAGMA auto_vacuum = FULL; VACUUM",
        "DELETE FROM t_notes",
    ] {
        for statements in [upkeep, "PRAGMA wal_checkpoint(TRUNCATE)"] {
            database.execute(statements).await;
            write_long_note(&db).await.expect(upkeep);
        }
    }
    // A failed script closes the only connection, and SQLite deletes its log.
    let ending = db.write(Turn::Person, |tx| Box::pin(Query::new("ROLLBACK").run(tx)));
    ending.await.unwrap_err();
    let log = database.sqlite_file().with_extension("db-wal");
    eventually("the log to go", async || (!log.exists()).then_some(())).await;
    write_long_note(&db).await.unwrap();
}

/// Root may run a command in a folder that the server's user can write to.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_link_in_place_of_a_hold_or_a_pair_file_is_not_followed() {
    let database = Database::sqlite();
    shell(&database, "echo mine > other; ln -s other test.db-pair");
    let db = open(&database, &FIRST).await.unwrap();
    shell(&database, "ln -s other test.db-hold; mv test.db a");
    write_long_note(&db).await.unwrap_err();
    shell(&database, r#"test "$(cat other)" = mine"#);
}
