//! The dispatcher: one task that is woken whenever the queue changes, and keeps each machine busy.
//!
//! It keeps no state that matters: each pass reads what is wanted from the store, so a restart
//! takes the same path as any other pass. All that takes time runs in a task of its own.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use itertools::Itertools;
use tokio::sync::watch;
use tokio::task::{self, JoinError, JoinSet};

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
use crate::experiment::settings::Definitions;
use crate::launch::{Signal, Signals};

struct Running {
    task: Task,
    /// Only batches listen to it.
    signal: watch::Sender<Signal>,
}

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
    /// Those of the experiments that have not ended, so that no launch waits for them to be read.
    definitions: HashMap<ExperimentId, Arc<Definitions>>,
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
        definitions: HashMap::new(),
        loan: None,
    };
    loop {
        let due = match dispatcher.pass().await {
            Ok(due) => due,
            Err(error) => after_failure("dispatching is paused", &error),
        };
        tokio::select! {
            biased;
            goes_on = rest(&queue.stopping, &queue.wake_dispatcher, due) => if !goes_on { break },
            Some(ended) = dispatcher.tasks.join_next_with_id() => dispatcher.take_back(ended),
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
        let mut all_work = self.queue.store.work().await?;
        all_work.retain(|work| self.queue.dispatches(work.id));
        self.forget_all_but(&all_work);
        self.load_definitions(&all_work).await;
        let is_cancelling = all_work.iter().any(|work| work.cancelling);
        self.loan = is_cancelling.then(|| self.queue.folder.reserve.lend());

        let running_tasks = (self.running.values())
            .map(|running| running.task.clone())
            .collect_vec();
        let situation = Situation {
            work: &all_work,
            definitions: &self.definitions,
            running: &running_tasks,
            rests: &self.rests,
            has_room: self.queue.folder.check_room().is_ok(),
            now: Moment::now(),
        };
        for running in self.running.values() {
            running.raise(situation.signal_for(&running.task));
        }
        let turns = situation.turns();
        let due = if situation.has_room || all_work.is_empty() {
            situation.next_change()
        } else {
            Some(situation.now.plus(RETRY_SECONDS))
        };

        for task in turns.starts {
            let work = all_work.iter().find(|work| work.id == task.experiment);
            self.start(task, work.expect("a task is for one of the experiments"));
        }
        self.mark_overtaken(&all_work, &turns.waits).await;
        self.queue.publish_waits(revision, turns.waits);
        Ok(due)
    }

    fn forget_all_but(&mut self, all_work: &[Work]) {
        let active: HashSet<ExperimentId> = all_work.iter().map(|work| work.id).collect();
        self.definitions.retain(|id, _| active.contains(id));
        self.rests
            .retain(|task, _| active.contains(&task.experiment));
    }

    /// Reads the definitions that are not known yet. Where that fails, freezing will report why.
    async fn load_definitions(&mut self, all_work: &[Work]) {
        for work in all_work {
            if !self.definitions.contains_key(&work.id)
                && let Ok(Some(definitions)) = self.queue.store.definitions(work.id).await
            {
                self.definitions.insert(work.id, Arc::new(definitions));
            }
        }
    }

    /// Has experiments that lost their machine to another show as queued again.
    async fn mark_overtaken(&self, all_work: &[Work], waits: &HashMap<ExperimentId, Wait>) {
        for work in all_work {
            let is_overtaken = work.state == State::Running
                && work.batches.is_empty()
                && waits.get(&work.id).is_some_and(Wait::is_behind_launches);
            if !is_overtaken {
                continue;
            }
            match self.queue.store.mark_queued(work.id).await {
                Ok(()) => self.queue.announce(Changed::Experiment(work.id)),
                Err(error) => tracing::warn!("experiment {} shows as running: {error}", work.id),
            }
        }
    }

    fn start(&mut self, task: Task, work: &Work) {
        let first_signal = if work.cancelling {
            Signal::Cancel
        } else {
            Signal::Go
        };
        let (signal, signals) = watch::channel(first_signal);
        let queue = self.queue.clone();
        let historian = self.historian.clone();
        let id = work.id;
        let made_headway = |result: Result<()>| result.map(|()| Headway::Made);
        let job: BoxFuture<Result<Headway>> = match &task.activity {
            Activity::Batch(machine) => self.assignment(work, machine, signals).run().boxed(),
            Activity::Analysis => {
                async move { made_headway(queue.conclude(id, &*historian).await) }.boxed()
            }
            Activity::Cancellation => {
                async move { made_headway(queue.end_cancelled(id).await) }.boxed()
            }
            Activity::Freezing => async move { made_headway(queue.freeze_late(id).await) }.boxed(),
        };
        let handle = self.tasks.spawn(job);
        self.running.insert(handle.id(), Running { task, signal });
    }

    fn assignment(&self, work: &Work, machine: &str, signals: Signals) -> Assignment {
        // An experiment without definitions only has a batch to pick up, which launches nothing new.
        let definitions = match self.definitions.get(&work.id) {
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
        }
    }

    /// Frees what a task held, and has it rest if it came to nothing.
    fn take_back(&mut self, ended: Result<(task::Id, Result<Headway>), JoinError>) {
        let (handle, result) = match ended {
            Ok(ended) => ended,
            Err(panic) => (panic.id(), Err(anyhow::Error::new(panic).into())),
        };
        let Some(Running { task, .. }) = self.running.remove(&handle) else {
            return;
        };
        let previous = self.rests.remove(&task);
        let reason = match result {
            Ok(Headway::Made) => return,
            Ok(Headway::None) => None,
            Err(error) => Some(error.to_string()),
        };
        if let Some(reason) = &reason
            && previous.as_ref().and_then(|rest| rest.reason.as_ref()) != Some(reason)
        {
            let id = task.experiment;
            tracing::warn!("experiment {id} cannot go on for now: {reason}");
        }
        let rest = Rest::after(&task, previous.as_ref(), reason, Moment::now());
        self.rests.insert(task, rest);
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
