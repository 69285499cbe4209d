//! Chooses and checks the earlier experiment that `against` names, at submission.

use std::cmp::Reverse;

use super::gate::Standing;
use super::judgement::flaw_of;
use super::matching::{Matching, Side, explain_mismatch, planned_counterparts};
use super::results::Results;
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::ExperimentId;
use crate::experiment::plan::{Against, Plan};
use crate::experiment::spec::Locations;
use crate::stats::{can_trip, launches_for_gate};

/// An ended experiment with the labels that `against` asks for.
#[derive(Clone, Copy, Debug)]
pub struct Contender {
    pub id: ExperimentId,
    pub standing: Standing,
    pub overlap: Overlap,
}

/// How many of the submitted points an experiment has. More is better, the same machine first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, sqlx::FromRow)]
pub struct Overlap {
    pub on_same_machine: u32,
    pub anywhere: u32,
}

impl Contender {
    /// Whether no older experiment can be a better baseline for a plan with this many points.
    pub fn is_ideal(&self, points: usize) -> bool {
        self.standing.flaw().is_none() && self.overlap.on_same_machine as usize >= points
    }
}

/// The experiment that labels have led to.
pub struct Choice {
    pub id: ExperimentId,
    /// Says why the newest experiment with those labels was not taken.
    pub note: Option<String>,
}

/// Chooses among `contenders`, which come the newest first.
///
/// It takes the newest of the sound ones that overlap most. If none is sound, it takes one that is
/// not, which [`pin`] refuses for a gate.
pub fn choose(contenders: &[Contender]) -> Option<Choice> {
    let newest = contenders.first()?;
    let chosen = contenders.iter().min_by_key(|contender| {
        let is_flawed = contender.standing.flaw().is_some();
        (is_flawed, Reverse(contender.overlap))
    })?;
    let note = (chosen.id != newest.id).then(|| {
        let shortcoming = match newest.standing.flaw() {
            Some(flaw) => flaw.to_string(),
            None => "has fewer of these points on this machine".into(),
        };
        format!(
            "Experiment {} is newer than the baseline, experiment {}, but {shortcoming}.",
            newest.id, chosen.id
        )
    });
    Some(Choice {
        id: chosen.id,
        note,
    })
}

/// Ties a plan to its `baseline`, and raises its least launches to what its gate needs.
///
/// It refuses a baseline with none of the plan's points, and a gate that could never pass or never
/// trip.
pub fn pin(plan: &mut Plan, baseline: &Results, locations: &Locations) -> Result<(), Diagnostic> {
    let against = &locations.against;
    let id = baseline.id;
    let side = Side::whole(baseline);
    let shared = planned_counterparts(&side, &plan.outline, &plan.points);
    if shared.is_empty() {
        let points = plan.points.iter();
        let cause = explain_mismatch(&side, &plan.outline, points, Matching::SameVariant);
        return Err(against.must(format!(
            "matches nothing: experiment {id} has measured none of these points, since {cause}"
        )));
    }
    let Some(rules) = &mut plan.outline.compare else {
        return Ok(());
    };
    rules.against = Some(Against::Experiment(id));
    if rules.fail_if_slower.is_none() {
        return Ok(());
    }
    if let Some(flaw) = flaw_of(&side) {
        let problem = format!("matches nothing that a gate can rest on: experiment {id} {flaw}");
        let help = "take a baseline whose whole sweep has passed, and is not excluded";
        return Err(against.must(problem).help(help));
    }

    let baseline_launches = shared.iter().map(|it| it.measured.samples()).min();
    let baseline_launches = baseline_launches.unwrap_or_default();
    if let Some(search) = &mut plan.outline.search {
        search.gated = shared.iter().map(|it| it.planned.key.clone()).collect();
    }
    let launches = &mut plan.outline.launches;
    let enough = (launches.min..=launches.max)
        .find(|&count| can_trip(baseline_launches, count, shared.len()));
    let Some(enough) = enough else {
        let problem = format!(
            "with {} `launches` against the baseline's {baseline_launches}, \
             the gate could never trip",
            launches.max
        );
        let help = format!("both need at least {}", launches_for_gate(shared.len()));
        return Err(locations.launches.error(problem).help(help));
    };
    launches.min = enough;
    Ok(())
}
