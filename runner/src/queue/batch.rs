//! One batch, from its claim to its close.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Queue;
use super::budget::Spending;
use super::work::OpenBatch;
use crate::base::background::RETRY_SECONDS;
use crate::base::changed::Changed;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::random::random_hex;
use crate::experiment::settings::Definitions;
use crate::launch::{Batch, Companions, Ending, Event, Order, Signal, Signals, Sink};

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
            node_seconds_left: None,
        };
        tracing::info!(experiment = %self.experiment, batch = open.tag, "picking up a batch");
        let launcher = self.queue.launchers.get(&self.definitions, &open.launcher);
        let recorder = Recorder::new(self, &batch.tag, false);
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
        if launcher.capacity() > 1 {
            let most = launcher.capacity().min(self.launches_that_fit());
            queued = store.queued(self.experiment, &self.machine, most).await?;
        }
        let mut orders = launcher.select(queued);
        if let [only] = &orders[..] {
            let companions = self.companions_of(only).await?;
            orders.extend(companions);
        }
        let takes_one = launcher.capacity() == 1 && orders.len() == 1;
        let spending = self.spending(&orders).await?;
        let refusal = spending.and_then(|spending| spending.refusal(orders.first()?));
        let batch = Batch {
            tag: random_hex::<8>(),
            experiment: self.uid.clone(),
            orders,
            node_seconds_left: spending.map(Spending::node_seconds_left),
        };
        store
            .claim(self.experiment, &self.machine, launcher_settings, &batch)
            .await?;
        self.queue.announce(Changed::Experiment(self.experiment));

        let recorder = Recorder::new(self, &batch.tag, takes_one);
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
        if has_result || recorder.has_skipped.into_inner() || was_told_to_stop {
            Ok(Headway::Made)
        } else {
            Ok(Headway::None)
        }
    }

    /// Finds the queued launches that are measured together with `first`.
    async fn companions_of(&self, first: &Order) -> Result<Vec<Order>> {
        let Some(mut companions) = Companions::of(first) else {
            return Ok(Vec::new());
        };
        let store = &self.queue.store;
        let mut alike = store
            .queued_alike(self.experiment, &self.machine, first)
            .await?;
        alike.retain(|order| companions.admit(order));
        Ok(alike)
    }

    fn launches_that_fit(&self) -> u32 {
        let programs = self.definitions.programs.values();
        let largest = programs.map(|program| program.template_bytes()).max();
        (BATCH_BYTES / largest.unwrap_or(0).clamp(1, BATCH_BYTES)) as u32
    }

    /// Holds what was really used against the lowest cap of these launches' launchers, if any has one.
    async fn spending(&self, orders: &[Order]) -> Result<Option<Spending>> {
        let launchers = &self.definitions.launchers;
        let cap_of = |order: &Order| launchers.get(&order.point.setup.launcher)?.max_node_hours;
        let Some(cap) = orders.iter().filter_map(cap_of).reduce(f64::min) else {
            return Ok(None);
        };
        let spent = self.queue.store.node_hours_spent(self.experiment).await?;
        Ok(Some(Spending { spent, cap }))
    }
}

/// Stores what a launcher reports of a batch.
struct Recorder<'a> {
    queue: &'a Queue,
    experiment: ExperimentId,
    machine: &'a str,
    tag: &'a str,
    /// Whether the batch ends with its one result. Closing it then saves a wait for the disk.
    closes_with_result: bool,
    has_result: AtomicBool,
    has_skipped: AtomicBool,
}

impl<'a> Recorder<'a> {
    fn new(assignment: &'a Assignment, tag: &'a str, closes_with_result: bool) -> Self {
        Self {
            queue: &assignment.queue,
            experiment: assignment.experiment,
            machine: &assignment.machine,
            tag,
            closes_with_result,
            has_skipped: AtomicBool::new(false),
            has_result: AtomicBool::new(false),
        }
    }

    async fn store(&self, event: &Event) -> Result<()> {
        let store = &self.queue.store;
        let experiment = self.experiment;
        match event {
            Event::Waiting(reason) => store.set_waiting(experiment, reason.as_deref()).await?,
            Event::Skipped { host, reason } => {
                store
                    .skip_host(experiment, self.machine, host, reason)
                    .await?;
                self.has_skipped.store(true, Ordering::Relaxed);
                tracing::info!(%experiment, host, ?reason, "a host was skipped");
            }
            Event::Overhead { node_seconds } => {
                store
                    .add_overhead(experiment, self.tag, *node_seconds)
                    .await?;
            }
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
                let closing = self.closes_with_result.then_some(self.tag);
                store.finish(*launch, *attempt, outcome, closing).await?;
                self.note_result(event);
            }
        }
        Ok(())
    }

    /// Stores events, and all the results among them in one commit.
    async fn store_all(&self, events: &[Event]) -> Result<()> {
        if let [event] = events {
            return self.store(event).await;
        }
        self.queue.store.finish_all(events).await?;
        for event in events {
            match event {
                Event::Finished { .. } => self.note_result(event),
                _ => self.store(event).await?,
            }
        }
        Ok(())
    }

    fn note_result(&self, event: &Event) {
        let Event::Finished {
            launch,
            attempt,
            outcome,
        } = event
        else {
            return;
        };
        self.has_result.store(true, Ordering::Relaxed);
        let experiment = self.experiment;
        let seconds = outcome.wall;
        let failure = outcome.failure.as_deref();
        tracing::info!(%experiment, %launch, attempt, seconds, failure, "a launch ended");
    }
}

impl Sink for Recorder<'_> {
    fn accept(&self, event: Event) -> BoxFuture<'_, bool> {
        self.accept_all(vec![event])
    }

    fn accept_all(&self, events: Vec<Event>) -> BoxFuture<'_, bool> {
        async move {
            // A result is kept in memory for as long as the disk is full.
            while let Err(error) = self.store_all(&events).await {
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

    fn set_building(&self, is_building: bool) {
        let mut building = self.queue.building();
        if is_building {
            building.insert(self.experiment);
        } else {
            building.remove(&self.experiment);
        }
    }

    fn stopping(&self) -> BoxFuture<'_, ()> {
        self.queue.stopping.cancelled().boxed()
    }
}
