//! A throw-away database: a SQLite file, or a PostgreSQL cluster of its own that a test may restart.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, SqliteConnection, query_scalar};
use tempfile::TempDir;

pub struct Database {
    dir: TempDir,
    postgres: Option<Postgres>,
}

struct Postgres {
    programs: PathBuf,
    port: u16,
    flushes: bool,
    server: Mutex<Option<Child>>,
}

impl Database {
    /// Names the folder of PostgreSQL's `initdb` and `postgres`.
    pub const POSTGRES_VARIABLE: &str = "MCPD_TEST_POSTGRES_BIN";

    /// PostgreSQL if [`Self::POSTGRES_VARIABLE`] is set, and then it must work; else SQLite.
    ///
    /// That PostgreSQL does not flush: no test cuts the power, and a busy disk could outlast a statement's deadline.
    pub fn for_tests() -> Self {
        std::env::var_os(Self::POSTGRES_VARIABLE)
            .map_or_else(Self::sqlite, |programs| Self::cluster(programs.as_ref(), false))
    }

    pub fn sqlite() -> Self {
        Self { dir: TempDir::new().unwrap(), postgres: None }
    }

    pub fn postgres(programs: &Path) -> Self {
        Self::cluster(programs, true)
    }

    fn cluster(programs: &Path, flushes: bool) -> Self {
        let port = crate::restartable_port();
        let postgres = Postgres { programs: programs.into(), port, flushes, server: Mutex::default() };
        let database = Self { dir: TempDir::new().unwrap(), postgres: Some(postgres) };
        let mut initdb = database.program("initdb");
        let made = initdb
            .args(["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"])
            .output();
        let made =
            made.unwrap_or_else(|error| panic!("cannot run initdb from {}: {error}", programs.display()));
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        database.start();
        database
    }

    pub fn url(&self) -> String {
        match &self.postgres {
            Some(Postgres { port, .. }) => Self::url_at(*port),
            None => format!("sqlite://{}", self.sqlite_file().display()),
        }
    }

    /// For whatever stands before PostgreSQL at `port`.
    pub fn url_at(port: u16) -> String {
        format!("postgres://test:db-secret@127.0.0.1:{port}/postgres")
    }

    pub fn port(&self) -> u16 {
        self.postgres.as_ref().unwrap().port
    }

    /// PostgreSQL's programs run here, and its cluster is `data`.
    pub fn folder(&self) -> &Path {
        self.dir.path()
    }

    pub fn is_postgres(&self) -> bool {
        self.postgres.is_some()
    }

    pub fn sqlite_file(&self) -> PathBuf {
        self.dir.path().join("test.db")
    }

    /// Runs statements behind the product's back, as to move a clock or plant a fault.
    pub async fn execute(&self, statements: &str) {
        let locks_rows = statements.starts_with("UPDATE dp_") || statements.starts_with("DELETE FROM dp_");
        let statements = AssertSqlSafe(statements.to_owned());
        if self.is_postgres() {
            let mut conn = PgConnection::connect(&self.url()).await.unwrap();
            // It takes its turn among DecisionPing's writers, or the two could deadlock over those rows.
            if locks_rows {
                let turn = "SELECT pg_advisory_lock(hashtext('decisionping'), hashtext(current_schema()))";
                conn.execute(turn).await.unwrap();
            }
            conn.execute(statements).await.unwrap();
            conn.close().await.unwrap();
        } else {
            let mut conn = SqliteConnection::connect(&format!("{}?mode=rwc", self.url())).await.unwrap();
            conn.execute(statements).await.unwrap();
            conn.close().await.unwrap();
        }
    }

    /// Holds up every write to DecisionPing's requests until the result is dropped.
    pub async fn block_writes(&self) -> Box<dyn std::any::Any> {
        self.hold(if self.is_postgres() {
            "BEGIN; LOCK dp_requests IN EXCLUSIVE MODE"
        } else {
            "BEGIN IMMEDIATE"
        })
        .await
    }

