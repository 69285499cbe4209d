//! The dispatcher: one task that is woken whenever the queue changes, and keeps each machine busy.
//!
//! It keeps no state that matters: each pass acts on what the store holds, so a restart takes the
//! same path as any other pass. All that takes time runs in a task of its own.
//!
//! A pass weighs every experiment. Between two batches of an experiment that keeps its turn there
//! is none, so a launch costs the same however long the queue is. Where they are single launches,
//! the task goes from one to the next by itself.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use itertools::Itertools;
use tokio::sync::watch;
use tokio::task::{self, JoinError, JoinSet};

use super::agenda::Agenda;
use super::batch::{Assignment, Headway};
use super::turns::{Activity, Rest, Situation, Task, Wait};
use super::work::Work;
use super::{Historian, Queue};
use crate::base::background::{RETRY_SECONDS, after_failure, rest};
use crate::base::changed::Changed;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::database::reserve::Loan;
use crate::launch::{Signal, Signals};

struct Running {
    task: Task,
    /// Only batches listen to it.
    signal: watch::Sender<Signal>,
    /// Whether the latest pass found that another batch may follow this one.
    keeps_turn: Arc<AtomicBool>,
}

type Job = BoxFuture<'static, Result<Headway>>;
type Ended = Result<(task::Id, Result<Headway>), JoinError>;

impl Running {
    /// Passes on a signal, unless one that is at least as strong has been given.
    fn raise(&self, signal: Signal) {
        if *self.signal.borrow() < signal {
            self.signal.send_replace(signal);
        }
    }
}

struct Dispatcher {
    queue: Arc<Queue>,
    historian: Arc<dyn Historian>,
    tasks: JoinSet<Result<Headway>>,
    running: HashMap<task::Id, Running>,
    rests: HashMap<Task, Rest>,
    agenda: Agenda,
    /// Held while any experiment is being cancelled, which must succeed on a full disk too.
    loan: Option<Loan>,
}

/// Dispatches until the service stops, and then waits for what is under way.
pub async fn run(queue: Arc<Queue>, historian: Arc<dyn Historian>) {
    let mut dispatcher = Dispatcher {
        queue: queue.clone(),
        historian,
        tasks: JoinSet::new(),
        running: HashMap::new(),
        rests: HashMap::new(),
        agenda: Agenda::default(),
        loan: None,
    };
    loop {
        let due = match dispatcher.pass().await {
            Ok(due) => due,
            Err(error) => after_failure("dispatching is paused", &error),
        };
        dispatcher.carry_on_until_change(due).await;
        if queue.stopping.is_cancelled() {
            break;
        }
    }
    for running in dispatcher.running.values() {
        running.raise(Signal::Detach);
    }
    while dispatcher.tasks.join_next().await.is_some() {}
}

impl Dispatcher {
    /// Acts on the queue as it is now, and gives the time at which another pass is due.
    async fn pass(&mut self) -> Result<Option<Moment>> {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.take_back(ended);
        }
        let revision = self.queue.revision();
        for running in self.running.values() {
            self.agenda.mark_outdated(running.task.experiment);
        }
        self.agenda.refresh(&self.queue).await?;
        self.rests
            .retain(|task, _| self.agenda.find(task.experiment).is_some());
        let all_work = &self.agenda.work;
        let is_cancelling = all_work.iter().any(|work| work.cancelling);
        self.loan = is_cancelling.then(|| self.queue.folder.reserve.lend());

        let running_tasks = (self.running.values())
            .map(|running| running.task.clone())
            .collect_vec();
        let situation = Situation {
            work: all_work,
            definitions: &self.agenda.definitions,
            running: &running_tasks,
            rests: &self.rests,
            has_room: self.queue.folder.check_room().is_ok(),
            now: Moment::now(),
        };
        for running in self.running.values_mut() {
            running.raise(situation.signal_for(&running.task));
            let keeps_turn = situation.keeps_turn(&running.task);
            running.keeps_turn.store(keeps_turn, Ordering::SeqCst);
        }
        let turns = situation.turns();
        let due = if situation.has_room || all_work.is_empty() {
            situation.next_change()
        } else {
            Some(situation.now.plus(RETRY_SECONDS))
        };

