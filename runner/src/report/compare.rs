//! Compares any two experiments, or two variants, on request.

use std::collections::BTreeSet;

use itertools::Itertools;
use ranksweep_protocol::Value;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::answer;
use super::comparisons::Noise;
use super::judgement::{Baseline, judge_sides};
use super::matching::{Matching, Side, pairs_between};
use super::results::Results;
use super::types::{CompareReport, FailedPoint, SCHEMA};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::suggest;
use crate::experiment::document::Field;
use crate::experiment::plan::Compare;

#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct CompareQuery {
    /// Take only this variant of the baseline
    #[arg(long)]
    pub baseline_variant: Option<String>,
    /// Take only this variant of the candidate
    #[arg(long)]
    pub candidate_variant: Option<String>,
    /// Metrics, with commas between [default: each kernel's primary one]
    // On the command line, `--metric` is among the options of every report.
    #[arg(skip)]
    pub metric: Option<String>,
    /// Gate the comparison at this threshold, such as 5%
    #[arg(long, value_name = "PERCENT")]
    pub fail_if_slower: Option<String>,
    /// Whether an inconclusive comparison lets the gate pass, or leaves it undecided [default: pass]
    #[arg(long)]
    #[param(inline)]
    pub on_inconclusive: Option<InconclusivePolicy>,
}

/// Whether an inconclusive comparison lets the gate pass, or leaves it undecided.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum InconclusivePolicy {
    Pass,
    Fail,
}

impl CompareQuery {
    /// The rules that it asks for, as an experiment's `[compare]` would hold them.
    pub(super) fn rules(&self) -> Result<Compare, Diagnostic> {
        if self.on_inconclusive.is_some() && self.fail_if_slower.is_none() {
            return Err(
                Diagnostic::new("`on_inconclusive` has no effect without a gate")
                    .help("give `fail_if_slower` too"),
            );
        }
        let metrics = self.metric.iter().flat_map(|list| list.split(','));
        Ok(Compare {
            written_metrics: Vec::new(),
            fail_if_slower: self.fail_if_slower.as_deref().map(threshold).transpose()?,
            metrics: metrics.map(|name| name.trim().into()).collect(),
            fail_if_inconclusive: self.on_inconclusive == Some(InconclusivePolicy::Fail),
            ..Compare::default()
        })
    }
}

/// Reads a percentage just as an experiment's `fail_if_slower` is read.
fn threshold(text: &str) -> Result<f64, Diagnostic> {
    let table = toml::Value::Table(toml::toml! { fail_if_slower = text });
    let field = Field::root("", &table).nearest(&["fail_if_slower"]);
    field
        .percentage()
        .map_err(|refusal| Diagnostic::new(refusal.message))
}

/// Compares two experiments, which may be the same one.
///
/// It refuses metrics and variants that neither has, and asks where the baseline is not evident.
pub fn compare(
    baseline: &Baseline,
    candidate: &Results,
    query: &CompareQuery,
    rules: &Compare,
) -> Result<CompareReport, Diagnostic> {
    check_metrics(&rules.metrics, [&baseline.results, candidate])?;
    let sides = choose_sides(&baseline.results, candidate, query)?;
    // Drift falls alike on launches that took turns.
    let noise = if baseline.results.id == candidate.id {
        &Noise::new()
    } else {
        &baseline.noise
    };
    let mut judgement = judge_sides(
        &sides.baseline,
        &sides.candidate,
        sides.matching,
        rules,
        noise,
    );
    judgement
        .comparisons
        .sort_by(|a, b| b.badness().total_cmp(&a.badness()));
    Ok(CompareReport {
        schema: SCHEMA,
        id: candidate.id,
        name: candidate.name.clone(),
        state: sides.candidate.state(),
        answer: answer::of_comparison(&sides.candidate, &judgement),
        gate: judgement.gate,
        failures: failures(&sides.candidate),
        comparisons: judgement.comparisons,
        contrast: judgement.contrast.expect("two sides have a contrast"),
    })
}

fn check_metrics(metrics: &[String], experiments: [&Results; 2]) -> Result<(), Diagnostic> {
    let known: BTreeSet<&str> = experiments
        .iter()
        .flat_map(|results| &results.outline.kernels)
        .flat_map(|kernel| &kernel.metrics)
        .map(|metric| metric.name.as_str())
        .collect();
    match metrics.iter().find(|name| !known.contains(name.as_str())) {
        Some(name) => {
            Err(Diagnostic::new(format!("no kernel here measures `{name}`"))
                .help(suggest(name, known)))
        }
        None => Ok(()),
    }
}

