//! The launcher that calls the starter from this process, one launch at a time.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::attempt::{self, Attempted, Conditions, Memo};
use super::batch::{Batch, Event, Order, Sink};
use super::cutoff::Allowance;
use super::launcher::{Ending, Launcher};
use super::prepare::Preparer;
use super::process::{MachineLock, clear};
use super::reach::lost_host;
use super::signal::{Signal, Signals, signalled};
use super::workplace::{Shortage, WaitEnd, Workplace};
use crate::base::files::is_disk_full;
use crate::experiment::settings::{Definitions, LOCAL, LauncherSettings};

pub struct DirectLauncher {
    pub preparer: Arc<Preparer>,
    pub memo: Arc<Memo>,
    pub definitions: Arc<Definitions>,
    pub settings: LauncherSettings,
}

impl DirectLauncher {
    /// Runs a batch's one launch, and gives the event of the point with which it ended. With `None`,
    /// that point goes back in the queue.
    async fn launch(&self, batch: &Batch, sink: &dyn Sink, signals: &Signals) -> Option<Event> {
        let order = batch.orders.first()?;
        let shortage = match self.attempt(batch, order, sink, signals).await {
            Attempted::Ended(event) => return Some(event),
            Attempted::Stopped => return None,
            Attempted::NeedsRoom(shortage) => shortage,
        };
        tracing::info!("launch {} waits, since {}", order.launch, shortage.reason());
        // If the database shares the disk, the reason itself cannot be stored until there is room.
        tokio::select! {
            _ = sink.accept(Event::Waiting(Some(shortage.reason()))) => {}
            () = signalled(signals, Signal::Yield) => return None,
        }
        match shortage.wait_for_room(signals).await {
            WaitEnd::Room | WaitEnd::Stopped => None,
            WaitEnd::GivenUp => Some(order.interrupted(shortage.reason())),
        }
    }

    /// Runs the batch, whose first order is `order`, while it holds the machine's lock.
    async fn attempt(
        &self,
        batch: &Batch,
        order: &Order,
        sink: &dyn Sink,
        signals: &Signals,
    ) -> Attempted {
        let mut held_locks = Vec::new();
        for machine in self.machines_to_lock() {
            match self.lock_machine(machine, &batch.tag, sink, signals).await {
                Some(Ok(lock)) => held_locks.push(lock),
                None => return Attempted::Stopped,
                Some(Err(error)) if is_disk_full(&error) => {
                    return Attempted::NeedsRoom(Shortage {
                        folder: MachineLock::folder(),
                        written_bytes: 0,
                    });
                }
                Some(Err(error)) => {
                    let reason = format!("the machine's lock cannot be taken: {error}");
                    return Attempted::Ended(order.refused(reason));
                }
            }
        }
        let mut jobs = Vec::new();
        for order in &batch.orders {
            let prepared = self
                .preparer
                .job(&self.definitions, &batch.experiment, order);
            match prepared.await {
                Ok(job) => jobs.push(job),
                Err(error) => return Attempted::Ended(order.refused(error.to_string())),
            }
        }
        let nodes = order.point.ranks_by_host.len() as f64;
        let conditions = Conditions {
            tag: &batch.tag,
            memo: &self.memo,
            signals,
            allowance: Allowance {
                since: Instant::now(),
                in_job: None,
                affordable: batch.node_seconds_left.map(|left| left / nodes),
            },
            may_go_on: &|_| *signals.borrow() == Signal::Go,
            sink,
        };
        let last = attempt::run_group(&mut jobs, &conditions).await;
        match last.attempted {
            Attempted::Ended(event) if last.cutoff.is_none() => {
                let job = jobs.swap_remove(last.index);
                let skip = lost_host(job, &event, &batch.tag, signals).await;
                Attempted::Ended(skip.unwrap_or(event))
            }
            other => other,
        }
    }

    /// Names the launcher's machine, and also this host if it goes by another name there.
    ///
    /// This host always comes last, so that two launchers never wait for each other.
    fn machines_to_lock(&self) -> Vec<&str> {
        let mut machines = vec![self.settings.machine.as_str()];
        if self.settings.uses_this_host() && self.settings.machine != LOCAL {
            machines.push(LOCAL);
        }
        machines
    }

    /// Waits until no other ranksweep uses the machine. Gives `None` if told to yield first.
    async fn lock_machine(
        &self,
        machine: &str,
        tag: &str,
        sink: &dyn Sink,
        signals: &Signals,
    ) -> Option<io::Result<MachineLock>> {
        let mut has_waited = false;
        let announce_wait = async {
            let reason = "another ranksweep is using this machine";
            has_waited = sink.accept(Event::Waiting(Some(reason.into()))).await;
        };
        let lock = tokio::select! {
            biased;
            () = signalled(signals, Signal::Yield) => return None,
            lock = MachineLock::take(machine, tag, announce_wait) => lock,
        };
        if has_waited {
            sink.accept(Event::Waiting(None)).await;
        }
        Some(lock)
    }

    /// Removes the processes and files of a launch whose service died.
    async fn clear_away(&self, batch: &Batch) {
        clear(&batch.tag, true).await;
        let Some(order) = batch.orders.first() else {
            return;
        };
        let prepared = self
            .preparer
            .job(&self.definitions, &batch.experiment, order);
        if let Ok(job) = prepared.await {
            job.clear_other_hosts(&batch.tag).await;
        }
        Workplace::of(&self.preparer.spool(&self.settings), &batch.tag).remove();
    }
}

impl Launcher for DirectLauncher {
    fn capacity(&self) -> u32 {
        1
    }

    fn select(&self, mut queued: Vec<Order>) -> Vec<Order> {
        queued.truncate(1);
        queued
    }

    fn run<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        async move {
            if let Some(event) = self.launch(batch, sink, &signals).await {
                sink.accept(event).await;
            }
            Ending::Closed
        }
        .boxed()
    }

    fn resume<'a>(
        &'a self,
        batch: &'a Batch,
        _: &'a dyn Sink,
        _: Signals,
    ) -> BoxFuture<'a, Ending> {
        self.clear_away(batch).map(|()| Ending::Closed).boxed()
    }
}
