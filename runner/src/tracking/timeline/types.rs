//! The timeline, as the API sends it.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::report::Difference;
use crate::tracking::alerts::AlertState;
use crate::tracking::detect::Direction;
use crate::tracking::machines::Note;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct TimelineFilter {
    /// Show only this many entries, those of the greatest weight [default: all]
    #[arg(long, value_name = "N")]
    #[param(format = Int64, maximum = 4_294_967_295u32)]
    pub top: Option<u32>,
    /// Sort by weight, which grows with the number and size of the changes, or put the newest first
    /// [default: weight]
    #[arg(long)]
    #[param(inline)]
    pub order: Option<EntryOrder>,
    /// Only from this day on, in UTC, such as 2026-03-25
    #[arg(long, value_name = "DAY")]
    #[param(value_type = Option<String>, format = Date)]
    pub since: Option<Date>,
    /// Only up to and including this day, in UTC
    #[arg(long, value_name = "DAY")]
    #[param(value_type = Option<String>, format = Date)]
    pub until: Option<Date>,
    /// Only the changes in this direction
    #[arg(long)]
    pub direction: Option<Direction>,
    /// Only the changes that were not undone, weighed by what is left of them
    #[arg(long)]
    #[serde(default)]
    #[param(required = false)]
    pub standing: bool,
    /// Also show minor changes: those under 2%, and those that may be noise
    #[arg(long)]
    #[serde(default)]
    #[param(required = false)]
    pub minor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum EntryOrder {
    Weight,
    Date,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Timeline {
    pub entries: Vec<TimelineEntry>,
    /// How many entries match, whatever `top` is.
    pub total: usize,
    /// Says why there are none, if the filter names something that nothing has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// The changes that began together on one machine and track.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TimelineEntry {
    /// The day of `at`, in UTC.
    #[schema(value_type = String, format = Date)]
    pub date: Date,
    /// The time of the run that first showed it.
    pub at: Moment,
    pub machine: String,
    pub track: String,
    /// Its place by weight among the entries that match. The weightiest has 1.
    pub rank: usize,
    /// Grows with the number of its series and with the size of their changes.
    pub weight: f64,
    /// Its series, sorted by what they have in common. The weightiest family comes first.
    pub families: Vec<Family>,
    /// The largest change first.
    pub series: Vec<TimelineSeries>,
    /// The experiment that first showed it.
    pub experiment: ExperimentId,
    /// The last experiment before it.
    pub previous: ExperimentId,
    /// What differs in the labels and the provenance of those two.
    pub causes: Vec<Difference>,
    /// The notes on its machine that date from between those two, or from its day.
    pub notes: Vec<Note>,
    /// The alerts that are about its changes. Imported history has none.
    pub alerts: Vec<EntryAlert>,
    /// How many of its series have since returned to their old level.
    pub undone: usize,
    /// When the last of them returned. Null unless all have.
    pub undone_at: Option<Moment>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct EntryAlert {
    pub id: AlertId,
    pub state: AlertState,
}

/// Series of one entry that changed alike.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Family {
    /// What they have in common, such as "every `Solve`, at 8 nodes and more".
    pub common: String,
    pub direction: Direction,
    /// The median of their changes, such as "31% slower".
    pub change: String,
    pub series: Vec<SeriesId>,
}

/// One series' change in an entry.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TimelineSeries {
    pub id: SeriesId,
    pub label: String,
    pub metric: String,
    pub unit: String,
    /// Where its own history places the change, which may be a run or two from the entry.
    pub at: Moment,
    pub experiment: ExperimentId,
    /// The median of the old level.
    pub before: f64,
    /// The median of the new level.
    pub after: f64,
    /// After over before. Null unless both levels are above zero.
    pub ratio: Option<f64>,
    /// The lower end of the ratio's 95% interval.
    pub low: Option<f64>,
    /// The upper end of the ratio's 95% interval.
    pub high: Option<f64>,
    pub direction: Direction,
    /// When the series returned to its old level. Null while the change stands.
    pub undone_at: Option<Moment>,
    /// The part of `ratio` that no later change has taken back. Null if it was undone.
    pub remaining: Option<f64>,
}

/// The tracks and the metrics that have a series.
#[derive(Debug, Serialize, ToSchema)]
pub struct Choices {
    pub tracks: Vec<String>,
    pub metrics: Vec<String>,
}

/// The levels of series over time, as a heat map shows them.
#[derive(Debug, Serialize, ToSchema)]
pub struct LevelMap {
    /// At most 100, those that changed most. Series that are akin stand together.
    pub series: Vec<SeriesLevels>,
    /// How many series match and have a value.
    pub total: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SeriesLevels {
    pub id: SeriesId,
    pub machine: String,
    pub track: String,
    pub label: String,
    pub metric: String,
    /// The oldest first. Each lasts until the next.
    pub levels: Vec<Level>,
    /// The time of its latest value.
    pub until: Moment,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Level {
    pub from: Moment,
    /// How many times worse it is than the series' first level: below 1 if it is better.
    /// Null unless both are above zero.
    pub slowdown: Option<f64>,
}
