//! Builds `tests/stand_in`, and makes launches that load it in place of NVIDIA's libraries.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::nvidia::{self, SCRATCH, succeed};
use crate::support::{Launch, launch};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stand_in");

/// What it calls its first device.
pub const NAME: &str = "CPU stand-in 0 (not a GPU)";

#[derive(Clone, Copy, Debug)]
pub enum Library {
    Driver,
    Nvrtc,
    Nvshmem,
}

impl Library {
    pub const ALL: [Self; 3] = [Self::Driver, Self::Nvrtc, Self::Nvshmem];

    /// Every name that the worker tries, in order.
    fn names(self) -> Vec<String> {
        match self {
            Self::Driver => cudarc::get_lib_name_candidates("cuda"),
            Self::Nvrtc => cudarc::get_lib_name_candidates("nvrtc"),
            Self::Nvshmem => vec!["libnvshmem_host.so.3".into()],
        }
    }

    /// A folder in which the loader finds the stand-in for it.
    pub fn played(self) -> PathBuf {
        BUILT.join(format!("played-{self:?}"))
    }

    /// A folder that keeps the loader from finding it, even on a machine that has it.
    pub fn hidden(self) -> PathBuf {
        BUILT.join(format!("hidden-{self:?}"))
    }
}

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(SCRATCH).join("stand-in");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("programs")).unwrap();
    let built = folder.join("stand-in.so");
    let mut compiler = nvidia::compiler();
    compiler
        .current_dir(SOURCES)
        .args(["driver.cpp", "memory.cpp", "nvrtc.cpp", "nvshmem.cpp"]);
    succeed(
        compiler
            .args(["-shared", "-fPIC", "-ldl", "-o"])
            .arg(&built),
    );
    for library in Library::ALL {
        let [played, hidden] =
            ["played", "hidden"].map(|how| folder.join(format!("{how}-{library:?}")));
        [&played, &hidden]
            .into_iter()
            .for_each(|folder| fs::create_dir(folder).unwrap());
        symlink(&built, played.join(&library.names()[0])).unwrap();
        library
            .names()
            .iter()
            .for_each(|name| fs::write(hidden.join(name), "").unwrap());
    }
    folder
});

/// Holds a folder for each program that has been compiled, with the real NVRTC's `ptx` and `log`.
pub fn programs() -> PathBuf {
    BUILT.join("programs")
}

/// A launch of `poisson2d` on the stand-in.
pub fn on_stand_in(ranks: usize, point: &str) -> Launch {
    with_libraries(Library::ALL.map(Library::played), ranks, point)
}

/// The same, with NVIDIA's NVRTC and NVSHMEM wherever `folders` have nothing in their place.
pub fn with_libraries(
    folders: impl IntoIterator<Item = PathBuf>,
    ranks: usize,
    point: &str,
) -> Launch {
    let real = nvidia::libraries();
    launch(ranks, &format!("poisson2d device=cuda {point}"))
        .env(
            "STAND_IN_REAL_NVRTC",
            real[0].join("libnvrtc.so.13").to_str().unwrap(),
        )
        .env("STAND_IN_PROGRAMS", programs().to_str().unwrap())
        .env("STAND_IN_GRID", &format!("{SOURCES}/grid.cpp"))
        .env(
            "LD_LIBRARY_PATH",
            &nvidia::library_path(folders.into_iter().chain(real)),
        )
}
