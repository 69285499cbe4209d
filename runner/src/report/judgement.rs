//! What holding a candidate against its baseline and its requirements comes to.
//!
//! An experiment's judgement is stored when it ends. From then on it is only read, so that nothing
//! that happens to the baseline or its history can change it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::comparisons::{Noise, compare_pairs};
use super::contrast::contrast;
use super::gate::{self, Doubt, Flaw, Standing};
use super::matching::{
    Matching, Pair, Side, explain_mismatch, lost_rows, pairs_between, pairs_within,
};
use super::requirements::judge_requirements;
use super::results::Results;
use super::types::{Comparison, Contrast, Gate, RequirementReport, RequirementVerdict};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::experiment::plan::{Against, Compare};

/// Stands for a baseline that never was in this data folder. No experiment has this id.
const NOT_IMPORTED: ExperimentId = ExperimentId(0);

/// It is stored and archived, so fields may only be added, with defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub gate: Option<Gate>,
    pub comparisons: Vec<Comparison>,
    /// `None` where the baseline is within the experiment, or was missing.
    pub contrast: Option<Contrast>,
    /// What is missing from the evidence, each as a clause for the answer.
    pub doubts: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<RequirementReport>,
}

/// The earlier experiment that a candidate is compared with.
pub struct Baseline {
    pub results: Results,
    pub noise: Noise,
}

/// The earlier experiment that `results` are to be compared with, if this folder has had it.
pub fn baseline_id(results: &Results) -> Option<ExperimentId> {
    match results.outline.compare.as_ref()?.against.as_ref()? {
        Against::Experiment(id) => Some(*id),
        Against::Labels(_) => None,
    }
}

/// Carries out an experiment's own `[compare]` and `[[require]]`.
///
/// `baseline` is the experiment that `against` names, unless that is missing. There is no gate until
/// the experiment has ended, and none if it was cancelled.
pub fn judge_experiment(results: &Results, baseline: Option<&Baseline>) -> Judgement {
    let mut judgement = match &results.outline.compare {
        Some(rules) => judge_comparisons(results, rules, baseline),
        None => Judgement::default(),
    };
    judgement.add_requirements(results);
    match results.state {
        State::Passed | State::Failed => judgement,
        _ => Judgement {
            gate: None,
            doubts: Vec::new(),
            ..judgement
        },
    }
}

fn judge_comparisons(results: &Results, rules: &Compare, baseline: Option<&Baseline>) -> Judgement {
    let candidate = Side::whole(results);
    match baseline {
        _ if rules.against.is_none() => judge_within(&candidate, rules),
        Some(baseline) => {
            let side = Side::whole(&baseline.results);
            judge_sides(
                &side,
                &candidate,
                Matching::SameVariant,
                rules,
                &baseline.noise,
            )
        }
        None => {
            let doubts = vec![Doubt::UnsoundBaseline(Flaw::Missing)];
            conclude(&candidate, rules, Vec::new(), doubts)
        }
    }
}

fn judge_within(experiment: &Side, rules: &Compare) -> Judgement {
    let pairs = pairs_within(experiment.results);
    let mut compared = compare_pairs(experiment.results.id, &pairs, rules, &Noise::new());
    if pairs.is_empty() {
        compared.doubts.push(Doubt::NoBaselinePoint);
    }
    compared
        .doubts
        .extend(doubt_on_lost_rows(experiment, experiment, &pairs));
    conclude(experiment, rules, compared.comparisons, compared.doubts)
}

/// Compares two sides, of two experiments or of one. The judgement always has a contrast.
pub fn judge_sides(
    baseline: &Side,
    candidate: &Side,
    matching: Matching,
    rules: &Compare,
    noise: &Noise,
) -> Judgement {
    let pairs = pairs_between(baseline, candidate, matching);
    let mut compared = compare_pairs(baseline.results.id, &pairs, rules, noise);

    let flaw = flaw_of(baseline);
    if flaw == Some(Flaw::Excluded) {
        // Values that were declared wrong can no more fail a gate than pass it.
        clear_trips(&mut compared.comparisons);
    }
    let mut doubts = Vec::from_iter(flaw.map(Doubt::UnsoundBaseline));
    if pairs.is_empty() {
        let points = candidate.points.iter().map(|measured| &*measured.point);
        let cause = explain_mismatch(baseline, &candidate.results.outline, points, matching);
        doubts.push(Doubt::NoSharedPoint { cause });
    } else if baseline.results.id == candidate.results.id && pairs.iter().all(is_one_point) {
        doubts.push(Doubt::SelfComparison);
    }
    doubts.extend(changed_versions(
        baseline.results,
        candidate.results,
        &pairs,
    ));
    doubts.extend(doubt_on_lost_rows(baseline, candidate, &pairs));
    doubts.extend(doubt_on_wrappers(&pairs));
    doubts.extend(doubt_on_dropped(&pairs));
    doubts.extend(compared.doubts);

    Judgement {
        contrast: Some(contrast(baseline, candidate, &pairs, compared.used_history)),
        ..conclude(candidate, rules, compared.comparisons, doubts)
    }
}

