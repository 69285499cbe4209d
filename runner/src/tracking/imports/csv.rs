//! Tidy CSV, as scripts and spreadsheets write it: one value in each row.

use std::sync::LazyLock;

use csv::{ReaderBuilder, StringRecord, Trim};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use ranksweep_protocol::Value;
use regex::Regex;

use super::{ImportOptions, Row, direction};
use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::base::text::clip;

/// The names that each column may have. Any other column is a parameter.
const DATE: &[&str] = &["date", "timestamp", "datetime", "time", "at"];
const BENCHMARK: &[&str] = &["kernel", "benchmark", "name", "series"];
const LABELS: &[&str] = &["commit", "branch"];
const KNOWN: &[&str] = &[
    "value", "metric", "unit", "better", "machine", "ranks", "variant",
];
/// These say nothing about what was measured: those of ranksweep's own export, and free text.
const IGNORED: &[&str] = &[
    "",
    "experiment",
    "key",
    "launch",
    "state",
    "error",
    "oversubscribed",
    "note",
    "notes",
    "remark",
    "remarks",
    "comment",
    "comments",
];

/// The header may stand below a title, but no further down than this.
const HEADER_LINES: usize = 20;

pub fn rows(text: &str, options: &ImportOptions) -> Result<Vec<Row>, Diagnostic> {
    let no_header = || {
        Diagnostic::new("no header was found")
            .help("name the columns `date`, `benchmark` and `value`")
            .on_line(1)
    };
    let has_value = |line: &str, mark: char| {
        line.contains(mark)
            && line
                .split(mark)
                .any(|cell| cell.trim().trim_matches('"').eq_ignore_ascii_case("value"))
    };
    let mut lines = text.lines().take(HEADER_LINES).enumerate();
    let (skipped, mark) = lines
        .find_map(|(at, line)| {
            Some((
                at,
                [',', ';', '\t']
                    .into_iter()
                    .find(|&mark| has_value(line, mark))?,
            ))
        })
        .ok_or_else(no_header)?;
    let body = text.splitn(skipped + 1, '\n').last().unwrap_or_default();

    let mut reader = ReaderBuilder::new()
        .delimiter(mark as u8)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(body.as_bytes());
    let records: Vec<StringRecord> = reader
        .records()
        .collect::<Result<_, _>>()
        .map_err(|error| Diagnostic::new(error.to_string()))?;
    let (header, records) = records.split_first().ok_or_else(no_header)?;
    let header: Vec<String> = header.iter().map(str::to_lowercase).collect();
    let column = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| header.iter().position(|own| own == name))
    };
    let (date, benchmark) = (
        column(DATE),
        column(BENCHMARK).ok_or_else(|| no_header().on_line(skipped + 1))?,
    );
    if date.is_none() && options.date.is_none() {
        return Err(Diagnostic::new("there is no `date` column")
            .help("add one, or pass --date")
            .on_line(skipped + 1));
    }
    let dates = Dates::new(
        options,
        records.iter().filter_map(|record| record.get(date?)),
    )?;
    // Only where the file has decimal commas can 1,234 be told from 1234.
    let values = || {
        records
            .iter()
            .filter_map(|record| record.get(column(&["value"])?))
    };
    let decimal_comma = mark == ';' && !values().any(|value| value.contains('.'))
        || values().any(|value| {
            value.split_once(',').is_some_and(|(whole, rest)| {
                whole == "0" || rest.len() != 3 && !rest.contains([',', '.'])
            })
        });

    let read = |record: &StringRecord| -> Result<Row, String> {
        if record
            .iter()
            .skip(header.len())
            .any(|cell| !cell.is_empty())
            || record.len() <= column(&["value"]).unwrap_or(0)
        {
            return Err(format!(
                "this row has {} cells and the header {}; a decimal comma needs quotes, or ; between cells",
                record.len(),
                header.len()
            ));
        }
        let cell = |name: &str| record.get(column(&[name])?).filter(|cell| !cell.is_empty());
        let value = cell("value")
            .map(|cell| number(cell, decimal_comma))
            .transpose()?
            .flatten()
            .filter(|_| cell("state") != Some("failed"));
        let (unit, better) = (
            cell("unit").or(options.unit.as_deref()),
            direction(cell("better").or(options.better.as_deref()))?,
        );
        let name = record
            .get(benchmark)
            .filter(|name| !name.is_empty())
            .ok_or("this row names no benchmark")?;
        let mut row = Row::new(
            name,
            cell("metric").unwrap_or("value"),
            unit.unwrap_or_default(),
            better,
            value,
        );
        row.at = date
            .map(|date| dates.read(record.get(date).unwrap_or_default()))
            .transpose()?;
        (row.machine, row.variant) = (
            cell("machine").map(Into::into),
            cell("variant").map(Into::into),
        );
        row.ranks = cell("ranks").map_or(Ok(0), |ranks| {
            let count = parameter(ranks, decimal_comma)
                .as_i64()
                .and_then(|count| count.try_into().ok());
            count
                .ok_or_else(|| format!("`ranks` must be a whole number, not `{}`", clip(ranks, 40)))
        })?;
        for (at, (name, cell)) in header
            .iter()
            .zip(record)
            .enumerate()
            .filter(|(_, (_, cell))| !cell.is_empty())
        {
            if let Some(label) = name
                .strip_prefix("label.")
                .or(LABELS.contains(&name.as_str()).then_some(name))
            {
                row.labels.insert(label.into(), cell.into());
            } else if ![Some(benchmark), date].contains(&Some(at))
                && ![KNOWN, IGNORED].concat().contains(&name.as_str())
            {
                row.params.insert(
                    name.trim_start_matches("params.").into(),
                    parameter(cell, decimal_comma),
                );
            }
        }
        Ok(row)
    };
    let line = |record: &StringRecord| {
        // A record's position is where the one before it ended, ahead of any empty lines.
        let start = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        let first = body.len() - body[start..].trim_start_matches(['\r', '\n']).len();
        skipped + 1 + body[..first].matches('\n').count()
    };
    let filled = records
        .iter()
        .filter(|record| record.iter().any(|cell| !cell.is_empty()));
    filled
        .map(|record| read(record).map_err(|why| Diagnostic::new(why).on_line(line(record))))
        .collect()
}

