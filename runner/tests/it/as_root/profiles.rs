//! Profiles on several hosts, and under Slurm.

use serde_json::json;

use super::Rig;
use super::cluster::{Cluster, placed};
use crate::support::*;

#[test]
fn each_rank_is_profiled_on_its_own_host() {
    let app = App::new();
    app.settings("[launchers.pair]\nmpirun = '$HERE/rig/mpirun'\nhosts = ['a:1', 'b:1']");
    let _rig = Rig::start(&app, "test-hosts");
    app.uneven_program("openmpi");
    let source = placed("uneven-openmpi", "nodes = 2", "pair") + "profile = true";
    let report = app.run(&source, 0);
    let profile = &report["points"][0]["profile"];
    assert_eq!(column(&profile["ranks"], "/host"), json!(["a", "b"]));
    assert_eq!(profile["calls"][0]["count"], 10);
}

#[test]
fn a_job_holds_the_profiled_launches_and_pays_for_them() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    app.uneven_program("openmpi");
    let sweeps = POISSON.replace("[sweep]", "[[sweep]]")
        + "ranks = 2\n[[sweep]]\nkernel = 'uneven-openmpi'\nranks = 2\n";
    let source = sweeps + "[run]\nlauncher = 'batch'\nlaunches = 1\ntimeout = '3m'\nprofile = true";
    let node_hours = &app.on("check --json", &source).exits(0).json()["node_hours"];
    assert_eq!((node_hours.as_f64().unwrap() * 60.0).round(), 12.0);
    let report = app.run(&source, 0);
    let launches = column(&report["points"], "/profile/launches");
    assert_eq!(launches, json!([1, 1]), "{report}");
    assert_eq!(cluster.jobs("all"), 1);
}
