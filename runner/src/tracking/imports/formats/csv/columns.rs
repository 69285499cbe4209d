//! What each column of a table means, by its name.

use crate::report::formats::is_conclusion_column;

/// The names that these columns may have, the preferred one first.
const DATE: &[&str] = &["date", "timestamp", "datetime", "time", "at"];
const BENCHMARK: &[&str] = &["kernel", "benchmark", "name", "series"];

/// The columns that have a meaning of their own under just one name.
const SINGLY_NAMED: &[&str] = &[
    "value", "metric", "unit", "better", "machine", "ranks", "variant", "state",
];

/// These are labels without the prefix `label.`.
const LABELS: &[&str] = &["commit", "branch"];

/// These say nothing about what was measured: those of ranksweep's own export, and free text.
const IGNORED: &[&str] = &[
    "",
    "experiment",
    "key",
    "launch",
    "error",
    "oversubscribed",
    "note",
    "notes",
    "remark",
    "remarks",
    "comment",
    "comments",
];

/// The place of each column that has a meaning.
pub struct Columns {
    pub benchmark: usize,
    pub value: usize,
    pub date: Option<usize>,
    pub metric: Option<usize>,
    pub unit: Option<usize>,
    pub better: Option<usize>,
    pub machine: Option<usize>,
    pub ranks: Option<usize>,
    pub variant: Option<usize>,
    pub state: Option<usize>,
    pub labels: Vec<NamedColumn>,
    /// Every column that has no other meaning.
    pub parameters: Vec<NamedColumn>,
}

pub struct NamedColumn {
    pub place: usize,
    pub name: String,
}

impl Columns {
    /// Reads a header in lower case. Gives `None` if it lacks the benchmark or the value.
    pub fn of(header: &[String]) -> Option<Self> {
        let place_of = |name: &str| header.iter().position(|column| column == name);
        let place_of_any = |names: &[&str]| names.iter().copied().find_map(place_of);
        let mut columns = Self {
            benchmark: place_of_any(BENCHMARK)?,
            value: place_of("value")?,
            date: place_of_any(DATE),
            metric: place_of("metric"),
            unit: place_of("unit"),
            better: place_of("better"),
            machine: place_of("machine"),
            ranks: place_of("ranks"),
            variant: place_of("variant"),
            state: place_of("state"),
            labels: Vec::new(),
            parameters: Vec::new(),
        };
        for (place, name) in header.iter().map(String::as_str).enumerate() {
            let named = |name: &str| NamedColumn {
                place,
                name: name.into(),
            };
            let has_other_meaning = place == columns.benchmark
                || Some(place) == columns.date
                || SINGLY_NAMED.contains(&name)
                || is_conclusion_column(header, place);
            if let Some(label) = name.strip_prefix("label.") {
                columns.labels.push(named(label));
            } else if LABELS.contains(&name) {
                columns.labels.push(named(name));
            } else if !has_other_meaning && !IGNORED.contains(&name) {
                columns
                    .parameters
                    .push(named(name.trim_start_matches("params.")));
            }
        }
        Some(columns)
    }
}