/// Why a side is no sound baseline, or `None` if it is one.
pub fn flaw_of(baseline: &Side) -> Option<Flaw> {
    let standing = Standing {
        state: baseline.state(),
        excluded: baseline.results.excluded,
        partial: baseline.results.partial,
    };
    standing.flaw()
}

/// A tool that slowed the baseline would hide a slowdown. Variants differ in it on purpose.
fn doubt_on_wrappers(pairs: &[Pair]) -> Option<Doubt> {
    pairs.iter().find_map(|pair| {
        let (baseline, candidate) = (&pair.baseline.point, &pair.candidate.point);
        let wrapper = baseline.setup.wrapper.clone()?;
        let is_lost =
            baseline.key == candidate.key && baseline.setup.wrapper != candidate.setup.wrapper;
        is_lost.then_some(Doubt::BaselineWrapped { wrapper })
    })
}

/// Nobody chose to leave such a row out, so it may be the one that broke.
fn doubt_on_lost_rows(baseline: &Side, candidate: &Side, pairs: &[Pair]) -> Option<Doubt> {
    let lost = lost_rows(baseline, candidate, pairs);
    Some(Doubt::RowsLost {
        count: lost.len(),
        label: lost.first()?.label.clone(),
    })
}

/// A point may have been dropped because it has become slower.
fn doubt_on_dropped(pairs: &[Pair]) -> Option<Doubt> {
    let candidates = pairs.iter().map(|pair| pair.candidate);
    let dropped = candidates.filter(|it| it.state == State::Dropped);
    let dropped = dropped.collect_vec();
    Some(Doubt::PointsDropped {
        count: dropped.len(),
        label: dropped.first()?.label.clone(),
    })
}

fn is_one_point(pair: &Pair) -> bool {
    pair.baseline.point.key == pair.candidate.point.key
}

/// A kernel raises its version when it starts to measure something else.
fn changed_versions(baseline: &Results, candidate: &Results, pairs: &[Pair]) -> Vec<Doubt> {
    let doubt = |kernel: &String| {
        let baseline = baseline.outline.kernel(kernel)?.version;
        let candidate = candidate.outline.kernel(kernel)?.version;
        (baseline != candidate).then(|| Doubt::VersionChanged {
            kernel: kernel.clone(),
            baseline,
            candidate,
        })
    };
    let kernels = pairs.iter().map(|pair| &pair.candidate.point.kernel);
    kernels.unique().filter_map(doubt).collect()
}

fn conclude(
    candidate: &Side,
    rules: &Compare,
    comparisons: Vec<Comparison>,
    mut doubts: Vec<Doubt>,
) -> Judgement {
    if rules.fail_if_slower.is_some() && candidate.state() != State::Passed {
        doubts.insert(0, Doubt::CandidateIncomplete);
    }
    Judgement {
        gate: gate::decide(rules, &comparisons, &doubts),
        comparisons,
        contrast: None,
        doubts: doubts.iter().map(Doubt::to_string).collect(),
        requirements: Vec::new(),
    }
}

fn clear_trips(comparisons: &mut [Comparison]) {
    for comparison in comparisons {
        comparison.trips_gate = false;
    }
}

impl Judgement {
    /// Judges the experiment's requirements, and lets them bear on the gate.
    fn add_requirements(&mut self, results: &Results) {
        self.requirements = judge_requirements(results);
        if self.requirements.is_empty() {
            return;
        }
        let mut points = results.points.iter();
        let is_complete = points.all(|point| matches!(point.state, State::Passed | State::Dropped));
        // A gate on the comparisons has raised this doubt already.
        if !is_complete && self.gate.is_none() {
            self.doubts.push(Doubt::CandidateIncomplete.to_string());
        }
        let mut requirements = self.requirements.iter();
        let undecided = requirements.find(|report| report.verdict == RequirementVerdict::Undecided);
        if let Some(report) = undecided {
            let doubt = Doubt::RequirementUndecided {
                metric: report.metric.clone(),
                label: report.label.clone(),
                reason: report.reason.clone().unwrap_or_default(),
            };
            self.doubts.push(doubt.to_string());
        }
        self.gate = gate::with_requirements(self.gate, &self.requirements, is_complete);
    }

    /// Upholds the gate that an experiment ended with, and says so if this judgement disagrees.
    ///
    /// They can only disagree where the gate came from a release that stored no judgement.
    pub(super) fn uphold(&mut self, given: Option<Gate>) {
        if let (Some(given), Some(judged)) = (given, self.gate)
            && given != judged
        {
            clear_trips(&mut self.comparisons);
            let remark = format!(
                "an earlier release gave this verdict without keeping its evidence, \
                 and judged anew the gate would be `{judged}`"
            );
            self.doubts.insert(0, remark);
        }
        self.gate = given;
    }

    /// Refers to the baseline by its id in this data folder, which differs after an import.
    pub(super) fn relink(&mut self, results: &Results, baseline_is_missing: bool) {
        let id = if results.is_against_earlier() {
            baseline_id(results).unwrap_or(NOT_IMPORTED)
        } else {
            results.id
        };
        for comparison in &mut self.comparisons {
            comparison.baseline.experiment = id;
        }
        if let Some(contrast) = &mut self.contrast {
            contrast.experiment = id;
            contrast.missing = baseline_is_missing;
        }
    }
}
