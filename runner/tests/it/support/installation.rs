//! Binaries that are installed in a test's folder, and can be upgraded there.

use std::fs;

use serde_json::Value;

use super::{App, Server};

pub const WORKER: &str = "bin/ranksweep-worker";
const RUNNER: &str = "bin/ranksweep";

impl App {
    /// Installs both binaries, and serves with that runner. Launchers find the worker beside it.
    pub fn install_and_serve(&self) -> Server {
        fs::create_dir_all(self.path("bin")).unwrap();
        self.give_to_owner(&self.path("bin"));
        // A file that this process wrote could not be run while another test's fork has it open.
        let mut copy = self.process("cp");
        copy.args(["--remove-destination", "--"]);
        copy.args([self.built("ranksweep"), self.built("ranksweep-worker")]);
        assert!(copy.arg("bin").status().unwrap().success());
        let mut serve = self.process(self.path(RUNNER));
        serve.args(["serve", "--listen", "127.0.0.1:0"]);
        Server::start(serve)
    }

    /// Installs a worker that adds its `release` to the file `started` at each launch, and then
    /// waits until there is a file `go`.
    pub fn install_worker(&self, release: &str) {
        let worker = self.built("ranksweep-worker");
        let script = format!(
            r#"case $1 in catalog | assess) ;; *)
                echo {release} >>"$HERE/started"
                until [ -e "$HERE/go" ]; do sleep 0.02; done
            esac
            exec '{}' "$@""#,
            worker.display()
        );
        self.script(WORKER, &script);
    }

    /// Replaces both binaries by ones that can do nothing for work in progress.
    pub fn install_incompatible_release(&self) {
        for binary in [RUNNER, WORKER] {
            self.script(binary, "echo this is another release >&2; exit 1");
        }
    }

    /// Asserts that all launches of a report had one worker, under its installed path.
    #[track_caller]
    pub fn assert_one_installed_worker(&self, report: &Value) {
        let installed = self.path(WORKER);
        let provenances = &report["provenances"];
        assert_eq!(provenances[0]["binary"], installed.to_str().unwrap());
        let binaries = "
            SELECT CAST(count(DISTINCT (entries ->> 'binary') || (entries ->> 'binary_sha256')) AS TEXT)
            FROM provenances";
        assert_eq!(
            self.sql("data/ranksweep.db", binaries),
            "1",
            "{provenances}"
        );
        let with_copy = "SELECT CAST(count(*) AS TEXT) FROM results WHERE command LIKE '%pinned-%'";
        assert_eq!(self.sql("data/ranksweep.db", with_copy), "0");
    }

    pub fn entries_in(&self, folder: &str) -> usize {
        fs::read_dir(self.path(folder)).unwrap().count()
    }
}
