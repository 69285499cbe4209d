//! Decides which changes began together.
//!
//! A change happened between two runs of its series. The moment that lies in the weightiest set of
//! such gaps makes a cohort of them, which so takes in the series that missed a night, and the
//! rest make further cohorts. Then each cohort's changes join a better supported one a run or two
//! away, if they look like it.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::step::Step;
use crate::base::ids::SeriesId;
use crate::base::moment::Moment;

/// The most runs by which a series may misplace a change.
const MOST_RUNS_AWAY: usize = 2;

/// What a change counts for a moment that is a run or two away. This makes a group start in the
/// middle of changes that are spread evenly.
const NEARBY_SHARE: f64 = 0.25;

/// This many changes at one run are an event of their own, unless they look just like the group.
const BROAD: usize = 5;

/// A broader cohort is judged by this many of its changes, since each is compared with all others.
const MOST_SAMPLED: usize = 100;

/// Two changes look alike if their sizes differ by less than the first factor, and just alike
/// within the second.
const ALIKE: f64 = 2.5;
const JUST_ALIKE: f64 = 1.6;

/// Noise easily hides the first runs of a change under this size, which is about 10%.
const SLIGHT_SIZE: f64 = 0.1;

/// A group dates from the run by which this share of its weight had shown.
const SHOWN_SHARE: f64 = 0.2;

/// Changes that began together. No series has two of them.
pub struct Group<'a> {
    /// The change that dates the group.
    pub first: &'a Step<'a>,
    pub steps: Vec<&'a Step<'a>>,
}

/// Changes that may all have happened at one moment.
struct Cohort<'a> {
    moment: Moment,
    /// How many seconds from that moment a change may have first shown, and still join.
    reach: f64,
    steps: Vec<&'a Step<'a>>,
}

/// A cohort that stands on its own, with the changes that have joined it from nearby runs.
struct Event<'a> {
    core: Cohort<'a>,
    stragglers: Vec<&'a Step<'a>>,
    series: HashSet<SeriesId>,
}

/// Puts each of the changes on one machine and track into one group.
pub fn groups<'a>(steps: impl IntoIterator<Item = &'a Step<'a>>) -> Vec<Group<'a>> {
    let mut events = BTreeMap::<Moment, Event>::new();
    for mut cohort in cohorts(steps) {
        let period = cohort.moment.plus(-cohort.reach)..=cohort.moment.plus(cohort.reach);
        let weight = total_weight(&cohort.steps);
        // An event that has lost most of its changes to another must not draw in a larger one.
        let mut nearby = events
            .range_mut(period)
            .map(|(_, event)| event)
            .filter(|event| weight <= 2.0 * total_weight(&event.core.steps))
            .collect_vec();
        join_nearby(&mut cohort, &mut nearby);
        if !cohort.steps.is_empty() {
            events.insert(cohort.moment, Event::new(cohort));
        }
    }
    let group = |Event {
                     core, stragglers, ..
                 }| Group {
        first: first_to_show(&core.steps),
        steps: [core.steps, stragglers].concat(),
    };
    events.into_values().map(group).collect()
}

/// Splits changes into cohorts, the best supported first. No two have the same moment.
fn cohorts<'a>(steps: impl IntoIterator<Item = &'a Step<'a>>) -> Vec<Cohort<'a>> {
    let mut waiting = BTreeMap::<Moment, Vec<&Step>>::new();
    for step in steps {
        waiting.entry(step.placed.at).or_default().push(step);
    }
    let mut cohorts = Vec::new();
    for moment in moments_by_support(&waiting) {
        let Some(seen_then) = waiting.remove(&moment).filter(|steps| !steps.is_empty()) else {
            continue;
        };
        let reach = seen_then.iter().map(|step| step.reach).fold(0.0, f64::max);
        let mut steps = seen_then.clone();
        for (_, later) in waiting.range_mut(moment..=moment.plus(reach)) {
            steps.extend(later.extract_if(.., |step| {
                runs_away(step, moment) == Some(0) && !is_of_other_commit(step, &seen_then)
            }));
        }
        cohorts.push(Cohort {
            moment,
            reach,
            steps,
        });
    }
    cohorts
}

