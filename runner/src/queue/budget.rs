//! The operator's cap on the node-hours of an experiment and its re-runs.

use super::NewExperiment;
use crate::base::units::figure;
use crate::experiment::settings::Kind;

#[derive(Debug, thiserror::Error)]
#[error(
    "this may take {} node-hours, with {} spent on it already, and the operator's cap is {cap}: \
     lower `launches`, or `timeout`, which counts in full for points that never ran",
    figure(*.wanted),
    figure(*.spent)
)]
pub struct OverBudget {
    wanted: f64,
    spent: f64,
    cap: f64,
}

/// Estimates the most node-hours that an experiment may take on Slurm and on launchers with a cap.
///
/// It is refused if those, and the hours `spent` by its earlier runs, are past the lowest cap.
pub fn node_hours(experiment: &NewExperiment, spent: f64) -> Result<Option<f64>, OverBudget> {
    let outline = &experiment.outline;
    let mut estimate = None;
    let mut cap = f64::INFINITY;
    for planned in &experiment.points {
        let launcher = &experiment.definitions.launchers[&planned.point.setup.launcher];
        cap = cap.min(launcher.max_node_hours.unwrap_or(f64::INFINITY));
        if launcher.kind == Kind::Slurm || launcher.max_node_hours.is_some() {
            let seconds_each = planned.expected_wall.unwrap_or(outline.timeout);
            let seconds = seconds_each * f64::from(outline.launches.max);
            let nodes = planned.point.ranks_by_host.len() as f64;
            *estimate.get_or_insert(0.0) += nodes * seconds / 3600.0;
        }
    }
    match estimate {
        Some(wanted) if wanted + spent > cap => Err(OverBudget { wanted, spent, cap }),
        _ => Ok(estimate),
    }
}
