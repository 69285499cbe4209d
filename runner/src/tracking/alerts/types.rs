//! Alerts, as the API sends them.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::base::units::quantity;
use crate::report::{Difference, change};
use crate::tracking::detect::Change;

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
