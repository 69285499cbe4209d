//! Explains the culprits of a bisection, by the probes that compared their two commits.

use super::diagnose::explain;
use crate::experiment::plan::{Bisection, Culprit};
use crate::report::explanation_types::{CulpritExplanation, Explanation};
use crate::report::results::Results;
use crate::stats::{Estimate, slowdown};

/// It gives none for an experiment that is no bisection, or is not profiled.
pub fn explain_culprits(results: &Results) -> Vec<CulpritExplanation> {
    let Some(bisection) = &results.outline.bisection else {
        return Vec::new();
    };
    let culprits = bisection.culprits.iter().enumerate();
    let explained = culprits.filter_map(|(index, culprit)| {
        Some(CulpritExplanation {
            culprit: index,
            explanation: explain_culprit(results, bisection, culprit)?,
        })
    });
    explained.collect()
}

/// Goes by the last probe of its commits that was profiled, so both sides ran interleaved.
fn explain_culprit(
    results: &Results,
    bisection: &Bisection,
    culprit: &Culprit,
) -> Option<Explanation> {
    let followed = bisection.followed.as_ref()?;
    // Only a damaged archive could name a point or a commit that is not there.
    bisection.planned.get(followed.planned)?;
    let side = |probe: usize, place: usize| {
        bisection.commits.get(place)?;
        let launched = bisection.launched_point(followed.planned, probe, place);
        results.points.iter().find(|measured| {
            measured.point.planned_key() == launched.key && measured.point.params == followed.params
        })
    };
    let worse = slowdown(Estimate::exactly(culprit.ratio), followed.better).value;
    let probes = bisection.probes.iter().enumerate().rev();
    let mut of_culprit = probes.filter(|(_, probe)| probe.pair == culprit.pair);
    of_culprit.find_map(|(index, probe)| {
        let earlier = side(index, probe.pair.earlier)?;
        let later = side(index, probe.pair.later)?;
        explain(earlier, later, &followed.metric, worse)
    })
}
