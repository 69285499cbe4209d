//! Reads the records of a table as rows.

use std::borrow::Cow;

use itertools::Itertools;

use super::columns::{Assignment, Columns, ValueColumn};
use super::doubts::Doubts;
use super::roles::{Dialect, Role};
use super::states::RunState;
use super::survey::survey;
use super::table::{Record, Table};
use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::base::text::clip;
use crate::base::units::count;
use crate::experiment::plan::Labels;
use crate::tracking::imports::defaults::parse_better;
use crate::tracking::imports::formats::numbers::{DecimalMark, NumberStyle, is_no_value};
use crate::tracking::imports::intake::Intake;
use crate::tracking::imports::row::{Row, Subject};
use crate::tracking::imports::types::{ColumnPreview, ImportOptions};

/// How many cells of each column a preview shows.
const PREVIEWED_ROWS: usize = 3;

pub fn read(text: &str, options: &ImportOptions, intake: &mut Intake) -> Result<(), Diagnostic> {
    let assignments: Vec<_> = (options.columns.iter())
        .map(|option| Assignment::parse(option))
        .try_collect()?;
    let table = Table::find(text, |header| {
        let columns = Columns::assign(header, &assignments);
        columns.place(&Role::Value).is_some()
            && assignments
                .iter()
                .all(|assignment| columns.has_name(assignment))
    })?;
    let columns = Columns::assign(&table.header, &assignments);
    describe_columns(&table, &columns, intake)?;
    columns
        .check(&assignments, &required_roles(options))
        .map_err(|problem| problem.on_line(table.header_line))?;

    let evident_style = survey(&table, &columns, &mut intake.defaults)?;
    let stated_mark = options.decimal.as_deref().map(DecimalMark::parse);
    let mut reader = RowReader {
        values: columns.values(&table.header),
        date_places: columns.places(&Role::Date).collect(),
        benchmark_places: columns.places(&Role::Benchmark).collect(),
        numbers: stated_mark
            .transpose()?
            .map_or(evident_style, NumberStyle::stated),
        columns,
        last_date: None,
        rows_not_run: 0,
        doubts: Doubts::default(),
    };
    table.for_each_row(|record| reader.read(record, intake).map(|()| true))?;
    intake.notes.extend(reader.doubts.note);
    for name in reader.columns.ignored_subjects(&assignments) {
        intake.notes.push(format!(
            "the column `{name}` is ignored; if it tells series apart, \
             undo this import and pass --column param={name}"
        ));
    }
    if reader.rows_not_run > 0 {
        let rows = count(reader.rows_not_run, "row", "rows");
        intake
            .notes
            .push(format!("left out, as skipped or still running: {rows}"));
    }
    Ok(())
}

fn required_roles(options: &ImportOptions) -> Vec<Role> {
    let date = options.date.is_none().then_some(Role::Date);
    let benchmark = options.benchmark.is_none().then_some(Role::Benchmark);
    itertools::chain!(date, benchmark, [Role::Value]).collect()
}

fn describe_columns(
    table: &Table,
    columns: &Columns,
    intake: &mut Intake,
) -> Result<(), Diagnostic> {
    for (name, column) in table.header.iter().zip(&columns.all) {
        intake.columns.push(ColumnPreview {
            name: name.clone(),
            role: column.role.to_string(),
            metric: None,
            cells: Vec::new(),
        });
        if columns.place(&Role::Param(column.name.clone())).is_none() {
            intake
                .earlier_readings
                .other_columns
                .insert(column.name.clone());
        }
    }
    if columns.place(&Role::Metric).is_none() {
        for column in columns.values(&table.header) {
            intake.columns[column.place].metric = Some(column.metric);
        }
    }
    table.for_each_row(|record| {
        for (place, column) in intake.columns.iter_mut().enumerate() {
            column.cells.push(clip(&record.cell(place), 40));
        }
        Ok(intake.columns[0].cells.len() < PREVIEWED_ROWS)
    })
}

struct RowReader {
    columns: Columns,
    values: Vec<ValueColumn>,
    date_places: Vec<usize>,
    benchmark_places: Vec<usize>,
    numbers: NumberStyle,
    /// Rows tend to come date by date, so the last one is kept as it was written and as it was read.
    last_date: Option<(String, Moment)>,
    rows_not_run: usize,
    doubts: Doubts,
}

impl RowReader {
    fn read(&mut self, record: &Record, intake: &mut Intake) -> Result<(), Diagnostic> {
        self.check_width(record)?;
        let state = self.state(record)?;
        if state == RunState::NotRun {
            self.rows_not_run += 1;
            return Ok(());
        }
        let at = self.date(record, intake)?;
        let (subject, labels) = self.subject_and_labels(record, intake)?;
        let machine = self.cell_of(record, &Role::Machine).map(String::from);
        let stated_better = self.cell_of(record, &Role::Better);
        let stated_better = stated_better.map(|word| parse_better(&word)).transpose()?;

        // In a row that has other values, an empty cell is a metric that its benchmark lacks.
        let is_empty = |column: &ValueColumn| record.cell(column.place).is_empty();
        let has_any_value = !self.values.iter().all(is_empty);
        for column in &self.values {
            if has_any_value && is_empty(column) {
                continue;
            }
            let metric = self.metric(record, column);
            let unit_cell = column.unit.map(|place| record.cell(place));
            let unit_cell = unit_cell.as_deref().filter(|unit| !is_no_value(unit));
            let stated_unit = unit_cell.or(column.unit_in_name.as_deref());
            let unit = intake.defaults.unit(&metric, stated_unit);
            let better = intake.defaults.better(&metric, stated_better)?;
            let value = match state {
                RunState::Passed => self.value(&record.cell(column.place))?,
                _ => None,
            };
            intake.add(Row {
                at,
                labels: labels.clone(),
                machine: machine.clone(),
                subject: subject.clone(),
                ..Row::new("", &metric, &unit, better, value)
            })?;
        }
        Ok(())
    }

