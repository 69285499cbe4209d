//! Finds a file's header and the mark between its cells, and goes through its records.

use std::borrow::Cow;

use csv::{Reader, ReaderBuilder, StringRecord};
use itertools::Itertools;

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::tracking::imports::row::plain_spelling;

/// The header may stand below a title, but no further down than this.
const HEADER_LINES: usize = 20;

const DELIMITERS: [u8; 4] = *b",;\t|";

pub struct Table<'a> {
    /// The names of the columns, as they are written.
    pub header: Vec<String>,
    /// The number of the header's line, from 1.
    pub header_line: usize,
    pub delimiter: u8,
    /// The text from the header on.
    body: &'a str,
}

/// The cells of one row.
pub struct Record(StringRecord);

impl Record {
    /// Gives a cell, which is empty if the row ends before it.
    pub fn cell(&self, place: usize) -> Cow<'_, str> {
        plain_spelling(self.0.get(place).unwrap_or_default())
    }

    /// Joins the cells at these places, as those of a date and of its time of day are.
    pub fn joined(&self, places: &[usize]) -> String {
        let cells = places.iter().map(|&place| self.cell(place));
        cells.filter(|cell| !cell.is_empty()).join(" ")
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }
}

impl<'a> Table<'a> {
    /// Takes as the header the first line that `is_header`. If there is none, it takes the first
    /// of the widest lines, so that the user can be told which columns there are.
    pub fn find(text: &'a str, is_header: impl Fn(&[String]) -> bool) -> Result<Self, Diagnostic> {
        let mut widest: Option<Self> = None;
        let mut rest = text;
        for number in 1..=HEADER_LINES {
            for delimiter in DELIMITERS {
                let Some(table) = Self::starting_at(rest, number, delimiter)? else {
                    continue;
                };
                if is_header(&table.header) {
                    return Ok(table);
                }
                if widest
                    .as_ref()
                    .is_none_or(|widest| table.is_likelier_than(widest))
                {
                    widest = Some(table);
                }
            }
            let end = rest.find(['\r', '\n']).unwrap_or(rest.len());
            rest = rest[end..].strip_prefix('\r').unwrap_or(&rest[end..]);
            rest = rest.strip_prefix('\n').unwrap_or(rest);
        }
        widest.ok_or_else(|| {
            Diagnostic::new("no header was found")
                .help("name the columns in the first line, with , ; | or a tab between them")
                .on_line(1)
        })
    }

    /// Reads the first line of `body` as a header, if it has several cells.
    fn starting_at(body: &'a str, line: usize, delimiter: u8) -> Result<Option<Self>, Diagnostic> {
        let first_line = body.split(['\r', '\n']).next().unwrap_or_default();
        let marks = first_line.bytes().filter(|&byte| byte == delimiter).count();
        if marks >= limits::IMPORT_COLUMNS {
            let limit = limits::IMPORT_COLUMNS;
            let problem = format!("this line is past the limit of {limit} columns");
            return Err(Diagnostic::new(problem).on_line(line));
        }
        let names = first_line.trim_start_matches('#').trim_start_matches(' ');
        let Some(Ok(cells)) = reader(names, delimiter).into_records().next() else {
            return Ok(None);
        };
        let name = |cell: &str| plain_spelling(cell).trim_matches('"').to_owned();
        let header = cells.iter().map(name).collect_vec();
        Ok((header.len() > 1).then_some(Self {
            header,
            header_line: line,
            delimiter,
            body,
        }))
    }

    /// A title has fewer names than the header, and a row of values has numbers among its cells.
    fn is_likelier_than(&self, other: &Self) -> bool {
        let names = |table: &Self| {
            let starts_as_name = |cell: &&String| cell.starts_with(char::is_alphabetic);
            table.header.iter().filter(starts_as_name).count()
        };
        names(self) > names(other)
    }

    /// Hands `take` each row below the header, until it gives `false`. A refusal gets its line.
    pub fn for_each_row(
        &self,
        mut take: impl FnMut(&Record) -> Result<bool, Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let header_end = self.body.find(['\r', '\n']).unwrap_or(self.body.len());
        let rows = &self.body[header_end..];
        let mut reader = reader(rows, self.delimiter);
        let mut record = Record(StringRecord::new());
        loop {
            let start = reader.position().byte() as usize;
            let on_its_line =
                |problem: Diagnostic| problem.on_line(self.line_at(header_end + start));
            let has_read = reader.read_record(&mut record.0);
            if !has_read.map_err(|error| on_its_line(Diagnostic::new(error.to_string())))? {
                return Ok(());
            }
            let text = &rows[start..reader.position().byte() as usize];
            check_quotes(text).map_err(on_its_line)?;
            if self.is_row(&record) && !take(&record).map_err(on_its_line)? {
                return Ok(());
            }
        }
    }

    /// Tells a row from an empty line, a rule, a comment, and the header of an appended table.
    fn is_row(&self, record: &Record) -> bool {
        let is_rule = |cell: &str| {
            cell.chars()
                .all(|mark| "-=:+`".contains(mark) || mark.is_whitespace())
        };
        let is_comment = record.cell(0).starts_with('#') && record.width() != self.header.len();
        let repeats_header = (self.header.iter().enumerate())
            .all(|(place, name)| record.cell(place).trim_start_matches(['#', ' ']) == name);
        !record.0.iter().all(is_rule) && !is_comment && !repeats_header
    }

    /// Gives the number of the line on which the record after this byte of the body starts.
    fn line_at(&self, position: usize) -> usize {
        let from_record = self.body[position..].trim_start_matches(['\r', '\n']);
        let before_record = &self.body[..self.body.len() - from_record.len()];
        self.header_line + before_record.matches('\n').count()
    }
}

fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// Refuses a record in which a quote stays open, since it has swallowed the rows below it.
fn check_quotes(record_text: &str) -> Result<(), Diagnostic> {
    let spans_lines = record_text.trim().contains('\n');
    if spans_lines && !record_text.matches('"').count().is_multiple_of(2) {
        return Err(Diagnostic::new("a quote in this row is never closed"));
    }
    Ok(())
}
