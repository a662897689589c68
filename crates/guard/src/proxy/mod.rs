//! Other MCP servers' tools, resources and prompts, served behind the rules.

mod calls;
pub(crate) mod pins;
mod upstream;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use mcp_core::client::{Client, ClientError, Target};
use mcp_core::config::ConfigError;
use mcp_core::{
    Answer, Approver, Call, Caller, CancellationToken, Change, Changes, Domain, List, Params, Reply,
    RpcError, Source, ToolError, async_trait, lock,
};
use serde_json::Value;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use self::pins::Pins;
use self::upstream::Upstream;
use crate::approval::digest_of;
use crate::rules::{Rules, SEPARATOR, ToolName};
use crate::servers::Server;
use crate::{NAME, Settings};

const INSTRUCTIONS: &str = "Tools named SERVER__TOOL may need a person's approval. After `pending_approval`, repeat exactly the \
    same call to collect the answer. After `approval_denied` or `denied_by_rule`, do not reach the same end another way.";
/// Lists the servers that this process runs inside of. A client's own file often names the proxy as well, which
/// would otherwise start itself without end.
const ANCESTORS_VARIABLE: &str = "MCPD_GUARD_ANCESTORS";
const LOG_BACKLOG: usize = 8192;
/// Lines gather for this long, so that a busy proxy writes seldom.
const LOG_PAUSE: Duration = Duration::from_millis(50);
/// How long a connection that has failed a request takes to be known as closed.
const CLOSING_WAIT: Duration = Duration::from_secs(2);
/// How long servers that do not list a resource are given to say that they have it.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(10);

/// The proxy for `guard.servers`. Cheap to clone.
#[derive(Clone)]
pub struct Proxy {
    current: watch::Sender<Arc<Shared>>,
    changes: Changes,
    folder: PathBuf,
    log_lines: Arc<Mutex<Option<mpsc::Receiver<Vec<u8>>>>>,
}

/// All that follows from the settings. A call keeps what it began with.
struct Shared {
    settings: Settings,
    rules: Rules,
    approver: Arc<dyn Approver>,
    upstreams: Vec<Arc<Upstream>>,
    log: mpsc::Sender<Vec<u8>>,
}

impl Proxy {
    /// The pins and the log of decisions are kept in `folder`. No server starts until [`run`](Self::run).
    pub fn new(settings: Settings, approver: Arc<dyn Approver>, folder: &Path) -> Result<Self, ConfigError> {
        let (changes, (log, lines)) = (Changes::default(), mpsc::channel(LOG_BACKLOG));
        let upstreams = upstreams(&settings, &[], folder, &changes)?;
        let shared = Shared { rules: settings.rules()?, settings, approver, upstreams, log };
        Ok(Self {
            current: watch::Sender::new(shared.into()),
            changes,
            folder: folder.into(),
            log_lines: Mutex::new(Some(lines)).into(),
        })
    }

    /// Replaces the settings and the approver, unless the settings cannot be used. A server whose entry is the
    /// same goes on running. It reads any file of servers, and so blocks.
    pub fn reload(&self, settings: Settings, approver: Arc<dyn Approver>) -> Result<(), ConfigError> {
        let earlier = self.shared();
        let upstreams = upstreams(&settings, &earlier.upstreams, &self.folder, &self.changes)?;
        let shared =
            Shared { rules: settings.rules()?, settings, approver, upstreams, log: earlier.log.clone() };
        self.current.send_replace(shared.into());
        [Change::Tools, Change::Prompts, Change::Resources]
            .into_iter()
            .for_each(|change| self.changes.announce(change));
        Ok(())
    }

    fn shared(&self) -> Arc<Shared> {
        self.current.borrow().clone()
    }

    pub fn domain(&self) -> Domain {
        Domain::new(NAME).instructions(INSTRUCTIONS).source(self.clone())
    }

    /// Keeps the servers running until `stop` is cancelled, and then ends them.
    pub async fn run(self, stop: CancellationToken) {
        tokio::join!(self.run_servers(&stop), self.write_log(&stop));
    }

    async fn run_servers(&self, stop: &CancellationToken) {
        let (mut current, mut tasks) = (self.current.subscribe(), JoinSet::new());
        let mut running = Vec::<(Arc<Upstream>, tokio_util::sync::DropGuard)>::new();
        loop {
            let wanted = current.borrow_and_update().upstreams.clone();
            running.retain(|(upstream, _)| wanted.iter().any(|other| Arc::ptr_eq(upstream, other)));
            for upstream in wanted {
                if !running.iter().any(|(other, _)| Arc::ptr_eq(&upstream, other)) {
                    let own_stop = stop.child_token();
                    tasks.spawn(upstream.clone().run(own_stop.clone()));
                    running.push((upstream, own_stop.drop_guard()));
                }
            }
            while tasks.try_join_next().is_some() {}
            if stop.run_until_cancelled(current.changed()).await.is_none() {
                break;
            }
        }
        tasks.join_all().await;
    }

