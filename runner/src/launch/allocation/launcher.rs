//! The launcher that submits a batch as one job.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use itertools::Itertools;

use super::follow::{Cluster, Follower, job_name};
use super::outlook::SharedOutlook;
use super::spool::{self, Manifest, Spool};
use crate::base::files::is_disk_full;
use crate::base::host::host_name;
use crate::base::units;
use crate::experiment::settings::{Definitions, LauncherSettings};
use crate::launch::batch::{Batch, Event, Order, Sink};
use crate::launch::job::Job;
use crate::launch::launcher::{Ending, Launcher};
use crate::launch::prepare::Preparer;
use crate::launch::schedulers::{Access, Partition, Scheduler, SchedulerError, Submission};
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
    pub outlook: SharedOutlook,
}

enum Submitted {
    Job,
    /// The launches go back in the queue, unless they were skipped.
    Nothing,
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

impl Launcher for AllocatingLauncher {
    fn capacity(&self) -> u32 {
        CAPACITY
    }

    fn select(&self, mut queued: Vec<Order>) -> Vec<Order> {
        let own_options = self.scheduler.job_options(&self.settings);
        let asks_the_same = |settings: &LauncherSettings| {
            settings.kind == self.settings.kind
                && self.scheduler.job_options(settings) == own_options
        };
        queued.retain(|order| {
            let settings = self.definitions.launchers.get(&order.point.setup.launcher);
            settings.is_some_and(asks_the_same)
        });
        let chosen = self.outlook.lock().choose(&queued.iter().collect_vec());
        chosen.into_iter().cloned().collect()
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
    fn spool(&self, batch: &Batch) -> Spool {
        Spool::of_batch(&self.preparer.spool(&self.settings), &batch.tag)
    }

    async fn submit_and_follow(&self, batch: &Batch, sink: &dyn Sink, signals: Signals) -> Ending {
        let jobs = self.prepare(batch, sink).await;
        if jobs.is_empty() {
            return Ending::Closed;
        }
        match self.submit(batch, jobs, sink).await {
            Ok(Submitted::Job) => return self.follow(batch, sink, signals, None).await,
            Ok(Submitted::Nothing) => {}
            Err(SubmitError::Scheduler(SchedulerError::NotNow(refusal))) => {
                let reason = format!("{} takes no job for now: {refusal}", self.scheduler.name());
                tracing::info!("{reason}");
                sink.accept(Event::Waiting(Some(reason))).await;
            }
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

    /// Submits a job for a batch, unless the hosts are not as they were taken to be when it was
    /// chosen. `jobs` must not be empty.
    async fn submit(
        &self,
        batch: &Batch,
        mut jobs: Vec<Job>,
        sink: &dyn Sink,
    ) -> Result<Submitted, SubmitError> {
        // The scheduler's commands may come from a module. The allocation then inherits this
        // launcher's variables, which are not meant for the other launchers that share it.
        let env = jobs[0].env.clone();
        for job in &mut jobs[1..] {
            job.undo_variables(&env);
        }
        let access = Access {
            settings: &self.settings,
            env: &env,
        };
        let partition = self.scheduler.partition(access).await?;
        if let Some(events) = self.obstacles(batch, &partition) {
            for event in events {
                sink.accept(event).await;
            }
            return Ok(Submitted::Nothing);
        }
        let manifest = self.manifest(batch, jobs, &partition);
        match self
            .submit_manifest(batch, &manifest, &partition, access)
            .await
        {
            Err(SubmitError::Scheduler(SchedulerError::TooLarge { excess, message }))
                if self.outlook.lock().shrink(excess, &manifest) =>
            {
                let reason = format!("a smaller job will be asked for, since {message}");
                tracing::info!("{reason}");
                sink.accept(Event::Waiting(Some(reason))).await;
                Ok(Submitted::Nothing)
            }
            submitted => submitted.map(|()| Submitted::Job),
        }
    }

    /// Notes what the scheduler has said. Gives the events to close the batch with, if it cannot
    /// be submitted as it is. The next batch is then chosen around the obstacle.
    fn obstacles(&self, batch: &Batch, partition: &Partition) -> Option<Vec<Event>> {
        let mut outlook = self.outlook.lock();
        let was_chosen_last = batch.orders.iter().all(|order| outlook.is_blocked(order));
        outlook.note_hosts(partition);
        outlook.most_nodes = partition.most_nodes;
        let chosen = outlook.choose(&batch.orders.iter().collect_vec());
        if chosen.len() < batch.orders.len() {
            return Some(Vec::new());
        }
        if !chosen.iter().any(|order| outlook.is_blocked(order)) {
            return None;
        }
        // Other launches go first, which gives the hosts time to come back.
        if !was_chosen_last {
            return Some(vec![Event::Waiting(Some(outlook.describe_shortage()))]);
        }
        let skip = |(host, reason)| Event::Skipped { host, reason };
        let mut events = Vec::from_iter(outlook.hosts_to_skip(&batch.orders).into_iter().map(skip));
        if events.is_empty() {
            events.push(Event::Waiting(Some(outlook.describe_shortage())));
        }
        Some(events)
    }

    /// Fits the job's time to its launches, to the limits, and to what is left of the cap.
    fn manifest(&self, batch: &Batch, mut jobs: Vec<Job>, partition: &Partition) -> Manifest {
        for job in &mut jobs {
            job.starter.site_plugin.clone_from(&partition.mpi_plugin);
        }
        let limits = [partition.time_limit, self.outlook.lock().longest_job()];
        let fitting_limit = limits
            .into_iter()
            .flatten()
            .fold(seconds_wanted(&jobs), f64::min);
        let chosen_limit = self.scheduler.chosen_time_limit(&self.settings);
        let mut manifest = Manifest {
            tag: batch.tag.clone(),
            time_limit: chosen_limit.unwrap_or(fitting_limit),
            is_time_fitted: chosen_limit.is_none(),
            seconds_affordable: None,
            service_host: Some(host_name()),
            jobs,
        };
        if let Some(node_seconds) = batch.node_seconds_left {
            let seconds = node_seconds / manifest.nodes() as f64;
            manifest.seconds_affordable = Some(seconds);
            // The driver keeps to the cap. The scheduler's limit is for a driver that hangs.
            manifest.time_limit = manifest.time_limit.min(seconds + SPARE_SECONDS / 2.0);
        }
        manifest
    }

    /// Writes the manifest, and submits a job that drives it.
    async fn submit_manifest(
        &self,
        batch: &Batch,
        manifest: &Manifest,
        partition: &Partition,
        access: Access<'_>,
    ) -> Result<(), SubmitError> {
        let spool = self.spool(batch);
        if let Err(cause) = spool.write(spool::MANIFEST, manifest) {
            let folder = spool.folder;
            return Err(SubmitError::Spool { folder, cause });
        }

        let needs = manifest.jobs.iter().flat_map(|job| &job.order.needs);
        let submission = Submission {
            job_name: &job_name(&batch.tag),
            partition,
            nodes: manifest.nodes(),
            memory_per_node: needs.map(|needs| needs.memory_per_host).max().unwrap_or(0),
            cores_per_node: (manifest.jobs.iter())
                .map(|job| job.order.point.most_cores_per_node())
                .max()
                .unwrap_or(1),
            hosts: &manifest.pinned_hosts(),
            time_limit: manifest.time_limit,
            folder: &spool.folder,
            output: spool::OUTPUT,
            script: driver_script(&spool.folder).map_err(SubmitError::Script)?,
        };
        let id = self.scheduler.submit(&submission, access).await?;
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
        let env = env.map_or_else(|_| self.settings.env.clone(), |changes| changes.set);
        let cluster = Cluster {
            scheduler: self.scheduler,
            access: Access {
                settings: &self.settings,
                env: &env,
            },
            outlook: &self.outlook,
        };
        let follower = Follower::new(cluster, batch, sink, self.spool(batch), outage);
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
