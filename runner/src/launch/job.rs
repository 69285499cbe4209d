//! An order with all that it takes to run it, and the commands that follow from that.

use std::collections::BTreeMap;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use ranksweep_protocol::MpiFamily;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::batch::Order;
use super::executables;
use super::outcome::Provenance;
use super::pinned::Pin;
use super::process::{Environment, MARK, scratch_folder, supervise};
use super::schedulers::forget_outer_job;
use super::starters::{self, Invocation, StartRequest, Starter, Tripwire};
use super::toolchain::changed_environment;
use crate::experiment::plan::Point;
use crate::experiment::settings::{LauncherSettings, Program, Wrapper};

const CLEARING_SECONDS: f64 = 15.0;

/// An order, with all that the definitions add to it. Manifests store it, so its fields last.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub order: Order,
    /// Its experiment's uid.
    pub experiment: String,
    pub settings: LauncherSettings,
    pub starter: Starter,
    /// The variables that the launcher's `modules` and `env` set.
    pub env: Environment,
    /// The variables that its `modules` unset.
    #[serde(default)]
    pub unset: Vec<String>,
    pub executable: PathBuf,
    /// Which worker must run, whatever is at `executable` by then. `None` for a program.
    #[serde(default)]
    pub pin: Option<Pin>,
    /// `None` for a kernel of the worker.
    pub program: Option<Program>,
    /// What each rank is started through.
    #[serde(default)]
    pub wrapper: Option<Wrapper>,
    /// Empty for this host, and until a scheduler has chosen.
    pub hosts: Vec<String>,
    /// A folder that all its hosts share.
    pub spool: PathBuf,
    /// What is recorded of the build, if its program came from git.
    #[serde(default)]
    pub build_provenance: Provenance,
    /// For a profiled launch of a program, the worker whose profiler it runs under.
    #[serde(default)]
    pub profiling_worker: Option<PathBuf>,
}

impl Job {
    /// How the launch is started, as a person would repeat it with the launcher's modules loaded.
    pub fn invocation(&self) -> Invocation {
        let names = self.env.keys().map(String::as_str);
        // Module systems keep their own state in many variables that start with an underscore.
        let forwarded: Vec<&str> = names.filter(|name| !name.starts_with('_')).collect();
        self.invocation_of(&self.order.point, &forwarded)
    }

    /// The variables of this process, with those of the launcher's `modules` and `env` over them.
    pub fn environment(&self) -> Environment {
        changed_environment(&self.env, &self.unset)
    }

    /// The starter with its arguments, ready for the executable to be added.
    pub fn command(&self, tag: &str, tripwire: Option<&Tripwire>) -> Command {
        self.command_for(&self.order.point, tag, tripwire)
    }

    /// Gives a command the environment of the launcher's `modules` and `env`.
    pub fn set_environment(&self, command: &mut Command) {
        for name in &self.unset {
            command.env_remove(name);
        }
        command.envs(&self.env);
    }

    /// Has the launch see another launcher's variables as this process does, unless its own
    /// launcher sets or unsets them. Those that tell where Slurm is stay, since the two share it.
    pub fn undo_variables(&mut self, of_other_launcher: &Environment) {
        for name in of_other_launcher.keys() {
            let is_settled = self.env.contains_key(name) || self.unset.contains(name);
            if is_settled || name.starts_with("SLURM_CONF") {
                continue;
            }
            if let Ok(value) = std::env::var(name) {
                self.env.insert(name.clone(), value);
            } else {
                self.unset.push(name.clone());
            }
        }
    }

    /// What stops a program of another MPI under this starter. One rank needs none, since a world
    /// of its own is all that it should have.
    pub fn tripwire(&self) -> Option<&'static Tripwire> {
        let dialect = starters::dialect(&self.starter, &self.settings);
        let tripwire = dialect.tripwire(&self.starter, &self.settings);
        tripwire.filter(|_| self.order.point.placement.ranks > 1)
    }

    /// As [`Self::command`], but for one process on each of the launch's hosts.
    pub fn on_each_host(&self, tag: &str) -> Command {
        let host_count = self.order.point.ranks_by_host.len();
        let mut point = Point {
            ranks_by_host: vec![1; host_count],
            ..Point::default()
        };
        point.placement.ranks = host_count as u32;
        self.command_for(&point, tag, None)
    }

    /// Ends what the launch left on a list of hosts, where they have ranksweep at the same path.
    ///
    /// mpirun ends remote ranks, but not what they forked. A scheduler sees to that itself.
    pub async fn clear_other_hosts(&self, tag: &str) {
        if self.settings.hosts.is_empty() {
            return;
        }
        let Ok(runner) = executables::runner() else {
            return;
        };
        let clearing_tag = format!("{tag}-clear");
        let mut command = self.on_each_host(&clearing_tag);
        command.arg(runner).args(["clear", tag]);
        let never = std::future::pending();
        _ = supervise(command, &clearing_tag, CLEARING_SECONDS, never, ()).await;
    }

    fn invocation_of(&self, point: &Point, forwarded: &[&str]) -> Invocation {
        let no_needs = BTreeMap::new();
        let needs = self.order.needs.as_ref();
        starters::invocation(&StartRequest {
            starter: &self.starter,
            settings: &self.settings,
            point,
            needed_mca: needs.map_or(&no_needs, |needs| &needs.mca),
            hosts: &self.hosts,
            forwarded,
        })
    }

    /// The words before the executable that unset the modules' variables on other hosts, where
    /// ranks start from a remote shell's environment and `mpirun` can only add to it.
    fn unsetting_words(&self, invocation: &Invocation, forwarded: &[&str]) -> Vec<String> {
        let mut options = Vec::new();
        for name in &self.unset {
            if !invocation.env.contains_key(name) && !forwarded.contains(&name.as_str()) {
                options.push(format!("--unset={name}"));
            }
        }
        if options.is_empty() || self.settings.is_local() || self.settings.uses_srun() {
            return Vec::new();
        }
        let mut words = vec!["/usr/bin/env".into()];
        words.extend(options);
        // `env` would take an executable with `=` in its path for a variable. This `nice` changes
        // nothing, and ends the variables.
        words.extend(["nice".into(), "--adjustment=0".into()]);
        words
    }

    fn command_for(&self, point: &Point, tag: &str, tripwire: Option<&Tripwire>) -> Command {
        let mut forwarded: Vec<&str> = self.env.keys().map(String::as_str).collect();
        forwarded.push(MARK);
        let tripwire_variables = tripwire.map_or(&[][..], |tripwire| tripwire.variables);
        forwarded.extend(tripwire_variables.iter().map(|&(name, _)| name));
        let invocation = self.invocation_of(point, &forwarded);

        let mut command = Command::new(&self.starter.program);
        command.args(&invocation.arguments);
        // An `mpirun` that sees a job around it would put the ranks on that job's nodes.
        if self.settings.is_local() && self.starter.family != MpiFamily::Other {
            forget_outer_job(&mut command);
        }
        command.args(self.unsetting_words(&invocation, &forwarded));
        command.envs(tripwire_variables.iter().copied());
        self.set_environment(&mut command);
        command.envs(&invocation.env);
        // What a killed launch leaves goes with this folder. Other hosts would not have it.
        let scratch = scratch_folder(tag);
        if self.settings.is_local() && DirBuilder::new().mode(0o700).create(&scratch).is_ok() {
            command.env("TMPDIR", &scratch);
            for name in starters::dialect(&self.starter, &self.settings).scratch_variables() {
                command.env(name, &scratch);
            }
        }
        command
    }
}
