//! Reads the records of a table as rows.

use csv::StringRecord;

use super::columns::Columns;
use super::numbers::DecimalMark;
use super::table::{Table, no_header};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::clip;
use crate::tracking::imports::defaults::{Defaults, parse_better};
use crate::tracking::imports::row::Row;

pub fn rows(text: &str, defaults: &mut Defaults) -> Result<Vec<Row>, Diagnostic> {
    let table = Table::parse(text)?;
    let columns = Columns::of(&table.header).ok_or_else(|| no_header(table.header_line))?;
    match columns.date {
        Some(date) => defaults.learn_date_order(table.cells(date)),
        None if defaults.date.is_given() => {}
        None => {
            return Err(Diagnostic::new("there is no `date` column")
                .help("add one, or pass --date")
                .on_line(table.header_line));
        }
    }
    let reader = RowReader {
        width: table.header.len(),
        decimal_mark: DecimalMark::of(table.cells(columns.value), table.delimiter),
        columns,
    };
    let read = |record| {
        let row = reader.read(record, defaults);
        row.map_err(|problem| problem.on_line(table.line_of(record)))
    };
    table.records.iter().map(read).collect()
}

struct RowReader {
    /// The number of cells in the header.
    width: usize,
    columns: Columns,
    decimal_mark: DecimalMark,
}

impl RowReader {
    fn read(&self, record: &StringRecord, defaults: &mut Defaults) -> Result<Row, Diagnostic> {
        self.check_width(record)?;
        let columns = &self.columns;
        let cell = |place: usize| record.get(place).filter(|cell| !cell.is_empty());
        let optional = |place: Option<usize>| place.and_then(cell);

        let number = match cell(columns.value) {
            Some(text) => self.decimal_mark.number(text)?,
            None => None,
        };
        let value = number.filter(|_| optional(columns.state) != Some("failed"));
        let unit = defaults.unit.fill(optional(columns.unit).map(String::from));
        let stated_better = optional(columns.better).map(parse_better).transpose()?;
        let better = defaults.better(stated_better)?;
        let benchmark = cell(columns.benchmark)
            .ok_or_else(|| Diagnostic::new("this row names no benchmark"))?;
        let metric = optional(columns.metric).unwrap_or("value");

        let mut row = Row::new(benchmark, metric, &unit.unwrap_or_default(), better, value);
        if let Some(date) = columns.date {
            row.at = Some(defaults.read_date(cell(date).unwrap_or_default())?);
        }
        row.machine = optional(columns.machine).map(String::from);
        row.variant = optional(columns.variant).map(String::from);
        if let Some(ranks) = optional(columns.ranks) {
            row.ranks = self.ranks(ranks)?;
        }
        for column in &columns.labels {
            if let Some(text) = cell(column.place) {
                row.labels.insert(column.name.clone(), text.into());
            }
        }
        for column in &columns.parameters {
            if let Some(text) = cell(column.place) {
                row.params
                    .insert(column.name.clone(), self.decimal_mark.parameter(text));
            }
        }
        Ok(row)
    }

    /// Refuses a record that goes on beyond the header, or that ends before its value.
    fn check_width(&self, record: &StringRecord) -> Result<(), Diagnostic> {
        let is_too_wide = record.iter().skip(self.width).any(|cell| !cell.is_empty());
        if !is_too_wide && record.len() > self.columns.value {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
            "this row has {} cells and the header {}; \
             a decimal comma needs quotes, or ; between cells",
            record.len(),
            self.width
        )))
    }

    fn ranks(&self, cell: &str) -> Result<u32, Diagnostic> {
        let count = self.decimal_mark.parameter(cell).as_i64();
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
