//! The launcher that runs many launches in one Slurm allocation.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::slurm_commands::{Status, allocation_options};
use super::spool::{Manifest, Spool};
use super::toolchain::environment;
use super::{
    Batch, Ending, Event, Launcher, Launchers, Order, Signal, Signals, Sink,
    slurm_commands as slurm, spool,
};
use crate::base::ids::LaunchId;
use crate::base::text::{clip, plain};
use crate::experiment::settings::{Definitions, Kind, LauncherSettings};

/// The spool is looked at often, and the controller, which everyone shares, ever more rarely.
const SPOOL_PAUSE: Duration = Duration::from_millis(250);
const QUEUE_PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));

/// How long a controller may be away, before a submission that it missed counts as a retry.
const OUTAGE: Duration = Duration::from_secs(600);

/// Without `time_limit`, an allocation is no longer than this, unless one launch needs more.
const USUAL_LIMIT: f64 = 4.0 * 3600.0;

pub struct Slurm {
    pub launchers: Launchers,
    pub definitions: Arc<Definitions>,
    pub own: LauncherSettings,
}

impl Launcher for Slurm {
    fn capacity(&self) -> u32 {
        2000
    }

    fn select(&self, mut queued: Vec<Order>) -> Vec<Order> {
        let allocation = |order: &Order| {
            let settings = self
                .definitions
                .launchers
                .get(&order.point.setup.launcher)
                .filter(|settings| settings.kind == Kind::Slurm);
            (
                order.point.ranks_by_host.len(),
                order.point.placement.pinned.clone(),
                settings.map(allocation_options),
            )
        };
        let first = queued.first().map(allocation);
        queued.retain(|order| Some(allocation(order)) == first);
        queued
    }

    fn run<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        async move {
            let spool = self.spool(batch);
            let refusal = self.submit(batch, sink, &spool).await.err();
            // A submission that timed out may have gone through, so that is looked into.
            if let Some(why) = refusal.as_ref().filter(|why| !slurm::is_outage(why)) {
                refuse_all(batch, sink, &format!("Slurm refused the job: {why}")).await;
                return close(&spool);
            }
            self.follow(batch, sink, signals, refusal).await
        }
        .boxed()
    }

    fn resume<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        self.follow(batch, sink, signals, None).boxed()
    }
}

impl Slurm {
    fn spool(&self, batch: &Batch) -> Spool {
        Spool::of_batch(&self.launchers.spool(&self.own), &batch.tag)
    }

    async fn submit(&self, batch: &Batch, sink: &dyn Sink, spool: &Spool) -> Result<(), String> {
        let mut jobs = Vec::new();
        for order in &batch.orders {
            match self
                .launchers
                .job(&self.definitions, &batch.experiment, order)
                .await
            {
                Ok(job) => jobs.push(job),
                Err(why) => _ = sink.accept(order.refused(why)).await,
            }
        }
        let Some(first) = jobs.first().map(|job| &job.order) else {
            return Ok(());
        };
        let partition_limit = self
            .launchers
            .site(&first.point.setup.launcher, &self.own)
            .await?
            .time_limit;
        let wanted: f64 = jobs
            .iter()
            .map(|job| {
                job.order
                    .expected_wall
                    .map_or(job.order.timeout, |wall| 2.0 * wall + 1.0)
            })
            .sum();
        let fitting = (wanted.min(USUAL_LIMIT) + first.timeout + 60.0)
            .min(partition_limit.unwrap_or(f64::MAX));
        let manifest = Manifest {
            tag: batch.tag.clone(),
            time_limit: self.own.time_limit.unwrap_or(fitting),
            jobs,
        };
        let unwritable = |error| {
            format!(
                "the spool folder {} cannot be written: {error}",
                spool.0.display()
            )
        };
        spool
            .write(spool::MANIFEST, &manifest)
            .map_err(unwritable)?;
        let points: Vec<_> = manifest.jobs.iter().map(|job| &job.order.point).collect();
        let id = slurm::submit(
            &self.own,
            &manifest.jobs[0].env,
            &batch.tag,
            &spool.0,
            &points,
            manifest.time_limit,
        )
        .await?;
        _ = spool.write(spool::JOB, &id);
        Ok(())
    }

