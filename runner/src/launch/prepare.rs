//! Turns orders into jobs, by the definitions of their experiment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::batch::Order;
use super::built::{NotBuilt, built_program};
use super::job::Job;
use super::job_hosts::{self, JobMisfit};
use super::outcome::Provenance;
use super::pinned::Pin;
use super::starters;
use super::toolchain::{Toolchain, ToolchainError, Toolchains, WorkerError};
use crate::base::host::host_name;
use crate::base::units;
use crate::experiment::plan::Point;
use crate::experiment::settings::{Definitions, LauncherSettings, Wrapper};

/// Why an order cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum PrepareError {
    #[error("there is no launcher `{0}`")]
    NoLauncher(String),
    #[error("the settings no longer have the program `{0}`")]
    NoProgram(String),
    #[error("there is no wrapper `{0}`")]
    NoWrapper(String),
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error(transparent)]
    Worker(#[from] WorkerError),
    #[error(transparent)]
    Job(#[from] JobMisfit),
    #[error(transparent)]
    Build(#[from] NotBuilt),
    #[error("it must run on the host {0}, which its launcher does not have")]
    NoSuchHost(String),
    #[error("it must run on {0}, but its launcher's `args` choose the hosts: remove that option")]
    HostsOverridden(String),
    #[error(
        "it needs {needed} hosts, and its launcher has {}",
        units::count(*.available, "host", "hosts")
    )]
    TooFewHosts { needed: usize, available: usize },
}

/// What all launchers of one data folder share in order to make jobs.
pub struct Preparer {
    pub data_folder: PathBuf,
    pub toolchains: Toolchains,
}

impl Preparer {
    pub fn new(data_folder: &Path) -> Self {
        Self {
            data_folder: data_folder.into(),
            toolchains: Toolchains::default(),
        }
    }

    /// Gathers all that running an order takes. `experiment` is its experiment's uid.
    pub async fn job(
        &self,
        definitions: &Definitions,
        experiment: &str,
        order: &Order,
    ) -> Result<Job, PrepareError> {
        let point = &order.point;
        let launcher = &point.setup.launcher;
        let Some(settings) = definitions.launchers.get(launcher) else {
            return Err(PrepareError::NoLauncher(launcher.clone()));
        };
        let needs_worker = order.needs.is_some();
        let pinned_worker = definitions.workers.get(launcher).filter(|_| needs_worker);
        let is_profiled_program = order.is_profiled && !needs_worker;
        let needs_installed_worker = is_profiled_program || needs_worker && pinned_worker.is_none();
        let frozen_starter = definitions.file_of(launcher, starters::wanted_program(settings));
        let toolchain = self
            .toolchain_with(frozen_starter, launcher, settings, needs_installed_worker)
            .await?;
        let program = match definitions.programs.get(&point.kernel) {
            _ if needs_worker => None,
            Some(program) => Some(program),
            None => return Err(PrepareError::NoProgram(point.kernel.clone())),
        };
        let spool = self.spool(settings);
        let mut build_provenance = Provenance::new();
        let executable = match (program, pinned_worker) {
            (Some(program), _) if program.source.is_some() => {
                let built = built_program(program, point, settings, &spool, experiment)?;
                build_provenance = built.provenance;
                built.executable
            }
            (Some(program), _) => {
                let command = program.executable(point);
                let frozen_file = definitions.file_of(launcher, &command);
                frozen_file.unwrap_or(&command).into()
            }
            (None, Some(worker)) => worker.path.clone(),
            (None, None) => toolchain.worker.clone()?,
        };
        let mut starter = toolchain.starter.clone();
        if let Some(worker) = pinned_worker
            && settings.uses_srun()
        {
            starter.family = worker.mpi_family;
        }
        let profiling_worker = is_profiled_program.then(|| toolchain.worker.clone());
        let spools = self.spools_for_copies(settings);
        Ok(Job {
            order: order.clone(),
            experiment: experiment.into(),
            settings: settings.clone(),
            starter,
            env: toolchain.env.set.clone(),
            unset: toolchain.env.unset.clone(),
            executable,
            pin: pinned_worker.map(|worker| Pin::new(worker, experiment, &spools)),
            program: program.cloned(),
            wrapper: wrapper_for(point, definitions)?,
            hosts: hosts_for(point, settings)?,
            spool,
            build_provenance,
            profiling_worker: profiling_worker.transpose()?,
        })
    }

