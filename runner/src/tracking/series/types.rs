//! Series and their observations, as the API sends them.

use std::collections::BTreeMap;

use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::report::{Difference, RequirementSummary};
use crate::tracking::detect::Change;
use crate::tracking::machines::Note;

/// The value of a filter's `metric` that lists the series of every metric.
pub const ALL_METRICS: &str = "all";

/// One point's metric over time, on one machine and track.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Series {
    pub id: SeriesId,
    pub machine: String,
    pub track: String,
    /// The key of its point.
    pub point: String,
    /// Its kernel and parameters, for people.
    pub label: String,
    pub metric: String,
    pub unit: String,
    #[sqlx(json)]
    pub better: Better,
    /// Whether it is its kernel's primary metric.
    pub is_primary: bool,
    /// The latest values, the newest first. A failed or excluded one is null.
    #[sqlx(json)]
    pub recent: Vec<Option<f64>>,
    /// An alert on it that is provisional or confirmed.
    pub alert: Option<AlertId>,
    /// The most important of its changes that still stand.
    #[sqlx(skip)]
    pub headline: Option<Headline>,
}

/// A series' largest standing slowdown of 5% or more, or else its largest standing change.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Headline {
    /// The time of the first run of the new level.
    pub at: Moment,
    pub experiment: ExperimentId,
    /// Its `index` is a place in the whole history, whatever part of that was asked for.
    pub change: Change,
    /// The part of the change's `ratio` that no later change has taken back.
    pub remaining: Option<f64>,
}

/// Whether a change is worth showing, and what became of it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Standing {
    /// Whether it is under 2%, or its interval includes 1. Views hide these unless asked.
    pub minor: bool,
    /// When the series returned to its old level. Null while the change stands.
    pub undone_at: Option<Moment>,
    /// The part of its `ratio` that no later change has taken back. Null if it was undone.
    pub remaining: Option<f64>,
}

/// What tells people one series from another.
#[derive(Debug, sqlx::FromRow)]
pub struct SeriesName {
    pub id: SeriesId,
    pub machine: String,
    pub track: String,
    pub label: String,
    pub metric: String,
    pub unit: String,
}

/// Series that differ in one respect only.
#[derive(Debug, Serialize, ToSchema)]
pub struct Siblings {
    /// `machine`, `track`, `kernel`, `metric`, or an axis such as `nodes`.
    pub axis: String,
    /// In the order of their values. The series that was asked for is among them.
    pub series: Vec<Sibling>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Sibling {
    pub id: SeriesId,
    /// Its value on the axis.
    pub value: String,
}

// What the list of series, the timeline and the heat map choose their series by. A doc comment here
// would replace the help of the commands.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct SeriesFilter {
    /// Only the series with each of these words in the label
    #[arg(long, value_name = "WORDS")]
    pub search: Option<String>,
    /// Only the series of the point with this key
    #[arg(long, value_name = "KEY")]
    pub point: Option<String>,
    /// Only the series on this machine
    #[arg(long)]
    pub machine: Option<String>,
    /// Only the series on this track
    #[arg(long)]
    pub track: Option<String>,
    /// Only this metric, or `all`. Without it, the list of series has each kernel's primary metric,
    /// and the timeline has all but a program's wall_time
    #[arg(long)]
    pub metric: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct SeriesPaging {
    /// List only those after this series
    #[arg(long, value_name = "ID")]
    pub after: Option<SeriesId>,
    /// The most to list [default: 50]
    #[arg(long)]
    #[param(format = Int64, maximum = 4_294_967_295u32)]
    pub limit: Option<u32>,
}

impl SeriesFilter {
    /// The same filter, but for all metrics where it names none.
    pub fn or_all_metrics(&self) -> Self {
        Self {
            metric: self.metric.clone().or(Some(ALL_METRICS.into())),
            ..self.clone()
        }
    }
}

/// One page of a list of series.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SeriesPage {
    pub series: Vec<Series>,
    /// The value of `after` that gives the next page. Null on the last.
    pub next: Option<SeriesId>,
    /// Says why the list is empty, if the filter names something that nothing has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// What one experiment adds to a series.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Observation {
    pub experiment: ExperimentId,
    /// When its experiment was submitted. The run of a commit has another time where git's order
    /// needs that.
    pub at: Moment,
    /// When its experiment was submitted, if that is not `at`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submitted_at: Option<Moment>,
    /// What it was built from, if its program has a source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[sqlx(skip)]
    pub commit: Option<ObservedCommit>,
    /// The labels of its experiment.
    #[sqlx(json)]
    pub labels: BTreeMap<String, String>,
    /// The median. Null if the point failed.
    pub value: Option<f64>,
    /// The lower end of the median's 95% interval.
    pub low: Option<f64>,
    /// The upper end of the median's 95% interval.
    pub high: Option<f64>,
    /// Why its point failed.
    pub failure: Option<String>,
    /// Whether its point failed one of its checks, as opposed to failing in another way.
    #[serde(skip)]
    pub failed_check: bool,
    /// What its experiment required of it, if anything.
    #[sqlx(json(nullable))]
    pub required: Option<RequirementSummary>,
    /// The reason for which it does not count, if it is excluded.
    pub excluded: Option<String>,
    /// Whether it was measured elsewhere.
    pub imported: bool,
    /// How its provenance differs from that of the one before.
    #[sqlx(skip)]
    pub marks: Vec<Difference>,
    /// The id of its stored provenance.
    #[serde(skip)]
    pub provenance: Option<i64>,
}

/// The commit that an observation was built from.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ObservedCommit {
    /// The full hash.
    pub hash: String,
    /// The first line of its message.
    pub subject: String,
    /// Its page, where the remote is known.
    pub url: Option<String>,
}

impl Observation {
    /// Gives its value, unless it failed or is excluded.
    pub fn counted(&self) -> Option<f64> {
        self.value.filter(|_| self.excluded.is_none())
    }
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct HistoryQuery {
    /// Group the runs by this label, such as commit, in the order in which its values first ran
    #[arg(long, value_name = "LABEL")]
    pub by: Option<String>,
    /// Show at most this many of the newest runs [default: 500]
    #[arg(long)]
    #[param(format = Int64, maximum = 4_294_967_295u32)]
    pub limit: Option<u32>,
}

/// A series with its observations and the changes in them.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct History {
    pub series: Series,
    /// The oldest first.
    pub observations: Vec<Observation>,
    /// Where its level changed. Each `index` is a place in `observations`.
    pub changes: Vec<Change>,
    /// What became of each of the `changes`, in their order.
    #[serde(default)]
    #[schema(required = true)]
    pub standings: Vec<Standing>,
    /// The notes that concern its machine.
    pub notes: Vec<Note>,
    /// Says why there are no observations, if `by` names a label that none has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// A request to keep an experiment's observations from counting.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Exclusion {
    /// Why they do not count, such as "a backup ran".
    pub reason: String,
}

/// Where an experiment's observations do not count.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Exclusions {
    /// How many series it has an observation in.
    pub series: u32,
    /// Those of them that it is excluded from.
    pub excluded: Vec<ExcludedObservation>,
}

/// An experiment's observation that does not count in its series.
#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct ExcludedObservation {
    pub series: SeriesId,
    /// The label of the series.
    pub label: String,
    pub metric: String,
    pub reason: String,
}
