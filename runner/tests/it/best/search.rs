//! `[best]`, with real launches of a program whose times are known.

use serde_json::{Value, json};

use super::{app, point};
use crate::support::{column, has, study};

fn search(keys: &str, launches: u32) -> String {
    study("tuned", keys, launches) + "[best]\nover = ['env.SLOW']\n"
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn it_drops_the_hopeless_and_measures_the_rest_afresh() {
    let app = app();
    let source = search("env.SLOW = [3, 1, 1.005, 2]", 4);
    let required = "[[require]]\nmetric = 'time'\nmax = '1.5 s'";
    let report = app.run(&(source.clone() + required), 0);
    assert_eq!(report["gate"], "passed");
    assert_eq!(
        column(&report["points"], "/state"),
        json!(["dropped", "passed", "passed", "dropped", "passed"])
    );
    assert_eq!(
        column(&report["points"], "/launches"),
        json!([2, 6, 6, 2, 4])
    );
    assert_eq!(app.read("calls").lines().count(), 20);

    let best = &report["best"][0];
    let winner = point(&report, "env.SLOW=1");
    assert_eq!(best["point"], winner["key"]);
    assert_eq!(
        best["ties"],
        json!([point(&report, "env.SLOW=1.005")["key"]])
    );
    assert_eq!(best["defaults"], point(&report, "env.SLOW=default")["key"]);
    assert_eq!(
        winner["metrics"]["time"]["values"],
        json!([1.0, 1.001, 1.002, 1.0])
    );
    let gain = &best["gain"];
    assert!(
        3.98 < number(&gain["low"]) && number(&gain["high"]) < 4.02,
        "{gain}"
    );
    assert_eq!(best["flags"], "-x SLOW=1");
    has(
        &report["answer"],
        "The best is env.SLOW=1, with a median time of 1.00 s: 4.00× as fast",
    );

    let pasted = study("tuned", "", 1) + best["variant"].as_str().unwrap();
    let checked = app.on("check --json", pasted).exits(0).json();
    assert_eq!(checked["points"][0]["setup"], winner["setup"]);

    for format in ["table", "markdown", "html", "csv", "junit"] {
        let shown = app.cli(&format!("show 1 --format {format}")).exits(0).out;
        has(&shown, "dropped");
        assert!(
            !shown.contains("FAILED") && !shown.contains("<failure"),
            "{shown}"
        );
    }
    let series = app.cli("series").exits(0).out;
    assert!(
        series.contains("env.SLOW=1.005") && !series.contains("env.SLOW=3"),
        "{series}"
    );

    app.write("all.jsonl", app.cli("export --all").exits(0).out);
    app.cli("import all.jsonl --data other").exits(0);
    let copy = app.json("show 1 --data other");
    assert_eq!(copy["best"], report["best"]);
    assert_eq!(
        column(&copy["points"], "/state"),
        column(&report["points"], "/state")
    );

    // The rerun searches from the start, so a setting that has become the best wins it.
    app.write("lucky-3", "1000");
    let rerun = app.json("rerun 1");
    let rerun = app.json(&format!("show {}", rerun["id"]));
    assert_eq!(rerun["best"][0]["label"], "env.SLOW=3");

    // The first winner is behind now, and might have become slower.
    has(
        app.cli("compare 1 2 --fail-if-slower 5%").exits(4).out,
        "search dropped",
    );
    let gate = "[compare]\nagainst = { experiment = 1 }\nfail_if_slower = '5%'";
    let gated = app
        .on("run --json --set launches=6", source + gate)
        .exits(0)
        .json();
    assert_eq!(gated["comparisons"].as_array().unwrap().len(), 3);
    assert_eq!(point(&gated, "env.SLOW=2")["state"], "dropped");
}

#[test]
fn an_optional_metric_keeps_all_its_fresh_values_and_none_from_the_search() {
    let app = app();
    // Each setting has two launches in the search, and the first of them gives no `call`.
    let script = r#"echo "time=$SLOW"; echo >>"$HERE/calls-$SLOW"; call=$(wc -l <"$HERE/calls-$SLOW")
[ "$call" = 1 ] || echo "call=$call""#;
    let call = "metrics.call = { pattern = 'call=(.+)', better = 'higher', optional = true }";
    app.program("patchy", script, call);
    let source = study("patchy", "env.SLOW = [1, 3]", 4)
        + "[best]\nover = ['env.SLOW']\ndefaults = false\n[[require]]\nmetric = 'call'\nmin = 1";
    let report = app.run(&source, 0);
    let winner = point(&report, "env.SLOW=1");
    assert_eq!(winner["search_launches"], 2);
    assert_eq!(
        winner["metrics"]["call"]["values"],
        json!([3.0, 4.0, 5.0, 6.0])
    );
}

#[test]
fn luck_in_the_search_is_not_in_the_figure() {
    let app = app();
    app.write("lucky-2", "2");
    let report = app.run(&(search("env.SLOW = [2, 3]", 2) + "defaults = false"), 0);
    let best = &report["best"][0];
    assert!(number(&best["median"]["value"]) >= 2.0, "{best}");
    assert_eq!(report["points"].as_array().unwrap().len(), 2);
    assert_eq!(best["reason"], "the defaults were not measured");
}

#[test]
fn when_the_leader_fails_those_dropped_for_it_come_back() {
    let app = app();
    app.write("breaks-1", "3");
    app.write("breaks-5", "1");
    let report = app.run(&search("env.SLOW = [1, 2, 3, 5]", 2), 1);
    assert_eq!(
        column(&report["points"], "/state"),
        json!(["failed", "passed", "dropped", "failed", "passed"])
    );
    assert_eq!(report["best"][0]["label"], "env.SLOW=2");
    assert_eq!(point(&report, "env.SLOW=5")["failed_launches"], 1);
    assert_eq!(
        app.cli("show 1 --format junit")
            .out
            .matches("<failure")
            .count(),
        2
    );
}

#[test]
fn each_row_of_a_table_has_its_own_winner() {
    let app = app();
    app.script(
        "table",
        "case $1 in small) echo 1 1; echo 2 30;; large) echo 1 3; echo 2 10;; \
         usual) echo 1 2; echo 2 40;; poor) echo 1 9; echo 2 90;; esac",
    );
    app.settings(
        r"[programs.table]
        path = '$HERE/table'
        args = ['{way}']
        params.way = { default = 'usual', values = ['usual', 'small', 'large', 'poor'] }
        rows = { pattern = '^(?<size>\d+) (?<latency>\S+)', keys = ['size'] }
        metrics.latency = { unit = 'us', better = 'lower' }",
    );
    let source = study("table", "way = ['small', 'large', 'poor']", 2) + "[best]\nover = 'way'";
    let report = app.run(&source, 0);
    let best = &report["best"];
    assert_eq!(column(best, "/problem"), json!(["size=1", "size=2"]));
    assert_eq!(column(best, "/label"), json!(["way=small", "way=large"]));
    assert_eq!(column(best, "/gain/value"), json!([2.0, 4.0]));
    assert_eq!(column(best, "/ties"), json!([[], []]));
    assert_eq!(point(&report, "way=poor size=2")["state"], "dropped");
}

#[test]
fn a_search_goes_on_after_a_restart_and_leaves_other_sweeps_whole() {
    let app = app();
    let source = "[[sweep]]\nkernel = 'tuned'\nranks = 1\nenv.SLOW = [1, 2]
        [[sweep]]\nkernel = 'waiter'\nranks = 1
        [run]\nlaunches = 2\n[best]\nover = 'env.SLOW'";
    let server = app.serve();
    app.on("submit", source).exits(0);
    // The other sweep is first launched in the final.
    app.wait_for_starts(1);
    let running = app.json("show 1");
    assert_eq!(running["best"], json!([]));
    assert_eq!(point(&running, "tuned env.SLOW=2")["state"], "dropped");
    drop(server);

    app.write("go", "");
    let server = app.serve();
    server.ends(1, "passed");
    let report = app.json("show 1");
    assert_eq!(column(&report["points"], "/launches"), json!([4, 2, 2, 2]));
    assert_eq!(report["best"][0]["label"], "env.SLOW=1");
}

#[test]
fn only_the_final_is_profiled() {
    let app = app();
    let source = study("tuned", "env.SLOW = [1, 2]", 3);
    let source = source + "profile = true\n[best]\nover = 'env.SLOW'";
    let checked = app.on("check --json", &source).exits(0).json();
    assert_eq!(checked["launches"], 2);
    app.run(&source, 0);
    let profiled = "SELECT group_concat(launches) FROM (
        SELECT sum(is_profiled) AS launches FROM launches GROUP BY point ORDER BY point
    )";
    assert_eq!(app.sql("data/ranksweep.db", profiled), "3,0,3");
}

