//! Decides which suspicions make one alert.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use sqlx::FromRow;

use crate::base::ids::{AlertId, ExperimentId};
use crate::base::moment::Moment;

/// No alert that starts more seconds than this from a suspicion can take it in.
pub const REACH: f64 = 86_400.0;

/// When a suspicion or an alert began.
#[derive(Clone, FromRow)]
pub struct Onset {
    pub experiment: ExperimentId,
    pub at: Moment,
    /// The label `commit` of that experiment.
    pub commit_label: Option<String>,
}

impl Onset {
    /// Tells whether the two can have one cause: they are of one experiment, or else of one commit
    /// on one day in UTC.
    pub fn is_together_with(&self, other: &Self) -> bool {
        let is_same_commit = self.commit_label.is_some() && self.commit_label == other.commit_label;
        self.experiment == other.experiment
            || (is_same_commit && day_of(self.at) == day_of(other.at))
    }
}

/// An alert of the kind, machine and track of a new suspicion.
#[derive(Clone, FromRow)]
pub struct NearbyAlert {
    pub id: AlertId,
    #[sqlx(flatten)]
    pub onset: Onset,
    /// Whether it is provisional, unanswered and unannounced. What joined any other would go unseen.
    pub is_forming: bool,
    /// Whether it is about the suspicion's series already.
    pub has_series: bool,
}

/// Chooses the alert that a new suspicion joins. Gives `None` if it needs one of its own.
pub fn alert_to_join(onset: &Onset, nearby: &[NearbyAlert]) -> Option<AlertId> {
    nearby
        .iter()
        .filter(|alert| alert.is_forming && !alert.has_series)
        .filter(|alert| alert.onset.is_together_with(onset))
        .map(|alert| alert.id)
        .max()
}

fn day_of(moment: Moment) -> Date {
    TimeZone::UTC.to_datetime(Timestamp::from(moment)).date()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn onset(experiment: i64, time: &str, commit: Option<&str>) -> Onset {
        Onset {
            experiment: ExperimentId(experiment),
            at: time.parse::<Timestamp>().unwrap().into(),
            commit_label: commit.map(String::from),
        }
    }

    #[test]
    fn two_experiments_are_together_only_at_one_commit_on_one_day() {
        let morning = onset(1, "2026-03-25T00:00:00Z", Some("a"));
        let is_together = |time, commit| morning.is_together_with(&onset(2, time, commit));
        assert!(is_together("2026-03-25T23:59:59Z", Some("a")));
        assert!(!is_together("2026-03-26T00:00:00Z", Some("a")));
        assert!(!is_together("2026-03-25T01:00:00Z", Some("b")));

        let unlabelled = |experiment| onset(experiment, "2026-03-25T00:00:00Z", None);
        assert!(unlabelled(1).is_together_with(&unlabelled(1)));
        assert!(!unlabelled(1).is_together_with(&unlabelled(2)));
    }

    #[test]
    fn a_suspicion_joins_the_newest_forming_alert_that_lacks_its_series() {
        let onset = onset(1, "2026-03-25T00:00:00Z", None);
        let alert = |id, is_forming, has_series| NearbyAlert {
            id: AlertId(id),
            onset: onset.clone(),
            is_forming,
            has_series,
        };
        let nearby = [
            alert(1, true, false),
            alert(2, true, false),
            alert(3, false, false),
            alert(4, true, true),
        ];
        assert_eq!(alert_to_join(&onset, &nearby), Some(AlertId(2)));
    }
}
