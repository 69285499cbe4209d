//! Whose turn it is: which tasks to start, which to stop, and why the rest must wait.
//!
//! A machine runs one batch at a time. The host that ranksweep runs on does one thing at a time,
//! whatever its launchers call it: a batch, or the analysis that would disturb that batch's timings.

use std::collections::HashMap;
use std::sync::Arc;

use super::work::Work;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::settings::Definitions;
use crate::launch::Signal;

/// After attempts that came to nothing, a task rests for 1, 2, 4… seconds, up to this.
const LONGEST_REST: f64 = 60.0;

/// Nothing tells the dispatcher that the settings have changed, so it looks this often.
const REST_FOR_SETTINGS: f64 = 2.0;

/// A batch keeps its machine through this many rests. After that, other work may go past it.
const RESTS_WITH_MACHINE_KEPT: i32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    /// Running a batch on the machine with this label, or picking up one that was left open there.
    Batch(String),
    /// Deciding what to launch next, and ending the experiment if that is nothing.
    Analysis,
    /// Ending a cancelled experiment whose processes have gone.
    Cancellation,
    /// Finding the definitions of an experiment that was stored without any.
    Freezing,
}

/// Something to be done for an experiment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Task {
    pub experiment: ExperimentId,
    pub activity: Activity,
    /// Whether it needs this host to itself.
    pub takes_this_host: bool,
}

impl Task {
    fn is_same(&self, other: &Self) -> bool {
        self.experiment == other.experiment && self.activity == other.activity
    }

    fn excludes(&self, other: &Self) -> bool {
        let share_a_machine =
            matches!(self.activity, Activity::Batch(_)) && self.activity == other.activity;
        share_a_machine || self.takes_this_host && other.takes_this_host
    }
}

/// The pause of a task whose last attempts came to nothing.
pub struct Rest {
    failures: i32,
    until: Moment,
    /// What went wrong, unless the launcher has stored that with the experiment.
    pub reason: Option<String>,
}

impl Rest {
    /// The rest that follows a failure at `now`. `previous` is the one before that attempt.
    pub fn after(
        task: &Task,
        previous: Option<&Self>,
        reason: Option<String>,
        now: Moment,
    ) -> Self {
        let earlier_failures = previous.map_or(0, |rest| rest.failures);
        let longest = match task.activity {
            Activity::Freezing => REST_FOR_SETTINGS,
            _ => LONGEST_REST,
        };
        Self {
            failures: earlier_failures + 1,
            until: now.plus(2f64.powi(earlier_failures).min(longest)),
            reason,
        }
    }
}

/// Why nothing of an experiment is running.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    /// A task of another experiment has what it needs.
    Behind(Task),
    NotBefore(Moment),
    /// Its last attempt failed for this reason, and another will follow.
    Trouble(String),
}

impl Wait {
    /// Whether another experiment's launches have taken its place.
    pub fn is_behind_launches(&self) -> bool {
        matches!(self, Self::Behind(task) if matches!(task.activity, Activity::Batch(_)))
    }
}

impl std::fmt::Display for Wait {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Behind(task) => match &task.activity {
                Activity::Batch(machine) => write!(
                    out,
                    "it is behind experiment {}, which is using the machine `{machine}`",
                    task.experiment
                ),
                _ => write!(
                    out,
                    "it is behind experiment {}, whose results are being analysed",
                    task.experiment
                ),
            },
            Self::NotBefore(time) => write!(out, "it is not due before {}", time.local_time()),
            Self::Trouble(reason) => out.write_str(reason),
        }
    }
}

/// All that the choice depends on.
pub struct Situation<'a> {
    /// The experiments that have not ended, in the order of their turn.
    pub work: &'a [Work],
    pub definitions: &'a HashMap<ExperimentId, Arc<Definitions>>,
    pub running: &'a [Task],
    pub rests: &'a HashMap<Task, Rest>,
    /// Whether the disk has room for results.
    pub has_room: bool,
    pub now: Moment,
}

#[derive(Default)]
pub struct Turns {
    pub starts: Vec<Task>,
    pub waits: HashMap<ExperimentId, Wait>,
}

