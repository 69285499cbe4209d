//! `[programs.NAME.source]`: the repository that a program comes from, and how it is built.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use ranksweep_protocol::ParamInfo;
use serde::{Deserialize, Serialize};

use super::placeholders::{PlaceholderValues, fill, placeholders_in, read_word};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::experiment::document::Field;

const DEFAULT_TIMEOUT: f64 = 3600.0;

type Result<T> = std::result::Result<T, Diagnostic>;

/// `docs/builds.md` explains each key. It is stored, so fields may only be added, with defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub git: GitPlace,
    /// Each is a program and its arguments, with their placeholders.
    pub commands: Vec<Vec<String>>,
    /// Names or patterns of the branches that a token may choose from. Without any, it has the
    /// default branch.
    pub branches: Vec<String>,
    /// Seconds for the checkout and all commands together.
    pub timeout: f64,
}

/// Where a repository is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GitPlace {
    Folder(PathBuf),
    /// As it was written, so it may hold credentials.
    Url(String),
}

impl GitPlace {
    /// Tells the two apart as git does: a URL has a colon before its first slash.
    pub fn parse(written: &str, folder: &Path) -> Self {
        let start = written.split('/').next().unwrap_or_default();
        if start.contains(':') {
            Self::Url(written.into())
        } else {
            Self::Folder(folder.join(written))
        }
    }
}

impl Source {
    pub(super) fn read(table: &Field, folder: &Path, params: &[ParamInfo]) -> Result<Self> {
        table.allow(&["git", "commands", "branches", "timeout"])?;
        let Some(git) = table.read("git", |field| read_place(field, folder))? else {
            return Err(table.must("needs `git`: the folder or the URL of a repository"));
        };
        let commands = table.items_of("commands").into_iter();
        let commands = commands.map(|command| read_command(&command, params));
        let timeout = table.read("timeout", |field| field.seconds(0.001, limits::TIMEOUT))?;
        Ok(Self {
            git,
            commands: commands.collect::<Result<_>>()?,
            branches: table.read("branches", read_branches)?.unwrap_or_default(),
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
        })
    }

    /// The names of the placeholders in its commands.
    pub fn placeholders(&self) -> BTreeSet<&str> {
        let words = self.commands.iter().flatten();
        words.flat_map(|word| placeholders_in(word)).collect()
    }

    /// Its commands with a point's values in them.
    pub fn commands_for(&self, point: &impl PlaceholderValues) -> Vec<Vec<String>> {
        let filled = |words: &Vec<String>| words.iter().map(|word| fill(word, point)).collect();
        self.commands.iter().map(filled).collect()
    }
}

/// Reads the `path` of a program that has a source. It must not lead out of the checkout.
pub(super) fn read_path_in_checkout(field: &Field) -> Result<PathBuf> {
    let path = PathBuf::from(field.text()?);
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if path.file_name().is_none() || !path.components().all(stays_inside) {
        let error = field.must("must lie within the checkout, since the program has a `source`");
        return Err(error.help("start at the top of the repository, as in \"build/solver\""));
    }
    Ok(path)
}

fn read_place(field: &Field, folder: &Path) -> Result<GitPlace> {
    let written = field.quoted_text()?;
    let written = written.trim();
    if written.is_empty() || written.starts_with('-') || written.contains(char::is_control) {
        return Err(field.must("must be a folder or a URL"));
    }
    Ok(GitPlace::parse(written, folder))
}

fn read_command(field: &Field, params: &[ParamInfo]) -> Result<Vec<String>> {
    if !field.value.is_array() {
        let error = field.must("must be a list of commands, each a list of words");
        return Err(error.help("write commands = [[\"make\", \"-j4\"]]"));
    }
    let words = field.items()?;
    words.iter().map(|word| read_word(word, params)).collect()
}

fn read_branches(field: &Field) -> Result<Vec<String>> {
    let read_branch = |item: &Field| {
        let name = item.name()?;
        match glob::Pattern::new(&name) {
            Ok(_) => Ok(name),
            Err(error) => Err(item.must(format!("has a faulty pattern: {}", error.msg))),
        }
    };
    field.items()?.iter().map(read_branch).collect()
}
