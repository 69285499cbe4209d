//! Words the medians of an experiment that has nothing else to say.
//!
//! Only points that solve the same problem are set side by side. That a larger problem takes longer
//! is no finding, and would read as one.

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::types::PointReport;
use crate::base::units::{count, quantity};
use crate::experiment::plan::{Outline, Point};

/// The parameters that are known to choose how a problem is solved, and not which. Nothing else
/// tells a program's block size from the size of its problem.
const METHODS: [&str; 8] = [
    "algorithm",
    "implementation",
    "method",
    "transport",
    "halo",
    "fetch",
    "window",
    "sync",
];

/// A point's median of its primary metric.
struct PrimaryMedian<'a> {
    point: &'a PointReport,
    value: f64,
    unit: &'a str,
    better: Better,
}

impl<'a> PrimaryMedian<'a> {
    fn of(point: &'a PointReport) -> Option<Self> {
        let metric = point.primary()?;
        Some(Self {
            point,
            value: metric.median?,
            unit: &metric.unit,
            better: metric.better,
        })
    }

    fn shown(&self) -> String {
        quantity(self.value, self.unit)
    }

    /// A text that is the same for points that differ only in their set-up and their method.
    fn problem(&self) -> String {
        let Point {
            kernel,
            params,
            placement,
            ..
        } = &self.point.point;
        let params = params.iter();
        let params = params.filter(|(name, _)| !METHODS.contains(&name.as_str()));
        let metric = &self.point.primary_metric;
        format!("{:?}", (kernel, params.collect_vec(), placement, metric))
    }
}

/// Gives the range of the medians for the problem at which they differ most, or else one of them.
pub fn of_medians(outline: &Outline, points: &[PointReport]) -> Option<String> {
    let medians = points.iter().filter_map(PrimaryMedian::of).collect_vec();
    let last = medians.last()?;
    let stated = format!(
        "{}: the median {} is {}.",
        last.point.label,
        last.point.primary_metric,
        last.shown()
    );
    let passed = count(medians.len(), "point", "points");
    Some(if medians.len() == 1 {
        stated
    } else if outline.kernels.len() > 1 {
        let kernels = count(outline.kernels.len(), "kernel", "kernels");
        format!("{passed} of {kernels} passed their checks.")
    } else {
        widest_range(&medians)
            .unwrap_or_else(|| format!("{passed} passed their checks. The last is {stated}"))
    })
}

fn widest_range(medians: &[PrimaryMedian]) -> Option<String> {
    let by_problem = medians.iter().sorted_by_cached_key(|it| it.problem());
    let by_problem = by_problem.chunk_by(|median| median.problem());
    let ranges = by_problem.into_iter().filter_map(|(_, alike)| {
        let alike = alike.sorted_by(|a, b| a.value.total_cmp(&b.value));
        match alike.as_slice() {
            [lowest, .., highest] => Some((*lowest, *highest)),
            _ => None,
        }
    });
    let width = |(lowest, highest): &(&PrimaryMedian, &PrimaryMedian)| {
        (highest.value - lowest.value) / highest.value.abs().max(f64::MIN_POSITIVE)
    };
    let (lowest, highest) = ranges.max_by(|a, b| width(a).total_cmp(&width(b)))?;
    let (best, worst) = match lowest.better {
        Better::Lower => (lowest, highest),
        Better::Higher => (highest, lowest),
    };
    Some(format!(
        "The median {} runs from {} at {} to {} at {}.",
        best.point.primary_metric,
        best.shown(),
        best.point.label,
        worst.shown(),
        worst.point.label
    ))
}
