//! What searching the whole of a launch's output and result files gave. It is stored with the
//! launch, since the texts themselves may be cut.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::limits;
use crate::experiment::settings::{Program, RowSource, Statement, Take};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub output: TextFindings,
    /// By the name that the program's settings give the file.
    pub files: BTreeMap<String, Result<TextFindings, FileFault>>,
}

/// What was found in one text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextFindings {
    pub numbers: Vec<NumberFinding>,
    /// Whether the text has each phrase that was looked for.
    pub phrases: BTreeMap<String, bool>,
    /// `None` unless the text was searched for a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<RowFinding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub statements: Vec<StatementFinding>,
}

/// Whether a text makes a statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatementFinding {
    pub statement: Statement,
    /// The last line of the first match, if there is a match.
    pub quote: Option<String>,
    /// The most that the statement's `count` comes to in any match.
    pub greatest_count: Option<f64>,
}

/// The lines of a text that are rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowFinding {
    pub source: RowSource,
    pub rows: Result<Vec<Cells>, RowFault>,
}

/// The text of each named group of one row, those of its sections included.
pub type Cells = BTreeMap<String, String>;

/// Why the search for rows was given up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum RowFault {
    #[error("a pattern of its `rows` is no regular expression")]
    BadPattern,
    #[error("it printed a line of more than 16 MiB, which is too long for a row")]
    LineTooLong,
    #[error(
        "it printed more rows than the limit of {}: make the `pattern` of its `rows` narrower",
        limits::ROWS_PER_LAUNCH
    )]
    TooManyRows,
    #[error("it printed a table whose columns are not known: `{0}`")]
    UnknownColumns(String),
}

/// How one metric is to be read from a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberQuery {
    pub pattern: String,
    pub take: Take,
    pub unit: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberFinding {
    pub query: NumberQuery,
    /// Whether any match was a time, which makes the value depend on the unit.
    pub has_times: bool,
    pub matches: Result<Matches, NumberFault>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    /// What `take` makes of all matches.
    pub value: f64,
    /// The first matches.
    pub samples: Vec<f64>,
}

/// Why a pattern gives no value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum NumberFault {
    #[error("nothing matches its pattern")]
    NoMatch,
    #[error("its pattern is no regular expression")]
    BadPattern,
    #[error("it printed `{0}`, which is not a finite number")]
    NotANumber(String),
    #[error("it printed the time `{time}`, but its unit `{unit}` is no unit of time")]
    NotATimeUnit { time: String, unit: String },
    #[error("a match of its pattern may go on for more than 16 MiB: make the pattern narrower")]
    MatchTooLong,
    #[error(
        "its pattern matches more than {} times, which is too many for a median",
        limits::MEDIAN_MATCHES
    )]
    TooManyMatches,
    #[error("it printed both {0} and {1}, where one run gives one figure")]
    SeveralValues(f64, f64),
}

/// Why a result file cannot be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileFault {
    Missing,
    /// It is one of the inputs, and the launch did not write it.
    Untouched,
    /// It was there before the launch, outside the launch's folder, and has not been written since.
    Stale,
    /// These are the first of the files that fit the wildcard.
    Several(Vec<String>),
    NotAFile,
    Unreadable(String),
    TooSlow,
    /// It was never read: the launch timed out, or only a second reading asks for it.
    NotStored,
}

impl FileFault {
    pub fn describe(&self, name: &str) -> String {
        match self {
            Self::Missing => format!("it left no file `{name}`"),
            Self::Untouched => {
                format!("it wrote no file `{name}`: what is there is an input, as it was copied")
            }
            Self::Stale => format!("it wrote no file `{name}`: what is there is older than it"),
            Self::Several(names) => format!(
                "it left several files that fit `{name}` ({}): narrow the wildcard",
                names.join(", ")
            ),
            Self::NotAFile => format!("its `{name}` is no regular file"),
            Self::Unreadable(cause) => format!("its file `{name}` cannot be read: {cause}"),
            Self::TooSlow => format!("reading its file `{name}` timed out"),
            Self::NotStored => format!("no file `{name}` was stored with it"),
        }
    }
}

impl Findings {
    /// What was found in a result file, or with `None` in the output.
    pub fn of(&self, file: Option<&str>) -> Result<&TextFindings, &FileFault> {
        match file.map(|name| self.files.get(name)) {
            None => Ok(&self.output),
            Some(Some(reading)) => reading.as_ref(),
            Some(None) => Err(&FileFault::NotStored),
        }
    }

    /// What the output and each result file say to a statement.
    pub fn statements<'a>(
        &'a self,
        statement: &'a Statement,
    ) -> impl Iterator<Item = &'a StatementFinding> {
        let texts = [&self.output]
            .into_iter()
            .chain(self.files.values().flatten());
        texts.filter_map(|text| text.statement(statement))
    }

    /// A line in which the output or a result file makes a statement.
    pub fn quote<'a>(&'a self, statement: &'a Statement) -> Option<&'a str> {
        self.statements(statement)
            .find_map(|finding| finding.quote.as_deref())
    }

    /// Every line that is quoted from the output and the result files.
    pub fn quotes_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let texts = [&mut self.output]
            .into_iter()
            .chain(self.files.values_mut().flatten());
        let findings = texts.flat_map(|text| &mut text.statements);
        findings.filter_map(|finding| finding.quote.as_mut())
    }
}

impl TextFindings {
    /// Gives the finding that answers a query, if the text was searched in that way.
    pub fn number(&self, query: &NumberQuery) -> Option<&NumberFinding> {
        self.numbers.iter().find(|finding| {
            let fits_unit = finding.query.unit == query.unit || !finding.has_times;
            finding.query.pattern == query.pattern && finding.query.take == query.take && fits_unit
        })
    }

    pub fn statement(&self, statement: &Statement) -> Option<&StatementFinding> {
        let mut findings = self.statements.iter();
        findings.find(|finding| finding.statement == *statement)
    }

    pub fn has_phrase(&self, phrase: &str) -> bool {
        self.phrases.get(phrase) == Some(&true)
    }
}

impl NumberQuery {
    /// The query for one of a program's metrics. It is `None` for one that comes from rows or records.
    pub fn of(program: &Program, metric: &str) -> Option<Self> {
        let source = program
            .metrics
            .iter()
            .find(|source| source.name == metric)?;
        let info = program
            .info
            .metrics
            .iter()
            .find(|info| info.name == metric)?;
        Some(Self {
            pattern: source.pattern.clone()?,
            take: source.take,
            unit: info.unit.clone(),
        })
    }
}
