//! State that tests can wait on, and a loopback server for fakes.

use std::sync::Arc;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::PATIENCE;

pub struct Watched<T>(Arc<watch::Sender<T>>);

impl<T> Clone for Watched<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Default> Default for Watched<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Watched<T> {
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let mut result = None;
        self.0.send_modify(|state| result = Some(change(state)));
        result.unwrap()
    }

    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        look(&self.0.borrow())
    }

    /// Waits until `look` finds something, however long that takes.
    pub async fn when<R>(&self, mut look: impl FnMut(&T) -> Option<R>) -> R {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(found) = look(&changes.borrow_and_update()) {
                return found;
            }
            changes.changed().await.unwrap();
        }
    }

    /// The same, but the test fails if nothing is found in time.
    pub async fn until<R>(&self, what: &str, look: impl FnMut(&T) -> Option<R>) -> R
    where
        T: std::fmt::Debug,
    {
        let found = tokio::time::timeout(PATIENCE, self.when(look)).await;
        found.unwrap_or_else(|_| {
            panic!("gave up waiting for {what}: {:.6000}", format!("{:?}", self.0.borrow()))
        })
    }
}

/// A router served on a free loopback port until this is dropped.
pub struct Served {
    pub url: String,
    _task: AbortOnDropHandle<()>,
}

impl Served {
    pub async fn start(router: Router) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        Self {
            url,
            _task: AbortOnDropHandle::new(tokio::spawn(async {
                axum::serve(listener, router).await.unwrap()
            })),
        }
    }
}
