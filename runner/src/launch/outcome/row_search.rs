//! Finds the lines of a text that are rows, and gives each the groups of the sections above it.

use std::collections::VecDeque;

use regex::{Captures, Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use super::findings::{Cells, RowFault, RowFinding};
use super::layouts::Layouts;
use crate::base::limits;
use crate::base::text::clip;
use crate::experiment::settings::RowSource;

pub struct RowSearch {
    source: RowSource,
    patterns: Vec<Regex>,
    layouts: Layouts,
    sections: Vec<Section>,
    /// Where in the window the next line starts.
    next_line: usize,
    /// What the sections so far give to the next row.
    heading: Cells,
    /// The first fault ends the search.
    rows: Result<Vec<Cells>, RowFault>,
}

struct Section {
    regex: Regex,
    /// The groups under a `?` or `*`. A match that lacks one of them ends its value, while a group
    /// in another alternative keeps what it had.
    optional_groups: Vec<String>,
    /// Where in the window the next match may start.
    resume_at: usize,
    /// Its matches that no line has come below yet.
    ahead: VecDeque<Heading>,
}

/// One match of a section.
struct Heading {
    /// Where in the window its last visible character ends.
    end: usize,
    /// The groups that it sets, and with an empty text those that it ends.
    cells: Cells,
}

impl RowSearch {
    pub fn new(source: &RowSource) -> Self {
        let compile_all = |patterns: &[String]| -> Option<Vec<Regex>> {
            let compile = |pattern: &String| {
                let mut builder = RegexBuilder::new(pattern);
                builder.multi_line(true).crlf(true).build().ok()
            };
            patterns.iter().map(compile).collect()
        };
        let compiled = compile_all(&source.patterns).zip(compile_all(&source.sections));
        let compiled = compiled.zip(Layouts::new(&source.layouts));
        let rows = match compiled {
            Some(_) => Ok(Vec::new()),
            None => Err(RowFault::BadPattern),
        };
        let ((patterns, sections), layouts) = compiled.unwrap_or_default();
        Self {
            source: source.clone(),
            patterns,
            layouts,
            sections: sections.into_iter().map(Section::new).collect(),
            next_line: 0,
            heading: Cells::new(),
            rows,
        }
    }

    /// Takes the lines that start before `settled`. With `is_cut_short`, the text may end in the
    /// middle of a line.
    pub fn run(&mut self, text: &str, settled: usize, is_cut_short: bool) {
        for section in &mut self.sections {
            section.run(text, settled);
        }
        while self.rows.is_ok() && self.next_line < settled {
            let rest = &text[self.next_line..];
            let length = rest.find(['\n', '\r']).unwrap_or(rest.len());
            if is_cut_short && length == rest.len() {
                self.rows = Err(RowFault::LineTooLong);
                return;
            }
            self.enter_sections();
            self.take_line(&rest[..length]);
            self.next_line = text.len().min(self.next_line + length + 1);
        }
    }

    /// Follows the window, which has dropped its first `bytes`.
    pub fn forget(&mut self, bytes: usize) {
        self.next_line = self.next_line.saturating_sub(bytes);
        for section in &mut self.sections {
            section.resume_at = section.resume_at.saturating_sub(bytes);
            for heading in &mut section.ahead {
                heading.end = heading.end.saturating_sub(bytes);
            }
        }
    }

    pub fn finish(self) -> RowFinding {
        RowFinding {
            source: self.source,
            rows: self.rows,
        }
    }

    /// Takes over the groups of the sections that lie above the next line.
    fn enter_sections(&mut self) {
        for section in &mut self.sections {
            while let Some(heading) = section.ahead.front()
                && heading.end <= self.next_line
            {
                self.heading.extend(heading.cells.clone());
                section.ahead.pop_front();
            }
        }
    }

    fn take_line(&mut self, line: &str) {
        match self.layouts.take_header(line) {
            Ok(false) => {}
            Ok(true) => return,
            Err(fault) => {
                self.rows = Err(fault);
                return;
            }
        }
        let mut patterns = self.layouts.row_pattern().into_iter().chain(&self.patterns);
        // Finding the groups is far slower than finding that a line is no row.
        let pattern = patterns.find(|pattern| pattern.is_match(line));
        if let Some(pattern) = pattern.filter(|_| !line.is_empty())
            && let Some(groups) = pattern.captures(line)
            && let Ok(rows) = &mut self.rows
        {
            if rows.len() == limits::ROWS_PER_LAUNCH {
                self.rows = Err(RowFault::TooManyRows);
                return;
            }
            let mut cells = self.heading.clone();
            cells.extend(cells_of(pattern, &groups));
            cells.retain(|_, word| !word.is_empty());
            rows.push(cells);
        }
    }
}

impl Section {
    fn new(regex: Regex) -> Self {
        let tree = regex_syntax::parse(regex.as_str());
        Self {
            optional_groups: tree.map_or(Vec::new(), |tree| optional_groups(&tree, false)),
            regex,
            resume_at: 0,
            ahead: VecDeque::new(),
        }
    }

    /// Takes the matches that start before `settled`.
    fn run(&mut self, text: &str, settled: usize) {
        while self.resume_at < settled
            && let Some(whole) = self.regex.find_at(text, self.resume_at)
            && whole.start() < settled
            && let Some(groups) = self.regex.captures_at(text, whole.start())
        {
            let ended = self.optional_groups.iter();
            let ended = ended.map(|name| (name.clone(), String::new()));
            self.ahead.push_back(Heading {
                end: whole.start() + whole.as_str().trim_end().len(),
                cells: ended.chain(cells_of(&self.regex, &groups)).collect(),
            });
            // An empty match must not be found again.
            let first_character = text[whole.start()..].chars().next();
            let past_start = whole.start() + first_character.map_or(1, char::len_utf8);
            self.resume_at = whole.end().max(past_start);
        }
        self.resume_at = self.resume_at.max(settled);
    }
}

fn optional_groups(part: &Hir, is_optional: bool) -> Vec<String> {
    let mut names = Vec::new();
    let mut are_parts_optional = is_optional;
    match part.kind() {
        HirKind::Capture(group) if is_optional => {
            names.extend(group.name.as_deref().map(Into::into))
        }
        HirKind::Repetition(repetition) => are_parts_optional |= repetition.min == 0,
        _ => {}
    }
    for inner in part.kind().subs() {
        names.extend(optional_groups(inner, are_parts_optional));
    }
    names
}

/// Gives the text of each named group that took part in a match.
fn cells_of(pattern: &Regex, groups: &Captures) -> Cells {
    let cell = |name: &str| {
        let word = groups.name(name)?.as_str().trim();
        Some((name.into(), clip(word, limits::NAME_CHARS)))
    };
    pattern.capture_names().flatten().filter_map(cell).collect()
}
