//! Links each point to the one that it is measured against.

use std::collections::HashMap;

use ranksweep_protocol::{Params, Value};

use super::{Outline, Point, Result};
use crate::base::text::suggest;
use crate::base::units::count;
use crate::experiment::spec::{PLACEMENT_KEYS, Spec, Target};
use crate::stats::launches_for_gate;

/// What points have in common when they differ along `free` axes only.
fn family(outline: &Outline, point: &Point, free: impl Fn(&str) -> bool) -> String {
    let axes = outline.sweeps[point.sweep]
        .axes
        .iter()
        .filter(|axis| !free(axis));
    format!(
        "{} {:?}",
        point.sweep,
        axes.map(|axis| point.coordinate(axis)).collect::<Vec<_>>()
    )
}

pub fn link_scaling(spec: &Spec, outline: &Outline, points: &mut [Point]) -> Result<()> {
    // Under weak scaling, the work may be zipped with the ranks, and be named first.
    let curve = |point: &Point| {
        let sweep = &outline.sweeps[point.sweep];
        let has_own_axis = sweep
            .axes
            .iter()
            .any(|axis| PLACEMENT_KEYS.contains(&axis.as_str()));
        family(outline, point, |axis| {
            PLACEMENT_KEYS.contains(&axis)
                || !has_own_axis && zips_placement(spec, point.sweep, axis)
        })
    };
    let scaled = |point: &Point| outline.sweeps[point.sweep].scaling.is_some();
    let mut bases = HashMap::<String, (u64, String)>::new();
    for point in points.iter().filter(|point| scaled(point)) {
        let own = (point.placement.cores(), point.key.clone());
        bases
            .entry(curve(point))
            .and_modify(|base| {
                *base = if own.0 < base.0 {
                    own.clone()
                } else {
                    base.clone()
                }
            })
            .or_insert(own);
    }
    for point in points.iter_mut().filter(|point| scaled(point)) {
        point.scaling_base = Some(bases[&curve(point)].1.clone());
    }
    let is_flat = |index: usize| {
        !points
            .iter()
            .any(|point| point.sweep == index && point.scaling_base.as_ref() != Some(&point.key))
    };
    match (0..outline.sweeps.len())
        .find(|&index| outline.sweeps[index].scaling.is_some() && is_flat(index))
    {
        Some(index) => Err(spec.sweeps[index]
            .nearest(&["scaling"])
            .must("needs several values of `ranks`, `nodes` or `threads`")),
        None => Ok(()),
    }
}

fn zips_placement(spec: &Spec, sweep: usize, axis: &str) -> bool {
    let zips = spec.sweeps[sweep]
        .get("zip")
        .map(|zip| zip.any_items())
        .unwrap_or_default();
    zips.iter().any(|zip| {
        zip.get(axis).is_some() && PLACEMENT_KEYS.iter().any(|key| zip.get(key).is_some())
    })
}

pub fn link_baselines(spec: &Spec, outline: &mut Outline, points: &mut [Point]) -> Result<()> {
    let Some(compare) = outline.compare.clone() else {
        return Ok(());
    };
    let known = || {
        outline
            .kernels
            .iter()
            .flat_map(|kernel| &kernel.metrics)
            .map(|metric| metric.name.as_str())
    };
    if let Some(name) = compare
        .metrics
        .iter()
        .find(|name| !known().any(|known| known == *name))
    {
        return Err(spec
            .root
            .nearest(&["compare", "metrics"])
            .must(format!("lists `{name}`, which no kernel here measures"))
            .help(suggest(name, known())));
    }
    let mut comparisons = points.len();
    if let Some(wanted) = &compare.baseline {
        comparisons = link(outline, wanted, points);
        if comparisons == 0 {
            return Err(no_baseline(spec, outline, wanted, points));
        }
    }
    if compare.fail_if_slower.is_some() && compare.baseline.is_some() {
        let needed = launches_for_gate(comparisons);
        if outline.launches.max < needed {
            let message = format!(
                "with {} `launches` and {}, the gate could never trip",
                outline.launches.max,
                count(comparisons, "comparison", "comparisons")
            );
            return Err(spec
                .root
                .nearest(&["run", "launches"])
                .error(message)
                .help(format!("set `launches` to at least {needed}")));
        }
        outline.launches.min = outline.launches.min.max(needed);
    }
    Ok(())
}

/// Gives the number of points that have a baseline.
fn link(outline: &Outline, wanted: &Params, points: &mut [Point]) -> usize {
    let is_baseline = |point: &Point| {
        wanted
            .iter()
            .all(|(axis, value)| has_value(outline, point, axis, value))
    };
    let within_sweep = |point: &Point| family(outline, point, |axis| wanted.contains_key(axis));
    // Baselines may also stand in a sweep of their own, with all else equal.
    let anywhere = |point: &Point| {
        let axes = point
            .params
            .keys()
            .map(String::as_str)
            .chain(["ranks", "nodes", "threads", "hosts", "variant"]);
        format!(
            "{} {:?}",
            point.kernel,
            axes.filter(|axis| !wanted.contains_key(*axis))
                .map(|axis| point.coordinate(axis))
                .collect::<Vec<_>>()
        )
    };
    let mut baselines = HashMap::new();
    for point in points.iter().filter(|point| is_baseline(point)) {
        for family in [within_sweep(point), anywhere(point)] {
            baselines.entry(family).or_insert_with(|| point.key.clone());
        }
    }
    for point in points.iter_mut().filter(|point| !is_baseline(point)) {
        point.baseline = baselines
            .get(&anywhere(point))
            .or_else(|| baselines.get(&within_sweep(point)))
            .cloned();
    }
    points
        .iter()
        .filter(|point| point.baseline.is_some())
        .count()
}

fn has_value(outline: &Outline, point: &Point, axis: &str, wanted: &Value) -> bool {
    let target = outline
        .kernel(&point.kernel)
        .and_then(|kernel| Target::named(axis, kernel));
    let wanted = target.map_or_else(
        || Some(Value::Text(wanted.to_string())),
        |target| target.kind.accept(wanted).ok(),
    );
    wanted.is_some() && point.coordinate(axis) == wanted
}

fn no_baseline(
    spec: &Spec,
    outline: &Outline,
    wanted: &Params,
    points: &[Point],
) -> crate::base::diagnostic::Diagnostic {
    let field = spec.root.nearest(&["compare", "baseline"]);
    let Some((axis, value)) = wanted.iter().find(|(axis, value)| {
        !points
            .iter()
            .any(|point| has_value(outline, point, axis, value))
    }) else {
        return field
            .must("leaves nothing to compare with it")
            .help("sweep several values of its axis");
    };
    let values: std::collections::BTreeSet<String> = points
        .iter()
        .filter_map(|point| Some(point.coordinate(axis)?.to_string()))
        .collect();
    let help = match values.is_empty() {
        true => suggest(
            axis,
            outline
                .sweeps
                .iter()
                .flat_map(|sweep| &sweep.axes)
                .map(String::as_str),
        ),
        false => suggest(&value.to_string(), values.iter().map(String::as_str)),
    };
    field
        .nearest(&[axis])
        .error(format!(
            "`baseline` matches nothing: no point has {axis} = {value}"
        ))
        .help(help)
}
