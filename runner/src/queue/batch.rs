//! One batch, from its claim to its close.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Queue;
use super::work::OpenBatch;
use crate::base::background::RETRY_SECONDS;
use crate::base::changed::Changed;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::random::random_hex;
use crate::base::units::figure;
use crate::experiment::settings::{Definitions, LauncherSettings};
use crate::launch::{Batch, Ending, Event, Signal, Signals, Sink};

/// Each launch of a scheduler's job carries its program's templates. This bounds them together.
const BATCH_BYTES: usize = 64 << 20;

/// Whether a task got its experiment anywhere. One that did not rests before its next attempt.
pub enum Headway {
    Made,
    None,
}

/// An experiment's turn on a machine.
pub struct Assignment {
    pub queue: Arc<Queue>,
    pub experiment: ExperimentId,
    pub uid: String,
    pub machine: String,
    pub definitions: Arc<Definitions>,
    /// A batch that was claimed earlier and never closed. It is picked up in place of a new one.
    pub left_open: Option<OpenBatch>,
    pub signals: Signals,
}

impl Assignment {
    pub async fn run(self) -> Result<Headway> {
        match &self.left_open {
            Some(open) => self.resume(open).await,
            None => self.claim_and_run().await,
        }
    }

    async fn resume(&self, open: &OpenBatch) -> Result<Headway> {
        let store = &self.queue.store;
        let batch = Batch {
            tag: open.tag.clone(),
            experiment: self.uid.clone(),
            orders: store.claimed(&open.tag).await?,
        };
        tracing::info!(experiment = %self.experiment, batch = open.tag, "picking up a batch");
        let launcher = self.queue.launchers.get(&self.definitions, &open.launcher);
        let recorder = Recorder::new(self, None);
        let ending = launcher
            .resume(&batch, &recorder, self.signals.clone())
            .await;
        if ending == Ending::Closed {
            store.close_batch(&batch.tag).await?;
        }
        Ok(Headway::Made)
    }

    /// Claims as many of the next launches as their launcher takes at once, and runs them.
    async fn claim_and_run(&self) -> Result<Headway> {
        let store = &self.queue.store;
        let mut queued = store.queued(self.experiment, &self.machine, 1).await?;
        let Some(first) = queued.first() else {
            return Ok(Headway::None);
        };
        let launcher_settings = &self.definitions.launchers[&first.point.setup.launcher];
        let launcher = self
            .queue
            .launchers
            .get(&self.definitions, launcher_settings);
        let takes_one = launcher.capacity() == 1;
        if !takes_one {
            let most = launcher.capacity().min(self.launches_that_fit());
            queued = store.queued(self.experiment, &self.machine, most).await?;
        }
        let batch = Batch {
            tag: random_hex::<8>(),
            experiment: self.uid.clone(),
            orders: launcher.select(queued),
        };
        let refusal = self.overspending(launcher_settings).await?;
        store
            .claim(self.experiment, &self.machine, launcher_settings, &batch)
            .await?;
        self.queue.announce(Changed::Experiment(self.experiment));

        let recorder = Recorder::new(self, takes_one.then_some(&batch.tag));
        let ending = match refusal {
            None => launcher.run(&batch, &recorder, self.signals.clone()).await,
            Some(reason) => {
                for order in &batch.orders {
                    recorder.accept(order.refused(&reason)).await;
                }
                Ending::Closed
            }
        };
        let has_result = recorder.has_result.into_inner();
        let is_closed = takes_one && has_result;
        if ending == Ending::Closed && !is_closed {
            store.close_batch(&batch.tag).await?;
        }
        let was_told_to_stop = *self.signals.borrow() != Signal::Go;
        if has_result || was_told_to_stop {
            Ok(Headway::Made)
        } else {
            Ok(Headway::None)
        }
    }

    fn launches_that_fit(&self) -> u32 {
        let programs = self.definitions.programs.values();
        let largest = programs.map(|program| program.frozen.bytes()).max();
        (BATCH_BYTES / largest.unwrap_or(0).clamp(1, BATCH_BYTES)) as u32
    }

    /// Why nothing more may start, if what was really used has reached the launcher's cap.
    ///
    /// The check at submission is not enough, since it rests on estimates.
    async fn overspending(&self, launcher: &LauncherSettings) -> Result<Option<String>> {
        let Some(cap) = launcher.max_node_hours else {
            return Ok(None);
        };
        let spent = self.queue.store.node_hours_spent(self.experiment).await?;
        Ok((spent >= cap).then(|| {
            format!(
                "it was not started: {} node-hours are spent, and the operator's cap is {cap}",
                figure(spent)
            )
        }))
    }
}

/// Stores what a launcher reports of a batch.
struct Recorder<'a> {
    queue: &'a Queue,
    experiment: ExperimentId,
    /// The tag of a batch that ends with its one result. Closing it then saves a wait for the disk.
    closes_with_result: Option<&'a str>,
    has_result: AtomicBool,
}

impl<'a> Recorder<'a> {
    fn new(assignment: &'a Assignment, closes_with_result: Option<&'a str>) -> Self {
        Self {
            queue: &assignment.queue,
            experiment: assignment.experiment,
            closes_with_result,
            has_result: AtomicBool::new(false),
        }
    }

    async fn store(&self, event: &Event) -> Result<()> {
        let store = &self.queue.store;
        let experiment = self.experiment;
        match event {
            Event::Waiting(reason) => store.set_waiting(experiment, reason.as_deref()).await?,
            Event::Interrupted {
                launch,
                attempt,
                reason,
            } => {
                store.interrupt(*launch, *attempt, reason).await?;
                tracing::info!(%experiment, %launch, attempt, ?reason, "a launch was interrupted");
            }
            Event::Finished {
                launch,
                attempt,
                outcome,
            } => {
                store
                    .finish(*launch, *attempt, outcome, self.closes_with_result)
                    .await?;
                self.has_result.store(true, Ordering::Relaxed);
                let seconds = outcome.wall;
                let failed = outcome.failure.is_some();
                tracing::info!(%experiment, %launch, attempt, seconds, failed, "a launch ended");
            }
        }
        Ok(())
    }
}

impl Sink for Recorder<'_> {
    fn accept(&self, event: Event) -> BoxFuture<'_, bool> {
        async move {
            // A result is kept in memory for as long as the disk is full.
            while let Err(error) = self.store(&event).await {
                let id = self.experiment;
                tracing::warn!("a result of experiment {id} cannot be stored yet: {error}");
                let pause = tokio::time::sleep(Duration::from_secs_f64(RETRY_SECONDS));
                if self
                    .queue
                    .stopping
                    .run_until_cancelled(pause)
                    .await
                    .is_none()
                {
                    return false;
                }
            }
            self.queue.announce(Changed::Experiment(self.experiment));
            true
        }
        .boxed()
    }

    fn stopping(&self) -> BoxFuture<'_, ()> {
        self.queue.stopping.cancelled().boxed()
    }
}
