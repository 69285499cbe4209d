//! Alerts, as the API sends them.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::experiment::plan::Culprit;
use crate::queue::Blame;
use crate::report::{Difference, Explanation};
use crate::tracking::detect::Change;
use crate::tracking::webhooks::FailedCall;

/// Where an alert stands.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    sqlx::Type,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertState {
    /// Suspected, and not yet proven by re-runs or later runs.
    Provisional,
    /// It has been shown to hold, and the webhooks are told.
    Confirmed,
    /// The history does not show it, or no longer does.
    Dismissed,
    /// Someone is on it.
    Acknowledged,
    /// The new level is the expected one.
    Accepted,
}

impl AlertState {
    /// The states of an alert that still wants attention.
    pub const OPEN: [Self; 2] = [Self::Provisional, Self::Confirmed];

    /// Gives the one word for a finding and an answer. What is dismissed needs no answer, and gets
    /// its old one back if it stands again.
    pub fn of(finding: Self, answer: Option<AlertAnswer>) -> Self {
        match answer {
            Some(answer) if finding != Self::Dismissed => answer.into(),
            _ => finding,
        }
    }
}

/// What a person has said to an alert.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum AlertAnswer {
    /// Someone is on it.
    Acknowledged,
    /// The new level is the expected one.
    Accepted,
}

impl From<AlertAnswer> for AlertState {
    fn from(answer: AlertAnswer) -> Self {
        match answer {
            AlertAnswer::Acknowledged => Self::Acknowledged,
            AlertAnswer::Accepted => Self::Accepted,
        }
    }
}

/// What an alert is about.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum AlertKind {
    /// A series has moved to a new level, for the worse or for the better.
    Change,
    /// A point has started to fail.
    Failure,
    /// A host stands out from its peers.
    Outlier,
    /// A requirement has begun to be missed.
    Requirement,
}

/// Something that happened to one or more series of a machine and a track, in one experiment or at
/// one commit.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Alert {
    pub id: AlertId,
    pub kind: AlertKind,
    /// Its `answer`, unless it has none or is dismissed: then its `finding`.
    pub state: AlertState,
    /// Provisional, confirmed or dismissed: what the history says, whatever the answer.
    pub finding: AlertState,
    /// What a person has said to it.
    pub answer: Option<AlertAnswer>,
    pub machine: String,
    pub track: String,
    /// The first experiment that shows it. That of a dismissed alert may have been deleted.
    pub experiment: ExperimentId,
    /// When that experiment was submitted.
    pub at: Moment,
    /// The experiment before that one.
    pub previous: Option<ExperimentId>,
    /// What differs between those two: the likely causes.
    #[sqlx(json)]
    pub causes: Vec<Difference>,
    /// What made a change. Null for other kinds, and where that is not known, or not yet.
    #[sqlx(skip)]
    pub blame: Option<Blame>,
    /// Why it has that blame, or none, in a few sentences. Null but for a change that stands.
    #[sqlx(skip)]
    pub blame_reason: Option<String>,
    /// Where the time of its worst series went, if that change is confirmed and was profiled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[sqlx(skip)]
    pub explanation: Option<Explanation>,
    /// The commits that its bisection found. It is empty unless `blame` is `code` or `both`.
    #[serde(default)]
    #[schema(required)]
    #[sqlx(skip)]
    pub culprits: Vec<Culprit>,
    /// The experiment that runs its old and its new build interleaved.
    #[sqlx(skip)]
    pub trial: Option<ExperimentId>,
    /// The experiment that looks for the commit.
    #[sqlx(skip)]
    pub bisection: Option<ExperimentId>,
    /// Whether one of those two is under way. Webhooks are told when both have ended.
    #[serde(default)]
    #[schema(required)]
    #[sqlx(skip)]
    pub is_under_investigation: bool,
    /// How many re-runs have been queued for it so far.
    pub reruns: u32,
    /// What happened to its worst series, in one sentence.
    #[sqlx(skip)]
    pub summary: String,
    /// The series that it is about, the worst first.
    #[sqlx(skip)]
    pub series: Vec<AlertSeries>,
    /// The webhooks that have not taken the message about it.
    #[sqlx(skip)]
    pub failed_calls: Vec<FailedCall>,
}

/// One series' part in an alert.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct AlertSeries {
    pub series: SeriesId,
    pub label: String,
    pub metric: String,
    pub unit: String,
    /// Provisional, confirmed or dismissed: what the evidence says about this series.
    pub state: AlertState,
    /// The first experiment that shows it in this series.
    pub experiment: ExperimentId,
    /// For a change, the levels before and after it, as its history gives them.
    #[sqlx(json)]
    pub change: Option<Change>,
    /// For any other kind, what is wrong, in words.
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

/// One page of a list of alerts.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AlertPage {
    /// The newest first.
    pub alerts: Vec<Alert>,
    /// The value of `before` that gives the next page. Null on the last.
    pub next: Option<AlertId>,
}
