//! Follows which of a program's `layouts` the lines of a text stand under.

use regex::Regex;

use super::findings::RowFault;
use crate::base::text::{clip, plain};
use crate::experiment::settings::Layout;

#[derive(Default)]
pub struct Layouts {
    /// Each header with the pattern of its rows.
    all: Vec<(Regex, Option<Regex>)>,
    /// The place of the layout whose header came last.
    current: Option<usize>,
}

impl Layouts {
    /// It is `None` if a pattern is no regular expression.
    pub fn new(layouts: &[Layout]) -> Option<Self> {
        let mut all = Vec::new();
        for layout in layouts {
            let pattern = layout.pattern.as_deref().map(Regex::new).transpose();
            all.push((Regex::new(&layout.header).ok()?, pattern.ok()?));
        }
        Some(Self { all, current: None })
    }

    /// Takes the next line, and tells whether it is a header.
    pub fn take_header(&mut self, line: &str) -> Result<bool, RowFault> {
        let mut headers = self.all.iter().map(|(header, _)| header);
        let Some(place) = headers.position(|header| header.is_match(line)) else {
            return Ok(false);
        };
        self.current = Some(place);
        match self.row_pattern() {
            Some(_) => Ok(true),
            None => {
                let columns: Vec<&str> = line.split_whitespace().collect();
                Err(RowFault::UnknownColumns(plain(&clip(
                    &columns.join(" "),
                    120,
                ))))
            }
        }
    }

    /// The pattern of the rows below the last header.
    pub fn row_pattern(&self) -> Option<&Regex> {
        self.all[self.current?].1.as_ref()
    }
}
