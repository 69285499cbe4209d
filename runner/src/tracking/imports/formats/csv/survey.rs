//! A first look at all rows, for what no single row can tell.

use itertools::Itertools;

use super::columns::Columns;
use super::recurrence::Recurrence;
use super::roles::Role;
use super::table::Table;
use crate::base::diagnostic::Diagnostic;
use crate::tracking::dates;
use crate::tracking::imports::defaults::Defaults;
use crate::tracking::imports::formats::numbers::{NumberEvidence, NumberStyle};

/// Learns the order within dates, and gives the style of the numbers. It refuses a column that
/// would be taken for a parameter, and would then keep its rows from forming histories.
pub fn survey(
    table: &Table,
    columns: &Columns,
    defaults: &mut Defaults,
) -> Result<NumberStyle, Diagnostic> {
    let date_places = columns.places(&Role::Date).collect_vec();
    let value_places = columns.places(&Role::Value).collect_vec();
    let mut numbers = NumberEvidence::default();
    let mut recurrence = Recurrence::new(columns);
    let mut has_dotted_dates = false;
    let mut last_date = String::new();
    table.for_each_row(|record| {
        let date = record.joined(&date_places);
        if date != last_date {
            defaults.learn_date_order(&date);
            has_dotted_dates |= last_date.is_empty() && dates::has_dots(&date);
            recurrence.start_date(&date, defaults);
            last_date = date;
        }
        for &place in &value_places {
            numbers.add(&record.cell(place));
        }
        recurrence.add(record);
        Ok(true)
    })?;
    recurrence
        .check(columns)
        .map_err(|problem| problem.on_line(table.header_line))?;
    // Between commas, a decimal comma would have needed quotes.
    let may_have_commas = has_dotted_dates && table.delimiter != b',';
    Ok(numbers.style(table.delimiter == b';', may_have_commas))
}
