//! Follows a submitted job, and stores its results as they arrive.

use std::time::{Duration, Instant};

use super::host_turn::{HostLock, hold_when_asked};
use super::outlook::SharedOutlook;
use super::spool::{self, Manifest, Spool};
use crate::base::ids::LaunchId;
use crate::base::text::{clip, plain};
use crate::launch::batch::{Batch, Event, Sink};
use crate::launch::launcher::Ending;
use crate::launch::schedulers::{Access, Excess, JobState, JobStatus, Scheduler, whole_minutes};
use crate::launch::signal::{Signal, Signals};

/// The spool is looked at often, and the scheduler, which everyone shares, ever more rarely.
const SPOOL_PAUSE: Duration = Duration::from_millis(250);
const FIRST_STATUS_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_STATUS_PAUSE: Duration = Duration::from_secs(30);

/// The name by which the scheduler knows a batch's job.
pub fn job_name(tag: &str) -> String {
    format!("ranksweep-{tag}")
}

/// Where a job was submitted.
pub struct Cluster<'a> {
    pub scheduler: &'static dyn Scheduler,
    pub access: Access<'a>,
    pub outlook: &'a SharedOutlook,
}

pub struct Follower<'a> {
    scheduler: &'static dyn Scheduler,
    access: Access<'a>,
    outlook: &'a SharedOutlook,
    batch: &'a Batch,
    sink: &'a dyn Sink,
    spool: Spool,
    /// Why the scheduler did not answer when the job was submitted.
    outage: Option<String>,
    next_status_at: Instant,
    status_pause: Duration,
    /// How many of the driver's results are stored.
    stored_results: usize,
    /// The seconds that those results took.
    stored_wall: f64,
    /// The reason that the queue shows for waiting.
    waiting: Option<String>,
    /// The strongest signal that has been passed on to the job.
    obeyed: Signal,
    is_cancelled: bool,
    has_driver_exited: bool,
}

/// What the scheduler's status means for the batch.
enum JobProgress {
    GoesOn,
    /// The job has ended. Without a status, the scheduler does not know it or does not answer.
    Over(Option<JobStatus>),
}

impl<'a> Follower<'a> {
    pub fn new(
        cluster: Cluster<'a>,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        spool: Spool,
        outage: Option<String>,
    ) -> Self {
        Self {
            scheduler: cluster.scheduler,
            access: cluster.access,
            outlook: cluster.outlook,
            batch,
            sink,
            spool,
            outage,
            next_status_at: Instant::now() + FIRST_STATUS_PAUSE,
            status_pause: FIRST_STATUS_PAUSE,
            stored_results: 0,
            stored_wall: 0.0,
            waiting: None,
            obeyed: Signal::Go,
            is_cancelled: false,
            has_driver_exited: false,
        }
    }

    /// Stores results as they arrive, until the job has gone or the service stops.
    pub async fn follow(self, signals: Signals) -> Ending {
        let spool = self.spool.clone();
        tokio::select! {
            never = hold_when_asked(&spool) => match never {},
            ending = self.follow_job(signals) => ending,
        }
    }

    async fn follow_job(mut self, mut signals: Signals) -> Ending {
        loop {
            let signal = *signals.borrow_and_update();
            if !self.store_results().await || signal == Signal::Detach {
                return Ending::Detached;
            }
            if signal > self.obeyed {
                self.obey(signal).await;
            }
            self.watch_driver().await;
            if Instant::now() >= self.next_status_at {
                if let JobProgress::Over(status) = self.ask_status(signal).await {
                    return self.finish(status).await;
                }
                self.next_status_at = Instant::now() + self.status_pause;
                self.status_pause = self.status_pause.mul_f64(1.5).min(LONGEST_STATUS_PAUSE);
            }
            let change = tokio::time::timeout(SPOOL_PAUSE, signals.changed()).await;
            let has_dispatcher_gone = matches!(change, Ok(Err(_)));
            if has_dispatcher_gone {
                return Ending::Detached;
            }
        }
    }

    /// Stores the results that have arrived. Gives `false` if the service is stopping.
    async fn store_results(&mut self) -> bool {
        self.spool.refresh();
        while let Some(event) = self.spool.read(&spool::result(self.stored_results)) {
            if let Event::Finished { outcome, .. } = &event {
                self.stored_wall += outcome.wall;
            }
            if !self.sink.accept(event).await {
                return false;
            }
            self.stored_results += 1;
        }
        true
    }

