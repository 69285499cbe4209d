//! Lets an exclusion follow its run when a corrected file moves that to another series or experiment.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use ranksweep_protocol::{Params, Value};
use sqlx::FromRow;

use super::content::{Content, Run, SeriesKey};
use super::row::plain_spelling;
use crate::base::ids::{ExperimentId, MachineId};
use crate::base::moment::Moment;
use crate::experiment::plan::{Labels, Point};

/// A stored run that is left out of its history.
#[derive(FromRow)]
pub struct ExcludedRun {
    pub experiment: ExperimentId,
    pub machine: MachineId,
    pub at: Moment,
    #[sqlx(json)]
    pub point: Point,
    #[sqlx(json)]
    pub labels: Labels,
    pub metric: String,
    pub unit: String,
    pub reason: String,
}

/// An experiment, and what it is about to hold.
pub struct Successor<'a> {
    pub experiment: ExperimentId,
    pub machine: MachineId,
    pub at: Moment,
    pub content: &'a Content,
}

/// The reason for which a run is to be excluded, by its experiment and series.
pub type Inherited<'a> = HashMap<(ExperimentId, SeriesKey<'a>), &'a str>;

/// Finds the runs that take the place of excluded ones which are about to go.
pub fn inherit<'a>(excluded: &'a [ExcludedRun], successors: &[Successor<'a>]) -> Inherited<'a> {
    let mut inherited = Inherited::new();
    if excluded.is_empty() {
        return inherited;
    }
    let mut staying = HashSet::new();
    let mut candidates = HashMap::<_, Vec<_>>::new();
    for successor in successors {
        for run in &successor.content.runs {
            staying.insert((successor.experiment, run.series_key()));
            let names = [&run.subject.benchmark, &run.metric].map(|name| plain_spelling(name));
            let place = (successor.machine, successor.at, names);
            candidates.entry(place).or_default().push((successor, run));
        }
    }
    for old in excluded {
        let series = (&*old.point.key, &*old.metric, &*old.unit);
        if staying.contains(&(old.experiment, series)) {
            continue;
        }
        let names = [&old.point.kernel, &old.metric].map(|name| plain_spelling(name));
        let candidates = candidates.get(&(old.machine, old.at, names));
        // A column that turns from a parameter into a label, or back, still tells runs apart.
        let heirs = (candidates.into_iter().flatten())
            .filter(|(_, run)| may_be_the_same(&old.point, run))
            .max_set_by_key(|(successor, run)| {
                count_among_labels(&old.point.params.to_map(), &successor.content.labels)
                    + count_among_labels(&run.subject.params, &old.labels)
            });
        for &(successor, run) in heirs {
            inherited.insert((successor.experiment, run.series_key()), &old.reason);
        }
    }
    inherited
}

/// Tells whether the two differ only in parameters that one of them lacks.
fn may_be_the_same(old: &Point, new: &Run) -> bool {
    let subject = &new.subject;
    let agrees = |(name, value)| {
        let other = subject.params.get::<String>(name);
        other.is_none_or(|other| other == value)
    };
    old.placement.ranks == subject.ranks
        && old.variant == subject.variant
        && old.params.iter().all(agrees)
}

fn count_among_labels(params: &Params, labels: &Labels) -> usize {
    let is_a_label = |value: &&Value| match value {
        Value::Text(text) => labels.values().contains(text),
        number => labels.values().contains(&number.to_string()),
    };
    params.values().filter(is_a_label).count()
}