    /// Keeps the transaction that `statements` begin open until the result is dropped.
    pub async fn hold(&self, statements: &'static str) -> Box<dyn std::any::Any> {
        if self.is_postgres() {
            let mut conn = PgConnection::connect(&self.url()).await.unwrap();
            conn.execute(statements).await.unwrap();
            return Box::new(conn);
        }
        let mut conn = SqliteConnection::connect(&self.url()).await.unwrap();
        conn.execute(statements).await.unwrap();
        Box::new(conn)
    }

    /// Whether it is SQLite's, on a file system that knows when a file was made.
    pub fn keeps_birth_times(&self) -> bool {
        !self.is_postgres() && self.folder().metadata().unwrap().created().is_ok()
    }

    /// Applies a host application's own sqlx migrations.
    pub async fn migrate_as_host(&self, folder: &Path) {
        let migrator = sqlx::migrate::Migrator::new(folder).await.unwrap();
        if self.is_postgres() {
            migrator.run(&mut PgConnection::connect(&self.url()).await.unwrap()).await.unwrap();
        } else {
            migrator
                .run(&mut SqliteConnection::connect(&format!("{}?mode=rwc", self.url())).await.unwrap())
                .await
                .unwrap();
        }
    }

    /// The one text column of a query's rows.
    pub async fn column(&self, query: &str) -> Vec<String> {
        let query = AssertSqlSafe(query.to_owned());
        if self.is_postgres() {
            query_scalar(query)
                .fetch_all(&mut PgConnection::connect(&self.url()).await.unwrap())
                .await
                .unwrap()
        } else {
            query_scalar(query)
                .fetch_all(&mut SqliteConnection::connect(&self.url()).await.unwrap())
                .await
                .unwrap()
        }
    }

    /// Everything that is stored, as text.
    pub fn dump(&self) -> String {
        let bytes = if self.is_postgres() {
            self.program("pg_dump").arg(self.url()).output().unwrap().stdout
        } else {
            fs::read_dir(self.dir.path())
                .unwrap()
                .flat_map(|file| fs::read(file.unwrap().path()).unwrap_or_default())
                .collect()
        };
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Stops PostgreSQL without a checkpoint, as a crash would. SQLite has no server to stop.
    pub fn stop(&self) {
        if let Some(mut server) =
            self.postgres.as_ref().and_then(|postgres| postgres.server.lock().unwrap().take())
        {
            let _ = self.program("pg_ctl").args(["stop", "-D", "data", "-m", "immediate", "-W"]).output();
            let _ = server.wait();
        }
    }

    pub fn start(&self) {
        let Some(Postgres { port, flushes, server, .. }) = &self.postgres else { return };
        let port = port.to_string();
        let mut postgres = self.program("postgres");
        postgres.args(["-D", "data", "-h", "127.0.0.1", "-p", &port, "-k", "", "-c", "shared_buffers=16MB"]);
        postgres.args(["-c", &format!("fsync={flushes}")]);
        let log = self.folder().join("postgres.log");
        *server.lock().unwrap() = Some(postgres.stderr(File::create(&log).unwrap()).spawn().unwrap());
        let (started, mut probe) = (Instant::now(), self.program("pg_isready"));
        probe.args(["-h", "127.0.0.1", "-p", &port, "-U", "test"]);
        while !probe.output().unwrap().status.success() {
            assert!(
                started.elapsed() < crate::PATIENCE,
                "PostgreSQL did not start: {}",
                fs::read_to_string(&log).unwrap()
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// One of PostgreSQL's programs. A full path names another program. They refuse to run as root, so there they run as `nobody`.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.postgres.as_ref().unwrap().programs.join(name));
        command.current_dir(self.dir.path());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, chown};
            use std::os::unix::process::CommandExt;
            const NOBODY: u32 = 65_534;
            if matches!(self.dir.path().metadata().unwrap().uid(), 0 | NOBODY) {
                chown(self.dir.path(), Some(NOBODY), None).unwrap();
                command.uid(NOBODY).gid(NOBODY);
            }
        }
        command
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.stop();
    }
}
