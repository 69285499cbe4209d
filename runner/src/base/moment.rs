//! A point in time: RFC 3339 in JSON, and microseconds since 1970 in SQL.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    sqlx::Type,
    utoipa::ToSchema,
)]
#[serde(from = "Timestamp", into = "Timestamp")]
#[sqlx(transparent)]
#[schema(value_type = String, format = DateTime)]
pub struct Moment(i64);

impl Moment {
    pub fn now() -> Self {
        Timestamp::now().into()
    }

    /// Takes a moment as SQL has it, for those that come inside JSON.
    pub fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// The moment so many seconds later, or earlier if they are negative.
    pub fn plus(self, seconds: f64) -> Self {
        Self(self.0.saturating_add((seconds * 1e6) as i64))
    }

    pub fn seconds_since(self, earlier: Self) -> f64 {
        self.0.saturating_sub(earlier.0) as f64 / 1e6
    }

    /// Writes when something was measured or noted, as [`Self::local_time`] does.
    ///
    /// A date without a time is kept as midnight in UTC. It is written as that date alone, since
    /// west of UTC it would turn into the day before.
    pub fn local(self) -> String {
        const DAY: i64 = 86_400_000_000;
        if self.0 % DAY == 0 {
            Timestamp::from(self).strftime("%F").to_string()
        } else {
            self.local_time()
        }
    }

    /// Writes it to the minute, in this machine's time zone.
    pub fn local_time(self) -> String {
        Timestamp::from(self)
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%F %R")
            .to_string()
    }
}

impl From<Timestamp> for Moment {
    fn from(time: Timestamp) -> Self {
        Self(time.as_microsecond())
    }
}

impl From<Moment> for Timestamp {
    fn from(moment: Moment) -> Self {
        Self::from_microsecond(moment.0).unwrap_or(if moment.0 < 0 { Self::MIN } else { Self::MAX })
    }
}
