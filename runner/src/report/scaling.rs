//! Speed-up and efficiency along the curves of a scaling study.

use std::collections::HashMap;

use ranksweep_protocol::Better;

use super::results::{MeasuredPoint, Results};
use super::types::ScalingReport;
use crate::experiment::plan::Scaling;
use crate::stats::Estimate;

/// Sets each point against the base of its curve. The list is in the order of the points.
pub fn scaling(results: &Results) -> Vec<Option<ScalingReport>> {
    let by_key: HashMap<&str, &MeasuredPoint> = results
        .points
        .iter()
        .map(|measured| (measured.point.key.as_str(), measured))
        .collect();
    let scaling_of = |measured: &MeasuredPoint| {
        let base = by_key.get(measured.point.scaling_base.as_deref()?)?;
        let study = results.outline.sweeps[measured.point.sweep].scaling;
        against_base(measured, base, study)
    };
    results.points.iter().map(scaling_of).collect()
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
