//! Adds up the rows of a planned point's launches, and makes a point of each.

use std::collections::HashMap;

use itertools::Itertools;
use ranksweep_protocol::Value;

use super::tally::Tally;
use super::types::Report;
use crate::base::units::count;
use crate::experiment::plan::{Outline, Planned, Point, Source, expand_rows, series_label};
use crate::launch::outcome::Row;

/// Two tables contradict each other on a row if each has this many values of one of its metrics,
/// and all those of one lie above all those of the other by this share. Noise hardly does that.
const VALUES_TO_CONTRADICT: usize = 4;
const GAP_TO_CONTRADICT: f64 = 0.1;

/// What the rows of one planned point's launches add up to.
#[derive(Default)]
pub struct TableTally {
    /// In the order in which they were first printed.
    rows: Vec<RowTally>,
    place_by_identity: HashMap<String, usize>,
    /// The launches that passed, and so were to print every row.
    passed_launches: u32,
}

/// It has lists in place of maps, which would take five times the memory.
#[derive(Default)]
struct RowTally {
    keys: Vec<(String, Value)>,
    /// The launches that passed and printed it.
    printed: u32,
    /// Those of them in which it failed.
    failed: u32,
    first_failure: Option<String>,
    /// By metric, in the order of their names.
    values: Vec<(String, Vec<f64>)>,
}

impl TableTally {
    /// Counts the rows of a launch. Those of a failed launch give no values, and only stand in
    /// until a launch has passed.
    pub fn add(&mut self, rows: Vec<Row>, has_passed: bool) {
        if has_passed && self.passed_launches == 0 {
            *self = Self::default();
        }
        if !has_passed && self.passed_launches > 0 {
            return;
        }
        self.passed_launches += u32::from(has_passed);
        for row in rows {
            let place = self.place_by_identity.entry(row.identity());
            let place = *place.or_insert(self.rows.len());
            if place == self.rows.len() {
                self.rows.push(RowTally::default());
            }
            self.rows[place].add(row, has_passed);
        }
    }

    /// Frees what only the counting of further launches would need.
    pub fn close(&mut self) {
        self.place_by_identity = HashMap::new();
        self.rows.shrink_to_fit();
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Gives the tally of one row, which shares all else with the launches that `shared` counts.
    ///
    /// The row is taken out, so that its memory can serve the points that are made after it.
    fn take_tally(&mut self, place: usize, shared: &Tally) -> Tally {
        let row = std::mem::take(&mut self.rows[place]);
        let launches = count(self.passed_launches as usize, "launch", "launches");
        let lacking = self.passed_launches.saturating_sub(row.printed);
        let passed = row.printed - row.failed;
        let missing_row =
            (lacking > 0).then(|| format!("its row is missing from {lacking} of {launches}"));
        let mut values_by_metric = row.values.iter();
        let patchy = values_by_metric.find(|(_, values)| (values.len() as u32) < passed);
        let patchy = patchy.map(|(name, values)| (name, passed - values.len() as u32));
        let missing_metric = patchy.map(|(name, lacking)| {
            format!("its metric `{name}` is missing from its row in {lacking} of {launches}")
        });
        let incomplete = patchy.map_or(0, |(_, lacking)| lacking);

        let mut tally = shared.clone();
        tally.passed = passed - incomplete;
        tally.failed += lacking + row.failed + incomplete;
        tally.error = (tally.error)
            .or_else(|| row.first_failure.clone())
            .or(missing_row)
            .or(missing_metric);
        tally.values.extend(row.values.clone());
        tally
    }
}

impl RowTally {
    fn add(&mut self, row: Row, has_launch_passed: bool) {
        let counts = has_launch_passed && row.failure.is_none();
        self.keys = row.keys.into_iter().collect();
        self.keys.shrink_to_fit();
        for (name, value) in row.values {
            let place = self.values.partition_point(|(other, _)| *other < name);
            if self
                .values
                .get(place)
                .is_none_or(|(other, _)| *other != name)
            {
                self.values.reserve_exact(1);
                self.values.insert(place, (name, Vec::new()));
            }
            let (_, values) = &mut self.values[place];
            values.extend(value.filter(|_| counts));
        }
        if has_launch_passed {
            self.printed += 1;
            self.failed += u32::from(row.failure.is_some());
            self.first_failure = self.first_failure.take().or(row.failure);
        }
    }

    /// Tells whether the same row of another table has clearly measured something else.
    fn contradicts(&self, other: &Self) -> bool {
        let pairs = self.values.iter().cartesian_product(&other.values);
        pairs
            .filter(|((name, _), (other_name, _))| name == other_name)
            .any(|((_, ours), (_, theirs))| lies_above(ours, theirs) || lies_above(theirs, ours))
    }
}

fn lies_above(higher: &[f64], lower: &[f64]) -> bool {
    let floor = higher.iter().copied().fold(f64::INFINITY, f64::min);
    let top = lower.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    higher.len().min(lower.len()) >= VALUES_TO_CONTRADICT
        && floor - top > GAP_TO_CONTRADICT * top.abs()
}

/// A planned point, and what its launches add up to.
pub struct Launched<'a> {
    pub point: &'a Point,
    pub tally: &'a Tally,
    pub table: TableTally,
}

