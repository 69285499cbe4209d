//! What the driver inside a job writes to the spool.

use std::collections::VecDeque;
use std::io;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;

use super::spool::{self, Spool};
use crate::base::files::is_disk_full;
use crate::base::ids::LaunchId;
use crate::launch::batch::{Event, Sink};
use crate::launch::job::Job;
use crate::launch::signal::{Signal, Signals, signalled};

const FULL_DISK_PAUSE: Duration = Duration::from_secs(1);

/// What the results that are written so far come to.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub written: usize,
    pub longest_wall: f64,
    pub has_cluster_failed: bool,
}

#[derive(Default)]
struct Ledger {
    progress: Progress,
    /// The points of the launch under way that have no result yet, in their order.
    awaited: VecDeque<LaunchId>,
    /// Why a result that came through the [`Sink`] could not be written.
    error: Option<io::Error>,
}

/// Numbers the driver's events, and writes each to a file of its own.
pub struct Results<'a> {
    spool: &'a Spool,
    signals: &'a Signals,
    ledger: Mutex<Ledger>,
}

impl<'a> Results<'a> {
    pub fn new(spool: &'a Spool, signals: &'a Signals) -> Self {
        Self {
            spool,
            signals,
            ledger: Mutex::default(),
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("nothing panics under this lock")
    }

    pub fn progress(&self) -> Progress {
        self.ledger().progress
    }

    /// Tells the service that the launch of these jobs starts.
    pub async fn begin(&self, jobs: &[Job]) -> io::Result<()> {
        self.ledger().awaited = jobs.iter().map(|job| job.order.launch).collect();
        self.write_started().await
    }

    /// Names the first point without a result, which spends a retry if the job ends early.
    async fn write_started(&self) -> io::Result<()> {
        let under_way = self.ledger().awaited.front().copied();
        match under_way {
            Some(launch) => {
                write_when_room(self.spool, spool::STARTED, &launch, self.signals).await
            }
            None => Ok(()),
        }
    }

    pub async fn write(&self, event: &Event) -> io::Result<()> {
        let name = spool::result(self.progress().written);
        write_when_room(self.spool, &name, event, self.signals).await?;
        let mut ledger = self.ledger();
        ledger.awaited.pop_front();
        let progress = &mut ledger.progress;
        progress.written += 1;
        match event {
            Event::Finished { outcome, .. } => {
                progress.longest_wall = progress.longest_wall.max(outcome.wall);
            }
            _ => progress.has_cluster_failed = true,
        }
        Ok(())
    }

    /// Fails if a result that came through the [`Sink`] could not be written.
    pub fn check(&self) -> io::Result<()> {
        self.ledger().error.take().map_or(Ok(()), Err)
    }
}

impl Sink for Results<'_> {
    fn accept(&self, event: Event) -> BoxFuture<'_, bool> {
        self.accept_all(vec![event])
    }

    fn accept_all(&self, events: Vec<Event>) -> BoxFuture<'_, bool> {
        let write_all = async move {
            for event in &events {
                self.write(event).await?;
            }
            self.write_started().await
        };
        let note_error = |error| self.ledger().error = Some(error);
        write_all
            .map(move |written| written.map_err(note_error).is_ok())
            .boxed()
    }
}

/// Writes a file of the spool. On a full disk, it waits for as long as the allocation lasts.
pub async fn write_when_room(
    spool: &Spool,
    name: &str,
    value: &impl Serialize,
    signals: &Signals,
) -> io::Result<()> {
    loop {
        let error = match spool.write(name, value) {
            Err(error) if is_disk_full(&error) => error,
            written => return written,
        };
        let cancel = signalled(signals, Signal::Cancel);
        if tokio::time::timeout(FULL_DISK_PAUSE, cancel).await.is_ok() {
            return Err(error);
        }
    }
}
