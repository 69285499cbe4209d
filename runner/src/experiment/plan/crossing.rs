//! Walks through the combinations of a sweep's axes and variants.

use std::fmt::Display;

use itertools::Itertools;
use ranksweep_protocol::KernelInfo;

use super::combination::Combination;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::clip;
use crate::experiment::site::Site;
use crate::experiment::spec::{Axis, Sweep};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Calls `visit` with each combination that is not excluded, in the order written.
///
/// `variant_names` are those of the whole experiment, and `visit` gets a place among them too.
/// `variant_sites` has the site of each, or is empty where they are not known. The
/// result tells for each of the sweep's exclusions whether it has held for any combination.
pub fn cross(
    sweep: &Sweep,
    kernel: &KernelInfo,
    variant_names: &[Option<String>],
    variant_sites: &[&Site],
    mut visit: impl FnMut(&Combination, usize) -> Result<()>,
) -> Result<Vec<bool>> {
    let mut has_excluded = vec![false; sweep.exclusions.len()];
    let mut combination = Combination::new(kernel, sweep.each);
    let mut previous_rows = Vec::new();
    let all_rows = sweep.axes.iter().map(|axis| 0..axis.rows.len());
    for rows in all_rows.multi_cartesian_product() {
        for (index, axis) in sweep.axes.iter().enumerate() {
            // A value can be a whole file, so it is copied only when its axis moves.
            if previous_rows.get(index) == Some(&rows[index]) {
                continue;
            }
            for (target, value) in axis.targets.iter().zip(&axis.rows[rows[index]]) {
                combination.set(target, value.clone());
            }
        }
        for &variant in &sweep.variants {
            combination.variant.clone_from(&variant_names[variant]);
            let site = variant_sites.get(variant).copied();
            if derive_unless_excluded(sweep, &mut combination, site, &mut has_excluded)? {
                visit(&combination, variant)?;
            }
        }
        previous_rows = rows;
    }
    Ok(has_excluded)
}

/// Works out the derived values of a combination that was not written, and says whether it stays.
///
/// A condition on a setting that it lacks does not hold, and a setting that follows one is left out.
pub fn complete_unwritten(sweep: &Sweep, combination: &mut Combination, site: &Site) -> bool {
    for derivation in &sweep.derivations {
        combination.unset(&derivation.target);
    }
    for derivation in &sweep.derivations {
        let lookup = |name: &str| combination.get_at(name, Some(site));
        let value = derivation.expression.evaluate(&lookup).ok();
        match value.and_then(|value| derivation.target.accept(&value).ok()) {
            Some(value) => combination.set(&derivation.target, value),
            None if derivation.target.setting().is_some() => {}
            None => return false,
        }
    }
    let lookup = |name: &str| combination.get_at(name, Some(site));
    let mut exclusions = sweep.exclusions.iter();
    !exclusions.any(|exclusion| exclusion.condition.truth(&lookup) == Ok(true))
}

/// Works out the derived values, and says whether the combination stays.
///
/// One that is excluded may have values that cannot be derived, so errors wait until the end.
fn derive_unless_excluded(
    sweep: &Sweep,
    combination: &mut Combination,
    site: Option<&Site>,
    has_excluded: &mut [bool],
) -> Result<bool> {
    let mut failures = Vec::new();
    for derivation in &sweep.derivations {
        combination.unset(&derivation.target);
    }
    for derivation in &sweep.derivations {
        let value = derivation
            .expression
            .evaluate(&|name| combination.get_at(name, site))
            .map_err(|why| format!("cannot be derived: {why}"))
            .and_then(|value| derivation.target.accept(&value));
        match value {
            Ok(value) => combination.set(&derivation.target, value),
            Err(why) => failures.push((&derivation.location, why)),
        }
    }
    let mut is_excluded = false;
    for (index, exclusion) in sweep.exclusions.iter().enumerate() {
        match exclusion
            .condition
            .truth(&|name| combination.get_at(name, site))
        {
            Ok(holds) => {
                has_excluded[index] |= holds;
                is_excluded |= holds;
            }
            Err(why) => {
                failures.push((&exclusion.location, format!("cannot be worked out: {why}")));
            }
        }
    }
    match failures.first() {
        Some((location, why)) if !is_excluded => {
            Err(location.must(with_whereabouts(sweep, why, combination)))
        }
        _ => Ok(!is_excluded),
    }
}

/// Adds to a message the values by which the reader can find the combination that it is about.
pub fn with_whereabouts(sweep: &Sweep, message: impl Display, combination: &Combination) -> String {
    let varied_axes = sweep.axes.iter().filter(|axis| axis.rows.len() > 1);
    let values = varied_axes
        .map(Axis::name)
        .filter_map(|name| Some(format!("{name} = {}", combination.get(name)?)))
        .join(", ");
    if values.is_empty() {
        message.to_string()
    } else {
        format!("{message} (at {})", clip(&values, 200))
    }
}
