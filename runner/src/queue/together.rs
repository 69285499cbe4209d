//! What an experiment's author is told about `together`: where it cannot work, and what it saves.

use std::collections::HashMap;

use itertools::Itertools;
use ranksweep_protocol::{Needs, Sharing};

use super::{NewExperiment, NewPoint};
use crate::base::{limits, units};
use crate::experiment::plan::{Company, Outline, Point};

/// The seconds that starting MPI takes, on one host and on several, until a launch has shown it.
const START_ON_ONE_HOST: f64 = 0.2;
const START_ON_SEVERAL_HOSTS: f64 = 1.0;

/// The launch of a point with less work than this is little more than the start of MPI.
const TRIFLING_SECONDS: f64 = 0.01;

const WRAPPED: &str = "a wrapper could not tell them apart";
const OLDER_WORKER: &str = "its launcher's worker is of an earlier release";

/// Adds a note on the points that are to be measured together, but get launches of their own.
pub fn note_points_left_alone(experiment: &mut NewExperiment) {
    let is_whole = experiment.outline.partial != Some(true);
    let mut notes = Vec::new();
    let points = experiment.points.iter();
    let asking = points.filter(|planned| planned.point.together && !planned.is_program());
    for points in by_sweep(asking) {
        let kernel = &points[0].point.kernel;
        let reasons = points
            .iter()
            .filter_map(|planned| reason_to_be_alone(planned));
        let reasons = reasons.sorted().dedup_with_count().collect_vec();
        for (count, reason) in &reasons {
            let subject = units::count(*count, "point", "points");
            notes.push(format!(
                "`together` has no effect on {subject} of `{kernel}`, since {reason}."
            ));
        }
        let has_no_company = points.len() > 1 && launches_together(&points) == points.len();
        if is_whole && reasons.is_empty() && has_no_company {
            notes.push(format!(
                "`together` has no effect on `{kernel}`, since each of its points starts MPI in \
                 another way."
            ));
        }
    }
    for note in notes {
        if !experiment.outline.notes.contains(&note) {
            experiment.outline.notes.push(note);
        }
    }
}

fn reason_to_be_alone(planned: &NewPoint) -> Option<&str> {
    if planned.point.setup.wrapper.is_some() {
        return Some(WRAPPED);
    }
    match &planned.needs.as_ref()?.sharing {
        None => Some(OLDER_WORKER),
        Some(Sharing::Never(reason)) => Some(reason),
        Some(_) => None,
    }
}

/// Suggests `together` for each sweep that spends most of its time on starts of MPI, if that would
/// spare a good part of them.
pub fn suggestions(outline: &Outline, points: &[NewPoint]) -> Vec<String> {
    let mut suggestions = Vec::new();
    for points in by_sweep(points.iter()) {
        let launches = launches_together(&points);
        let is_together = points.iter().any(|planned| planned.point.together);
        if is_together || 3 * launches > 2 * points.len() || !is_mostly_starting(&points) {
            continue;
        }
        let sweep = &outline.sweeps[points[0].point.sweep];
        suggestions.push(format!(
            "Starting MPI would take most of the time of `{}`. With `together = true` in that \
             sweep, a round would start it {}, and not {} times.",
            sweep.name.as_ref().unwrap_or(&sweep.kernel),
            match launches {
                1 => "once".into(),
                _ => format!("{launches} times"),
            },
            points.len()
        ));
    }
    suggestions
}

/// Groups points by the sweep that launches them, in the order of the sweeps.
fn by_sweep<'a>(points: impl Iterator<Item = &'a NewPoint>) -> Vec<Vec<&'a NewPoint>> {
    let groups = points.into_group_map_by(|planned| planned.point.sweep);
    let in_order = groups.into_iter().sorted_by_key(|&(sweep, _)| sweep);
    in_order.map(|(_, points)| points).collect()
}

/// Counts what the points of one round save by being measured together.
#[derive(Default)]
pub struct Round {
    size_by_company: HashMap<String, usize>,
}

impl Round {
    pub fn add(&mut self, point: &Point, needs: Option<&Needs>) {
        if let Some(company) = Company::of(point, needs) {
            *self.size_by_company.entry(company.key()).or_default() += 1;
        }
    }

    /// How many of its launches need no start of MPI of their own, if none fails.
    pub fn spared_starts(&self) -> usize {
        let spared = |&size: &usize| size - size.div_ceil(limits::POINTS_PER_LAUNCH);
        self.size_by_company.values().map(spared).sum()
    }
}

/// How many starts of MPI a round of these points saves if they are measured together.
pub fn spared_starts<'a>(points: impl IntoIterator<Item = &'a NewPoint>) -> usize {
    let mut round = Round::default();
    for planned in points {
        round.add(&planned.point, planned.needs.as_ref());
    }
    round.spared_starts()
}

/// How often a round of these points starts MPI if they are measured together.
fn launches_together(points: &[&NewPoint]) -> usize {
    points.len() - spared_starts(points.iter().copied())
}

/// The seconds of a profiled launch of a point whose timed ones take `wall`. It is launched alone,
/// so it does not share the start of MPI as those may.
pub fn profiled_wall(point: &Point, wall: f64) -> f64 {
    if point.together {
        wall + assumed_start(point)
    } else {
        wall
    }
}

fn assumed_start(point: &Point) -> f64 {
    match point.ranks_by_host.len() {
        0 | 1 => START_ON_ONE_HOST,
        _ => START_ON_SEVERAL_HOSTS,
    }
}

/// The seconds that so many rounds of a point take, with the profiled launches, if a timed one takes `wall`.
pub fn seconds_of_rounds(outline: &Outline, point: &Point, wall: f64, rounds: u32) -> f64 {
    let profiled = outline.with_profiled(rounds) - rounds;
    wall * f64::from(rounds) + profiled_wall(point, wall) * f64::from(profiled)
}

/// Whether starting MPI takes these points longer than their work does.
///
/// Earlier launches tell that, if one of them did next to no work. Otherwise the worker's rough
/// estimates have to do.
fn is_mostly_starting(points: &[&NewPoint]) -> bool {
    let rough_seconds = |planned: &NewPoint| {
        let needs = planned.needs.as_ref();
        (needs.and_then(|needs| needs.rough_seconds)).unwrap_or(f64::INFINITY)
    };
    let measured_start = (points.iter())
        .filter(|planned| rough_seconds(planned) < TRIFLING_SECONDS)
        .filter_map(|planned| planned.expected_wall)
        .reduce(f64::min);
    let start_less_work = |planned: &&NewPoint| {
        let start = measured_start.unwrap_or(assumed_start(&planned.point));
        let work = match planned.expected_wall.filter(|_| measured_start.is_some()) {
            Some(wall) => wall - start,
            None => rough_seconds(planned),
        };
        start - work
    };
    points.iter().map(start_less_work).sum::<f64>() > 0.0
}
