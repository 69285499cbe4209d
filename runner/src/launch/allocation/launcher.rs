//! The launcher that submits a batch as one job.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::follow::{Follower, job_name};
use super::spool::{self, Manifest, Spool};
use crate::base::files::is_disk_full;
use crate::base::units;
use crate::experiment::settings::{Definitions, LauncherSettings};
use crate::launch::batch::{Batch, Event, Order, Sink};
use crate::launch::job::Job;
use crate::launch::launcher::{Ending, Launcher};
use crate::launch::prepare::Preparer;
use crate::launch::schedulers::{self, Scheduler, SchedulerError, Submission};
use crate::launch::signal::Signals;
use crate::launch::toolchain::environment;
use crate::launch::{executables, pinned};

/// How many queued launches one job may take.
const CAPACITY: u32 = 2000;

/// Without `time_limit`, an allocation is no longer than this, unless one launch needs more.
const USUAL_SECONDS: f64 = 4.0 * 3600.0;
/// What an allocation gets beyond the time of its launches.
const SPARE_SECONDS: f64 = 60.0;

pub struct AllocatingLauncher {
    pub scheduler: &'static dyn Scheduler,
    pub preparer: Arc<Preparer>,
    pub definitions: Arc<Definitions>,
    pub settings: LauncherSettings,
}

#[derive(Debug, thiserror::Error)]
enum SubmitError {
    #[error(transparent)]
    Scheduler(#[from] SchedulerError),
    #[error("the spool folder {} cannot be written: {cause}", folder.display())]
    Spool { folder: PathBuf, cause: io::Error },
    #[error("the job's script cannot be made: {0}")]
    Script(io::Error),
}

/// What launches must have in common to share a job.
#[derive(PartialEq)]
struct Shape {
    nodes: usize,
    pinned: Vec<String>,
    /// `None` for a launcher that has no scheduler.
    job_options: Option<Vec<String>>,
}

impl Launcher for AllocatingLauncher {
    fn capacity(&self) -> u32 {
        CAPACITY
    }

    fn select(&self, mut queued: Vec<Order>) -> Vec<Order> {
        if let Some(shape) = queued.first().map(|first| self.shape(first)) {
            queued.retain(|order| self.shape(order) == shape);
        }
        queued
    }

    fn run<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        until_stopping(sink, self.submit_and_follow(batch, sink, signals)).boxed()
    }

    fn resume<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        until_stopping(sink, self.follow(batch, sink, signals, None)).boxed()
    }
}

/// Leaves a batch to the next service if it is still busy shortly after this one began to stop.
///
/// A scheduler that is down blocks every command. Breaking off is safe at any moment, as being
/// killed is: the batch stays open, and its job is found again by name.
async fn until_stopping(sink: &dyn Sink, work: impl Future<Output = Ending>) -> Ending {
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(3);
    let out_of_patience = async {
        sink.stopping().await;
        tokio::time::sleep(PATIENCE).await;
    };
    tokio::select! {
        ending = work => ending,
        () = out_of_patience => Ending::Detached,
    }
}

impl AllocatingLauncher {
    fn shape(&self, order: &Order) -> Shape {
        let point = &order.point;
        let settings = self.definitions.launchers.get(&point.setup.launcher);
        let options_of = |settings| Some(schedulers::of(settings)?.job_options(settings));
        Shape {
            nodes: point.ranks_by_host.len(),
            pinned: point.placement.pinned.clone(),
            job_options: settings.and_then(options_of),
        }
    }

    fn spool(&self, batch: &Batch) -> Spool {
        Spool::of_batch(&self.preparer.spool(&self.settings), &batch.tag)
    }

    async fn submit_and_follow(&self, batch: &Batch, sink: &dyn Sink, signals: Signals) -> Ending {
        let jobs = self.prepare(batch, sink).await;
        if jobs.is_empty() {
            return Ending::Closed;
        }
        match self.submit(batch, jobs).await {
            Ok(()) => return self.follow(batch, sink, signals, None).await,
            // A submission that timed out may have gone through, so that is looked into.
            Err(SubmitError::Scheduler(SchedulerError::Unreachable(outage))) => {
                return self.follow(batch, sink, signals, Some(outage)).await;
            }
            Err(SubmitError::Spool { folder, cause }) if is_disk_full(&cause) => {
                let reason = format!("the disk that holds {} is full", folder.display());
                sink.accept(Event::Waiting(Some(reason))).await;
            }
            Err(SubmitError::Scheduler(refusal)) => {
                let reason = format!("{} refused the job: {refusal}", self.scheduler.name());
                tracing::info!("{reason}");
                batch.refuse_all(sink, &reason).await;
            }
            Err(error) => batch.refuse_all(sink, &error.to_string()).await,
        }
        self.spool(batch).remove();
        Ending::Closed
    }

