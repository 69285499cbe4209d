//! Decides which alert a new suspicion joins.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use sqlx::FromRow;

use super::types::{AlertKind, AlertState};
use crate::base::ids::AlertId;
use crate::base::moment::Moment;

/// No alert that starts more seconds than this from a suspicion can take it in.
pub const REACH: f64 = 86_400.0;

/// An alert on the machine and the track of a new suspicion.
#[derive(Clone, Copy, FromRow)]
pub struct NearbyAlert {
    pub id: AlertId,
    pub kind: AlertKind,
    pub state: AlertState,
    pub at: Moment,
    /// Whether it is about the suspicion's series already.
    pub has_series: bool,
}

/// Chooses the newest open alert of the same kind that starts on the same day in UTC, and is not
/// about the series yet. Gives `None` if the suspicion needs an alert of its own.
pub fn alert_to_join(kind: AlertKind, since: Moment, nearby: &[NearbyAlert]) -> Option<AlertId> {
    nearby
        .iter()
        .filter(|alert| alert.kind == kind && alert.state.is_open() && !alert.has_series)
        .filter(|alert| day_of(alert.at) == day_of(since))
        .map(|alert| alert.id)
        .max()
}

fn day_of(moment: Moment) -> Date {
    TimeZone::UTC.to_datetime(Timestamp::from(moment)).date()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> Moment {
        time.parse::<Timestamp>().unwrap().into()
    }

    fn open_alert(id: i64) -> NearbyAlert {
        NearbyAlert {
            id: AlertId(id),
            kind: AlertKind::Change,
            state: AlertState::Confirmed,
            at: at("2026-03-25T00:00:00Z"),
            has_series: false,
        }
    }

    fn joined(nearby: &[NearbyAlert]) -> Option<AlertId> {
        alert_to_join(AlertKind::Change, at("2026-03-25T23:59:59Z"), nearby)
    }

    #[test]
    fn a_suspicion_joins_the_newest_open_alert_of_its_day() {
        assert_eq!(
            joined(&[open_alert(1), open_alert(3), open_alert(2)]),
            Some(AlertId(3))
        );
    }

    #[test]
    fn any_other_alert_is_left_alone() {
        let alert = open_alert(1);
        let others = [
            NearbyAlert {
                at: at("2026-03-26T00:00:00Z"),
                ..alert
            },
            NearbyAlert {
                at: at("2026-03-24T23:59:59Z"),
                ..alert
            },
            NearbyAlert {
                kind: AlertKind::Failure,
                ..alert
            },
            NearbyAlert {
                state: AlertState::Dismissed,
                ..alert
            },
            NearbyAlert {
                state: AlertState::Acknowledged,
                ..alert
            },
            NearbyAlert {
                has_series: true,
                ..alert
            },
        ];
        assert_eq!(joined(&others), None);
    }
}
