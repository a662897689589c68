//! What a stop leaves of SQLite's files, and what happens when they go from under a server.

use futures::future::join_all;
use serde_json::json;
use testkit::Database;

use super::Team;

#[tokio::test]
async fn after_a_stop_or_a_command_all_is_in_sqlites_one_file() {
    let team = Team::start().await;
    if team.world.database.is_postgres() {
        return;
    }
    let in_the_file_alone = async |query| {
        let copy = Database::sqlite();
        std::fs::copy(team.world.database.sqlite_file(), copy.sqlite_file()).unwrap();
        copy.column(query).await
    };
    let id = team.agent.ask("Kept", json!({})).await;
    // Its connections keep SQLite from tidying up when those of the others close.
    let _another = team.world.serve("decisionping").await;
    team.server.stop().await;
    assert_eq!(in_the_file_alone("SELECT status FROM dp_requests").await, ["pending"]);
    team.world.operate(&format!("answer {id} --approve")).await;
    assert_eq!(in_the_file_alone("SELECT status FROM dp_requests").await, ["answered"]);
}

#[tokio::test]
async fn a_lone_command_leaves_no_log_behind() {
    let team = Team::start().await;
    if team.world.database.is_postgres() {
        return;
    }
    team.server.stop().await;
    // A command that does not wait for SQLite to close is still in time about every other run.
    for command in ["decisionping inbox", "doctor decisionping"].repeat(10) {
        team.world.run(command).await;
        for left in ["db-wal", "db-shm", "db-pair"] {
            assert!(!team.world.database.sqlite_file().with_extension(left).exists(), "{command}: {left}");
        }
    }
}

#[tokio::test]
async fn a_server_whose_log_is_deleted_keeps_others_out_and_saves_it_at_its_stop() {
    let team = Team::start().await;
    if team.world.database.is_postgres() {
        return;
    }
    let id = team.agent.ask("Kept", json!({})).await;
    for log in ["db-wal", "db-shm"] {
        std::fs::remove_file(team.world.database.sqlite_file().with_extension(log)).unwrap();
    }
    team.world.run("decisionping inbox").await.fails_with("db-wal is missing, though a process has");
    // Another program is not kept out, and makes both files anew.
    let _reader = team.world.database.hold("SELECT COUNT(*) FROM dp_requests").await;
    team.server.stop().await;
    assert_eq!(team.world.operate("inbox").await[0]["requestId"], id);
}

#[tokio::test]
async fn a_database_that_is_moved_from_under_a_server_is_not_made_anew() {
    let team = Team::start().await;
    if team.world.database.is_postgres() {
        return;
    }
    let (file, away) = (team.world.database.sqlite_file(), team.world.database.folder().join("away"));
    let id = team.agent.ask("Kept", json!({})).await;
    // This empties the log.
    team.world.operate("inbox").await;
    std::fs::rename(&file, &away).unwrap();
    team.world.run("decisionping inbox").await.fails_with("though a process has it open");
    assert_eq!(team.try_ask(json!({})).await.0, 503);
    std::fs::rename(away, &file).unwrap();
    assert_eq!(team.try_ask(json!({})).await.0, 201);
    assert!(!file.with_extension("db-hold").exists());
    let inbox = team.world.operate("inbox").await;
    assert!(inbox.as_array().unwrap().iter().any(|request| request["requestId"] == id), "{inbox}");
}

#[tokio::test]
async fn a_database_that_was_moved_at_a_stop_is_waited_for() {
    for has_writes in [false, true] {
        let team = Team::start().await;
        if team.world.database.is_postgres() {
            return;
        }
        let (file, away) = (team.world.database.sqlite_file(), team.world.database.folder().join("away"));
        let id = team.agent.ask("Kept", json!({})).await;
        if !has_writes {
            team.world.operate("inbox").await;
        }
        std::fs::rename(&file, &away).unwrap();
        let log = team.server.stop().await.stderr;
        let warning = log.lines().rfind(|line| line.contains("SQLite database")).unwrap();
        assert!(warning.contains("WARN") && warning.contains("Put back"), "{log}");
        // The server may have written of its own accord since the command emptied the log.
        let has_writes = has_writes || file.with_extension("db-wal").metadata().unwrap().len() > 0;
        assert_eq!(warning.contains("latest writes"), has_writes, "{log}");
        team.world.run("decisionping inbox").await.fails_with("Put it back");
        assert!(!file.exists());
        std::fs::rename(away, &file).unwrap();
        assert_eq!(team.world.operate("inbox").await[0]["requestId"], id);
        assert!(!file.with_extension("db-hold").exists());
    }
}

