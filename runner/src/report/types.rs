//! Reports, as `run --json` and `compare --json` print them.
//!
//! Fields may only be added. Comparisons and contrasts are stored too, so theirs need defaults.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::Itertools;
use ranksweep_protocol::{Better, Check, Params};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::explanation_types::{CulpritExplanation, Explanation};
use super::profile::ProfileReport;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::plan::{Outline, Point};
use crate::launch::outcome::{is_incidental, is_unknown_when_absent, secrets};
use crate::stats::{Estimate, Verdict};

/// The version of the reports' JSON.
pub const SCHEMA: u32 = 1;

/// An experiment's results so far, and what follows from them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub schema: u32,
    pub id: ExperimentId,
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub state: State,
    /// Null without `fail_if_slower` or requirements, until the experiment ends, and if it was
    /// cancelled.
    pub gate: Option<Gate>,
    /// Its failures, its main finding and its gate, in a few sentences.
    pub answer: String,
    /// Each requirement at each point that it covers: the worst miss first, and last what is met.
    /// Once the experiment has ended, only `reread` changes them.
    #[serde(default)]
    #[schema(required)]
    pub requirements: Vec<RequirementReport>,
    /// Under `[best]`, the winner for each value of the other axes, once all launches have run.
    #[serde(default)]
    #[schema(required)]
    pub best: Vec<BestReport>,
    pub submitted_at: Moment,
    #[serde(flatten)]
    pub outline: Outline,
    /// The distinct set-ups that its launches ran in.
    pub provenances: Vec<BTreeMap<String, String>>,
    pub points: Vec<PointReport>,
    /// Once the experiment has ended, only `reread` changes them.
    pub comparisons: Vec<Comparison>,
    /// How it differs from the earlier experiment that it is compared with.
    pub contrast: Option<Contrast>,
    /// Where the time of each culprit went, if it is a profiled bisection.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub explanations: Vec<CulpritExplanation>,
}

/// Whether a change or a machine may pass. It is `failed` if a point was too slow or missed a
/// requirement, `passed` if the evidence shows that none did, and otherwise `undecided`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Gate {
    Passed,
    Failed,
    Undecided,
}

/// One requirement at one point. Its figures are in the metric's `unit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RequirementReport {
    /// The requirement, as a place in the report's `require`.
    pub requirement: usize,
    /// The point's key. Null if the requirement found no point to be held against.
    pub point: Option<String>,
    pub label: String,
    pub metric: String,
    pub unit: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub median: Option<f64>,
    /// The ends of the median's 95% interval or, below six launches, of the values.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The share of the nearer limit by which the median is on the good side, so negative for a
    /// miss. Null without a median, and against a limit of zero.
    pub margin: Option<f64>,
    pub verdict: RequirementVerdict,
    /// Why it is undecided.
    pub reason: Option<String>,
}

/// What all the requirements on one metric of one point come to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RequirementSummary {
    /// The tightest limits, in the metric's unit.
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The least of the margins.
    pub margin: Option<f64>,
    /// The worst of the verdicts.
    pub verdict: RequirementVerdict,
}

/// A requirement is `met` or `missed` when the whole interval is on that side of its limits.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequirementVerdict {
    Missed,
    Undecided,
    Met,
}

/// The best point for one value of the axes that are not searched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BestReport {
    /// The winner's key.
    pub point: String,
    /// The keys of the points that the fresh rounds cannot tell from it, the best first.
    pub ties: Vec<String>,
    /// The sweep, as a place in the report's `sweeps`.
    pub sweep: usize,
    /// What it is the best for, such as `size=8KiB`. It is empty if there is nothing else.
    pub problem: String,
    /// What was chosen, such as `algorithm=ring`.
    pub label: String,
    /// The same in base units, by the names of the axes.
    #[schema(value_type = BTreeMap<String, serde_json::Value>)]
    pub values: Params,
    pub metric: String,
    pub unit: String,
    /// The winner's median in the fresh rounds.
    pub median: Estimate,
    /// The key of the point that has the defaults. Null if there is none.
    pub defaults: Option<String>,
    /// How many times faster the winner is than the defaults, whichever way is better.
    pub gain: Option<Estimate>,
    /// How the winner stands to the defaults.
    pub verdict: Option<Verdict>,
    /// Why there is no gain.
    pub reason: Option<String>,
    /// Why it won, where another point shows a better median.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    /// What to paste into an experiment: the chosen keys of the sweep, and a `[variants.best]` table
    /// if a setting was chosen.
    #[serde(default)]
    pub settings: String,
    /// The winner's set-up as a `[variants.best]` table. A comment has what belongs in the sweep.
    pub variant: String,
    /// The same set-up as flags of `mpirun`.
    pub flags: String,
}

