//! A machine's measured limits, and results set against them.

use std::collections::HashSet;

use ranksweep_protocol::Ceiling;

use super::results::{MeasuredPoint, Results};
use super::types::{CeilingReport, PointRef};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::experiment::plan::Outline;

/// A limit of a machine, such as its memory bandwidth, as one point measured it.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct MeasuredCeiling {
    pub machine: String,
    pub name: String,
    pub hosts: u32,
    pub ranks: u32,
    pub value: f64,
    pub experiment: ExperimentId,
    /// The key of the point that measured it.
    pub point: String,
}

/// A metric of a point that measures a ceiling, or approaches one.
struct CeilingMetric<'a> {
    name: &'a str,
    ceiling: &'a Ceiling,
    median: f64,
}

fn ceiling_metrics<'a>(
    results: &'a Results,
    measured: &'a MeasuredPoint,
) -> impl Iterator<Item = CeilingMetric<'a>> {
    let kernel = results.outline.kernel(&measured.point.kernel);
    let declared = kernel.into_iter().flat_map(|kernel| &kernel.metrics);
    declared.filter_map(|info| {
        Some(CeilingMetric {
            name: &info.name,
            ceiling: info.ceiling.as_ref()?,
            median: measured.metrics.get(&info.name)?.median?,
        })
    })
}

/// Lists the limits that an experiment's points measured.
///
/// A limit is the best of a kernel's points, so it takes all of them to find it: a part of a sweep
/// measures none, nor does a kernel with a point that has not passed. Points that are oversubscribed,
/// wrapped or dropped are left out.
pub fn measured_ceilings(results: &Results) -> Vec<MeasuredCeiling> {
    if results.partial || results.state == State::Cancelled {
        return Vec::new();
    }
    let incomplete_kernels: HashSet<&String> = results
        .points
        .iter()
        .filter(|measured| !matches!(measured.state, State::Passed | State::Dropped))
        .map(|measured| &measured.point.kernel)
        .collect();
    let mut ceilings = Vec::new();
    for measured in &results.points {
        let is_hindered = measured.point.oversubscribed || measured.point.setup.wrapper.is_some();
        let is_dropped = measured.state == State::Dropped;
        if is_hindered || is_dropped || incomplete_kernels.contains(&measured.point.kernel) {
            continue;
        }
        for metric in ceiling_metrics(results, measured) {
            if let Ceiling::Measures(name) = metric.ceiling {
                ceilings.push(MeasuredCeiling {
                    machine: measured.machine.clone(),
                    name: name.clone(),
                    hosts: measured.point.ranks_by_host.len() as u32,
                    ranks: measured.point.placement.ranks,
                    value: metric.median,
                    experiment: results.id,
                    point: measured.point.key.clone(),
                });
            }
        }
    }
    ceilings
}

/// Whether any metric of an experiment's kernels is read against a ceiling.
pub fn approaches_a_ceiling(outline: &Outline) -> bool {
    let mut metrics = outline.kernels.iter().flat_map(|kernel| &kernel.metrics);
    metrics.any(|metric| matches!(metric.ceiling, Some(Ceiling::Approaches(_))))
}

/// Sets a point against the limit that it approaches, if its machine has measured that.
///
/// It takes the limit for its number of hosts that was measured with the nearest number of ranks.
pub fn share_of_ceiling(
    results: &Results,
    measured: &MeasuredPoint,
    ceilings: &[MeasuredCeiling],
) -> Option<CeilingReport> {
    ceiling_metrics(results, measured).find_map(|metric| {
        let Ceiling::Approaches(name) = metric.ceiling else {
            return None;
        };
        let applies = |limit: &&MeasuredCeiling| {
            limit.name == *name
                && limit.machine == measured.machine
                && limit.hosts as usize == measured.point.ranks_by_host.len()
        };
        let limit = ceilings
            .iter()
            .filter(applies)
            .min_by_key(|limit| limit.ranks.abs_diff(measured.point.placement.ranks))?;
        Some(CeilingReport {
            metric: metric.name.into(),
            name: name.clone(),
            value: limit.value,
            share: metric.median / limit.value,
            source: PointRef {
                experiment: limit.experiment,
                key: limit.point.clone(),
            },
        })
    })
}
