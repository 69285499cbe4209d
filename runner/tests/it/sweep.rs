//! From an experiment's text to its report, with the worker's kernels.

use serde_json::json;

use crate::support::*;

#[test]
fn a_sweep_is_verified_summarised_and_kept() {
    let app = App::new();
    let source = format!(
        "name = 'études'\n{POISSON}ranks = [1, 2]\nscaling = 'strong'\n[run]\nlaunches = 6"
    );
    let report = app.run(&source, 0);
    assert_eq!(
        (&report["name"], &report["state"]),
        (&json!("études"), &json!("passed"))
    );
    assert_eq!(column(&report["points"], "/launches"), json!([6, 6]));
    for point in report["points"].as_array().unwrap() {
        let [low, median, high] =
            ["low", "median", "high"].map(|key| point["metrics"]["time"][key].as_f64().unwrap());
        assert!(0.0 < low && low <= median && median <= high);
        assert!(
            (point["facts"]["sum"].as_f64().unwrap() / -7_792.948_278_615_792 - 1.0).abs() < 1e-10
        );
        assert_eq!(
            (&point["params"]["method"], &point["checks"][0]["passed"]),
            (&json!("fused"), &json!(true))
        );
    }
    assert!(report["points"][1]["scaling"]["efficiency"]["low"].is_f64());
    assert_eq!(app.json("show 1"), report);
    has(app.cli("show 1").out, "95% interval");
    assert!(app.on("check --json", &source).json()["expected_seconds"].is_f64());

    let server = app.serve();
    assert_eq!(server.get("/experiments/1/report"), report);
    let launches = &server.get("/experiments/1/launches")["launches"];
    assert_eq!(
        column(launches, "/round"),
        json!([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5])
    );
    let launch = server.get("/launches/1");
    has(&launch["provenance"]["mpi_library"], "MPI");
    let again = Ran::from(
        app.process("sh")
            .args(["-c", launch["command"].as_str().unwrap()])
            .output()
            .unwrap(),
    );
    has(again.exits(0).out, "time");
}

#[test]
fn every_kernel_runs_and_a_result_is_set_against_its_ceiling() {
    let app = App::new();
    let sweeps = [
        "'stream'\nsize = '1MiB'",
        "'pingpong'\niterations = 10",
        "'p2p'\nm = 50\nn = 50",
        "'ebmc'\nparticles = 100\ndata = '64KiB'\nbands = 2\nmatrix = '@matrix.txt'",
        "'reduce'\nsize = '8KiB'",
        "'rma'\ncount = 100",
    ];
    app.write("matrix.txt", "\u{feff}2 2\r\n0.5 1\r\n0 1");
    let source = sweeps
        .map(|sweep| format!("[[sweep]]\nkernel = {sweep}\nranks = 2\n"))
        .concat();
    let report = app.run(&format!("{source}[run]\nlaunches = 1"), 0);
    assert_eq!(
        column(&report["points"], "/state"),
        json!(vec!["passed"; 6])
    );
    let point = &app.run(&format!("{POISSON}[run]\nlaunches = 1"), 0)["points"][0];
    assert_eq!(point["ceiling"]["source"]["experiment"], 1);
}

#[test]
fn more_ranks_than_cores_work_and_are_marked() {
    let ranks = std::thread::available_parallelism().unwrap().get() + 1;
    let source = format!(
        "[sweep]\nkernel = 'reduce'\nsize = '1KiB'\nranks = [1, {ranks}]\n[run]\nlaunches = 1"
    );
    assert_eq!(
        column(&App::new().run(&source, 0)["points"], "/oversubscribed"),
        json!([false, true])
    );
}

#[test]
fn a_wrong_answer_fails_its_point_and_the_rest_go_on() {
    let app = App::new();
    app.settings("[allow]\nenv = ['RANKSWEEP_FAULT']");
    let source = format!(
        "{POISSON}[variants.good]\n[variants.bad]\nenv.RANKSWEEP_FAULT = 'nan'\n[run]\nlaunches = 2"
    );
    let points = &app.run(&source, 1)["points"];
    assert_eq!(column(points, "/state"), json!(["passed", "failed"]));
    has(&points[1]["error"], "check `");
    let time = &points[1]["metrics"]["time"];
    assert!(time["median"].is_null() && time["reason"].is_string());
}

#[test]
fn two_mpi_libraries_are_compared_each_with_its_modules() {
    let app = App::new();
    app.write("modules/other", "#%Module\nsetenv FLAVOUR plum\n");
    app.program(
        "flavour",
        r#"echo "$FLAVOUR ${PMI_SIZE:+hydra}" >>"$HERE/seen"; echo time=1"#,
        "",
    );
    app.settings("[launchers.mpich]\nmpirun = 'mpirun.mpich'\nmodules = ['$HERE/modules/other']");
    let variants =
        "[variants.a]\n[variants.b]\nlauncher = 'mpich'\n[compare]\nbaseline.variant = 'a'";
    let report = app.run(&(study("flavour", "", 1) + variants), 0);
    let mut seen: Vec<String> = app.read("seen").lines().map(Into::into).collect();
    seen.sort();
    assert_eq!(seen, [" ", "plum hydra"]);
    has(&report["provenances"], "modules/other");
}

#[test]
fn adaptive_launches_stop_on_the_width_of_the_interval() {
    let app = App::new();
    app.program(
        "erratic",
        r#"echo >>"$HERE/count"; echo "time=$(wc -l <"$HERE/count")""#,
        "",
    );
    let source = "sweep = [{ kernel = 'clock', ranks = 1 }, { kernel = 'erratic', ranks = 1 }]\n\
        run.launches = { min = 6, max = 9, precision = '5%' }";
    assert_eq!(
        column(&app.run(source, 0)["points"], "/launches"),
        json!([6, 9])
    );
}
