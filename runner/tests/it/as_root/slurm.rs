//! The launcher `slurm`, on a real controller without accounting.

use serde_json::json;

use super::cluster::{Cluster, on_slurm};
use crate::reproducing::{register_reader, reproduce_all};
use crate::support::*;
use crate::together;

#[test]
fn launches_share_an_allocation_across_launchers() {
    let cluster = Cluster::start();
    cluster.launcher("inside", "start_with = 'mpirun'");
    let variants = "[variants]\nsrun.launcher = 'batch'\nmpirun.launcher = 'inside'";
    let source =
        format!("{POISSON}ranks = [1, 2]\n[run]\nlaunches = 2\ntimeout = '3m'\n{variants}");
    assert_eq!(
        cluster.app.on("check --json", &source).exits(0).json()["node_hours"]
            .as_f64()
            .map(|hours| (hours * 60.0).round()),
        Some(24.0)
    );
    let server = cluster.app.serve();
    let report = server.ends(server.submit(&source), "passed");
    assert_eq!(column(&report["points"], "/launches"), json!([2, 2, 2, 2]));
    assert_eq!(cluster.jobs("all"), 1);

    let report = server.ends(
        server.submit(&on_slurm("clock", "each = 'node'", 1)),
        "passed",
    );
    assert_eq!(report["points"].as_array().unwrap().len(), 2);
    has(&report["notes"], "ghost was skipped");
    assert_eq!(
        std::fs::read_dir(cluster.app.path("data/spool"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn pending_is_shown_and_not_timed_and_a_restart_picks_the_job_up() {
    let cluster = Cluster::start();
    let (app, server) = (&cluster.app, cluster.app.serve());
    cluster.shell("scontrol update PartitionName=main State=DOWN");
    let id = server.submit(&on_slurm("waiter", "", 3));
    server.waits_because(id, "is pending: PartitionDown");
    server.kill();
    cluster.shell("scontrol update PartitionName=main State=UP");
    app.wait_for_starts(1);
    drop(app.serve());

    let server = app.serve();
    app.write("go", "");
    assert_eq!(server.ends(id, "passed")["points"][0]["launches"], 3);
    assert_eq!((cluster.jobs("all"), app.read("started").len()), (1, 3));
}

#[test]
fn a_job_that_is_taken_away_is_tried_again_and_a_cancel_ends_it() {
    let cluster = Cluster::start();
    let (app, server) = (&cluster.app, cluster.app.serve());
    let id = server.submit(&on_slurm("waiter", "", 2));
    app.wait_for_starts(1);
    cluster.shell("scancel --user nobody");
    app.wait_for_starts(2);
    let progress = &server.get(&format!("/experiments/{id}"))["progress"];
    assert_eq!([&progress["retries"], &progress["failed"]], [1, 0]);

    server.act(id, "cancel");
    server.ends(id, "cancelled");
    assert_eq!(
        (cluster.jobs("pending,running,completing"), app.strays()),
        (0, vec![])
    );
}

#[test]
fn a_sweep_outlasts_an_outage_of_the_controller() {
    let cluster = Cluster::start();
    let (app, server) = (&cluster.app, cluster.app.serve());
    cluster.shell("scontrol update PartitionName=main State=DOWN");
    let id = server.submit(&on_slurm("clock", "", 2));
    server.waits_because(id, "is pending");
    let unsubmitted = server.submit(&on_slurm("clock", "", 1));
    server.act(unsubmitted, "pause");
    cluster.shell("\"$PWD/rig/controller\" stop");
    server.waits_because(id, "Slurm does not answer");
    cluster.shell("\"$PWD/rig/controller\" start && scontrol update PartitionName=main State=UP");
    assert_eq!(server.ends(id, "passed")["points"][0]["launches"], 2);

    cluster.shell("\"$PWD/rig/controller\" stop");
    server.act(unsubmitted, "resume");
    server.waits_because(unsubmitted, "Slurm does not answer");
    cluster.shell("\"$PWD/rig/controller\" start && scontrol update PartitionName=main State=UP");
    server.ends(unsubmitted, "passed");
    assert_eq!(
        server.get(&format!("/experiments/{unsubmitted}"))["progress"]["retries"],
        1
    );
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn what_can_never_start_or_costs_too_much_says_why() {
    let cluster = Cluster::start();
    cluster.launcher("long", "partition = 'short'\ntime_limit = '1h'");
    cluster.launcher("capped", "max_node_hours = 1");
    let report = cluster
        .app
        .run(&(study("clock", "", 2) + "launcher = 'long'"), 1);
    has(&report["points"][0]["error"], "can never start (Partition");
    assert_eq!(cluster.jobs("pending"), 0);
    cluster
        .app
        .on("run", study("waiter", "", 10) + "launcher = 'capped'")
        .refuses("the operator's cap is 1");
    cluster
        .app
        .on(
            "run",
            on_slurm("clock", "", 1).replace("ranks = 1", "nodes = 3"),
        )
        .refuses("2 usable hosts");
}

#[test]
fn pending_and_later_jobs_outlast_an_upgrade_and_a_restart() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    let server = app.install_and_serve();
    cluster.shell("scontrol update PartitionName=main State=DOWN");
    let source = format!("{POISSON}ranks = 1\n[run]\nlaunches = 1\nlauncher = 'batch'");
    let [pending, later, after_restart] = [(); 3].map(|()| server.submit(&source));
    server.act(after_restart, "pause");
    server.waits_because(pending, "is pending");
    app.install_incompatible_release();
    cluster.shell("scontrol update PartitionName=main State=UP");
    server.ends(pending, "passed");
    server.ends(later, "passed");
    drop(server);

    let server = app.serve();
    server.act(after_restart, "resume");
    app.assert_one_installed_worker(&server.ends(after_restart, "passed"));
    assert_eq!((cluster.jobs("all"), app.entries_in("data/spool")), (3, 0));
}

#[test]
fn a_shutdown_does_not_wait_for_a_cancel_that_cannot_get_through() {
    let cluster = Cluster::start();
    let mut server = cluster.app.serve();
    cluster.shell("scontrol update PartitionName=main State=DOWN");
    let id = server.submit(&on_slurm("clock", "", 1));
    server.waits_because(id, "is pending");
    cluster.shell("\"$PWD/rig/controller\" stop");
    server.act(id, "cancel");
    assert_eq!(server.stop(), Some(0));

    cluster.shell("\"$PWD/rig/controller\" start");
    let report = cluster.app.serve().ends(id, "cancelled");
    assert_eq!(report["points"][0]["failed_launches"], 0);
    assert_eq!(cluster.jobs("pending,running"), 0);
}

#[test]
fn a_program_of_another_mpi_fails_under_srun_and_names_the_plugin() {
    let cluster = Cluster::start();
    cluster.app.world_program("mpich");
    cluster.launcher("pmi2", "mpi = 'pmi2'");
    let source = on_slurm("world-mpich", "", 1).replace("ranks = 1", "ranks = 2");
    let report = cluster.app.run(&source, 1);
    has(&report["points"][0]["error"], "built for another MPI");
    has(&report["points"][0]["error"], "pmi2");
    let source = source.replace("'batch'", "'pmi2'");
    let report = cluster.app.run(&source, 0);
    assert_eq!(report["points"][0]["metrics"]["world"]["median"], 2.0);

    cluster.app.world_program("openmpi");
    cluster.app.run(&source.replace("mpich", "openmpi"), 1);
}

#[test]
fn the_operators_list_of_nodes_does_not_move_a_pinned_point() {
    let cluster = Cluster::start();
    cluster.launcher("listed", "sbatch_args = ['--nodelist=twin']");
    let source = study("clock", "each = 'node'", 1) + "launcher = 'listed'";
    let points = &cluster.app.run(&source, 0)["points"];
    assert_eq!(column(points, "/hosts"), column(points, "/pinned"));
}

#[test]
fn the_rows_of_each_node_come_back_from_the_job() {
    let cluster = Cluster::start();
    cluster.app.table("bench", "echo 1 1; echo 2 4", "");
    let report = cluster.app.run(&on_slurm("bench", "each = 'node'", 2), 0);
    let values = column(&report["points"], "/metrics/latency/values");
    assert_eq!(
        values,
        json!([[1.0, 1.0], [4.0, 4.0], [1.0, 1.0], [4.0, 4.0]])
    );
    assert_eq!(report["sweeps"][0]["axes"], json!(["size", "hosts"]));
    has(&report["answer"], "No host stands out");
}

#[test]
fn a_program_from_git_is_built_before_its_job() {
    let cluster = Cluster::start();
    let repo = Repo::with_solver(&cluster.app, "");
    let commit = repo.commit_cost(3);
    let report = cluster.app.run(&on_slurm("solver", "", 2), 0);
    assert_eq!(report["points"][0]["metrics"]["time"]["median"], 3.0);
    assert_eq!(report["provenances"][0]["commit"], commit);
    assert_eq!((repo.builds(), cluster.jobs("all")), (1, 1));
}

#[test]
fn a_wrapper_under_srun_knows_its_rank_and_its_files_come_home() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    app.script("noter", r#"echo "noted $1" >"$1"; shift; exec "$@""#);
    app.settings("[wrappers.noter]\npath = '$HERE/noter'\nargs = ['r{rank}']\nkeep = 'r*'");
    let run = "[run]\nlaunches = 1\nlauncher = 'batch'\nwrapper = 'noter'";
    let server = app.serve();
    let id = server.submit(&format!("{POISSON}ranks = 2\n{run}"));
    server.ends(id, "passed");
    let files = &server.get("/experiments/1/files")["files"];
    assert_eq!(column(files, "/name"), json!(["r0", "r1"]));
    assert_eq!(server.get("/files/2"), "noted r1\n");
}

#[test]
fn points_are_measured_together_in_a_job_and_a_crash_fails_one() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    together::write_recording_worker(app);
    cluster.launcher("recording", "worker = '$HERE/worker'");
    let source = |launches: u32| {
        let run = format!("[run]\nlauncher = 'recording'\nlaunches = {launches}");
        format!("{}together = true\n{run}", together::CURVE)
    };
    let report = app.run(&source(2), 0);
    assert_eq!(
        column(&report["points"], "/launches"),
        json!([2, 2, 2, 2, 2])
    );
    assert_eq!(together::take_starts(app), [5, 5]);

    app.write("fault", "abort@1");
    let report = app.run(&source(1), 1);
    has(
        &together::only_failure(app, &report)["error"],
        "a rank aborted",
    );
    assert_eq!(together::take_starts(app), [5, 2]);
    assert_eq!(cluster.jobs("all"), 2);
}

#[test]
fn a_launch_is_repeated_in_a_job_of_its_own() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    register_reader(app);
    cluster.launcher("inside", "start_with = 'mpirun'");
    app.run(&on_slurm("reader", "n = [1, 2]", 1), 1);
    let kernel = format!("{POISSON}ranks = 2\n[run]\nlaunches = 1\nlauncher = 'inside'");
    app.run(&kernel, 0);

    let jobs_before = cluster.jobs("all");
    let [passed, failed] = reproduce_all(app, 1).try_into().ok().unwrap();
    has(passed.exits(0).out, "size=1 `n` is 1 |\ntime=1");
    has(failed.exits(7).out, "diverged");
    has(reproduce_all(app, 2).remove(0).exits(0).out, "time");
    assert_eq!(cluster.jobs("all"), jobs_before + 3);
}
