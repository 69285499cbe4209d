//! Makes a launch's folder, fills it, and removes it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kept;
use super::result_files::{EarlierFiles, ResultFile};
use super::room::{self, Shortage};
use crate::base::files::is_disk_full;
use crate::experiment::plan::Point;
use crate::experiment::settings::{Program, fill};
use crate::launch::outcome::{Scanner, result_file_names};

#[derive(Debug, thiserror::Error)]
#[error("its {what} {} cannot be {action}: {cause}", path.display())]
pub struct WorkplaceError {
    what: &'static str,
    path: PathBuf,
    action: &'static str,
    cause: io::Error,
}

impl WorkplaceError {
    pub fn is_disk_full(&self) -> bool {
        is_disk_full(&self.cause)
    }
}

/// Gives a function that says which step of the preparation an error belongs to.
fn failing(
    what: &'static str,
    path: &Path,
    action: &'static str,
) -> impl FnOnce(io::Error) -> WorkplaceError {
    move |cause| WorkplaceError {
        what,
        path: path.into(),
        action,
        cause,
    }
}

/// A launch's folder in the spool. It is removed when this is dropped, unless it was kept.
pub struct Workplace {
    spool: PathBuf,
    tag: String,
    earlier_files: Arc<EarlierFiles>,
}

impl Workplace {
    /// Stands for the folder of the launch with this tag, which need not exist.
    pub fn of(spool: &Path, tag: &str) -> Self {
        Self {
            spool: spool.into(),
            tag: tag.into(),
            earlier_files: Arc::default(),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.spool.join(format!("work-{}", self.tag))
    }

    /// Where the whole output waits for `verify`. It is outside the folder, where neither the
    /// program nor a wildcard finds it.
    pub fn output_path(&self) -> PathBuf {
        self.spool.join(format!("work-{}.log", self.tag))
    }

    /// Makes the folder, with nothing in it.
    pub fn make_empty(&self) -> Result<(), WorkplaceError> {
        let folder = self.path();
        // An earlier try may have left files that this one would take for its own results.
        self.remove();
        fs::create_dir_all(&folder).map_err(failing("folder", &folder, "made"))
    }

    /// Makes the folder, with the program's inputs and templates in it.
    pub fn fill(&mut self, program: &Program, point: &Point) -> Result<(), WorkplaceError> {
        self.make_empty()?;
        let folder = self.path();
        let target_of = |source: &Path| folder.join(source.file_name().unwrap_or_default());

        for (name, text) in &program.files {
            fs::write(folder.join(name), fill(text, point)).map_err(failing(
                "file",
                name.as_ref(),
                "written",
            ))?;
        }
        for input in &program.inputs {
            let input = PathBuf::from(fill(&input.to_string_lossy(), point));
            let target = target_of(&input);
            copy(&input, &target)
                .and_then(|()| program.frozen.check_copy(&input, &target))
                .map_err(failing("input", &input, "copied"))?;
        }
        for template in &program.templates {
            let text = program.frozen.template(template);
            text.and_then(|text| fs::write(target_of(template), fill(&text, point)))
                .map_err(failing("template", template, "filled in"))?;
        }

        let names = result_file_names(program).into_iter();
        let earlier_files = EarlierFiles::mark(&folder, names.map(|name| fill(name, point)));
        self.earlier_files =
            Arc::new(earlier_files.map_err(failing("folder", &folder, "prepared"))?);
        Ok(())
    }

    /// The result file that the program's settings call `name`, ready to be read.
    pub fn result_file(&self, name: &str, program: &Program, point: &Point) -> ResultFile {
        ResultFile {
            folder: self.path(),
            name: fill(name, point),
            earlier_files: self.earlier_files.clone(),
            scanner: Scanner::new(program, Some(name)),
        }
    }

    pub fn is_on_full_disk(&self) -> bool {
        room::is_full(&self.spool)
    }

    /// Removes the folder of a launch that found the disk full, and says what it lacks.
    /// `other_bytes` is what the launch wrote on that disk outside the folder.
    pub fn give_up(self, other_bytes: u64) -> Shortage {
        Shortage {
            folder: self.spool.clone(),
            written_bytes: room::bytes_in(&self.path()) + other_bytes,
        }
    }

    /// Keeps the folder of a failed launch for people to look at, if it fits within the bounds on
    /// such folders, and gives its new path. `experiment` is its experiment's uid.
    pub fn keep(self, experiment: &str) -> Option<PathBuf> {
        kept::keep(&self.path(), &self.spool, experiment, &self.tag)
    }

    pub fn remove(&self) {
        _ = fs::remove_dir_all(self.path());
        _ = fs::remove_file(self.output_path());
    }
}

impl Drop for Workplace {
    fn drop(&mut self) {
        self.remove();
    }
}

fn copy(source: &Path, target: &Path) -> io::Result<()> {
    let kind = source.metadata()?;
    if kind.is_file() {
        return fs::copy(source, target).map(drop);
    }
    // Opening a named pipe would wait for a writer.
    if !kind.is_dir() {
        let source = source.display();
        return Err(io::Error::other(format!("{source} is no regular file")));
    }
    fs::create_dir_all(target)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        copy(&entry.path(), &target.join(entry.file_name()))?;
    }
    Ok(())
}
