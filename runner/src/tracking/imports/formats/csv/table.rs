//! Finds a file's header and the mark between its cells, and splits it into records.

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::base::diagnostic::Diagnostic;

/// The header may stand below a title, but no further down than this.
const HEADER_LINES: usize = 20;

const DELIMITERS: [char; 3] = [',', ';', '\t'];

pub struct Table<'a> {
    /// The names of the columns, in lower case.
    pub header: Vec<String>,
    /// The number of the header's line, from 1.
    pub header_line: usize,
    pub delimiter: char,
    /// The records below the header that have anything in them.
    pub records: Vec<StringRecord>,
    /// The text from the header on.
    body: &'a str,
}

impl<'a> Table<'a> {
    /// Splits a text whose header is the first line that has a cell `value`.
    pub fn parse(text: &'a str) -> Result<Self, Diagnostic> {
        let (header_line, delimiter) = (1..=HEADER_LINES)
            .zip(text.lines())
            .find_map(|(number, line)| Some((number, delimiter_of_header(line)?)))
            .ok_or_else(|| no_header(1))?;
        let body = text.splitn(header_line, '\n').last().unwrap_or_default();
        let mut records: Vec<StringRecord> = ReaderBuilder::new()
            .delimiter(delimiter as u8)
            .has_headers(false)
            .flexible(true)
            .trim(Trim::All)
            .from_reader(body.as_bytes())
            .into_records()
            .collect::<Result<_, _>>()
            .map_err(|error| Diagnostic::new(error.to_string()))?;
        if records.is_empty() {
            return Err(no_header(header_line));
        }
        let header = records.remove(0).iter().map(str::to_lowercase).collect();
        records.retain(|record| record.iter().any(|cell| !cell.is_empty()));
        Ok(Self {
            header,
            header_line,
            delimiter,
            records,
            body,
        })
    }

    /// Gives the cells of one column.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.records
            .iter()
            .filter_map(move |record| record.get(column))
    }

    /// Gives the number of the line on which a record starts.
    pub fn line_of(&self, record: &StringRecord) -> usize {
        // A record's position is where the one before it ended, ahead of any empty lines.
        let position = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        let from_record = self.body[position..].trim_start_matches(['\r', '\n']);
        let before_record = &self.body[..self.body.len() - from_record.len()];
        self.header_line + before_record.matches('\n').count()
    }
}

/// Gives the mark that splits a line into cells of which one is `value`, if there is one.
fn delimiter_of_header(line: &str) -> Option<char> {
    let is_value = |cell: &str| cell.trim().trim_matches('"').eq_ignore_ascii_case("value");
    DELIMITERS
        .into_iter()
        .find(|&mark| line.contains(mark) && line.split(mark).any(is_value))
}

pub fn no_header(line: usize) -> Diagnostic {
    Diagnostic::new("no header was found")
        .help("name the columns `date`, `benchmark` and `value`")
        .on_line(line)
}
