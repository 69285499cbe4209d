//! The commands that clear a full disk work on one.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::support::*;

/// A file system of 16 MiB at `small`, which holds the data folder and the temporary files.
///
/// It is mounted in a namespace of its own, which lasts as long as the holder.
struct SmallDisk {
    app: App,
    holder: Child,
}

impl SmallDisk {
    fn new() -> Self {
        let app = App::new();
        app.settings("[launchers.local]\nspool = '$HERE/spool'");
        app.program("wordy", "seq 130000; echo time=1", "");
        let script = "mkdir small && mount -t tmpfs -o size=16m tmpfs small && echo && exec cat";
        let mut command = app.process("unshare");
        command.args(["--mount", "sh", "-c", script]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut holder = command.spawn().unwrap();
        let mut output = BufReader::new(holder.stdout.take().unwrap()).lines();
        assert!(output.next().is_some(), "mounting needs root");
        Self { app, holder }
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.app.process("nsenter");
        command
            .args(["--mount", "--wd", "--target", &self.holder.id().to_string()])
            .arg(env!("CARGO_BIN_EXE_ranksweep"))
            .args(shlex::split(line).unwrap())
            .args(["--data", "small/data", "--config", "data/ranksweep.toml"]);
        command
    }

    fn cli(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    fn on(&self, line: &str, source: &str) -> Ran {
        self.app.write("study.toml", source);
        self.cli(&format!("{line} study.toml"))
    }

    /// Where a file on the small disk is, as seen from outside its namespace.
    fn path(&self, name: &str) -> PathBuf {
        let inside = self.app.path("small").join(name);
        format!("/proc/{}/root{}", self.holder.id(), inside.display()).into()
    }

    /// Takes every byte that is free, but not the reserve's while that is still lent.
    fn fill(&self) {
        eventually("the reserve is back", || {
            self.path("data/reserve").exists().then_some(())
        });
        let filler = self.path("filler");
        let mut file = File::options().append(true).create(true).open(filler);
        let error = io::copy(&mut io::repeat(1), file.as_mut().unwrap()).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    }

    /// Runs a command that must succeed on a disk that has just been filled again.
    #[track_caller]
    fn when_full(&self, line: &str) -> Ran {
        self.fill();
        let mut command = self.command(line);
        command.env("TMPDIR", self.app.path("small"));
        command.env("RANKSWEEP_LOG", "info");
        Ran::from(command.output().unwrap()).exits(0)
    }

    /// Experiments 1 and 2 have 3 MB of logs each, and experiment 3 has not ended.
    fn clear_it(&self) {
        self.fill();
        assert_ne!(self.on("submit", &study("clock", "", 1)).status, 0);
        assert_eq!(
            self.when_full("cancel 3 --json").json()["state"],
            "cancelled"
        );

        self.when_full("backup copy.db");
        assert_eq!(self.app.sql("copy.db", "PRAGMA integrity_check"), "ok");
        let states = "SELECT group_concat(state) FROM (SELECT state FROM experiments ORDER BY id)";
        assert_eq!(self.app.sql("copy.db", states), "passed,passed,cancelled");

        self.when_full("delete 1");
        let list = self.when_full("list --json").json();
        assert_eq!(column(&list["experiments"], "/id"), json!([3, 2]));
        let pruned = self.when_full("prune --older-than 0s --json").json();
        assert_eq!(pruned["launches"], 4);

        // What was pruned has gone back to the disk, so work goes on with the filler still there.
        self.on("run", &study("clock", "", 1)).exits(0);
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        // This closes its standard input.
        self.holder.wait().unwrap();
    }
}

#[test]
fn a_full_disk_is_cleared_while_the_service_runs() {
    let disk = SmallDisk::new();
    let server = Server::start(disk.command("serve --listen 127.0.0.1:0"));
    for _ in 0..2 {
        server.ends(server.submit(&study("wordy", "", 4)), "passed");
    }
    server.submit(&study("waiter", "", 2));
    disk.app.wait_for_starts(1);
    let size = |name| disk.path(name).metadata().unwrap().len();
    assert!(
        size("data/ranksweep.db-wal") < size("data/reserve"),
        "the reserve must have room for all that the log ever held"
    );
    disk.clear_it();
}

#[test]
fn a_full_disk_is_cleared_without_a_service() {
    let disk = SmallDisk::new();
    for _ in 0..2 {
        disk.on("run", &study("wordy", "", 4)).exits(0);
    }
    disk.on("submit", &study("waiter", "", 2)).exits(0);
    disk.clear_it();
}

#[test]
fn an_experiment_that_is_too_large_for_the_reserve_is_deleted_in_steps() {
    let disk = SmallDisk::new();
    let costs: Vec<u32> = (1..=40).collect();
    disk.on(
        "submit",
        &study("clock", &format!("cost = {costs:?}"), 1000),
    )
    .exits(0);
    disk.cli("cancel 1").exits(0);
    // Earlier work on the full disk may have left only a part of the reserve.
    let reserve = File::options().write(true).open(disk.path("data/reserve"));
    reserve.unwrap().set_len(1 << 20).unwrap();
    has(disk.when_full("delete 1").err, "deleting in steps");
    assert_eq!(
        disk.when_full("list --json").json()["experiments"],
        json!([])
    );
}

#[test]
fn a_disk_that_the_database_has_filled_is_cleared_too() {
    for clearing in ["delete 1", "prune --older-than 0s"] {
        let disk = SmallDisk::new();
        let server = Server::start(disk.command("serve --listen 127.0.0.1:0"));
        let id = server.submit(&study("wordy", "", 30));
        server.waits_because(id, "is full");
        assert_eq!(server.act(id, "cancel")["state"], "cancelled");
        disk.cli(clearing).exits(0);
        server.ends(server.submit(&study("clock", "", 1)), "passed");
    }
}

#[test]
fn an_experiment_that_is_too_large_for_the_reserve_is_cancelled_in_steps() {
    let disk = SmallDisk::new();
    let costs: Vec<u32> = (1..=40).collect();
    let source = study("clock", &format!("cost = {costs:?}"), 1000);
    disk.on("submit", &source).exits(0);
    let reserve = File::options().write(true).open(disk.path("data/reserve"));
    reserve.unwrap().set_len(1 << 20).unwrap();
    let cancelled = disk.when_full("cancel 1 --json");
    has(&cancelled.err, "cancelling in steps");
    assert_eq!(cancelled.json()["state"], "cancelled");
}
