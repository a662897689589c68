//! A user's machine in a temporary folder: a home, a database and an environment, with mcpd to run in it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::{Api, Browser, Database, Output, Process, Relay, StdioClient, text};

pub const OWNER: &str = "owner@example.com";
pub const PASSWORD: &str = "a password for tests";
/// Nothing listens on this port, so a test that forgets its fake fails instead of calling a vendor.
const NOWHERE: &str = "http://127.0.0.1:9";

#[derive(Clone)]
pub struct World {
    binary: PathBuf,
    home: Arc<TempDir>,
    pub database: Arc<Database>,
    env: BTreeMap<String, String>,
}

pub struct Server {
    pub process: Process,
    pub url: String,
}

impl World {
    /// On the database that the environment selects; see [`Database::for_tests`].
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self::on(binary, Database::for_tests())
    }

    pub fn on(binary: impl Into<PathBuf>, database: Database) -> Self {
        let home = Arc::new(TempDir::new().unwrap());
        let (path, url) = (home.path().display().to_string(), database.url());
        let mut world = Self { binary: binary.into(), home, database: database.into(), env: BTreeMap::new() };
        for variable in ["HOME", "USERPROFILE", "APPDATA"] {
            world.set(variable, &path);
        }
        for bot in ["TELEGRAM", "WWCHAT", "SLACK"] {
            world.set(&format!("MCPD_DECISIONPING__{bot}__API_URL"), NOWHERE);
        }
        world
            .set("HTTPS_PROXY", NOWHERE)
            .set("MCPD_DECISIONPING__DATABASE_URL", &url)
            .set("MCPD_LOG", "trace");
        world
    }

    pub fn set(&mut self, variable: &str, value: &str) -> &mut Self {
        self.env.insert(variable.into(), value.into());
        self
    }

    /// The same home and database, with one more variable. Most count as unset when they are empty.
    pub fn with(&self, variable: &str, value: &str) -> Self {
        self.clone().set(variable, value).clone()
    }

    /// Has mcpd reach this world's PostgreSQL through a relay.
    pub async fn relay_database(&mut self, round_trip: Duration) -> Relay {
        let relay = Relay::start(self.database.port(), round_trip).await;
        self.set("MCPD_DECISIONPING__DATABASE_URL", &Database::url_at(relay.port));
        relay
    }

    /// A key of a new `project`, or of a project in a new `workspace`.
    pub async fn key_of_new(&self, kind: &str, name: &str) -> String {
        let place = if kind == "workspace" { format!("{name} --workspace {name}") } else { name.to_owned() };
        if kind == "workspace" {
            self.operate(&format!("workspace create {name}")).await;
        }
        self.operate(&format!("project create {place}")).await;
        text(&self.operate(&format!("key create --project {place}")).await["apiKey"]).to_owned()
    }

    pub fn binary(&self) -> &std::path::Path {
        &self.binary
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Writes a file below the home, which is also the working folder.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Any program, with this world's environment alone.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let inherited =
            ["PATH", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(inherited).envs(&self.env).current_dir(self.home.path());
        command
    }

    /// `line` is split at spaces, except between single quotes.
    pub fn start(&self, line: &str) -> Process {
        let words = line.split('\'').enumerate().flat_map(|(index, piece)| match index % 2 {
            0 => piece.split_whitespace().collect(),
            _ => vec![piece],
        });
        Process::start(self.command(&self.binary).args(words))
    }

    pub async fn run(&self, line: &str) -> Output {
        self.start(line).finish().await
    }

    pub async fn run_with_input(&self, line: &str, input: &str) -> Output {
        let mut process = self.start(line);
        process.write(input).await;
        process.finish().await
    }

    /// The result of a `decisionping` command that must succeed.
    pub async fn operate(&self, line: &str) -> Value {
        self.run(&format!("decisionping {line} --json")).await.exits(0).json()
    }

    /// A new key of the project `default`.
    pub async fn key(&self) -> String {
        text(&self.operate("key create --project default").await["apiKey"]).to_owned()
    }

    /// Lets [`OWNER`] sign in, and returns the first key.
    pub async fn init(&self) -> String {
        let line = format!("decisionping init --email {OWNER} --name Olga --password-stdin --json");
        text(&self.run_with_input(&line, &format!("{PASSWORD}\n")).await.exits(0).json()["apiKey"]).to_owned()
    }

    /// `serve --http` with `rest`, on a free port unless `rest` names one.
    pub async fn serve(&self, rest: &str) -> Server {
        let listen = if rest.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        Server::ready(self.start(&format!("serve {listen} --http {rest}"))).await
    }

    pub fn stdio(&self, rest: &str) -> StdioClient {
        StdioClient::new(self.start(&format!("stdio {rest}")))
    }
}

impl Server {
    pub async fn ready(process: Process) -> Self {
        Self { url: process.word_after("Listening on ").await, process }
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn api(&self, credential: &str) -> Api {
        Api::new(&self.url, credential)
    }

    pub async fn owner(&self) -> Browser {
        Browser::signed_in(&self.url, OWNER, PASSWORD).await
    }

    /// SIGTERM, which must end it with exit code 0.
    pub async fn stop(self) -> Output {
        self.process.signal("TERM");
        self.process.finish().await.exits(0)
    }
}