/// A point as reports show it.
pub struct Tallied {
    pub point: Point,
    pub tally: Tally,
    /// The place of the planned point whose launches measure it.
    pub planned: usize,
    /// The places of the planned points that print its row too, and whose values are left out.
    pub also_printed_by: Vec<usize>,
}

/// Gives an experiment's points, with the rows in the place of those that printed them.
pub fn points_with_rows(
    outline: &mut Outline,
    launched: &[Launched],
) -> impl Iterator<Item = (Point, Vec<Source>)> + use<> {
    let planned = launched.iter().map(|each| Planned {
        point: each.point,
        rows: each.table.rows.iter().map(|row| &row.keys[..]).collect(),
    });
    expand_rows(outline, &planned.collect_vec())
}

/// Adds up what its sources give to one of [`points_with_rows`].
pub fn tally_point(
    outline: &Outline,
    launched: &mut [Launched],
    mut point: Point,
    mut sources: Vec<Source>,
) -> Tallied {
    sources.sort_by_key(|source| source.row.is_none());
    let source = sources[0];
    let may_share = may_share_row(outline, launched, &sources);
    let first = &mut launched[source.planned];
    let mut tally = match source.row {
        Some(row) => first.table.take_tally(row, first.tally),
        None => first.tally.clone(),
    };
    point.row_of = source.row.map(|_| first.point.key.clone());
    let first = first.point;
    let mut also_printed_by = Vec::new();
    for other in &sources[1..] {
        let rival = &mut launched[other.planned];
        let failure = match other.row {
            Some(row) if may_share => {
                also_printed_by.push(other.planned);
                rival.table.take_tally(row, rival.tally).error
            }
            Some(_) => Some(describe_collision(outline, first, rival.point)),
            None => rival.tally.error.clone(),
        };
        if let Some(failure) = failure {
            tally.failed += std::mem::take(&mut tally.passed);
            tally.error = tally.error.or(Some(failure));
        }
    }
    Tallied {
        point,
        tally,
        planned: source.planned,
        also_printed_by,
    }
}

/// Tells whether a row that several planned points print may take the values of the first.
///
/// It may where each sweep prints it once, since each would have this very point if it were alone,
/// and where the values do not show that the replaced parameter makes a difference.
fn may_share_row(outline: &Outline, launched: &[Launched], sources: &[Source]) -> bool {
    let printers = sources.iter().filter_map(|source| {
        let printer = &launched[source.planned];
        Some((printer.point, &printer.table.rows[source.row?]))
    });
    let mut rows = printers.clone().map(|(_, row)| row);
    let first = rows.next().filter(|_| sources.len() > 1);
    let Some(first) = first else {
        return false;
    };
    let memberships = printers.flat_map(|(point, _)| &point.memberships);
    let mut sweeps = memberships.map(|membership| membership.sweep);
    let shares_rows = |place: usize| {
        outline
            .sweeps
            .get(place)
            .is_some_and(|sweep| sweep.shares_rows)
    };
    sweeps.clone().all_unique()
        && sweeps.all(shares_rows)
        && !rows.any(|row| row.contradicts(first))
}

/// Words the note on the rows that take their values from `source`, although `other` prints them too.
pub fn describe_sharing(outline: &Outline, source: &Point, other: &Point, rows: usize) -> String {
    format!(
        "The launches of `{source}` and of `{}` have {} in common. Only the values of `{source}` \
         count there, in both sweeps. To keep them apart, give the key of the rows or the \
         parameter that it replaces another name.",
        planned_label(outline, other),
        count(rows, "row", "rows"),
        source = planned_label(outline, source),
    )
}

fn planned_label(outline: &Outline, point: &Point) -> String {
    series_label(outline.kernel(&point.kernel), point)
}

/// Nothing tells whether the parameter that a row's key replaces made a difference, so the values
/// of the two are not pooled.
fn describe_collision(outline: &Outline, first: &Point, second: &Point) -> String {
    format!(
        "its row occurs twice, in the launches of `{}` and of `{}`, since its key replaces the \
         parameter that tells them apart: give the key or the parameter another name",
        planned_label(outline, first),
        planned_label(outline, second)
    )
}

impl Report {
    /// The keys of the rows whose table may leave the gate undecided, by lacking a row of its baseline.
    pub fn rows_of_short_tables(&self) -> Vec<&String> {
        let rules = self.outline.compare.as_ref();
        if rules.is_none_or(|rules| rules.fail_if_slower.is_none()) {
            return Vec::new();
        }
        let points = self.points.iter().map(|reported| &*reported.point);
        let rows = points.filter(|point| point.row_of.is_some());
        let size_by_table = rows.clone().counts_by(Point::planned_key);
        let size_by_row: HashMap<&String, usize> = rows
            .clone()
            .map(|row| (&row.key, size_by_table[row.planned_key()]))
            .collect();
        let is_short = |row: &&Point| match &self.contrast {
            // What an earlier experiment alone has is kept as labels, which name no table.
            Some(contrast) => !contrast.only_in_baseline.is_empty(),
            None => row
                .baselines()
                .any(|key| size_by_row.get(key) > size_by_row.get(&row.key)),
        };
        rows.filter(is_short).map(|row| &row.key).collect()
    }
}
