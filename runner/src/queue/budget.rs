//! The operator's cap on the node-hours of an experiment and its re-runs.

use itertools::Itertools;

use super::NewExperiment;
use super::together::seconds_of_rounds;
use crate::base::limits;
use crate::base::units::figure;
use crate::launch::Order;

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

/// The node-hours that were really used, and their cap. The check at submission rests on estimates.
#[derive(Clone, Copy)]
pub struct Spending {
    pub spent: f64,
    pub cap: f64,
}

impl Spending {
    pub fn node_seconds_left(self) -> f64 {
        (self.cap - self.spent) * 3600.0
    }

    /// Says why a launch may not start, if it is expected to go past the cap.
    pub fn refusal(self, order: &Order) -> Option<String> {
        let nodes = order.point.ranks_by_host.len() as f64;
        let expected = order.expected_wall.unwrap_or(0.0) * nodes;
        (expected >= self.node_seconds_left()).then(|| {
            format!(
                "it was not started: {} node-hours are spent, and the operator's cap is {}",
                figure(self.spent),
                self.cap
            )
        })
    }
}

/// Estimates the most node-hours that an experiment may take under a scheduler or a cap.
///
/// It is refused if those, and the hours `spent` by its earlier runs, are past the lowest cap.
pub fn node_hours(experiment: &NewExperiment, spent: f64) -> Result<Option<f64>, OverBudget> {
    let outline = &experiment.outline;
    let mut estimate = None;
    let mut cap = f64::INFINITY;
    let pinned = experiment
        .points
        .iter()
        .map(|planned| &planned.point.placement.pinned);
    let paired_hosts = pinned.filter(|hosts| hosts.len() > 1).flatten().unique();
    let pool = paired_hosts.count().min(limits::HOSTS_PER_JOB_OF_PAIRS);
    for planned in &experiment.points {
        let launcher = &experiment.definitions.launchers[&planned.point.setup.launcher];
        cap = cap.min(launcher.max_node_hours.unwrap_or(f64::INFINITY));
        if launcher.kind.is_scheduler() || launcher.max_node_hours.is_some() {
            let seconds_each = planned.expected_wall.unwrap_or(outline.timeout);
            let seconds = seconds_of_rounds(
                outline,
                &planned.point,
                seconds_each,
                outline.most_launches(),
            );
            // A job of pairs holds all their hosts while each pair runs.
            let is_pooled =
                launcher.kind.is_scheduler() && planned.point.placement.pinned.len() > 1;
            let nodes = if is_pooled {
                pool
            } else {
                planned.point.ranks_by_host.len()
            } as f64;
            *estimate.get_or_insert(0.0) += nodes * seconds / 3600.0;
        }
    }
    match estimate {
        Some(wanted) if wanted + spent > cap => Err(OverBudget { wanted, spent, cap }),
        _ => Ok(estimate),
    }
}
