//! What a report comes to, in a few sentences.

use itertools::{Itertools, chain};

use super::best;
use super::change::change;
use super::explanation_types::Explanation;
use super::judgement::Judgement;
use super::margin::room_to_spare;
use super::matching::Side;
use super::medians::of_medians;
use super::types::{
    BestReport, Comparison, Gate, PointReport, RequirementReport, RequirementVerdict,
};
use crate::base::state::State;
use crate::base::text::clip;
use crate::base::units::{count, figure, percent, quantity};
use crate::experiment::plan::Outline;
use crate::stats::Verdict;

/// The most characters of a launch's error that an answer quotes.
const ERROR_CHARS: usize = 300;

/// Words an experiment's answer: what it missed, its failures, what it found, and last its gate.
pub fn of_experiment(
    state: State,
    outline: &Outline,
    points: &[PointReport],
    winners: &[BestReport],
    judgement: &Judgement,
) -> String {
    let failures = points
        .iter()
        .filter_map(|point| Some((&point.label, point.error.as_ref()?)));
    let mut sentences = Vec::from_iter(of_misses(&judgement.requirements));
    sentences.extend(of_failures(failures, points.len()));
    if state == State::Cancelled {
        sentences.push("It was cancelled.".into());
    } else {
        sentences.extend(of_skipped(points));
    }
    if state.is_final() {
        sentences.extend(of_met_requirements(&judgement.requirements));
    }
    sentences.extend(best::answer::sentences(state, outline, points, winners));
    // Where requirements or a search give the answer, a range of medians would only bury that.
    let has_answer =
        state.is_final() && !judgement.requirements.is_empty() || outline.search.is_some();
    let finding = of_comparisons(&judgement.comparisons)
        .or_else(|| of_hosts(points))
        .or_else(|| of_scaling(points))
        .or_else(|| of_medians(outline, points).filter(|_| !has_answer));
    match finding {
        Some(finding) if state.is_final() => sentences.push(finding),
        Some(finding) => sentences.push(format!("So far: {finding}")),
        None if sentences.is_empty() => sentences.push("No launch has finished yet.".into()),
        None => {}
    }
    sentences.extend(of_gate(judgement));
    sentences.join(" ")
}

/// Words the answer of `compare`, in the same order as an experiment's.
pub fn of_comparison(candidate: &Side, judgement: &Judgement) -> String {
    let failures = candidate
        .points
        .iter()
        .filter_map(|point| Some((&point.label, point.error.as_ref()?)));
    let mut sentences = Vec::from_iter(of_failures(failures, candidate.points.len()));
    if candidate.results.state == State::Cancelled {
        sentences.push("The candidate was cancelled.".into());
    } else if !candidate.results.state.is_final() {
        sentences.push("The candidate has not ended.".into());
    }
    let finding = of_comparisons(&judgement.comparisons);
    sentences.push(finding.unwrap_or_else(|| "Nothing could be compared.".into()));
    let contrast = judgement.contrast.as_ref();
    if let Some(variant) = contrast.and_then(|contrast| contrast.baseline_variant.as_ref()) {
        sentences.push(format!("The baseline is the variant `{variant}`."));
    }
    sentences.extend(of_gate(judgement));
    sentences.join(" ")
}

/// Words how a point stands to its baseline, such as `31% slower than its baseline`.
///
/// The comparison's verdict must be `slower` or `faster`.
pub fn against_baseline(comparison: &Comparison) -> String {
    if let Some(slowdown) = comparison.slowdown() {
        return format!("{} than its baseline", change(slowdown));
    }
    let shown = |median: Option<f64>| quantity(median.unwrap_or(f64::NAN), &comparison.unit);
    format!(
        "{} than its baseline, at {} against {}",
        comparison.verdict,
        shown(comparison.median),
        shown(comparison.baseline_median)
    )
}

fn count_with(requirements: &[RequirementReport], verdict: RequirementVerdict) -> usize {
    let reports = requirements.iter();
    reports.filter(|report| report.verdict == verdict).count()
}

