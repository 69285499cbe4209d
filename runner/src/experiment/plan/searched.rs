//! Ties `[best]` to the axes of each sweep, and works out what their defaults are.

use itertools::Itertools;

use super::combination::Combination;
use super::search::Search;
use super::types::{Outline, RowKey};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::suggest;
use crate::experiment::settings::Settings;
use crate::experiment::site::Sites;
use crate::experiment::spec::{Axis, Setting, Spec, Sweep, Target, TargetRole};

/// The names by which `over` can reach into a sweep, in groups that move together.
fn searchable_names(spec: &Spec, sweep: &Sweep, row_keys: &[RowKey]) -> Vec<Vec<String>> {
    let names_of = |axis: &Axis| axis.targets.iter().map(|it| it.name.clone()).collect();
    let mut groups: Vec<Vec<String>> = sweep.axes.iter().map(names_of).collect();
    groups.extend(row_keys.iter().map(|key| vec![key.name.clone()]));
    if spec.variants_of(sweep).any(|it| it.name.is_some()) {
        groups.push(vec!["variant".into()]);
    }
    if sweep.each.is_some() {
        groups.push(vec!["hosts".into()]);
    }
    groups
}

/// Lists what is searched in a sweep. Any key of a `zip` stands for all of them.
pub(super) fn searched_names(spec: &Spec, sweep: &Sweep, row_keys: &[RowKey]) -> Vec<String> {
    let Some(best) = &spec.best else {
        return Vec::new();
    };
    let is_named = |group: &Vec<String>| best.over.iter().any(|axis| group.contains(&axis.name));
    let groups = searchable_names(spec, sweep, row_keys).into_iter();
    groups.filter(is_named).flatten().unique().collect()
}

/// Makes the search of an experiment that has `[best]`, and refuses what it could not carry out.
pub(super) fn plan_search(
    spec: &Spec,
    outline: &Outline,
    sites: &Sites,
) -> Result<Option<Search>, Diagnostic> {
    let Some(best) = &spec.best else {
        return Ok(None);
    };
    let sweeps = spec.sweeps.iter().zip(&outline.sweeps);
    let known = sweeps.flat_map(|(sweep, it)| searchable_names(spec, sweep, &it.row_keys));
    let known = known.flatten().unique().collect_vec();
    if let Some(axis) = best.over.iter().find(|axis| !known.contains(&axis.name)) {
        let mut derivations = spec.sweeps.iter().flat_map(|sweep| &sweep.derivations);
        let help = if derivations.any(|rule| rule.target.name == axis.name) {
            "it is derived: name the axis that it follows".into()
        } else if known.is_empty() {
            "give it a list of values in the sweep".into()
        } else {
            suggest(&axis.name, known.iter().map(String::as_str))
        };
        let message = format!(
            "`over` lists `{}`, which is no axis of any sweep",
            axis.name
        );
        return Err(axis.location.error(message).help(help));
    }
    let searched_sweeps = outline.sweeps.iter().filter(|it| !it.searched.is_empty());
    for kernel in searched_sweeps.filter_map(|sweep| outline.kernel(&sweep.kernel)) {
        if let Some(name) = &best.metric
            && kernel.metric(name).is_none()
        {
            let predicate = format!("is `{name}`, which `{}` does not measure", kernel.name);
            let known = kernel.metrics.iter().map(|metric| metric.name.as_str());
            let error = best.location.under("metric").must(predicate);
            return Err(error.help(suggest(name, known)));
        }
    }
    let other_mpi_sites = sites.iter().filter(|(_, site)| !site.open_mpi);
    let over = best.over.iter().map(|axis| axis.name.clone());
    Ok(Some(Search {
        over: over.unique().collect(),
        metric: best.metric.clone(),
        other_mpi_launchers: other_mpi_sites.map(|(name, _)| name.clone()).collect(),
        ..Search::default()
    }))
}

/// What one would get in a sweep by not choosing among what is searched.
///
/// A parameter then has its default, and a setting and `threads` are left to `[run]`. An axis that
/// has no default, such as `ranks`, keeps its value.
pub(super) struct Defaults<'a> {
    targets: Vec<&'a Target>,
    /// If variants are searched, the place of the one that changes nothing.
    variant: Option<usize>,
}

impl<'a> Defaults<'a> {
    /// `None` if nothing that is `searched` has a default.
    pub fn of(
        spec: &Spec,
        sweep: &'a Sweep,
        searched: &[String],
        settings: &Settings,
    ) -> Option<Self> {
        let kernel = spec.kernel_of(sweep);
        let program = settings.programs.get(&kernel.name);
        let has_default = |target: &Target| match target.role {
            TargetRole::Parameter => {
                (kernel.param(&target.name)).is_some_and(|param| param.default.is_some())
            }
            TargetRole::Placement => target.name == "threads",
            TargetRole::Setting => {
                target.setting() != Some(Setting::Build)
                    || program.is_some_and(|program| program.default_build.is_some())
                    || spec.common_setup.build.is_some()
            }
        };
        let is_searched = |name: &str| searched.iter().any(|searched| searched == name);
        let targets = (sweep.axes.iter())
            .filter(|axis| is_searched(axis.name()) && axis.targets.iter().all(has_default))
            .flat_map(|axis| &axis.targets)
            .collect_vec();
        let mut variants = sweep.variants.iter().copied();
        let variant = variants
            .find(|&index| spec.variants[index].setup == spec.common_setup)
            .filter(|_| is_searched("variant"));
        (!targets.is_empty() || variant.is_some()).then_some(Self { targets, variant })
    }

    /// Gives the defaults' counterpart of a combination and its variant. Nothing is derived anew.
    pub fn beside(
        &self,
        spec: &Spec,
        sweep: &Sweep,
        combination: &Combination,
        variant: usize,
    ) -> (Combination, usize) {
        let mut defaults = combination.clone();
        for target in &self.targets {
            let param = spec.kernel_of(sweep).param(&target.name);
            let param = param.filter(|_| target.role == TargetRole::Parameter);
            match param.and_then(|param| param.default.clone()) {
                Some(default) => defaults.set(target, default),
                None => defaults.unset(target),
            }
        }
        let variant = self.variant.unwrap_or(variant);
        defaults.variant.clone_from(&spec.variants[variant].name);
        (defaults, variant)
    }
}
