//! Groups the points that differ only in what is searched.

use std::collections::HashMap;

use itertools::Itertools;

use crate::base::state::State;
use crate::experiment::plan::{Outline, Point, SweepOutline};
use crate::report::results::MeasuredPoint;
use crate::report::types::MetricReport;

/// The points of one sweep that have the same value on every axis that is not searched.
pub struct Contest<'a> {
    pub sweep: usize,
    /// In the order of the experiment's points. Defaults that were added are among them.
    pub members: Vec<&'a MeasuredPoint>,
    /// The metric that decides.
    pub metric: String,
}

/// A member that can win, with what it has measured of the metric that decides.
#[derive(Clone, Copy)]
pub struct Contender<'a> {
    pub measured: &'a MeasuredPoint,
    pub metric: &'a MetricReport,
}

impl<'a> Contest<'a> {
    /// Lists the members that were written in the sweep, have values, and have not failed.
    pub fn contenders(&self) -> Vec<Contender<'a>> {
        let contender = |&measured: &&'a MeasuredPoint| {
            let metric = measured.metrics.get(&self.metric)?;
            let can_win = measured.state != State::Failed
                && !measured.point.is_added_for_defaults
                && !metric.values.is_empty();
            can_win.then_some(Contender { measured, metric })
        };
        self.members.iter().filter_map(contender).collect()
    }
}

/// The axes of a sweep that tell its contests apart.
pub(super) fn other_axes(sweep: &SweepOutline) -> impl Iterator<Item = &str> {
    let axes = sweep.axes.iter();
    axes.filter(|axis| !sweep.searched.contains(axis))
        .map(String::as_str)
}

/// Lists an experiment's contests in the order written. There are none without `[best]`.
pub fn contests<'a>(outline: &Outline, points: &'a [MeasuredPoint]) -> Vec<Contest<'a>> {
    let Some(search) = &outline.search else {
        return Vec::new();
    };
    let mut contests = Vec::<Contest>::new();
    let mut place_by_problem = HashMap::new();
    for measured in points {
        for (index, sweep) in searched_sweeps(outline, &measured.point) {
            let problem = (index, measured.point.coordinates(other_axes(sweep)));
            let place = *place_by_problem.entry(problem).or_insert(contests.len());
            if place == contests.len() {
                contests.push(Contest {
                    sweep: index,
                    members: Vec::new(),
                    metric: String::new(),
                });
            }
            contests[place].members.push(measured);
        }
    }
    for contest in &mut contests {
        // Only a point that has values knows which metric is its primary one.
        let members = contest.members.iter().copied();
        let measured = members.find_or_first(|member| member.launches > 0);
        let primary = measured.map(|measured| &measured.primary_metric);
        contest.metric = search
            .metric
            .as_ref()
            .or(primary)
            .cloned()
            .unwrap_or_default();
    }
    contests.sort_by_key(|contest| contest.sweep);
    contests
}

fn searched_sweeps<'a>(
    outline: &'a Outline,
    point: &'a Point,
) -> impl Iterator<Item = (usize, &'a SweepOutline)> {
    let sweeps = point.sweeps.iter();
    sweeps
        .filter_map(|&index| Some((index, outline.sweeps.get(index)?)))
        .filter(|(_, sweep)| !sweep.searched.is_empty())
}
