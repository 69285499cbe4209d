//! Searches a text of any length for a program's numbers, rows and phrases, in bounded memory.
//!
//! The text passes through a window. A match is taken once enough text has followed its start, so
//! one that spans lines or reads is found as it would be in the whole text.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};

use super::capture::break_point;
use super::findings::{Matches, NumberFault, NumberFinding, NumberQuery, TextFindings};
use super::number::{self, Printed};
use super::row_search::RowSearch;
use super::span::Span;
use super::statement_search::StatementSearch;
use crate::base::limits;
use crate::experiment::settings::{Program, RowSource, Take};
use crate::stats::median;

/// The most that a window holds. It needs that much for a long line, or for a pattern that skips
/// any text.
const WIDEST_WINDOW: usize = 32 << 20;

/// How far a match of any other pattern may reach beyond its first line.
const FEW_LINES_BYTES: usize = 1 << 20;

/// How much is gathered before the window moves on.
const STEP_BYTES: usize = 2 << 20;

/// The sequences that set colours, move the cursor, choose a character set, or title the window.
static TERMINAL_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\x1b(\[[0-?]*[ -/]*[@-~]|[()][0-9A-Z]|\][^\x07\x1b\n]*(\x07|\x1b\\))";
    Regex::new(pattern).expect("a valid pattern")
});

/// How a pattern shows that it expects colour codes: it names the escape character, or ends a code.
static NAMES_TERMINAL_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\x1b|\\[xuU]\{?0*1[bB]|\\\[(\d|;|\\d\+|\[[^\]]+\][*+])+m|[*+?]m\(";
    Regex::new(pattern).expect("a valid pattern")
});

/// The result files that a program's `results`, metrics, `rows` and `expect` read, as its settings
/// name them.
pub fn result_file_names(program: &Program) -> BTreeSet<&str> {
    let of_metrics = program.metrics.iter().map(|source| &source.file);
    let of_rows = program.rows.iter().map(|source| &source.file);
    let all = of_metrics.chain(of_rows).chain([&program.expect_file]);
    let results = program.results.iter().map(String::as_str);
    all.filter_map(Option::as_deref).chain(results).collect()
}

#[derive(Default)]
pub struct Scanner {
    /// Bytes that have not entered the windows yet.
    pending: Vec<u8>,
    windows: BTreeMap<View, Window>,
}

/// How a search needs to see the text. Searches with the same needs share a window.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct View {
    has_terminal_codes: bool,
    skips_any_text: bool,
}

impl Scanner {
    /// Looks for all that a program reads from one of its result files, or with `None` from its
    /// output.
    pub fn new(program: &Program, file: Option<&str>) -> Self {
        let program = &*program.with_results_in(file);
        let mut scanner = Self::default();
        for statement in program.statements().unique() {
            let window = scanner.window_for(&statement.pattern, Span::of(&statement.pattern));
            window.statements.push(StatementSearch::new(statement));
        }
        for source in &program.metrics {
            if source.file.as_deref() == file
                && let Some(query) = NumberQuery::of(program, &source.name)
            {
                scanner.look_for_number(query);
            }
        }
        if let Some(source) = &program.rows
            && source.file.as_deref() == file
        {
            scanner.look_for_rows(source);
        }
        if program.expect_file.as_deref() == file {
            for phrase in &program.expect {
                scanner.look_for_phrase(phrase);
            }
        }
        scanner
    }

    pub fn look_for_phrase(&mut self, phrase: &str) {
        let window = self.window_for(phrase, Span::Lines);
        window.phrases.insert(phrase.into(), false);
    }

    fn look_for_number(&mut self, query: NumberQuery) {
        let span = Span::of(&query.pattern);
        let window = self.window_for(&query.pattern, span);
        window.searches.push(NumberSearch::new(query, span));
    }

    fn look_for_rows(&mut self, source: &RowSource) {
        let window = self.window_for(&source.all_patterns().join("|"), Span::Lines);
        window.rows = Some(RowSearch::new(source));
    }

    fn window_for(&mut self, pattern: &str, span: Span) -> &mut Window {
        let view = View {
            has_terminal_codes: NAMES_TERMINAL_CODE.is_match(pattern),
            skips_any_text: span != Span::Lines,
        };
        self.windows.entry(view).or_default()
    }

    /// Takes the next bytes of the text, which may end anywhere.
    pub fn push(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= STEP_BYTES {
            self.advance(break_point(&self.pending), false);
        }
    }

