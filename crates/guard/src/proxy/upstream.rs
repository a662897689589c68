//! One server behind the proxy: kept running, with its lists kept fresh.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use indexmap::IndexSet;
use mcp_core::client::{Client, ClientError, Target};
use mcp_core::{CancellationToken, Change, Changes, List, lock};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::pins::{Distrust, Pins};

/// A first start may download the program.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
/// Lists wait this long for servers to start. Codex gives up on a server after 10 s.
const START_WAIT: Duration = Duration::from_secs(8);
/// A list that takes longer to renew is served as it last was.
const RENEWAL_WAIT: Duration = Duration::from_secs(1);
const LIST_TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A waiting call cuts a pause short, but not to less than this.
const PAUSE_DESPITE_CALLS: Duration = Duration::from_secs(1);
/// A server that has run for this long starts its back-off anew.
const STEADY: Duration = Duration::from_secs(30);
const RELISTEN_PAUSE: Duration = Duration::from_secs(5);
const MAX_WATCHED: usize = 1024;

pub type Entries = Arc<Vec<Value>>;

pub struct Upstream {
    pub name: String,
    /// Differs if the server's entry does.
    pub identity: String,
    pub pins: Arc<Pins>,
    pub target: Result<Target, String>,
    state: watch::Sender<State>,
    lists: [Listing; 4],
    /// The resources that any client has subscribed to.
    watched: watch::Sender<IndexSet<String>>,
    wanted: Notify,
    changes: Changes,
    start_deadline: Instant,
}

#[derive(Clone)]
enum State {
    Starting,
    Up(Arc<Client>),
    /// Why the last attempt to start it failed.
    Down(String),
}

#[derive(Default)]
struct Listing {
    entries: Mutex<Entries>,
    /// How many changes have been announced, and how many of them `entries` has.
    announced: AtomicU64,
    fetched: AtomicU64,
    /// Wakes the task that renews it.
    due: Notify,
    /// Held during a renewal.
    renewing: tokio::sync::Mutex<()>,
    /// A client has been given it, and so is told when it changes.
    was_served: AtomicBool,
}

impl Listing {
    fn is_stale(&self) -> bool {
        self.fetched.load(Ordering::SeqCst) < self.announced.load(Ordering::SeqCst)
    }
}

impl Upstream {
    pub fn new(
        name: String,
        identity: String,
        target: Result<Target, String>,
        pins: Pins,
        changes: Changes,
    ) -> Self {
        Self {
            name,
            identity,
            pins: Arc::new(pins),
            target,
            state: watch::Sender::new(State::Starting),
            lists: Default::default(),
            watched: watch::Sender::default(),
            wanted: Notify::new(),
            changes,
            start_deadline: Instant::now() + START_WAIT,
        }
    }

