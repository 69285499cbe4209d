//! Turns the lines that matched a program's `rows` into rows with keys and values.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use ranksweep_protocol::{Params, Value};
use serde::{Deserialize, Serialize};

use super::findings::{Cells, Findings, RowFault};
use super::number;
use super::scaling::scale_cell;
use crate::base::limits;
use crate::base::text::clip;
use crate::experiment::settings::{Program, RowSource, key_value};

/// What one launch gives to one of several points. It is stored and archived, so fields may only
/// be added, with defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The parameters that set its point apart from the launch's others.
    pub keys: Params,
    /// The metrics that it has. One is `None` if it is no number, and the row has then failed.
    pub values: BTreeMap<String, Option<f64>>,
    /// Why this row failed, although its launch may have passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// Why a launch gives no rows at all.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TableFault {
    #[error("it has no rows: {0}")]
    NoFile(String),
    #[error("it printed no rows: {place} has no table that {reader} knows")]
    NoKnownTable { place: String, reader: String },
    #[error("it printed no rows: no line of {place} matches '{pattern}'")]
    NoRows { place: String, pattern: String },
    #[error(
        "the row {0} occurs twice: add what tells the two apart to `keys`, from the row or from \
         a `section`, or make the `pattern` narrower"
    )]
    Duplicate(String),
    #[error(
        "the row {0} occurs twice: let the benchmark measure each case once, and repeat it with \
         `launches`"
    )]
    Repeated(String),
    #[error("the key `{0}` of a row is longer than {limit} characters", limit = limits::NAME_CHARS)]
    KeyTooLong(String),
    #[error(transparent)]
    Search(#[from] RowFault),
}

/// Gives the rows that were found in a launch's output. A program without `rows` has none.
pub fn read_table(program: &Program, findings: &Findings) -> Result<Vec<Row>, TableFault> {
    let Some(source) = &program.rows else {
        return Ok(Vec::new());
    };
    let file = source.file.as_deref();
    let place = file.unwrap_or("the output");
    let text = findings
        .of(file)
        .map_err(|fault| TableFault::NoFile(fault.describe(place)))?;
    let lines = match text.rows.as_ref().map(|finding| &finding.rows) {
        Some(Err(fault)) => return Err(fault.clone().into()),
        Some(Ok(lines)) if !lines.is_empty() => lines,
        _ if source.patterns.is_empty() || program.reader.is_some() => {
            let reader = program.reader.as_ref();
            return Err(TableFault::NoKnownTable {
                place: place.into(),
                reader: reader.map_or("its `rows`".into(), |name| format!("reader `{name}`")),
            });
        }
        _ => {
            return Err(TableFault::NoRows {
                place: place.into(),
                pattern: source.patterns.join("' or '"),
            });
        }
    };
    let mut rows = Vec::new();
    let mut identities = HashSet::new();
    let has_one_value =
        |key: &&String| lines.iter().filter_map(|cells| cells.get(*key)).all_equal();
    let needless_keys = source.more_keys.iter().filter(has_one_value).collect_vec();
    for cells in lines {
        let mut row = read_row(program, source, cells, findings)?;
        row.keys.retain(|key, _| !needless_keys.contains(&key));
        if !identities.insert(row.identity()) {
            return Err(match program.reader {
                Some(_) => TableFault::Repeated(row.describe()),
                None => TableFault::Duplicate(row.describe()),
            });
        }
        rows.push(row);
    }
    Ok(rows)
}

fn read_row(
    program: &Program,
    source: &RowSource,
    cells: &Cells,
    findings: &Findings,
) -> Result<Row, TableFault> {
    let mut row = Row::default();
    for (name, word) in cells {
        if source.keys.contains(name) {
            if word.chars().count() > limits::NAME_CHARS {
                return Err(TableFault::KeyTooLong(name.clone()));
            }
            row.keys.insert(name.clone(), key_value(word));
        } else if let Some(metric) = program.info.metric(name) {
            let value = number::parse_in_unit(word, &metric.unit);
            let value = value.and_then(|value| scale_cell(value, name, program, findings));
            if let Err(fault) = &value {
                let failure = format!("its metric `{name}` is missing: {fault}");
                row.failure.get_or_insert(failure);
            }
            row.values.insert(name.clone(), value.ok());
        }
    }
    if row.values.is_empty() {
        row.failure = Some("its row has a value for no metric".into());
    }
    Ok(row)
}

impl Row {
    /// A text that is the same for rows with the same keys.
    pub fn identity(&self) -> String {
        format!("{:?}", self.keys)
    }

    /// The row as a failed launch has it: it names its metrics, but has no value.
    pub fn without_values(&self) -> Self {
        Self {
            keys: self.keys.clone(),
            values: self
                .values
                .keys()
                .map(|name| (name.clone(), None))
                .collect(),
            failure: None,
        }
    }

