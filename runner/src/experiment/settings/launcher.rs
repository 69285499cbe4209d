//! `[launchers.NAME]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use ranksweep_protocol::ParamKind;
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::command_path::command_path;
use super::sbatch::{OVERRIDDEN_OPTIONS, THREAD_OPTIONS, option_value};
use crate::base::diagnostic::Diagnostic;
use crate::base::host::is_this_host;
use crate::base::limits;
use crate::base::surrounding_job::SurroundingJob;
use crate::experiment::document::Field;

/// The launcher that needs no settings, and the label of the machine that ranksweep runs on.
pub const LOCAL: &str = "local";

/// The launcher that has the hosts of the scheduler's job around ranksweep.
pub const ALLOCATION: &str = "allocation";

const COMMON_KEYS: [&str; 13] = [
    "kind",
    "mpirun",
    "worker",
    "hosts",
    "machine",
    "modules",
    "env",
    "mca",
    "args",
    "probe",
    "memory",
    "spool",
    "max_node_hours",
];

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

type Result<T> = std::result::Result<T, Diagnostic>;

/// How a launcher comes by its hosts: it starts `mpirun` on them, or it asks Slurm for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
// As a word in the settings:
#[derive(EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    #[default]
    Mpirun,
    Slurm,
}

impl Kind {
    /// Whether a batch scheduler chooses the hosts, and charges for them.
    pub fn is_scheduler(self) -> bool {
        self != Self::Mpirun
    }
}

/// What starts the ranks within a Slurm allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
// As a word in the settings:
#[derive(EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StartWith {
    #[default]
    Srun,
    Mpirun,
}

/// `docs/settings.md` explains each key. It is stored, so fields may only be added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LauncherSettings {
    pub kind: Kind,
    pub mpirun: Option<PathBuf>,
    pub worker: Option<PathBuf>,
    /// Each is `NAME` or `NAME:CORES`, which [`Self::slots`] takes apart.
    pub hosts: Vec<String>,
    pub machine: String,
    pub modules: Vec<String>,
    /// Its values may be secrets.
    pub env: BTreeMap<String, String>,
    pub mca: BTreeMap<String, String>,
    pub args: Vec<String>,
    pub probe: Vec<String>,
    /// In bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<u64>,
    pub spool: Option<PathBuf>,
    pub max_node_hours: Option<f64>,
    /// Whether it is [`ALLOCATION`]. Its `hosts` then only record the job in which it was described.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_job: bool,

    pub partition: Option<String>,
    pub account: Option<String>,
    pub qos: Option<String>,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<f64>,
    pub exclusive: Option<bool>,
    pub start_with: Option<StartWith>,
    pub mpi: Option<String>,
    pub sbatch_args: Vec<String>,
    pub gpus: Option<u32>,
}

impl LauncherSettings {
    /// The launcher [`LOCAL`], where the settings do not define it.
    pub(super) fn local() -> Self {
        Self {
            machine: LOCAL.into(),
            ..Self::default()
        }
    }

    /// The launcher [`ALLOCATION`], where the settings do not define it.
    pub(super) fn of_job(job: &SurroundingJob) -> Self {
        let hosts = job.hosts.iter();
        Self {
            hosts: hosts
                .map(|host| format!("{}:{}", host.name, host.slots))
                .collect(),
            machine: job.machine.clone(),
            in_job: true,
            ..Self::default()
        }
    }

    /// Reads a launcher's table, and fills in what follows from its keys.
    pub(super) fn read(table: &Field, folder: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let mut launcher = Self::read_keys(table, folder)?;
        launcher.check_keys_suit_kind(table)?;
        launcher.check_hosts(table)?;
        if launcher.machine.is_empty() {
            let machine = if launcher.is_local() {
                LOCAL
            } else {
                table.key()
            };
            launcher.machine = machine.into();
        }
        if launcher.mpirun.is_some() && launcher.kind == Kind::Slurm {
            launcher.start_with.get_or_insert(StartWith::Mpirun);
        }
        launcher.move_mca_out_of_args(warnings);
        launcher.warn_of_idle_keys(warnings);
        Ok(launcher)
    }

    fn read_keys(table: &Field, folder: &Path) -> Result<Self> {
        table.allow(&[&COMMON_KEYS[..], &SLURM_KEYS].concat())?;
        let text = |key| table.read(key, Field::quoted_text);
        let command = |key| Ok::<_, Diagnostic>(text(key)?.map(|path| command_path(folder, &path)));
        let read_seconds = |field: &Field| field.seconds(0.0, limits::SETTINGS_SECONDS);
        Ok(Self {
            kind: table.read("kind", Field::choice)?.unwrap_or_default(),
            mpirun: command("mpirun")?,
            worker: command("worker")?,
            hosts: table.quoted_texts_of("hosts")?,
            machine: text("machine")?.unwrap_or_default(),
            modules: table.quoted_texts_of("modules")?,
            env: table.read("env", read_values)?.unwrap_or_default(),
            mca: table.read("mca", read_values)?.unwrap_or_default(),
            args: table.quoted_texts_of("args")?,
            probe: table.quoted_texts_of("probe")?,
            memory: table.read("memory", read_bytes)?,
            spool: text("spool")?.map(|spool| folder.join(spool)),
            max_node_hours: table.read("max_node_hours", read_node_hours)?.flatten(),
            in_job: false,
            partition: text("partition")?,
            account: text("account")?,
            qos: text("qos")?,
            time_limit: table.read("time_limit", read_seconds)?,
            exclusive: table.read("exclusive", Field::flag)?,
            start_with: table.read("start_with", Field::choice)?,
            mpi: text("mpi")?,
            sbatch_args: table.quoted_texts_of("sbatch_args")?,
            gpus: table.read("gpus", |field| field.count(0, u32::MAX))?,
        })
    }

