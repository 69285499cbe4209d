//! What a bisection has found, and its answer in words.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::answer::explained;
use super::change::change;
use super::explanation::explain_culprits;
use super::explanation_types::{CulpritExplanation, Explanation};
use super::results::{MeasuredPoint, Results};
use super::types::SCHEMA;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::base::text::clip;
use crate::base::units::{count, figure};
use crate::build::git::short_hash;
use crate::experiment::plan::{Bisection, BisectionEnding, CommitPair, Culprit};
use crate::launch::outcome::{BUILD_COMMANDS, BUILD_FAILURE, COMMIT};
use crate::stats::{Estimate, slowdown};

/// The most characters of a failure that an answer quotes.
const FAILURE_CHARS: usize = 400;

/// How far a bisection has come, as `bisect --json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BisectionReport {
    pub schema: u32,
    /// Its experiment.
    pub id: ExperimentId,
    pub name: String,
    pub state: State,
    /// Its culprits, or why it has none, in a few sentences.
    pub answer: String,
    /// What else there is to know, such as uncommitted changes that were measured.
    #[serde(default)]
    #[schema(required)]
    pub notes: Vec<String>,
    /// The launches that were started. A commit that does not build has none.
    pub launches: u32,
    /// The builds that it has needed, whether they were made, found in the cache, or failed.
    pub builds: usize,
    /// Where the time of each culprit went, if it is profiled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub explanations: Vec<CulpritExplanation>,
    #[serde(flatten)]
    pub bisection: Bisection,
}

impl Results {
    /// Gives the report of a bisection, and an error for any other experiment.
    pub(super) fn bisection_report(&self) -> Result<BisectionReport> {
        let bisection = self.outline.bisection.as_deref();
        let bisection = bisection.ok_or_else(|| Error::missing("bisection", self.id))?;
        let points = self.points.iter();
        let launched = points.unique_by(|measured| measured.point.planned_key());
        let builds = self
            .provenances
            .iter()
            .filter_map(|entries| Some((entries.get(COMMIT)?, entries.get(BUILD_COMMANDS))));
        let explanations = explain_culprits(self);
        Ok(BisectionReport {
            schema: SCHEMA,
            id: self.id,
            name: self.name.clone(),
            state: self.state,
            answer: answer(bisection, &explanations, self.state),
            notes: self.outline.notes.clone(),
            launches: launched.map(|point| self.launches_started(point)).sum(),
            builds: builds.unique().count(),
            explanations,
            bisection: bisection.clone(),
        })
    }

    /// Counts a point's launches that have ended, apart from those that failed for lack of a build.
    pub fn launches_started(&self, point: &MeasuredPoint) -> u32 {
        let provenance = point.provenance.map(|index| &self.provenances[index]);
        if provenance.is_some_and(|entries| entries.contains_key(BUILD_FAILURE)) {
            point.launches
        } else {
            point.launches + point.failed_launches
        }
    }

    /// Refuses a bisection where the results of one commit are needed.
    pub(super) fn ensure_no_bisection(&self) -> Result<()> {
        match self.outline.bisection {
            None => Ok(()),
            Some(_) => Err(Error::invalid(format!(
                "experiment {} is a bisection, whose launches are of many commits: \
                 run the commit that you mean, with `revision`",
                self.id
            ))),
        }
    }
}

