//! Speed-up and efficiency along the curves of a scaling study.

use std::collections::HashMap;

use ranksweep_protocol::Better;

use super::explanation::explain_scaling;
use super::results::{MeasuredPoint, Results};
use super::types::{ScalingReport, SweepFigures};
use crate::experiment::plan::{Membership, Scaling, label_in_sweep};
use crate::stats::Estimate;

/// Gives each point's label and scaling in each of its sweeps. The list is in the order of the points.
pub fn figures_by_sweep(results: &Results) -> Vec<Vec<SweepFigures>> {
    let outline = &results.outline;
    let by_key: HashMap<&str, &MeasuredPoint> = results
        .points
        .iter()
        .map(|measured| (measured.point.key.as_str(), measured))
        .collect();
    let scaling_in = |membership: &Membership, measured: &MeasuredPoint| {
        let base = by_key.get(membership.scaling_base.as_deref()?)?;
        let study = outline.sweeps.get(membership.sweep)?.scaling;
        against_base(measured, base, study)
    };
    let explanation_in = |membership: &Membership, measured: &MeasuredPoint| {
        let base = by_key.get(membership.scaling_base.as_deref()?)?;
        let ideal_share = match outline.sweeps.get(membership.sweep)?.scaling {
            Some(Scaling::Weak) => 1.0,
            _ => base.point.placement.cores() as f64 / measured.point.placement.cores() as f64,
        };
        explain_scaling(&base.profiles, &measured.profiles, ideal_share)
    };
    let figures_of = |measured: &MeasuredPoint| {
        let memberships = measured.point.memberships.iter();
        let figures = memberships.map(|membership| SweepFigures {
            sweep: membership.sweep,
            label: label_in_sweep(outline, &measured.point, membership.sweep),
            scaling: scaling_in(membership, measured),
            explanation: explanation_in(membership, measured),
        });
        figures.collect()
    };
    results.points.iter().map(figures_of).collect()
}

/// Works out a point's speed-up over `base`. Both need values that can be trusted.
fn against_base(
    measured: &MeasuredPoint,
    base: &MeasuredPoint,
    study: Option<Scaling>,
) -> Option<ScalingReport> {
    let ideal = measured.point.placement.cores() as f64 / base.point.placement.cores() as f64;
    let slowdown = measured.slowdown_from(base)?;
    let gain = if measured.point.key == base.point.key {
        Estimate::exactly(1.0)
    } else {
        slowdown.inverse()
    };
    // A weak study's time covers more work as it grows; a rate has that in it already.
    let is_time = measured.primary()?.better == Better::Lower;
    let speedup = if study == Some(Scaling::Weak) && is_time {
        gain.times(ideal)
    } else {
        gain
    };
    Some(ScalingReport {
        ideal,
        speedup,
        efficiency: speedup.times(ideal.recip()),
    })
}
