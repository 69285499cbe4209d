//! Where the settings' executables are looked for.

use std::path::{Path, PathBuf};

/// Takes a relative path from `folder`, but leaves a bare name to be found on the `PATH`.
pub(super) fn command_path(folder: &Path, written: &str) -> PathBuf {
    let path = Path::new(written);
    if path.components().count() > 1 {
        folder.join(path)
    } else {
        path.into()
    }
}
