//! Nothing acknowledged is lost, nothing is counted twice, and no process is left behind.

use std::process::Stdio;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::*;

/// It ignores SIGTERM, forks into a session of its own, and leaves a temporary file.
pub const STUBBORN: &str =
    r#"trap '' TERM; setsid sleep 600 & mktemp >"$HERE/temporary"; exec "$HERE/waiter""#;

fn is_clean(app: &App) {
    assert_eq!(app.strays(), [""; 0]);
    let temporary = app.read("temporary");
    assert!(
        !temporary.is_empty() && !std::path::Path::new(temporary.trim()).exists(),
        "{temporary}"
    );
}

#[test]
fn a_timeout_and_a_cancel_leave_nothing_of_a_stubborn_program() {
    let app = App::new();
    app.program("stubborn", STUBBORN, "");
    let server = app.serve();
    let id = server.submit(&study("stubborn", "", 1));
    app.wait_for_starts(1);
    assert!(app.strays().len() >= 3);
    server.act(id, "cancel");
    is_clean(&app);

    let report = server.ends(
        server.submit(&(study("stubborn", "", 1) + "timeout = '2s'")),
        "failed",
    );
    has(&report["points"][0]["error"], "timed out after 2 s");
    is_clean(&app);
}

#[test]
fn after_a_kill_the_interrupted_launch_is_cleared_and_run_again() {
    let app = App::new();
    app.program(
        "stubborn",
        &format!("[ -e \"$HERE/started\" ] && exec \"$HERE/waiter\"; {STUBBORN}"),
        "",
    );
    let server = app.serve();
    let id = server.submit(&study("stubborn", "", 2));
    app.wait_for_starts(1);
    server.kill();
    let server = app.serve();
    app.wait_for_starts(2);
    app.write("go", "");
    server.ends(id, "passed");
    assert_eq!(
        server.get("/experiments/1")["progress"],
        json!({"planned": 2, "passed": 2, "failed": 0, "retries": 0, "seconds_left": null})
    );
    is_clean(&app);
}

#[test]
fn ctrl_c_and_sigterm_stop_cleanly_and_can_be_resumed() {
    let app = App::new();
    app.write("study.toml", study("waiter", "", 2));
    let run = app
        .command("run study.toml")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    app.wait_for_starts(1);
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    has(
        Ran::from(run.wait_with_output().unwrap()).exits(1).err,
        "ranksweep resume 1",
    );
    assert_eq!(app.strays(), [""; 0]);

    let mut server = app.serve();
    app.wait_for_starts(2);
    assert_eq!((server.stop(), app.strays().len()), (Some(0), 0));
    app.write("go", "");
    assert_eq!(app.json("resume 1")["points"][0]["launches"], 2);
}

/// `KILLS=200` makes it the long version.
#[test]
fn kills_at_random_moments_end_with_exactly_the_planned_launches() {
    let kills: u32 = std::env::var("KILLS").map_or(12, |count| count.parse().unwrap());
    let (app, mut random) = (App::new(), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    let (source, mut ids) = (
        format!("{POISSON}ranks = [1, 2]\n[run]\nlaunches = 2"),
        Vec::new(),
    );
    for _ in 0..kills {
        let server = app.serve();
        if server.get("/experiments?state=active")["experiments"] == json!([]) {
            ids.push(server.submit(&source));
        }
        std::thread::sleep(Duration::from_millis(random.random_range(0..1500)));
        server.kill();
    }
    let server = app.serve();
    for &id in &ids {
        assert_eq!(
            column(&server.ends(id, "passed")["points"], "/launches"),
            json!([2, 2])
        );
    }
    drop(server);
    assert_eq!(app.strays(), [""; 0]);
    assert_eq!(app.sql("data/ranksweep.db", "PRAGMA integrity_check"), "ok");
    let count = |rows: &str| {
        app.sql(
            "data/ranksweep.db",
            format!("SELECT count(*) || '' FROM {rows}").leak(),
        )
    };
    // A long run on a noisy machine suspects changes, and queues re-runs of its own.
    let launches = "launches JOIN experiments ON experiments.id = experiment";
    println!(
        "{} re-runs",
        count(&format!("{launches} WHERE origin = 'confirmation'"))
    );
    for rows in [
        launches,
        &format!("{launches} JOIN results ON launch = launches.id"),
    ] {
        let planned = count(&format!("{rows} WHERE origin != 'confirmation'"));
        assert_eq!(planned, (4 * ids.len()).to_string(), "{rows}");
    }
    assert_eq!(count("batches"), "0");
}

#[test]
fn an_unreachable_host_is_tried_a_bounded_number_of_times() {
    let app = App::new();
    app.script(
        "ssh",
        "echo 'ssh: connect to host far port 22: No route to host' >&2; exit 255",
    );
    app.settings("[launchers.far]\nhosts = ['far:2']\nmca.plm_rsh_agent = '$HERE/ssh'\nmca.if_base_do_not_resolve = 1");
    let report = app.run(&(study("clock", "", 1) + "launcher = 'far'"), 1);
    has(
        &report["points"][0]["error"],
        "given up after 3 retries: a host could not be reached",
    );
    assert_eq!(app.json("list")["experiments"][0]["progress"]["retries"], 3);
}

#[test]
fn a_starter_that_dies_of_a_broken_pipe_is_tried_again_but_a_rank_is_not() {
    let app = App::new();
    app.script(
        "fragile",
        r#"case "$*" in *clock*) mkdir "$HERE/died" && kill -PIPE $$ ;; esac; exec mpirun.mpich "$@""#,
    );
    app.program("piped", "kill -PIPE $$", "");
    app.settings("[launchers.fragile]\nmpirun = '$HERE/fragile'");
    app.run(&(study("clock", "", 1) + "launcher = 'fragile'"), 0);
    assert!(app.path("died").exists());

    let report = app.run(&study("piped", "", 1), 1);
    assert_eq!(
        report["points"][0]["error"],
        "a rank crashed with signal 13"
    );
}

#[test]
fn a_backup_taken_during_a_sweep_is_restored_and_goes_on() {
    let app = App::new();
    let server = app.serve();
    let report = server.ends(server.submit(&study("clock", "", 2)), "passed");
    server.submit(&study("waiter", "", 1));
    app.wait_for_starts(1);
    app.cli("backup copy.db").exits(0);
    app.cli("backup copy.db").refuses("exists already");
    drop(server);

    let restored = App::new();
    std::fs::copy(app.path("copy.db"), restored.path("data/ranksweep.db")).unwrap();
    // It runs the program that it was submitted with, which is in the first folder.
    app.write("go", "");
    let server = restored.serve();
    assert_eq!(server.ends(1, "passed"), report);
    server.ends(2, "passed");
}

#[test]
fn pruning_drops_logs_and_samples_and_keeps_reports_and_histories() {
    let app = App::new();
    let server = app.serve();
    let report = server.ends(server.submit(&study("clock", "", 2)), "passed");
    let history = server.get("/series/1");
    assert_eq!(app.json("prune --older-than 1d")["launches"], 0);
    assert_eq!(app.json("prune --older-than 0s")["launches"], 2);
    assert_eq!(
        (
            server.get("/launches/1/log"),
            &server.get("/launches/1")["readings"][0]["samples"]
        ),
        (json!(""), &json!([]))
    );
    assert_eq!(
        (server.ends(1, "passed"), server.get("/series/1")),
        (report, history)
    );
}
