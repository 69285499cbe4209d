//! Turns launchers' settings into things that can launch.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ranksweep_protocol::MpiFamily;

use super::allocation::{AllocatingLauncher, Outlooks};
use super::attempt::Memo;
use super::building::BuildingLauncher;
use super::built::keep_build;
use super::direct::DirectLauncher;
use super::executables;
use super::hosts::LOCAL_CORES;
use super::in_job::InJobLauncher;
use super::launcher::Launcher;
use super::pinned::{self, Copier, Pin};
use super::prepare::Preparer;
use super::process::on_thread;
use super::schedulers::{self, Access, Partition, SchedulerError, whole_minutes};
use super::starters;
use super::toolchain::{Toolchain, ToolchainError, WorkerError};
use super::workplace::discard_kept;
use crate::base::host::host_name;
use crate::build::BuildCache;
use crate::experiment::plan::{Site, SiteHost};
use crate::experiment::settings::{Definitions, LauncherSettings, PinnedWorker};
use crate::experiment::site::NoWorker;

/// Why a launcher cannot be described for planning.
#[derive(Debug, thiserror::Error)]
pub enum SiteError {
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error(transparent)]
    Scheduler(#[from] SchedulerError),
}

/// Why a launcher's worker cannot be pinned.
#[derive(Debug, thiserror::Error)]
pub enum PinError {
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error(transparent)]
    Worker(#[from] WorkerError),
    #[error("its worker cannot be read: {0}")]
    Unreadable(#[from] io::Error),
}

/// All launchers of one data folder.
#[derive(Clone)]
pub struct Launchers {
    preparer: Arc<Preparer>,
    memo: Arc<Memo>,
    copier: Arc<Copier>,
    outlooks: Arc<Outlooks>,
}

impl Launchers {
    pub fn new(data_folder: &Path) -> Self {
        // The path must be known before an upgrade can replace the file.
        _ = executables::runner();
        Self {
            preparer: Arc::new(Preparer::new(data_folder)),
            memo: Arc::default(),
            copier: Arc::default(),
            outlooks: Arc::default(),
        }
    }

    /// Gives the launcher that `settings` describe. It runs orders by `definitions`.
    pub fn get(
        &self,
        definitions: &Arc<Definitions>,
        settings: &LauncherSettings,
    ) -> Box<dyn Launcher> {
        let launcher = self.without_builds(definitions, settings);
        let mut programs = definitions.programs.values();
        if programs.all(|program| program.source.is_none()) {
            return launcher;
        }
        Box::new(BuildingLauncher {
            launcher,
            preparer: self.preparer.clone(),
            definitions: definitions.clone(),
        })
    }

    fn without_builds(
        &self,
        definitions: &Arc<Definitions>,
        settings: &LauncherSettings,
    ) -> Box<dyn Launcher> {
        let direct = || DirectLauncher {
            preparer: self.preparer.clone(),
            memo: self.memo.clone(),
            definitions: definitions.clone(),
            settings: settings.clone(),
        };
        match schedulers::of(settings) {
            Some(scheduler) => Box::new(AllocatingLauncher {
                scheduler,
                outlook: self
                    .outlooks
                    .of(&settings.machine, scheduler.job_options(settings)),
                preparer: self.preparer.clone(),
                definitions: definitions.clone(),
                settings: settings.clone(),
            }),
            None if settings.in_job => Box::new(InJobLauncher(direct())),
            None => Box::new(direct()),
        }
    }

    /// Finds a launcher's starter and worker. With `needs_worker`, a worker that was missing the
    /// last time is looked for again.
    pub async fn toolchain(
        &self,
        name: &str,
        settings: &LauncherSettings,
        needs_worker: bool,
    ) -> Result<Arc<Toolchain>, ToolchainError> {
        let toolchains = &self.preparer.toolchains;
        toolchains.get(name, settings, needs_worker).await
    }

    /// Finds the files that a launcher's `PATH` has for its starter, and for these programs.
    ///
    /// A command that is not found is left out, since compute nodes may have more than this host.
    pub async fn locate_commands(
        &self,
        name: &str,
        settings: &LauncherSettings,
        mut commands: BTreeSet<PathBuf>,
    ) -> BTreeMap<PathBuf, PathBuf> {
        let Ok(toolchain) = self.toolchain(name, settings, false).await else {
            return BTreeMap::new();
        };
        if !settings.uses_srun() {
            commands.insert(starters::wanted_program(settings).into());
        }
        let with_file = |command: PathBuf| {
            let file = executables::locate(&command, &toolchain.env.set)?;
            Some((command, std::path::absolute(file).ok()?))
        };
        let bare_names = commands.into_iter().filter(|command| command.is_relative());
        bare_names.filter_map(with_file).collect()
    }

    /// Pins a launcher's worker for the experiment with this uid, and keeps a copy of it if it can.
    pub async fn pin_worker(
        &self,
        experiment: &str,
        name: &str,
        settings: &LauncherSettings,
    ) -> Result<PinnedWorker, PinError> {
        let toolchain = self.toolchain(name, settings, true).await?;
        let path = std::path::absolute(toolchain.worker.clone()?)?;
        let spools = self.preparer.spools_for_copies(settings);
        tokio::task::block_in_place(|| {
            let worker = PinnedWorker {
                sha256: self.memo.hashes.of(&path)?,
                path,
                mpi_family: toolchain.starter.family,
            };
            let pin = Pin::new(&worker, experiment, &spools);
            if let Err(error) = self.copier.keep(&worker.path, &pin) {
                tracing::info!(
                    "no copy of the worker of launcher `{name}` can be kept, \
                     so an upgrade would fail this experiment: {error}"
                );
            }
            Ok(worker)
        })
    }

    /// The folder that a launcher's hosts share.
    pub fn spool(&self, settings: &LauncherSettings) -> PathBuf {
        self.preparer.spool(settings)
    }

    /// Removes the copies that [`Self::pin_worker`] made for the experiment with this uid.
    pub fn release_workers(&self, experiment: &str, definitions: &Definitions) {
        for settings in definitions.launchers.values() {
            let spools = self.preparer.spools_for_copies(settings);
            tokio::task::block_in_place(|| pinned::release(experiment, &spools));
        }
    }

    /// Lets go of the builds that the experiment with this uid holds. They stay in the cache.
    pub fn release_builds(&self, experiment: &str, definitions: &Definitions) {
        for settings in definitions.launchers.values() {
            let cache = BuildCache::in_spool(&self.preparer.spool(settings));
            tokio::task::block_in_place(|| cache.release(experiment));
        }
    }

    /// Tells whether a launcher's spool still has a build whose `executable` has this SHA-256.
    pub fn keep_build(
        &self,
        settings: &LauncherSettings,
        id: &str,
        executable: &Path,
        hash: &str,
    ) -> bool {
        let spool = self.preparer.spool(settings);
        tokio::task::block_in_place(|| keep_build(&spool, id, executable, hash))
    }

    /// Removes the kept folders of an experiment's failed launches, given its uid.
    pub async fn discard_kept_folders(&self, definitions: &Definitions, experiment: &str) {
        for settings in definitions.launchers.values() {
            let spool = self.preparer.spool(settings);
            let experiment = experiment.to_owned();
            on_thread(move |_| discard_kept(&spool, &experiment)).await;
        }
    }

    /// Describes a launcher for planning: its hosts, its limits and its worker's kernels.
    pub async fn site(&self, name: &str, settings: &LauncherSettings) -> Result<Site, SiteError> {
        let toolchain = self.toolchain(name, settings, true).await?;
        let scheduler = schedulers::of(settings);
        let env = &toolchain.env.set;
        let mut partition = match scheduler {
            Some(scheduler) => scheduler.partition(Access { settings, env }).await?,
            None => listed_hosts(settings),
        };
        for host in &mut partition.hosts {
            host.memory = settings.memory.or(host.memory);
        }
        let chosen_limit = scheduler.and_then(|scheduler| scheduler.chosen_time_limit(settings));
        let time_limits = chosen_limit
            .map(whole_minutes)
            .into_iter()
            .chain(partition.time_limit);
        let kernels = match (&toolchain.worker, &toolchain.catalog) {
            (Err(error), _) => Err(NoWorker(error.to_string())),
            (Ok(_), Some(catalog)) => Ok(catalog.kernels.clone()),
            (Ok(_), None) => Ok(Vec::new()),
        };
        Ok(Site {
            machine: settings.machine.clone(),
            hosts: partition.hosts,
            time_limit: time_limits.reduce(f64::min),
            chosen_time_limit: chosen_limit,
            most_nodes: partition.most_nodes,
            unavailable: partition.unavailable,
            local: settings.is_local(),
            oversubscribes: scheduler.is_none(),
            open_mpi: toolchain.starter.family == MpiFamily::OpenMpi,
            mpi_major: toolchain.starter.major,
            kernels,
        })
    }
}

/// The hosts of a launcher without a scheduler: those that it lists, or else this one.
fn listed_hosts(settings: &LauncherSettings) -> Partition {
    let host = |name: &str, slots| SiteHost {
        name: name.into(),
        slots,
        memory: None,
    };
    let hosts = if settings.is_local() {
        vec![host(&host_name(), *LOCAL_CORES)]
    } else {
        let listed = settings.slots();
        listed.map(|(name, slots)| host(name, slots)).collect()
    };
    Partition {
        hosts,
        ..Partition::default()
    }
}