#[test]
fn what_cannot_be_searched_is_refused() {
    let app = app();
    for (best, message) in [
        ("", "needs `over`"),
        ("over = ['env.SLOw']", "did you mean `env.SLOW`"),
        ("over = ['cost']", "it is derived"),
        ("over = ['env.SLOW']\nmetric = 'tme'", "does not measure"),
    ] {
        let keys = "env.SLOW = [1, 2]\nderive = { cost = 'ranks' }";
        let source = study("tuned", keys, 2) + "[best]\n" + best;
        app.on("check", source).refuses(message);
    }
}

#[test]
fn a_winner_among_parameters_is_pasted_into_the_sweep() {
    let app = app();
    let report = app.run(
        &(study("tuned", "cost = [0.5, 3.0]", 2) + "[best]\nover = ['cost']"),
        0,
    );
    let settings = report["best"][0]["settings"].as_str().unwrap();
    assert_eq!(settings, "# In the sweep:\ncost = 0.5\n");
    assert_eq!(report["best"][0]["remark"], Value::Null);
    let checked = app.on("check --json", study("tuned", settings, 1));
    assert_eq!(checked.exits(0).json()["points"][0]["params"]["cost"], 0.5);
    assert!(!app.cli("show 1").exits(0).out.contains("[variants.best]"));
}

#[test]
fn a_better_median_than_the_winners_is_explained() {
    let app = app();
    // The luck of the search's two rounds makes the slower setting lead, and ends before the final.
    app.write("lucky-2", "2");
    let report = app.run(&search("env.SLOW = [2, 1]", 4), 0);
    assert_eq!(report["best"][0]["label"], "env.SLOW=2");
    let remark = "env.SLOW=1 shows a better median than the winner, but from earlier rounds";
    has(app.cli("show 1").exits(0).out, remark);

    // These two are both finalists, and the one that leads the search falls 0.5% behind.
    app.write("nudged-3", "2");
    let report = app.run(&search("env.SLOW = [3, 3.015]", 4), 0);
    assert_eq!(report["best"][0]["label"], "env.SLOW=3");
    let remark = "env.SLOW=3.015 shows a better median than the winner, but that could be chance";
    has(&report["best"][0]["remark"], remark);
}