fn failures(side: &Side) -> Vec<FailedPoint> {
    side.points
        .iter()
        .filter_map(|measured| {
            Some(FailedPoint {
                error: measured.error.clone()?,
                point: measured.point.key.clone(),
                label: measured.label.clone(),
            })
        })
        .collect()
}

struct Sides<'a> {
    baseline: Side<'a>,
    candidate: Side<'a>,
    matching: Matching,
}

/// Narrows the experiments to the variants that `query` names or implies.
fn choose_sides<'a>(
    baseline: &'a Results,
    candidate: &'a Results,
    query: &'a CompareQuery,
) -> Result<Sides<'a>, Diagnostic> {
    let is_one_experiment = baseline.id == candidate.id;
    let mut candidate = match &query.candidate_variant {
        Some(name) => named_variant(candidate, name)?,
        None => Side::whole(candidate),
    };
    let needs_one_variant =
        candidate.variant.is_some() || (is_one_experiment && variants_of(baseline).len() > 1);
    let baseline = match &query.baseline_variant {
        Some(name) => named_variant(baseline, name)?,
        None if needs_one_variant => evident_baseline(baseline, &candidate)?,
        None => {
            return Ok(Sides {
                baseline: Side::whole(baseline),
                candidate,
                matching: Matching::SameVariant,
            });
        }
    };
    if is_one_experiment && candidate.variant.is_none() && variants_of(baseline.results).len() > 1 {
        let points = &mut candidate.points;
        points.retain(|measured| measured.point.variant.as_deref() != baseline.variant);
    }
    Ok(Sides {
        baseline,
        candidate,
        matching: Matching::AcrossVariants,
    })
}

/// The variants that an experiment's points have. `None` stands for points without one.
fn variants_of(results: &Results) -> BTreeSet<Option<&str>> {
    let points = results.points.iter();
    points
        .map(|measured| measured.point.variant.as_deref())
        .collect()
}

fn named_variant<'a>(results: &'a Results, name: &'a str) -> Result<Side<'a>, Diagnostic> {
    let side = Side::of_variant(results, Some(name));
    if side.points.is_empty() {
        let message = format!("experiment {} has no variant `{name}`", results.id);
        let known = variants_of(results).into_iter().flatten().collect_vec();
        return Err(Diagnostic::new(message).help(suggest(name, known)));
    }
    Ok(side)
}

/// Chooses the baseline's variant where it was not named, or asks for it.
///
/// The evident one is the first of these: the only one that fits, the candidate's own in another
/// experiment, and the one that the experiment's `[compare]` has as its baseline.
fn evident_baseline<'a>(baseline: &'a Results, candidate: &Side) -> Result<Side<'a>, Diagnostic> {
    let is_candidate_itself = |side: &Side| {
        baseline.id == candidate.results.id
            && side.variant.is_some()
            && side.variant == candidate.variant
    };
    let mut choices = variants_of(baseline)
        .into_iter()
        .map(|variant| Side::of_variant(baseline, variant))
        .filter(|side| !is_candidate_itself(side))
        .filter(|side| !pairs_between(side, candidate, Matching::AcrossVariants).is_empty())
        .collect_vec();
    match choices.len() {
        // The judgement of the whole says why nothing fits, or that a side meets only itself.
        0 => return Ok(Side::whole(baseline)),
        1 => return Ok(choices.remove(0)),
        _ => {}
    }
    let preferred = [candidate.variant, declared_baseline(baseline)];
    let evident = preferred
        .into_iter()
        .flatten()
        .find_map(|name| choices.iter().position(|side| side.variant == Some(name)));
    if let Some(index) = evident {
        return Ok(choices.swap_remove(index));
    }
    let names = choices.iter().filter_map(|side| side.variant).join(", ");
    let message = format!(
        "experiment {} has several variants that could be the baseline",
        baseline.id
    );
    let help = format!("name the baseline's variant (`--baseline-variant`): one of {names}");
    Err(Diagnostic::new(message).help(help))
}

/// The variant that an experiment's own `[compare]` has as its baseline.
fn declared_baseline(results: &Results) -> Option<&str> {
    let axes = results.outline.compare.as_ref()?.baseline.as_ref()?;
    axes.get("variant").and_then(Value::as_str)
}