    /// Makes the jobs of a batch, and refuses the orders that cannot be run.
    async fn prepare(&self, batch: &Batch, sink: &dyn Sink) -> Vec<Job> {
        let mut jobs = Vec::new();
        for order in &batch.orders {
            let prepared = self
                .preparer
                .job(&self.definitions, &batch.experiment, order);
            match prepared.await {
                Ok(job) => jobs.push(job),
                Err(error) => {
                    sink.accept(order.refused(error.to_string())).await;
                }
            }
        }
        jobs
    }

    /// Writes the manifest, and submits a job that drives it. `jobs` must not be empty.
    async fn submit(&self, batch: &Batch, jobs: Vec<Job>) -> Result<(), SubmitError> {
        let env = jobs[0].env.clone();
        let partition = self.scheduler.partition(&self.settings, &env).await?;
        let fitting_limit = seconds_wanted(&jobs).min(partition.time_limit.unwrap_or(f64::MAX));
        let manifest = Manifest {
            tag: batch.tag.clone(),
            time_limit: self.settings.time_limit.unwrap_or(fitting_limit),
            jobs,
        };
        let spool = self.spool(batch);
        if let Err(cause) = spool.write(spool::MANIFEST, &manifest) {
            let folder = spool.folder;
            return Err(SubmitError::Spool { folder, cause });
        }

        let first_point = &manifest.jobs[0].order.point;
        let submission = Submission {
            job_name: &job_name(&batch.tag),
            options: self.scheduler.job_options(&self.settings),
            nodes: first_point.ranks_by_host.len(),
            cores_per_node: manifest.jobs.iter().map(cores_per_node).max().unwrap_or(1),
            hosts: &first_point.placement.pinned,
            time_limit: manifest.time_limit,
            folder: &spool.folder,
            output: spool::OUTPUT,
            script: driver_script(&spool.folder).map_err(SubmitError::Script)?,
        };
        let id = self.scheduler.submit(&submission, &env).await?;
        tracing::info!(
            "{} job {id} was submitted as {}: {} on {}, for at most {}",
            self.scheduler.name(),
            submission.job_name,
            units::count(manifest.jobs.len(), "launch", "launches"),
            units::count(submission.nodes, "node", "nodes"),
            units::duration(submission.time_limit),
        );
        // Only messages need the id, so a failure to keep it does no harm.
        _ = spool.write(spool::JOB, &id);
        Ok(())
    }

    /// Stores results until the job has gone. `outage` is why its submission had no answer.
    async fn follow(
        &self,
        batch: &Batch,
        sink: &dyn Sink,
        signals: Signals,
        outage: Option<String>,
    ) -> Ending {
        // The scheduler's commands may come from a module. One that has gone must not strand the job.
        let env = environment(&self.settings).await;
        let env = env.unwrap_or_else(|_| self.settings.env.clone());
        let follower = Follower::new(self.scheduler, env, batch, sink, self.spool(batch), outage);
        follower.follow(signals).await
    }
}

/// How long an allocation should be to hold these jobs, of which there is at least one.
fn seconds_wanted(jobs: &[Job]) -> f64 {
    let generous_estimate = |job: &Job| match job.order.expected_wall {
        Some(wall) => 2.0 * wall + 1.0,
        None => job.order.timeout,
    };
    let total: f64 = jobs.iter().map(generous_estimate).sum();
    total.min(USUAL_SECONDS) + jobs[0].order.timeout + SPARE_SECONDS
}

fn cores_per_node(job: &Job) -> u32 {
    let point = &job.order.point;
    let most_ranks = point.ranks_by_host.iter().max().unwrap_or(&1);
    most_ranks * point.placement.threads.unwrap_or(1)
}

/// The script of a job that drives the manifest in `folder`. No submitted value is in it.
///
/// The job may start after an upgrade, so it runs a copy of the runner that wrote its manifest.
/// Where there can be none that runs, the installed one has to do.
fn driver_script(folder: &Path) -> io::Result<String> {
    let quoted = |path: &Path| match shlex::try_quote(&path.to_string_lossy()) {
        Ok(word) => Ok(word.into_owned()),
        Err(error) => Err(io::Error::other(error)),
    };
    let installed = quoted(&executables::runner()?)?;
    let arguments = format!("drive {}", quoted(folder)?);
    let mut script = String::from("#!/bin/sh\n");
    match tokio::task::block_in_place(|| pinned::copy_runner(folder)) {
        Ok(copy) => script += &format!("test -x {0} && exec {0} {arguments}\n", quoted(&copy)?),
        Err(error) => tracing::info!("a job gets no copy of ranksweep: {error}"),
    }
    Ok(script + &format!("exec {installed} {arguments}\n"))
}
