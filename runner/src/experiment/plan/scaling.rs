//! Links each point of a scaling study to the start of its curve.

use std::collections::HashMap;

use itertools::Itertools;

use super::point::Point;
use super::types::SweepOutline;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::spec::{PLACEMENT_KEYS, Sweep, TargetRole};

/// Sets the `scaling_base` of one sweep's points, and refuses a study that has no curve.
pub fn link_scaling(
    sweep: &Sweep,
    outline: &SweepOutline,
    points: &mut [Point],
) -> Result<(), Diagnostic> {
    if sweep.scaling.is_none() {
        return Ok(());
    }
    let curve_axes = axes_between_curves(sweep, outline);
    let curve_of = |point: &Point| point.coordinates(curve_axes.iter().copied());
    let mut base_by_curve = HashMap::new();
    for point in points.iter().sorted_by_key(|point| point.placement.cores()) {
        base_by_curve
            .entry(curve_of(point))
            .or_insert_with(|| point.key.clone());
    }
    if base_by_curve.len() == points.len() {
        let location = sweep.location.under("scaling");
        return Err(location.must("needs several values of `ranks`, `nodes` or `threads`"));
    }
    for point in points {
        point.scaling_base = Some(base_by_curve[&curve_of(point)].clone());
    }
    Ok(())
}

/// The axes that tell one curve from another: all but those along which the cores grow.
fn axes_between_curves<'o>(sweep: &Sweep, outline: &'o SweepOutline) -> Vec<&'o str> {
    let axes = outline.axes.iter().map(String::as_str);
    if axes.clone().any(|axis| PLACEMENT_KEYS.contains(&axis)) {
        return axes.filter(|axis| !PLACEMENT_KEYS.contains(axis)).collect();
    }
    // Under weak scaling, the work may be zipped with the ranks, and give the axis its name.
    let moves_placement = |name: &str| {
        let mut named = sweep.axes.iter().filter(|axis| axis.name() == name);
        named.any(|axis| {
            axis.targets
                .iter()
                .any(|target| target.role == TargetRole::Placement)
        })
    };
    axes.filter(|axis| !moves_placement(axis)).collect()
}
