//! What a report comes to, in a sentence or two.

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::types::{Comparison, Gate, PointReport};
use crate::base::state::State;
use crate::base::text::clip;
use crate::base::units::{count, figure, percent, quantity};
use crate::experiment::plan::Outline;
use crate::stats::Verdict;

/// What the answer about an experiment is drawn from.
pub struct Findings<'a> {
    pub state: State,
    pub outline: &'a Outline,
    pub points: &'a [PointReport],
    pub comparisons: &'a [Comparison],
    pub gate: Option<Gate>,
}

pub fn of(report: &Findings) -> String {
    let mut sentences = Vec::new();
    let failed = report
        .points
        .iter()
        .filter(|point| point.state == State::Failed)
        .collect_vec();
    if let Some(first) = failed.first() {
        let error = clip(first.error.as_deref().unwrap_or_default(), 300);
        let points = count(report.points.len(), "point", "points");
        sentences.push(format!(
            "{} of {points} failed. {}: {}.",
            failed.len(),
            first.label,
            error.trim_end_matches('.')
        ));
    }
    if report.state == State::Cancelled {
        sentences.push("It was cancelled.".into());
    }
    let finding = match report
        .comparisons
        .iter()
        .any(|comparison| comparison.ratio.is_some())
    {
        true => Some(of_comparisons(report.comparisons, report.gate)),
        false => of_hosts(report)
            .or_else(|| of_scaling(report))
            .or_else(|| of_points(report)),
    };
    match finding {
        Some(finding) if report.state.is_final() => sentences.push(finding),
        Some(finding) => sentences.push(format!("So far: {finding}")),
        None if sentences.is_empty() => sentences.push("No launch has finished yet.".into()),
        None => {}
    }
    sentences.join(" ")
}

/// Such as `31% slower` or `2.40× faster`, for a point that is `badness` times worse.
pub fn change(badness: f64) -> String {
    // "99% faster" would read as a hundredth of the time.
    let (factor, word, most_in_percent) = if badness >= 1.0 {
        (badness, "slower", 2.0)
    } else {
        (badness.recip(), "faster", 1.25)
    };
    if factor < most_in_percent {
        format!("{} {word}", percent(factor - 1.0))
    } else {
        format!("{}× {word}", figure(factor))
    }
}

pub fn of_comparisons(comparisons: &[Comparison], gate: Option<Gate>) -> String {
    let with = |verdict| {
        comparisons
            .iter()
            .filter(move |comparison| comparison.verdict == verdict)
    };
    let by_badness = |a: &&Comparison, b: &&Comparison| a.badness().total_cmp(&b.badness());
    let headline = with(Verdict::Slower)
        .max_by(by_badness)
        .or_else(|| with(Verdict::Faster).min_by(by_badness));
    let open = with(Verdict::Inconclusive)
        .filter_map(|comparison| comparison.launches_needed)
        .min();
    let mut text = match (headline, open) {
        _ if comparisons.is_empty() => "The two have no point in common.".into(),
        (Some(found), _) => {
            format!(
                "{} is {} than its baseline.",
                found.label,
                change(found.badness())
            )
        }
        _ if with(Verdict::Inconclusive).next().is_none() => {
            "Nothing is faster or slower than its baseline.".into()
        }
        (_, Some(launches)) => {
            format!("No difference was shown; about {launches} launches a side would tell more.")
        }
        _ => "No difference was shown.".into(),
    };
    if comparisons.len() > 1 {
        let counts = [
            Verdict::Slower,
            Verdict::Faster,
            Verdict::Equivalent,
            Verdict::Inconclusive,
        ]
        .map(|verdict| (with(verdict).count(), verdict));
        text += &format!(
            " In all: {}.",
            counts
                .iter()
                .filter(|count| count.0 > 0)
                .map(|(count, verdict)| format!("{count} {verdict}"))
                .join(", ")
        );
    }
    match gate {
        Some(Gate::Undecided) => text + " The gate is undecided.",
        Some(gate) => text + &format!(" The gate {gate}."),
        None => text,
    }
}

fn of_hosts(report: &Findings) -> Option<String> {
    let pinned = report
        .points
        .iter()
        .filter(|point| !point.point.placement.pinned.is_empty() && point.launches > 0)
        .collect_vec();
    let outliers = pinned
        .iter()
        .filter_map(|point| Some((point, point.outlier?.value)));
    match outliers.clone().max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((worst, badness)) => Some(format!(
            "{} is {} than its peers; {} of {} stand out.",
            worst.label,
            change(badness),
            outliers.count(),
            pinned.len()
        )),
        None => (pinned.len() > 1).then(|| "No host stands out from its peers.".into()),
    }
}

fn of_scaling(report: &Findings) -> Option<String> {
    let scaled = report
        .points
        .iter()
        .filter_map(|point| Some((point, point.scaling.filter(|scaling| scaling.ideal > 1.0)?)));
    let (point, scaling) = scaled.max_by(|a, b| {
        a.1.ideal
            .total_cmp(&b.1.ideal)
            .then(a.1.speedup.value.total_cmp(&b.1.speedup.value))
    })?;
    let (speedup, efficiency) = (
        figure(scaling.speedup.value),
        percent(scaling.efficiency.value),
    );
    Some(format!(
        "{} has a speed-up of {speedup} on {} times the cores: {efficiency} efficiency.",
        point.label, scaling.ideal
    ))
}

fn of_points(report: &Findings) -> Option<String> {
    let shown = |point: &PointReport| {
        point
            .primary()
            .and_then(|metric| Some((metric.median?, quantity(metric.median?, &metric.unit))))
    };
    let measured = report
        .points
        .iter()
        .filter_map(|point| Some((point, shown(point)?)))
        .collect_vec();
    let ((least, (_, low)), (most, (_, high))) = measured
        .iter()
        .minmax_by(|a, b| a.1.0.total_cmp(&b.1.0))
        .into_option()?;
    let metric = &least.primary_metric;
    Some(match least.primary()?.better {
        _ if measured.len() == 1 => format!("{}: the median {metric} is {low}.", least.label),
        _ if report.outline.kernels.len() > 1 => format!(
            "{} of {} passed their checks.",
            count(measured.len(), "point", "points"),
            count(report.outline.kernels.len(), "kernel", "kernels")
        ),
        Better::Lower => format!(
            "The median {metric} runs from {low} at {} to {high} at {}.",
            least.label, most.label
        ),
        Better::Higher => format!(
            "The median {metric} runs from {high} at {} to {low} at {}.",
            most.label, least.label
        ),
    })
}
