//! Chooses the cause of a difference, or says why the profiles show none.

use ranksweep_protocol::Better;

use super::fit::{Agreement, Timing, fit};
use super::ranks::{choose_pacemaker, slow_rank};
use super::split::{Sides, is_sure, median};
use super::wording::{self, Obstacle};
use crate::base::conversion::Quantity;
use crate::launch::profile::{LaunchProfile, Profiles};
use crate::report::explanation_types::{Cause, Explanation};
use crate::report::results::MeasuredPoint;

/// Less of these is better too, but not for taking less time.
const UNITS_OF_OTHER_COSTS: [&str; 3] = ["B", "J", "W"];

/// Explains why `candidate` is `slowdown` times worse than `baseline` on a metric.
///
/// `None` if neither was profiled, or if the metric says nothing of speed.
pub fn explain(
    baseline: &MeasuredPoint,
    candidate: &MeasuredPoint,
    metric: &str,
    slowdown: f64,
) -> Option<Explanation> {
    let is_profiled = |point: &MeasuredPoint| *point.profiles != Profiles::default();
    if !is_profiled(baseline) && !is_profiled(candidate) || !slowdown.is_normal() {
        return None;
    }
    let report = baseline.metrics.get(metric)?;
    let typical = Quantity {
        value: report.median.filter(|&median| median > 0.0)?,
        unit: report.unit.clone(),
    };
    let is_other_cost = |unit: &&str| typical.value_in(unit).is_some();
    if UNITS_OF_OTHER_COSTS.iter().any(is_other_cost) {
        return None;
    }
    let timing = Timing {
        metric,
        slowdown,
        baseline_seconds: (typical.value_in("s")).filter(|_| report.better == Better::Lower),
    };
    Some(diagnose(timing, &baseline.profiles, &candidate.profiles))
}

pub(super) fn diagnose(timing: Timing, baseline: &Profiles, candidate: &Profiles) -> Explanation {
    let mut explanation = Explanation {
        unexplained: timing.points(),
        ..Explanation::default()
    };
    let finding = match Sides::new(&baseline.launches, &candidate.launches) {
        Some(sides) => find_cause(timing, sides, &mut explanation),
        None if baseline.launches.is_empty() => Err(lacking("baseline", baseline)),
        None => Err(lacking("candidate", candidate)),
    };
    explanation.finding = finding
        .unwrap_or_else(|obstacle| format!("the profile explains nothing, since {obstacle}"));
    explanation.sentence = wording::sentence(timing, &explanation.finding);
    explanation
}

fn lacking(side: &'static str, profiles: &Profiles) -> Obstacle {
    match profiles.reason.clone() {
        Some(reason) => Obstacle::NoProfile { side, reason },
        None => Obstacle::NotProfiled { side },
    }
}

/// Fills in the figures of `explanation` and, if they show one, its cause. Gives the finding.
fn find_cause(
    timing: Timing,
    sides: Sides,
    explanation: &mut Explanation,
) -> Result<String, Obstacle> {
    let added = sides.shift(LaunchProfile::wall).value;
    let fit = fit(timing, median(sides.baseline, LaunchProfile::wall), added);
    if !fit.points_per_second.is_finite() {
        return Err(Obstacle::NoTime);
    }
    let direction = timing.points().signum();
    let pacemaker = choose_pacemaker(sides, direction);
    let sides = Sides { pacemaker, ..sides };
    let by_cause = sides.by_cause(fit.points_per_second);
    explanation.by_cause = Some(by_cause);
    explanation.parts = sides.parts(fit.points_per_second);
    explanation.unexplained -= added * fit.points_per_second;

    if !matches!(fit.agreement, Agreement::Close | Agreement::Diluted) {
        return Err(wording::disagreement(timing, fit, added));
    }
    let (cause, points) = by_cause.ranked(direction)[0];
    if !is_sure(points, direction) {
        return Err(Obstacle::TooNoisy);
    }
    explanation.cause = Some(cause);
    if cause != Cause::Computing {
        let calls = sides.ranked_calls(&explanation.parts, cause, direction);
        explanation.call = calls.first().map(|part| part.name.clone());
    }
    if cause == Cause::SlowRank {
        explanation.slow_rank = Some(slow_rank(pacemaker, sides.slower(direction)));
    }
    Ok(wording::finding(timing, fit, sides, explanation, by_cause))
}