    /// Stores results as they arrive, until the job has gone.
    async fn follow(
        &self,
        batch: &Batch,
        sink: &dyn Sink,
        mut signals: Signals,
        outage: Option<String>,
    ) -> Ending {
        // Slurm's commands may come from a module. One that has gone must not strand the job.
        let env = &environment(&self.own)
            .await
            .unwrap_or_else(|_| self.own.env.clone());
        let mut job = Followed {
            batch,
            sink,
            spool: self.spool(batch),
            env,
            collected: 0,
            waiting: None,
        };
        let (mut pause, mut next_look) = (QUEUE_PAUSES.0, Instant::now() + QUEUE_PAUSES.0);
        let (mut obeyed, mut cancelled, mut exited) = (Signal::Go, false, false);
        let start = Instant::now();
        loop {
            let signal = *signals.borrow_and_update();
            if !job.collect().await || signal == Signal::Detach {
                return Ending::Detached;
            }
            if signal > obeyed && job.spool.write(spool::YIELD, &()).is_ok() {
                let must_end = signal == Signal::Cancel || !job.spool.has(spool::STARTED);
                if !must_end || slurm::cancel(job.env, &batch.tag).await.is_ok() {
                    (obeyed, cancelled, pause, next_look) = (
                        signal,
                        cancelled || must_end,
                        QUEUE_PAUSES.0,
                        Instant::now(),
                    );
                }
            }
            if !exited && job.spool.has(spool::EXIT) {
                (exited, pause, next_look) = (true, SPOOL_PAUSE, Instant::now() + SPOOL_PAUSE);
            }
            if job.spool.has(spool::STARTED) {
                job.wait_because(None).await;
            }
            if Instant::now() >= next_look {
                match slurm::status(job.env, &batch.tag).await {
                    Ok(Some(status)) if status.is_hopeless() && !cancelled => {
                        refuse_all(
                            batch,
                            sink,
                            &format!("its Slurm job can never start ({}): hold its nodes and cores, and the launcher's `time_limit`, `partition`, `account` and `qos`, against the cluster's limits", status.reason),
                        )
                        .await;
                        cancelled = slurm::cancel(job.env, &batch.tag).await.is_ok();
                    }
                    Ok(Some(status)) if !status.has_ended() => {
                        job.wait_because((status.state == "PENDING").then(|| {
                            format!("Slurm job {} is pending: {}", status.id, status.reason)
                        }))
                        .await;
                    }
                    Ok(status) => return job.finish(status, outage, cancelled).await,
                    // Without a manifest, nothing was submitted that could be left behind.
                    Err(why)
                        if exited
                            || !job.spool.has(spool::MANIFEST)
                                && (signal > Signal::Go || start.elapsed() > OUTAGE) =>
                    {
                        return job.finish(None, outage.or(Some(why)), cancelled).await;
                    }
                    Err(why) => {
                        job.wait_because(
                            (!job.spool.has(spool::STARTED))
                                .then(|| format!("Slurm does not answer: {why}")),
                        )
                        .await
                    }
                }
                next_look = Instant::now() + pause;
                pause = pause.mul_f64(1.5).min(QUEUE_PAUSES.1);
            }
            if let Ok(Err(_)) = tokio::time::timeout(SPOOL_PAUSE, signals.changed()).await {
                return Ending::Detached;
            }
        }
    }
}

struct Followed<'a> {
    batch: &'a Batch,
    sink: &'a dyn Sink,
    spool: Spool,
    env: &'a BTreeMap<String, String>,
    collected: usize,
    waiting: Option<String>,
}

impl Followed<'_> {
    /// `false` if the service is stopping.
    async fn collect(&mut self) -> bool {
        self.spool.refresh();
        while let Some(event) = self.spool.read(&spool::result(self.collected)) {
            if !self.sink.accept(event).await {
                return false;
            }
            self.collected += 1;
        }
        true
    }

    async fn wait_because(&mut self, reason: Option<String>) {
        if self.waiting != reason {
            self.waiting.clone_from(&reason);
            self.sink.accept(Event::Waiting(reason)).await;
        }
    }

    async fn finish(
        mut self,
        status: Option<Status>,
        outage: Option<String>,
        cancelled: bool,
    ) -> Ending {
        if !self.collect().await {
            return Ending::Detached;
        }
        let ended = self
            .spool
            .read::<String>(spool::JOB)
            .or(status.as_ref().map(|status| status.id.clone()))
            .map(|id| {
                let said =
                    std::fs::read_to_string(self.spool.0.join(spool::OUTPUT)).unwrap_or_default();
                let state = status.map_or("it is gone".into(), |status| status.state);
                format!(
                    "Slurm job {id} ended early ({state}) {}",
                    clip(&plain(said.lines().last().unwrap_or_default()), 300)
                )
                .trim_end()
                .to_owned()
            });
        if let Some(reason) = ended
            .or(outage)
            .filter(|_| !cancelled && !self.spool.has(spool::EXIT))
        {
            // A job that ran nothing counts against all its launches, or each would wait its turn to fail.
            let under_way: Option<LaunchId> = self.spool.read(spool::STARTED);
            for order in self
                .batch
                .orders
                .iter()
                .filter(|order| under_way.is_none_or(|launch| launch == order.launch))
            {
                self.sink.accept(order.interrupted(&reason)).await;
            }
        }
        close(&self.spool)
    }
}

async fn refuse_all(batch: &Batch, sink: &dyn Sink, why: &str) {
    for order in &batch.orders {
        sink.accept(order.refused(why)).await;
    }
}

fn close(spool: &Spool) -> Ending {
    _ = std::fs::remove_dir_all(&spool.0);
    Ending::Closed
}
