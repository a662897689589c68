//! All that follows from the settings. A run keeps the setup that it began with.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Approver, Settings, SetupError};

pub struct Setup {
    pub settings: Arc<Settings>,
    pub approver: Option<Arc<dyn Approver>>,
    pub slots: Arc<Slots>,
}

pub struct Slots {
    /// `max_concurrency` and `max_queue_size`.
    sizes: (u32, u32),
    /// One for each run that executes or queues.
    pub queue: Arc<Semaphore>,
    /// One for each run whose approver is being asked, so that a slow one takes no other run's place.
    pub asking: Arc<Semaphore>,
    /// One for each run that executes; granted in order of asking.
    pub running: Semaphore,
}

impl Setup {
    /// What has not changed since `earlier` is shared with it.
    pub fn new(settings: Settings, approver: Option<Arc<dyn Approver>>, earlier: Option<&Self>) -> Self {
        let runtime = &settings.document.runtime;
        let sizes = (runtime.max_concurrency, runtime.max_queue_size);
        let slots = earlier.map(|earlier| earlier.slots.clone()).filter(|slots| slots.sizes == sizes);
        Self { slots: slots.unwrap_or_else(|| Slots::new(sizes).into()), approver, settings: settings.into() }
    }

    pub fn take_slot(&self) -> Result<OwnedSemaphorePermit, SetupError> {
        self.slots.queue.clone().try_acquire_owned().map_err(|_| SetupError::Overloaded)
    }
}

impl Slots {
    fn new(sizes @ (running, queued): (u32, u32)) -> Self {
        let permits = |count: u32| Semaphore::new((count as usize).min(Semaphore::MAX_PERMITS));
        let admitted = running.saturating_add(queued);
        Self {
            sizes,
            queue: permits(admitted).into(),
            asking: permits(admitted).into(),
            running: permits(running),
        }
    }

    pub fn admitted(&self) -> usize {
        self.sizes.0.saturating_add(self.sizes.1) as usize
    }
}
