//! Configuration, and refusing to start.

use testkit::{Server, assert_says};

use crate::plain_world;

#[tokio::test]
async fn the_first_run_needs_no_set_up_and_keeps_its_data_private() {
    let world = plain_world().with("MCPD_DECISIONPING__DATABASE_URL", "");
    world.write("mcpd.yaml", "a file in the current folder: [is never read");
    let server = world.serve("decisionping").await;
    server.api("").readiness(200, "").await;
    #[cfg(unix)]
    for path in
        [".local/share/mcpd", ".local/share/mcpd/decisionping.db", ".local/share/mcpd/decisionping.db-wal"]
    {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&world.path(path).metadata().unwrap()) & 0o077,
            0,
            "{path}"
        );
    }
    server.stop().await;
}

#[tokio::test]
async fn flags_beat_variables_which_beat_the_file() {
    let world = plain_world();
    world
        .write(".config/mcpd/mcpd.yaml", "http: {listen: '127.0.0.1:1', public_url: 'https://file.example'}");
    assert_says(world.run("doctor").await.stdout, "127.0.0.1:1");
    let world = world.with("MCPD_HTTP__LISTEN", "127.0.0.1:2");
    assert_says(world.run("doctor").await.stdout, "127.0.0.1:2");
    let server = Server::ready(world.start("serve --http decisionping --listen localhost:0")).await;
    assert_eq!(server.process.word_after("MCP:").await, "https://file.example/mcp");
}

#[tokio::test]
async fn files_load_however_they_were_saved() {
    let world = plain_world().with("MCPD_DECISIONPING__DATABASE_URL", "");
    let yaml = "# é\nx-db: &db {database_url: 'sqlite://chosen.db'}\ndecisionping:\n  <<: *db\n  allow_insecure_url: no\n";
    let utf16: Vec<u8> = format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.write("etc/own.yaml", "database_url: sqlite://chosen.db");
    for saved in [
        yaml.into(),
        format!("\u{feff}{}", yaml.replace('\n', "\r\n")).into(),
        utf16,
        b"decisionping: own.yaml".to_vec(),
    ] {
        world.write("etc/mcpd.yaml", saved);
        assert_says(
            world.run("decisionping inbox --config etc/mcpd.yaml").await.exits(0).stderr,
            "chosen.db",
        );
    }
    assert_says(world.run("decisionping inbox --config etc/own.yaml").await.exits(0).stderr, "chosen.db");
}

#[tokio::test]
async fn a_bad_config_names_the_file_and_the_key_but_no_value() {
    let world = plain_world();
    for (yaml, cause) in [
        (
            "decisionping: {databse_url: hunter2}",
            "decisionping.databse_url: unknown key; did you mean `database_url`?",
        ),
        ("http: {max_calls_in_flight: hunter2}", "http.max_calls_in_flight: must be an integer"),
        ("http: {listen: hunter2}", "http.listen: must be an IP address"),
        ("http: {public_url: 'https://me:hunter2@x'}", "http.public_url: must not hold"),
        ("http: {}\ndecisonping: {}", "did you mean `decisionping`?"),
        ("http:\n  a: hunter2\n  a: [", "line 3"),
    ] {
        world.write("bad.yaml", yaml);
        let refused = world
            .run("serve --http decisionping --config bad.yaml")
            .await
            .fails_with(cause)
            .fails_with("bad.yaml");
        assert!(!refused.stderr.contains("hunter2"));
    }
    world.run("stdio decisionping --config missing.yaml").await.fails_with("(not_found): missing.yaml");
    world.with("MCPD_HTTP__LISTN", "x").run("serve --http decisionping").await.fails_with("MCPD_HTTP__LISTN");
}

#[tokio::test]
async fn refuses_to_start_with_the_cause() {
    let world = plain_world();
    let running = world.serve("decisionping").await;
    world
        .run(&format!("serve --http decisionping --listen {}", running.address()))
        .await
        .fails_with("cannot listen on");
    world.run("serve --http decisionping --no-auth --listen 0.0.0.0:0").await.fails_with("loopback");
    world
        .with("MCPD_HTTP__PUBLIC_URL", "https://x.example")
        .run("serve --http decisionping --no-auth")
        .await
        .fails_with("public_url");
    world.with("MCPD_TOKEN", "short").run("serve --http decisionping").await.fails_with("16 characters");
    world.run("serve --http nothing").await.exits(2);
    world.write("junk.db", "This is no database, though it is long enough to be taken for one. ".repeat(9));
    for (url, cause) in [
        ("postgres://me:hunter2@127.0.0.1:9/db", "PostgreSQL database db at 127.0.0.1:9"),
        ("sqlite://junk.db", "not a database"),
        ("sqlite://junk.db?mode=ro", "read-only"),
        ("mysql://me:hunter2@x", "must start with"),
        ("env:UNSET_URL", "UNSET_URL"),
    ] {
        let world = world.with("MCPD_DECISIONPING__DATABASE_URL", url);
        assert!(
            !world
                .run("serve --http decisionping --listen 127.0.0.1:0")
                .await
                .fails_with(cause)
                .stderr
                .contains("hunter2")
        );
        assert_says(world.run("doctor decisionping").await.exits(1).stdout, cause);
    }
}
