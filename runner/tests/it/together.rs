//! `together = true`: points share launches, and keep their own results.

use serde_json::{Value, json};

use crate::support::*;

/// Five points that can all share a launch.
pub const CURVE: &str = "[sweep]\nkernel = 'pingpong'\nsize = [1, 2, 4, 8, 16]\niterations = 2\n";

/// It adds each launch's arguments to the file `starts`. While there is a file `fault`, that fault
/// strikes the point that was third in the first launch, whose size it keeps in `victim`.
const RECORDING_WORKER: &str = r#"
if [ "$1" = --records ]; then
    [ "${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}" = 0 ] && echo "$*" >>"$HERE/starts"
    if [ -e "$HERE/fault" ]; then
        [ -s "$HERE/victim" ] || { echo "$8" >"$HERE/victim.$$"; mv "$HERE/victim.$$" "$HERE/victim"; }
        export RANKSWEEP_FAULT="$(cat "$HERE/fault")" RANKSWEEP_FAULT_AT="$(cat "$HERE/victim")"
    fi
fi
"#;

/// Writes the script `worker`, which runs `prelude` and then the real worker.
fn write_worker(app: &App, prelude: &str) {
    let real = app.built("ranksweep-worker");
    let body = format!(
        "REAL='{}'\n{prelude}\nexec \"$REAL\" \"$@\"",
        real.display()
    );
    app.script("worker", &body);
}

pub fn write_recording_worker(app: &App) {
    write_worker(app, RECORDING_WORKER);
}

fn recording_app() -> App {
    let app = App::new();
    write_recording_worker(&app);
    app.settings("[launchers.local]\nworker = '$HERE/worker'");
    app
}

/// The number of points that each launch was given since the last call.
pub fn take_starts(app: &App) -> Vec<usize> {
    let starts = app.read("starts");
    app.write("starts", "");
    let points = |line: &str| 1 + line.matches("--then").count();
    starts.lines().map(points).collect()
}

fn curve(run_keys: &str) -> String {
    format!("{CURVE}together = true\n[run]\n{run_keys}\n")
}

/// Asserts that the point that the fault struck has failed, and no other. Gives that point.
#[track_caller]
pub fn only_failure<'a>(app: &App, report: &'a Value) -> &'a Value {
    let points = report["points"].as_array().unwrap();
    let (failed, passed): (Vec<_>, Vec<_>) =
        points.iter().partition(|point| point["state"] == "failed");
    assert_eq!((failed.len(), passed.len()), (1, 4), "{report}");
    assert!(passed.iter().all(|point| point["launches"] == 1));
    let size = &failed[0]["params"]["size"];
    assert_eq!(app.read("victim").trim(), format!("size={size}"));
    failed[0]
}

#[test]
fn a_round_is_one_launch_and_points_keep_their_keys_and_histories() {
    let app = recording_app();
    let server = app.serve();
    let shared = server.ends(server.submit(&curve("launches = 3\nseed = 1")), "passed");
    let starts = app.read("starts");
    let orders: std::collections::HashSet<_> = starts.lines().collect();
    assert_eq!(orders.len(), 3, "{starts}");
    assert_eq!(take_starts(&app), [5; 3]);
    assert_eq!(
        column(&shared["points"], "/launches"),
        json!([3, 3, 3, 3, 3])
    );
    assert_eq!(shared["provenances"][0]["launched"], "together");

    let launches = &server.get("/experiments/1/launches")["launches"];
    for listed in launches.as_array().unwrap() {
        let launch = server.get(&format!("/launches/{}", listed["id"]));
        let mut points = shared["points"].as_array().unwrap().iter();
        let point = points.find(|point| point["key"] == launch["point"]);
        let size = &point.unwrap()["params"]["size"];
        let command = launch["command"].as_str().unwrap().replace('\'', "");
        assert!(
            command.ends_with(&format!("pingpong iterations=2 size={size}")),
            "{command}"
        );
        assert_eq!(column(&launch["checks"], "/passed"), json!([true]));
        assert!(launch["wall"].as_f64().unwrap() > 0.0);
    }

    // A share of a launch says nothing of how long a whole one takes.
    let separately = format!("{CURVE}[run]\nlaunches = 1");
    let expected = |source: &str| server.ask("POST /check", source)["expected_seconds"].clone();
    assert!(expected(&separately).is_null() && expected(&curve("")).is_number());

    let series_before = column(&server.get("/series")["series"], "/id");
    let separate = server.ends(server.submit(&separately), "passed");
    assert_eq!(take_starts(&app), [1; 5]);
    assert_eq!(
        column(&separate["points"], "/key"),
        column(&shared["points"], "/key")
    );
    assert!(separate["provenances"][0]["launched"].is_null());
    let count = |ids: &Value| ids.as_array().unwrap().len();
    let series_after = column(&server.get("/series")["series"], "/id");
    assert!(count(&series_before) >= 5 && count(&series_after) == count(&series_before));

    let rerun = server.act(1, "rerun")["id"].as_i64().unwrap();
    server.ends(rerun, "passed");
    assert_eq!(take_starts(&app), [5; 3]);
}

