//! Finds out whether a text makes a statement, and which number it states.

use ranksweep_protocol::Value;
use regex::{Captures, Regex, RegexBuilder};

use super::findings::StatementFinding;
use crate::base::text::{clip, plain};
use crate::experiment::expression::Expression;
use crate::experiment::settings::Statement;

/// How much of a matching line is kept.
const QUOTED_CHARS: usize = 200;

pub struct StatementSearch {
    /// The settings refuse a pattern that gives none.
    regex: Option<Regex>,
    count: Option<Expression>,
    /// Where in the window the next match may start.
    pub resume_at: usize,
    finding: StatementFinding,
}

impl StatementSearch {
    pub fn new(statement: &Statement) -> Self {
        let mut builder = RegexBuilder::new(&statement.pattern);
        let count = statement.count.as_deref();
        Self {
            regex: builder.multi_line(true).crlf(true).build().ok(),
            count: count.and_then(|count| Expression::parse(count).ok()),
            resume_at: 0,
            finding: StatementFinding {
                statement: statement.clone(),
                quote: None,
                greatest_count: None,
            },
        }
    }

    /// Takes the matches that start before `settled`. Without a count, the first is enough.
    pub fn run(&mut self, text: &str, settled: usize) {
        while (self.count.is_some() || self.finding.quote.is_none())
            && let Some(regex) = &self.regex
            && let Some(whole) = regex.find_at(text, self.resume_at)
            && whole.start() < settled
        {
            // An empty match must not be found again.
            self.resume_at = text.ceil_char_boundary(whole.end().max(whole.start() + 1));
            if self.finding.quote.is_none() {
                let last_line = whole.as_str().trim_end().lines().next_back();
                let line = last_line.unwrap_or_default().trim();
                self.finding.quote = Some(plain(&clip(line, QUOTED_CHARS)));
            }
            if let Some(count) = &self.count
                && let Some(groups) = regex.captures_at(text, whole.start())
                && let Some(count) = evaluate(count, &groups)
            {
                let so_far = self.finding.greatest_count.unwrap_or(count);
                self.finding.greatest_count = Some(count.max(so_far));
            }
        }
    }

    pub fn finish(self) -> StatementFinding {
        self.finding
    }
}

/// Works out a count. A group that took no part in the match is 0.
fn evaluate(count: &Expression, groups: &Captures) -> Option<f64> {
    let value_of = |name: &str| {
        let word = groups.name(name).map_or("0", |group| group.as_str().trim());
        word.parse().ok().map(Value::Integer)
    };
    count.evaluate(&value_of).ok()?.as_f64()
}
