//! Dates as people and spreadsheets write them.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use regex::Regex;

use crate::base::moment::Moment;
use crate::base::text::clip;

/// Three numbers with marks between them, and maybe a time of day.
static NUMERIC_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([0-9]{1,4})([-/.])([0-9]{1,2})[-/.]([0-9]{1,4})(?:[- T,_]+(.+))?$")
        .expect("a valid pattern")
});

/// A time of day, and its offset from UTC.
static TIME_WITH_OFFSET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^(.*:[0-9]{2}(?:\.[0-9]+)?(?: [AP]M)?) ?(?:Z|UTC|GMT|([-+][0-9]{2}):?([0-9]{2})?)$",
    )
    .expect("a valid pattern")
});

/// A day as it is in the names of files, and maybe a time of day: `20260325_143000`.
static COMPACT_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^((?:19|20)[0-9]{6})(?:[-_T ]?([0-9]{6}))?$").expect("a valid pattern")
});

const FORMS_WITH_MONTH_NAME: [&str; 6] = [
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%d-%b-%y",
    "%d-%b-%Y",
];
const TIME_FORMS: [&str; 6] = [
    "%H:%M:%S%.f",
    "%H:%M",
    "%I:%M:%S %p",
    "%I:%M %p",
    "%H-%M-%S",
    "%H%M%S",
];

/// What C's `ctime`, `git log` and `date -u` write.
const CTIME_FORM: &str = "%a %b %e %H:%M:%S %Y";
const GIT_FORM: &str = "%a %b %e %H:%M:%S %Y %z";
const UTC_DATE_FORM: &str = "%a %b %e %H:%M:%S UTC %Y";

/// The digits of the seconds since 1970, from 2001 to 2286. Each finer unit has three more.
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
        let (local_text, offset) = split_offset(text);
        let local = match NumericDate::parse(local_text) {
            Some(numeric) => {
                let order = self.order.or(numeric.evident_order());
                let order = order.ok_or_else(|| DateError::Ambiguous(clip(text, 40)))?;
                let date = numeric.date(order).ok_or_else(unreadable)?;
                date.to_datetime(time_of_day(numeric.time).ok_or_else(unreadable)?)
            }
            None => compact(local_text)
                .or_else(|| with_month_name(local_text))
                .ok_or_else(unreadable)?,
        };
        let instant = match offset {
            Some(offset) => offset.to_timestamp(local),
            None => self.zone.to_timestamp(local),
        };
        Ok(instant.map_err(|_| unreadable())?.into())
    }
}

/// Tells whether the meaning of a date depends on the reader's zone.
pub fn needs_zone(text: &str) -> bool {
    with_own_zone(text).is_none() && split_offset(text.trim()).1.is_none()
}

/// Tells whether the meaning of a date depends on the reader's order.
pub fn needs_order(text: &str) -> bool {
    NumericDate::parse(text.trim()).is_some_and(|date| !date.starts_with_year())
}

/// Tells whether a date is written as in 25.03.2026, as it is where decimals follow a comma.
pub fn has_dots(text: &str) -> bool {
    NumericDate::parse(text).is_some_and(|date| date.has_dots && !date.starts_with_year())
}

/// Reads a time since 1970, RFC 3339, RFC 2822, and what `git log` and `date -u` write.
fn with_own_zone(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        let instant = since_1970(text).or_else(|| text.replace(" UTC", "Z").parse().ok());
        if instant.is_some() || !text.contains(' ') {
            return instant;
        }
    }
    let as_rfc_2822 = jiff::fmt::rfc2822::parse(text).map(|time| time.timestamp());
    as_rfc_2822
        .or_else(|_| Timestamp::strptime(GIT_FORM, text))
        .or_else(|_| Offset::UTC.to_timestamp(DateTime::strptime(UTC_DATE_FORM, text)?))
        .ok()
}

/// Reads seconds, or their thousandths, millionths or billionths. The length tells which.
fn since_1970(text: &str) -> Option<Timestamp> {
    const NANOSECOND_DIGITS: usize = EPOCH_DIGITS + 9;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let finer_digits = whole.len().checked_sub(EPOCH_DIGITS)?;
    let digits = [whole, fraction].concat();
    let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    if !is_number || ![0, 3, 6, 9].contains(&finer_digits) {
        return None;
    }
    let nanoseconds = format!("{digits:0<NANOSECOND_DIGITS$.NANOSECOND_DIGITS$}");
    Timestamp::from_nanosecond(nanoseconds.parse().ok()?).ok()
}

/// Takes an offset such as `+0200` or `UTC` from the end of a date, if it has one.
fn split_offset(text: &str) -> (&str, Option<Offset>) {
    let split = || {
        let parts = TIME_WITH_OFFSET.captures(text)?;
        let hours = parts.get(2).map_or("0", |hours| hours.as_str());
        let minutes = parts.get(3).map_or("0", |minutes| minutes.as_str());
        let sign = if hours.starts_with('-') { -1 } else { 1 };
        let seconds = hours.parse::<i32>().ok()? * 3600 + sign * minutes.parse::<i32>().ok()? * 60;
        let offset = Offset::from_seconds(seconds).ok()?;
        Some((parts.get(1)?.as_str(), Some(offset)))
    };
    split().unwrap_or((text, None))
}

fn compact(text: &str) -> Option<DateTime> {
    let parts = COMPACT_DATE.captures(text)?;
    let date: Date = parts[1].parse().ok()?;
    Some(date.to_datetime(time_of_day(parts.get(2).map(|time| time.as_str()))?))
}

fn with_month_name(text: &str) -> Option<DateTime> {
    if let Ok(moment) = DateTime::strptime(CTIME_FORM, text) {
        return Some(moment);
    }
    // A time of day starts with the word that has the first colon.
    let time_start = text.find(':').and_then(|colon| text[..colon].rfind(' '));
    let (day, time) = text.split_at(time_start.unwrap_or(text.len()));
    let date = FORMS_WITH_MONTH_NAME
        .iter()
        .find_map(|form| Date::strptime(form, day.trim_end_matches(',')).ok())?;
    let time = time_of_day(time_start.map(|_| time.trim_start()))?;
    Some(date.to_datetime(time))
}

/// Reads a time of day, which is midnight if there is none.
fn time_of_day(text: Option<&str>) -> Option<Time> {
    let Some(text) = text else {
        return Some(Time::midnight());
    };
    TIME_FORMS
        .iter()
        .find_map(|form| Time::strptime(form, text).ok())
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
}
