//! The metrics and the sweep that a reader of a report has asked for.

use itertools::Itertools;

use super::types::Report;
use crate::base::diagnostic::Diagnostic;
use crate::base::state::State;
use crate::base::text::suggest;
use crate::experiment::plan::{Outline, SweepOutline};
use crate::experiment::spec::metrics_that_fit;

/// Splits a list of metrics at its commas.
pub fn metrics_in(list: Option<&str>) -> Vec<String> {
    let names = list.into_iter().flat_map(|list| list.split(','));
    names.map(|name| name.trim().into()).unique().collect()
}

/// Gives the metrics that these names and wildcards stand for, and refuses one that fits none.
pub fn choose_metrics(outline: &Outline, asked: &[String]) -> Result<Vec<String>, Diagnostic> {
    let metrics = metrics_that_fit(asked, &outline.kernels);
    check_metrics(outline, &metrics)?;
    Ok(metrics)
}

/// Refuses a metric that none of an experiment's kernels has.
pub fn check_metrics(outline: &Outline, metrics: &[String]) -> Result<(), Diagnostic> {
    let known = outline.kernels.iter().flat_map(|kernel| &kernel.metrics);
    let known = known
        .map(|metric| metric.name.as_str())
        .unique()
        .collect_vec();
    match metrics.iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => {
            let message = format!("no kernel of this experiment measures `{name}`");
            Err(Diagnostic::new(message).help(suggest(name, known)))
        }
        None => Ok(()),
    }
}

/// Finds the places of the sweeps that have this name, or else of the one with this number from 1.
///
/// A sweep without a name goes by its kernel's, so several may have the same.
pub fn sweeps_named(report: &Report, name: &str) -> Result<Vec<usize>, Diagnostic> {
    let sweeps = &report.outline.sweeps;
    let names = sweeps.iter().map(sweep_name).collect_vec();
    let places = names.iter().positions(|known| *known == name).collect_vec();
    if !places.is_empty() {
        return Ok(places);
    }
    match name.parse::<usize>() {
        Ok(number) if (1..=sweeps.len()).contains(&number) => Ok(vec![number - 1]),
        _ => {
            let error = Diagnostic::new(format!("this experiment has no sweep `{name}`"));
            Err(error.help(suggest(name, names.into_iter().unique())))
        }
    }
}

pub fn sweep_name(sweep: &SweepOutline) -> &str {
    sweep.name.as_ref().unwrap_or(&sweep.kernel)
}

impl Report {
    /// Leaves its points with only these metrics. Verdicts stay whole.
    pub(super) fn narrow_to(&mut self, metrics: &[String]) {
        for point in &mut self.points {
            // A point that failed tells so through its primary metric.
            let telling = (point.state == State::Failed).then_some(&point.primary_metric);
            point
                .metrics
                .retain(|name, _| metrics.contains(name) || telling == Some(name));
        }
    }
}
