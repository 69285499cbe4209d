//! Starts and stops the service.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::TaskTracker;

use crate::base::error::Result;
use crate::database::Database;
use crate::database::folder::Folder;
use crate::experiment::settings_file::SettingsFile;
use crate::queue::{Queue, Role, dispatch};
use crate::tracking::{Tracking, alerts, schedules, webhooks};

/// What ranksweep does, whoever asks: the command line and the dashboard both come here over HTTP.
pub struct Service {
    pub database: Database,
    pub queue: Arc<Queue>,
    pub tracking: Arc<Tracking>,
    tasks: TaskTracker,
}

impl Service {
    /// Opens the database, and starts the background work that goes with the role.
    pub async fn start(folder: Folder, config: Option<&Path>, role: Role) -> Result<Arc<Self>> {
        let settings = SettingsFile::open(config, &folder.path)?;
        // Opening the database writes a little, and must succeed for a full disk to be cleared.
        let loan = folder.reserve.lend();
        let database = Database::open(&folder.path, folder.on_network).await?;
        drop(loan);
        let queue = Arc::new(Queue::new(database.clone(), folder, settings, role));
        let tracking = Arc::new(Tracking::new(database.clone(), queue.clone()));

        // A full disk must not keep the service from starting, since it is needed to free space.
        if let Err(error) = queue.reports.catch_up().await {
            tracing::warn!("earlier verdicts and ceilings are left to the next start: {error}");
        }

        if let Err(error) = tracking.finish_undoing_imports().await {
            tracing::warn!("a part of an interrupted import stays until the next start: {error}");
        }

        let tasks = TaskTracker::new();
        tasks.spawn(catch_up_and_dispatch(queue.clone(), tracking.clone()));
        if role != Role::Visit {
            tasks.spawn(webhooks::run(tracking.clone()));
        }
        if role == Role::Serve {
            tasks.spawn(schedules::run(tracking.clone()));
            tasks.spawn(alerts::run(tracking.clone()));
        }
        Ok(Arc::new(Self {
            database,
            queue,
            tracking,
            tasks,
        }))
    }

    /// Ends what would die with this process, so that all can be resumed.
    pub async fn stop(&self) {
        self.queue.folder.withdraw();
        self.queue.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        // A stalled download may hold a reader. All is committed, so there is no need to wait for it.
        _ = tokio::time::timeout(Duration::from_secs(2), self.database.close()).await;
        // Closing has freed the space of the write-ahead log, which a reserve that was used needs.
        _ = self.queue.folder.check_room();
    }
}

async fn catch_up_and_dispatch(queue: Arc<Queue>, tracking: Arc<Tracking>) {
    if queue.role == Role::Serve
        && let Err(error) = tracking.resume_alerts().await
    {
        tracing::warn!("alerts are left to their series' next runs: {error}");
    }
    dispatch::run(queue, tracking).await;
}
