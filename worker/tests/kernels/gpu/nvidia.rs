//! NVIDIA's own libraries and headers, installed under `target/` on first use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::succeed;

pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

static PACKAGES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../scripts/install-nvidia-packages"
    );
    succeed(Command::new(script).arg(SCRATCH));
    ["cu13", "nvshmem"].map(|package| Path::new(SCRATCH).join("nvidia").join(package))
});

/// The folder of NVRTC, then that of NVSHMEM.
pub fn libraries() -> [PathBuf; 2] {
    PACKAGES.each_ref().map(|package| package.join("lib"))
}

/// A C++ compiler that finds the headers.
pub fn compiler() -> Command {
    let mut command = Command::new("c++");
    command.args(["-std=c++17", "-Wall", "-Wextra", "-Werror"]);
    for package in PACKAGES.iter() {
        command.arg("-isystem").arg(package.join("include"));
    }
    command
}

/// A value for `LD_LIBRARY_PATH` that looks in `folders` first.
pub fn library_path(folders: impl IntoIterator<Item = PathBuf>) -> String {
    let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let inherited = std::env::split_paths(&inherited).filter(|path| path.is_absolute());
    std::env::join_paths(folders.into_iter().chain(inherited))
        .unwrap()
        .into_string()
        .unwrap()
}
