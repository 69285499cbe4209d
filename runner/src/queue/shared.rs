//! What the requests and the dispatcher of one process share.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::{Notify, broadcast, watch};
use tokio_util::sync::CancellationToken;

use super::store::QueueStore;
use super::turns::Wait;
use crate::base::changed::Changed;
use crate::base::ids::ExperimentId;
use crate::database::Database;
use crate::database::folder::Folder;
use crate::experiment::settings_file::SettingsFile;
use crate::launch::Launchers;
use crate::report::Reports;

/// How long an answer is held back for the dispatcher to see the latest change to the queue.
const PATIENCE_WITH_DISPATCHER: Duration = Duration::from_millis(500);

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
    /// The experiments for which a program is being built.
    building: Mutex<HashSet<ExperimentId>>,
    /// Held while a backfill is queued, so that two requests do not both queue a commit.
    pub(super) backfilling: tokio::sync::Mutex<()>,
    changes: broadcast::Sender<Changed>,
    /// The same, without the progress of batches.
    major_changes: broadcast::Sender<Changed>,
    pub(super) wake_dispatcher: Notify,
    /// The experiments that requests have changed since the dispatcher last looked.
    requeued: Mutex<HashSet<ExperimentId>>,
    /// Counts the changes that requests have made to the queue.
    revision: AtomicU64,
    latest_pass: watch::Sender<Pass>,
}

/// What the dispatcher made of the queue.
#[derive(Default)]
struct Pass {
    /// The revision of the queue that it saw.
    revision: u64,
    waits: HashMap<ExperimentId, Wait>,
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
            building: Mutex::default(),
            backfilling: tokio::sync::Mutex::default(),
            changes: broadcast::Sender::new(256),
            major_changes: broadcast::Sender::new(256),
            wake_dispatcher: Notify::new(),
            requeued: Mutex::default(),
            revision: AtomicU64::new(1),
            latest_pass: watch::Sender::default(),
        }
    }

    pub fn changes(&self) -> broadcast::Receiver<Changed> {
        self.changes.subscribe()
    }

    /// As [`Self::changes`], for a listener that need not wake up between any two launches.
    pub fn major_changes(&self) -> broadcast::Receiver<Changed> {
        self.major_changes.subscribe()
    }

    /// Tells whoever listens, if anyone does.
    pub fn announce(&self, changed: Changed) {
        _ = self.changes.send(changed);
        _ = self.major_changes.send(changed);
    }

    /// Tells that a batch has got further, which never ends its experiment.
    pub(super) fn announce_progress(&self, id: ExperimentId) {
        _ = self.changes.send(Changed::Experiment(id));
    }

    /// Has the dispatcher look at an experiment whose place in the queue has changed.
    ///
    /// Every such change must be followed by this, since the dispatcher reads no others again.
    pub fn requeued(&self, id: ExperimentId) {
        self.requeued_ids().insert(id);
        self.revision.fetch_add(1, Ordering::SeqCst);
        self.wake_dispatcher.notify_one();
        self.announce(Changed::Experiment(id));
    }

    pub(super) fn take_requeued(&self) -> HashSet<ExperimentId> {
        std::mem::take(&mut self.requeued_ids())
    }

    fn requeued_ids(&self) -> MutexGuard<'_, HashSet<ExperimentId>> {
        self.requeued
            .lock()
            .expect("nothing panics under this lock")
    }

    /// Has this process dispatch an experiment, whatever its role.
    pub fn adopt(&self, id: ExperimentId) {
        if self.role != Role::Serve {
            self.adopted().insert(id);
        }
        self.requeued(id);
    }

    /// Adopts an experiment if this process is there to run what it is asked for.
    pub fn run_if_asked(&self, id: ExperimentId) {
        if self.role == Role::Run {
            self.adopt(id);
        }
    }

    pub fn dispatches(&self, id: ExperimentId) -> bool {
        self.role == Role::Serve || self.adopted().contains(&id)
    }

    fn adopted(&self) -> MutexGuard<'_, HashSet<ExperimentId>> {
        self.adopted.lock().expect("nothing panics under this lock")
    }

    pub(super) fn building(&self) -> MutexGuard<'_, HashSet<ExperimentId>> {
        self.building
            .lock()
            .expect("nothing panics under this lock")
    }

    pub(super) fn revision(&self) -> u64 {
        self.revision.load(Ordering::SeqCst)
    }

    /// Records why experiments wait, and announces those whose reason has changed.
    pub(super) fn publish_waits(&self, revision: u64, waits: HashMap<ExperimentId, Wait>) {
        let previous = self.latest_pass.send_replace(Pass { revision, waits });
        let latest = self.latest_pass.borrow();
        let mut earlier_waits = previous.waits;
        for (&id, wait) in &latest.waits {
            if earlier_waits.remove(&id).as_ref() != Some(wait) {
                self.announce(Changed::Experiment(id));
            }
        }
        for id in earlier_waits.into_keys() {
            self.announce(Changed::Experiment(id));
        }
    }

    /// Why the dispatcher last passed over an experiment.
    pub(super) fn wait_of(&self, id: ExperimentId) -> Option<Wait> {
        self.latest_pass.borrow().waits.get(&id).cloned()
    }

    /// Whether the dispatcher has seen every change so far.
    pub(super) fn has_dispatcher_caught_up(&self) -> bool {
        self.latest_pass.borrow().revision >= self.revision()
    }

    /// Returns once the dispatcher has seen every change so far, or after a short while.
    pub(super) async fn let_dispatcher_catch_up(&self) {
        let revision = self.revision();
        let mut passes = self.latest_pass.subscribe();
        let caught_up = passes.wait_for(|pass| pass.revision >= revision);
        _ = tokio::time::timeout(PATIENCE_WITH_DISPATCHER, caught_up).await;
    }
}