/// Counts the requirements that were missed, and quotes the worst, which comes first.
fn of_misses(requirements: &[RequirementReport]) -> Option<String> {
    let missed = count_with(requirements, RequirementVerdict::Missed);
    let worst = requirements.first().filter(|_| missed > 0)?;
    Some(format!(
        "Missed {missed} of {}. {}: {}.",
        count(requirements.len(), "requirement", "requirements"),
        worst.label,
        worst.miss()
    ))
}

/// Counts the requirements that were met, unless any was missed.
fn of_met_requirements(requirements: &[RequirementReport]) -> Option<String> {
    if requirements.is_empty() || count_with(requirements, RequirementVerdict::Missed) > 0 {
        return None;
    }
    let met = count_with(requirements, RequirementVerdict::Met);
    let all = count(requirements.len(), "requirement", "requirements");
    Some(match room_to_spare(requirements) {
        Some(room) if met == requirements.len() => {
            format!("Met {met} of {all}, with {room} to spare.")
        }
        _ => format!("Met {met} of {all}."),
    })
}

/// Counts the points that lack launches in an experiment that ran to its end.
fn of_skipped(points: &[PointReport]) -> Option<String> {
    let is_skipped = |point: &&PointReport| point.state == State::Cancelled;
    let skipped = points.iter().filter(is_skipped).count();
    let all = count(points.len(), "point", "points");
    (skipped > 0).then(|| format!("Skipped hosts left {skipped} of {all} unfinished."))
}

/// Counts the failed points among `total`, and quotes the first. Each is a label and an error.
fn of_failures<'a>(
    mut failures: impl Iterator<Item = (&'a String, &'a String)>,
    total: usize,
) -> Option<String> {
    let (label, error) = failures.next()?;
    Some(format!(
        "{} of {} failed. {label}: {}.",
        1 + failures.count(),
        count(total, "point", "points"),
        clip(error, ERROR_CHARS).trim_end_matches('.')
    ))
}

/// `None` unless at least one comparison could be tested.
fn of_comparisons(comparisons: &[Comparison]) -> Option<String> {
    if comparisons.iter().all(|comparison| comparison.p.is_none()) {
        return None;
    }
    let headline = headline(comparisons);
    if comparisons.len() == 1 {
        return Some(headline);
    }
    let verdicts = [
        Verdict::Slower,
        Verdict::Faster,
        Verdict::Equivalent,
        Verdict::Inconclusive,
    ];
    let mut counts = verdicts.into_iter().filter_map(|verdict| {
        let number = with_verdict(comparisons, verdict).count();
        (number > 0).then(|| format!("{number} {verdict}"))
    });
    Some(format!("{headline} In all: {}.", counts.join(", ")))
}

/// Names the worst slowdown, or else the best gain, or else says that there is neither.
fn headline(comparisons: &[Comparison]) -> String {
    let by_badness = |a: &&Comparison, b: &&Comparison| a.badness().total_cmp(&b.badness());
    let worst = with_verdict(comparisons, Verdict::Slower).max_by(by_badness);
    let best = with_verdict(comparisons, Verdict::Faster).min_by(by_badness);
    if let Some(comparison) = worst.or(best) {
        let claim = format!("{} is {}", comparison.label, against_baseline(comparison));
        return explained(&claim, comparison.explanation.as_deref());
    }
    let inconclusive = with_verdict(comparisons, Verdict::Inconclusive).collect_vec();
    let launches_needed = inconclusive
        .iter()
        .filter_map(|comparison| comparison.launches_needed)
        .min();
    match launches_needed {
        _ if inconclusive.is_empty() => "Nothing is faster or slower than its baseline.".into(),
        Some(launches) => {
            format!("No difference was shown; about {launches} launches a side would tell more.")
        }
        None => "No difference was shown.".into(),
    }
}

