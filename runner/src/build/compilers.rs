//! The part of a host that decides what a build's commands produce.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::libraries::{self, InstalledFile};

/// The compilers that builds find by name, in the order in which they are described.
const COMPILERS: &str = "mpicc mpicxx mpic++ mpifort mpif90 cc c++ gcc g++ gfortran clang clang++ \
    flang ftn CC icx icpx ifx nvc nvfortran nvcc hipcc rustc mpiicc mpiicx mpicc.mpich mpicc.openmpi";

/// The variables that name a compiler.
const COMPILER_VARIABLES: &str = "CC CXX FC F77 F90 MPICC MPICXX MPIFC \
    OMPI_CC OMPI_CXX OMPI_FC MPICH_CC MPICH_CXX MPICH_FC I_MPI_CC I_MPI_CXX I_MPI_F90";

/// The other variables that make, CMake, cargo and compilers read by themselves.
const FLAG_VARIABLES: &str = "CFLAGS CXXFLAGS FFLAGS FCFLAGS CPPFLAGS LDFLAGS LDLIBS LIBS CUDAFLAGS \
    RUSTFLAGS CPATH LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH CMAKE_BUILD_TYPE LOADEDMODULES";

/// It changes when a compiler is upgraded, or a library that is known before the build.
#[derive(Serialize)]
pub struct Compilers {
    /// The variables that choose compilers and their flags.
    pub variables: BTreeMap<String, String>,
    /// The compilers that the commands or those variables name.
    named: Vec<Tool>,
    usual: Vec<Tool>,
    /// The other programs that the commands start, such as `make`.
    builders: Vec<Tool>,
    /// The command lines that MPI's wrappers stand for, and the compilers that those start.
    wrapped_lines: Vec<String>,
    wrapped: Vec<Tool>,
    /// The libraries that the commands, the variables and those lines name.
    libraries: Vec<InstalledFile>,
}

#[derive(Serialize)]
struct Tool {
    #[serde(skip)]
    path: PathBuf,
    file: InstalledFile,
}

impl Compilers {
    /// Looks at what `commands` would find in an environment.
    pub fn find(commands: &[Vec<String>], environment: &BTreeMap<String, String>) -> Self {
        let value_of = |name: &str| Some((name.to_owned(), environment.get(name)?.clone()));
        let tools = |names: Vec<&str>| {
            let names = names.into_iter().unique();
            let search_path = environment.get("PATH");
            names
                .filter_map(|name| Tool::find(name, search_path))
                .collect()
        };

        let usual = COMPILERS.split(' ').collect_vec();
        // Debian tells one MPI's wrappers from another's by an ending, as in `mpicxx.mpich`.
        let is_compiler =
            |word: &&str| word.split('.').next().is_some_and(|it| usual.contains(&it));
        let mut named = Vec::new();
        for word in commands.iter().flatten() {
            match word.split_once('=') {
                Some((name, value)) if names_compiler(name) => named.push(value),
                _ => named.extend(word.split(' ').filter(is_compiler)),
            }
        }
        let by_variable = COMPILER_VARIABLES
            .split(' ')
            .filter_map(|name| environment.get(name));
        named.extend(by_variable.map(String::as_str));
        let builders = commands.iter().filter_map(|words| words.first());
        let variables = COMPILER_VARIABLES
            .split(' ')
            .chain(FLAG_VARIABLES.split(' '));
        Self {
            variables: variables.filter_map(value_of).collect(),
            named: tools(named.iter().flat_map(|value| value.split(' ')).collect()),
            usual: tools(usual),
            builders: tools(builders.map(String::as_str).collect()),
            wrapped_lines: Vec::new(),
            wrapped: Vec::new(),
            libraries: Vec::new(),
        }
    }

    /// MPI's wrappers that are named, and each MPI's usual one for C. Given `-show`, they print the
    /// command line that they stand for.
    pub fn wrappers(&self) -> Vec<&Path> {
        let named = self.named.iter().filter(|tool| tool.starts_with("mpi"));
        let is_for_c = |tool: &&Tool| tool.starts_with("mpicc") || tool.starts_with("mpiic");
        let wrappers = named.chain(self.usual.iter().filter(is_for_c));
        wrappers.map(|tool| tool.path.as_path()).unique().collect()
    }

    /// Takes in what the [`Self::wrappers`] printed, and finds the libraries that are named.
    pub fn add_libraries(
        &mut self,
        wrapped_lines: Vec<String>,
        commands: &[Vec<String>],
        environment: &BTreeMap<String, String>,
    ) {
        let starts = wrapped_lines
            .iter()
            .filter_map(|line| line.split(' ').next());
        self.wrapped = starts
            .filter_map(|name| Tool::find(name, environment.get("PATH")))
            .collect();
        let texts = wrapped_lines
            .iter()
            .chain(commands.iter().flatten())
            .chain(self.variables.values());
        // An assignment may hold them, as `LIBS='-L/opt/lib -lfftw3'` does.
        let words = texts.flat_map(|text| text.split([' ', '\n', '=', '\'', '"']));
        let search_path = environment.get("LIBRARY_PATH").map_or("", String::as_str);
        self.libraries = libraries::named_by(&words.collect_vec(), search_path);
        self.wrapped_lines = wrapped_lines;
    }

    /// The compilers that the build most likely uses: those that are named, or else the first of
    /// the usual ones.
    pub fn likely(&self) -> Vec<&Path> {
        let fallback = self.usual.first().filter(|_| self.named.is_empty());
        self.named
            .iter()
            .chain(fallback)
            .map(|tool| tool.path.as_path())
            .collect()
    }
}

/// Whether the name in an assignment is that of a compiler, as in `CC=` or `-DCMAKE_C_COMPILER=`.
fn names_compiler(name: &str) -> bool {
    name.ends_with("_COMPILER") || COMPILER_VARIABLES.split(' ').any(|known| known == name)
}

impl Tool {
    fn find(name: &str, search_path: Option<&String>) -> Option<Self> {
        // A relative path leads into the checkout, which the commit already stands for.
        if name.contains('/') && !name.starts_with('/') {
            return None;
        }
        let path = which::which_in(name, search_path, "/").ok()?;
        let file = InstalledFile::at(&path)?;
        Some(Self { path, file })
    }

    fn starts_with(&self, start: &str) -> bool {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().starts_with(start)
    }
}