    /// Passes a yield or a cancel on to the job. What does not get through is tried again later.
    async fn obey(&mut self, signal: Signal) {
        let is_driver_told = self.spool.write(spool::YIELD, &()).is_ok();
        // A job that has started nothing has nothing to finish, and gives up its place at once.
        let must_end = signal == Signal::Cancel || !self.spool.has(spool::STARTED);
        let got_through = if must_end {
            self.cancel().await
        } else {
            is_driver_told
        };
        if got_through {
            self.obeyed = self.obeyed.max(signal);
            self.status_pause = FIRST_STATUS_PAUSE;
            self.next_status_at = Instant::now();
        }
    }

    /// Cancels the job, and says whether the scheduler agreed.
    async fn cancel(&mut self) -> bool {
        let name = job_name(&self.batch.tag);
        let has_agreed = self.scheduler.cancel(&name, self.access).await.is_ok();
        if has_agreed {
            tracing::info!("{} job {name} was cancelled", self.scheduler.name());
            self.is_cancelled = true;
        }
        has_agreed
    }

    /// Notes that the driver has started or exited.
    async fn watch_driver(&mut self) {
        if self.spool.has(spool::STARTED) {
            self.wait_because(None).await;
        } else if let Some(reason) = self.wait_for_host() {
            self.wait_because(Some(reason)).await;
        }
        if !self.has_driver_exited && self.spool.has(spool::EXIT) {
            self.has_driver_exited = true;
            self.status_pause = SPOOL_PAUSE;
            self.next_status_at = Instant::now() + SPOOL_PAUSE;
        }
    }

    /// Says why the job launches nothing yet, if that is the lock of this host.
    fn wait_for_host(&self) -> Option<String> {
        let is_awaited = self.spool.read(spool::HOST_LOCK) == Some(HostLock::Awaited);
        let scheduler = self.scheduler.name();
        is_awaited
            .then(|| format!("its {scheduler} job waits for a build or a launch on this host"))
    }

    async fn ask_status(&mut self, signal: Signal) -> JobProgress {
        let name = job_name(&self.batch.tag);
        match self.scheduler.status(&name, self.access).await {
            Ok(Some(status)) => self.act_on(status).await,
            Ok(None) => JobProgress::Over(None),
            Err(error) if self.can_end_unanswered(signal) => {
                self.outage.get_or_insert(error.to_string());
                JobProgress::Over(None)
            }
            Err(error) => {
                let reason = format!("{} does not answer: {error}", self.scheduler.name());
                let holds_up_work = !self.spool.has(spool::STARTED);
                self.wait_because(holds_up_work.then_some(reason)).await;
                JobProgress::GoesOn
            }
        }
    }

    async fn act_on(&mut self, status: JobStatus) -> JobProgress {
        let scheduler = self.scheduler.name();
        match &status.state {
            JobState::Ended { .. } => return JobProgress::Over(Some(status)),
            JobState::Running => self.wait_because(self.wait_for_host()).await,
            JobState::Pending { .. } if self.is_cancelled => {}
            JobState::Pending {
                reason,
                is_hopeless,
                excess,
            } => {
                let wait = format!("{scheduler} job {} is pending: {reason}", status.id);
                self.wait_because(Some(wait)).await;
                if self.can_shrink(*excess) {
                    self.obey(Signal::Yield).await;
                } else if self.waits_for_unavailable_hosts().await {
                    // While it pends, nothing else of this machine is submitted. Its reason may
                    // sound hopeless, since drained nodes can show as a limit of the partition.
                    self.obey(Signal::Yield).await;
                } else if *is_hopeless {
                    self.refuse(reason).await;
                }
            }
        }
        JobProgress::GoesOn
    }

    /// Whether the job asks for too much, and the next will ask for less.
    fn can_shrink(&self, excess: Option<Excess>) -> bool {
        excess.is_some_and(|excess| {
            let manifest = self.spool.read::<Manifest>(spool::MANIFEST);
            manifest.is_some_and(|manifest| self.outlook.lock().shrink(excess, &manifest))
        })
    }

    /// Fails the launches of a job that can never start, and cancels it.
    async fn refuse(&mut self, reason: &str) {
        let refusal = format!(
            "its {} job can never start ({reason}): hold its nodes and cores, and the launcher's \
             `time_limit`, `partition`, `account` and `qos`, against the cluster's limits",
            self.scheduler.name()
        );
        self.batch.refuse_all(self.sink, &refusal).await;
        self.cancel().await;
    }

