//! Programs from git under Slurm.

use std::os::unix::process::CommandExt;

use serde_json::json;

use super::cluster::{Cluster, on_slurm, placed};
use crate::support::*;

#[test]
fn a_range_is_measured_and_bisected_in_jobs() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    let repo = Repo::with_solver(app, "");
    let commits = [10, 10, 20].map(|cost| repo.commit_cost(cost));
    let source = on_slurm("solver", "", 1);
    app.on("run --commits main~2..main", source).exits(0);
    let history = &app.json("history 1")["observations"];
    assert_eq!(column(history, "/value"), json!([10.0, 20.0]));

    app.write("study.toml", on_slurm("solver", "", 4));
    let found = app.json("bisect study.toml main~2 main");
    assert_eq!(column(&found["culprits"], "/commit"), json!([commits[2]]));
    let probes = found["probes"].as_array().unwrap().len();
    assert_eq!((repo.builds(), cluster.jobs("all")), (3, 2 + probes));
}

/// Starts a cluster with the launcher `site`, whose jobs do not end while the file `epilog` is there.
fn cluster_with_epilog() -> Cluster {
    let cluster = Cluster::start();
    let squeue = r#"[ -e "$HERE/epilog" ] && exec echo '1|COMPLETING|0:01|None'
exec $REAL "$@""#;
    cluster.launcher_with_stand_in("site", "", "squeue", squeue);
    cluster
}

/// Has a build wait for a job that is launching but not for its epilog, and a job for a build that
/// is under way.
fn jobs_and_builds_take_turns(app: &App, server: &Server, job: &str) {
    let repo = Repo::with_solver(app, "");
    app.write("repo/hook", "sleep 600");
    repo.commit_cost(1);
    let first_job = server.submit(job);
    app.wait_for_starts(1);
    let built = server.submit(&study("solver", "", 1));
    server.waits_because(built, "waits until this host is free");
    assert_eq!(repo.builds(), 0);
    app.write("epilog", "");
    app.write("go", "");

    server.waits_because(built, "is being built");
    std::fs::remove_file(app.path("epilog")).unwrap();
    let starts = app.read("started");
    let second_job = server.submit(job);
    server.waits_because(second_job, "job waits for a build");
    assert_eq!(app.read("started"), starts);
    server.act(built, "cancel");
    server.ends(first_job, "passed");
    server.ends(second_job, "passed");
}

#[test]
fn a_job_on_the_building_host_never_overlaps_a_build() {
    let cluster = cluster_with_epilog();
    let app = &cluster.app;
    jobs_and_builds_take_turns(app, &app.serve(), &placed("waiter", "ranks = 1", "site"));
}

#[test]
fn nor_does_one_that_is_driven_from_another_host() {
    let cluster = cluster_with_epilog();
    let app = &cluster.app;
    // The service takes its host for the node `twin`, and the job's driver does not.
    let mut command = app.process("unshare");
    let script = "hostname twin && exec setpriv --reuid 65534 --regid 65534 --clear-groups \
                  \"$0\" serve --listen 127.0.0.1:0";
    command.uid(0).gid(0).args(["--uts", "sh", "-c", script]);
    command.arg(app.built("ranksweep"));
    command.env("RANKSWEEP_LOG", "warn");
    let on_both = placed("waiter", "nodes = 2\nranks = 2", "site");
    jobs_and_builds_take_turns(app, &Server::start(command), &on_both);
}

#[test]
fn a_job_is_held_up_neither_by_a_killed_builder_nor_by_a_lock_that_nobody_can_take() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    let repo = Repo::with_solver(app, "");
    app.write("repo/hook", "sleep 654");
    repo.commit_cost(1);
    let server = app.serve();
    server.submit(&study("solver", "", 1));
    let is_building = || {
        app.strays()
            .iter()
            .any(|line| line.starts_with("sleep") && line.contains("654"))
    };
    eventually("the build hangs", || is_building().then_some(()));
    let job = server.submit(&on_slurm("waiter", "", 1));
    server.waits_because(job, "job waits for a build");
    server.kill();
    app.wait_for_starts(1);
    assert!(!is_building());
    app.write("go", "");

    std::fs::remove_dir_all(app.path("locks")).unwrap();
    app.write("locks", "This is no folder.");
    let server = app.serve();
    server.ends(job, "passed");
    server.ends(server.submit(&on_slurm("waiter", "", 1)), "passed");
}
