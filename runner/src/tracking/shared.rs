//! What the requests and the background tasks of tracking share.

use std::sync::Arc;

use tokio::sync::{Mutex, Notify};

use super::store::TrackingStore;
use crate::database::Database;
use crate::queue::Queue;

pub struct Tracking {
    pub(super) store: TrackingStore,
    pub(super) queue: Arc<Queue>,
    pub(super) wake_scheduler: Notify,
    pub(super) wake_notifier: Notify,
    /// Held while schedules are read and written back.
    pub(super) scheduling: Mutex<()>,
    /// Held while an import is stored or undone, which takes many commits.
    pub(super) importing: Mutex<()>,
    /// Held while alerts are read and written back, so that none is raised or announced twice.
    pub(super) alerting: Mutex<Alerting>,
    /// Held while changes are worked out, so that two readers do not both do that work.
    pub(super) analysing: Mutex<()>,
}

/// What one review of the alerts leaves to the next.
#[derive(Default)]
pub(super) struct Alerting {
    /// Whether the re-runs in the queue may no longer be those that the alerts want.
    pub reruns_are_due: bool,
    /// Whether an alert waits for a trial or a bisection.
    pub is_investigating: bool,
}

impl Tracking {
    pub fn new(database: Database, queue: Arc<Queue>) -> Self {
        Self {
            store: TrackingStore::new(database),
            queue,
            wake_scheduler: Notify::new(),
            wake_notifier: Notify::new(),
            scheduling: Mutex::default(),
            importing: Mutex::default(),
            alerting: Mutex::default(),
            analysing: Mutex::default(),
        }
    }
}