    /// Starts the server, and again whenever it ends, until `stop` is cancelled.
    pub async fn run(self: Arc<Self>, stop: CancellationToken) {
        let mut pause = FIRST_PAUSE;
        while !stop.is_cancelled() {
            let started = Instant::now();
            let cause = self.serve(&stop).await;
            if stop.is_cancelled() {
                break;
            }
            if started.elapsed() > STEADY && matches!(*self.state.borrow(), State::Starting) {
                pause = FIRST_PAUSE;
            }
            tracing::warn!(server = self.name, "{cause}; starting it again in {pause:?}");
            let cut_short = async { tokio::join!(sleep(PAUSE_DESPITE_CALLS), self.wanted.notified()) };
            stop.run_until_cancelled(timeout(pause, cut_short)).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        self.state.send_replace(State::Down("the proxy is shutting down".into()));
    }

    /// One life of the server. Returns why it ended.
    async fn serve(self: &Arc<Self>, stop: &CancellationToken) -> String {
        let client = match stop.run_until_cancelled(timeout(CONNECT_TIMEOUT, self.connect())).await {
            Some(Ok(Ok(client))) => Arc::new(client),
            failed => {
                let cause = failed
                    .and_then(Result::ok)
                    .and_then(Result::err)
                    .unwrap_or_else(|| "it did not start in time".into());
                self.state.send_replace(State::Down(cause.clone()));
                return cause;
            }
        };
        self.state.send_replace(State::Up(client.clone()));
        let cause = tokio::select! {
            cause = client.closed() => cause,
            () = stop.cancelled() => String::new(),
            _ = join_all(List::ALL.map(|list| self.keep_fresh(&client, list))) => String::new(),
            () = self.listen(&client) => String::new(),
        };
        self.state.send_replace(State::Starting);
        client.close().await;
        cause
    }

    async fn connect(self: &Arc<Self>) -> Result<Client, String> {
        let this = Arc::downgrade(self);
        let on_change = move |change| this.upgrade().iter().for_each(|this| this.note(&change));
        let client = Client::connect(&self.name, self.target.as_ref()?, on_change)
            .await
            .map_err(|error| error.to_string())?;
        self.note_all();
        self.renew(&client, List::Tools)
            .await
            .map_err(|error| format!("it did not list its tools: {error}"))?;
        Ok(client)
    }

    fn note(&self, change: &Change) {
        if let Change::Resource(_) = change {
            self.changes.announce(change.clone());
        }
        List::ALL.into_iter().filter(|list| list.change() == *change).for_each(|list| self.mark_stale(list));
    }

    fn note_all(&self) {
        List::ALL.into_iter().for_each(|list| self.mark_stale(list));
    }

    fn mark_stale(&self, list: List) {
        self.listing(list).announced.fetch_add(1, Ordering::SeqCst);
        self.listing(list).due.notify_one();
    }

    fn listing(&self, list: List) -> &Listing {
        &self.lists[list as usize]
    }

    async fn keep_fresh(&self, client: &Client, list: List) {
        loop {
            self.listing(list).due.notified().await;
            if let Err(error) = self.renew(client, list).await {
                tracing::warn!(server = self.name, "{} failed: {error}", list.method());
            }
            // A server that announces changes without end must not keep us busy.
            sleep(FIRST_PAUSE).await;
        }
    }

    async fn listen(&self, client: &Client) {
        let mut watched = self.watched.subscribe();
        loop {
            let uris: Vec<_> = watched.borrow_and_update().iter().cloned().collect();
            tokio::select! {
                () = client.listen(&uris) => sleep(RELISTEN_PAUSE).await,
                _ = watched.changed() => {}
            }
            // A change may have been missed meanwhile.
            self.note_all();
        }
    }

    /// Fetches the list if a change has been announced. Only then does a call wait for a list.
    async fn renew(&self, client: &Client, list: List) -> Result<(), ClientError> {
        let is_stale = || self.listing(list).is_stale();
        if is_stale() { self.fetch(client, list, is_stale).await } else { Ok(()) }
    }

    /// Fetches take turns. `is_needed` is asked once it is this one's.
    async fn fetch(
        &self,
        client: &Client,
        list: List,
        is_needed: impl Fn() -> bool,
    ) -> Result<(), ClientError> {
        let listing = self.listing(list);
        let fetching = async {
            let turn = listing.renewing.lock().await;
            let announced = listing.announced.load(Ordering::SeqCst);
            Ok(if is_needed() { Some((turn, announced, client.list(list).await?)) } else { None })
        };
        let late = ClientError::Failed("it did not reply in time".into());
        let Some((_turn, announced, entries)) = timeout(LIST_TIMEOUT, fetching).await.unwrap_or(Err(late))?
        else {
            return Ok(());
        };
        let entries = Arc::new(entries);
        if entries != self.last(list) {
            if list == List::Tools {
                self.pins.observe(entries.clone()).await;
            }
            *lock(&listing.entries) = entries;
            if listing.was_served.load(Ordering::SeqCst) {
                self.changes.announce(list.change());
            }
        }
        listing.fetched.store(announced, Ordering::SeqCst);
        Ok(())
    }

    /// Why the tool is not trusted, if it is not.
    pub async fn distrust(&self, tool: &str) -> Option<Distrust> {
        self.pins.distrust(tool)?;
        // The user may have trusted it since. A renewal that is under way has newer definitions than ours.
        if let Ok(_turn) = timeout(RENEWAL_WAIT, self.listing(List::Tools).renewing.lock()).await {
            self.pins.observe(self.last(List::Tools)).await;
        }
        self.pins.distrust(tool)
    }

    /// The list as it last was, which outlives the server so that a restart changes nothing for clients.
    pub fn last(&self, list: List) -> Entries {
        lock(&self.listing(list).entries).clone()
    }

    /// The list for a client, renewed if the server is quick about it.
    pub async fn list(self: &Arc<Self>, list: List) -> Entries {
        let mut state = self.state.subscribe();
        let _ =
            timeout_at(self.start_deadline, state.wait_for(|state| !matches!(state, State::Starting))).await;
        if let Some(client) = self.running() {
            let this = self.clone();
            // Not every server announces its changes.
            let renewal = async move { this.fetch(&client, list, || true).await };
            let _ = timeout(RENEWAL_WAIT, tokio::spawn(renewal)).await;
        }
        self.listing(list).was_served.store(true, Ordering::SeqCst);
        self.last(list)
    }

    pub fn running(&self) -> Option<Arc<Client>> {
        match &*self.state.borrow() {
            State::Up(client) if !client.is_closed() => Some(client.clone()),
            _ => None,
        }
    }

    /// The connection, after the next attempt to start the server if it is not running.
    pub async fn client(&self) -> Result<Arc<Client>, String> {
        let mut state = self.state.subscribe();
        let next_attempt = async {
            loop {
                if let Some(client) = self.running() {
                    return Ok(client);
                }
                self.wanted.notify_one();
                let _ = state.changed().await;
                if let State::Down(cause) = &*state.borrow_and_update() {
                    return Err(cause.clone());
                }
            }
        };
        timeout(LIST_TIMEOUT, next_attempt).await.unwrap_or_else(|_| Err("it is still starting".into()))
    }

    /// The connection, and the tool's present definition if there is such a tool.
    pub async fn tool(&self, name: &str) -> Result<(Arc<Client>, Option<(Entries, usize)>), String> {
        let client = self.client().await?;
        self.renew(&client, List::Tools)
            .await
            .map_err(|error| format!("it did not list its tools: {error}"))?;
        let tools = self.last(List::Tools);
        Ok((client, tools.iter().position(|tool| tool["name"] == name).map(|index| (tools, index))))
    }

    pub fn watch(&self, uri: &str) {
        self.watched.send_if_modified(|watched| {
            if watched.len() >= MAX_WATCHED && !watched.contains(uri) {
                watched.shift_remove_index(0);
            }
            watched.insert(uri.into())
        });
    }
}
