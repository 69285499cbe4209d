//! Makes ranked entries of changes.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::common::{Facet, common};
use super::grouping::{Group, groups};
use super::step::{Step, Subject, weight};
use super::types::{EntryOrder, Family, TimelineEntry, TimelineFilter, TimelineSeries};
use crate::base::ids::SeriesId;
use crate::base::moment::Moment;
use crate::report;
use crate::stats::median;
use crate::tracking::detect::Direction;
use crate::tracking::series::standing::size;

/// Changes whose sizes differ by more than this factor are not summed up in one figure, if their
/// metrics or kernels can tell them apart.
const WIDEST_FAMILY: f64 = 2.5;

/// An entry's changes in one direction are not split into more families than this.
const MOST_FAMILIES: usize = 8;

/// An entry that still lacks its causes and notes.
pub struct RankedEntry {
    pub entry: TimelineEntry,
    /// The series in which its `previous` and `experiment` follow each other.
    pub dated_by: SeriesId,
    pub previous_at: Moment,
}

/// Groups and ranks changes. Gives the entries that are kept, and how many match in all.
///
/// Groups are made of all series on a machine and track, and only then narrowed to the `shown`
/// ones. So a filter never moves a change to another date.
pub fn ranked(
    subjects: &[Subject],
    steps: &[Step],
    shown: &HashSet<SeriesId>,
    filter: &TimelineFilter,
) -> (Vec<RankedEntry>, usize) {
    let mut groups = steps
        .iter()
        .into_group_map_by(|step| place_of(step.subject))
        .into_values()
        .flat_map(groups)
        .filter(|group| is_in_period(day_of(group.first.placed.at), filter))
        .collect_vec();
    for group in &mut groups {
        group.steps.retain(|step| is_shown(step, shown, filter));
    }
    let ranked = groups
        .into_iter()
        .filter(|group| !group.steps.is_empty())
        .map(|group| (weight_of(&group.steps, filter), group))
        .sorted_by_key(|(_, group)| {
            (
                Reverse(group.first.placed.at),
                group.first.subject.span.name.id,
            )
        })
        .sorted_by(|(left, _), (right, _)| right.total_cmp(left));
    let total = ranked.len();

    let neighbours = subjects
        .iter()
        .into_group_map_by(|subject| place_of(subject));
    let mut entries = ranked
        .take(filter.top.map_or(usize::MAX, |top| top as usize))
        .zip(1..)
        .map(|((weight, group), rank)| {
            let neighbours = &neighbours[&place_of(group.first.subject)];
            RankedEntry {
                entry: entry(&group, rank, weight, families(&group, neighbours, filter)),
                dated_by: group.first.subject.span.name.id,
                previous_at: group.first.placed.previous_at,
            }
        })
        .collect_vec();
    if filter.order == Some(EntryOrder::Date) {
        entries.sort_by_key(|ranked| Reverse(ranked.entry.at));
    }
    (entries, total)
}

fn place_of(subject: &Subject) -> (&str, &str) {
    (&subject.span.name.machine, &subject.span.name.track)
}

pub fn day_of(moment: Moment) -> Date {
    TimeZone::UTC.to_datetime(Timestamp::from(moment)).date()
}

fn is_in_period(day: Date, filter: &TimelineFilter) -> bool {
    filter.since.is_none_or(|since| since <= day) && filter.until.is_none_or(|until| day <= until)
}

fn is_shown(step: &Step, shown: &HashSet<SeriesId>, filter: &TimelineFilter) -> bool {
    let direction = step.placed.change.direction;
    shown.contains(&step.subject.span.name.id)
        && filter.direction.is_none_or(|wanted| wanted == direction)
        && !(filter.standing && step.standing.undone_at.is_some())
}

/// Gives the size of a change, or of what is left of it where the filter asks for what stands.
fn shown_size(step: &Step, filter: &TimelineFilter) -> f64 {
    if filter.standing {
        size(step.standing.remaining)
    } else {
        step.size()
    }
}

fn weight_of(steps: &[&Step], filter: &TimelineFilter) -> f64 {
    steps
        .iter()
        .map(|step| weight(shown_size(step, filter)))
        .sum()
}

