//! Where the database is: beside a file, behind PgBouncer, or under a private CA.

use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use testkit::{Database, Process, assert_says};

use super::Team;

#[tokio::test]
async fn a_relative_path_is_beside_its_file_unless_only_the_working_folder_has_it() {
    let world = crate::plain_world().with("MCPD_DECISIONPING__DATABASE_URL", "");
    world.write("etc/mcpd.yaml", "decisionping: {database_url: 'sqlite://asks.db'}");
    world.operate("notify Hello --config etc/mcpd.yaml").await;
    assert!(world.path("etc/asks.db").exists() && !world.path("asks.db").exists());

    world
        .with("MCPD_DECISIONPING__DATABASE_URL", "sqlite://old.db")
        .operate("project create kept --config etc/mcpd.yaml")
        .await;
    world.write("etc/mcpd.yaml", "decisionping: {database_url: 'sqlite://old.db'}");
    let listed = world.run("decisionping project list --config etc/mcpd.yaml").await.exits(0);
    assert_says(listed.stdout, "kept");
    assert_says(listed.stderr, "move it to etc/old.db");
}

/// Gives their port. Several instances share it.
async fn pgbouncer(database: &Database, mode: &str, instances: usize) -> (u16, Vec<Process>) {
    let (port, upstream) = (testkit::restartable_port(), database.port());
    let size = if mode == "session" { 30 } else { 3 };
    let settings = format!(
        "[databases]\npostgres = host=127.0.0.1 port={upstream}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         so_reuseport = 1\nunix_socket_dir =\nauth_type = trust\nauth_file = users.txt\npool_mode = {mode}\ndefault_pool_size = {size}\n"
    );
    std::fs::write(database.folder().join("pgbouncer.ini"), settings).unwrap();
    std::fs::write(database.folder().join("users.txt"), "\"test\" \"\"\n").unwrap();
    let program = std::env::var("MCPD_TEST_PGBOUNCER").unwrap_or("/usr/sbin/pgbouncer".into());
    let start =
        |_| Process::start(tokio::process::Command::from(database.program(&program)).arg("pgbouncer.ini"));
    let poolers: Vec<_> = (0..instances).map(start).collect();
    join_all(poolers.iter().map(|pooler| pooler.line_with(&["process up"]))).await;
    (port, poolers)
}

async fn answers_on_a_replica_wake_their_waiters(team: &Team) {
    let replica = team.world.serve("decisionping").await;
    let (ids, owner) =
        (join_all((0..30).map(|_| team.agent.ask("Pooled?", json!({})))).await, replica.owner().await);
    let waits = join_all(ids.iter().map(|id| team.agent.park(id))).await;
    join_all(
        ids.iter().map(async |id| {
            assert_eq!(owner.clone().answer(id, &[("decision", "approve")]).await.status, 303)
        }),
    )
    .await;
    for (settled, id) in join_all(waits).await.iter().zip(&ids) {
        testkit::assert_has(settled, json!({"requestId": id, "status": "answered"}));
    }
}

#[tokio::test]
async fn a_pooler_that_takes_over_the_databases_address_is_noticed() {
    let mut world = crate::world();
    let database = world.database.clone();
    if !database.is_postgres() {
        return;
    }
    let relay = world.relay_database(Duration::ZERO).await;
    let team = Team::in_world(world).await;
    let (port, _pooler) = pgbouncer(&database, "transaction", 1).await;
    team.agent.ask("Direct?", json!({})).await;

    relay.move_to(port);
    let others = "FROM pg_stat_activity WHERE usename = 'test' AND backend_type = 'client backend' AND pid <> pg_backend_pid()";
    database.execute(&format!("SELECT pg_terminate_backend(pid, 5000) {others}")).await;
    team.server.process.line_with(&["is behind a pooler"]).await;
    answers_on_a_replica_wake_their_waiters(&team).await;
}

#[tokio::test]
async fn replicas_work_behind_pgbouncer_in_both_of_its_modes() {
    for (mode, instances) in [("transaction", 1), ("transaction", 3), ("session", 1)] {
        let world = crate::world();
        if !world.database.is_postgres() {
            return;
        }
        let (port, _poolers) = pgbouncer(&world.database, mode, instances).await;
        let team =
            Team::in_world(world.with("MCPD_DECISIONPING__DATABASE_URL", &Database::url_at(port))).await;
        team.server.process.line_with(&["is behind a pooler"]).await;
        answers_on_a_replica_wake_their_waiters(&team).await;

        // Each process must recognise the pooler whatever its other clients are doing.
        let listing = async |_| {
            for _ in 0..8 {
                assert_says(team.world.operate("project list").await, "default");
            }
        };
        join_all((0..4).map(listing)).await;
    }
}

#[tokio::test]
async fn a_role_with_few_rights_and_no_pooler_listens_for_changes() {
    let world = crate::world();
    let database = world.database.clone();
    if !database.is_postgres() {
        return;
    }
    world.operate("project list").await;
    database
        .execute(
            "CREATE ROLE app LOGIN PASSWORD 'db-secret';
             GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app;
             REVOKE SELECT ON pg_settings, pg_stat_activity FROM public;
             REVOKE EXECUTE ON FUNCTION set_config, pg_show_all_settings FROM public",
        )
        .await;
    let url = database.url().replace("//test:", "//app:") + "?application_name=our%27s";
    let team = Team::in_world(world.with("MCPD_DECISIONPING__DATABASE_URL", &url)).await;
    team.agent.ask("Allowed?", json!({})).await;
    let listeners = "SELECT application_name FROM pg_stat_activity
                     WHERE usename = 'app' AND (query LIKE 'LISTEN%' OR query = 'SELECT 1')";
    assert_eq!(
        testkit::eventually("a listener", async || database.column(listeners).await.pop()).await,
        "our's"
    );
}

#[tokio::test]
async fn a_role_that_owns_only_a_schema_can_copy_into_it() {
    let world = crate::world();
    if !world.database.is_postgres() {
        return;
    }
    world.operate("notify Hello").await;
    let rights = "CREATE ROLE app LOGIN PASSWORD 'db-secret'; CREATE SCHEMA AUTHORIZATION app;
                  REVOKE USAGE ON SCHEMA information_schema FROM public";
    world.database.execute(rights).await;
    world.operate(&format!("copy --to {}", world.database.url().replace("//test:", "//app:"))).await;
    assert_eq!(world.database.column("SELECT title FROM app.dp_requests").await, ["Hello"]);
}

#[tokio::test]
async fn verify_full_trusts_the_systems_roots_and_no_others() {
    let world = crate::world();
    let database = world.database.clone();
    if !database.is_postgres() {
        return;
    }
    let key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for line in [
        format!("{key} -subj /CN=ca -keyout ca.key -out ca.crt"),
        format!(
            "{key} -subj /CN=db -keyout data/server.key -out data/server.crt -CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        ),
    ] {
        let made = database.program("/usr/bin/openssl").args(line.split(' ')).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    }
    database.execute("ALTER SYSTEM SET ssl = on").await;
    database.stop();
    database.start();

    let world =
        world.with("MCPD_DECISIONPING__DATABASE_URL", &format!("{}?sslmode=verify-full", database.url()));
    world.run("decisionping key list").await.fails_with("certificate");
    world.with("SSL_CERT_FILE", database.folder().join("ca.crt").to_str().unwrap()).key().await;
}
