//! The launcher `mpirun`, on two hosts that share no memory.

use serde_json::json;

use super::Rig;
use crate::support::*;

fn pair() -> (App, Rig) {
    let app = App::new();
    app.settings("[launchers.pair]\nmpirun = '$HERE/rig/mpirun'\nhosts = ['a:1', 'b:1']\nprobe = ['hostname']\nmca.osc = '^ucx'");
    let rig = Rig::start(&app, "test-hosts");
    (app, rig)
}

#[test]
fn a_sweep_spans_both_and_what_needs_one_node_is_refused() {
    let (app, _rig) = pair();
    let server = app.serve();
    let run = "[run]\nlauncher = 'pair'\nlaunches = 1";
    let report = server.ends(
        server.submit(&format!("{POISSON}nodes = [1, 2]\n{run}")),
        "passed",
    );
    assert_eq!(
        column(&report["points"], "/hosts"),
        json!([["a"], ["a", "b"]])
    );
    assert_eq!(
        report["points"][0]["facts"]["checksum"],
        report["points"][1]["facts"]["checksum"]
    );
    has(column(&report["provenances"], "/probe"), "a, b");
    app.on(
        "check",
        format!("[sweep]\nkernel = 'p2p'\ntransport = 'shared'\n{run}"),
    )
    .refuses("one node");
    app.settings(
        "[launchers.plain]\nmpirun = '$HERE/rig/mpirun'\nhosts = ['a', 'b']\nmca.osc = 'sm'",
    );
    let findings = app.cli("doctor").exits(0).out;
    has(&findings, "a world of 2 ranks ran on a, b");
    assert_eq!(findings.matches("one-sided").count(), 1, "{findings}");
}

