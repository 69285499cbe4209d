//! Reads the settings that Open MPI takes from the site's file and the user's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Gives the settings in the files that the `mpirun` at this path reads by default.
pub fn settings_in_files(mpirun: &Path, home: Option<&Path>) -> BTreeMap<String, String> {
    let users_file = home.map(|home| home.join(".openmpi/mca-params.conf"));
    let mut settings = BTreeMap::new();
    // The user's file wins over the site's, and a later line over an earlier one.
    for file in sites_file(mpirun).into_iter().chain(users_file) {
        let bytes = std::fs::read(file).unwrap_or_default();
        for line in String::from_utf8_lossy(&bytes).lines() {
            if let Some((key, value)) = line.split_once('=')
                && !key.contains('#')
            {
                settings.insert(key.trim().into(), value.trim().into());
            }
        }
    }
    settings
}

fn sites_file(mpirun: &Path) -> Option<PathBuf> {
    let installed = mpirun.canonicalize().ok()?;
    let prefix = installed.parent()?.parent()?;
    // Debian keeps it apart from the binaries.
    let folder = if prefix == Path::new("/usr") {
        "/etc/openmpi".into()
    } else {
        prefix.join("etc")
    };
    Some(folder.join("openmpi-mca-params.conf"))
}
