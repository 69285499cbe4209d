//! `[schedule]`, and when it is next due.

use croner::Cron;
use croner::errors::CronError;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::experiment::document::Field;

/// When an experiment is submitted by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Schedule {
    /// The fields minute, hour, day, month and weekday, such as `0 2 * * *`.
    pub cron: String,
    /// A time zone, such as `Europe/Rome`.
    pub zone: String,
    /// Whether the commits that came between two turns are measured too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub every_commit: bool,
}

/// Why a schedule has no next time.
#[derive(Debug, thiserror::Error)]
pub enum ScheduleError {
    #[error("`zone` must be a time zone such as \"Europe/Rome\" or \"UTC\", not {0:?}")]
    UnknownZone(String),
    #[error(
        "`cron` must have the fields minute, hour, day, month and weekday, \
         as in \"0 2 * * *\": {0}"
    )]
    BadCron(#[from] CronError),
    #[error("`cron` names a time that never comes")]
    NeverDue,
}

impl Schedule {
    pub(super) fn read(field: &Field) -> Result<Self, Diagnostic> {
        field.allow(&["cron", "zone", "every_commit"])?;
        let cron = field.read("cron", Field::name)?;
        let zone = field.read("zone", Field::name)?;
        let (Some(cron), Some(zone)) = (cron, zone) else {
            return Err(field.must(
                "needs `cron` and `zone`, as in { cron = \"0 2 * * *\", zone = \"Europe/Rome\" }",
            ));
        };
        let every_commit = field.read("every_commit", Field::flag)?.unwrap_or(false);
        let schedule = Self {
            cron,
            zone,
            every_commit,
        };
        let Err(error) = schedule.next_after(Moment::default()) else {
            return Ok(schedule);
        };
        let key = match error {
            ScheduleError::UnknownZone(_) => "zone",
            ScheduleError::BadCron(_) | ScheduleError::NeverDue => "cron",
        };
        Err(field.location.under(key).error(error.to_string()))
    }

    /// Finds the first time later than `after` at which it is due.
    pub fn next_after(&self, after: Moment) -> Result<Moment, ScheduleError> {
        let zone = TimeZone::get(self.zone.trim())
            .map_err(|_| ScheduleError::UnknownZone(self.zone.clone()))?;
        let cron: Cron = self.cron.parse()?;
        let whole_seconds = Timestamp::from(after).as_second();
        let start = Timestamp::from_second(whole_seconds).unwrap_or_default();
        match cron.find_next_occurrence(&start.to_zoned_datetime(zone), false) {
            Ok(next) => Ok(next.timestamp().into()),
            Err(_) => Err(ScheduleError::NeverDue),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(cron: &str, after: &str) -> String {
        let schedule = Schedule {
            cron: cron.into(),
            zone: "Europe/Rome".into(),
            every_commit: false,
        };
        Timestamp::from(
            schedule
                .next_after(after.parse::<Timestamp>().unwrap().into())
                .unwrap(),
        )
        .to_string()
    }

    #[test]
    fn a_night_on_which_the_clocks_change_has_one_run() {
        // 02:30 does not exist on 29 March 2026, and comes twice on 25 October.
        assert_eq!(
            next("30 2 * * *", "2026-03-28T12:00:00Z"),
            "2026-03-29T01:00:00Z"
        );
        assert_eq!(
            next("30 2 * * *", "2026-10-24T12:00:00Z"),
            "2026-10-25T00:30:00Z"
        );
        assert_eq!(
            next("30 2 * * *", "2026-10-25T00:30:00.5Z"),
            "2026-10-26T01:30:00Z"
        );
    }
}
