//! What the requests and the dispatcher of one process share.

use std::collections::HashSet;
use std::sync::Mutex;

use tokio::sync::{Notify, broadcast};
use tokio_util::sync::CancellationToken;

use super::store::QueueStore;
use crate::base::changed::Changed;
use crate::base::ids::ExperimentId;
use crate::database::Database;
use crate::database::folder::Folder;
use crate::experiment::settings_file::SettingsFile;
use crate::launch::Launchers;
use crate::report::Reports;

/// Why a process owns a data folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It works through the whole queue, the schedules and the outbox.
    Serve,
    /// It runs only the experiments that it is asked for.
    Run,
    /// It starts nothing.
    Visit,
}

pub struct Queue {
    pub store: QueueStore,
    pub reports: Reports,
    pub folder: Folder,
    pub settings: SettingsFile,
    pub launchers: Launchers,
    pub role: Role,
    pub stopping: CancellationToken,
    /// The experiments that it dispatches, unless it serves.
    adopted: Mutex<HashSet<ExperimentId>>,
    changes: broadcast::Sender<Changed>,
    pub(super) wake_dispatcher: Notify,
}

impl Queue {
    pub fn new(database: Database, folder: Folder, settings: SettingsFile, role: Role) -> Self {
        Self {
            store: QueueStore::new(database.clone()),
            reports: Reports::new(database),
            launchers: Launchers::new(&folder.path),
            folder,
            settings,
            role,
            stopping: CancellationToken::new(),
            adopted: Mutex::default(),
            changes: broadcast::channel(256).0,
            wake_dispatcher: Notify::new(),
        }
    }

    pub fn changes(&self) -> broadcast::Receiver<Changed> {
        self.changes.subscribe()
    }

    pub fn announce(&self, changed: Changed) {
        _ = self.changes.send(changed);
    }

    /// Has the dispatcher look at an experiment whose place in the queue has changed.
    pub fn requeued(&self, id: ExperimentId) {
        self.wake_dispatcher.notify_one();
        self.announce(Changed::Experiment(id));
    }

    pub fn adopt(&self, id: ExperimentId) {
        if self.role != Role::Serve {
            self.adopted
                .lock()
                .expect("nothing panics under this lock")
                .insert(id);
        }
        self.requeued(id);
    }

    pub fn dispatches(&self, id: ExperimentId) -> bool {
        self.role == Role::Serve
            || self
                .adopted
                .lock()
                .expect("nothing panics under this lock")
                .contains(&id)
    }
}
