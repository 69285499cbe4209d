//! `profile = true`: extra launches that say where the time went, and are no samples.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

fn profiled(program: &str, keys: &str, launches: u32) -> String {
    study(program, keys, launches) + "profile = true\n"
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_program_gets_a_profile_and_its_timings_stay_clean() {
    let app = App::new();
    app.uneven_program("openmpi");
    let source = profiled("uneven-openmpi", "", 2).replace("ranks = 1", "ranks = 2");
    let report = app.run(&source, 0);
    let point = &report["points"][0];
    assert_eq!(point["metrics"]["time"]["values"], json!([1.5, 1.5]));
    assert_eq!([&point["launches"], &point["profile"]["launches"]], [2, 2]);

    let profile = &point["profile"];
    let call = &profile["calls"][0];
    assert_eq!(column(&profile["calls"], "/name"), json!(["MPI_Allreduce"]));
    assert_eq!([&call["count"], &call["bytes"]], [10, 320]);
    let [waiting, slow] = [0, 1].map(|rank| &profile["ranks"][rank]);
    assert!(number(&slow["other"]) >= 0.4, "{profile}");
    assert_eq!(call["time_on_busiest_rank"], slow["mpi"]);
    assert_eq!(slow["host"], point["hosts"][0]);
    let [mpi, other] = ["mpi", "other"].map(|part| number(&waiting[part]) + number(&slow[part]));
    assert!((number(&profile["mpi_share"]) - mpi / (mpi + other)).abs() < 1e-9);
    assert!((number(&profile["imbalance"]) - 2.0 * number(&slow["other"]) / other).abs() < 1e-9);
    assert!(number(&profile["peak_memory"]) > f64::from(64 << 20));
    assert!(number(&profile["cpu_time"]) > 0.0);
    assert_ne!(profile["counters"].is_null(), profile["reason"].is_null());

    let logs = app.cli("logs 1 --profiled").exits(0).out;
    assert_eq!(logs.matches("time=9.5\n").count(), 2, "{logs}");
    assert!(!logs.contains("@ranksweep") && !app.cli("logs 1").out.contains("9.5"));

    let server = app.serve();
    let progress = &server.get("/experiments/1")["progress"];
    assert_eq!([&progress["planned"], &progress["passed"]], [2, 2]);
    let ids = |query| {
        let page = server.get(&format!("/experiments/1/launches{query}"));
        column(&page["launches"], "/id")
    };
    assert_eq!(ids(""), json!([1, 3]));
    assert_eq!(ids("?profiled=true"), json!([2, 4]));
    has(&server.get("/launches/2")["command"], "--profile");
}

#[test]
fn a_profile_lasts_through_reread_prune_archives_and_rerun() {
    let app = App::new();
    app.uneven_program("openmpi");
    app.replace_in_settings("'time=(\\S+)'", "'tiem=(\\S+)'");
    let misread = app.run(&profiled("uneven-openmpi", "", 1), 1);
    has(&misread["points"][0]["profile_reason"], "launch failed");
    app.replace_in_settings("tiem", "time");
    app.cli("reread 1").exits(0);
    let points = app.json("show 1")["points"].clone();
    assert_eq!(points[0]["profile"]["calls"][0]["count"], 5);
    assert_eq!(points[0]["metrics"]["time"]["values"], json!([1.5]));

    app.cli("prune --older-than 0s").exits(0);
    assert_eq!(app.json("show 1")["points"], points);
    let elsewhere = App::new();
    elsewhere.write("all.jsonl", app.cli("export --all").exits(0).out);
    elsewhere.cli("import all.jsonl").exits(0);
    let imported = &elsewhere.json("show 1")["points"][0];
    for field in ["profile", "metrics", "launches", "state"] {
        assert_eq!(imported[field], points[0][field]);
    }

    let again = app.json("rerun 1 --wait");
    assert_eq!(again["points"][0]["profile"]["launches"], 1);
}

#[test]
fn an_interrupted_profiled_launch_is_resumed_and_pushed_as_no_sample() {
    let app = App::new();
    app.uneven_program("openmpi");
    let body = r#"if [ -n "$RANKSWEEP_PROFILE_OUTPUT" ] && [ ! -e "$HERE/go" ]; then
    touch "$HERE/held"; sleep 600
fi
exec "$HERE/uneven-openmpi""#;
    app.script("hold", body);
    app.replace_in_settings("/uneven-openmpi'", "/hold'");
    app.write("study.toml", profiled("uneven-openmpi", "", 2));
    let run = app.in_background("run study.toml");
    eventually("a profiled launch", || {
        app.path("held").exists().then_some(())
    });
    run.signal(Signal::INT);
    run.finish().exits(1);
    app.write("go", "");
    let resumed = app.json("resume 1");

    let shared = App::new();
    let server = shared.serve();
    let mut push = app.command(&format!("push 1 --machine alps --to {}", server.url));
    push.env("RANKSWEEP_PUSH_TOKEN", &server.token);
    Ran::from(push.output().unwrap()).exits(0);
    for report in [resumed, server.get("/experiments/1/report")] {
        let point = &report["points"][0];
        assert_eq!(point["metrics"]["time"]["values"], json!([1.5, 1.5]));
        assert_eq!([&point["launches"], &point["profile"]["launches"]], [2, 2]);
    }
}

#[test]
fn what_cannot_be_profiled_keeps_its_timings_and_says_why() {
    let app = App::new();
    app.uneven_program("openmpi");
    app.uneven_program("mpich");
    app.write("alone.c", "int main(void) { return 0; }");
    let mut compiler = app.process("cc");
    compiler.args(["-static", "alone.c", "-o", "alone"]);
    Ran::from(compiler.output().unwrap()).exits(0);
    app.settings("[programs.alone]\npath = '$HERE/alone'");

    let cases = [
        ("kernel = 'alone'", "linked statically"),
        ("kernel = 'clock'", "no call of MPI_Init"),
        ("kernel = 'uneven-mpich'", "another MPI"),
        (
            "kernel = 'uneven-openmpi'\nmode = 'aborts'",
            "a profiled launch failed",
        ),
    ];
    let sweeps = cases.map(|(sweep, _)| format!("[[sweep]]\nranks = 1\n{sweep}\n"));
    let report = app.run(
        &(sweeps.concat() + "[run]\nlaunches = 1\nprofile = true"),
        0,
    );
    for (place, (_, reason)) in cases.iter().enumerate() {
        let point = &report["points"][place];
        assert_eq!([&point["launches"], &point["failed_launches"]], [1, 0]);
        assert_eq!(point["profile"], Value::Null);
        has(&point["profile_reason"], reason);
    }
    assert_eq!(app.json("list")["experiments"][0]["progress"]["failed"], 0);
}

#[test]
fn a_launcher_without_a_worker_times_programs_and_profiles_none() {
    let app = App::new();
    app.settings("[launchers.bare]\nworker = '$HERE/missing'");
    let report = app.run(&(profiled("clock", "", 1) + "launcher = 'bare'"), 0);
    has(&report["points"][0]["profile_reason"], "was not found");
}

#[test]
fn points_that_share_their_timed_launches_are_each_profiled_alone() {
    let sweep = "[sweep]\nkernel = 'pingpong'\nsize = [8, 800]\niterations = 10\ntogether = true\n";
    let report = App::new().run(&format!("{sweep}[run]\nlaunches = 1\nprofile = true"), 0);
    let [small, large] = [0, 1].map(|place| {
        let calls = report["points"][place]["profile"]["calls"].as_array();
        let bytes = calls.unwrap().iter().map(|call| number(&call["bytes"]));
        bytes.sum::<f64>()
    });
    assert!(small < large, "{report}");
    assert_eq!(column(&report["points"], "/launches"), json!([1, 1]));
}

#[test]
fn set_profiles_a_kernel_and_leaves_a_programs_own_parameter_alone() {
    let app = App::new();
    let source = format!("{POISSON}ranks = 2\n[run]\nlaunches = 1");
    let report = app.on("run --json --set profile=true", &source).exits(0);
    assert!(number(&report.json()["points"][0]["profile"]["mpi_share"]) > 0.0);

    let launches = |line: &str, source| app.on(line, source).exits(0).json()["launches"].clone();
    let checked = "check --json --set profile=true";
    assert_eq!(launches(checked, study("clock", "", 10)), 16);
    app.program(
        "own",
        "echo time=1",
        "args = ['{profile}']\nparams.profile = false",
    );
    assert_eq!(launches(checked, study("own", "", 10)), 10);
    app.on("check --set profile=7", &source)
        .refuses("true or false");
}
