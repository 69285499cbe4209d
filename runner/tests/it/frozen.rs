//! What was submitted is what runs, whatever becomes of the settings.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::*;

const SETTINGS: &str = "data/ranksweep.toml";

/// Adds the program `echo`, which waits for the file `go` and then gives its argument as its time.
fn with_echo(keys: &str) -> App {
    let app = App::new();
    app.program("echo", r#""$HERE/waiter" >/dev/null; echo "time=$1""#, keys);
    app
}

fn edit_settings(app: &App, from: &str, to: &str) {
    let settings = app.read(SETTINGS);
    has(&settings, from);
    app.write(SETTINGS, settings.replace(from, to));
}

fn times(report: &Value) -> &Value {
    &report["points"][0]["metrics"]["time"]
}

#[test]
fn resume_goes_on_without_the_settings_that_run_was_given() {
    let app = with_echo("args = ['7']");
    std::fs::rename(app.path(SETTINGS), app.path("own.toml")).unwrap();
    app.write("study.toml", study("echo", "", 2));
    let mut run = app.command("run study.toml --config own.toml");
    let run = run.stderr(Stdio::piped()).spawn().unwrap();
    app.wait_for_starts(1);
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    has(Ran::from(run.wait_with_output().unwrap()).err, "resume 1");

    app.write("go", "");
    app.cli("resume 1").exits(0);
    assert_eq!(times(&app.json("show 1"))["values"], json!([7.0, 7.0]));
}

#[test]
fn the_suggested_resume_names_the_folder_that_run_was_given() {
    let app = App::new();
    app.write("study.toml", study("waiter", "", 1));
    let options = "--data 'my results' --config data/ranksweep.toml";
    let mut run = Background::start(app.command(&format!("run study.toml {options}")));
    run.says("Experiment 1");
    run.signal(Signal::INT);
    let suggested = format!("resume 1 {options}");
    has(
        run.finish().exits(1).err,
        &format!("`ranksweep {suggested}`"),
    );
    app.write("go", "");
    assert_eq!(app.json(&suggested)["state"], "passed");
}

#[test]
fn another_path_changes_neither_the_program_nor_the_starter() {
    let app = App::new();
    let time = r"metrics.time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }";
    app.settings(&format!("[programs.solver]\npath = 'solver'\n{time}"));
    app.script("first/solver", "echo time=1");
    app.script("second/solver", "echo time=1000");
    app.script("second/mpirun", "echo this is another MPI; exit 1");
    app.write("study.toml", study("solver", "", 2));
    let with_folder_on_path = |line: &str, folder: &str| {
        let usual_path = std::env::var("PATH").unwrap();
        let path = format!("{}:{usual_path}", app.path(folder).display());
        Ran::from(app.command(line).env("PATH", path).output().unwrap())
    };
    for (id, folder) in [(1, "second"), (2, "empty")] {
        with_folder_on_path("submit study.toml", "first").exits(0);
        let resumed = with_folder_on_path(&format!("resume {id} --json"), folder);
        assert_eq!(times(&resumed.exits(0).json())["values"], json!([1.0, 1.0]));
    }
    std::fs::remove_file(app.path("second/mpirun")).unwrap();
    let rerun = with_folder_on_path("rerun 1 --json", "second")
        .exits(0)
        .json();
    assert_eq!(times(&rerun)["values"], json!([1000.0, 1000.0]));
}

#[test]
fn a_rerun_is_reviewed_under_the_settings_of_today() {
    let app = with_echo("args = ['1', '{build}']\nparams.n = 1");
    app.write("go", "");
    let builds = "[variants.old]\nbuild = 'old'\n[variants.new]\nbuild = 'new'";
    let original = app.run(&(study("echo", "", 1) + builds), 0);
    has(&original["notes"], "`n` has no effect");

    edit_settings(&app, "'1', '{build}'", "'{n}', '{build}'");
    assert_eq!(app.json("rerun 1")["notes"], json!([]));
    edit_settings(&app, "'{n}', '{build}'", "'{n}'");
    app.cli("rerun 1").refuses("the variants differ in `build`");

    app.write(SETTINGS, "");
    app.cli("rerun 1").refuses("--config");
    app.cli("reread 1")
        .refuses("the settings do not have `echo`");
}

#[test]
fn settings_that_are_empty_or_missing_fail_no_launch() {
    for is_missing in [false, true] {
        let app = with_echo("args = ['7']");
        let server = app.serve();
        let id = server.submit(&study("echo", "", 2));
        app.wait_for_starts(1);
        app.write(SETTINGS, "");
        if is_missing {
            std::fs::remove_file(app.path(SETTINGS)).unwrap();
        }
        app.write("go", "");
        let report = server.ends(id, "passed");
        assert_eq!(times(&report)["values"], json!([7.0, 7.0]));
    }
}

#[test]
fn the_old_definition_runs_to_the_end_and_a_rerun_starts_a_new_series() {
    let app = with_echo("args = ['1']");
    let server = app.serve();
    let id = server.submit(&study("echo", "", 2));
    app.wait_for_starts(1);
    edit_settings(&app, "args = ['1']", "args = ['1000']\nversion = 2");
    edit_settings(&app, "unit = 's'", "unit = 'ms'");
    app.write("go", "");
    let first = server.ends(id, "passed");
    assert_eq!(times(&first)["values"], json!([1.0, 1.0]));
    assert_eq!(times(&first)["unit"], "s");

    server.act(id, "rerun");
    let rerun = server.ends(2, "passed");
    assert_eq!(times(&rerun)["values"], json!([1000.0, 1000.0]));
    assert_eq!(times(&rerun)["unit"], "ms");
    assert_eq!(rerun["kernels"][0]["version"], 2);
    let mut series = server.get("/series")["series"].take();
    let of_time = |series: &Value| series["metric"] == "time";
    series.as_array_mut().unwrap().retain(of_time);
    assert_eq!(column(&series, "/unit"), json!(["s", "ms"]));
    assert_eq!(column(&series, "/recent"), json!([[1.0], [1000.0]]));

    // Today's unit would turn the first experiment's 1 s into 1 ms.
    app.cli("reread 1").refuses("ran version 1 of `echo`");
    assert_eq!(times(&server.ends(id, "passed"))["unit"], "s");
}

#[test]
fn a_reread_moves_the_values_to_the_series_of_a_corrected_unit() {
    let app = with_echo("args = ['5']");
    app.write("go", "");
    app.run(&study("echo", "", 1), 0);
    edit_settings(&app, "unit = 's'", "unit = 'ms'");
    app.json("reread 1");
    assert_eq!(times(&app.json("show 1"))["unit"], "ms");
    let mut series = app.json("series")["series"].take();
    let has_times = |series: &Value| series["metric"] == "time" && series["recent"] != json!([]);
    series.as_array_mut().unwrap().retain(has_times);
    assert_eq!(column(&series, "/unit"), json!(["ms"]));
}

#[test]
fn an_edited_template_changes_nothing_and_an_edited_input_is_found_out() {
    let app = App::new();
    app.write("deck", "time={n}\n");
    app.write("mesh/cells", "1\n");
    let body = r#""$HERE/waiter" >/dev/null; cat deck"#;
    app.program("templated", body, "params.n = 3\ntemplates = ['../deck']");
    app.program(
        "meshed",
        "echo time=$(cat mesh/cells)",
        "inputs = ['../mesh']",
    );
    let server = app.serve();
    let templated = server.submit(&study("templated", "", 2));
    let meshed = server.submit(&study("meshed", "", 1));
    app.wait_for_starts(1);
    app.write("deck", "time=1000\n");
    app.write("mesh/cells", "2\n");
    app.write("go", "");

    let report = server.ends(templated, "passed");
    assert_eq!(times(&report)["values"], json!([3.0, 3.0]));
    let report = server.ends(meshed, "failed");
    has(&report["points"][0]["error"], "has changed since");
    server.act(meshed, "rerun");
    assert_eq!(times(&server.ends(3, "passed"))["values"], json!([2.0]));

    std::fs::remove_file(app.path("deck")).unwrap();
    app.on("check", study("templated", "", 1))
        .refuses("of program `templated` does not exist");
}

#[test]
fn a_rerun_keeps_its_values_and_takes_the_default_of_a_new_parameter() {
    let app = with_echo("args = ['{n}']\nparams.n = 1");
    app.write("go", "");
    app.run(&study("echo", "", 1), 0);
    edit_settings(&app, "['{n}']", "['{n}{m}']");
    edit_settings(&app, "params.n = 1", "params.n = 2\nparams.m = 5");
    let rerun = app.json("rerun 1");
    assert_eq!(rerun["points"][0]["params"], json!({"n": 1, "m": 5}));
    assert_eq!(times(&rerun)["values"], json!([15.0]));
}

#[test]
fn a_rerun_is_refused_where_the_operator_has_withdrawn_something() {
    let app = with_echo("args = ['{n}']\nparams.n = 1");
    app.settings("[allow]\nenv = ['KNOB']\n[launchers.own]\nmax_node_hours = 100");
    app.write("go", "");
    app.run(
        &(study("echo", "n = 9", 1) + "env.KNOB = 'on'\nlauncher = 'own'"),
        0,
    );
    let original = app.read(SETTINGS);
    for (from, to, refusal) in [
        ("[programs.echo]", "[programs.other]", "the program `echo`"),
        ("[launchers.own]", "[launchers.other]", "the launcher `own`"),
        ("['KNOB']", "[]", "`KNOB` is no longer allowed"),
        (
            "['{n}']\nparams.n = 1",
            "[]",
            "`n` of `echo` has been removed",
        ),
        (
            "params.n = 1",
            "params.n = { default = 1, max = 8 }",
            "at most 8",
        ),
        (
            "params.n = 1",
            "params.n = 1\nparams.m.min = 1",
            "no default",
        ),
        ("hours = 100", "hours = 1e-9", "the operator's cap"),
    ] {
        app.write(SETTINGS, &original);
        edit_settings(&app, from, to);
        app.cli("rerun 1").refuses(refusal);
    }
    assert_eq!(column(&app.json("list")["experiments"], "/id"), json!([1]));
}

#[test]
fn the_runs_that_confirm_an_alert_repeat_the_definition_that_raised_it() {
    let app = App::new();
    let body = r#""$HERE/waiter" >/dev/null; exec "$HERE/clock" "$1""#;
    app.program("nightly", body, "args = ['1']");
    app.settings("[tracking]\nconfirm_every = '0.1s'");
    app.write("go", "");
    let server = app.serve();
    for _ in 0..12 {
        server.ends(server.submit(&study("nightly", "", 1)), "passed");
    }
    std::fs::remove_file(app.path("go")).unwrap();
    app.write("level", "1.3");
    server.submit(&study("nightly", "", 1));
    edit_settings(&app, "args = ['1']", "args = ['1000']");
    app.write("go", "");

    eventually("the first re-run is queued", || {
        (server.send("GET /experiments/14", &[], "").0 == 200).then_some(())
    });
    assert_eq!(server.get("/experiments/14")["origin"], "confirmation");
    let median = times(&server.ends(14, "passed"))["median"]
        .as_f64()
        .unwrap();
    assert!((median - 1.3).abs() < 0.01, "{median}");
}

#[test]
fn definitions_stay_in_their_data_folder_and_an_import_is_never_run() {
    let app = App::new();
    app.write("deck", "licence=hunter2\n");
    app.program("licensed", "echo time=1", "templates = ['../deck']");
    let server = app.serve();
    server.ends(server.submit(&study("licensed", "", 1)), "passed");
    let stored = app.sql("data/ranksweep.db", "SELECT content FROM definitions");
    has(&stored, "hunter2");
    assert!(!stored.contains("waiter"), "only what it uses is stored");
    for path in [
        "/experiments/1",
        "/experiments/1/report",
        "/launches/1",
        "/export",
    ] {
        let answer = server.get(path).to_string();
        assert!(!answer.contains("hunter2"), "{path}: {answer}");
    }
    let reader = format!("Bearer {}", server.read_token);
    let (status, _) = server.send("POST /backup", &[("authorization", &reader)], "");
    assert_eq!(status, 403);

    let elsewhere = "--data elsewhere --config data/ranksweep.toml";
    app.cli("export --all -o all.jsonl").exits(0);
    app.cli(&format!("import all.jsonl {elsewhere}")).exits(0);
    app.cli(&format!("rerun 1 {elsewhere}"))
        .refuses("was imported");
}

#[test]
fn work_that_was_stored_without_definitions_waits_for_settings_that_fit() {
    let app = with_echo("args = ['7']");
    app.write("go", "");
    app.on("submit", study("echo", "", 1)).exits(0);
    let as_in_format_2 = "DELETE FROM definitions RETURNING 'deleted'";
    app.sql("data/ranksweep.db", as_in_format_2);
    let original = app.read(SETTINGS);

    app.write(SETTINGS, "");
    let server = app.serve();
    server.waits_because(1, "no longer have the program `echo`");
    app.write(SETTINGS, original.replace("unit = 's'", "unit = 'ms'"));
    server.waits_because(1, "the metrics of `echo` have changed");
    server.ends(server.submit(&study("clock", "", 1)), "passed");
    assert_eq!(app.read("started"), "");

    app.write(SETTINGS, original);
    assert_eq!(times(&server.ends(1, "passed"))["values"], json!([7.0]));
}

#[test]
fn an_experiment_keeps_the_cap_that_it_was_submitted_under() {
    let app = App::new();
    app.settings("[launchers.local]\nmax_node_hours = 100");
    let server = app.serve();
    let id = server.submit(&study("waiter", "", 2));
    app.wait_for_starts(1);
    edit_settings(&app, "hours = 100", "hours = 1e-9");
    app.write("go", "");
    assert_eq!(server.ends(id, "passed")["points"][0]["launches"], 2);
}
