//! Dates as people and spreadsheets write them.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use regex::Regex;

use crate::base::moment::Moment;
use crate::base::text::clip;

/// Three numbers with marks between them, and maybe a time of day.
static NUMERIC_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([0-9]{1,4})([-/.])([0-9]{1,2})[-/.]([0-9]{1,4})(?:[ T,]+(.+))?$")
        .expect("a valid pattern")
});

const FORMS_WITH_MONTH_NAME: [&str; 6] = [
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%d-%b-%y",
    "%d-%b-%Y",
];
const TIME_FORMS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// The digits of a date that is given in seconds since 1970.
const EPOCH_DIGITS: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum DateError {
    #[error("`{0}` is no date: write it as 2026-03-25 or 2026-03-25T14:30:00Z")]
    Unreadable(String),
    #[error("`{0}` could have its day or its month first")]
    Ambiguous(String),
}

/// What comes first in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    /// Gives the order of a date that can be read in only one way, such as 25/03/2026.
    pub fn shown_by(text: &str) -> Option<Self> {
        let date = NumericDate::parse(text).filter(|date| date.first_digits <= 2)?;
        let [first, second, _] = date.numbers;
        if date.has_dots || first > 12 {
            Some(Self::DayFirst)
        } else if second > 12 {
            Some(Self::MonthFirst)
        } else {
            None
        }
    }
}

/// Reads dates that share a zone and an order, such as those of one file.
pub struct DateReader {
    /// The zone of dates that have none.
    pub zone: TimeZone,
    pub order: Option<DateOrder>,
}

impl DateReader {
    pub fn read(&self, text: &str) -> Result<Moment, DateError> {
        if let Some(instant) = with_own_zone(text) {
            return Ok(instant.into());
        }
        let text = text.trim();
        let unreadable = || DateError::Unreadable(clip(text, 40));
        let local = match NumericDate::parse(text) {
            Some(numeric) => {
                let order = self.order.or(numeric.evident_order());
                let order = order.ok_or_else(|| DateError::Ambiguous(clip(text, 40)))?;
                let date = numeric.date(order).ok_or_else(unreadable)?;
                date.to_datetime(numeric.time().ok_or_else(unreadable)?)
            }
            None => with_month_name(text).ok_or_else(unreadable)?.into(),
        };
        let instant = self.zone.to_timestamp(local).map_err(|_| unreadable())?;
        Ok(instant.into())
    }
}

/// Tells whether the meaning of a date depends on the reader's zone.
pub fn needs_zone(text: &str) -> bool {
    with_own_zone(text).is_none()
}

/// Tells whether the meaning of a date depends on the reader's order.
pub fn needs_order(text: &str) -> bool {
    NumericDate::parse(text.trim()).is_some_and(|date| !date.starts_with_year())
}

/// Reads seconds since 1970, RFC 3339 and RFC 2822.
fn with_own_zone(text: &str) -> Option<Timestamp> {
    let text = text.trim().replace(" UTC", "Z");
    if text.len() == EPOCH_DIGITS
        && let Ok(seconds) = text.parse()
    {
        return Timestamp::from_second(seconds).ok();
    }
    let as_rfc_2822 = || jiff::fmt::rfc2822::parse(&text).map(|time| time.timestamp());
    text.parse().or_else(|_| as_rfc_2822()).ok()
}

fn with_month_name(text: &str) -> Option<Date> {
    FORMS_WITH_MONTH_NAME
        .iter()
        .find_map(|form| Date::strptime(form, text).ok())
}

/// A date of three numbers, before it is known which is which.
struct NumericDate<'a> {
    numbers: [i16; 3],
    /// How many digits the first number is written with.
    first_digits: usize,
    has_dots: bool,
    time: Option<&'a str>,
}

impl<'a> NumericDate<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let parts = NUMERIC_DATE.captures(text)?;
        let number = |group: usize| parts[group].parse().ok();
        Some(Self {
            numbers: [number(1)?, number(3)?, number(4)?],
            first_digits: parts[1].len(),
            has_dots: &parts[2] == ".",
            time: parts.get(5).map(|time| time.as_str()),
        })
    }

    fn starts_with_year(&self) -> bool {
        self.first_digits == 4
    }

    /// Gives an order if both give the same date.
    fn evident_order(&self) -> Option<DateOrder> {
        let [first, second, _] = self.numbers;
        (self.starts_with_year() || first == second).then_some(DateOrder::DayFirst)
    }

    fn date(&self, order: DateOrder) -> Option<Date> {
        let [first, second, third] = self.numbers;
        let [year, month, day] = match order {
            _ if self.starts_with_year() => [first, second, third],
            DateOrder::DayFirst => [third, second, first],
            DateOrder::MonthFirst => [third, first, second],
        };
        let year = if year < 100 { year + 2000 } else { year };
        Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
    }

    fn time(&self) -> Option<Time> {
        let Some(time) = self.time else {
            return Some(Time::midnight());
        };
        TIME_FORMS
            .iter()
            .find_map(|form| Time::strptime(form, time).ok())
    }
}
