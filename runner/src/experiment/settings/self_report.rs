//! `reject`, `notes` and `stated_ranks` of a program: what its output says about the run itself.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::layers::Layers;
use super::metric::compile;
use super::statement::Statement;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::suggest;
use crate::experiment::document::Field;
use crate::experiment::expression::Expression;

type Result<T> = std::result::Result<T, Diagnostic>;

/// It is stored, so fields may only be added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SelfReport {
    /// Each is a check, which a match fails.
    pub reject: Vec<NamedPattern>,
    /// A match of one of these is quoted in the report.
    pub notes: Vec<NamedPattern>,
    /// The ranks that the program says it had.
    pub ranks: Option<Statement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedPattern {
    pub name: String,
    pub statement: Statement,
}

impl SelfReport {
    pub(super) fn read(program: &Layers) -> Result<Self> {
        let named_patterns = |key| {
            program
                .entries_of(key)?
                .iter()
                .map(read_named)
                .try_collect()
        };
        Ok(Self {
            reject: named_patterns("reject")?,
            notes: named_patterns("notes")?,
            ranks: program.read("stated_ranks", read_count)?,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Statement> {
        let named = self.reject.iter().chain(&self.notes);
        named.map(|named| &named.statement).chain(&self.ranks)
    }
}

fn read_named(field: &Field) -> Result<NamedPattern> {
    Ok(NamedPattern {
        name: field.key_as_name("a pattern's name")?,
        statement: Statement::of_pattern(compile(field)?.as_str(), field)?,
    })
}

fn read_count(table: &Field) -> Result<Statement> {
    table.allow(&["pattern", "count"])?;
    let Some((regex, count)) = table.read("pattern", compile)?.zip(table.get("count")) else {
        let help = r#"write { pattern = 'ranks=(?<n>\d+)', count = "n" }"#;
        return Err(table.must("needs a `pattern` and a `count`").help(help));
    };
    let text = count.text()?;
    let expression =
        Expression::parse(&text).map_err(|why| count.must(format!("cannot be read: {why}")))?;
    let groups = regex.capture_names().flatten().collect_vec();
    if let Some(name) = expression
        .names()
        .iter()
        .find(|name| !groups.contains(name))
    {
        let error = count.must(format!("uses `{name}`, but no group has that name"));
        return Err(error.help(suggest(name, groups)));
    }
    Ok(Statement {
        pattern: regex.as_str().into(),
        count: Some(text),
    })
}
