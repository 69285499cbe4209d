//! `[programs.NAME]` in an experiment's own file: programs beside the code.
//!
//! Such a table chooses what code runs, so it is read only if the data folder's owner gave the
//! file. It may also hold secrets, so the text that is kept has `stored = "ID"` in its place.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, Table, TomlError, value};

use super::file_text::{in_file, read_limited};
use super::program::{DEFAULT_SUMMARY, Program};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, decode, digest};
use crate::experiment::document::{Document, Field, Location};

/// The only key of a table that refers to a stored program.
const STORED: &str = "stored";

const REFERENCE_COMMENT: &str = " # its definition is kept in the data folder";

/// An experiment's text, as it reaches the service.
pub struct Submitted {
    pub text: String,
    /// Where it came from, if the data folder's owner gave it. Only then may it define programs.
    pub file: Option<SourceFile>,
}

impl Submitted {
    /// A text that may refer to stored programs, but define none.
    pub fn text_only(text: String) -> Self {
        Self { text, file: None }
    }
}

/// The place of an experiment's file on the service's host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// Where its relative paths start.
    pub folder: PathBuf,
    /// `None` if it cannot be read a second time, as standard input cannot.
    pub path: Option<PathBuf>,
}

/// A program that an experiment's file defined. It is stored, so fields may only be added.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BesideProgram {
    pub program: Program,
    pub warnings: Vec<String>,
    /// The file that defined it, unless that was a stream.
    pub file: Option<PathBuf>,
    /// A digest of `path` and `args` as they were written, which is the same in every checkout.
    pub command_digest: String,
    /// A digest of the whole table as it was written.
    #[serde(default)]
    pub table_digest: String,
}

/// A [`BesideProgram`] with the id by which texts refer to it.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredProgram {
    pub id: String,
    #[sqlx(json)]
    pub content: BesideProgram,
}

impl StoredProgram {
    pub fn name(&self) -> &str {
        &self.content.program.info.name
    }
}

/// One `[programs.NAME]` of an experiment.
pub struct ProgramTable {
    pub name: String,
    pub location: Location,
    pub content: TableContent,
}

pub enum TableContent {
    Definition(Box<BesideProgram>),
    /// The id of a stored program.
    Reference(String),
}

/// Reads an experiment's `[programs]`.
pub fn program_tables(submitted: &Submitted) -> Result<Vec<ProgramTable>, Diagnostic> {
    let document = Document::parse(&submitted.text)?;
    let mut tables = Vec::new();
    for table in document.root().entries_of("programs")? {
        let name = table.key_as_name("a program's name")?;
        let content = match (table.get(STORED), &submitted.file) {
            (Some(id), _) => TableContent::Reference(read_reference(&table, &id)?),
            (None, Some(file)) => TableContent::Definition(Box::new(define(&table, file)?)),
            (None, None) => return Err(needs_owner(&table)),
        };
        tables.push(ProgramTable {
            name,
            location: table.location,
            content,
        });
    }
    Ok(tables)
}

fn read_reference(table: &Field, id: &Field) -> Result<String, Diagnostic> {
    let entries = table.entries()?;
    if let Some(other) = entries.iter().find(|entry| entry.key() != STORED) {
        let message = format!(
            "`{}` cannot take effect, since a stored program runs unchanged",
            clip(other.key(), 80)
        );
        let help = "change it in the file that defines it, and submit that from the command line";
        return Err(other.key_error(message).help(help));
    }
    id.quoted_text()
}

fn define(table: &Field, file: &SourceFile) -> Result<BesideProgram, Diagnostic> {
    let mut warnings = Vec::new();
    let mut program = Program::read(table, &file.folder, &mut warnings)?;
    if program.info.summary == DEFAULT_SUMMARY {
        program.info.summary = "A program from the experiment's file.".into();
    }
    let command = ["path", "args"].map(|key| table.value.get(key).map(ToString::to_string));
    Ok(BesideProgram {
        program,
        warnings,
        file: file.path.clone(),
        command_digest: digest(&command, 24),
        table_digest: digest(&table.value.to_string(), 24),
    })
}

fn needs_owner(table: &Field) -> Diagnostic {
    let message = format!(
        "[programs.{}] chooses what code runs, which a token alone may not do",
        clip(table.key(), 80)
    );
    table.key_error(message).help(
        "give this file to `ranksweep` as the data folder's owner, on its host and without \
         --server; or define the program in the settings, or in a file that they `include`",
    )
}

/// Gives an experiment's text with a reference in place of each of its programs.
pub fn with_references(text: &str, programs: &[StoredProgram]) -> Result<String, Diagnostic> {
    if programs.is_empty() {
        return Ok(text.into());
    }
    let mut document: DocumentMut = text
        .parse()
        .map_err(|error: TomlError| Diagnostic::new(error.message()))?;
    let mut references = Table::new();
    references.set_implicit(true);
    for program in programs {
        let mut reference = Table::new();
        reference[STORED] = value(&program.id);
        reference.decor_mut().set_suffix(REFERENCE_COMMENT);
        references.insert(program.name(), Item::Table(reference));
    }
    document.remove("programs");
    document.insert("programs", Item::Table(references));
    Ok(document.to_string())
}

/// Reads a program as the experiment's file at `path` defines it now, if it still does.
pub fn read_again(path: &Path, name: &str) -> Result<Option<Program>, Diagnostic> {
    let bytes = read_limited(path)?;
    let read = || {
        let document = Document::parse(decode(&bytes)?)?;
        let programs = document.root().get("programs");
        let table = programs.and_then(|programs| programs.get(name));
        let folder = path.parent().unwrap_or(path);
        table
            .map(|table| Program::read(&table, folder, &mut Vec::new()))
            .transpose()
    };
    read().map_err(|error| in_file(path, error))
}
