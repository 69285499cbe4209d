//! Lets a test that runs as root have an unprivileged user run ranksweep.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{App, Ran};

/// The id of the user `nobody`, and of its group.
const NOBODY: u32 = 65534;

/// Where that user finds the binaries, since the folder that they were built in may be private.
const COPIES: &str = "built";

impl App {
    /// A folder that belongs to `nobody`, who also runs every process in it. It needs root.
    pub fn of_ordinary_user() -> Self {
        let app = Self::new();
        let binaries = [app.built("ranksweep"), app.built("ranksweep-worker")];
        let script = format!(
            "mkdir {COPIES} && cp -- \"$@\" {COPIES} && chown -R {NOBODY}:{NOBODY} . && chmod 755 ."
        );
        let mut shell = app.process("sh");
        shell.args(["-c", &script, "sh"]).args(binaries);
        Ran::from(shell.output().unwrap()).exits(0);
        app
    }

    /// The path of one of the binaries under test.
    pub fn built(&self, name: &str) -> PathBuf {
        if self.is_of_ordinary_user() {
            return self.path(COPIES).join(name);
        }
        Path::new(env!("CARGO_BIN_EXE_ranksweep")).with_file_name(name)
    }

    pub(super) fn run_as_owner(&self, command: &mut Command) {
        if self.is_of_ordinary_user() {
            command.uid(NOBODY).gid(NOBODY).env("HOME", self.path(""));
        }
    }

    pub(super) fn give_to_owner(&self, path: &Path) {
        if self.is_of_ordinary_user() {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }

    fn is_of_ordinary_user(&self) -> bool {
        self.path("").metadata().unwrap().uid() == NOBODY && self.path(COPIES).exists()
    }
}