fn entry(group: &Group, rank: usize, weight: f64, families: Vec<Family>) -> TimelineEntry {
    let first = group.first;
    let undone = group
        .steps
        .iter()
        .filter_map(|step| step.standing.undone_at)
        .collect_vec();
    let is_undone = undone.len() == group.steps.len();
    let largest_first = group
        .steps
        .iter()
        .sorted_by(|left, right| right.size().total_cmp(&left.size()));
    let alerts = group.steps.iter().filter_map(|step| step.alert);
    TimelineEntry {
        date: day_of(first.placed.at),
        at: first.placed.at,
        machine: first.subject.span.name.machine.clone(),
        track: first.subject.span.name.track.clone(),
        rank,
        weight,
        families,
        series: largest_first.map(|step| series_of(step)).collect(),
        experiment: first.placed.experiment,
        previous: first.placed.previous,
        causes: Vec::new(),
        notes: Vec::new(),
        alerts: alerts
            .unique_by(|alert| alert.id)
            .sorted_by_key(|alert| alert.id)
            .collect(),
        undone: undone.len(),
        undone_at: undone.into_iter().max().filter(|_| is_undone),
    }
}

fn series_of(step: &Step) -> TimelineSeries {
    let name = &step.subject.span.name;
    let change = &step.placed.change;
    TimelineSeries {
        id: name.id,
        label: name.label.clone(),
        metric: name.metric.clone(),
        unit: name.unit.clone(),
        at: step.placed.at,
        experiment: step.placed.experiment,
        before: change.before,
        after: change.after,
        ratio: change.ratio,
        low: change.low,
        high: change.high,
        direction: change.direction,
        undone_at: step.standing.undone_at,
        remaining: step.standing.remaining,
    }
}

/// Sorts a group's changes into families, the weightiest first.
fn families(group: &Group, neighbours: &[&Subject], filter: &TimelineFilter) -> Vec<Family> {
    // "Every" speaks only of the series that could have shown the change.
    let at = group.first.placed.at;
    let members: HashSet<_> = group
        .steps
        .iter()
        .map(|step| step.subject.span.name.id)
        .collect();
    let running = neighbours
        .iter()
        .copied()
        .filter(|Subject { span, .. }| {
            (span.first < at && at <= span.last) || members.contains(&span.name.id)
        })
        .collect_vec();
    let (slower, faster): (Vec<&Step>, Vec<&Step>) = group
        .steps
        .iter()
        .partition(|step| step.placed.change.direction == Direction::Slower);
    [slower, faster]
        .into_iter()
        .filter(|steps| !steps.is_empty())
        .flat_map(|steps| split(steps, &running))
        .sorted_by(|left, right| weight_of(right, filter).total_cmp(&weight_of(left, filter)))
        .map(|steps| family(&steps, &running, filter))
        .collect()
}

fn subjects_of<'a>(steps: &[&Step<'a>]) -> Vec<&'a Subject> {
    steps.iter().map(|step| step.subject).collect()
}

/// Splits changes by metric, and then by kernel, unless one phrase and one figure fit them all.
fn split<'a>(steps: Vec<&'a Step<'a>>, running: &[&Subject]) -> Vec<Vec<&'a Step<'a>>> {
    let subjects = subjects_of(&steps);
    let sizes = steps.iter().map(|step| step.size());
    let is_even =
        sizes.clone().fold(0.0, f64::max) <= WIDEST_FAMILY * sizes.fold(f64::MAX, f64::min);
    if is_even && common(&subjects, running).is_exact {
        return vec![steps];
    }
    for facet in [Facet::Metric, Facet::Kernel] {
        let values = facet.values(&subjects);
        if !(2..=MOST_FAMILIES).contains(&values.len()) {
            continue;
        }
        let with_value = |value| {
            let has_value = |step: &&Step| facet.of(step.subject) == Some(value);
            steps.iter().copied().filter(has_value).collect_vec()
        };
        let parts = values.into_iter().map(with_value).collect_vec();
        // A line for each kernel is worth its room only if it says more than one for all.
        let is_telling = |part: &Vec<&Step>| common(&subjects_of(part), running).is_exact;
        let has_one_metric = Facet::Metric.values(running).len() == 1;
        if matches!(facet, Facet::Metric) {
            return parts
                .into_iter()
                .flat_map(|part| split(part, running))
                .collect();
        }
        if has_one_metric || parts.iter().all(is_telling) {
            return parts;
        }
    }
    vec![steps]
}

fn family(steps: &[&Step], running: &[&Subject], filter: &TimelineFilter) -> Family {
    let direction = steps[0].placed.change.direction;
    let sizes = steps
        .iter()
        .filter(|step| step.placed.change.ratio.is_some())
        .map(|step| shown_size(step, filter));
    let change = match (median(&sizes.collect_vec()), direction) {
        (Some(size), Direction::Slower) => report::change(size.exp()),
        (Some(size), Direction::Faster) => report::change((-size).exp()),
        (None, _) => direction.to_string(),
    };
    Family {
        common: common(&subjects_of(steps), running).text,
        direction,
        change,
        series: steps
            .iter()
            .map(|step| step.subject.span.name.id)
            .sorted()
            .collect(),
    }
}
