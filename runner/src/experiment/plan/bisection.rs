//! A bisection's range, its probes and what they have shown. It is stored and archived, so fields
//! may only be added, with defaults.

use ranksweep_protocol::{Better, Params};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::point::{Point, changed_params};
use crate::stats::Estimate;

/// A search for the commits at which a metric stepped. The queue brings it up to date after each
/// probe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Bisection {
    /// The steps that fresh rounds have confirmed, in git's order.
    pub culprits: Vec<Culprit>,
    /// Null while it goes on, and if it was cancelled.
    pub ending: Option<BisectionEnding>,
    /// Why it could not go on, if its `ending` is `failed`.
    pub failure: Option<String>,
    /// Null until its first probe has ended.
    pub followed: Option<Followed>,
    /// The bad end's value over the good end's.
    pub ends: Option<Estimate>,
    /// The stretch that holds a step which is likely, but not confirmed.
    pub suspected: Option<CommitPair>,
    /// The commits that gave nothing to compare.
    pub passed_over: Vec<PassedOver>,
    /// It makes no probe that would take it past this many launches.
    pub max_launches: u32,
    /// In the order in which they were made. The last may be under way.
    pub probes: Vec<BisectionProbe>,
    /// From the good end to the bad end, along first parents. A *place* is an index in this list.
    pub commits: Vec<RangeCommit>,
    /// The metrics that it may follow. With none, it takes each point's primary one.
    pub metrics: Vec<String>,
    /// The points that it may follow, without a commit.
    pub planned: Vec<Point>,
}

/// A commit of a bisection's range.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RangeCommit {
    /// The full hash.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
}

/// Two commits, as places in a bisection's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CommitPair {
    pub earlier: usize,
    pub later: usize,
}

/// Why a probe is made. A `survey` chooses among several points or metrics, and `ends` shows that
/// the ends differ. `narrow` asks whether a step lies between two commits. `confirm` measures a
/// suspect in fresh rounds, which had no part in finding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProbePurpose {
    Survey,
    Ends,
    Narrow,
    Confirm,
}

/// Interleaved launches of two commits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BisectionProbe {
    pub purpose: ProbePurpose,
    #[serde(flatten)]
    pub pair: CommitPair,
    pub rounds: u32,
    /// The later commit's value over the earlier one's. Null until the probe has ended, and if
    /// either gave no value.
    pub ratio: Option<Estimate>,
}

/// The one metric of one point, or row, by which a bisection goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Followed {
    pub label: String,
    pub metric: String,
    pub better: Better,
    /// The point that is launched for it, as an index in `planned`.
    pub planned: usize,
    /// Its parameters, which include the keys of a row.
    #[schema(value_type = BTreeMap<String, serde_json::Value>)]
    pub params: Params,
    /// How many points and metrics it was chosen from.
    pub chosen_from: usize,
}

/// A step, for better or worse.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Culprit {
    /// The full hash. Null if commits that were passed over hide which of the `candidates` it is.
    pub commit: Option<String>,
    pub subject: Option<String>,
    /// The value after the step over that before it, whichever way is better.
    pub ratio: f64,
    /// The ends of the ratio's 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The two commits that were compared, as `A..B`.
    pub range: String,
    /// Their places.
    #[serde(flatten)]
    pub pair: CommitPair,
    /// The commits after A up to B. There is just one unless `commit` is null.
    pub candidates: Vec<RangeCommit>,
}

/// A commit that did not build, always failed, or gave no value above zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PassedOver {
    pub place: usize,
    pub reason: String,
}

/// Why a bisection ended: nothing was left to look for, no difference between its ends was shown,
/// it reached `max_launches`, or a commit that it cannot do without gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BisectionEnding {
    Complete,
    EndsAlike,
    OutOfLaunches,
    Failed,
}

impl Bisection {
    /// The places of the good end and the bad end.
    pub fn whole_range(&self) -> CommitPair {
        CommitPair {
            earlier: 0,
            later: self.commits.len().saturating_sub(1),
        }
    }

    /// Makes the point that the probe at this index launches for a planned point, at the commit in
    /// `place`.
    ///
    /// Each side of each probe is a variant of its own, so that the values of no two are pooled.
    pub fn launched_point(&self, planned: usize, probe: usize, place: usize) -> Point {
        let mut point = self.planned[planned].clone();
        let commit = &self.commits[place].commit;
        let side = format!("probe-{}@{commit:.10}", probe + 1);
        let variant = match &point.variant {
            Some(variant) => format!("{variant}/{side}"),
            None => side,
        };
        point.key = Point::key_of(
            &point.kernel,
            &changed_params(point.params.iter(), &point.swept, None),
            &point.placement,
            Some(&variant),
        );
        point.variant = Some(variant);
        point.setup.commit = Some(commit.clone());
        point
    }
}