    async fn write_log(&self, stop: &CancellationToken) {
        let Some(mut lines) = lock(&self.log_lines).take() else { return };
        let mut batch = Vec::new();
        loop {
            match stop.run_until_cancelled(lines.recv_many(&mut batch, LOG_BACKLOG)).await {
                Some(_) => drop(stop.run_until_cancelled(tokio::time::sleep(LOG_PAUSE)).await),
                None => lines.close(),
            }
            batch.extend(std::iter::from_fn(|| lines.try_recv().ok()).take(LOG_BACKLOG));
            if batch.is_empty() {
                return;
            }
            let (folder, text) = (self.folder.clone(), std::mem::take(&mut batch).concat());
            let _ = tokio::task::spawn_blocking(move || crate::log::append(&folder, &text)).await;
        }
    }
}

/// One for each server, taken from `earlier` if nothing about it has changed.
fn upstreams(
    settings: &Settings,
    earlier: &[Arc<Upstream>],
    folder: &Path,
    changes: &Changes,
) -> Result<Vec<Arc<Upstream>>, ConfigError> {
    let servers = settings.servers()?;
    if servers.iter().any(|server| ancestors().contains(&identity(server))) {
        tracing::warn!("guard.servers names this proxy itself, so this copy of it serves nothing");
        return Ok(Vec::new());
    }
    let upstream = |server: &Server| {
        let (name, identity, target) = (server.name.clone(), identity(server), target(server, settings));
        let is_same = |known: &&Arc<Upstream>| {
            known.name == name && known.identity == identity && known.target == target
        };
        earlier.iter().find(is_same).cloned().unwrap_or_else(|| {
            Arc::new(Upstream::new(name, identity, target, Pins::new(folder, &server.name), changes.clone()))
        })
    };
    Ok(servers.iter().map(upstream).collect())
}

fn identity(server: &Server) -> String {
    digest_of(server.definition.clone())
}

fn ancestors() -> String {
    std::env::var(ANCESTORS_VARIABLE).unwrap_or_default()
}

/// Starts the server for as long as it takes to list its tools.
#[cfg(feature = "cli")]
pub(crate) async fn list_tools(server: &Server, settings: &Settings) -> Result<Vec<Value>, String> {
    let target = target(server, settings)?;
    let listing = async {
        let client = Client::connect(&server.name, &target, drop).await?;
        let tools = client.list(List::Tools).await;
        client.close().await;
        tools
    };
    let tools = tokio::time::timeout(upstream::CONNECT_TIMEOUT, listing)
        .await
        .map_err(|_| "it did not start in time")?;
    let hint = if matches!(target, Target::Program { .. }) {
        ". With MCPD_LOG=info, what it prints is shown"
    } else {
        ""
    };
    tools.map_err(|error| format!("{error}{hint}"))
}

fn target(server: &Server, settings: &Settings) -> Result<Target, String> {
    let mut target = server.target(settings)?;
    if let Target::Program { env, .. } = &mut target {
        env.push((ANCESTORS_VARIABLE.into(), format!("{} {}", ancestors(), identity(server)).into()));
    }
    Ok(target)
}

fn unavailable(server: &str, cause: &str) -> ToolError {
    ToolError::new(
        "upstream_unavailable",
        format!("The call did not run: the server {server} is not available, as {cause}."),
    )
}