/// What one point has measured, and how that stands beside other points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PointReport {
    #[serde(flatten)]
    pub point: Box<Point>,
    /// What sets it apart from the experiment's other points, for people: `nx=512 ranks=2`.
    pub label: String,
    pub machine: String,
    pub hosts: Vec<String>,
    pub state: State,
    /// How many of its launches passed.
    pub launches: u32,
    /// Of a finalist of `[best]`: how many of those came before its fresh rounds. Its metrics
    /// leave them out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search_launches: Option<u32>,
    pub failed_launches: u32,
    /// Why its first failed launch failed.
    pub error: Option<String>,
    /// The index in the report's `provenances` of the set-up that its latest launch ran in.
    pub provenance: Option<usize>,
    pub primary_metric: String,
    /// Whether its launches differ too much for the primary metric's median to be trusted.
    pub noisy: bool,
    #[schema(value_type = BTreeMap<String, MetricReport>)]
    pub metrics: Metrics,
    /// The checks of its first failed launch, or else of its latest.
    pub checks: Vec<Check>,
    pub facts: BTreeMap<String, serde_json::Value>,
    /// Its scaling within its first sweep. `by_sweep` has that within each of them.
    pub scaling: Option<ScalingReport>,
    /// What it amounts to in each of its `sweeps`, in their order.
    #[serde(default)]
    #[schema(required)]
    pub by_sweep: Vec<SweepFigures>,
    // Few points have one, and each of a large table's would otherwise keep room for it.
    pub ceiling: Option<Box<CeilingReport>>,
    /// Under `each`, how many times worse its hosts are than their peers, if they stand out.
    pub outlier: Option<Estimate>,
    /// Where its time goes. Null without `profile = true`, and until a launch has given one.
    pub profile: Option<Box<ProfileReport>>,
    /// Why a profiled launch gave no profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile_reason: Option<String>,
}

impl PointReport {
    pub fn primary(&self) -> Option<&MetricReport> {
        self.metrics.get(&self.primary_metric)
    }
}

/// A point's metrics, in the order of their names.
///
/// A `BTreeMap` sets aside room for eleven, which would be half of a large report's memory.
pub type Metrics = IndexMap<String, MetricReport>;

/// One metric of one point, over its launches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MetricReport {
    pub unit: String,
    pub better: Better,
    pub median: Option<f64>,
    /// The ends of the median's 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// One figure for each launch that passed, in the order of rounds.
    pub values: Vec<f64>,
    /// Why the median or its interval is null.
    pub reason: Option<String>,
}

impl MetricReport {
    /// Its values, or none if they cannot be trusted because a launch failed.
    pub fn trusted(&self) -> &[f64] {
        if self.median.is_some() {
            &self.values
        } else {
            &[]
        }
    }

    /// The median's interval or, with too few launches for one, the range of the trusted values.
    pub fn interval_or_range(&self) -> Option<(f64, f64)> {
        let range = || self.trusted().iter().copied().minmax().into_option();
        self.low.zip(self.high).or_else(range)
    }
}

/// What a point amounts to in one sweep. Sweeps that share a point may each have other figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SweepFigures {
    /// The sweep, as a place in the report's `sweeps`.
    pub sweep: usize,
    /// What sets the point apart, as a member of this sweep.
    pub label: String,
    /// Null unless the sweep is a scaling study, and both the point and its base have a result.
    pub scaling: Option<ScalingReport>,
    /// In a profiled scaling study, where its time goes, in a sentence or two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

/// A point's primary metric against that of its `scaling_base`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ScalingReport {
    /// Its cores over the base's, which is the ideal speed-up.
    pub ideal: f64,
    pub speedup: Estimate,
    pub efficiency: Estimate,
}

/// A metric set against a limit that was measured on the same machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CeilingReport {
    pub metric: String,
    /// Such as `memory bandwidth`.
    pub name: String,
    /// The limit, in the metric's unit.
    pub value: f64,
    /// How much of the limit the point reaches. Data that stays in cache can exceed 1.
    pub share: f64,
    /// Where the limit was measured.
    pub source: PointRef,
}