    /// Its value of each metric. A row that has failed has none.
    pub fn into_values(self) -> BTreeMap<String, f64> {
        let values = self.values.into_iter().filter(|_| self.failure.is_none());
        values
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }

    /// Names it by its keys, as in `benchmark=PingPong size=8`.
    pub fn describe(&self) -> String {
        if self.keys.is_empty() {
            return "without keys".into();
        }
        let describe_key =
            |(name, value): (_, &Value)| format!("{name}={}", clip(&value.to_string(), 60));
        self.keys.iter().map(describe_key).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::experiment::settings::Settings;
    use crate::launch::outcome::Scanner;

    const SIZES: &str =
        r"{ pattern = '^(?<size>\S+)\s+(?<time>\S+)(?: (?<rate>\S+))?$', keys = ['size'] }";

    /// Writes each row as its keys and its values.
    fn read(rows: &str, text: &str) -> Result<Vec<String>, TableFault> {
        let settings = format!(
            "[programs.p]\npath = '/p'\nrows = {rows}\n\
             metrics.time = {{ unit = 'ms', better = 'lower' }}\nmetrics.rate.better = 'higher'"
        );
        let settings = Settings::parse(settings.as_bytes(), Path::new("/")).unwrap();
        let program = &settings.programs["p"];
        let mut scanner = Scanner::new(program, None);
        for piece in text.as_bytes().chunks(65_521) {
            scanner.push(piece);
        }
        let findings = Findings {
            output: scanner.finish(),
            ..Findings::default()
        };
        let shown = |row: &Row| format!("{} {:?}", row.describe(), row.values);
        Ok(read_table(program, &findings)?.iter().map(shown).collect())
    }

    #[test]
    fn each_line_is_matched_alone_and_may_lack_a_metric() {
        let rows = read(SIZES, "title\r\n8 1.5 7\r\n\x1b[1m16\x1b[0m 0:02\n32 nan").unwrap();
        let expected = [
            r#"size=8 {"rate": Some(7.0), "time": Some(1.5)}"#,
            r#"size=16 {"time": Some(2000.0)}"#,
            r#"size=32 {"time": None}"#,
        ];
        assert_eq!(rows, expected);
    }

    #[test]
    fn keys_are_numbers_where_they_are_numbers() {
        for word in ["1000", "1e3", "1000.0", "+1000", "01000", "1.0D+03"] {
            assert_eq!(key_value(word), Value::Integer(1000), "{word}");
        }
        assert_eq!(key_value("0.5"), Value::Number(0.5));
        for word in [
            "0x10",
            "NaN",
            "inf",
            "3d7",
            "1e999",
            "123456789012345678901234",
        ] {
            assert_eq!(key_value(word), Value::Text(word.into()));
        }
        let twice = TableFault::Duplicate("size=1000".into());
        assert_eq!(read(SIZES, "1e3 1\n1000 2\n"), Err(twice));
    }

    #[test]
    fn a_section_holds_for_the_rows_below_it_however_it_is_written() {
        let text = "in a\non 2\n8 1 \nin b\non 2\n8 2\non 4\nin b\non 4\n8 3\n";
        for section in [
            r"['^in (?<test>\w+)', '^on (?<n>\d+)']",
            r"'^(?:in (?<test>\w+)|on (?<n>\d+))'",
            r"'\s*in (?<test>\w+)\s+on (?<n>\d+)\s*'",
        ] {
            let rows = format!(
                r"{{ pattern = '^8 (?<time>\d)', section = {section}, keys = ['test', 'n'] }}"
            );
            let expected = [
                r#"n=2 test=a {"time": Some(1.0)}"#,
                r#"n=2 test=b {"time": Some(2.0)}"#,
                r#"n=4 test=b {"time": Some(3.0)}"#,
            ];
            assert_eq!(read(&rows, text).unwrap(), expected, "{section}");
        }
        let rows =
            r"{ pattern = '^(?<time>\d)', section = '^in(?: (?<test>\w+))?', keys = 'test' }";
        has_keys(
            &read(rows, "in a\n1\nin\n2\n").unwrap(),
            &["test=a", "without keys"],
        );
    }

    fn has_keys(rows: &[String], keys: &[impl AsRef<str>]) {
        let found = rows.iter().map(|row| row.split(" {").next().unwrap());
        itertools::assert_equal(found, keys.iter().map(AsRef::as_ref));
    }

    #[test]
    fn each_row_is_found_once_wherever_the_window_ends() {
        let padding = "é".repeat(3000);
        let entry = |number| format!("part {number}\n{padding}\n{number} {padding}\n");
        let text: String = (0..600).map(entry).collect();
        let rows = r"{ pattern = '^(?<time>\d+) ', section = '^part (?<part>\d+)', keys = 'part' }";
        let expected = (0..600).map(|part| format!(r#"part={part} {{"time": Some({part}.0)}}"#));
        itertools::assert_equal(read(rows, &text).unwrap(), expected);
    }
}
