//! Fingerprints of what a launch depends on beside its executable: shared libraries and inputs.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tokio::process::Command;
use walkdir::WalkDir;

use super::binary::Binary;
use super::hashes::Hashes;
use super::job::Job;
use super::outcome::{INPUTS_HASH, LIBRARIES_HASH, OF_A_SCRIPT, Provenance, or_nothing};
use super::process::{AskError, Environment, ask};
use crate::base::text::digest;
use crate::experiment::plan::Point;
use crate::experiment::settings::{Program, fill};

const DIGITS: usize = 16;

/// Reading a larger file would hold up the launch, so its size and date stand for its content.
const LARGEST_HASHED_BYTES: u64 = 64 << 20;

/// The most lists of libraries that are remembered.
const MOST_REMEMBERED: usize = 256;

/// Remembers the libraries of each executable, for one experiment and environment at a time.
#[derive(Default)]
pub struct Dependencies(Mutex<HashMap<String, Option<Vec<PathBuf>>>>);

impl Dependencies {
    /// Gives the entries for a launch's provenance. What cannot be found out is left out.
    ///
    /// `environment` is the job's.
    pub async fn of(
        &self,
        job: &Job,
        environment: &Environment,
        binary: &Binary,
        hashes: &Hashes,
    ) -> Provenance {
        let libraries = match is_script(&binary.file) {
            Ok(true) => Some(OF_A_SCRIPT.into()),
            Ok(false) => (self.libraries(job, environment, binary).await)
                .and_then(|paths| of_libraries(&paths, hashes).ok()),
            Err(_) => None,
        };
        let program = job.program.as_ref();
        let inputs = program.and_then(|program| of_inputs(program, &job.order.point, hashes).ok());
        [(LIBRARIES_HASH, libraries), (INPUTS_HASH, inputs)]
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)))
            .collect()
    }

    async fn libraries(
        &self,
        job: &Job,
        environment: &Environment,
        binary: &Binary,
    ) -> Option<Vec<PathBuf>> {
        let invocation = job.invocation();
        let variables = environment.iter().chain(&invocation.env);
        let environment: BTreeMap<_, _> = variables
            .filter(|(name, _)| name.starts_with("LD_"))
            .collect();
        let question = (&job.experiment, &binary.file, &binary.sha256, &environment);
        let key = digest(&question, DIGITS);
        let remembered = || self.0.lock().expect("nothing panics under this lock");
        if let Some(paths) = remembered().get(&key) {
            return paths.clone();
        }

        let mut ldd = Command::new("ldd");
        job.set_environment(&mut ldd);
        let paths = shared_libraries(ldd.envs(environment).arg(&binary.file)).await;
        let mut remembered = remembered();
        if remembered.len() >= MOST_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(key, paths.clone());
        paths
    }
}

/// Gives the libraries that a command of `ldd` finds, or `None` if it gives no answer.
pub async fn shared_libraries(ldd: &mut Command) -> Option<Vec<PathBuf>> {
    match ask(ldd, b"").await {
        Ok(listing) => Some(listing.lines().filter_map(path_in_listing).collect()),
        // That is its answer for an executable that is linked statically.
        Err(AskError::Failed { .. }) => Some(Vec::new()),
        Err(_) => None,
    }
}

fn is_script(executable: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(executable)?.take(4).read_to_end(&mut start)?;
    Ok(start != b"\x7fELF")
}

/// Reads a line of `ldd`, such as `libm.so.6 => /lib/libm.so.6 (0x7f12)`.
fn path_in_listing(line: &str) -> Option<PathBuf> {
    let (library, _address) = line.trim().rsplit_once(" (")?;
    let path = library.rsplit(" => ").next()?;
    path.starts_with('/').then(|| path.into())
}

/// Paths have no part in it, since each build has its libraries in a folder of its own.
fn of_libraries(paths: &[PathBuf], hashes: &Hashes) -> io::Result<String> {
    let contents = paths.iter().map(|path| content_of(path, hashes));
    Ok(fingerprint(&contents.collect::<io::Result<Vec<_>>>()?))
}

/// Covers all that is put in a launch's folder.
fn of_inputs(program: &Program, point: &Point, hashes: &Hashes) -> io::Result<String> {
    let mut contents = Vec::new();
    for (name, text) in &program.files {
        contents.push(format!("{name} {text}"));
    }
    for template in &program.templates {
        contents.push(program.frozen.template(template)?);
    }
    for input in &program.inputs {
        let input = PathBuf::from(fill(&input.to_string_lossy(), point));
        for entry in WalkDir::new(&input).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                let name = entry.file_name().display();
                contents.push(format!("{name} {}", content_of(entry.path(), hashes)?));
            }
        }
    }
    Ok(fingerprint(&contents))
}

fn content_of(path: &Path, hashes: &Hashes) -> io::Result<String> {
    let file = path.metadata()?;
    if file.size() > LARGEST_HASHED_BYTES {
        return Ok(format!("{} {}", file.size(), file.mtime()));
    }
    hashes.of(path)
}

fn fingerprint(contents: &[String]) -> String {
    if contents.is_empty() {
        return or_nothing(String::new());
    }
    digest(&contents, DIGITS)
}
