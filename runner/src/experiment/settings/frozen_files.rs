//! What a program's templates and inputs held when an experiment was submitted.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::fingerprint::fingerprint;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FrozenFiles {
    /// The text of each template, by its path.
    pub templates: BTreeMap<PathBuf, String>,
    /// The fingerprint of each input that could be read, by its path. Inputs are too large to keep.
    pub inputs: BTreeMap<PathBuf, String>,
}

impl FrozenFiles {
    /// Gives a template's text. Only a job that an older release submitted reads it from its file.
    pub fn template(&self, path: &Path) -> io::Result<String> {
        match self.templates.get(path) {
            Some(text) => Ok(text.clone()),
            None => std::fs::read_to_string(path),
        }
    }

    /// Fails if the `copy` that was made of an `input` is not what that held at submission.
    pub fn check_copy(&self, input: &Path, copy: &Path) -> io::Result<()> {
        match self.inputs.get(input) {
            Some(submitted) if *submitted != fingerprint(copy)? => Err(io::Error::other(
                "it has changed since the experiment was submitted",
            )),
            _ => Ok(()),
        }
    }

    /// About how much it takes to store them.
    pub fn bytes(&self) -> usize {
        let entries = self.templates.iter().chain(&self.inputs);
        entries
            .map(|(path, text)| path.as_os_str().len() + text.len())
            .sum()
    }
}