        for task in turns.starts {
            let work = self.agenda.find(task.experiment);
            let work = work.expect("a task is for one of the experiments");
            let keeps_turn = situation.keeps_turn(&task);
            let (job, running) = self.prepare(task, work, keeps_turn);
            self.running.insert(self.tasks.spawn(job).id(), running);
        }
        self.mark_overtaken(&turns.waits).await;
        self.queue.publish_waits(revision, turns.waits);
        Ok(due)
    }

    /// Lets batch follow batch, and returns when a pass is needed or the service stops.
    async fn carry_on_until_change(&mut self, due: Option<Moment>) {
        loop {
            let ended = tokio::select! {
                biased;
                _ = rest(&self.queue.stopping, &self.queue.wake_dispatcher, due) => return,
                Some(ended) = self.tasks.join_next_with_id() => ended,
            };
            let Some(previous) = self.take_back(ended) else {
                return;
            };
            let is_pass_due = due.is_some_and(|due| due <= Moment::now());
            if is_pass_due || !self.follow(previous).await {
                return;
            }
        }
    }

    /// Starts the batch after one that has made headway, and tells whether that was possible.
    ///
    /// Whatever stands in the way is left to the next pass, which also reports it.
    async fn follow(&mut self, previous: Running) -> bool {
        let task = previous.task;
        let Activity::Batch(machine) = &task.activity else {
            return false;
        };
        if !previous.keeps_turn.load(Ordering::SeqCst) || self.queue.folder.check_room().is_err() {
            return false;
        }
        let work = self.queue.store.work(&[task.experiment]).await;
        let Some(work) = work.iter().flatten().find(|work| work.goes_on_at(machine)) else {
            return false;
        };
        let (job, running) = self.prepare(task, work, true);
        self.running.insert(self.tasks.spawn(job).id(), running);
        true
    }

    /// Has experiments that lost their machine to another show as queued again.
    async fn mark_overtaken(&mut self, waits: &HashMap<ExperimentId, Wait>) {
        let is_overtaken = |work: &&Work| {
            work.state == State::Running
                && work.batches.is_empty()
                && waits.get(&work.id).is_some_and(Wait::is_behind_launches)
        };
        let overtaken = self.agenda.work.iter().filter(is_overtaken);
        for id in overtaken.map(|work| work.id).collect_vec() {
            self.agenda.mark_outdated(id);
            match self.queue.store.mark_queued(id).await {
                Ok(()) => self.queue.announce(Changed::Experiment(id)),
                Err(error) => tracing::warn!("experiment {id} shows as running: {error}"),
            }
        }
    }

    /// Makes the job that does a task, and the dispatcher's hold on it.
    fn prepare(&self, task: Task, work: &Work, keeps_turn: bool) -> (Job, Running) {
        let first_signal = if work.cancelling {
            Signal::Cancel
        } else {
            Signal::Go
        };
        let (signal, signals) = watch::channel(first_signal);
        let keeps_turn = Arc::new(AtomicBool::new(keeps_turn));
        let queue = self.queue.clone();
        let historian = self.historian.clone();
        let id = work.id;
        let made_headway = |result: Result<()>| result.map(|()| Headway::Made);
        let job: Job = match &task.activity {
            Activity::Batch(machine) => {
                // A task that has rested comes back after one batch, so that its headway ends the rests.
                let shared = if self.rests.contains_key(&task) {
                    Arc::default()
                } else {
                    keeps_turn.clone()
                };
                let assignment = self.assignment(work, machine, signals, shared);
                assignment.run().boxed()
            }
            Activity::Analysis => {
                async move { made_headway(queue.conclude(id, &*historian).await) }.boxed()
            }
            Activity::Cancellation => {
                async move { made_headway(queue.end_cancelled(id).await) }.boxed()
            }
            Activity::Freezing => async move { made_headway(queue.freeze_late(id).await) }.boxed(),
        };
        let running = Running {
            task,
            signal,
            keeps_turn,
        };
        (job, running)
    }

    fn assignment(
        &self,
        work: &Work,
        machine: &str,
        signals: Signals,
        keeps_turn: Arc<AtomicBool>,
    ) -> Assignment {
        // An experiment without definitions only has a batch to pick up, which launches nothing new.
        let definitions = match self.agenda.definitions.get(&work.id) {
            Some(frozen) => frozen.clone(),
            None => Arc::new(self.queue.settings.last_valid().definitions()),
        };
        let left_open = work.batches.iter().find(|batch| batch.machine == machine);
        Assignment {
            queue: self.queue.clone(),
            experiment: work.id,
            uid: work.uid.clone(),
            machine: machine.into(),
            definitions,
            left_open: left_open.cloned(),
            signals,
            keeps_turn,
        }
    }

    /// Frees what a task held. Gives it back if it made headway, and otherwise has it rest.
    fn take_back(&mut self, ended: Ended) -> Option<Running> {
        let (handle, result) = match ended {
            Ok(ended) => ended,
            Err(panic) => (panic.id(), Err(anyhow::Error::new(panic).into())),
        };
        let running = self.running.remove(&handle)?;
        self.agenda.mark_outdated(running.task.experiment);
        let previous = self.rests.remove(&running.task);
        let reason = match result {
            Ok(Headway::Made) => return Some(running),
            Ok(Headway::None) => None,
            Err(error) => Some(error.to_string()),
        };
        let task = running.task;
        if let Some(reason) = &reason
            && previous.as_ref().and_then(|rest| rest.reason.as_ref()) != Some(reason)
        {
            let id = task.experiment;
            tracing::warn!("experiment {id} cannot go on for now: {reason}");
        }
        let rest = Rest::after(&task, previous.as_ref(), reason, Moment::now());
        self.rests.insert(task, rest);
        None
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::{Notify, Semaphore};

    use super::*;
    use crate::database::Database;
    use crate::database::folder::{Claim, Folder};
    use crate::experiment::plan::{Outline, Point};
    use crate::experiment::settings::LOCAL;
    use crate::experiment::settings_file::SettingsFile;
    use crate::queue::{NewExperiment, NewPoint, Origin, Role, Until};
    use crate::report::Results;

    /// Takes as long over an experiment's results as the test wants.
    struct SlowHistorian {
        has_begun: Notify,
        may_finish: Semaphore,
    }

    impl Historian for SlowHistorian {
        fn record<'a>(&'a self, _: &'a Results) -> BoxFuture<'a, Result<()>> {
            async {
                self.has_begun.notify_one();
                self.may_finish.acquire().await.unwrap().forget();
                Ok(())
            }
            .boxed()
        }

        fn follow_up(&self, _: ExperimentId) -> BoxFuture<'_, Result<()>> {
            async { Ok(()) }.boxed()
        }
    }

    async fn enqueue_local_points(queue: &Queue, count: usize) -> ExperimentId {
        let mut point = Point::default();
        point.setup.launcher = LOCAL.into();
        let new_point = |_| NewPoint {
            point: point.clone(),
            machine: LOCAL.into(),
            needs: None,
            expected_wall: None,
        };
        let experiment = NewExperiment {
            uid: count.to_string(),
            name: "test".into(),
            labels: Default::default(),
            track: None,
            priority: 0,
            origin: Origin::User,
            parent: None,
            alert: None,
            idempotency_key: None,
            submitted_at: Moment::now(),
            not_before: Moment::now(),
            source: String::new(),
            outline: Outline::default(),
            definitions: queue.settings.last_valid().definitions(),
            stored_programs: Vec::new(),
            points: (0..count).map(new_point).collect(),
        };
        queue.enqueue(&experiment).await.unwrap()
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_long_analysis_holds_back_launches_on_this_host_and_nothing_else() {
        let path = tempfile::tempdir().unwrap();
        let Claim::Owned(folder) = Folder::claim(path.path()).unwrap() else {
            panic!("a new folder has no owner");
        };
        let database = Database::open(path.path(), false).await.unwrap();
        let settings = SettingsFile::open(None, path.path()).unwrap();
        let queue = Arc::new(Queue::new(database, folder, settings, Role::Serve));
        let historian = Arc::new(SlowHistorian {
            has_begun: Notify::new(),
            may_finish: Semaphore::new(0),
        });
        tokio::spawn(run(queue.clone(), historian.clone()));

        let analysed = enqueue_local_points(&queue, 0).await;
        historian.has_begun.notified().await;
        let held_back = enqueue_local_points(&queue, 1).await;
        let mut experiment = queue.experiment(held_back).await.unwrap();
        while experiment.waiting.is_none() && experiment.started_at.is_none() {
            experiment = queue.wait(held_back, Until::Change).await.unwrap();
        }
        assert_eq!(
            experiment.waiting.as_deref(),
            Some("it is behind experiment 1, whose results are being analysed")
        );

        let cancelled = queue.cancel(held_back).await.unwrap();
        assert_eq!(cancelled.state, State::Cancelled);
        assert_eq!(cancelled.started_at, None);
        historian.may_finish.add_permits(1);
        let ended = queue.wait(analysed, Until::End).await.unwrap();
        assert_eq!(ended.state, State::Passed);
    }
}
