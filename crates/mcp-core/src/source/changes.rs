//! Telling clients that a list or a resource has changed.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::{Caller, RpcError, Server, lock, rpc};

const BACKLOG: usize = 256;
const MAX_WATCHED: usize = 256;
const MAX_URI_BYTES: usize = 2048;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    Tools,
    Prompts,
    /// The list of resources, or that of their templates.
    Resources,
    /// The content of the resource with this URI.
    Resource(String),
}

impl Change {
    /// Each change of a list, with its notification and its key in the filter of `subscriptions/listen`.
    pub(crate) const OF_LISTS: [(Self, &str, &str); 3] = [
        (Self::Tools, "notifications/tools/list_changed", "toolsListChanged"),
        (Self::Prompts, "notifications/prompts/list_changed", "promptsListChanged"),
        (Self::Resources, "notifications/resources/list_changed", "resourcesListChanged"),
    ];
    pub(crate) const RESOURCE_UPDATED: &str = "notifications/resources/updated";

    fn method(&self) -> &'static str {
        let of_list = Self::OF_LISTS.into_iter().find(|(change, ..)| change == self);
        of_list.map_or(Self::RESOURCE_UPDATED, |(_, method, _)| method)
    }
}

/// Where a [`Source`](crate::Source) announces changes. Clones reach the same clients.
#[derive(Clone)]
pub struct Changes(broadcast::Sender<Change>);

impl Default for Changes {
    fn default() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }
}

impl Changes {
    /// Never blocks. A client that falls behind is told that every list has changed.
    pub fn announce(&self, change: Change) {
        let _ = self.0.send(change);
    }

    fn stream(&self) -> BoxStream<'static, Change> {
        let batches = stream::unfold(self.0.subscribe(), async |mut receiver| {
            let changes = match receiver.recv().await {
                Ok(change) => vec![change],
                Err(broadcast::error::RecvError::Lagged(_)) => {
                    Change::OF_LISTS.map(|(change, ..)| change).into()
                }
                Err(broadcast::error::RecvError::Closed) => return None,
            };
            Some((stream::iter(changes), receiver))
        });
        batches.flatten().boxed()
    }
}

/// The URIs of the resources that one client has subscribed to. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Interests(Arc<Mutex<HashSet<String>>>);

impl Interests {
    pub fn add(&self, uri: &str) -> Result<(), RpcError> {
        let mut uris = lock(&self.0);
        if uri.len() > MAX_URI_BYTES || (uris.len() >= MAX_WATCHED && !uris.contains(uri)) {
            return Err(RpcError::invalid_params(format!(
                "A client may subscribe to {MAX_WATCHED} resources, with URIs of up to {MAX_URI_BYTES} bytes."
            )));
        }
        uris.insert(uri.into());
        Ok(())
    }

    pub fn remove(&self, uri: &str) {
        lock(&self.0).remove(uri);
    }
}

/// The notifications for one client, from the moment that this is made.
pub(crate) struct Listener {
    changes: stream::SelectAll<BoxStream<'static, Change>>,
    pub lists: Vec<Change>,
    resources: Interests,
    /// Added to each notification, in the stateless era.
    pub meta: Option<Value>,
}

impl Listener {
    /// `None` if nothing that the caller reaches can change.
    pub fn new(server: &Server, caller: &Caller, resources: Interests) -> Option<Self> {
        let changes = stream::select_all(server.changes(caller).map(Changes::stream));
        let lists = Change::OF_LISTS.map(|(change, ..)| change).into();
        (!changes.is_empty()).then_some(Self { changes, lists, resources, meta: None })
    }

    /// Cancel-safe.
    pub async fn next(&mut self) -> Option<String> {
        loop {
            let change = self.changes.next().await?;
            let mut params = match &change {
                Change::Resource(uri) if lock(&self.resources.0).contains(uri) => json!({"uri": uri}),
                list if self.lists.contains(list) => json!({}),
                _ => continue,
            };
            if let Some(meta) = &self.meta {
                params["_meta"] = meta.clone();
            }
            return Some(rpc::notification(change.method(), params));
        }
    }
}