/// Orders the moments at which changes first showed by the weight of all that may have begun then.
fn moments_by_support(steps: &BTreeMap<Moment, Vec<&Step>>) -> Vec<Moment> {
    let moments = steps.keys().copied().collect_vec();
    let place_after = |moment: Moment| moments.partition_point(|&other| other <= moment);
    // Each change raises the support where its stretch of time starts, and lowers it after its end.
    let mut rises = vec![0.0; moments.len() + 1];
    for step in steps.values().flatten() {
        let at = step.placed.at;
        let mut add = |after: Moment, until: Moment, weight: f64| {
            rises[place_after(after.max(at.plus(-step.reach)))] += weight;
            rises[place_after(until.min(at.plus(step.reach)))] -= weight;
        };
        add(
            step.placed.previous_at,
            at,
            (1.0 - NEARBY_SHARE) * step.weight(),
        );
        if let (Some(&earliest), Some(&latest)) = (step.runs.first(), step.runs.last()) {
            add(earliest, latest, NEARBY_SHARE * step.weight());
        }
    }
    let supports = rises.iter().scan(0.0, |support: &mut f64, rise| {
        *support += rise;
        Some(*support)
    });
    supports
        .zip(moments.iter().copied())
        .sorted_by(|(left, _), (right, _)| right.total_cmp(left))
        .map(|(_, moment)| moment)
        .collect()
}

/// Counts the runs of a change's series that lie between it and a moment. It is 0 if the change
/// may have happened at that moment, and `None` if it is too far from it.
fn runs_away(step: &Step, moment: Moment) -> Option<usize> {
    let at = step.placed.at;
    let between = at.min(moment)..at.max(moment);
    let count = step.runs.iter().filter(|run| between.contains(run)).count();
    let is_near = count <= MOST_RUNS_AWAY && at.seconds_since(moment).abs() <= step.reach;
    is_near.then_some(count)
}

/// Tells whether a change first showed at another commit than these did, and is unlike them. One
/// whose series missed a run had no chance to show at their commit, so only its direction counts.
fn is_of_other_commit(step: &Step, seen: &[&Step]) -> bool {
    let factor = if step.follows_a_gap { f64::MAX } else { ALIKE };
    seen.iter().all(|other| {
        let commits = step.commit.as_ref().zip(other.commit.as_ref());
        commits.is_some_and(|(own, other)| own != other) && !are_alike(step, other, factor)
    })
}

fn are_alike(left: &Step, right: &Step, factor: f64) -> bool {
    left.placed.change.direction == right.placed.change.direction
        && left.size().max(right.size()) <= factor * left.size().min(right.size())
}

/// Counts the changes of the same metric that are just like this one.
fn twins_among(step: &Step, others: &[&Step]) -> usize {
    let metric = &step.subject.span.name.metric;
    others
        .iter()
        .filter(|other| other.subject.span.name.metric == *metric)
        .filter(|other| are_alike(step, other, JUST_ALIKE))
        .count()
}

/// Moves those of a cohort's changes that belong to a nearby event there.
fn join_nearby<'a>(cohort: &mut Cohort<'a>, nearby: &mut [&mut Event<'a>]) {
    if cohort.steps.len() < BROAD {
        cohort.steps.retain(|step| !join_likeliest(step, nearby));
    } else if let Some(event) = nearby
        .iter_mut()
        .find(|event| event.is_continued_by(cohort))
    {
        cohort.steps.retain(|step| !event.admit(step));
    } else if cohort.steps.len() <= MOST_SAMPLED {
        // The cohort is an event of its own, but a few in it may be part of a larger family nearby.
        let companions = cohort.steps.clone();
        cohort.steps.retain(|step| {
            let twins_here = twins_among(step, &companions);
            let has_its_family = |event: &Event| twins_among(step, &event.core.steps) > twins_here;
            twins_here >= BROAD
                || !nearby
                    .iter_mut()
                    .any(|event| has_its_family(event) && event.admit(step))
        });
    }
}

