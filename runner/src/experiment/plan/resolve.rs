//! The steps from a spec to its plan.

use itertools::Itertools;

use super::baselines::link_baselines;
use super::expand::{Budget, expand};
use super::point::join_shared_points;
use super::scaling::link_scaling;
use super::searched::plan_search;
use super::together::review_together;
use super::types::{Outline, Plan};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::clip;
use crate::experiment::settings::Settings;
use crate::experiment::site::Sites;
use crate::experiment::spec::Spec;

/// Expands each sweep as if it were alone, and then joins the points that several of them have.
///
/// `sites` must have each of the spec's launchers.
pub fn resolve(spec: &Spec, settings: &Settings, sites: &Sites) -> Result<Plan, Diagnostic> {
    let mut outline = Outline {
        kernels: spec.kernels.clone(),
        launches: spec.launches,
        timeout: spec.timeout,
        seed: spec.seed,
        profile: spec.profile,
        compare: spec.compare.clone(),
        require: spec.requirements.clone(),
        notes: spec.warnings.clone(),
        ..Outline::default()
    };
    let mut budget = Budget::default();
    let mut points = Vec::new();
    for (index, sweep) in spec.sweeps.iter().enumerate() {
        let mut expansion = expand(spec, index, settings, sites, &mut budget)?;
        link_scaling(sweep, &expansion.outline, &mut expansion.points)?;
        outline.sweeps.push(expansion.outline);
        outline.notes.extend(expansion.notes);
        points.extend(expansion.points);
    }
    outline.search = plan_search(spec, &outline, sites)?.map(Box::new);
    link_baselines(spec, &mut outline, &mut points)?;
    outline.notes = outline.notes.into_iter().unique().collect();
    let points = join_shared_points(points);
    check_launch_count(spec, &outline, points.len())?;
    outline
        .notes
        .extend(review_together(spec, settings, &points)?);

    let kernel_names = spec.kernels.iter().map(|kernel| &kernel.name).join("+");
    Ok(Plan {
        name: spec.name.clone().unwrap_or(clip(&kernel_names, 100)),
        labels: spec.labels.clone(),
        track: spec.track.clone(),
        priority: spec.priority,
        schedule: spec.schedule.clone(),
        outline,
        points,
    })
}

fn check_launch_count(
    spec: &Spec,
    outline: &Outline,
    point_count: usize,
) -> Result<(), Diagnostic> {
    let launches = point_count as u64 * u64::from(outline.with_profiled(spec.launches.max));
    let limit = limits::LAUNCHES_PER_EXPERIMENT;
    if launches > limit {
        let message = format!("{launches} launches are more than the limit of {limit}");
        let help = "lower `launches`, or split the experiment";
        return Err(spec.locations.launches.error(message).help(help));
    }
    Ok(())
}