    fn check_keys_suit_kind(&self, table: &Field) -> Result<()> {
        let slurm_key = SLURM_KEYS.iter().find_map(|key| table.get(key));
        match (self.kind, slurm_key) {
            (Kind::Mpirun, Some(field)) => {
                let error = field.key_error(format!("`{}` is for Slurm", field.key()));
                Err(error.help("add kind = \"slurm\""))
            }
            (Kind::Slurm, _) if !self.hosts.is_empty() => {
                let hosts = table.location.under("hosts");
                let error = hosts.must("does not go with Slurm, which chooses the nodes");
                Err(error.help("set `partition`"))
            }
            _ => Ok(()),
        }
    }

    fn check_hosts(&self, table: &Field) -> Result<()> {
        let is_name = |host: &str| {
            !host.is_empty() && !host.starts_with('-') && !host.contains([' ', ',', ':'])
        };
        if self.slots().all(|(host, slots)| is_name(host) && slots > 0) {
            return Ok(());
        }
        let hosts = table.location.under("hosts");
        Err(hosts.must("must list names with their cores, such as \"node1:64\""))
    }

    /// Open MPI refuses a setting that is given twice, so all of them go through one table.
    fn move_mca_out_of_args(&mut self, warnings: &mut Vec<String>) {
        let is_setting = |words: &[String]| words[0] == "--mca" || words[0] == "-mca";
        while let Some(start) = self.args.windows(3).position(is_setting) {
            let key = self.args[start + 1].clone();
            let value = self.args[start + 2].clone();
            self.args.drain(start..start + 3);
            if self.mca.get(&key).is_some_and(|earlier| *earlier != value) {
                warnings.push(format!(
                    "`mca.{key}` has no effect, since `args` set it too"
                ));
            }
            self.mca.insert(key, value);
        }
    }

    fn warn_of_idle_keys(&self, warnings: &mut Vec<String>) {
        if self.mpi.is_some() && !self.uses_srun() {
            warnings.push("`mpi` has no effect, since `mpirun` starts the ranks".into());
        }
        if self.mpirun.is_some() && self.uses_srun() {
            warnings.push("`mpirun` has no effect, since `start_with` is srun".into());
        }
        for option in OVERRIDDEN_OPTIONS {
            if self.sbatch_option(option).is_some() {
                warnings.push(format!(
                    "`--{option}` in `sbatch_args` has no effect, since ranksweep sets it"
                ));
            }
        }
        for host in self.slots().map(|(host, _)| host).duplicates() {
            warnings.push(format!(
                "`hosts` lists {host} twice, which then counts as two nodes: \
                 list it once, with all its cores"
            ));
        }
    }

    /// Whether its `args` have this option, with one dash or two.
    pub fn has_option(&self, name: &str) -> bool {
        self.args
            .iter()
            .filter(|word| word.starts_with('-'))
            .any(|word| word.trim_start_matches('-').split('=').next() == Some(name))
    }

    /// The value that its settings give an option of `sbatch`, which is named in its long form.
    pub fn sbatch_option(&self, name: &str) -> Option<&str> {
        let key = match name {
            "partition" => self.partition.as_deref(),
            "qos" => self.qos.as_deref(),
            _ => None,
        };
        option_value(&self.sbatch_args, name).or(key)
    }

    /// Whether its `sbatch_args` say how a core's hardware threads are used.
    pub fn chooses_threads_per_core(&self) -> bool {
        let is_given = |option: &&str| self.sbatch_option(option).is_some();
        THREAD_OPTIONS.iter().any(is_given)
    }

    /// The most hardware threads of a core that its Slurm jobs give to ranks.
    pub fn threads_per_core(&self) -> u32 {
        let count = |option| self.sbatch_option(option)?.parse().ok();
        let uses_all = self.sbatch_option("hint") == Some("multithread");
        count("threads-per-core")
            .or(count("ntasks-per-core"))
            .unwrap_or(if uses_all { u32::MAX } else { 1 })
    }

    /// Whether its one host is the one that ranksweep runs on.
    pub fn is_local(&self) -> bool {
        self.kind == Kind::Mpirun && self.hosts.is_empty()
    }

    /// Whether it may start ranks on the host that ranksweep runs on, alone or among others.
    pub fn uses_this_host(&self) -> bool {
        self.is_local() || self.in_job || self.slots().any(|(host, _)| is_this_host(host))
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

/// Reads `env` or `mca`, whose values may be typed as numbers.
fn read_values(table: &Field) -> Result<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    for entry in table.entries()? {
        // What follows the sign would be a value, which the errors about a key must not repeat.
        if entry.key().contains('=') {
            let error = entry.key_error(format!("a key of `{}` has an equals sign", table.key()));
            return Err(
                error.help("write NAME = \"value\", with the quotes around the value alone")
            );
        }
        values.insert(entry.key().into(), entry.text()?);
    }
    Ok(values)
}

fn read_bytes(field: &Field) -> Result<u64> {
    let any_size = ParamKind::Size {
        min: None,
        max: None,
    };
    Ok(field.accept(&any_size)?.as_i64().unwrap_or_default() as u64)
}

/// Reads a cap on node-hours. `inf` means that there is none.
fn read_node_hours(field: &Field) -> Result<Option<f64>> {
    if field.value.as_float() == Some(f64::INFINITY) {
        return Ok(None);
    }
    let hours = ParamKind::Number {
        min: Some(0.0),
        max: None,
    };
    Ok(field.accept(&hours)?.as_f64())
}