/// Words what a bisection has found, why it ended, and what it went by.
pub(super) fn answer(
    bisection: &Bisection,
    explanations: &[CulpritExplanation],
    state: State,
) -> String {
    let mut sentences = Vec::new();
    for (index, culprit) in bisection.culprits.iter().enumerate() {
        let own = explanations.iter().find(|it| it.culprit == index);
        sentences.push(of_culprit(
            bisection,
            culprit,
            own.map(|it| &it.explanation),
        ));
    }
    sentences.extend(of_ending(bisection, state));
    if let Some(pair) = bisection.suspected {
        let commits = count(pair.later.saturating_sub(pair.earlier), "commit", "commits");
        let range = range(bisection, pair);
        sentences.push(format!(
            "A step that is not confirmed probably lies in {range} ({commits})."
        ));
    }
    if !bisection.passed_over.is_empty() {
        let commits = count(bisection.passed_over.len(), "commit", "commits");
        sentences.push(format!(
            "It passed over {commits} that did not build or run."
        ));
    }
    let has_measured = bisection.probes.iter().any(|probe| probe.ratio.is_some());
    if let Some(followed) = bisection.followed.as_ref().filter(|_| has_measured) {
        let choice = match followed.chosen_from {
            1 => String::new(),
            all => format!(", the clearest change of {all} between the ends"),
        };
        sentences.push(format!(
            "It went by `{}` of {}{choice}.",
            followed.metric, followed.label
        ));
    }
    sentences.join(" ")
}

fn of_culprit(
    bisection: &Bisection,
    culprit: &Culprit,
    explanation: Option<&Explanation>,
) -> String {
    let size = size(bisection, ratio_of(culprit));
    let claim = match culprit.commit.as_deref().zip(culprit.subject.as_ref()) {
        Some((commit, subject)) => {
            format!("Commit {} \"{subject}\" made it {size}", short_hash(commit))
        }
        None => format!(
            "One of the {} commits in {} made it {size}; those that were passed over hide which",
            culprit.candidates.len(),
            range(bisection, culprit.pair)
        ),
    };
    explained(&claim, explanation)
}

fn of_ending(bisection: &Bisection, state: State) -> Option<String> {
    let ends = bisection.ends;
    Some(match bisection.ending {
        _ if state == State::Cancelled => "It was cancelled.".into(),
        None if bisection.suspected.is_some() => "It is still searching.".into(),
        None if bisection.culprits.is_empty() => "It has found no step so far.".into(),
        None => "It is looking for a further step.".into(),
        Some(BisectionEnding::Complete) if bisection.culprits.is_empty() => format!(
            "The bad end is {}, but no single commit could be shown to make a step.",
            size(bisection, ends?)
        ),
        Some(BisectionEnding::Complete) => format!("The bad end is {}.", size(bisection, ends?)),
        Some(BisectionEnding::EndsAlike) => format!(
            "No difference between the ends was shown ({}), so there is no culprit.",
            describe_ratio(ends?)
        ),
        Some(BisectionEnding::OutOfLaunches) => format!(
            "It stopped at its cap of {} launches, before the search was complete.",
            bisection.max_launches
        ),
        Some(BisectionEnding::Failed) => {
            let failure = clip(bisection.failure.as_deref()?, FAILURE_CHARS);
            format!("It failed, since {}.", failure.trim_end_matches('.'))
        }
    })
}

pub(super) fn ratio_of(culprit: &Culprit) -> Estimate {
    Estimate {
        value: culprit.ratio,
        low: culprit.low,
        high: culprit.high,
    }
}

/// Words a ratio of the metric that is followed, such as `31% slower (ratio 1.31, 1.28 to 1.34)`.
fn size(bisection: &Bisection, ratio: Estimate) -> String {
    let followed = bisection.followed.as_ref();
    let worse = followed.map_or(ratio, |followed| slowdown(ratio, followed.better));
    format!("{} ({})", change(worse.value), describe_ratio(ratio))
}

fn describe_ratio(ratio: Estimate) -> String {
    let value = figure(ratio.value);
    match ratio.low.zip(ratio.high) {
        Some((low, high)) => format!("ratio {value}, {} to {}", figure(low), figure(high)),
        None => format!("ratio {value}"),
    }
}

/// Writes a pair as git writes a range.
pub(super) fn range(bisection: &Bisection, pair: CommitPair) -> String {
    let [earlier, later] = [pair.earlier, pair.later].map(|place| hash_at(bisection, place));
    format!("{earlier}..{later}")
}

/// The short hash of a commit. Only a damaged archive could name a place outside the range.
pub(super) fn hash_at(bisection: &Bisection, place: usize) -> &str {
    let commit = bisection.commits.get(place);
    commit.map_or("?", |commit| short_hash(&commit.commit))
}
