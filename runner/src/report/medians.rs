//! Words the medians of an experiment that has nothing else to say.
//!
//! Only points that solve the same problem are set side by side. That a larger problem takes longer
//! is no finding, and would read as one.

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::types::PointReport;
use crate::base::units::{count, quantity};
use crate::experiment::plan::{Outline, Point};

/// The parameters of each built-in kernel that choose how a problem is solved, and not which.
const METHODS_BY_KERNEL: [(&str, &[&str]); 8] = [
    ("collective", &[]),
    ("ebmc", &["fetch", "group_nodes"]),
    ("p2p", &["transport", "group", "order"]),
    ("pingpong", &[]),
    ("poisson2d", &["method", "depth", "halo", "device"]),
    ("reduce", &["algorithm"]),
    ("rma", &["sync", "window"]),
    ("stream", &[]),
];

/// The names that mean a method in any program. Others may mean either: `block` is a tile in one
/// program and the amount of data in the next, and only its user knows which.
const METHOD_NAMES: &[&str] = &[
    "algorithm",
    "backend",
    "implementation",
    "method",
    "preconditioner",
    "solver",
    "tile",
    "transport",
    "unroll",
];

/// The names that mean the size of the problem in any program.
const SIZE_NAMES: [&str; 2] = ["n", "size"];

/// `None` for a program.
fn built_in_methods(kernel: &str) -> Option<&'static [&'static str]> {
    let mut kernels = METHODS_BY_KERNEL.into_iter();
    kernels.find_map(|(name, methods)| (name == kernel).then_some(methods))
}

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
        } = &*self.point.point;
        let methods = built_in_methods(kernel).unwrap_or(METHOD_NAMES);
        let params = params.iter();
        let params = params.filter(|(name, _)| !methods.contains(&name.as_str()));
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
        widest_range(&medians).unwrap_or_else(|| {
            let advice = advice_on_ranking(outline, &last.point.point).unwrap_or_default();
            format!("{passed} passed their checks. The last is {stated}{advice}")
        })
    })
}

/// Says how to rank the values of a program's parameters, which may or may not change its problem.
fn advice_on_ranking(outline: &Outline, point: &Point) -> Option<String> {
    if built_in_methods(&point.kernel).is_some() {
        return None;
    }
    let sweep = outline.sweeps.get(point.sweep)?;
    let may_be_method = |axis: &&String| {
        point.params.contains_key(axis)
            && !SIZE_NAMES.contains(&axis.as_str())
            && sweep.row_keys.iter().all(|key| key.name != **axis)
    };
    let axes = sweep.axes.iter().filter(may_be_method);
    let names = axes.map(|axis| format!("`{axis}`")).join(" or ");
    (!names.is_empty()).then(|| {
        format!(
            " If {names} changes only how the problem is solved, name it under `[best]` to find \
             its best value."
        )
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