    pub fn finish(mut self) -> TextFindings {
        self.advance(self.pending.len(), true);
        let mut findings = TextFindings::default();
        for window in self.windows.into_values() {
            findings.phrases.extend(window.phrases);
            findings.rows = findings.rows.or(window.rows.map(RowSearch::finish));
            let statements = window.statements.into_iter();
            findings
                .statements
                .extend(statements.map(StatementSearch::finish));
            let searches = window.searches.into_iter();
            findings.numbers.extend(searches.map(NumberSearch::finish));
        }
        findings
    }

    /// Moves the first `count` pending bytes into the windows.
    fn advance(&mut self, count: usize, is_end: bool) {
        let text = String::from_utf8_lossy(&self.pending[..count]);
        let plain_text = TERMINAL_CODE.replace_all(&text, "");
        for (view, window) in &mut self.windows {
            let more = if view.has_terminal_codes {
                &text
            } else {
                &plain_text
            };
            window.text.push_str(more);
            window.advance(*view, is_end);
        }
        self.pending.drain(..count);
    }
}

#[derive(Default)]
struct Window {
    text: String,
    searches: Vec<NumberSearch>,
    rows: Option<RowSearch>,
    statements: Vec<StatementSearch>,
    phrases: BTreeMap<String, bool>,
}

impl Window {
    /// Searches what is now settled, and forgets that. It waits while more text could change a
    /// match, unless the window is full.
    fn advance(&mut self, view: View, is_end: bool) {
        let ends_a_line = self.text.ends_with(['\n', '\r']);
        let has_all_it_needs = is_end || ends_a_line && !view.skips_any_text;
        if !has_all_it_needs && self.text.len() < WIDEST_WINDOW {
            return;
        }
        for (phrase, is_present) in &mut self.phrases {
            *is_present = *is_present || self.text.contains(phrase);
        }
        let unsettled_bytes = if is_end {
            0
        } else if has_all_it_needs {
            FEW_LINES_BYTES
        } else {
            WIDEST_WINDOW / 2
        };
        let settled = self.text.len().saturating_sub(unsettled_bytes);
        let settled = self.text.floor_char_boundary(settled);
        // One character stays, by which `^` and `\b` know what came before.
        let forgotten = self.text.floor_char_boundary(settled.saturating_sub(1));
        for search in &mut self.searches {
            search.run(&self.text, settled, !has_all_it_needs);
            search.resume_at = search.resume_at.max(settled) - forgotten;
        }
        for search in &mut self.statements {
            search.run(&self.text, settled);
            search.resume_at = search.resume_at.max(settled) - forgotten;
        }
        if let Some(rows) = &mut self.rows {
            rows.run(&self.text, settled, !has_all_it_needs);
            rows.forget(forgotten);
        }
        self.text.drain(..forgotten);
    }
}

/// The search for one metric, and what its matches come to so far.
struct NumberSearch {
    query: NumberQuery,
    span: Span,
    /// The first fault ends the search.
    regex: Result<Regex, NumberFault>,
    /// Where in the window the next match may start.
    resume_at: usize,
    has_times: bool,
    /// The value so far, unless the median is taken.
    taken: Option<f64>,
    /// All matches for a median, and otherwise only the first.
    values: Vec<f64>,
}

impl NumberSearch {
    fn new(query: NumberQuery, span: Span) -> Self {
        let mut builder = RegexBuilder::new(&query.pattern);
        let regex = builder.multi_line(true).crlf(true).build();
        Self {
            query,
            span,
            regex: regex.map_err(|_| NumberFault::BadPattern),
            resume_at: 0,
            has_times: false,
            taken: None,
            values: Vec::new(),
        }
    }

    /// Takes the matches that start before `settled`. With `is_cut_short`, the window is full
    /// although the search could use more of the text.
    fn run(&mut self, text: &str, settled: usize, is_cut_short: bool) {
        while let Ok(regex) = &self.regex
            && let Some(whole) = regex.find_at(text, self.resume_at)
            && whole.start() < settled
        {
            self.resume_at = whole.end();
            let may_go_on = self.span == Span::ToLast || whole.end() == text.len();
            let added = if is_cut_short && may_go_on {
                Err(NumberFault::MatchTooLong)
            } else {
                // Finding the groups is far slower, so it is done only for a match that counts.
                let groups = regex.captures_at(text, whole.start());
                let number = groups.and_then(|groups| groups.get(1));
                let word = number.map_or("", |group| group.as_str().trim());
                self.value_of(word).and_then(|value| self.add(value))
            };
            if let Err(fault) = added {
                self.regex = Err(fault);
            }
        }
    }

    fn value_of(&mut self, word: &str) -> Result<f64, NumberFault> {
        self.has_times |= matches!(number::parse(word), Some(Printed::Time(_)));
        number::parse_in_unit(word, &self.query.unit)
    }