impl Situation<'_> {
    /// Chooses the tasks to start now.
    ///
    /// Endings come first, so that they get the gap after a launch on this host. Batches that were
    /// left open come before new ones, since their processes may still be on the machine.
    pub fn turns(&self) -> Turns {
        let mut turns = Turns::default();
        let mut holders = self.running.to_vec();
        for task in self.work.iter().filter_map(|work| self.ending(work)) {
            self.take_turn(&task, &mut holders, &mut turns);
        }
        for task in self.work.iter().flat_map(resumptions) {
            self.take_turn(&task, &mut holders, &mut turns);
            holders.push(task);
        }
        for work in self.work {
            if work.not_before > self.now && work.state != State::Paused && !work.cancelling {
                let wait = Wait::NotBefore(work.not_before);
                turns.waits.insert(work.id, wait);
            }
            for task in self.launching(work) {
                self.take_turn(&task, &mut holders, &mut turns);
            }
        }
        for task in self.running.iter().chain(&turns.starts) {
            // Another try at one of these is no progress, so the reason for the wait stays.
            if !matches!(task.activity, Activity::Freezing | Activity::Cancellation) {
                turns.waits.remove(&task.experiment);
            }
        }
        turns
    }

    /// Starts a task unless it is under way, resting, or excluded by one of the `holders`.
    fn take_turn(&self, task: &Task, holders: &mut Vec<Task>, turns: &mut Turns) {
        let rest = self.rests.get(task);
        if let Some(reason) = rest.and_then(|rest| rest.reason.clone()) {
            turns.waits.insert(task.experiment, Wait::Trouble(reason));
        }
        if holders.iter().any(|holder| holder.is_same(task)) {
            return;
        }
        if let Some(rest) = rest.filter(|rest| rest.until > self.now) {
            if rest.failures <= RESTS_WITH_MACHINE_KEPT && task.activity != Activity::Analysis {
                holders.push(task.clone());
            }
            return;
        }
        let is_in_the_way =
            |holder: &&Task| holder.excludes(task) || self.share_a_cap(holder, task);
        match holders.iter().find(is_in_the_way) {
            Some(holder) if holder.experiment == task.experiment => {}
            Some(holder) => {
                let wait = Wait::Behind(holder.clone());
                turns.waits.entry(task.experiment).or_insert(wait);
            }
            None => {
                holders.push(task.clone());
                turns.starts.push(task.clone());
            }
        }
    }

    /// Whether two batches draw on one experiment's cap on node-hours. Each may spend all that is
    /// left of it, so they take turns.
    fn share_a_cap(&self, one: &Task, other: &Task) -> bool {
        one.experiment == other.experiment && self.is_capped(one) && self.is_capped(other)
    }

    fn is_capped(&self, task: &Task) -> bool {
        let (Activity::Batch(machine), Some(definitions)) =
            (&task.activity, self.definitions.get(&task.experiment))
        else {
            return false;
        };
        (definitions.launchers.values())
            .any(|launcher| launcher.machine == *machine && launcher.max_node_hours.is_some())
    }

    /// What a running batch should do: go on, give way after the launch under way, or end now.
    pub fn signal_for(&self, task: &Task) -> Signal {
        let Some(own_work) = self.work.iter().find(|work| work.id == task.experiment) else {
            return Signal::Go;
        };
        let is_outranked = self
            .work
            .iter()
            .filter(|other| other.priority > own_work.priority)
            .flat_map(|other| self.launching(other))
            .any(|rival| rival.excludes(task) && !self.is_resting(&rival));
        if own_work.cancelling {
            Signal::Cancel
        } else if own_work.state == State::Paused || is_outranked {
            Signal::Yield
        } else {
            Signal::Go
        }
    }

    /// Whether a batch may be followed by its experiment's next, for as long as nothing else changes.
    ///
    /// That is so if no task that comes before it in [`Self::turns`] wants what it has.
    pub fn keeps_turn(&self, task: &Task) -> bool {
        let is_rival = |other: Task| {
            !other.is_same(task) && (other.excludes(task) || self.share_a_cap(&other, task))
        };
        let endings = self.work.iter().filter_map(|work| self.ending(work));
        let left_open = self.work.iter().flat_map(resumptions);
        if endings.chain(left_open).any(is_rival) {
            return false;
        }
        for other in self.work.iter().flat_map(|work| self.launching(work)) {
            if other == *task {
                return true;
            }
            if is_rival(other) {
                return false;
            }
        }
        false
    }

    /// The next time at which a rest ends or an experiment falls due.
    pub fn next_change(&self) -> Option<Moment> {
        let due_times = self.work.iter().map(|work| work.not_before);
        let ends_of_rests = self.rests.values().map(|rest| rest.until);
        due_times
            .chain(ends_of_rests)
            .filter(|&time| time > self.now)
            .min()
    }

    fn is_resting(&self, task: &Task) -> bool {
        let rest = self.rests.get(task);
        rest.is_some_and(|rest| rest.until > self.now)
    }

    /// The task that may end an experiment, once nothing else of it is under way.
    fn ending(&self, work: &Work) -> Option<Task> {
        let is_under_way = self.running.iter().any(|task| task.experiment == work.id);
        if is_under_way || !work.batches.is_empty() {
            return None;
        }
        let activity = if work.cancelling {
            Activity::Cancellation
        } else if work.machines.is_empty() && self.has_room {
            Activity::Analysis
        } else {
            return None;
        };
        Some(Task {
            experiment: work.id,
            takes_this_host: activity == Activity::Analysis,
            activity,
        })
    }

    /// The tasks that would get an experiment's queued launches under way.
    fn launching(&self, work: &Work) -> Vec<Task> {
        let is_ready = work.state != State::Paused && work.not_before <= self.now;
        if !is_ready || work.cancelling || work.machines.is_empty() || !self.has_room {
            return Vec::new();
        }
        let Some(definitions) = self.definitions.get(&work.id) else {
            return vec![Task {
                experiment: work.id,
                activity: Activity::Freezing,
                takes_this_host: false,
            }];
        };
        let batch_on = |machine: &String| Task {
            experiment: work.id,
            activity: Activity::Batch(machine.clone()),
            takes_this_host: (definitions.launchers.values())
                .any(|launcher| launcher.machine == *machine && launcher.uses_this_host()),
        };
        work.machines.iter().map(batch_on).collect()
    }
}

fn resumptions(work: &Work) -> impl Iterator<Item = Task> {
    work.batches.iter().map(|batch| Task {
        experiment: work.id,
        activity: Activity::Batch(batch.machine.clone()),
        takes_this_host: batch.launcher.uses_this_host(),
    })
}
