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

/// Serves with a disk of 8 MiB on the folder `small`, which only the server sees. It also gives a
/// path at which the test can fill that disk.
fn serve_with_small_disk(app: &App, options: &str) -> (Server, String) {
    let script = format!(
        "mkdir small && mount -t tmpfs -o size=8m tmpfs small && \
        exec \"$0\" serve --listen 127.0.0.1:0 {options}"
    );
    let mut command = app.process("unshare");
    command.args(["--mount", "sh", "-c", &script]);
    command.arg(env!("CARGO_BIN_EXE_ranksweep"));
    let server = Server::start(command);
    let filler = app.path("small/filler");
    let filler = format!("/proc/{}/root{}", server.pid(), filler.display());
    (server, filler)
}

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
