//! Where a value stands in a TOML file. It is kept beside the value for later errors.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::clip;

/// One step of a path into a document: a place in a list, or a key of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(untagged)]
pub enum Step {
    Index(usize),
    Key(String),
}

/// A path into a file's text. It gives access to no value, and serves only to place errors.
#[derive(Clone, Debug)]
pub struct Location {
    source: Arc<str>,
    path: Vec<Step>,
}

/// Which half of `key = value` an error points at.
#[derive(Clone, Copy)]
enum Half {
    Key,
    Value,
}

impl Location {
    pub(super) fn root(source: &str) -> Self {
        Self {
            source: source.into(),
            path: Vec::new(),
        }
    }

    pub(super) fn child(&self, step: Step) -> Self {
        let mut child = self.clone();
        child.path.push(step);
        child
    }

    /// The location of `key` in the table that is here.
    ///
    /// If the file lacks that key, errors point at the deepest part of the path that it has.
    pub fn under(&self, key: &str) -> Self {
        self.child(Step::Key(key.into()))
    }

    pub fn path(&self) -> &[Step] {
        &self.path
    }

    /// The key that the value, or the list that holds it, stands under.
    pub fn key(&self) -> &str {
        let key = self.path.iter().rev().find_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        });
        key.unwrap_or("the file")
    }

    /// An error that points at the value.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.point_at(Diagnostic::new(message), Half::Value)
    }

    /// An error that points at the value, and whose message is the key followed by `predicate`.
    pub fn must(&self, predicate: impl Display) -> Diagnostic {
        self.error(format!("`{}` {predicate}", clip(self.key(), 80)))
    }

    /// An error that points at the key.
    pub fn key_error(&self, message: impl Into<String>) -> Diagnostic {
        self.point_at(Diagnostic::new(message), Half::Key)
    }

    /// Makes an error that has no place yet point at the value.
    pub fn place(&self, error: Diagnostic) -> Diagnostic {
        self.point_at(error, Half::Value)
    }

    fn point_at(&self, error: Diagnostic, half: Half) -> Diagnostic {
        error.at(&self.source, self.span(half).unwrap_or_default())
    }

    /// Finds the bytes of the text that the path leads to.
    ///
    /// It parses the text again, which costs less than keeping spans for files without errors.
    fn span(&self, half: Half) -> Option<Range<usize>> {
        let document = toml_edit::Document::parse(&*self.source).ok()?;
        let mut item = document.as_item();
        let mut deepest_span = None;
        for step in &self.path {
            let (key, child) = match step {
                Step::Key(key) => (
                    item.as_table_like().and_then(|table| table.key(key)),
                    item.get(key),
                ),
                Step::Index(index) => (None, item.get(index)),
            };
            let Some(child) = child else { break };
            let key_span = key.and_then(toml_edit::Key::span);
            let span = match half {
                Half::Key => key_span.or(child.span()),
                Half::Value => child.span().or(key_span),
            };
            deepest_span = span.or(deepest_span);
            item = child;
        }
        deepest_span
    }
}
