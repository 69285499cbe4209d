//! What ranksweep does, whoever asks: the command line and the dashboard both come here over HTTP.

mod batch;
mod conclude;
mod confirm;
mod control;
mod dispatch;
mod doctor;
mod history;
mod notify;
mod report;
mod schedule;
mod settings;
mod submit;
mod track;
mod transfer;

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use control::Until;
use serde::Serialize;
pub use settings::SettingsFile;
use tokio::sync::{Notify, broadcast};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::adapters::folder::Folder;
use crate::adapters::launcher::Launchers;
use crate::adapters::store::Store;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;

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

/// Tells listeners what to fetch again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "topic", content = "id", rename_all = "snake_case")]
pub enum Changed {
    Experiment(ExperimentId),
    /// Series, alerts, machines or notes.
    Tracking,
    Schedules,
}

pub struct Service {
    pub store: Store,
    pub folder: Folder,
    pub settings: SettingsFile,
    pub stopping: CancellationToken,
    launchers: Launchers,
    role: Role,
    /// The experiments that it dispatches, unless it serves.
    adopted: Mutex<HashSet<ExperimentId>>,
    changes: broadcast::Sender<Changed>,
    wake_dispatcher: Notify,
    wake_scheduler: Notify,
    wake_notifier: Notify,
    /// Held while schedules are read and written back.
    scheduling: tokio::sync::Mutex<()>,
    tasks: TaskTracker,
}

impl Service {
    /// Opens the store, and starts the background work that goes with the role.
    pub async fn start(folder: Folder, config: Option<&Path>, role: Role) -> Result<Arc<Self>> {
        let settings = SettingsFile::open(config, &folder.path)?;
        let service = Arc::new(Self {
            store: Store::open(&folder.path, folder.on_network).await?,
            launchers: Launchers::new(&folder.path),
            folder,
            settings,
            stopping: CancellationToken::new(),
            role,
            adopted: Mutex::default(),
            changes: broadcast::channel(256).0,
            wake_dispatcher: Notify::new(),
            wake_scheduler: Notify::new(),
            wake_notifier: Notify::new(),
            scheduling: Default::default(),
            tasks: TaskTracker::new(),
        });
        service.tasks.spawn(dispatch::run(service.clone()));
        if role != Role::Visit {
            service.tasks.spawn(notify::run(service.clone()));
        }
        if role == Role::Serve {
            service.tasks.spawn(schedule::run(service.clone()));
        }
        Ok(service)
    }

    /// Ends what would die with this process, so that all can be resumed.
    pub async fn stop(&self) {
        self.folder.withdraw();
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        // A stalled download may hold a reader. All is committed, so there is no need to wait for it.
        _ = tokio::time::timeout(Duration::from_secs(2), self.store.close()).await;
    }

    pub fn changes(&self) -> broadcast::Receiver<Changed> {
        self.changes.subscribe()
    }

    pub fn announce(&self, changed: Changed) {
        _ = self.changes.send(changed);
    }

    /// Has the dispatcher look at an experiment whose place in the queue has changed.
    fn requeued(&self, id: ExperimentId) {
        self.wake_dispatcher.notify_one();
        self.announce(Changed::Experiment(id));
    }

    fn adopt(&self, id: ExperimentId) {
        if self.role != Role::Serve {
            self.adopted
                .lock()
                .expect("nothing panics under this lock")
                .insert(id);
        }
        self.requeued(id);
    }

    fn dispatches(&self, id: ExperimentId) -> bool {
        self.role == Role::Serve
            || self
                .adopted
                .lock()
                .expect("nothing panics under this lock")
                .contains(&id)
    }

    /// Sleeps until it is woken or `due`. `false` once the service is stopping.
    async fn rest(&self, wake: &Notify, due: Option<Moment>) -> bool {
        // Timers do not follow the wall clock through a suspend or a correction.
        const LONGEST: f64 = 60.0;
        let seconds = due.map(|due| due.seconds_since(Moment::now()).clamp(0.0, LONGEST));
        tokio::select! {
            () = self.stopping.cancelled() => {}
            () = wake.notified() => {}
            () = tokio::time::sleep(Duration::from_secs_f64(seconds.unwrap_or_default())), if seconds.is_some() => {}
        }
        !self.stopping.is_cancelled()
    }
}

/// When to try again after background work has failed.
fn after_failure(what: &str, error: &crate::base::error::Error) -> Option<Moment> {
    tracing::warn!("{what}: {error}");
    Some(Moment::now().plus(2.0))
}

/// Runs a long computation without holding up requests.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work)
        .await
        .map_err(anyhow::Error::new)?)
}
