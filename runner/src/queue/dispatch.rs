//! The dispatcher: one task that is woken whenever the queue changes, and keeps each machine busy.
//!
//! It keeps no state that matters: each pass reads what is wanted from the store, so a restart
//! takes the same path as any other pass.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::watch;
use tokio::task::{self, JoinSet};

use super::batch::Start;
use super::{Historian, Queue, Work, batch};
use crate::base::background::{after_failure, rest};
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::settings::LOCAL;
use crate::launch::Signal;

/// After batches that came to nothing, a machine rests for 1, 2, 4… seconds, up to this.
const LONGEST_REST: f64 = 60.0;

struct Running {
    task: task::Id,
    experiment: ExperimentId,
    signal: watch::Sender<Signal>,
}

struct Dispatcher {
    queue: Arc<Queue>,
    historian: Arc<dyn Historian>,
    /// Each tells whether it finished a launch or was told to stop.
    tasks: JoinSet<bool>,
    /// By machine.
    running: HashMap<String, Running>,
    /// By machine: the fruitless batches in a row, and until when it rests.
    resting: HashMap<String, (i32, Moment)>,
}

pub async fn run(queue: Arc<Queue>, historian: Arc<dyn Historian>) {
    let mut dispatcher = Dispatcher {
        queue: queue.clone(),
        historian,
        tasks: JoinSet::new(),
        running: HashMap::new(),
        resting: HashMap::new(),
    };
    loop {
        let due = dispatcher
            .pass()
            .await
            .unwrap_or_else(|error| after_failure("dispatching is paused", &error));
        tokio::select! {
            biased;
            goes_on = rest(&queue.stopping, &queue.wake_dispatcher, due) => if !goes_on { break },
            Some(ended) = dispatcher.tasks.join_next_with_id() => {
                let (task, went_well) = ended.unwrap_or_else(|panic| (panic.id(), false));
                dispatcher.ended(task, went_well);
            }
        }
    }
    dispatcher
        .running
        .values()
        .for_each(|running| running.raise(Signal::Detach));
    while dispatcher.tasks.join_next().await.is_some() {}
}

impl Running {
    fn raise(&self, signal: Signal) {
        self.signal
            .send_if_modified(|current| std::mem::replace(current, signal.max(*current)) < signal);
    }
}

impl Dispatcher {
    /// Gives the time at which another pass is due, if nothing wakes it before.
    async fn pass(&mut self) -> Result<Option<Moment>> {
        let (queue, now) = (self.queue.clone(), Moment::now());
        let mut all = queue.store.work().await?;
        all.retain(|work| queue.dispatches(work.id));
        let is_ready = |work: &&Work| {
            work.state != State::Paused && !work.cancelling && work.not_before <= now
        };

        for (machine, running) in &self.running {
            let Some(own) = all.iter().find(|work| work.id == running.experiment) else {
                continue;
            };
            let outranked = all
                .iter()
                .filter(is_ready)
                .any(|other| other.priority > own.priority && other.machines.contains(machine));
            if own.cancelling {
                running.raise(Signal::Cancel);
            } else if own.state == State::Paused || outranked {
                running.raise(Signal::Yield);
            }
        }

        let mut due = all
            .iter()
            .map(|work| work.not_before)
            .chain(self.resting.values().map(|rest| rest.1))
            .filter(|&time| time > now)
            .min();
        let is_idle = |work: &&Work| {
            work.batches.is_empty()
                && self
                    .running
                    .values()
                    .all(|running| running.experiment != work.id)
        };
        // Analysis would disturb a launch on this host, so it waits for the gap after one.
        let can_end = |work: &&Work| {
            work.cancelling || work.machines.is_empty() && !self.running.contains_key(LOCAL)
        };
        for work in all.iter().filter(is_idle).filter(can_end) {
            // One that cannot be ended must not hold up the rest.
            match queue.conclude(work, &*self.historian).await {
                Ok(()) => return Ok(Some(now)),
                Err(error) => {
                    due = after_failure(&format!("experiment {} cannot be ended", work.id), &error)
                }
            }
        }

        for work in &all {
            for open in &work.batches {
                self.start(
                    &open.machine,
                    work,
                    Start::Resume(Box::new(open.clone())),
                    now,
                );
            }
        }
        for work in all.iter().filter(is_ready) {
            for machine in &work.machines {
                queue.folder.check_room()?;
                self.start(machine, work, Start::Claim, now);
            }
        }
        Ok(due)
    }

    /// Does nothing if the machine is busy or resting.
    fn start(&mut self, machine: &str, work: &Work, start: Start, now: Moment) {
        if self.running.contains_key(machine)
            || self.resting.get(machine).is_some_and(|rest| rest.1 > now)
        {
            return;
        }
        let (signal, signals) = watch::channel(if work.cancelling {
            Signal::Cancel
        } else {
            Signal::Go
        });
        let job = batch::run(
            self.queue.clone(),
            work.id,
            work.uid.clone(),
            machine.into(),
            start,
            signals,
        );
        self.running.insert(
            machine.into(),
            Running {
                task: self.tasks.spawn(job).id(),
                experiment: work.id,
                signal,
            },
        );
    }

    fn ended(&mut self, task: task::Id, went_well: bool) {
        for (machine, _) in self.running.extract_if(|_, running| running.task == task) {
            let failures = self.resting.remove(&machine).map_or(0, |rest| rest.0);
            if !went_well {
                self.resting.insert(
                    machine,
                    (
                        failures + 1,
                        Moment::now().plus(2f64.powi(failures).min(LONGEST_REST)),
                    ),
                );
            }
        }
    }
}