#[test]
fn a_restart_and_a_cancel_end_the_ranks_on_both() {
    let (app, _rig) = pair();
    app.program("ranked", r#"mkdir "/dev/shm/ranksweep-$RANKSWEEP_LAUNCH"; echo $$ >>"$HERE/pids"; exec "$HERE/waiter""#, "");
    let alive = || {
        app.read("pids")
            .lines()
            .filter(|pid| std::fs::read_link(format!("/proc/{pid}/exe")).is_ok())
            .count()
    };
    let server = app.serve();
    let id = server.submit("[sweep]\nkernel = 'ranked'\nnodes = 2\n[run]\nlauncher = 'pair'");
    app.wait_for_starts(2);
    server.kill();
    let server = app.serve();
    app.wait_for_starts(4);
    assert_eq!(alive(), 2);
    // Each host has its own /dev/shm, so only a visit to it clears that.
    let left_on_b = || {
        Ran::from(
            app.process(app.path("rig/on"))
                .args(["b", "ls", "/dev/shm"])
                .output()
                .unwrap(),
        )
        .out
        .matches("ranksweep-")
        .count()
    };
    assert_eq!(left_on_b(), 1);
    server.act(id, "cancel");
    assert_eq!(left_on_b(), 0);
    assert_eq!(
        (
            alive(),
            &server.ends(id, "cancelled")["points"][0]["failed_launches"]
        ),
        (0, &json!(0))
    );
}

#[test]
fn the_slow_node_is_found_and_each_keeps_a_history() {
    let (app, _rig) = pair();
    app.program(
        "uneven",
        r#"[ "$(hostname)" = b ] && cost=2 || cost=1; exec "$HERE/clock" $cost"#,
        "",
    );
    let report = app.run(
        &(study("uneven", "each = 'node'", 4) + "launcher = 'pair'"),
        0,
    );
    assert!(report["points"][0]["outlier"].is_null());
    has(&report["answer"], "hosts=b is");
    assert_eq!(
        column(&app.json("series")["series"], "/label"),
        json!(["a", "b"].map(|host| format!("uneven ranks=1 nodes=1 hosts={host}")))
    );
    let alerts = &app.json("alerts")["alerts"];
    assert_eq!(
        (column(alerts, "/kind"), column(alerts, "/state")),
        (json!(["outlier"]), json!(["confirmed"]))
    );
}

#[test]
fn a_host_that_does_not_see_the_spool_needs_it_only_after_an_upgrade() {
    let (app, _rig) = pair();
    let server = app.install_and_serve();
    let short_sweep = POISSON.replace("iterations = 100", "iterations = 2");
    let source = format!("{short_sweep}nodes = 2\n[run]\nlauncher = 'pair'\nlaunches = 1");
    let ahead = server.submit(&(study("waiter", "", 1) + "launcher = 'pair'"));
    let [shared, unshared, upgraded_unshared] = [(); 3].map(|()| {
        let id = server.submit(&source);
        server.act(id, "pause");
        id
    });
    app.write("go", "");
    server.ends(ahead, "passed");
    let finish = |id, state| {
        server.act(id, "resume");
        server.ends(id, state)
    };
    let on_b = |command: &[&str]| {
        let mut process = app.process(app.path("rig/on"));
        assert!(process.arg("b").args(command).status().unwrap().success());
    };

    on_b(&["mount", "-t", "tmpfs", "tmpfs", "data/spool"]);
    finish(unshared, "passed");
    app.install_incompatible_release();
    has(
        &finish(upgraded_unshared, "failed")["points"][0]["error"],
        "which every host must see",
    );
    on_b(&["umount", "data/spool"]);
    assert_eq!(
        finish(shared, "passed")["points"][0]["hosts"],
        json!(["a", "b"])
    );
}

#[test]
fn a_host_that_cannot_be_reached_is_skipped_and_listed() {
    let (app, _rig) = pair();
    app.settings("[launchers.three]\nmpirun = '$HERE/rig/mpirun'\nhosts = ['a', 'gone', 'b']");
    let source =
        "[sweep]\nkernel = 'clock'\neach = 'pair'\n[run]\nlaunches = 2\nlauncher = 'three'";
    let report = app.run(source, 0);
    assert_eq!(column(&report["points"], "/launches"), json!([0, 2, 0]));
    assert_eq!(
        report["notes"].to_string().matches("was skipped").count(),
        1
    );
    has(
        &report["notes"],
        "gone was skipped: it could not be reached",
    );
    has(
        &report["answer"],
        "Skipped hosts left 2 of 3 points unfinished",
    );

    app.settings("[launchers.lost]\nmpirun = '$HERE/rig/mpirun'\nhosts = ['gone']");
    let report = app.run(
        &(study("clock", "each = 'node'", 1) + "launcher = 'lost'"),
        1,
    );
    assert_eq!(report["state"], "failed");
}

#[test]
fn a_search_does_not_take_a_skipped_host_for_dropped() {
    let (app, _rig) = pair();
    app.settings("[launchers.two]\nmpirun = '$HERE/rig/mpirun'\nhosts = ['a', 'gone']");
    let source = study("clock", "each = 'node'\ncost = [1, 100]", 1)
        + "launcher = 'two'\n[best]\nover = 'cost'\ndefaults = false
        [[require]]\nmetric = 'time'\nmax = '50 s'";
    let report = app.run(&source, 4);
    assert_eq!(report["gate"], "undecided");
    assert_eq!(column(&report["best"], "/label"), json!(["cost=1"]));
    has(&report["answer"], "Skipped hosts left 2 of 4 points");
}

#[test]
fn each_pair_has_its_own_rows_and_verdicts() {
    let (app, _rig) = pair();
    let body = r#"[ "$(hostname)" = b ] || exit 0; echo 1 1; echo 2 5"#;
    app.table("bench", body, "");
    let source = "[sweep]\nkernel = 'bench'\neach = 'pair'\n[run]\nlaunches = 1\nlauncher = 'pair'\n\
        [[require]]\nmetric = 'latency'\nmax = '2 us'";
    let report = app.run(source, 3);
    assert_eq!(
        column(&report["points"], "/hosts"),
        json!([["a", "b"], ["a", "b"]])
    );
    assert_eq!(
        column(&report["requirements"], "/verdict"),
        json!(["missed", "met"])
    );
    has(
        &app.json("series")["series"][1]["label"],
        "size=2 ranks=2 nodes=2 hosts=a",
    );
}
