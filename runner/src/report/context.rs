//! Sets points beside their relatives: along a scaling curve, and on other hosts.

use std::collections::HashMap;

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::{PointReport, Report, ScalingReport};
use crate::experiment::plan::Scaling;
use crate::stats::{Estimate, difference, slowdown, spread};

/// A host stands out when it is worse than a typical one by this much, and by this many spreads.
const OUTLIER_MARGIN: f64 = 0.1;
const OUTLIER_SPREADS: f64 = 4.0;

/// How many times worse `point` is than `base`, on the primary metric.
fn worse_by(base: &PointReport, point: &PointReport) -> Option<Estimate> {
    let (base, own) = (base.primary()?, point.primary()?);
    Some(slowdown(
        difference(base.trusted(), own.trusted())?.ratio,
        own.better,
    ))
}

pub fn add_scaling(report: &mut Report) {
    let by_key: HashMap<&str, &PointReport> = report
        .points
        .iter()
        .map(|point| (point.point.key.as_str(), point))
        .collect();
    let scale = |point: &PointReport| {
        let base = by_key.get(point.point.scaling_base.as_deref()?)?;
        let ideal = point.point.placement.cores() as f64 / base.point.placement.cores() as f64;
        let mut gain = worse_by(base, point)?.inverse();
        if base.point.key == point.point.key {
            gain = Estimate {
                value: 1.0,
                low: Some(1.0),
                high: Some(1.0),
            };
        }
        // A weak study's time covers more work as it grows; a rate has that in it already.
        let is_weak = report.outline.sweeps[point.point.sweep].scaling == Some(Scaling::Weak);
        let speedup = if is_weak && point.primary()?.better == Better::Lower {
            gain.times(ideal)
        } else {
            gain
        };
        Some(ScalingReport {
            ideal,
            speedup,
            efficiency: speedup.times(ideal.recip()),
        })
    };
    let found: Vec<_> = report.points.iter().map(scale).collect();
    report
        .points
        .iter_mut()
        .zip(found)
        .for_each(|(point, scaling)| point.scaling = scaling);
}

pub fn add_outliers(report: &mut Report) {
    let badness = |point: &PointReport| {
        let metric = point.primary()?;
        Some(
            metric.median?.ln()
                * if metric.better == Better::Lower {
                    1.0
                } else {
                    -1.0
                },
        )
    };
    let pinned = report
        .points
        .iter()
        .enumerate()
        .filter(|(_, point)| !point.point.placement.pinned.is_empty());
    let measured = pinned.filter_map(|(index, point)| Some((index, badness(point)?)));
    let groups = measured.into_group_map_by(|&(index, _)| {
        let point = &report.points[index].point;
        format!(
            "{:?}",
            (
                point.sweep,
                &point.params,
                &point.variant,
                point.placement.ranks,
                point.placement.threads
            )
        )
    });
    for mut peers in groups.into_values() {
        peers.sort_by(|a, b| a.1.total_cmp(&b.1));
        // One slow host of three spoils two pairs of three, so the typical one is on the good side.
        let typical = peers[(peers.len() - 1) / 3].0;
        let better_half: Vec<f64> = peers[..peers.len().div_ceil(2)]
            .iter()
            .map(|peer| peer.1)
            .collect();
        let margin = OUTLIER_MARGIN
            .ln_1p()
            .max(2.0 * OUTLIER_SPREADS * spread(&better_half).unwrap_or_default());
        for &(index, _) in &peers {
            let is_sure = |worse: &Estimate| worse.low.map_or(peers.len() >= 4, |low| low > 1.0);
            let worse = worse_by(&report.points[typical], &report.points[index]);
            report.points[index].outlier =
                worse.filter(|worse| worse.value.ln() > margin && is_sure(worse));
        }
    }
}
