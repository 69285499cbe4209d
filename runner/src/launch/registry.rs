//! Turns launchers' settings into things that can launch.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ranksweep_protocol::MpiFamily;
use tokio::sync::Mutex;

use super::job::Job;
use super::provenance::Memo;
use super::toolchain::Toolchain;
use super::{Launcher, Order, mpirun, slurm, slurm_commands};
use crate::base::files::{Stamp, stamp};
use crate::base::host::host_name;
use crate::experiment::plan::{Site, SiteHost};
use crate::experiment::settings::{Definitions, Kind, LauncherSettings};

#[derive(Clone)]
pub struct Launchers(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    toolchains: Mutex<HashMap<String, Known>>,
    memo: Memo,
}

/// It holds while the settings and the files stay the same.
struct Known {
    settings: LauncherSettings,
    stamps: [Stamp; 2],
    toolchain: Arc<Toolchain>,
}

fn stamps(toolchain: &Toolchain) -> [Stamp; 2] {
    [
        stamp(toolchain.starter.program.as_ref()),
        toolchain.worker.as_deref().ok().and_then(stamp),
    ]
}

impl Launchers {
    /// `folder` is the data folder.
    pub fn new(folder: &Path) -> Self {
        Self(Arc::new(Shared {
            folder: folder.into(),
            toolchains: Mutex::default(),
            memo: Memo::default(),
        }))
    }

    pub fn get(&self, definitions: &Arc<Definitions>, own: &LauncherSettings) -> Box<dyn Launcher> {
        let (launchers, definitions, own) = (self.clone(), definitions.clone(), own.clone());
        match own.kind {
            Kind::Mpirun => Box::new(mpirun::Mpirun {
                launchers,
                definitions,
                own,
            }),
            Kind::Slurm => Box::new(slurm::Slurm {
                launchers,
                definitions,
                own,
            }),
        }
    }

    /// With `needs_worker`, one that lacked its worker is looked for again.
    pub async fn toolchain(
        &self,
        name: &str,
        settings: &LauncherSettings,
        needs_worker: bool,
    ) -> Result<Arc<Toolchain>, String> {
        let mut known = self.0.toolchains.lock().await;
        let holds = |known: &&Known| {
            known.settings == *settings
                && known.stamps == stamps(&known.toolchain)
                && (known.toolchain.worker.is_ok() || !needs_worker)
        };
        if let Some(known) = known.get(name).filter(holds) {
            return Ok(known.toolchain.clone());
        }
        let toolchain = Arc::new(Toolchain::find(settings).await?);
        known.insert(
            name.into(),
            Known {
                settings: settings.clone(),
                stamps: stamps(&toolchain),
                toolchain: toolchain.clone(),
            },
        );
        Ok(toolchain)
    }

    pub async fn site(&self, name: &str, settings: &LauncherSettings) -> Result<Site, String> {
        let toolchain = self.toolchain(name, settings, true).await?;
        let mut site = Site {
            machine: settings.machine.clone(),
            hosts: settings
                .slots()
                .map(|(name, slots)| SiteHost {
                    name: name.into(),
                    slots,
                    memory: None,
                })
                .collect(),
            time_limit: None,
            unavailable: Vec::new(),
            local: settings.is_local(),
            oversubscribes: settings.kind == Kind::Mpirun,
            open_mpi: toolchain.starter.family == MpiFamily::OpenMpi,
            kernels: toolchain.worker.clone().map(|_| {
                toolchain
                    .catalog
                    .iter()
                    .flat_map(|catalog| catalog.kernels.clone())
                    .collect()
            }),
        };
        if site.local {
            site.hosts.push(SiteHost {
                name: host_name(),
                slots: self.0.memo.cores(),
                memory: None,
            });
        } else if settings.kind == Kind::Slurm {
            slurm_commands::describe_partition(settings, &toolchain.env, &mut site).await?;
        }
        site.hosts
            .iter_mut()
            .for_each(|host| host.memory = settings.memory.or(host.memory));
        Ok(site)
    }

    /// All that running an order takes, or why it cannot be run.
    pub(super) async fn job(
        &self,
        definitions: &Definitions,
        experiment: &str,
        order: &Order,
    ) -> Result<Job, String> {
        let (point, name) = (&order.point, &order.point.setup.launcher);
        let own = definitions
            .launchers
            .get(name)
            .ok_or_else(|| format!("there is no launcher `{name}`"))?;
        let toolchain = self.toolchain(name, own, order.needs.is_some()).await?;
        let program = definitions
            .programs
            .get(&point.kernel)
            .filter(|_| order.needs.is_none());
        let executable = match program {
            Some(program) => program.executable(point),
            None if order.needs.is_none() => {
                return Err(format!(
                    "the settings no longer have the program `{}`",
                    point.kernel
                ));
            }
            None => toolchain.worker.clone()?,
        };
        let listed = own.slots().map(|(host, _)| host.to_owned());
        let hosts = listed.filter(|host| {
            point.placement.pinned.is_empty() || point.placement.pinned.contains(host)
        });
        Ok(Job {
            order: order.clone(),
            experiment: experiment.into(),
            settings: own.clone(),
            starter: toolchain.starter.clone(),
            env: toolchain.env.clone(),
            executable,
            program: program.cloned(),
            hosts: hosts.take(point.ranks_by_host.len()).collect(),
            spool: self.spool(own),
        })
    }

    /// A folder that the launcher's hosts share.
    pub(super) fn spool(&self, settings: &LauncherSettings) -> PathBuf {
        settings
            .spool
            .clone()
            .unwrap_or_else(|| self.0.folder.join("spool"))
    }

    pub(super) fn memo(&self) -> &Memo {
        &self.0.memo
    }
}
