//! The launcher `allocation`, in jobs that are staged from the schedulers' variables and files.
//!
//! The hosts are names only: `mpirun` is a script that notes them, and starts the ranks here.

use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

const MPIRUN: &str = r#"
case $1 in --version) echo 'mpirun (Open MPI) 4.1.4'; exit ;; esac
while [ "$1" != -n ]; do
    [ "$1" = --host ] && hosts=$2
    shift
done
shift 2
case $1 in "$HERE"/*) echo "$hosts" >>"$HERE/hosts" ;; esac
exec "$@""#;

fn cluster() -> App {
    let app = App::new();
    app.script("bin/mpirun", MPIRUN);
    app
}

/// A command in an LSF job. `hosts` is written as `a 2 b 2`.
fn in_lsf_job(app: &App, hosts: &str, line: &str) -> Command {
    let mut command = app.command(line);
    let path = std::env::var("PATH").unwrap();
    command.env("PATH", format!("{}:{path}", app.path("bin").display()));
    command.envs([
        ("LSB_JOBID", "1"),
        ("LSB_QUEUE", "normal"),
        ("LSB_MCPU_HOSTS", hosts),
    ]);
    command
}

fn ran(mut command: Command) -> Ran {
    command.output().unwrap().into()
}

fn write_study(app: &App, program: &str, keys: &str, launches: u32) {
    let run = format!("[run]\nlauncher = 'allocation'\nlaunches = {launches}");
    app.write(
        "study.toml",
        format!("[sweep]\nkernel = '{program}'\n{keys}\n{run}"),
    );
}

fn wait_for_reason(app: &App, reason: &str) {
    eventually(reason, || {
        let waiting = app.json("list")["experiments"][0]["waiting"].to_string();
        waiting.contains(reason).then_some(())
    });
}

#[test]
fn it_exists_only_in_a_job_and_a_launcher_of_its_name_wins() {
    let app = cluster();
    write_study(&app, "clock", "ranks = 3", 1);
    app.cli("run study.toml")
        .refuses("is not in a Slurm, PBS, LSF or Grid Engine job");
    ran(in_lsf_job(&app, "a", "run study.toml")).refuses("LSB_MCPU_HOSTS");

    app.write("nodes", "a\na\nb\nb\n");
    let mut in_pbs_job = in_lsf_job(&app, "", "run study.toml");
    in_pbs_job
        .env_remove("LSB_JOBID")
        .env("PBS_NODEFILE", app.path("nodes"));
    in_pbs_job.envs([("PBS_JOBID", "7.head.example.org"), ("PBS_QUEUE", "workq")]);
    ran(in_pbs_job).exits(0);
    let mut named = in_lsf_job(&app, "c 4", "run study.toml");
    named.env("RANKSWEEP_MACHINE", "alps");
    ran(named).exits(0);
    app.settings("[launchers.allocation]\nhosts = ['mine:8']");
    ran(in_lsf_job(&app, "c 4", "run study.toml")).exits(0);

    assert_eq!(app.read("hosts"), "a:2,b:1\nc:3\nmine:3\n");
    assert_eq!(
        column(&app.json("machines"), "/name"),
        json!(["allocation", "alps", "head-workq"])
    );
}

#[test]
fn the_end_of_a_job_fails_no_launch_and_the_next_job_goes_on_with_its_own_hosts() {
    for warning in [Signal::TERM, Signal::USR1, Signal::USR2, Signal::XCPU] {
        let app = cluster();
        app.program("victim", r#"echo $$ >"$HERE/pid"; exec "$HERE/waiter""#, "");
        write_study(&app, "victim", "nodes = 2", 1);
        let run = Background::start(in_lsf_job(&app, "a 2 b 2", "run study.toml"));
        app.wait_for_starts(1);
        // The scheduler reaches the launch first, and ranksweep only once that has died.
        let pid = rustix::process::Pid::from_raw(app.read("pid").trim().parse().unwrap()).unwrap();
        rustix::process::kill_process(pid, Signal::TERM).unwrap();
        eventually("the launch has died", || {
            rustix::process::test_kill_process(pid).err()
        });
        run.signal(warning);
        has(run.finish().exits(1).err, "ranksweep resume 1");

        app.write("go", "");
        let report = ran(in_lsf_job(&app, "c 1 d 1 e 1", "resume 1 --json"))
            .exits(0)
            .json();
        assert_eq!(report["points"][0]["hosts"], json!(["c", "d"]));
        assert_eq!(app.read("hosts"), "a:1,b:1\nc:1,d:1\n");
        let progress = &app.json("list")["experiments"][0]["progress"];
        assert_eq!(
            (&progress["failed"], &progress["retries"]),
            (&json!(0), &json!(0))
        );
    }
}

#[test]
fn a_launch_that_fails_by_itself_is_a_failure() {
    let app = cluster();
    app.program("broken", "exit 3", "");
    write_study(&app, "broken", "ranks = 1", 1);
    has(
        ran(in_lsf_job(&app, "a 1", "run study.toml")).exits(1).out,
        "status 3",
    );
}

#[test]
fn a_point_waits_for_a_job_that_fits_it_and_says_why() {
    let app = cluster();
    write_study(&app, "clock", "ranks = 4", 1);
    ran(in_lsf_job(&app, "a 4", "submit study.toml")).exits(0);

    let mut elsewhere = in_lsf_job(&app, "a 4", "resume 1");
    elsewhere.env("LSB_QUEUE", "gpu");
    for (command, reason) in [
        (
            app.command("resume 1"),
            "is not in a Slurm, PBS, LSF or Grid Engine job",
        ),
        (elsewhere, "this job is on `lsf-gpu`"),
        (
            in_lsf_job(&app, "b 2 c 2", "resume 1"),
            "it needs hosts with 4 cores",
        ),
    ] {
        let _resume = Background::start(command);
        wait_for_reason(&app, reason);
    }
    assert_eq!(app.read("hosts"), "");
    ran(in_lsf_job(&app, "b 2 c 4", "resume 1")).exits(0);
    assert_eq!(app.read("hosts"), "c:4\n");
}

#[test]
fn a_pinned_point_runs_on_its_host_or_waits_and_holds_up_no_other() {
    let app = cluster();
    write_study(&app, "clock", "ranks = 1\neach = 'node'", 3);
    ran(in_lsf_job(&app, "a 1 b 1", "submit study.toml")).exits(0);

    let resume = Background::start(in_lsf_job(&app, "c 1 b 1", "resume 1"));
    wait_for_reason(&app, "it must run on the host a");
    drop(resume);
    assert_eq!(app.read("hosts"), "b:1\n".repeat(3));
    ran(in_lsf_job(&app, "d 1 a 1", "resume 1")).exits(0);
    assert_eq!(app.read("hosts"), "b:1\n".repeat(3) + &"a:1\n".repeat(3));
}

#[test]
fn a_job_script_with_a_key_goes_on_when_it_is_repeated_and_one_without_says_that_it_does_not() {
    let app = cluster();
    write_study(&app, "waiter", "ranks = 1", 2);
    let script = "run study.toml --idempotency-key june --json";
    let first = Background::start(in_lsf_job(&app, "a 1", script));
    app.wait_for_starts(1);
    first.signal(Signal::TERM);
    first.finish().exits(1);
    app.write("go", "");
    let without_key = ran(in_lsf_job(&app, "b 1", "run study.toml")).exits(0);
    has(
        without_key.err,
        "experiment 1 of the same name has not ended",
    );

    app.cli("pause 1").exits(0);
    // The second of these finds all the work done.
    for hosts in ["c 1", "d 1"] {
        let report = ran(in_lsf_job(&app, hosts, script)).exits(0).json();
        assert_eq!([&report["id"], &report["points"][0]["launches"]], [1, 2]);
    }
    assert_eq!(app.read("hosts"), "a:1\nb:1\nb:1\nc:1\nc:1\n");
    write_study(&app, "waiter", "ranks = 1", 3);
    ran(in_lsf_job(&app, "a 1", script)).refuses("choose a new key");
}