    /// Gives a launcher's toolchain with the `frozen_starter`, whichever is on today's `PATH`.
    async fn toolchain_with(
        &self,
        frozen_starter: Option<&Path>,
        launcher: &str,
        settings: &LauncherSettings,
        needs_worker: bool,
    ) -> Result<Arc<Toolchain>, ToolchainError> {
        let current = self.toolchains.get(launcher, settings, needs_worker).await;
        let has_starter = |starter: &Path| {
            let toolchain = current.as_ref();
            toolchain.is_ok_and(|toolchain| Path::new(&toolchain.starter.program) == starter)
        };
        let Some(starter) = frozen_starter.filter(|starter| !has_starter(starter)) else {
            return current;
        };
        let with_starter = LauncherSettings {
            mpirun: Some(starter.into()),
            ..settings.clone()
        };
        // Under a name of its own, it is remembered beside the launcher's usual toolchain.
        let name = format!("{launcher} with {}", starter.display());
        self.toolchains
            .get(&name, &with_starter, needs_worker)
            .await
    }

    /// The folder that a launcher's hosts share.
    pub fn spool(&self, settings: &LauncherSettings) -> PathBuf {
        settings.spool.clone().unwrap_or_else(|| self.usual_spool())
    }

    /// Where copies of a launcher's worker may be kept, the best place first.
    pub fn spools_for_copies(&self, settings: &LauncherSettings) -> Vec<PathBuf> {
        let named = settings.spool.iter().cloned();
        named.chain([self.usual_spool()]).collect()
    }

    fn usual_spool(&self) -> PathBuf {
        self.data_folder.join("spool")
    }
}

/// Gives a point's wrapper, with the file that its name stood for at submission.
fn wrapper_for(point: &Point, definitions: &Definitions) -> Result<Option<Wrapper>, PrepareError> {
    let Some(name) = &point.setup.wrapper else {
        return Ok(None);
    };
    let Some(mut wrapper) = definitions.wrappers.get(name).cloned() else {
        return Err(PrepareError::NoWrapper(name.clone()));
    };
    if let Some(file) = definitions.file_of(&point.setup.launcher, &wrapper.path) {
        wrapper.path = file.into();
    }
    Ok(Some(wrapper))
}

/// Chooses the hosts to name to the starter: none for this host, or where a scheduler chooses.
///
/// A point that is pinned to hosts gets those or an error, since its results enter their history.
fn hosts_for(point: &Point, settings: &LauncherSettings) -> Result<Vec<String>, PrepareError> {
    if settings.in_job {
        return Ok(job_hosts::in_current_job(point, settings)?);
    }
    let pinned = &point.placement.pinned;
    if !pinned.is_empty() && starters::arguments_choose_hosts(settings) {
        return Err(PrepareError::HostsOverridden(pinned.join(", ")));
    }
    let mut hosts: Vec<String> = settings.slots().map(|(host, _)| host.into()).collect();
    if settings.is_local() {
        hosts.push(host_name());
    } else if hosts.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(missing) = pinned.iter().find(|host| !hosts.contains(host)) {
        return Err(PrepareError::NoSuchHost(missing.clone()));
    }
    hosts.retain(|host| pinned.is_empty() || pinned.contains(host));
    let needed = point.ranks_by_host.len();
    if hosts.len() < needed {
        let available = hosts.len();
        return Err(PrepareError::TooFewHosts { needed, available });
    }
    hosts.truncate(if settings.is_local() { 0 } else { needed });
    Ok(hosts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(words: &[&str]) -> Vec<String> {
        words.iter().map(|&word| word.into()).collect()
    }

    fn listing(hosts: &[&str]) -> LauncherSettings {
        LauncherSettings {
            hosts: strings(hosts),
            ..LauncherSettings::default()
        }
    }

    fn pinned_to(hosts: &[&str]) -> Point {
        let mut point = Point {
            ranks_by_host: vec![1; hosts.len()],
            ..Point::default()
        };
        point.placement.pinned = strings(hosts);
        point
    }

    #[test]
    fn a_pinned_point_gets_its_hosts_or_is_refused() {
        let on_b = pinned_to(&["b"]);
        assert_eq!(hosts_for(&on_b, &listing(&["a:2", "b:2"])).unwrap(), ["b"]);
        for without_b in [listing(&["a:2"]), listing(&[])] {
            let refusal = hosts_for(&on_b, &without_b);
            assert!(matches!(refusal, Err(PrepareError::NoSuchHost(host)) if host == "b"));
        }
        let on_this_host = pinned_to(&[&host_name()]);
        assert_eq!(hosts_for(&on_this_host, &listing(&[])).unwrap(), [""; 0]);

        let mut overriding = listing(&["a:2", "b:2"]);
        overriding.args = strings(&["--host", "a"]);
        let refusal = hosts_for(&on_b, &overriding);
        assert!(matches!(refusal, Err(PrepareError::HostsOverridden(_))));
    }

    #[test]
    fn a_point_for_two_hosts_never_runs_on_one() {
        let point = Point {
            ranks_by_host: vec![1, 1],
            ..Point::default()
        };
        for one_host in [listing(&["a:2"]), listing(&[])] {
            let refusal = hosts_for(&point, &one_host);
            assert!(matches!(refusal, Err(PrepareError::TooFewHosts { .. })));
        }
    }
}
