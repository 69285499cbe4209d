//! The launcher `allocation`, which calls the starter from within a scheduler's job.
//!
//! It launches as `direct` does. It adds that a point waits for a job that has its hosts, and that
//! a launch which the end of the job has cut short is never stored.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::batch::{Batch, Event, Order, Sink};
use super::direct::DirectLauncher;
use super::job_hosts::{self, JobMisfit};
use super::launcher::{Ending, Launcher};
use super::signal::{Signal, Signals, signalled};
use crate::base::surrounding_job;

/// How many queued launches are searched for one that fits the job.
const LOOK_AHEAD: u32 = 4096;

/// A job's processes are signalled one by one, so a launch may die of it before this process hears.
const DELAY_OF_FAILURE: Duration = Duration::from_secs(2);

/// MPICH's `mpirun` can exit with 0 when it is signalled, and a program may have printed a number.
const DELAY_OF_PROGRAM: Duration = Duration::from_millis(100);

pub struct InJobLauncher(pub DirectLauncher);

impl InJobLauncher {
    fn misfit(&self, order: &Order) -> Option<JobMisfit> {
        let settings = (self.0.definitions.launchers).get(&order.point.setup.launcher);
        let settings = settings.filter(|settings| settings.in_job)?;
        job_hosts::in_current_job(&order.point, settings).err()
    }

    /// Whether this job has other hosts than the one in which the points were planned.
    fn has_other_hosts(&self) -> bool {
        surrounding_job::current().is_ok_and(|job| {
            let hosts = job.hosts.iter();
            let current = hosts.map(|host| (host.name.as_str(), host.slots));
            current.ne(self.0.settings.slots())
        })
    }
}

impl Launcher for InJobLauncher {
    fn capacity(&self) -> u32 {
        if self.has_other_hosts() {
            LOOK_AHEAD
        } else {
            1
        }
    }

    /// Takes the first launch that fits, so that one which must wait holds up no other.
    fn select(&self, mut queued: Vec<Order>) -> Vec<Order> {
        let fits = |order: &Order| {
            let launcher = (self.0.definitions.launchers).get(&order.point.setup.launcher);
            launcher.is_some_and(|launcher| launcher.in_job) && self.misfit(order).is_none()
        };
        let first_fitting = queued.iter().position(fits).unwrap_or(0);
        queued.drain(..).skip(first_fitting).take(1).collect()
    }

    fn run<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        async move {
            if let Some(misfit) = batch.orders.first().and_then(|order| self.misfit(order)) {
                let reason =
                    format!("{misfit}. Stop this ranksweep, and resume it in a job that fits");
                sink.accept(Event::Waiting(Some(reason))).await;
                return Ending::Closed;
            }
            let wary_sink = WarySink {
                sink,
                signals: signals.clone(),
            };
            self.0.run(batch, &wary_sink, signals).await
        }
        .boxed()
    }

    fn resume<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        self.0.resume(batch, sink, signals)
    }
}

/// Holds back a result that the end of the job could explain, and drops it if that end follows.
struct WarySink<'a> {
    sink: &'a dyn Sink,
    signals: Signals,
}

impl Sink for WarySink<'_> {
    fn accept(&self, event: Event) -> BoxFuture<'_, bool> {
        async move {
            if let Some(delay) = delay_for(&event) {
                let stop = signalled(&self.signals, Signal::Detach);
                if tokio::time::timeout(delay, stop).await.is_ok() {
                    return false;
                }
            }
            self.sink.accept(event).await
        }
        .boxed()
    }

    /// The launch went on after these points, so the end of the job did not cut them short.
    fn accept_all(&self, events: Vec<Event>) -> BoxFuture<'_, bool> {
        self.sink.accept_all(events)
    }

    fn stopping(&self) -> BoxFuture<'_, ()> {
        self.sink.stopping()
    }
}

fn delay_for(event: &Event) -> Option<Duration> {
    let outcome = match event {
        Event::Finished { outcome, .. } => outcome,
        Event::Interrupted { .. } | Event::Skipped { .. } => return Some(DELAY_OF_FAILURE),
        _ => return None,
    };
    let is_program = outcome.evidence.is_some();
    let has_failed_check = outcome.measurement.checks.iter().any(|check| !check.passed);
    match &outcome.failure {
        // No signal makes a kernel report a wrong answer, and that must never be lost.
        Some(_) if has_failed_check && !is_program => None,
        Some(_) => Some(DELAY_OF_FAILURE),
        None => is_program.then_some(DELAY_OF_PROGRAM),
    }
}
