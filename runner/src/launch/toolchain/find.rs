//! Finds a launcher's starter and worker.

use std::path::PathBuf;

use ranksweep_protocol::{Assessment, Candidate, Catalog};

use super::modules::{EnvChanges, ModulesError, environment};
use super::worker::{self, WorkerError};
use crate::experiment::settings::LauncherSettings;
use crate::launch::executables;
use crate::launch::process::ask;
use crate::launch::starters::{self, Starter};

/// Why a launcher can start nothing at all.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error(transparent)]
    Modules(#[from] ModulesError),
    #[error(
        "no MPI was found: there is no `mpirun` on the PATH. Install one (on Debian or Ubuntu: \
         apt install openmpi-bin), load its module, or set `mpirun` in ranksweep.toml"
    )]
    NoMpi,
    #[error("{} was not found, or is not executable", .0.display())]
    NoStarter(PathBuf),
}

/// What a launcher's settings come to on this host.
#[derive(Clone, Debug)]
pub struct Toolchain {
    pub starter: Starter,
    /// What its `modules` and `env` change in the environment.
    pub env: EnvChanges,
    /// Programs need no worker, so its absence is no error yet.
    pub worker: Result<PathBuf, WorkerError>,
    /// What the worker says of itself, if there is one.
    pub catalog: Option<Catalog>,
}

impl Toolchain {
    pub async fn find(settings: &LauncherSettings) -> Result<Self, ToolchainError> {
        let env = environment(settings).await?;
        let mut starter = find_starter(settings, &env).await?;
        let (worker, catalog) = match find_worker(settings, &env, &starter).await {
            Ok((path, catalog)) => (Ok(path), Some(catalog)),
            Err(error) => (Err(error), None),
        };
        if let Some(catalog) = &catalog
            && settings.uses_srun()
        {
            starter.family = catalog.mpi_family;
        }
        Ok(Self {
            starter,
            env,
            worker,
            catalog,
        })
    }

    /// Asks the worker whether it can run each candidate, and what that needs.
    pub async fn assess(&self, candidates: &[Candidate]) -> Result<Vec<Assessment>, WorkerError> {
        worker::assess(&self.worker.clone()?, &self.env, candidates).await
    }
}

async fn find_starter(
    settings: &LauncherSettings,
    env: &EnvChanges,
) -> Result<Starter, ToolchainError> {
    let wanted = starters::wanted_program(settings);
    let Some(program) = executables::locate(wanted, &env.set) else {
        return Err(if wanted.as_os_str() == "mpirun" {
            ToolchainError::NoMpi
        } else {
            ToolchainError::NoStarter(wanted.into())
        });
    };
    let version = ask(env.command(&program).arg("--version"), b"").await;
    Ok(starters::identify(
        program.to_string_lossy().into(),
        &version.unwrap_or_default(),
        rustix::process::geteuid().is_root(),
    ))
}

async fn find_worker(
    settings: &LauncherSettings,
    env: &EnvChanges,
    starter: &Starter,
) -> Result<(PathBuf, Catalog), WorkerError> {
    let path = executables::worker(settings, &env.set)?;
    let catalog = worker::catalog(&path, env).await?;
    worker::check_mpi(&catalog, starter)?;
    Ok((path, catalog))
}