#[tokio::test]
async fn a_log_is_not_put_into_a_file_that_took_its_databases_place() {
    for (is_restored, pending) in [(false, 2), (true, 1)] {
        let team = Team::start().await;
        if team.world.database.is_postgres() {
            return;
        }
        let (file, away) = (team.world.database.sqlite_file(), team.world.database.folder().join("away"));
        team.agent.ask("Early", json!({})).await;
        team.world.operate("backup early.db").await;
        team.agent.ask("Late", json!({})).await;
        std::fs::rename(&file, &away).unwrap();
        std::fs::copy(team.world.path("early.db"), &file).unwrap();
        assert_eq!(team.try_ask(json!({})).await.0, 503);
        team.server.process.signal("KILL");
        team.server.process.finish().await;

        for command in ["decisionping inbox", "decisionping backup late.db"] {
            team.world.run(command).await.fails_with("test.db-wal belongs to the earlier file");
        }
        match is_restored {
            true => {
                ["db-wal", "db-shm"].iter().try_for_each(|log| std::fs::remove_file(file.with_extension(log)))
            }
            false => std::fs::rename(away, &file),
        }
        .unwrap();
        for _ in 0..2 {
            assert_eq!(team.world.operate("inbox").await.as_array().unwrap().len(), pending);
        }
    }
}

#[tokio::test]
async fn a_file_that_has_replaced_an_idle_or_killed_servers_database_is_not_opened() {
    for (is_killed, has_writes) in [(false, false), (false, true), (true, true)] {
        let team = Team::start().await;
        if !team.world.database.keeps_birth_times() {
            return;
        }
        let (file, away) = (team.world.database.sqlite_file(), team.world.database.folder().join("away"));
        team.world.operate("backup early.db").await;
        let id = team.agent.ask("Late", json!({})).await;
        if !has_writes {
            team.world.operate("inbox").await;
        }
        // Either way it leaves no hold.
        team.server.process.signal(if is_killed { "KILL" } else { "STOP" });
        std::fs::rename(&file, &away).unwrap();
        std::fs::copy(team.world.path("early.db"), &file).unwrap();
        for command in join_all([(); 3].map(|()| team.world.run("decisionping inbox"))).await {
            command.fails_with("test.db-wal belongs to the earlier file");
        }
        assert!(std::fs::read(&file).unwrap() == std::fs::read(team.world.path("early.db")).unwrap());
        team.server.process.signal("KILL");
        team.server.process.finish().await;
        std::fs::rename(away, &file).unwrap();
        assert_eq!(team.world.operate("inbox").await[0]["requestId"], id);
    }
}

#[tokio::test]
async fn another_program_may_copy_the_database_while_it_has_it_open() {
    let team = Team::start().await;
    if team.world.database.is_postgres() {
        return;
    }
    let id = team.agent.ask("Kept", json!({})).await;
    team.server.stop().await;
    let _reader = team.world.database.hold("SELECT COUNT(*) FROM dp_requests").await;
    // Closing the file drops this process's lock on it.
    std::fs::read(team.world.database.sqlite_file()).unwrap();
    assert_eq!(team.world.operate("inbox").await[0]["requestId"], id);
}

#[tokio::test]
async fn a_stop_warns_of_a_deleted_log_that_it_cannot_save() {
    for (new_log, cause) in
        [("", "deleted, and another process is in the way"), ("other", "replaced by another")]
    {
        let team = Team::start().await;
        if team.world.database.is_postgres() {
            return;
        }
        let _reader = team.world.database.hold("BEGIN; SELECT COUNT(*) FROM dp_requests").await;
        team.agent.ask("Lost", json!({})).await;
        let log = team.world.database.sqlite_file().with_extension("db-wal");
        std::fs::remove_file(&log).and_then(|()| std::fs::write(&log, new_log)).unwrap();
        let log = team.server.stop().await.stderr;
        let is_the_warning =
            |line: &str| ["WARN", "latest writes", cause].iter().all(|part| line.contains(part));
        assert!(log.lines().any(is_the_warning), "{log}");
    }
}
