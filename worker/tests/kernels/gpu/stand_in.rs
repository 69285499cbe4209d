//! Builds `tests/stand_in`, and makes launches that load it in place of NVIDIA's libraries.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::nvidia::{self, SCRATCH};
use crate::support::{Launch, launch, succeed};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stand_in");

/// What the stand-in calls its first device.
pub const NAME: &str = "CPU stand-in 0 (not a GPU)";

#[derive(Clone, Copy, Debug)]
pub enum Library {
    Driver,
    Nvrtc,
    Nvshmem,
}

impl Library {
    pub const ALL: [Self; 3] = [Self::Driver, Self::Nvrtc, Self::Nvshmem];

    /// Every file name that the worker tries. The first is the one that NVIDIA installs.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Driver => &["libcuda.so.1"],
            Self::Nvrtc => &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"],
            Self::Nvshmem => &["libnvshmem_host.so.3"],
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
        let played = folder.join(format!("played-{library:?}"));
        fs::create_dir(&played).unwrap();
        symlink(&built, played.join(library.names()[0])).unwrap();

        let hidden = folder.join(format!("hidden-{library:?}"));
        fs::create_dir(&hidden).unwrap();
        for name in library.names() {
            fs::write(hidden.join(name), "").unwrap();
        }
    }
    folder
});

/// Builds a toolkit's `stubs` folder. As there, each file has no version in its name, and tells the
/// loader that it is the real library.
pub fn toolkit_stubs() -> PathBuf {
    let folder = BUILT.join("stubs");
    fs::create_dir(&folder).unwrap();
    for (file, library) in [
        ("libcuda.so", Library::Driver),
        ("libnvrtc.so", Library::Nvrtc),
    ] {
        succeed(
            nvidia::compiler()
                .current_dir(SOURCES)
                .arg(format!("-Wl,-soname,{}", library.names()[0]))
                .args(["stub.cpp", "-shared", "-fPIC", "-o"])
                .arg(folder.join(file)),
        );
    }
    folder
}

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