/// However a spreadsheet spells a number, it is the same value.
fn parameter(cell: &str, decimal_comma: bool) -> Value {
    match number(cell, decimal_comma) {
        Ok(Some(number)) => Value::Number(number)
            .as_i64()
            .map_or(Value::Number(number), Value::Integer),
        _ => Value::Text(cell.into()),
    }
}

/// `None` for the ways in which tools write that there is no value.
fn number(cell: &str, decimal_comma: bool) -> Result<Option<f64>, String> {
    if ["nan", "na", "n/a", "#n/a", "null", "-"].contains(&cell.to_lowercase().as_str()) {
        return Ok(None);
    }
    let digits = if decimal_comma {
        cell.replacen(',', ".", 1)
    } else {
        cell.into()
    };
    match digits.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(Some(value)),
        _ if cell.contains([',', ' ', '\u{a0}']) => Err(format!(
            "the value `{}` is ambiguous: write it with no unit and no mark between thousands",
            clip(cell, 40)
        )),
        _ => Err(format!(
            "the value `{}` is not a finite number",
            clip(cell, 40)
        )),
    }
}

static NUMERIC_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([0-9]{1,4})([-/.])([0-9]{1,2})[-/.]([0-9]{1,4})(?:[ T,]+(.+))?$")
        .expect("a valid pattern")
});

/// Reads the dates of one file.
pub struct Dates {
    zone: TimeZone,
    day_first: Option<bool>,
}

impl Dates {
    /// A date such as 25/03/2026 among `all` settles the order of the others.
    pub fn new<'a>(
        options: &ImportOptions,
        all: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, Diagnostic> {
        let zone = options
            .zone
            .as_deref()
            .map_or(Ok(TimeZone::UTC), TimeZone::get)
            .map_err(|error| Diagnostic::new(format!("`zone`: {error}")))?;
        let telling = |date: &str| {
            let parts = NUMERIC_DATE
                .captures(date)
                .filter(|parts| parts[1].len() <= 2)?;
            let is_day = |part: usize| parts[part].parse::<u8>().is_ok_and(|number| number > 12);
            (&parts[2] == "." || is_day(1))
                .then_some(true)
                .or(is_day(3).then_some(false))
        };
        let day_first = match options.date_order.as_deref() {
            Some(order @ ("dmy" | "mdy")) => Some(order == "dmy"),
            Some(_) => return Err(Diagnostic::new("`date_order` must be dmy or mdy")),
            None => all.into_iter().find_map(telling),
        };
        Ok(Self { zone, day_first })
    }

