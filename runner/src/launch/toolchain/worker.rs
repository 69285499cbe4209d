//! Asks the worker about itself and about points, without starting MPI.

use std::path::{Path, PathBuf};

use ranksweep_protocol::{Assessment, Candidate, Catalog, MpiFamily, VERSION};

use super::modules::EnvChanges;
use crate::launch::executables::WorkerMissing;
use crate::launch::process::{AskError, ask};
use crate::launch::starters::Starter;

const RUNNER_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Why a launcher cannot run the worker's kernels.
#[derive(Clone, Debug, thiserror::Error)]
pub enum WorkerError {
    #[error(transparent)]
    Missing(#[from] WorkerMissing),
    #[error(transparent)]
    NoAnswer(#[from] AskError),
    #[error("{} is not a ranksweep worker: its catalog cannot be read ({cause})", path.display())]
    NotAWorker { path: PathBuf, cause: String },
    #[error(
        "the worker {} is version {version} with protocol {protocol}, and this ranksweep is \
         {RUNNER_VERSION} with protocol {VERSION}: install both from one release",
        path.display()
    )]
    OtherProtocol {
        path: PathBuf,
        version: String,
        protocol: String,
    },
    #[error(
        "the worker was built for {library}, but {starter} belongs to another MPI ({version}): \
         set `mpirun` in ranksweep.toml, or build the worker with MPICC set to that MPI's mpicc"
    )]
    OtherMpi {
        library: String,
        starter: String,
        version: String,
    },
    #[error("the worker's answer cannot be read: {0}")]
    UnreadableAssessment(String),
    #[error("the worker did not assess every point")]
    IncompleteAssessment,
}

/// Reads the worker's description of itself, which must be in this release's protocol.
pub async fn catalog(worker: &Path, env: &EnvChanges) -> Result<Catalog, WorkerError> {
    let output = ask(env.command(worker).arg("catalog"), b"").await?;
    let not_a_worker = |error: serde_json::Error| WorkerError::NotAWorker {
        path: worker.into(),
        cause: error.to_string(),
    };
    let json: serde_json::Value = serde_json::from_str(&output).map_err(not_a_worker)?;
    if json["protocol"] != VERSION {
        return Err(WorkerError::OtherProtocol {
            path: worker.into(),
            version: json["version"].to_string(),
            protocol: json["protocol"].to_string(),
        });
    }
    serde_json::from_value(json).map_err(not_a_worker)
}

/// Refuses a worker of another MPI than the starter's, which would run as many worlds of one rank.
/// A starter or a library that is not recognised passes.
pub fn check_mpi(catalog: &Catalog, starter: &Starter) -> Result<(), WorkerError> {
    let fits = match (catalog.mpi_family, starter.family) {
        (MpiFamily::Other, _) | (_, MpiFamily::Other) => true,
        // Open MPI 4 and 5 start ranks in different ways too.
        (MpiFamily::OpenMpi, MpiFamily::OpenMpi) => catalog
            .mpi_library
            .strip_prefix("Open MPI v")
            .is_none_or(|version| version.starts_with(&format!("{}.", starter.major))),
        (worker_family, starter_family) => worker_family == starter_family,
    };
    if fits {
        return Ok(());
    }
    Err(WorkerError::OtherMpi {
        library: catalog.mpi_library.clone(),
        starter: starter.program.clone(),
        version: starter.version.clone(),
    })
}

/// Gives the worker's assessment of each candidate, in order.
pub async fn assess(
    worker: &Path,
    env: &EnvChanges,
    candidates: &[Candidate],
) -> Result<Vec<Assessment>, WorkerError> {
    let input = serde_json::to_vec(candidates).expect("candidates have only string keys");
    let output = ask(env.command(worker).arg("assess"), &input).await?;
    let assessments: Vec<Assessment> = serde_json::from_str(&output)
        .map_err(|error| WorkerError::UnreadableAssessment(error.to_string()))?;
    if assessments.len() != candidates.len() {
        return Err(WorkerError::IncompleteAssessment);
    }
    Ok(assessments)
}