    /// Refuses a record that goes on beyond the header, or that ends before its first value.
    fn check_width(&self, record: &Record) -> Result<(), Diagnostic> {
        let width = self.columns.all.len();
        let is_too_wide = (width..record.width()).any(|place| !record.cell(place).is_empty());
        if !is_too_wide && record.width() > self.values[0].place {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
            "this row has {} cells and the header {width}; \
             a decimal comma needs quotes, or ; between cells",
            record.width()
        )))
    }

    /// Gives a cell as it was meant, unless it is empty.
    fn filled_cell<'a>(&self, record: &'a Record, place: usize) -> Option<Cow<'a, str>> {
        let cell = record.cell(place);
        match self.columns.dialect {
            _ if cell.is_empty() => None,
            Dialect::Reframe if is_no_value(&cell) => None,
            // An apostrophe keeps a spreadsheet from running such a cell as a formula.
            Dialect::Ranksweep
                if ["'=", "'+", "'-", "'@"]
                    .iter()
                    .any(|start| cell.starts_with(start)) =>
            {
                Some(cell[1..].to_owned().into())
            }
            _ => Some(cell),
        }
    }

    fn cell_of<'a>(&self, record: &'a Record, role: &Role) -> Option<Cow<'a, str>> {
        self.filled_cell(record, self.columns.place(role)?)
    }

    fn state(&self, record: &Record) -> Result<RunState, Diagnostic> {
        let exit_code = self.cell_of(record, &Role::ExitCode);
        // Slurm writes the signal behind the code, as in 0:0.
        if exit_code.is_some_and(|code| code.split(':').any(|part| part.parse() != Ok(0.0))) {
            return Ok(RunState::Failed);
        }
        let Some(place) = self.columns.place(&Role::State) else {
            return Ok(RunState::Passed);
        };
        let word = record.cell(place);
        RunState::parse(&word).ok_or_else(|| {
            let name = &self.columns.all[place].name;
            let problem = format!("`{}` does not say whether this run passed", clip(&word, 40));
            Diagnostic::new(problem).help(format!(
                "write passed or failed; if the column means something else, \
                 pass --column ignore={name}, param={name} or exit_code={name}"
            ))
        })
    }

    fn date(&mut self, record: &Record, intake: &mut Intake) -> Result<Option<Moment>, Diagnostic> {
        if self.date_places.is_empty() {
            return Ok(None);
        }
        let text = record.joined(&self.date_places);
        if self
            .last_date
            .as_ref()
            .is_none_or(|(last, _)| *last != text)
        {
            let at = intake.defaults.read_date(&text)?;
            self.last_date = Some((text, at));
        }
        Ok(self.last_date.as_ref().map(|(_, at)| *at))
    }

    fn subject_and_labels(
        &mut self,
        record: &Record,
        intake: &mut Intake,
    ) -> Result<(Subject, Labels), Diagnostic> {
        let places = self.benchmark_places.iter();
        let stated = places
            .filter_map(|&place| self.filled_cell(record, place))
            .join(" ");
        let benchmark = (intake.defaults.benchmark)
            .fill(Some(stated).filter(|name| !name.is_empty()))
            .ok_or_else(|| Diagnostic::new("this row names no benchmark"))?;
        let mut subject = Subject {
            benchmark,
            ..Subject::default()
        };
        let mut labels = Labels::new();
        for (place, column) in self.columns.all.iter().enumerate() {
            let Some(cell) = self.filled_cell(record, place) else {
                continue;
            };
            match &column.role {
                Role::Ranks => subject.ranks = self.ranks(&cell)?,
                Role::Variant => subject.variant = Some(cell.into()),
                Role::Label(key) => _ = labels.insert(key.clone(), cell.into()),
                Role::Param(name) => {
                    let value = self.numbers.parameter(&cell)?;
                    if column.is_presumed {
                        self.doubts.check(place, name, &cell, &value)?;
                    }
                    subject.params.insert(name.clone(), value);
                }
                _ => {}
            }
        }
        Ok((subject, labels))
    }

    fn metric(&self, record: &Record, column: &ValueColumn) -> String {
        match self.cell_of(record, &Role::Metric) {
            Some(metric) if self.values.len() == 1 => metric.into(),
            Some(metric) => format!("{metric} {}", column.metric),
            None => column.metric.clone(),
        }
    }

    /// Reads a value. A word such as TIMEOUT in its place is a failure.
    fn value(&self, cell: &str) -> Result<Option<f64>, Diagnostic> {
        self.numbers
            .number(cell)
            .or_else(|problem| match RunState::parse(cell) {
                Some(RunState::Failed) => Ok(None),
                _ => Err(problem),
            })
    }

    fn ranks(&self, cell: &str) -> Result<u32, Diagnostic> {
        let count = self.numbers.parameter(cell)?.as_i64();
        count
            .and_then(|count| count.try_into().ok())
            .ok_or_else(|| {
                Diagnostic::new(format!(
                    "`ranks` must be a whole number, not `{}`",
                    clip(cell, 40)
                ))
            })
    }
}
