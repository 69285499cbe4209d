//! A real Slurm without accounting, which root runs and an ordinary user submits to.

use std::os::unix::process::CommandExt;

use super::Rig;
use crate::support::*;

pub struct Cluster {
    _rig: Rig,
    pub app: App,
}

impl Cluster {
    /// Starts it, with the launcher `batch`.
    pub fn start() -> Self {
        let app = App::of_ordinary_user();
        let cluster = Self {
            _rig: Rig::start(&app, "test-slurm"),
            app,
        };
        cluster.launcher("batch", "");
        cluster
    }

    pub fn launcher(&self, name: &str, keys: &str) {
        let common = "kind = 'slurm'\nmachine = 'cluster'\nenv.SLURM_CONF = '$HERE/rig/slurm.conf'\nmca = { pml = 'ob1', osc = '^ucx' }";
        self.app
            .settings(&format!("[launchers.{name}]\n{common}\n{keys}"));
    }

    /// Adds a launcher for which one of Slurm's commands is a script. In it, `$REAL` is the real one.
    pub fn launcher_with_stand_in(&self, name: &str, keys: &str, command: &str, script: &str) {
        let real = self.shell(&format!("command -v {command}"));
        self.app.script(
            &format!("{name}/{command}"),
            &format!("REAL={real}\n{script}"),
        );
        let path = std::env::var("PATH").unwrap();
        self.launcher(name, &format!("env.PATH = '$HERE/{name}:{path}'\n{keys}"));
    }

    /// Runs a command as the cluster's administrator.
    pub fn shell(&self, line: &str) -> String {
        let mut shell = self.app.process("sh");
        shell.uid(0).gid(0).args(["-c", line]);
        shell.env("SLURM_CONF", self.app.path("rig/slurm.conf"));
        Ran::from(shell.output().unwrap()).exits(0).out
    }

    pub fn jobs(&self, states: &str) -> usize {
        self.shell(&format!("squeue --noheader --states={states}"))
            .lines()
            .count()
    }

    /// Gives a field of the newest job, by its letter in the format of `squeue`.
    pub fn last_job(&self, letter: char) -> String {
        let jobs = format!("squeue --noheader --states=all --sort=-i --format=%{letter}");
        self.shell(&jobs).lines().next().unwrap().into()
    }
}

/// An experiment of one rank of a program, on the launcher `batch`.
pub fn on_slurm(program: &str, keys: &str, launches: u32) -> String {
    study(program, keys, launches) + "launcher = 'batch'\n"
}

/// An experiment of one launch of a program, placed by `keys`.
pub fn placed(program: &str, keys: &str, launcher: &str) -> String {
    format!("[sweep]\nkernel = '{program}'\n{keys}\n[run]\nlaunches = 1\nlauncher = '{launcher}'\n")
}
