//! What lets one definition serve a whole benchmark suite: a family of binaries, input files that
//! are sized for the machine, several expected texts, and wildcards among compared metrics.

use serde_json::json;

use crate::support::*;

const TIME: &str = r"metrics.time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }";

#[test]
fn a_listed_value_chooses_the_executable() {
    let app = App::new();
    app.script("bench_a", "echo time=1");
    app.script("bench_b", "echo time=2");
    let family = "[programs.suite]\npath = '$HERE/bench_{test}'";
    app.settings(&format!(
        "{family}\n{TIME}\nparams.test.values = ['a', 'b', 'gone']"
    ));
    let report = app.run(&study("suite", "test = ['a', 'b']", 1), 0);
    let times = column(&report["points"], "/metrics/time/median");
    assert_eq!(times, json!([1.0, 2.0]));
    assert!(!report["notes"].to_string().contains("no effect"));

    let check = |keys| app.on("check", study("suite", keys, 1));
    check("test = '../clock'").refuses("`test`");
    check("test = ['a', 'gone']").refuses("bench_gone");
    let findings = app.cli("doctor").out;
    assert!(findings.contains("bench_gone") && !findings.contains("bench_a"));
    let starter = app.cli("init suite").exits(0).out;
    app.on("check", starter).exits(0);

    let settings = app.read("data/ranksweep.toml");
    let unlisted = settings.replace(
        "params.test.values = ['a', 'b', 'gone']",
        "params.test = 'a'",
    );
    app.write("data/ranksweep.toml", unlisted);
    check("").refuses("its values must be listed");
}

#[test]
fn each_text_of_a_list_is_expected() {
    let app = App::new();
    app.program("both", "echo time=1 A B", "expect = ['A', 'B']");
    app.program("one", "echo time=1 A", "expect = ['A', 'B']");
    app.run(&study("both", "", 1), 0);
    let report = app.run(&study("one", "", 1), 1);
    let error = report["points"][0]["error"].as_str().unwrap();
    assert!(error.ends_with("lacks \"B\""), "{error}");
}

#[test]
fn a_file_in_the_definition_is_filled_in_with_the_grid_and_the_memory() {
    let app = App::new();
    let keys = "params.n = 1\nfiles.'deck.in' = 'time={n}{grid_rows}{grid_columns}'";
    app.program("solver", r#"echo "$(cat deck.in)""#, keys);
    app.settings("[launchers.two]\nhosts = ['a:6', 'b:6']\nmemory = '4GiB'");
    app.settings("[launchers.unknown]\nhosts = ['a:6']");
    let sweep = |keys: &str| format!("[sweep]\nkernel = 'solver'\n{keys}\n");

    let local = sweep("ranks = 2\nderive.n = 'min(7, floor(memory / 1MiB))'\n[run]\nlaunches = 1");
    let report = app.run(&local, 0);
    assert_eq!(report["points"][0]["metrics"]["time"]["median"], 712.0);

    let sized = "ranks = [6, 12]\n\
        derive.n = '100 * near_square(ranks) + (memory + memory_per_host) / 1GiB'\n[run]";
    let on = |launcher| sweep(&format!("{sized}\nlauncher = '{launcher}'"));
    let checked = app.on("check --json", on("two")).exits(0).json();
    assert_eq!(column(&checked["points"], "/params/n"), json!([208, 312]));
    app.on("check", on("unknown"))
        .refuses("give the launcher a `memory`");
}

#[test]
fn a_wildcard_compares_the_metrics_that_fit_it() {
    let app = App::new();
    let metric = |name| format!("metrics.{name} = {{ pattern = '=(\\S+)', better = 'lower' }}\n");
    let keys = metric("phase_a") + &metric("phase_b") + "args = ['{n}']\nparams.n = 1";
    app.program("solver", "echo time=$1", &keys);
    let source = |metrics| {
        study("solver", "n = [1, 2]", 1)
            + &format!("[compare]\nbaseline.n = 1\nmetrics = ['{metrics}']")
    };
    let report = app.run(&source("phase_*"), 0);
    let compared = column(&report["comparisons"], "/metric");
    assert_eq!(compared, json!(["phase_a", "phase_b"]));
    app.on("check", source("stage_*"))
        .refuses("no kernel here measures");
}
