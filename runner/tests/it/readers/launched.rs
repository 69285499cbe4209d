//! Readers in whole experiments, with real benchmarks where Debian has them.

use serde_json::json;

use crate::support::*;

const RATING: &str = "HPCG result is VALID with a GFLOP/s rating of=";

fn register(app: &App, name: &str, body: &str, keys: &str) {
    app.script(name, body);
    app.settings(&format!("[programs.{name}]\npath = '$HERE/{name}'\n{keys}"));
}

#[test]
fn results_are_read_from_the_file_that_was_written_or_else_from_the_output() {
    let app = App::new();
    let to_file = |name| format!("echo '{RATING}2' >HPCG-Benchmark_3.1_{name}.txt");
    let hpcg = "reader = 'hpcg'";
    register(
        &app,
        "file",
        &format!("echo '{RATING}1'; {}", to_file("a")),
        hpcg,
    );
    register(&app, "output", &format!("echo '{RATING}1'"), hpcg);
    register(
        &app,
        "two",
        &format!("{}; {}", to_file("a"), to_file("b")),
        hpcg,
    );
    let sweeps =
        ["file", "output", "two"].map(|name| format!("[[sweep]]\nkernel = '{name}'\nranks = 1\n"));
    let points = &app.run(&format!("run.launches = 1\n{}", sweeps.concat()), 1)["points"];
    assert_eq!(
        column(points, "/metrics/rate/median"),
        json!([2e9, 1e9, null])
    );
    has(&points[2]["error"], "several files");

    app.cli("reread 1");
    let points = &app.json("show 1")["points"];
    assert_eq!(
        column(points, "/metrics/rate/median"),
        json!([2e9, 1e9, null])
    );
}

#[test]
fn only_what_a_launch_appends_to_the_file_of_hpcc_counts() {
    let app = App::new();
    app.write("hpccoutf.txt", "Success=0\nHPL_Tflops=9\nPTRANS_GBs=9\n");
    let body = "printf 'Success=1\\nCommWorldProcs=64\\nHPL_Tflops=1\\n' >>hpccoutf.txt";
    register(
        &app,
        "again",
        body,
        "reader = 'hpcc'\ninputs = '../hpccoutf.txt'",
    );
    let report = app.run(&study("again", "", 1), 0);
    let metrics = &report["points"][0]["metrics"];
    assert_eq!(metrics["hpl"]["median"], 1e12);
    assert_eq!(metrics.get("ptrans"), None);
    has(
        &report["notes"],
        "launched on 1 rank, but its output states 64",
    );
}

#[test]
fn a_program_adds_to_its_reader_and_replaces_parts_of_it() {
    let app = App::new();
    let keys = "reader = 'hpcg'\nexpect = 'tuned'\nreject.hot = 'throttled.*'\n\
        metrics.rate = { pattern = 'of=(\\S+)', unit = 'GF', better = 'higher' }\n\
        metrics.power = { pattern = 'kW=(\\S+)', unit = 'W', scale = 1e3, better = 'lower' }\n\
        args = ['{say}']\nparams.say = 'tuned'";
    register(&app, "own", &format!("echo '{RATING}3 kW=0.5' $1"), keys);
    let points = &app.run(
        &study("own", "say = ['tuned', 'plain', 'tuned,throttled']", 1),
        1,
    )["points"];
    assert_eq!(points[0]["metrics"]["rate"]["median"], 3.0);
    assert_eq!(points[0]["metrics"]["power"]["median"], 500.0);
    has(&points[1]["error"], "lacks");
    has(
        &points[2]["error"],
        "check `hot` failed: it printed `throttled`",
    );
}

#[test]
fn mistakes_in_the_keys_that_readers_use_are_named() {
    for (keys, message) in [
        ("reader = 'hpll'", "did you mean `hpl`"),
        ("reject.all = '.*'", "would match any output"),
        (
            "stated_ranks = { pattern = '(?<n>.)', count = 'm' }",
            "no group has that name",
        ),
        (
            "metrics.t = { pattern = '(.)', better = 'lower', scale = 0 }",
            "above 0",
        ),
        ("files.'../x' = ''", "no folder"),
        ("files.HPL.dat = ''", "in quotes"),
        (
            "rows = { keys = 'n', layouts = [{ pattern = '(?<n>.)' }] }",
            "needs a `header`",
        ),
    ] {
        let app = App::new();
        app.settings(&format!("[programs.p]\npath = 'true'\n{keys}"));
        app.on("check", study("p", "", 1)).refuses(message);
    }
}

#[test]
fn the_first_metric_that_was_printed_is_compared_and_a_wildcard_asks_for_no_other() {
    let app = App::new();
    let keys = "reader = 'ior'\nargs = ['{rate}']\nparams.rate = 1";
    register(&app, "disk", "echo \"Max Read:  $1 MiB/sec\"", keys);
    let source = study("disk", "rate = [1, 2]", 6)
        + "[compare]\nbaseline.rate = 1\nfail_if_slower = '5%'\nmetrics = ['[rw][er][ai]*']";
    let report = app.run(&source, 0);
    assert_eq!(
        column(&report["points"], "/primary_metric"),
        json!(["read", "read"])
    );
    assert_eq!(column(&report["comparisons"], "/metric"), json!(["read"]));
    let unmeasured = source.replace("'[rw][er][ai]*'", "'read', 'write*'");
    has(&app.run(&unmeasured, 4)["answer"], "write*");
}