    async fn waits_for_unavailable_hosts(&self) -> bool {
        let Ok(partition) = self.scheduler.hosts(self.access).await else {
            return false;
        };
        let mut outlook = self.outlook.lock();
        outlook.note_hosts(&partition);
        let mut orders = self.batch.orders.iter();
        orders.any(|order| outlook.is_blocked(order))
    }

    /// Whether the batch may be closed although the scheduler does not answer.
    fn can_end_unanswered(&self, signal: Signal) -> bool {
        // Without a manifest, nothing was submitted that could be left behind.
        let was_never_submitted = !self.spool.has(spool::MANIFEST);
        self.has_driver_exited || was_never_submitted && signal > Signal::Go
    }

    /// Shows why nothing runs, if that has changed. `None` ends the wait.
    async fn wait_because(&mut self, reason: Option<String>) {
        if self.waiting == reason {
            return;
        }
        if let Some(reason) = &reason {
            tracing::info!("{reason}");
        }
        self.waiting.clone_from(&reason);
        self.sink.accept(Event::Waiting(reason)).await;
    }

    /// Stores the last results, and closes the batch.
    async fn finish(mut self, status: Option<JobStatus>) -> Ending {
        if !self.store_results().await {
            return Ending::Detached;
        }
        if let Some(node_seconds) = self.overhead(status.as_ref())
            && !self.sink.accept(Event::Overhead { node_seconds }).await
        {
            return Ending::Detached;
        }
        // A job that the scheduler does not show may be there all the same, and must not run on.
        if status.is_none() && !self.spool.has(spool::EXIT) && self.spool.has(spool::MANIFEST) {
            let name = job_name(&self.batch.tag);
            _ = self.scheduler.cancel(&name, self.access).await;
        }
        let mut id: Option<String> = self.spool.read(spool::JOB);
        let mut how = "it is gone".to_owned();
        if let Some(status) = status {
            id.get_or_insert(status.id);
            if let JobState::Ended { how: final_state } = status.state {
                how = final_state;
            }
        }
        let job = id.map(|id| format!("{} job {id}", self.scheduler.name()));
        if let Some(job) = &job {
            tracing::info!("{job} ended ({how})");
        }
        if !self.is_cancelled && !self.spool.has(spool::EXIT) {
            let last_words = clip(&plain(&self.spool.last_output_line()), 300);
            if let Some(job) = job {
                let reason = format!("{job} ended early ({how}) {last_words}");
                self.interrupt(reason.trim_end()).await;
            } else if let Some(outage) = self.outage.take() {
                self.note_missed_submission(&outage).await;
            }
        }
        self.spool.remove();
        Ending::Closed
    }

    /// The node-seconds that the job took beyond its results: in starting, on nodes that stood
    /// idle, and in a launch that was cut off. It is `None` for a job that never started.
    fn overhead(&self, status: Option<&JobStatus>) -> Option<f64> {
        let manifest: Manifest = self.spool.read(spool::MANIFEST)?;
        let by_scheduler = status.and_then(|status| status.seconds_used);
        let by_driver = self.spool.read::<f64>(spool::EXIT);
        let seconds = match by_scheduler.into_iter().chain(by_driver).reduce(f64::max) {
            Some(seconds) => seconds,
            // A job that is forgotten, and whose driver was killed, may have taken all its time.
            None if self.spool.has(spool::STARTED) && !self.spool.has(spool::EXIT) => {
                whole_minutes(manifest.time_limit)
            }
            None => return None,
        };
        let held = seconds * manifest.nodes() as f64;
        let counted = self.stored_wall * manifest.nodes_per_launch() as f64;
        (held > counted).then_some(held - counted)
    }

    /// Has the launches wait for another submission.
    ///
    /// Only a launch's first attempt counts as a retry, so no number of outages can fail it.
    async fn note_missed_submission(&mut self, outage: &str) {
        for order in self.batch.orders.iter().filter(|order| order.attempt == 1) {
            self.sink.accept(order.interrupted(outage)).await;
        }
        let reason = format!("{} does not answer: {outage}", self.scheduler.name());
        self.wait_because(Some(reason)).await;
    }

    /// Counts a retry against the launch that was under way.
    ///
    /// A job that ran nothing counts against all its launches, or each would wait its turn to fail.
    async fn interrupt(&self, reason: &str) {
        let under_way: Option<LaunchId> = self.spool.read(spool::STARTED);
        for order in &self.batch.orders {
            if under_way.is_none_or(|launch| launch == order.launch) {
                self.sink.accept(order.interrupted(reason)).await;
            }
        }
    }
}
