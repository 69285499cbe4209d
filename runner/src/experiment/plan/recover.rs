//! Works out which sweeps have each point of an experiment that database format 2 stored.
//!
//! That format listed a shared point in its first sweep only. A later sweep's curve then started
//! from the wrong point, and had wrong efficiencies. Its source still says what each sweep had.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, Params};

use super::crossing::cross;
use super::point::{Membership, Placement, Point};
use super::scaling::link_scaling;
use super::types::Outline;
use crate::experiment::spec::{Each, StoredSweeps, Sweep};

const CORRECTED: &str = "An earlier release showed a point that several sweeps share in the first \
    of them only. It now counts in each, so their scaling may differ from what that release showed.";

const UNKNOWN: &str = "An earlier release planned this, and listed a point that several sweeps \
    share in the first of them only. If a later sweep lacks such a point, its scaling may be wrong: \
    run the experiment anew from its file.";

/// Makes each point a member of all the sweeps that `source` gives it, unless the points list theirs.
///
/// It gives a note for the report if any point is shared, or if that cannot be told. Baselines stay
/// as they were stored, since verdicts were given on them.
pub fn recover_memberships(
    source: &str,
    outline: &Outline,
    points: &mut [&mut Point],
) -> Option<&'static str> {
    let mut kernel_names = outline.sweeps.iter().map(|sweep| &sweep.kernel);
    if kernel_names.all_unique() || points.iter().any(|point| !point.memberships.is_empty()) {
        return None;
    }
    let stored = points.iter().map(|point| &**point).collect_vec();
    let Some(mut memberships) = memberships_by_key(source, outline, &stored) else {
        return Some(UNKNOWN);
    };
    if memberships.values().all(|of_point| of_point.len() == 1) {
        return None;
    }
    for point in points {
        point.memberships = memberships.remove(&point.key).unwrap_or_default();
        point.sweeps = point
            .memberships
            .iter()
            .map(|member| member.sweep)
            .collect();
        if let Some(first) = point.memberships.first_mut() {
            first.baseline.clone_from(&point.baseline);
            point.scaling_base.clone_from(&first.scaling_base);
        }
    }
    Some(CORRECTED)
}

/// Lists each point's part in each of its sweeps.
///
/// `None` unless `source` gives exactly the `stored` points. A re-run of a part of them does not.
fn memberships_by_key(
    source: &str,
    outline: &Outline,
    stored: &[&Point],
) -> Option<HashMap<String, Vec<Membership>>> {
    let sweeps = outline.sweeps.iter();
    let kernels: Option<Vec<_>> = sweeps.map(|sweep| outline.kernel(&sweep.kernel)).collect();
    let kernels = kernels?;
    let written = StoredSweeps::read(source, &kernels).ok()?;
    let by_values = stored.iter().copied().into_group_map_by(|point| {
        values_of(
            &point.kernel,
            &point.params.to_map(),
            &point.placement,
            &point.variant,
        )
    });

    let mut memberships = HashMap::<String, Vec<Membership>>::new();
    let mut order = 0;
    for (index, sweep) in written.sweeps.iter().enumerate() {
        let mut members = members_of(sweep, kernels[index], &written.variant_names, &by_values)?;
        link_scaling(sweep, &outline.sweeps[index], &mut members).ok()?;
        for member in members {
            memberships.entry(member.key).or_default().push(Membership {
                sweep: index,
                order,
                baseline: None,
                scaling_base: member.scaling_base,
            });
            order += 1;
        }
    }
    let starts_in_its_sweep = |point: &&Point| {
        let of_point = memberships.get(&point.key);
        of_point.is_some_and(|of_point| of_point[0].sweep == point.sweep)
    };
    stored
        .iter()
        .all(starts_in_its_sweep)
        .then_some(memberships)
}

/// Finds the stored points of one sweep, in the order written. `None` if one is missing.
fn members_of(
    sweep: &Sweep,
    kernel: &KernelInfo,
    variant_names: &[Option<String>],
    by_values: &HashMap<String, Vec<&Point>>,
) -> Option<Vec<Point>> {
    let mut wanted = Vec::new();
    let crossed = cross(
        sweep,
        kernel,
        variant_names,
        &[],
        |combination, _variant| {
            let placement = combination.placement();
            let placement = placement.map_err(|why| sweep.location.error(why.to_string()))?;
            let values = values_of(
                &kernel.name,
                &combination.params,
                &placement,
                &combination.variant,
            );
            wanted.push(by_values.get(&values));
            Ok(())
        },
    );
    crossed.ok()?;

    let mut members = Vec::new();
    let mut member_keys = HashSet::new();
    for alike in wanted {
        for point in pinned_as(sweep.each, alike?)? {
            if member_keys.insert(&point.key) {
                members.push(Point {
                    scaling_base: None,
                    ..point.clone()
                });
            }
        }
    }
    Some(members)
}

/// Of points that differ in their hosts alone, takes those that a sweep with this `each` has.
///
/// On the local launcher, `each` pins nothing.
fn pinned_as<'a>(each: Option<Each>, alike: &[&'a Point]) -> Option<Vec<&'a Point>> {
    let with_hosts = |count: u32| {
        let has_count = |point: &&Point| point.placement.pinned.len() == count as usize;
        let points = alike.iter().copied().filter(has_count).collect_vec();
        (!points.is_empty()).then_some(points)
    };
    with_hosts(each.map_or(0, Each::hosts)).or_else(|| with_hosts(0))
}

/// A text that is the same for points that differ in their hosts alone.
fn values_of(
    kernel: &str,
    params: &Params,
    placement: &Placement,
    variant: &Option<String>,
) -> String {
    let unpinned = Placement {
        pinned: Vec::new(),
        ..placement.clone()
    };
    Point::key_of(kernel, params, &unpinned, variant.as_deref())
}