    fn add(&mut self, value: f64) -> Result<(), NumberFault> {
        let take = self.query.take;
        if take == Take::Median && self.values.len() == limits::MEDIAN_MATCHES {
            return Err(NumberFault::TooManyMatches);
        }
        if take == Take::Median || self.values.len() < limits::SAMPLES {
            self.values.push(value);
        }
        self.taken = Some(match (take, self.taken) {
            (Take::Only, Some(first)) if first != value => {
                return Err(NumberFault::SeveralValues(first, value));
            }
            (Take::First, Some(first)) => first,
            (Take::Min, Some(least)) => least.min(value),
            (Take::Max, Some(greatest)) => greatest.max(value),
            _ => value,
        });
        Ok(())
    }

    fn finish(mut self) -> NumberFinding {
        let value = match self.query.take {
            Take::Median => median(&self.values),
            _ => self.taken,
        };
        self.values.truncate(limits::SAMPLES);
        let samples = self.values;
        let value = self.regex.and(value.ok_or(NumberFault::NoMatch));
        NumberFinding {
            query: self.query,
            has_times: self.has_times,
            matches: value.map(|value| Matches { value, samples }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pattern: &str, take: Take, text: &str) -> Result<Matches, NumberFault> {
        let mut scanner = Scanner::default();
        scanner.look_for_number(NumberQuery {
            pattern: pattern.into(),
            take,
            unit: "s".into(),
        });
        for piece in text.as_bytes().chunks(65_521) {
            scanner.push(piece);
            let window = scanner.windows.values().next().unwrap();
            assert!(scanner.pending.len() + window.text.len() < WIDEST_WINDOW + 2 * STEP_BYTES);
        }
        scanner.finish().numbers.remove(0).matches
    }

    #[test]
    fn each_match_is_found_once_wherever_the_window_ends() {
        // The entries abut, so every step of the window falls inside one.
        let entry = |number| format!("step\n{}\nt={number}\n", "é".repeat(5000));
        let text: String = (0..700).map(entry).collect();
        let matches = read(r"^step\n.*\nt=(\d+)$", Take::Median, &text).unwrap();
        assert_eq!(matches.samples, (0..700).map(f64::from).collect::<Vec<_>>());
        assert_eq!(matches.value, 349.5);
    }

    #[test]
    fn the_start_of_a_window_is_no_start_of_a_line() {
        let text = "t=1\n".to_owned() + &"7".repeat(WIDEST_WINDOW + 2 * STEP_BYTES) + "\n";
        assert_eq!(read(r"^(\d)", Take::Last, &text).unwrap().samples, [7.0]);
        let too_long = read(r"t=1\n(\d+)", Take::Last, &text);
        assert_eq!(too_long, Err(NumberFault::MatchTooLong));
    }

    #[test]
    fn a_match_may_skip_megabytes_of_lines_or_of_one_line() {
        let lines = "x\n".repeat(STEP_BYTES * 5 / 9);
        let text = format!("run\nt=1\nrun\n{lines}t=2\n");
        for pattern in [r"(?s)run.*t=(\d)", r"run[\s\S]*?t=(\d)"] {
            let matches = read(pattern, Take::Last, &text).unwrap();
            assert_eq!(matches.value, 2.0, "{pattern}");
        }
        let text = format!("t=1\n{}t=2\n", "x ".repeat(STEP_BYTES * 5 / 9));
        assert_eq!(read(r"^.*t=(\d)", Take::Last, &text).unwrap().value, 2.0);
    }

    #[test]
    fn past_the_widest_window_only_a_pattern_that_seeks_the_last_place_fails() {
        let text = format!("run t=1\n{}run t=2\n", "x\n".repeat(WIDEST_WINDOW * 5 / 8));
        let nearest = read(r"(?s)run.*?t=(\d)", Take::Last, &text);
        assert_eq!(nearest.unwrap().samples, [1.0, 2.0]);
        let last = read(r"(?s)run.*t=(\d)", Take::Last, &text);
        assert_eq!(last, Err(NumberFault::MatchTooLong));
    }

    #[test]
    fn colour_codes_are_ignored_unless_the_pattern_names_them() {
        let text = "\x1b[1mt\x1b(B\x1b[m=\x1b[32m2.5\x1b[0m\n";
        for pattern in [
            r"t=(\S+)",
            r"=\D*([\d.]+)",
            r"\x1b\[32m([\d.]+)",
            r"\[32m([\d.]+)",
            r"=.\[[0-9;]*m *([\d.]+)",
            r"=\S*?m([\d.]+)",
        ] {
            assert_eq!(
                read(pattern, Take::Last, text).unwrap().value,
                2.5,
                "{pattern}"
            );
        }
    }
}
