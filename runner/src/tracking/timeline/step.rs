//! One series' change, with all that the timeline needs to know of it.

use itertools::Itertools;
use sqlx::FromRow;

use super::types::EntryAlert;
use crate::base::moment::Moment;
use crate::stats::median;
use crate::tracking::changes::PlacedChange;
use crate::tracking::series::coordinates::Coordinates;
use crate::tracking::series::standing::size;
use crate::tracking::series::{SeriesName, Standing};

/// However often a series runs, changes this many seconds apart may be one event.
const LEAST_REACH: f64 = 7.5 * 86_400.0;

/// In a series that runs seldom, they may be this many of its usual intervals apart.
const REACH_IN_INTERVALS: f64 = 3.0;

/// A series has missed a run if it rested for more than this many of them.
const GAP_IN_INTERVALS: f64 = 1.5;

/// A series that has values, with the times of its first and its last.
#[derive(FromRow)]
pub struct SeriesSpan {
    #[sqlx(flatten)]
    pub name: SeriesName,
    pub first: Moment,
    pub last: Moment,
}

pub struct Subject {
    pub span: SeriesSpan,
    pub coordinates: Coordinates,
}

impl From<SeriesSpan> for Subject {
    fn from(span: SeriesSpan) -> Self {
        Self {
            coordinates: Coordinates::of(&span.name.label),
            span,
        }
    }
}

/// The runs around a change, of those that count in its series.
#[derive(FromRow)]
pub struct Surroundings {
    /// The times of up to three runs before it, and of up to three from its first on, in order.
    /// They are microseconds, as SQL has them.
    #[sqlx(json)]
    pub times: Vec<i64>,
    /// The label `commit` of its first run.
    pub commit: Option<String>,
    #[sqlx(json)]
    pub alert: Option<EntryAlert>,
}

pub struct Step<'a> {
    pub subject: &'a Subject,
    pub placed: PlacedChange,
    pub standing: Standing,
    /// The times of the runs around it, in order.
    pub runs: Vec<Moment>,
    pub commit: Option<String>,
    pub alert: Option<EntryAlert>,
    /// How many seconds from its first run the event behind it may lie.
    pub reach: f64,
    /// Whether its series missed a run just before it.
    pub follows_a_gap: bool,
}

impl<'a> Step<'a> {
    pub fn new(
        subject: &'a Subject,
        placed: PlacedChange,
        standing: Standing,
        surroundings: Surroundings,
    ) -> Self {
        let runs = surroundings
            .times
            .into_iter()
            .map(Moment::from_micros)
            .collect_vec();
        let intervals = runs
            .iter()
            .tuple_windows()
            .map(|(earlier, later)| later.seconds_since(*earlier));
        let usual_interval = median(&intervals.collect_vec()).unwrap_or_default();
        Self {
            follows_a_gap: placed.at.seconds_since(placed.previous_at)
                > GAP_IN_INTERVALS * usual_interval,
            subject,
            placed,
            standing,
            runs,
            commit: surroundings.commit,
            alert: surroundings.alert,
            reach: LEAST_REACH.max(REACH_IN_INTERVALS * usual_interval),
        }
    }

    pub fn size(&self) -> f64 {
        size(self.placed.change.ratio)
    }

    pub fn weight(&self) -> f64 {
        weight(self.size())
    }
}

/// Gives what a change of this size adds to its entry's weight. That grows ever more slowly with
/// the size, so one series that went wild does not outweigh ten that got a fifth slower.
pub fn weight(size: f64) -> f64 {
    (2.0 * size).ln_1p()
}
