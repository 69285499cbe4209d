//! Users' own programs as kernels.

use serde_json::json;

use crate::support::*;

#[test]
fn each_launch_gets_a_fresh_folder_with_inputs_and_templates() {
    let app = App::new();
    app.write("deck.in", "n={n} ranks={ranks} {other}\n");
    app.write("mesh/cells", "7\n");
    app.script("judge", "grep -q 'n=3 ranks=1 {other}' deck.in");
    let keys = "params.n = 1\ninputs = ['../mesh']\ntemplates = ['../deck.in']\nverify = '../judge'\n\
        metrics.cells = { pattern = '(\\d+)', file = 'out', unit = '', better = 'higher' }";
    app.program(
        "solver",
        "[ -e out ] && exit 1; cp mesh/cells out; echo time=$OMP_NUM_THREADS.5D-1",
        keys,
    );
    let points = &app.run(&study("solver", "n = [3, 4]\nthreads = 2", 2), 1)["points"];
    assert_eq!(points[0]["metrics"]["cells"]["values"], json!([7.0, 7.0]));
    assert_eq!(points[0]["metrics"]["time"]["median"], 0.25);
    assert!(points[0]["metrics"]["wall_time"]["median"].is_f64());
    has(&points[1]["error"], "rejected the result");
    assert_eq!(
        std::fs::read_dir(app.path("data/spool")).unwrap().count(),
        2,
        "only the folders of failures are kept"
    );
}

#[test]
fn a_program_that_misbehaves_fails_its_point_with_the_reason() {
    let cases = [
        ("echo time=nan PASSED", "not a finite number"),
        ("echo PASSED", "`time` is missing"),
        ("echo last words; kill -SEGV $$", "segmentation fault"),
        (
            "ulimit -v 200000; exec python3 -c 'bytearray(1 << 30)'",
            "out of memory",
        ),
        ("yes flood | head -c 20000000; exit 3", "status 3"),
    ];
    let app = App::new();
    let mut source = "run.launches = 1\n".to_owned();
    for (index, (body, _)) in cases.iter().enumerate() {
        app.program(&format!("p{index}"), body, "expect = 'PASSED'");
        source += &format!("[[sweep]]\nkernel = 'p{index}'\nranks = 1\n");
    }
    let report = app.run(&source, 1);
    for (index, (_, reason)) in cases.into_iter().enumerate() {
        let point = &report["points"][index];
        has(&point["error"], reason);
        assert!(point["metrics"]["time"]["median"].is_null());
    }
    let logs = app.cli("logs 1 --failed").out;
    assert!(
        logs.contains("last words")
            && logs.contains("of output left out")
            && logs.len() < 1_200_000
    );
}

#[test]
fn one_launch_that_fails_its_check_fails_the_point() {
    let app = App::new();
    let fails_the_second_time =
        r#"echo >>"$HERE/count"; echo time=1; [ "$(wc -l <"$HERE/count")" = 2 ] || echo PASSED"#;
    app.program("flaky", fails_the_second_time, "expect = 'PASSED'");
    let point = &app.run(&study("flaky", "", 3), 1)["points"][0];
    has(&point["error"], "lacks");
    assert!(point["metrics"]["time"]["median"].is_null());
}

#[test]
fn a_corrected_pattern_reads_the_stored_logs_again() {
    let app = App::new();
    app.program("solver", r#"echo >>"$HERE/count"; echo 'took 4.5 s'"#, "");
    app.run(&study("solver", "", 2), 1);
    app.write(
        "data/ranksweep.toml",
        app.read("data/ranksweep.toml").replace("time=(", "took ("),
    );
    assert_eq!(app.json("reread 1")["state"], "passed");
    assert_eq!(
        app.json("show 1")["points"][0]["metrics"]["time"]["values"],
        json!([4.5, 4.5])
    );
    assert_eq!(app.json("series")["series"][0]["recent"], json!([4.5]));
    assert_eq!(app.read("count").len(), 2);
}

#[test]
fn a_program_may_print_the_records_of_the_worker() {
    let app = App::new();
    let worker =
        std::path::Path::new(env!("CARGO_BIN_EXE_ranksweep")).with_file_name("ranksweep-worker");
    let flag = ranksweep_protocol::arguments::RECORDS_FLAG;
    app.settings(&format!("[programs.own]\npath = {worker:?}\nargs = ['{flag}', 'p2p', 'm=9', 'n=9']\nmetrics.rate = {{ unit = 'flop/s', better = 'higher' }}"));
    let point = &app.run(&study("own", "", 1), 0)["points"][0];
    assert!(point["metrics"]["rate"]["median"].is_f64());
    assert_eq!(point["facts"]["corner"].as_f64(), Some(11.0 * 16.0));
}

#[test]
fn netpipe_runs_as_the_docs_show_it() {
    let (app, page) = (
        App::new(),
        std::fs::read_to_string(repository().join("docs/programs.md")).unwrap(),
    );
    let block = |kind: &str| {
        crate::examples::blocks(&page, kind)
            .into_iter()
            .find(|block| block.contains("netpipe"))
            .unwrap()
    };
    app.settings(block("toml settings"));
    let report = app
        .on("run --json --set launches=1 --set size=[8]", block("toml"))
        .exits(0)
        .json();
    assert!(
        report["points"][0]["metrics"]["latency"]["median"]
            .as_f64()
            .unwrap()
            > 0.0
    );
}