impl Shared {
    /// The server that `SERVER__NAME` is of, and the rest of the name.
    fn owner<'a>(&self, name: &'a str) -> Option<(&Arc<Upstream>, &'a str)> {
        let (server, own_name) = name.split_once(SEPARATOR)?;
        Some((self.upstreams.iter().find(|upstream| upstream.name == server)?, own_name))
    }

    /// The first server that lists the resource, or else that with the closest template for it.
    async fn owner_of_resource(&self, uri: &str) -> Option<&Arc<Upstream>> {
        let find = || {
            let lists_it = |upstream: &&Arc<Upstream>| {
                upstream.last(List::Resources).iter().any(|resource| resource["uri"] == uri)
            };
            let closeness = |upstream: &Upstream| {
                let templates = upstream.last(List::ResourceTemplates);
                let prefixes = templates
                    .iter()
                    .filter_map(|template| template["uriTemplate"].as_str()?.split('{').next());
                prefixes.filter(|prefix| uri.starts_with(prefix)).map(str::len).max()
            };
            let by_template =
                self.upstreams.iter().rev().filter_map(|upstream| Some((closeness(upstream)?, upstream)));
            self.upstreams
                .iter()
                .find(lists_it)
                .or_else(|| Some(by_template.max_by_key(|(closeness, _)| *closeness)?.1))
        };
        if let Some(owner) = find() {
            return Some(owner);
        }
        let lists = self
            .upstreams
            .iter()
            .flat_map(|upstream| [upstream.list(List::Resources), upstream.list(List::ResourceTemplates)]);
        join_all(lists).await;
        find()
    }

    async fn request(
        &self,
        client: &Client,
        method: &str,
        params: Params,
        call: &Call,
    ) -> Result<Reply, ClientError> {
        let seconds = self.settings.call_timeout_seconds;
        let reply = tokio::time::timeout(
            Duration::from_secs(seconds.into()),
            client.request(method, params, Some(call)),
        )
        .await;
        reply.unwrap_or_else(|_| Err(ClientError::Failed(format!("it did not reply within {seconds} s"))))
    }

    /// Sends on a request that changes nothing, and so can be sent again after a restart.
    async fn read(
        &self,
        upstream: &Upstream,
        method: &str,
        params: Params,
        call: &Call,
    ) -> Result<Reply, RpcError> {
        let failed = |cause: String| {
            RpcError::internal(format!("The server {} gave no result: {cause}.", upstream.name))
        };
        let client = upstream.client().await.map_err(failed)?;
        let mut outcome = self.request(&client, method, params.clone(), call).await;
        if let Err(ClientError::NotSent(_) | ClientError::Lost(_)) = outcome {
            let _ = tokio::time::timeout(CLOSING_WAIT, client.closed()).await;
            outcome = self.request(&*upstream.client().await.map_err(failed)?, method, params, call).await;
        }
        outcome.map_err(|error| match error {
            ClientError::Refused(error) => error,
            cause => failed(cause.to_string()),
        })
    }

    fn offering(&self, capability: &str) -> impl Iterator<Item = &Arc<Upstream>> {
        self.upstreams
            .iter()
            .filter(move |upstream| upstream.running().is_some_and(|client| client.offers(capability)))
    }
}

#[async_trait]
impl Source for Proxy {
    async fn list(&self, list: List, _: &Caller) -> Vec<Value> {
        let shared = self.shared();
        let listed = join_all(shared.upstreams.iter().map(|upstream| upstream.list(list))).await;
        let mut entries = Vec::new();
        for (upstream, own) in shared.upstreams.iter().zip(listed) {
            for mut entry in own.iter().cloned() {
                if matches!(list, List::Tools | List::Prompts) {
                    let name =
                        format!("{}{SEPARATOR}{}", upstream.name, entry["name"].as_str().unwrap_or_default());
                    if list == List::Tools && shared.rules.always_denies(&ToolName::new(&name)) {
                        continue;
                    }
                    entry["name"] = name.into();
                }
                entries.push(entry);
            }
        }
        entries
    }

    async fn call_tool(&self, params: &Params, call: &Call) -> Answer {
        let shared = self.shared();
        shared.call(params, call).await
    }

    async fn read_resource(&self, params: &Params, call: &Call) -> Answer {
        let shared = self.shared();
        let read = |upstream| shared.read(upstream, "resources/read", params.clone(), call);
        if let Some(upstream) = shared.owner_of_resource(params.get("uri")?.as_str()?).await {
            return Some(read(upstream).await);
        }
        // A tool's result may link to a resource that no list has.
        let mut attempts: FuturesUnordered<_> =
            shared.offering("/resources").map(|upstream| read(upstream)).collect();
        let mut answer = None;
        while !matches!(answer, Some(Ok(_)))
            && let Ok(Some(next)) = tokio::time::timeout(SEARCH_TIMEOUT, attempts.next()).await
        {
            answer = Some(next);
        }
        answer
    }

    async fn get_prompt(&self, params: &Params, call: &Call) -> Answer {
        let shared = self.shared();
        let (upstream, own_name) = shared.owner(params.get("name")?.as_str()?)?;
        let mut params = params.clone();
        params.insert("name".into(), own_name.into());
        Some(shared.read(upstream, "prompts/get", params, call).await)
    }

    async fn complete(&self, params: &Params, call: &Call) -> Answer {
        let shared = self.shared();
        let (reference, mut params) = (params.get("ref")?, params.clone());
        let upstream = match reference["uri"].as_str() {
            Some(uri) => shared.owner_of_resource(uri).await?,
            None => {
                let (upstream, own_name) = shared.owner(reference["name"].as_str()?)?;
                params["ref"]["name"] = own_name.into();
                upstream
            }
        };
        upstream.client().await.ok().filter(|client| client.offers("/completions"))?;
        Some(shared.read(upstream, "completion/complete", params, call).await)
    }

    async fn watch_resource(&self, uri: &str) {
        let shared = self.shared();
        match shared.owner_of_resource(uri).await {
            Some(upstream) => upstream.watch(uri),
            None => shared.offering("/resources/subscribe").for_each(|upstream| upstream.watch(uri)),
        }
    }

    fn changes(&self) -> Option<&Changes> {
        Some(&self.changes)
    }
}
