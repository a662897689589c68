//! What all handles and transactions of one open database have in common.

use std::any::Any;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use mcp_core::lock;

use crate::{Location, Schema, Subscriptions};

pub(crate) struct Shared {
    pub schema: &'static Schema,
    pub location: Location,
    pub subscriptions: Subscriptions,
    pub failed_commits: AtomicU64,
    companions: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Shared {
    pub fn new(location: Location, schema: &'static Schema) -> Arc<Self> {
        let (subscriptions, failed_commits, companions) = Default::default();
        Arc::new(Self { schema, location, subscriptions, failed_commits, companions })
    }

    pub fn companion<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut companions = lock(&self.companions);
        companions.iter().find_map(|known| known.clone().downcast().ok()).unwrap_or_else(|| {
            let new = Arc::<T>::default();
            companions.push(new.clone());
            new
        })
    }
}
