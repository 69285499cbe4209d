//! Finds in a bisection's results what each side of each probe measured.

use std::collections::HashMap;

use itertools::Itertools;
use ranksweep_protocol::Params;

use crate::experiment::plan::{Bisection, Followed, Point, series_label};
use crate::report::{MeasuredPoint, Results};
use crate::stats::{Estimate, SMALLEST_EFFECT, ratio, slowdown};

pub struct Sides<'a> {
    results: &'a Results,
    bisection: &'a Bisection,
    by_planned_key: HashMap<&'a str, Vec<&'a MeasuredPoint>>,
}

/// What one commit gave in one probe.
pub struct Side {
    /// Of its launches that passed.
    pub values: Vec<f64>,
    /// Why it has nothing to compare, if that is so.
    pub flaw: Option<String>,
}

impl<'a> Sides<'a> {
    pub fn new(results: &'a Results, bisection: &'a Bisection) -> Self {
        let points = results.points.iter();
        Self {
            results,
            bisection,
            by_planned_key: points
                .map(|measured| (measured.point.planned_key(), measured))
                .into_group_map(),
        }
    }

    pub fn side(&self, followed: &Followed, probe: usize, place: usize) -> Side {
        let measured = self.point(followed.planned, probe, place, &followed.params);
        let metric = measured.and_then(|measured| measured.metrics.get(&followed.metric));
        let values = metric.map_or(Vec::new(), |metric| metric.values.clone());
        let flaw = if values.is_empty() {
            // A table that was never printed has its error on the planned point.
            let mut rows = self.points(followed.planned, probe, place).iter().copied();
            let error = measured.or(rows.next()).and_then(|row| row.error.clone());
            let missing = || format!("it gave no `{}` of {}", followed.metric, followed.label);
            Some(error.unwrap_or_else(missing))
        } else {
            let has_no_ratio = values.iter().any(|&value| value <= 0.0);
            has_no_ratio.then(|| format!("its `{}` is not above zero", followed.metric))
        };
        Side { values, flaw }
    }

    /// Counts the launches of a planned point that were started in a probe.
    pub fn launches(&self, planned: usize, probe: usize) -> u32 {
        let pair = self.bisection.probes[probe].pair;
        let of_side = |place| self.points(planned, probe, place).first();
        let sides = [pair.earlier, pair.later].into_iter().filter_map(of_side);
        sides.map(|side| self.results.launches_started(side)).sum()
    }

    /// Chooses what to follow, by the first probe: that whose ends most surely differ most. One that
    /// has surely become worse goes before all that have not.
    pub fn choose(&self) -> Followed {
        let candidates = self.candidates();
        let ends = self.bisection.whole_range();
        let weight = |candidate: &Followed| {
            let [good, bad] = [ends.earlier, ends.later].map(|end| self.side(candidate, 0, end));
            let ratio = ratio(&good.values, &bad.values);
            ratio.map(|ratio| weigh(slowdown(ratio, candidate.better)))
        };
        let weighed = candidates.iter().map(|each| (weight(each), each));
        let (_, heaviest) = weighed
            .reduce(|best, other| if other.0 > best.0 { other } else { best })
            .expect("a bisection has a point with a metric");
        Followed {
            chosen_from: candidates.len(),
            ..heaviest.clone()
        }
    }

    /// Lists each metric that may be followed, of each point and row of the good end.
    fn candidates(&self) -> Vec<Followed> {
        let mut candidates = Vec::new();
        for (index, planned) in self.bisection.planned.iter().enumerate() {
            let Some(kernel) = self.results.outline.kernel(&planned.kernel) else {
                continue;
            };
            for measured in self.points(index, 0, 0) {
                let point = Point {
                    params: measured.point.params.clone(),
                    ..planned.clone()
                };
                let is_wanted = |name: &String| match self.bisection.metrics.as_slice() {
                    [] => *name == measured.primary_metric,
                    names => names.contains(name),
                };
                let metrics = kernel.metrics.iter().filter(|info| is_wanted(&info.name));
                candidates.extend(metrics.map(|info| Followed {
                    label: series_label(Some(kernel), &point),
                    metric: info.name.clone(),
                    better: info.better,
                    planned: index,
                    params: point.params.to_map(),
                    chosen_from: 1,
                }));
            }
        }
        candidates
    }

    fn point(
        &self,
        planned: usize,
        probe: usize,
        place: usize,
        params: &Params,
    ) -> Option<&'a MeasuredPoint> {
        let mut points = self.points(planned, probe, place).iter().copied();
        points.find(|measured| measured.point.params == *params)
    }

    /// The point that was launched for one side of a probe, or else the rows that it printed.
    fn points(&self, planned: usize, probe: usize, place: usize) -> &[&'a MeasuredPoint] {
        let launched = self.bisection.launched_point(planned, probe, place);
        let points = self.by_planned_key.get(launched.key.as_str());
        points.map_or(&[], Vec::as_slice)
    }
}

/// Says whether a `slowdown` is surely one, and how far its interval keeps from no change at all.
/// Going by the interval keeps a noisy point from winning by chance.
fn weigh(slowdown: Estimate) -> (bool, f64) {
    let Some((low, high)) = slowdown.low.zip(slowdown.high) else {
        return (false, f64::NEG_INFINITY);
    };
    let is_surely_worse = low > 1.0 + SMALLEST_EFFECT;
    (is_surely_worse, low.ln().max(-high.ln()))
}
