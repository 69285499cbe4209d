//! Tests that mount file systems, make network namespaces or start Slurm.

mod cluster;
mod disk_cleared;
mod disk_full;
mod in_job;
mod launch_trouble;
mod machines;
mod memory_limit;
mod placement;
mod profiles;
mod slurm;
mod slurm_builds;
mod slurm_sites;
mod slurm_trouble;
mod two_hosts;
mod unfit_spool;

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use crate::support::*;

/// What one of the scripts has set up in the folder `rig`. It goes when this is dropped.
struct Rig(Child);

impl Rig {
    fn start(app: &App, script: &str) -> Self {
        let mut command = app.process(repository().join("scripts").join(script));
        let mut child = command
            .uid(0)
            .gid(0)
            .arg("rig")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
        assert_eq!(
            first.map(Result::unwrap).as_deref(),
            Some("ready"),
            "{script} needs root"
        );
        Self(child)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        // This closes its standard input.
        self.0.wait().unwrap();
    }
}
