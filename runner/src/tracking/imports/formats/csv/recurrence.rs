//! Finds the columns that would be taken for parameters, but look like results.
//!
//! A parameter's values come back at other dates. A column of standard deviations or of counts
//! would instead make a series of each run. It is refused, and the user says what it is.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use itertools::Itertools;

use super::columns::Columns;
use super::roles::Role;
use super::table::Record;
use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::base::text::clip;
use crate::tracking::imports::defaults::Defaults;

/// So many cells are enough to judge the columns by.
const SURVEYED_CELLS: usize = 200_000;

/// With fewer dates, values that do not recur say nothing about their column.
const TELLING_DATES: usize = 3;

/// Hardly anyone sets a parameter to a fraction with this many digits.
const MEASURED_DIGITS: usize = 4;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// Where the values of the presumed parameters are seen. It keeps only hashes.
pub struct Recurrence {
    hasher: RandomState,
    benchmark_places: Vec<usize>,
    places: Vec<usize>,
    /// The date of the current row, and its day.
    date: u64,
    day: u64,
    benchmarks: Sightings,
    /// For each of `places`, by date.
    columns: Vec<Sightings>,
    /// All of a row's presumed parameters together, by day: a sweep gives each row its own time.
    combinations: Sightings,
    cell_count: usize,
}

/// By a benchmark and a value.
#[derive(Default)]
struct Sightings(HashMap<(u64, u64), Sighting>);

struct Sighting {
    first_date: u64,
    recurs: bool,
    rows: usize,
    looks_measured: bool,
}

impl Recurrence {
    pub fn new(columns: &Columns) -> Self {
        let places = columns
            .all
            .iter()
            .positions(|column| column.is_presumed)
            .collect_vec();
        Self {
            hasher: RandomState::new(),
            benchmark_places: columns.places(&Role::Benchmark).collect(),
            columns: places.iter().map(|_| Sightings::default()).collect(),
            places,
            date: 0,
            day: 0,
            benchmarks: Sightings::default(),
            combinations: Sightings::default(),
            cell_count: 0,
        }
    }

    fn has_seen_enough(&self) -> bool {
        self.places.is_empty() || self.cell_count >= SURVEYED_CELLS
    }

    /// Takes note that the next rows have this date.
    pub fn start_date(&mut self, date: &str, defaults: &mut Defaults) {
        if self.has_seen_enough() {
            return;
        }
        self.date = self.hasher.hash_one(date);
        // A date that cannot be read yet is refused later, with its line.
        let day_of = |at: Moment| (at.seconds_since(Moment::default()) / SECONDS_PER_DAY) as u64;
        self.day = defaults.read_date(date).map_or(self.date, day_of);
    }

    pub fn add(&mut self, record: &Record) {
        if self.has_seen_enough() {
            return;
        }
        self.cell_count += self.places.len();
        let benchmark = self.hasher.hash_one(record.joined(&self.benchmark_places));
        self.benchmarks.add((benchmark, 0), self.date, false);
        let cells = self
            .places
            .iter()
            .map(|&place| record.cell(place))
            .collect_vec();
        self.combinations
            .add((benchmark, self.hasher.hash_one(&cells)), self.day, false);
        for (sightings, cell) in self.columns.iter_mut().zip(&cells) {
            if !cell.is_empty() {
                let key = (benchmark, self.hasher.hash_one(cell));
                sightings.add(key, self.date, looks_measured(cell));
            }
        }
    }

    /// A table that needs no `--column` was made for ranksweep, so only the plainest sign counts
    /// against it. Any other is likely to have more results than those that the user has named.
    pub fn check(&self, columns: &Columns) -> Result<(), Diagnostic> {
        let is_foreign = columns.has_assignments;
        let is_result = |sightings: &Sightings| {
            sightings.is_fleeting(&self.benchmarks) || is_foreign && sightings.is_measured()
        };
        let mut suspects = self.columns.iter().positions(is_result).collect_vec();
        if suspects.is_empty() && is_foreign && self.combinations.is_fleeting(&self.benchmarks) {
            suspects = self.columns.iter().positions(Sightings::varies).collect();
        }
        if suspects.is_empty() {
            return Ok(());
        }
        let names = suspects
            .iter()
            .map(|&index| columns.all[self.places[index]].name.as_str());
        Err(refusal(&names.collect_vec()))
    }
}

impl Sightings {
    fn add(&mut self, key: (u64, u64), date: u64, looks_measured: bool) {
        let sighting = self.0.entry(key).or_insert(Sighting {
            first_date: date,
            recurs: false,
            rows: 0,
            looks_measured,
        });
        sighting.recurs |= sighting.first_date != date;
        sighting.rows += 1;
    }

    /// Tells whether, of the benchmarks that ran at several dates, most rows have a value that is
    /// seen at one date only.
    fn is_fleeting(&self, benchmarks: &Self) -> bool {
        let telling = (self.0.iter())
            .filter(|((benchmark, _), _)| benchmarks.0[&(*benchmark, 0)].recurs)
            .map(|(_, sighting)| sighting);
        let lone = telling.clone().filter(|sighting| !sighting.recurs);
        let dates = lone.clone().map(|sighting| sighting.first_date).unique();
        dates.count() >= TELLING_DATES && 2 * row_count(lone) > row_count(telling)
    }

    /// Tells whether most rows have a fraction of many digits that no other row has.
    fn is_measured(&self) -> bool {
        let measured =
            (self.0.values()).filter(|sighting| sighting.looks_measured && sighting.rows == 1);
        let mut values = self.0.keys().map(|(_, value)| value);
        2 * row_count(measured) > row_count(self.0.values()) && !values.all_equal()
    }

    /// Tells whether some benchmark has several values.
    fn varies(&self) -> bool {
        !self.0.keys().map(|(benchmark, _)| benchmark).all_unique()
    }
}

fn row_count<'a>(sightings: impl Iterator<Item = &'a Sighting>) -> usize {
    sightings.map(|sighting| sighting.rows).sum()
}

fn looks_measured(cell: &str) -> bool {
    let is_fraction = |number: f64| number.fract() != 0.0;
    let mantissa = cell.split(['e', 'E']).next().unwrap_or_default();
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    cell.replace(',', ".").parse().is_ok_and(is_fraction)
        && digits.trim_matches('0').len() >= MEASURED_DIGITS
}

fn refusal(names: &[&str]) -> Diagnostic {
    let listed = names.iter().map(|name| format!("`{name}`")).join(", ");
    let option = |name: &&str| {
        format!(
            "--column ignore={}",
            shlex::try_quote(name).unwrap_or_default()
        )
    };
    Diagnostic::new(format!(
        "the values of {} change from run to run, \
         so as parameters they would make a series of each",
        clip(&listed, 1000)
    ))
    .help(format!(
        "pass {}; or in place of ignore, value for a result, label, or param if it is one",
        clip(&names.iter().map(option).join(" "), 4000)
    ))
}