#[test]
fn a_point_that_crashes_or_is_wrong_fails_alone_and_those_after_it_are_launched_again() {
    for (fault, reason) in [
        ("panic@1", "rank 1 was made to panic"),
        ("abort@1", "signal 6"),
        ("value", "check `payload` failed"),
    ] {
        let app = recording_app();
        app.write("fault", fault);
        let report = app.run(&curve("launches = 1"), 1);
        has(&only_failure(&app, &report)["error"], reason);
        assert_eq!(take_starts(&app), [5, 2]);
        let logs_of = |query| app.sql("data/ranksweep.db", query);
        let of_failed = "SELECT text FROM logs JOIN launches ON id = launch WHERE state = 'failed'";
        has(
            logs_of(of_failed),
            "it followed other points in its launch: pingpong",
        );
        let of_passed = "SELECT coalesce(group_concat(text), '') FROM logs
            JOIN launches ON id = launch WHERE state = 'passed'";
        assert!(!logs_of(of_passed).contains("ranksweep-worker: error"));
    }
}

#[test]
fn a_point_that_hangs_times_out_alone() {
    let app = recording_app();
    app.write("fault", "hang");
    let report = app.run(&curve("launches = 1\ntimeout = '6s'"), 1);
    has(&only_failure(&app, &report)["error"], "timed out after 6 s");
    assert_eq!(take_starts(&app), [5, 2]);
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn what_has_passed_outlasts_a_kill_and_a_cancel() {
    let app = recording_app();
    app.write("fault", "hang");
    let server = app.serve();
    let id = server.submit(&curve("launches = 1"));
    let two_have_passed = |experiment: &Value| experiment["progress"]["passed"] == 2;
    server.until(id, "two points pass", two_have_passed);
    server.kill();
    std::fs::remove_file(app.path("fault")).unwrap();
    let server = app.serve();
    let report = server.ends(id, "passed");
    assert_eq!(
        column(&report["points"], "/launches"),
        json!([1, 1, 1, 1, 1])
    );
    assert_eq!(take_starts(&app), [5, 3]);
    assert_eq!(app.strays(), [""; 0]);

    app.write("victim", "");
    app.write("fault", "hang");
    let id = server.submit(&curve("launches = 1"));
    server.until(id, "two points pass", two_have_passed);
    let progress = &server.act(id, "cancel")["progress"];
    assert_eq!([&progress["passed"], &progress["failed"]], [2, 0]);
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn a_pause_ends_the_launch_between_two_points() {
    let app = recording_app();
    let waits = r#"[ "$1" = --records ] && until [ -e "$HERE/go" ]; do sleep 0.02; done"#;
    write_worker(&app, &[RECORDING_WORKER, waits].join("\n"));
    // Each point sleeps for a second.
    let source = "[sweep]\nkernel = 'ebmc'\nranks = 1\ntracking = 'sleep'\nparticles = 5000\n\
                  data = 1024\nseed = { from = 1, to = 50 }\ntogether = true\n[run]\nlaunches = 1";
    let server = app.serve();
    let id = server.submit(source);
    eventually("the launch starts", || {
        (!app.read("starts").is_empty()).then_some(())
    });
    server.act(id, "pause");
    app.write("go", "");
    let count = |state: &str| {
        let page = server.get(&format!("/experiments/{id}/launches?state={state}"));
        page["launches"].as_array().unwrap().len()
    };
    eventually("the launch ends", || (count("running") == 0).then_some(()));
    assert!(count("passed") > 0 && count("queued") > 0 && count("failed") == 0);
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn adaptive_rounds_share_launches_too() {
    let app = recording_app();
    // Fewer than six launches give no interval, so no point is precise enough before the last.
    let source = curve("launches = { min = 2, max = 4, precision = '1%' }");
    let report = app.run(&source, 0);
    assert_eq!(
        column(&report["points"], "/launches"),
        json!([4, 4, 4, 4, 4])
    );
    assert_eq!(take_starts(&app), [5; 4]);
}

#[test]
fn only_points_that_start_mpi_alike_share_a_launch() {
    let app = recording_app();
    let source = "
        [[sweep]]
        kernel = 'reduce'
        ranks = 1
        algorithm = ['mpi', 'ring', 'direct']
        size = [8, 16]
        iterations = 2
        together = true
        variants = 'free'
        [[sweep]]
        kernel = 'stream'
        ranks = [1, 2]
        size = [64, 128, 256]
        together = true
        [[sweep]]
        kernel = 'stream'
        ranks = 1
        size = 64
        variants = 'free'
        [variants]
        free.bind = 'none'
        usual = {}
        [run]
        launches = 1";
    let report = app.run(source, 0);
    let mut starts = take_starts(&app);
    starts.sort();
    assert_eq!(starts, [1, 2, 2, 3, 3, 3, 4]);
    has(
        &report["notes"],
        "no effect on 1 point that a sweep without it also has",
    );
}

#[test]
fn every_kernel_passes_its_checks_after_other_points() {
    let app = recording_app();
    let sweeps = [
        "'poisson2d'\nnx = 32\nny = 32\niterations = 4\nserial = true\nmethod = ['plain', 'blocked']",
        "'p2p'\nm = 32\nn = 8\niterations = 1\ntransport = ['rma', 'shared', 'sendrecv']",
        "'ebmc'\nparticles = 10\nbands = 2\ndata = 64\nvirtual_node_size = 1\ngroup_nodes = 2\n\
         fetch = ['rget', 'iallgather']",
        "'reduce'\nsize = 64\niterations = 2\nvirtual_node_size = [0, 1]",
        "'rma'\ncount = 2\niterations = 2\nsync = ['fence', 'lock', 'pscw']",
        "'collective'\niterations = 2\noperation = ['barrier', 'allreduce', 'alltoall']",
    ];
    let sweeps = sweeps.map(|keys| format!("[[sweep]]\ntogether = true\nkernel = {keys}\n"));
    app.run(&format!("{}[run]\nlaunches = 1", sweeps.concat()), 0);
    assert_eq!(take_starts(&app).len(), sweeps.len());
}

#[test]
fn a_setting_that_mpi_ignores_fails_every_point_of_the_launch() {
    let app = App::new();
    let source = curve("launches = 1\nmca.coll_tuned_allreduce_algorithm = 99");
    let report = app.run(&source, 1);
    for point in report["points"].as_array().unwrap() {
        has(&point["error"], "Open MPI ignored the value");
    }
}

#[test]
fn what_cannot_share_a_launch_is_explained() {
    let app = App::new();
    let notes = |source: &str| app.on("check --json", source).exits(0).json()["notes"].clone();
    let openshmem = "[sweep]\nkernel = 'p2p'\ntransport = ['rma', 'openshmem']\nm = [8, 16]\n";
    has(
        notes(&format!("{openshmem}together = true")),
        "no effect on 2 points of `p2p`, since OpenSHMEM",
    );
    has(
        notes(&format!("{POISSON}ranks = [1, 2]\ntogether = true")),
        "each of its points starts MPI in another way",
    );
    app.settings("[wrappers.plain]\npath = 'env'");
    has(
        notes(&curve("wrapper = 'plain'")),
        "5 points of `pingpong`, since a wrapper",
    );
    assert_eq!(notes(&app.cli("init pingpong").exits(0).out), json!([]));

    app.on("check --set together=true", study("clock", "", 1))
        .refuses("`clock` is a program");
    app.on("check", format!("{CURVE}together = 3"))
        .refuses("together");
    let mixed = "[[sweep]]\nkernel = 'clock'\ntogether = true\n[[sweep]]\nkernel = 'pingpong'";
    has(notes(mixed), "On `clock`, `together` has no effect");
    assert!(!app.cli("init clock").exits(0).out.contains("together"));

    app.program(
        "own",
        "echo time=1",
        "args = ['{together}']\nparams.together = 1",
    );
    let checked = app.on("check --json", study("own", "together = [2, 3]", 1));
    assert_eq!(checked.exits(0).json()["point_count"], 2);
}

#[test]
fn a_worker_that_does_not_know_it_gets_a_launch_for_each_point() {
    let app = recording_app();
    let two_points = "[sweep]\nkernel = 'stream'\nranks = 1\nsize = [64, 128]\ntogether = true\n\
                      [run]\nlaunches = 1";
    let refuses_several = r#"case "$*" in *--then*) exit 2; esac"#;
    let says_nothing_of_it =
        r#"[ "$1" = assess ] && { "$REAL" assess | sed 's/"sharing"/"unknown"/g'; exit; }"#;
    write_worker(
        &app,
        &[RECORDING_WORKER, refuses_several, says_nothing_of_it].join("\n"),
    );
    has(
        &app.run(two_points, 0)["notes"],
        "worker is of an earlier release",
    );
    assert_eq!(take_starts(&app), [1, 1]);

    // The repeat that confirms an alert goes by what an earlier worker said.
    write_worker(&app, &[RECORDING_WORKER, refuses_several].join("\n"));
    app.run(two_points, 0);
    assert_eq!(take_starts(&app), [2, 1, 1]);
}

#[test]
fn check_suggests_it_where_starting_mpi_is_most_of_the_time() {
    let app = App::new();
    let suggests = |line: &str, source: &str| {
        let checked = app.on(line, source).exits(0);
        checked.out.contains("With `together = true`")
    };
    assert!(suggests("check", CURVE));
    assert!(!suggests("check --set together=true", CURVE));
    assert!(!suggests("check --set iterations=10000000", CURVE));
    assert!(!suggests("check", &format!("{POISSON}ranks = [1, 2]")));
    assert!(!suggests("check", &study("clock", "cost = [1, 2, 3]", 1)));
}

#[test]
fn check_and_progress_tell_how_often_mpi_is_started() {
    let app = recording_app();
    let two_variants = format!("{CURVE}ranks = 2\ntogether = true\n[variants.a]\n[variants.b]\n");
    let source = format!("{two_variants}[run]\nlaunches = 2\n");
    let checked = app.on("check --json", &source).json();
    assert_eq!(
        (&checked["launches"], &checked["starts"]),
        (&json!(20), &json!(4))
    );
    has(
        &app.on("check", &source).out,
        "20 launches in 4 starts of MPI",
    );
    assert!(app.on("check --json", CURVE).json().get("starts").is_none());

    let ran = app.on("run", &source).exits(0);
    has(&ran.err, "Experiment 1: 20 launches in 4 starts of MPI");
    assert_eq!(take_starts(&app), [5; 4]);
}
