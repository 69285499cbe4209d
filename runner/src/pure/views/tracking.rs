//! Series, alerts, machines, notes and schedules.

use std::collections::BTreeMap;

use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::base::ids::{AlertId, ExperimentId, MachineId, NoteId, SeriesId};
use crate::base::moment::Moment;
use crate::base::units::quantity;
use crate::pure::detect::Change;
use crate::pure::report::{Difference, change};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Series {
    pub id: SeriesId,
    pub machine: String,
    pub track: String,
    /// The key of its point.
    pub point: String,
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
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct SeriesFilter {
    /// Only with this text in the label
    #[arg(long)]
    pub search: Option<String>,
    /// Only of the point with this key
    #[arg(long, value_name = "KEY")]
    pub point: Option<String>,
    /// Only on this machine
    #[arg(long)]
    pub machine: Option<String>,
    /// Only on this track
    #[arg(long)]
    pub track: Option<String>,
    /// Only this metric, or `all` [default: each kernel's primary one]
    #[arg(long)]
    pub metric: Option<String>,
    /// Only those after this series
    #[arg(long, value_name = "ID")]
    pub after: Option<SeriesId>,
    /// The most to list [default: 50]
    #[arg(long)]
    #[param(format = Int64, maximum = 4_294_967_295u32)]
    pub limit: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SeriesPage {
    pub series: Vec<Series>,
    /// `after` for the next page.
    pub next: Option<SeriesId>,
}

/// What one experiment adds to a series.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Observation {
    pub experiment: ExperimentId,
    pub at: Moment,
    #[sqlx(json)]
    pub labels: BTreeMap<String, String>,
    /// The median. Null if the point failed.
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub failure: Option<String>,
    /// The reason for which it does not count.
    pub excluded: Option<String>,
    pub imported: bool,
    /// How its provenance differs from that of the one before.
    #[sqlx(skip)]
    pub marks: Vec<Difference>,
    #[serde(skip)]
    pub provenance: Option<i64>,
}

impl Observation {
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
    /// The most runs, counted from the newest [default: 500]
    #[arg(long)]
    #[param(format = Int64, maximum = 4_294_967_295u32)]
    pub limit: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct History {
    pub series: Series,
    /// The oldest first.
    pub observations: Vec<Observation>,
    /// Each `index` is a place in `observations`.
    pub changes: Vec<Change>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Exclusion {
    pub reason: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertState {
    /// Suspected, and being run again.
    Provisional,
    Confirmed,
    /// The re-runs did not show it.
    Dismissed,
    /// Someone is on it.
    Acknowledged,
    /// The new level is the expected one.
    Accepted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum AlertKind {
    Change,
    /// A point has started to fail its check.
    Failure,
    /// A host stands out from its peers.
    Outlier,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Alert {
    pub id: AlertId,
    pub kind: AlertKind,
    pub state: AlertState,
    pub machine: String,
    pub track: String,
    /// The first experiment that shows it, and when that was submitted.
    pub experiment: ExperimentId,
    pub at: Moment,
    /// The experiment before that one.
    pub previous: Option<ExperimentId>,
    /// What differs between those two: the likely causes.
    #[sqlx(json)]
    pub causes: Vec<Difference>,
    /// The re-runs queued for it so far.
    pub reruns: u32,
    #[sqlx(skip)]
    pub summary: String,
    /// The worst first.
    #[sqlx(skip)]
    pub series: Vec<AlertSeries>,
}

impl Alert {
    /// Orders its series, and sums them up.
    pub fn with_series(self, mut series: Vec<AlertSeries>) -> Self {
        let badness = |part: &AlertSeries| part.change.as_ref().and_then(Change::badness);
        let weight = |part: &AlertSeries| {
            (
                part.state != AlertState::Dismissed,
                badness(part).map_or(0.0, |badness| {
                    if badness > 1.0 {
                        1e9 * badness
                    } else {
                        badness.recip()
                    }
                }),
            )
        };
        series.sort_by(|a, b| {
            weight(b)
                .partial_cmp(&weight(a))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        let Some(worst) = series.first() else {
            return self;
        };
        let what = match (&worst.detail, &worst.change) {
            (Some(detail), _) => detail.clone(),
            (_, Some(found)) => {
                let size = found.badness().map_or(found.direction.to_string(), change);
                format!(
                    "{} is {size}, from {} to {}",
                    worst.metric,
                    quantity(found.before, &worst.unit),
                    quantity(found.after, &worst.unit)
                )
            }
            _ => "changed".into(),
        };
        let others = series
            .iter()
            .skip(1)
            .filter(|part| part.state != AlertState::Dismissed)
            .count();
        let others = if others > 0 {
            format!(" (and {others} more series)")
        } else {
            String::new()
        };
        Self {
            summary: format!("{}: {what}{others}", worst.label),
            series,
            ..self
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct AlertSeries {
    pub series: SeriesId,
    pub label: String,
    pub metric: String,
    pub unit: String,
    pub state: AlertState,
    #[sqlx(json)]
    pub change: Option<Change>,
    /// For a failure or an outlier, what was seen.
    pub detail: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct AlertFilter {
    /// Only in this state, or `open` for provisional and confirmed ones
    #[arg(long)]
    #[param(pattern = "^(open|provisional|confirmed|dismissed|acknowledged|accepted)$")]
    pub state: Option<String>,
    /// Only those older than this alert
    #[arg(long, value_name = "ID")]
    pub before: Option<AlertId>,
    /// The most to list [default: 50]
    #[arg(long)]
    #[param(format = Int64, maximum = 4_294_967_295u32)]
    pub limit: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AlertPage {
    /// The newest first.
    pub alerts: Vec<Alert>,
    /// `before` for the next page.
    pub next: Option<AlertId>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Machine {
    pub id: MachineId,
    pub name: String,
    /// The values of `machine` in the settings that stand for it.
    #[sqlx(json)]
    pub labels: Vec<String>,
    pub series: u32,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MachineChange {
    /// The new name or, to merge, that of the machine that takes its histories.
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Note {
    pub id: NoteId,
    pub at: Moment,
    /// Null for every machine.
    pub machine: Option<String>,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, clap::Args)]
pub struct NewNote {
    /// Such as "firmware upgraded"
    pub text: String,
    /// When it happened [default: now]
    #[arg(long)]
    pub date: Option<String>,
    /// The machine that it concerns [default: all]
    #[arg(long)]
    pub machine: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Scheduled {
    pub name: String,
    pub cron: String,
    pub zone: String,
    pub paused: bool,
    pub next_at: Moment,
    pub last_experiment: Option<ExperimentId>,
    /// Why it was not submitted when it was last due.
    pub error: Option<String>,
    pub source: String,
}