/// A point of some experiment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PointRef {
    pub experiment: ExperimentId,
    pub key: String,
}

/// One metric of one point, against its baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// The key of the point that is judged.
    pub point: String,
    pub label: String,
    pub baseline: PointRef,
    pub metric: String,
    /// The unit of `median`.
    pub unit: String,
    /// The unit of `baseline_median`. Where the two units differ, there is no verdict.
    pub baseline_unit: String,
    pub better: Better,
    pub median: Option<f64>,
    pub baseline_median: Option<f64>,
    /// The point's value over the baseline's, whichever way is better.
    /// Values of zero or less have a verdict, but no ratio.
    pub ratio: Option<f64>,
    /// The ends of the ratio's 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub verdict: Verdict,
    /// The p-value, corrected for the number of comparisons. Null if the two could not be tested.
    pub p: Option<f64>,
    /// Whether it is slower by more than the gate allows.
    pub trips_gate: bool,
    /// For an inconclusive one: about how many launches a side would decide it.
    pub launches_needed: Option<u32>,
    /// Why there is no ratio, or no verdict.
    pub reason: Option<String>,
    /// Where the time went, if it is slower or faster and a side was profiled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Box<Explanation>>,
}

/// A comparison of two experiments or variants, as `compare --json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CompareReport {
    pub schema: u32,
    /// The candidate's experiment.
    pub id: ExperimentId,
    pub name: String,
    /// The candidate's state. Of a chosen variant, only its own failures count.
    pub state: State,
    /// The candidate's failures, the main finding and the gate, in a few sentences.
    pub answer: String,
    /// Null without a threshold.
    pub gate: Option<Gate>,
    /// The candidate's points that failed, whether or not the baseline has them.
    pub failures: Vec<FailedPoint>,
    /// The worst comes first.
    pub comparisons: Vec<Comparison>,
    pub contrast: Contrast,
}

/// A point of which a launch has failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FailedPoint {
    /// Its key.
    pub point: String,
    pub label: String,
    /// Why its first failed launch failed.
    pub error: String,
}

/// How two set-ups differ, apart from their timings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Contrast {
    /// The baseline's experiment, or 0 if the candidate was imported without it.
    pub experiment: ExperimentId,
    pub name: String,
    /// Whether that experiment has since been deleted, or was not imported.
    pub missing: bool,
    /// The variant that each side is narrowed to, whether it was named or evident.
    pub baseline_variant: Option<String>,
    pub candidate_variant: Option<String>,
    /// Whether their launches took turns. If not, drift between them looks like a difference.
    pub interleaved: bool,
    /// Whether the scatter of the points' histories was allowed for.
    pub used_history: bool,
    /// Labels of the points that only one side has.
    pub only_in_baseline: Vec<String>,
    pub only_in_candidate: Vec<String>,
    pub differences: Vec<Difference>,
}

/// A provenance entry or label that is not the same on both sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    pub name: String,
    pub baseline: Option<String>,
    pub candidate: Option<String>,
}

impl Difference {
    /// Hides the secrets in differences that an earlier release stored, and drops those that were
    /// about nothing else.
    pub fn hide_secrets(differences: &mut Vec<Self>) {
        differences.retain_mut(|difference| {
            let sides = [&mut difference.baseline, &mut difference.candidate];
            for value in sides.into_iter().flatten() {
                secrets::hide_in_entry(&difference.name, value, &[]);
            }
            difference.baseline != difference.candidate
        });
    }

    /// Lists the entries that only one side has, or that have another value on each.
    pub fn between(
        baseline: &BTreeMap<String, String>,
        candidate: &BTreeMap<String, String>,
    ) -> Vec<Self> {
        let names: BTreeSet<&String> = baseline.keys().chain(candidate.keys()).collect();
        let pairs = names.into_iter().map(|name| Self {
            name: name.clone(),
            baseline: baseline.get(name).cloned(),
            candidate: candidate.get(name).cloned(),
        });
        pairs
            .filter(|pair| pair.baseline != pair.candidate)
            .filter(|pair| {
                let is_on_both_sides = pair.baseline.is_some() && pair.candidate.is_some();
                !is_incidental(&pair.name)
                    && (is_on_both_sides || !is_unknown_when_absent(&pair.name))
            })
            .collect()
    }
}
