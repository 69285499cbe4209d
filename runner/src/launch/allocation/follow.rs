//! Follows a submitted job, and stores its results as they arrive.

use std::time::{Duration, Instant};

use super::spool::{self, Spool};
use crate::base::ids::LaunchId;
use crate::base::text::{clip, plain};
use crate::launch::batch::{Batch, Event, Sink};
use crate::launch::launcher::Ending;
use crate::launch::process::Environment;
use crate::launch::schedulers::{JobState, JobStatus, Scheduler};
use crate::launch::signal::{Signal, Signals};

/// The spool is looked at often, and the scheduler, which everyone shares, ever more rarely.
const SPOOL_PAUSE: Duration = Duration::from_millis(250);
const FIRST_STATUS_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_STATUS_PAUSE: Duration = Duration::from_secs(30);

/// How long a scheduler may be away, before a submission that it missed counts as a retry.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

/// The name by which the scheduler knows a batch's job.
pub fn job_name(tag: &str) -> String {
    format!("ranksweep-{tag}")
}

pub struct Follower<'a> {
    scheduler: &'static dyn Scheduler,
    env: Environment,
    batch: &'a Batch,
    sink: &'a dyn Sink,
    spool: Spool,
    /// Why the scheduler did not answer when the job was submitted.
    outage: Option<String>,
    followed_since: Instant,
    next_status_at: Instant,
    status_pause: Duration,
    /// How many of the driver's results are stored.
    stored_results: usize,
    /// The reason that the queue shows for waiting.
    waiting: Option<String>,
    /// The strongest signal that has been passed on to the job.
    obeyed: Signal,
    is_cancelled: bool,
    has_driver_exited: bool,
}

/// What the scheduler's status means for the batch.
enum Progress {
    GoesOn,
    /// The job has ended. Without a status, the scheduler does not know it or does not answer.
    Over(Option<JobStatus>),
}

impl<'a> Follower<'a> {
    pub fn new(
        scheduler: &'static dyn Scheduler,
        env: Environment,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        spool: Spool,
        outage: Option<String>,
    ) -> Self {
        Self {
            scheduler,
            env,
            batch,
            sink,
            spool,
            outage,
            followed_since: Instant::now(),
            next_status_at: Instant::now() + FIRST_STATUS_PAUSE,
            status_pause: FIRST_STATUS_PAUSE,
            stored_results: 0,
            waiting: None,
            obeyed: Signal::Go,
            is_cancelled: false,
            has_driver_exited: false,
        }
    }

    /// Stores results as they arrive, until the job has gone or the service stops.
    pub async fn follow(mut self, mut signals: Signals) -> Ending {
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
                if let Progress::Over(status) = self.ask_status(signal).await {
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
            self.obeyed = signal;
            self.status_pause = FIRST_STATUS_PAUSE;
            self.next_status_at = Instant::now();
        }
    }

    /// Cancels the job, and says whether the scheduler agreed.
    async fn cancel(&mut self) -> bool {
        let name = job_name(&self.batch.tag);
        let has_agreed = self.scheduler.cancel(&name, &self.env).await.is_ok();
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
        }
        if !self.has_driver_exited && self.spool.has(spool::EXIT) {
            self.has_driver_exited = true;
            self.status_pause = SPOOL_PAUSE;
            self.next_status_at = Instant::now() + SPOOL_PAUSE;
        }
    }

    async fn ask_status(&mut self, signal: Signal) -> Progress {
        let name = job_name(&self.batch.tag);
        match self.scheduler.status(&name, &self.env).await {
            Ok(Some(status)) => self.act_on(status).await,
            Ok(None) => Progress::Over(None),
            Err(error) if self.can_end_unanswered(signal) => {
                self.outage.get_or_insert(error.to_string());
                Progress::Over(None)
            }
            Err(error) => {
                let reason = format!("{} does not answer: {error}", self.scheduler.name());
                let holds_up_work = !self.spool.has(spool::STARTED);
                self.wait_because(holds_up_work.then_some(reason)).await;
                Progress::GoesOn
            }
        }
    }

    async fn act_on(&mut self, status: JobStatus) -> Progress {
        let scheduler = self.scheduler.name();
        match &status.state {
            JobState::Ended { .. } => return Progress::Over(Some(status)),
            JobState::Running => self.wait_because(None).await,
            JobState::Hopeless { reason } if !self.is_cancelled => {
                let refusal = format!(
                    "its {scheduler} job can never start ({reason}): hold its nodes and cores, and \
                     the launcher's `time_limit`, `partition`, `account` and `qos`, against the \
                     cluster's limits"
                );
                self.batch.refuse_all(self.sink, &refusal).await;
                self.cancel().await;
            }
            JobState::Pending { reason } | JobState::Hopeless { reason } => {
                let reason = format!("{scheduler} job {} is pending: {reason}", status.id);
                self.wait_because(Some(reason)).await;
            }
        }
        Progress::GoesOn
    }

    /// Whether the batch may be closed although the scheduler does not answer.
    fn can_end_unanswered(&self, signal: Signal) -> bool {
        // Without a manifest, nothing was submitted that could be left behind.
        let was_never_submitted = !self.spool.has(spool::MANIFEST);
        let is_wait_over = signal > Signal::Go || self.followed_since.elapsed() > LONGEST_OUTAGE;
        self.has_driver_exited || was_never_submitted && is_wait_over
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
            let early_end = job.map(|job| format!("{job} ended early ({how}) {last_words}"));
            if let Some(reason) = early_end.or(self.outage.take()) {
                self.interrupt(reason.trim_end()).await;
            }
        }
        self.spool.remove();
        Ending::Closed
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