    pub fn read(&self, text: &str) -> Result<Moment, String> {
        let unreadable = || {
            format!(
                "`{}` is no date: write it as 2026-03-25 or 2026-03-25T14:30:00Z",
                clip(text, 40)
            )
        };
        let text = text.trim().replace(" UTC", "Z");
        let epoch = text
            .parse()
            .ok()
            .filter(|_| text.len() == 10)
            .and_then(|seconds| Timestamp::from_second(seconds).ok());
        if let Some(time) = epoch
            .or(text.parse().ok())
            .or(jiff::fmt::rfc2822::parse(&text)
                .ok()
                .map(|time| time.timestamp()))
        {
            return Ok(time.into());
        }
        let (date, time) = match NUMERIC_DATE.captures(&text) {
            Some(parts) => {
                let [a, b, c] = [1, 3, 4].map(|part| parts[part].parse::<i16>().unwrap_or(0));
                let (year, month, day) = match self.day_first {
                    _ if parts[1].len() == 4 => (a, b, c),
                    None if a != b => {
                        return Err(format!(
                            "`{text}` could have its day or its month first: pass --date-order dmy or mdy"
                        ));
                    }
                    Some(false) => (c, a, b),
                    _ => (c, b, a),
                };
                let date = Date::new(
                    if year < 100 { year + 2000 } else { year },
                    month as i8,
                    day.min(99) as i8,
                )
                .ok();
                (date, parts.get(5).map(|time| time.as_str()))
            }
            None => (
                [
                    "%d %b %Y",
                    "%d %B %Y",
                    "%b %d, %Y",
                    "%B %d, %Y",
                    "%d-%b-%y",
                    "%d-%b-%Y",
                ]
                .iter()
                .find_map(|form| Date::strptime(form, &text).ok()),
                None,
            ),
        };
        let clock = |time: &str| {
            ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"]
                .iter()
                .find_map(|form| Time::strptime(form, time).ok())
        };
        let time = time.map_or(Some(Time::midnight()), clock);
        let local = date
            .zip(time)
            .ok_or_else(unreadable)
            .map(|(date, time)| date.to_datetime(time))?;
        self.zone
            .to_timestamp(local)
            .map(Into::into)
            .map_err(|_| unreadable())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Row>, Diagnostic> {
        rows(
            text,
            &ImportOptions {
                better: Some("lower".into()),
                ..ImportOptions::default()
            },
        )
    }

    #[test]
    fn files_as_people_save_them_read_the_same() {
        let clean =
            read("date,benchmark,value,unit\n2026-03-04,café,1.5,s\n2026-03-25,café,,s\n").unwrap();
        assert_eq!((clean[0].value, clean[1].value), (Some(1.5), None));
        for text in [
            "Nightly runs\r\n\r\nDate;Benchmark;Value;Unit\r\n04.03.2026;café;1,5;s\r\n;;;\r\n25.03.2026;café;NaN;s",
            "date\tbenchmark\tvalue\tunit\t\n3/4/26 12:00 AM\t café \t1500\tms\t\n3/25/26\tcafé\t\tms\n",
            "\"unit\",\"date\",\"benchmark\",\"value\"\ns,4 Mar 2026,café,\"1,5\"\n\ns,2026-03-25T01:00:00+01:00,café,n/a\n",
        ] {
            assert_eq!(read(text).as_ref(), Ok(&clean), "{text:?}");
        }
    }

    #[test]
    fn parameters_are_values_and_remarks_are_none() {
        let clean = read("date,name,value,n,ranks,rate\n2026-03-04,x,1,1000,2,0.5").unwrap();
        assert_eq!(
            read("date;name;value;n;ranks;rate;Remarks\n2026-03-04;x;1;1000,0;2.0;0,50;checked")
                .unwrap(),
            clean
        );
        assert_eq!(clean[0].params["n"], Value::Integer(1000));
    }

    #[test]
    fn what_is_ambiguous_or_wrong_is_refused_on_its_line() {
        for (row, cause) in [
            ("03/04/2026,x,1", "--date-order"),
            ("2026-02-30,x,1", "no date"),
            ("2026-03-04,x,1,5", "decimal comma"),
            ("2026-03-04,x,\"1,500\"", "ambiguous"),
            ("2026-03-04,x,inf", "not a finite number"),
            ("2026-03-04,,1", "no benchmark"),
        ] {
            let error = read(&format!(
                "Title\ndate,benchmark,value\r\n2026-01-01,x,1\r\n\r\n{row}\r\n"
            ))
            .unwrap_err();
            assert!(
                error.message.contains(cause) && error.place.as_ref().unwrap().line == 5,
                "{row}: {error}"
            );
        }
    }

    #[test]
    fn no_text_makes_it_panic() {
        use rand::SeedableRng;
        use rand::seq::IndexedRandom;
        let pieces = [
            "2026", "99", "1", "0", "-", "/", ".", ",", ";", "\"", "\n", "\r", " ", "é", "x", ":",
            "T", "٣",
        ];
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for length in (0..3000).map(|case| case % 20) {
            let text: String = (0..length)
                .map(|_| *pieces.choose(&mut random).unwrap())
                .collect();
            if let Ok(rows) = read(&format!("date,name,value\n{text}")) {
                assert!(rows.iter().all(|row| row.at.is_some()));
            }
        }
    }
}