/// Ends the claim that something is slower or faster, with what the profiles show if there are any.
pub(super) fn explained(claim: &str, explanation: Option<&Explanation>) -> String {
    match explanation {
        Some(explanation) => format!("{claim}: {}.", explanation.finding),
        None => format!("{claim}."),
    }
}

fn with_verdict(comparisons: &[Comparison], verdict: Verdict) -> impl Iterator<Item = &Comparison> {
    let comparisons = comparisons.iter();
    comparisons.filter(move |comparison| comparison.verdict == verdict)
}

/// States the gate with the metrics that failed it, and every doubt.
fn of_gate(judgement: &Judgement) -> Vec<String> {
    let doubts = judgement.doubts.join("; ");
    let doubts = doubts.trim_end_matches('.');
    let missed_metrics = judgement
        .requirements
        .iter()
        .filter(|report| report.verdict == RequirementVerdict::Missed)
        .map(|report| &report.metric);
    let tripped_metrics = judgement
        .comparisons
        .iter()
        .filter(|comparison| comparison.trips_gate)
        .map(|comparison| &comparison.metric)
        .chain(missed_metrics)
        .map(|metric| format!("`{metric}`"))
        .unique()
        .join(" and ");
    let gate = match judgement.gate {
        None => None,
        Some(Gate::Passed) => Some(of_passed_gate(judgement)),
        Some(Gate::Failed) if tripped_metrics.is_empty() => Some("The gate failed.".into()),
        Some(Gate::Failed) => Some(format!("The gate failed on {tripped_metrics}.")),
        Some(Gate::Undecided) if doubts.is_empty() => Some("The gate is undecided.".into()),
        Some(Gate::Undecided) => return vec![format!("The gate is undecided: {doubts}.")],
    };
    let caution = (!doubts.is_empty()).then(|| format!("Take care: {doubts}."));
    gate.into_iter().chain(caution).collect()
}

/// States that the gate passed, and how many points it has not looked at.
fn of_passed_gate(judgement: &Judgement) -> String {
    let contrast = judgement.contrast.as_ref();
    match contrast.map_or(0, |contrast| contrast.only_in_candidate.len()) {
        0 => "The gate passed.".into(),
        unmatched => format!(
            "The gate passed. It does not cover {} that the baseline lacks.",
            count(unmatched, "point", "points")
        ),
    }
}

/// `None` unless several hosts were measured side by side.
fn of_hosts(points: &[PointReport]) -> Option<String> {
    let pinned = points
        .iter()
        .filter(|point| !point.point.placement.pinned.is_empty() && point.launches > 0)
        .collect_vec();
    let outliers = pinned
        .iter()
        .filter_map(|point| Some((point, point.outlier?.value)))
        .collect_vec();
    let Some((worst, slowdown)) = outliers.iter().max_by(|(_, a), (_, b)| a.total_cmp(b)) else {
        return (pinned.len() > 1).then(|| "No host stands out from its peers.".into());
    };
    Some(format!(
        "{} is {} than its peers; {} of {} stand out.",
        worst.label,
        change(*slowdown),
        outliers.len(),
        pinned.len()
    ))
}

/// Names the best speed-up among the points with the most cores.
fn of_scaling(points: &[PointReport]) -> Option<String> {
    let (figures, scaling) = points
        .iter()
        .flat_map(|point| &point.by_sweep)
        .filter_map(|figures| Some((figures, figures.scaling?)))
        .filter(|(_, scaling)| scaling.ideal > 1.0)
        .max_by(|(_, a), (_, b)| {
            let by_cores = a.ideal.total_cmp(&b.ideal);
            by_cores.then(a.speedup.value.total_cmp(&b.speedup.value))
        })?;
    let speedup = format!(
        "{} has a speed-up of {} on {} times the cores: {} efficiency.",
        figures.label,
        figure(scaling.speedup.value),
        scaling.ideal,
        percent(scaling.efficiency.value)
    );
    Some(chain!([&speedup], &figures.explanation).join(" "))
}
