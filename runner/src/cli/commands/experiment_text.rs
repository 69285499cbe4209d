//! The experiment that a command line names, on its way to the service.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::de::DeserializeOwned;

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::decode;
use crate::cli::arguments::ExperimentFile;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::{Failure, Result};
use crate::cli::{input, terminal};
use crate::experiment::document::parse;
use crate::experiment::settings::SourceFile;
use crate::experiment::spec::{has_parameter, inline_files, is_shared_key, overridden};
use crate::queue::KernelList;

/// An experiment's text, with the command line's overrides in it.
pub struct ExperimentText<'a> {
    path: &'a Path,
    arguments: &'a ExperimentFile,
    /// As the file has it.
    original: String,
    text: String,
}

impl<'a> ExperimentText<'a> {
    pub fn read(arguments: &'a ExperimentFile) -> Result<Self> {
        let path = arguments.file.as_path();
        let bytes = input::read(path, limits::SOURCE_BYTES)?;
        let original = decode(&bytes).map_err(|error| Failure::from(error).in_file(path, ""))?;
        note_repeated_keys("--set", &arguments.set);
        note_repeated_keys("--label", &arguments.label);
        let text = parse(original)
            .and_then(|_| overridden(original, &arguments.set, &arguments.label))
            .map_err(|error| Failure::from(error).in_file(path, original))?;
        Ok(Self {
            path,
            arguments,
            original: original.into(),
            text,
        })
    }

    /// Sends the experiment as the body of a request, and points a refusal at its file.
    pub fn send<T: DeserializeOwned>(&self, api: &Connection, request: Request) -> Result<T> {
        let text = self.with_own_parameters_set(api)?;
        let text = self.with_files_inlined(api, text)?;
        api.json(request.experiment(&text, &self.source_file()))
            .map_err(|failure| failure.in_file(self.path, &text))
    }

    /// Says where the paths of its programs start: at its file or, for a stream, at the working folder.
    fn source_file(&self) -> SourceFile {
        // JSON holds only UTF-8. A path that this spoils is refused where a program needs it.
        let absolute = |path: &Path| {
            let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
            PathBuf::from(path.to_string_lossy().as_ref())
        };
        let is_descriptor = ["-", "/dev/stdin", "/dev/fd", "/proc"]
            .iter()
            .any(|name| self.path.starts_with(name));
        let path = (self.path.is_file() && !is_descriptor).then(|| absolute(self.path));
        let folder = path.as_deref().and_then(Path::parent);
        SourceFile {
            folder: folder.map_or_else(|| absolute(".".as_ref()), Path::to_owned),
            path,
        }
    }

    /// Has `--set revision` or `profile` go to a program's own parameter of that name, where there is
    /// one. Only the service knows the programs of the settings.
    fn with_own_parameters_set(&self, api: &Connection) -> Result<String> {
        let mut sets = self.arguments.set.clone();
        if !sets.iter().any(|(name, _)| is_shared_key(name)) {
            return Ok(self.text.clone());
        }
        let catalog: KernelList = api.json(Request::get("kernels"))?;
        for (name, _) in sets.iter_mut().filter(|(name, _)| is_shared_key(name)) {
            if has_parameter(&self.text, name, &catalog.kernels)? {
                name.insert_str(0, "sweep.");
            }
        }
        overridden(&self.original, &sets, &self.arguments.label)
            .map_err(|error| Failure::from(error).in_file(self.path, &self.original))
    }

    /// Replaces each value like `"@input.txt"` by that file's text, as the service reads no files.
    fn with_files_inlined(&self, api: &Connection, text: String) -> Result<String> {
        if !text.contains("\"@") && !text.contains("'@") {
            return Ok(text);
        }
        let catalog: KernelList = api.json(Request::get("kernels"))?;
        let read = |name: &str| self.read_beside(name).map_err(|error| error.to_string());
        let text = inline_files(&text, &catalog.kernels, read)
            .map_err(|error| Failure::from(error).in_file(self.path, &text))?;
        // The files may have taken it past the limit on its size.
        parse(&text)?;
        Ok(text)
    }

    fn read_beside(&self, name: &str) -> Result<String, Diagnostic> {
        let path = self.path.parent().unwrap_or(self.path).join(name);
        let bytes = input::read(&path, limits::SOURCE_BYTES).map_err(Failure::into_diagnostic)?;
        decode(&bytes).map(String::from)
    }
}

/// Warns of a key that is given twice. Scripts override their defaults so, but it is no sweep.
fn note_repeated_keys(flag: &str, assignments: &[(String, String)]) {
    for key in assignments.iter().map(|(key, _)| key).duplicates() {
        terminal::note(format!(
            "{flag} gives `{key}` more than once, and the last value counts"
        ));
    }
}
