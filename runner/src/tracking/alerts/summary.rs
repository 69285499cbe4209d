//! Sums an alert up in one sentence.

use std::cmp::Ordering;

use super::types::{Alert, AlertSeries, AlertState};
use crate::base::units::quantity;
use crate::report;
use crate::tracking::detect::Change;

impl Alert {
    /// Gives an alert its series, the worst first, and the summary that follows from them.
    pub(super) fn set_series(&mut self, mut series: Vec<AlertSeries>) {
        series.sort_by(|a, b| {
            b.gravity()
                .partial_cmp(&a.gravity())
                .unwrap_or(Ordering::Equal)
        });
        self.summary = summary(&series);
        self.series = series;
    }
}

/// How much a series matters to its alert. The fields are compared in this order.
#[derive(PartialEq, PartialOrd)]
pub(super) struct Gravity {
    stands: bool,
    is_confirmed: bool,
    is_slower: bool,
    /// How many times better or worse it has become, or zero if that is not known.
    factor: f64,
}

impl Gravity {
    pub fn of(state: AlertState, change: Option<&Change>) -> Self {
        let badness = change.and_then(Change::badness);
        Self {
            stands: state != AlertState::Dismissed,
            is_confirmed: state == AlertState::Confirmed,
            is_slower: badness.is_some_and(|badness| badness > 1.0),
            factor: badness.map_or(0.0, |badness| badness.max(badness.recip())),
        }
    }
}

impl AlertSeries {
    fn stands(&self) -> bool {
        self.state != AlertState::Dismissed
    }

    fn gravity(&self) -> Gravity {
        Gravity::of(self.state, self.change.as_ref())
    }

    fn what_happened(&self) -> String {
        if let Some(detail) = &self.detail {
            return detail.clone();
        }
        let Some(change) = &self.change else {
            return "changed".into();
        };
        let size = change
            .badness()
            .map_or(change.direction.to_string(), report::change);
        let before = quantity(change.before, &self.unit);
        let after = quantity(change.after, &self.unit);
        format!("{} is {size}, from {before} to {after}", self.metric)
    }
}

fn summary(worst_first: &[AlertSeries]) -> String {
    let Some((worst, others)) = worst_first.split_first() else {
        return String::new();
    };
    let headline = format!("{}: {}", worst.label, worst.what_happened());
    match others.iter().filter(|series| series.stands()).count() {
        0 => headline,
        more => format!("{headline} (and {more} more series)"),
    }
}