/// Adds a change to the event that it looks most like, and tells whether there was one.
fn join_likeliest<'a>(step: &'a Step<'a>, nearby: &mut [&mut Event<'a>]) -> bool {
    let factor = if step.size() < SLIGHT_SIZE {
        f64::MAX
    } else {
        ALIKE
    };
    nearby
        .iter_mut()
        .filter(|event| event.has_room_for(step))
        .filter(|event| {
            event
                .core
                .steps
                .iter()
                .any(|member| are_alike(step, member, factor))
        })
        .max_by_key(|event| (twins_among(step, &event.core.steps), event.core.steps.len()))
        .is_some_and(|event| event.admit(step))
}

impl<'a> Event<'a> {
    fn new(core: Cohort<'a>) -> Self {
        Self {
            series: core
                .steps
                .iter()
                .map(|step| step.subject.span.name.id)
                .collect(),
            stragglers: Vec::new(),
            core,
        }
    }

    /// Tells whether a change is near enough, and its series has not changed in this event yet.
    fn has_room_for(&self, step: &Step) -> bool {
        let Cohort { moment, reach, .. } = self.core;
        runs_away(step, moment).is_some_and(|runs| runs > 0)
            && step.placed.at.seconds_since(moment).abs() <= reach
            && !self.series.contains(&step.subject.span.name.id)
    }

    fn admit(&mut self, step: &'a Step<'a>) -> bool {
        let has_room = self.has_room_for(step);
        if has_room {
            self.series.insert(step.subject.span.name.id);
            self.stragglers.push(step);
        }
        has_room
    }

    /// Tells whether a broad cohort is more of the same: two thirds of its changes have about as
    /// many twins here as among themselves, and they are not all of a kernel that is new here.
    fn is_continued_by(&self, cohort: &Cohort) -> bool {
        let core = &self.core.steps;
        let sample = cohort
            .steps
            .iter()
            .step_by(cohort.steps.len().div_ceil(MOST_SAMPLED));
        let at_home = sample.clone().filter(|step| {
            self.has_room_for(step)
                && 2 * twins_among(step, core) >= twins_among(step, &cohort.steps)
        });
        let kernel = &cohort.steps[0].subject.coordinates.kernel;
        let is_of_kernel = |step: &&Step| step.subject.coordinates.kernel == *kernel;
        let has_own_kernel =
            cohort.steps.iter().all(is_of_kernel) && !core.iter().any(is_of_kernel);
        !has_own_kernel && 3 * at_home.count() >= 2 * sample.len()
    }
}

fn total_weight(steps: &[&Step]) -> f64 {
    steps.iter().map(|step| step.weight()).sum()
}

/// Finds the change that dates a group. A stray one, on a night that the others missed, does not.
fn first_to_show<'a>(core: &[&'a Step<'a>]) -> &'a Step<'a> {
    let needed = SHOWN_SHARE * total_weight(core);
    let mut shown = 0.0;
    let in_order = core.iter().copied().sorted_by_key(|step| step.placed.at);
    let at = in_order
        .map(|step| {
            shown += step.weight();
            (step.placed.at, shown)
        })
        .find(|&(_, shown)| shown >= needed)
        .map(|(at, _)| at);
    // Of the series that showed it then, the one that ran last before it narrows the cause most.
    core.iter()
        .copied()
        .filter(|step| Some(step.placed.at) == at)
        .max_by(|left, right| {
            let by_previous = left.placed.previous_at.cmp(&right.placed.previous_at);
            by_previous.then(left.size().total_cmp(&right.size()))
        })
        .unwrap_or(core[0])
}
