//! `[launchers.NAME]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{LOCAL, anchor_command};
use crate::base::diagnostic::Diagnostic;
use crate::base::host::is_this_host;
use crate::experiment::document::Field;

const SLURM_KEYS: [&str; 9] = [
    "partition",
    "account",
    "qos",
    "time_limit",
    "exclusive",
    "start_with",
    "mpi",
    "sbatch_args",
    "gpus",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Mpirun,
    Slurm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StartWith {
    #[default]
    Srun,
    Mpirun,
}

/// `docs/settings.md` explains each key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LauncherSettings {
    pub kind: Kind,
    pub mpirun: Option<PathBuf>,
    pub worker: Option<PathBuf>,
    pub hosts: Vec<String>,
    pub machine: String,
    pub modules: Vec<String>,
    #[serde(deserialize_with = "super::texts")]
    pub env: BTreeMap<String, String>,
    #[serde(deserialize_with = "super::texts")]
    pub mca: BTreeMap<String, String>,
    pub args: Vec<String>,
    pub probe: Vec<String>,
    #[serde(
        deserialize_with = "super::size",
        skip_serializing_if = "Option::is_none"
    )]
    pub memory: Option<u64>,
    pub spool: Option<PathBuf>,
    pub max_node_hours: Option<f64>,

    pub partition: Option<String>,
    pub account: Option<String>,
    pub qos: Option<String>,
    #[serde(
        deserialize_with = "super::duration",
        skip_serializing_if = "Option::is_none"
    )]
    pub time_limit: Option<f64>,
    pub exclusive: Option<bool>,
    pub start_with: Option<StartWith>,
    pub mpi: Option<String>,
    pub sbatch_args: Vec<String>,
    pub gpus: Option<u32>,
}

impl LauncherSettings {
    /// Validates what was read from `field`, and fills in what follows from it.
    pub(super) fn complete(
        &mut self,
        name: &str,
        folder: &Path,
        field: &Field,
    ) -> Result<(), Diagnostic> {
        if let Some(entry) = SLURM_KEYS
            .iter()
            .find_map(|key| field.get(key))
            .filter(|_| self.kind != Kind::Slurm)
        {
            return Err(entry
                .key_error(format!("`{}` is for Slurm", entry.key()))
                .help("add kind = \"slurm\""));
        }
        let is_name = |host: &str| {
            !host.is_empty() && !host.starts_with('-') && !host.contains([' ', ',', ':'])
        };
        if self
            .slots()
            .any(|(host, slots)| !is_name(host) || slots == 0)
        {
            return Err(field
                .nearest(&["hosts"])
                .must("must list names with their cores, such as \"node1:64\""));
        }
        if self.kind == Kind::Slurm && !self.hosts.is_empty() {
            return Err(field
                .nearest(&["hosts"])
                .must("does not go with Slurm, which chooses the nodes")
                .help("set `partition`"));
        }
        if self.machine.is_empty() {
            self.machine = if self.is_local() { LOCAL } else { name }.into();
        }
        self.mpirun
            .iter_mut()
            .chain(&mut self.worker)
            .for_each(|path| anchor_command(folder, path));
        self.spool = self.spool.as_ref().map(|spool| folder.join(spool));
        // Open MPI refuses a setting that is given twice, so all go through one table.
        while let Some(at) = self
            .args
            .windows(3)
            .position(|words| ["--mca", "-mca"].contains(&&*words[0]))
        {
            let words: Vec<String> = self.args.drain(at..at + 3).collect();
            self.mca.insert(words[1].clone(), words[2].clone());
        }
        if self.mpirun.is_some() && self.kind == Kind::Slurm {
            self.start_with.get_or_insert(StartWith::Mpirun);
        }
        Ok(())
    }

    /// Whether its one host is the one that ranksweep runs on.
    pub fn is_local(&self) -> bool {
        self.kind == Kind::Mpirun && self.hosts.is_empty()
    }

    /// Whether it may start ranks on the host that ranksweep runs on, alone or among others.
    pub fn uses_this_host(&self) -> bool {
        self.is_local() || self.slots().any(|(host, _)| is_this_host(host))
    }

    pub fn uses_srun(&self) -> bool {
        self.kind == Kind::Slurm && self.start_with.unwrap_or_default() == StartWith::Srun
    }

    /// Each host with its slots.
    pub fn slots(&self) -> impl Iterator<Item = (&str, u32)> {
        self.hosts.iter().map(|host| match host.split_once(':') {
            Some((name, slots)) => (name.trim(), slots.trim().parse().unwrap_or(0)),
            None => (host.trim(), 1),
        })
    }
}
