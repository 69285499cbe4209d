//! `[[require]]`: absolute limits, their verdicts, and the gate that they make.

use serde_json::{Value, json};

use crate::support::nightly::Nightly;
use crate::support::*;

/// A requirement with these keys, which `;` parts.
fn require(metric: &str, keys: &str) -> String {
    let keys = keys.replace("; ", "\n");
    format!("[[require]]\nmetric = '{metric}'\n{keys}\n")
}

/// One launch of `meter` at 100 and at 400 MB/s, each of which takes a second.
fn two_rates() -> String {
    study("meter", "rate = [100, 400]", 1)
}

fn verdicts(report: &Value) -> Value {
    column(&report["requirements"], "/verdict")
}

/// Registers `steps`, whose launches take the times on the lines of the file `times` in turn.
fn add_steps(app: &App) {
    let script = r#"echo "time=$(head -n 1 "$HERE/times")"; sed -i 1d "$HERE/times""#;
    app.program("steps", script, "");
}

#[test]
fn a_metric_that_some_launches_left_out_meets_no_requirement() {
    let app = App::new();
    let script = r#"echo time=1; [ -e "$HERE/ran" ] || echo rate=5; touch "$HERE/ran""#;
    let rate = "metrics.rate = { pattern = 'rate=(.+)', better = 'higher', optional = true }";
    app.program("patchy", script, rate);
    let report = app.run(&(study("patchy", "", 2) + &require("rate", "min = 1")), 4);
    assert_eq!(
        report["requirements"][0]["reason"],
        "only 1 of its 2 launches gave this metric"
    );
    has(app.cli("show 1").exits(0).out, "rate in 1 of 2 launches");
}

#[test]
fn a_miss_fails_the_gate_and_leads_every_format() {
    let app = App::with_meter();
    let source = two_rates()
        + &require("time", "near = '1020 ms'; within = '5%'")
        + &require("rate", "min = '0.5 GB/s'; where = 'rate > 100'");
    let report = app.run(&source, 3);
    assert_eq!(report["state"], "passed");
    assert_eq!(verdicts(&report), json!(["missed", "met", "met"]));
    let miss = &report["requirements"][0];
    assert_eq!(miss["point"], report["points"][1]["key"]);
    let figures = ["min", "max", "median", "margin"].map(|name| &miss[name]);
    assert_eq!(json!(figures), json!([500.0, null, 400.0, -0.2]));
    let band = &report["requirements"][1];
    assert_eq!(json!([band["min"], band["max"]]), json!([0.969, 1.071]));
    assert!((band["margin"].as_f64().unwrap() - 0.031 / 0.969).abs() < 1e-12);
    assert_eq!(
        report["answer"],
        "Missed 1 of 3 requirements. rate=400: `rate` is 400 MB/s, and must be at least \
         500 MB/s: missed by 20%. The gate failed on `rate`."
    );

    for format in ["table", "markdown", "html", "junit", "csv"] {
        let text = app.cli(&format!("show 1 --format {format}")).exits(0).out;
        let first = |word| text.find(word).unwrap_or(usize::MAX);
        let passing = if format == "csv" {
            ",met\n"
        } else {
            "rate=100"
        };
        assert!(first("missed") < first(passing), "{text}");
    }
    assert_eq!(app.junit_failures("show 1").len(), 1);

    // The measurement is kept, in the same series as without limits.
    app.run(&two_rates(), 0);
    assert_eq!(app.json("show 2")["gate"], Value::Null);
    let history = app.json("history 1");
    assert_eq!(
        column(&history["observations"], "/experiment"),
        json!([1, 2])
    );
    assert_eq!(
        column(&history["observations"], "/required/max"),
        json!([1.071, null])
    );
}

#[test]
fn the_whole_interval_must_be_on_one_side() {
    let app = App::new();
    add_steps(&app);
    let limits =
        ["0.9 s", "1 s", "2.5 s", "3000 ms"].map(|max| require("time", &format!("max = '{max}'")));
    let verdicts_of = |times: &[u32]| {
        let lines: String = times.iter().map(|time| format!("{time}\n")).collect();
        app.write("times", lines);
        let report = app.run(
            &(study("steps", "", times.len() as u32) + &limits.concat()),
            3,
        );
        let mut reports = report["requirements"].as_array().unwrap().clone();
        reports.sort_by_key(|report| report["requirement"].as_u64());
        column(&json!(reports), "/verdict")
    };
    // Below six launches the range counts. Of nine, the interval leaves out the two extremes.
    let expected = json!(["missed", "undecided", "undecided", "met"]);
    assert_eq!(verdicts_of(&[1, 2, 3]), expected);
    let expected = json!(["missed", "missed", "met", "met"]);
    assert_eq!(verdicts_of(&[1, 2, 2, 2, 2, 2, 2, 2, 9]), expected);

    app.write("times", "1\n3\n");
    let source = study("steps", "", 2) + &require("time", "max = '2.5 s'");
    has(&app.run(&source, 4)["answer"], "both sides of the limit");
    assert_eq!(app.junit_failures("show 3").len(), 1);
}

#[test]
fn requirements_and_comparisons_make_one_gate() {
    let app = App::with_meter();
    app.run(&meter_study(""), 0);
    let gated = meter_study("") + &gate_against("experiment = 1");
    app.run(&(gated.clone() + &require("time", "max = '1 s'")), 0);
    app.run(&(gated.clone() + &require("time", "max = '999 ms'")), 3);
    app.write("level", "2");
    let report = app.run(&(gated + &require("time", "max = '5 s'")), 3);
    assert_eq!(verdicts(&report), json!(["met"]));
    assert_eq!(app.junit_failures("show 4").len(), 1);

    // With its baseline gone, a requirement that is met does not carry the gate alone.
    app.cli("delete 1").exits(0);
    app.cli("reread 2").exits(0);
    let report = app.json("show 2");
    assert_eq!(
        json!([report["gate"], verdicts(&report)]),
        json!(["undecided", ["met"]])
    );
}

#[test]
fn a_failed_point_is_never_met_and_a_rerun_keeps_the_miss() {
    let app = App::with_meter();
    let source = study("meter", "n = [1, 2, 3]", 1)
        + &require("rate", "min = 50; where = 'n == 1'")
        + &require("rate", "min = 200; where = 'n == 2'")
        + &require("rate", "min = 50; where = 'n == 3'");
    let report = app.while_crashing(1, || app.run(&source, 1));
    assert_eq!(verdicts(&report), json!(["missed", "undecided", "met"]));
    assert_eq!(report["requirements"][1]["median"], Value::Null);

    let rerun = app.cli("rerun 1 --failed --json").exits(3).json();
    assert_eq!(verdicts(&rerun), json!(["missed", "met"]));
    has(&rerun["notes"], "n == 3");

    let source = study("meter", "n = [1, 2]", 1) + &require("rate", "min = 50; where = 'n == 2'");
    assert_eq!(
        app.while_crashing(1, || app.run(&source, 1))["gate"],
        "undecided"
    );
}

#[test]
fn what_cannot_work_is_refused_at_its_line() {
    let app = App::with_meter();
    for (metric, keys, message) in [
        ("rat", "min = 1", "did you mean `rate`?"),
        ("rate", "", "needs a limit"),
        (
            "rate",
            "min = '2 us'",
            "does not fit `rate` of `meter`, which is in MB/s",
        ),
        ("rate", "min = '10 GB'", "does not fit"),
        ("rate", "min = '1,5 GB/s'", "decimal point"),
        ("time", "max = 2", "write \"2 s\""),
        ("rate", "min = '1 GB/s'; max = 999", "above `max`"),
        ("rate", "near = 5", "needs `within`"),
        ("rate", "min = 1; within = '5%'", "needs `near`"),
        ("rate", "min = 1; near = 5; within = '5%'", "sets both"),
        ("rate", "min = 1; when = 'n == 1'", "unknown key `when`"),
        (
            "rate",
            "min = 1; where = 'rate == 1KiB'",
            "`rate` is 100, 400",
        ),
        ("rate", "min = 1; where = 'size == 8'", "uses `size`"),
        ("rate", "min = 1; where = 'rate = 100'", "=="),
        ("rate", "min = 1; where = 'rate'", "true or false"),
        (
            "rate",
            "min = 1; where = \"kernel == 'clock'\"",
            "matches no point",
        ),
        (
            "rate",
            "min = 1; where = \"machine == 'alps'\"",
            "another machine than `local`",
        ),
    ] {
        let ran = app.on("check", two_rates() + &require(metric, keys));
        has(&ran.err, "study.toml:");
        ran.refuses(message);
    }
}

#[test]
fn where_tells_kernels_variants_and_machines_apart() {
    let app = App::with_meter();
    let source = "[[sweep]]\nkernel = 'meter'\nranks = 1\n[[sweep]]\nkernel = 'clock'\nranks = 1\n\
        [run]\nlaunches = 1\n[variants.a]\n[variants.b]\n"
        .to_owned()
        + &require("time", "max = '2 s'; where = \"n != 7 && variant == 'a'\"")
        + &require(
            "time",
            "max = '2 s'; where = \"n == 7 || kernel == 'clock'\"",
        )
        + &require(
            "rate",
            "min = 1; where = \"machine == 'local' && ranks == 1\"",
        )
        + &require("rate", "min = 1e9; where = \"machine == 'alps'\"");
    let report = app.run(&source, 0);
    let covered = column(&report["requirements"], "/requirement");
    assert_eq!(covered, json!([0, 1, 1, 2, 2]));
    has(&report["notes"], "machine == 'alps'");

    // A renamed machine goes by both names from then on, and what was judged stays.
    app.cli("machines rename local alps").exits(0);
    app.cli("reread 1").exits(0);
    assert_eq!(app.json("show 1")["gate"], "passed");
    let rerun = app.cli("rerun 1 --json").exits(3).json();
    let covered = column(&rerun["requirements"], "/requirement");
    assert_eq!(covered, json!([3, 3, 0, 1, 1, 2, 2]));
}

#[test]
fn a_verdict_travels_and_only_rereading_changes_it() {
    let app = App::with_meter();
    let source = two_rates() + &require("rate", "min = '200 MB/s'; where = \"machine == 'local'\"");
    let given = app.run(&source, 3)["requirements"].clone();

    let shared = App::new();
    let server = shared.serve();
    let mut push = app.command(&format!("push 1 --machine alps --to {}", server.url));
    push.env("RANKSWEEP_PUSH_TOKEN", &server.token);
    Ran::from(push.output().unwrap()).exits(0);
    let copy = server.get("/experiments/1/report");
    assert_eq!(
        json!([copy["gate"], copy["requirements"]]),
        json!(["failed", given])
    );

    app.replace_in_settings("MB/s", "GB/s");
    assert_eq!(app.json("show 1")["requirements"], given);
    app.cli("reread 1").exits(0);
    let report = app.json("show 1");
    assert_eq!(
        json!([report["gate"], report["requirements"][0]["min"]]),
        json!(["passed", 0.2])
    );

    app.replace_in_settings("GB/s", "ms");
    app.cli("rerun 1").refuses("does not fit");
    app.cli("reread 1").exits(0);
    assert_eq!(app.json("list")["experiments"][0]["gate"], "undecided");
}

#[test]
fn a_good_run_gives_requirements_that_it_meets() {
    let app = App::with_meter();
    let source = "[[sweep]]\nkernel = 'meter'\nranks = 1\nrate = [100, 4444]\n\
        [[sweep]]\nkernel = 'pingpong'\nsize = [8, '4MiB']\n[run]\nlaunches = 1\n";
    app.run(source, 0);
    let written = app.cli("require 1").exits(0).out;
    has(&written, "where = \"kernel == 'pingpong' && size == 4MiB\"");
    has(&written, "max = \"1.10 s\"");
    app.on("check", source.to_owned() + &written).exits(0);

    let source = study("meter", "rate = [100, 4444]", 1);
    app.run(&source, 0);
    let written = app
        .cli("require 2 --metric rate,time --slack 5%")
        .exits(0)
        .out;
    has(&written, "where = \"rate == 4444\"\nmin = \"4220 MB/s\"");
    let source = source + &written;
    assert_eq!(verdicts(&app.run(&source, 0)), json!(vec!["met"; 4]));
    app.write("level", "1.06");
    app.run(&source, 3);

    app.while_crashing(1, || app.run(&source, 1));
    app.cli("require 5").refuses("has failed points");
}

#[test]
fn reports_show_what_was_asked() {
    let app = App::with_meter();
    let header = |line: &str| {
        let text = app.cli(&format!("{line} --format markdown")).exits(0).out;
        let mut lines = text.lines();
        lines
            .find(|line| line.contains("launches |"))
            .unwrap()
            .to_owned()
    };
    app.run(&two_rates(), 0);
    assert_eq!(header("show 1"), "| point | time | rate | launches |");
    assert_eq!(
        header("show 1 --metric wall_time --metric rate"),
        r"| point | wall\_time | rate | launches |"
    );
    app.cli("show 1 --metric rat")
        .refuses("did you mean `rate`?");
    assert_eq!(app.cli("export 1 --metric rate").out.lines().count(), 3);

    app.run(&(two_rates() + &require("wall_time", "max = '1 h'")), 0);
    has(header("show 2"), r"| rate | wall\_time |");
    app.run(
        &(two_rates() + "[compare]\nbaseline.rate = 100\nmetrics = ['wall_time']"),
        0,
    );
    has(header("show 3"), r"| rate | wall\_time |");
}

#[test]
fn the_csv_gives_scaling_after_its_released_columns_and_still_imports() {
    let app = App::new();
    app.program(
        "solver",
        r#"echo "time=$((3 - $1))""#,
        "args = ['{ranks}']\nparams.margin = 7",
    );
    let source = "[sweep]\nname = 'strong'\nkernel = 'solver'\nranks = [1, 2]\nscaling = 'strong'\n\
        [run]\nlaunches = 1\n";
    app.run(&(source.to_owned() + &require("time", "max = '4 s'")), 0);
    let csv = app.cli("export 1 --metric time").exits(0).out;
    has(
        &csv,
        "oversubscribed,margin,state,launch,metric,unit,better,value,error,sweep,speedup,\
         efficiency,other_sweeps,required_min,required_max,report.margin,verdict\n",
    );
    has(&csv, ",time,s,lower,1,,strong,2,1,,,4,0.75,met\n");

    let copy = App::new();
    copy.write("in.csv", csv);
    copy.cli("import in.csv").exits(0);
    let points = &copy.json("show 1")["points"];
    assert_eq!(points.as_array().unwrap().len(), 2);
    for point in points.as_array().unwrap() {
        let ranks = point["ranks"].as_f64().unwrap();
        assert_eq!(point["metrics"]["time"]["median"], 3.0 - ranks);
    }
    let params = points[0]["params"].as_object().unwrap();
    assert_eq!(params.keys().collect::<Vec<_>>(), ["margin"]);
}

#[test]
fn a_row_that_was_not_printed_is_never_met() {
    let app = App::new();
    let rows = "[ $1 = broken ] && exit 1; echo 8 1; [ $1 = short ] || echo 4194304 900";
    app.table("bench", rows, "args = ['{build}']");
    let run = |build: &str, condition: &str, status| {
        let source = study("bench", "", 1)
            + &format!("[variants]\nold.build = 'old'\nnew.build = '{build}'\n")
            + &require("latency", &format!("max = '1 ms'; where = \"{condition}\""));
        app.run(&source, status)
    };
    let report = run("broken", "size == 4MiB", 1);
    assert_eq!(
        column(&report["requirements"], "/reason"),
        json!(["the point failed", null])
    );

    assert_eq!(
        verdicts(&run("new", "size == 4MiB", 0)),
        json!(["met", "met"])
    );
    has(app.cli("require 2").out, "size == 4MiB && variant == 'new'");

    let report = run("short", "size == 4MiB", 4);
    assert_eq!(verdicts(&report), json!(["undecided", "met"]));
    has(&report["requirements"][0]["label"], "variant=new");
    run("short", "size == 4MiB && variant == 'old'", 0);
}

#[test]
fn a_miss_that_begins_is_announced_once() {
    let mut nightly = Nightly::new();
    nightly.start();
    let sweep = study("nightly", "n = [0, 1]", 2);
    let required = sweep.clone() + &require("time", "max = '2 s'");
    let night = |source: &str, times: &[f64]| {
        nightly.prepare(0, times);
        nightly.prepare(1, times);
        let server = nightly.server();
        server.ends(server.submit(source), "passed");
    };
    let alerts = || {
        let mut alerts = nightly.alerts();
        alerts.retain(|alert| alert["kind"] == "requirement");
        json!(alerts)
    };
    night(&required, &[1.99]);
    assert_eq!(alerts(), json!([]));

    night(&required, &[2.01]);
    night(&required, &[1.99, 2.01]);
    night(&sweep, &[2.01]);
    night(&required, &[2.01]);
    assert_eq!(column(&alerts(), "/experiment"), json!([2]));
    let summary = "must be at most 2.00 s: missed by 0.5% (and 1 more series)";
    has(&alerts()[0]["summary"], summary);

    // The miss goes on without its first run, and is no news for that.
    nightly.app.cli("exclude 2 --reason noisy").exits(0);
    assert_eq!(column(&alerts(), "/experiment"), json!([5]));
    assert_eq!(nightly.calls().len(), 1);

    night(&required, &[1.99]);
    night(&required, &[2.01]);
    assert_eq!(column(&alerts(), "/experiment"), json!([5, 7]));
    assert_eq!(nightly.calls().len(), 2);

    nightly.move_through_archive();
    let history = nightly.server().get("/series/1");
    assert_eq!(history["observations"][6]["required"]["verdict"], "missed");
    assert_eq!(nightly.calls().len(), 2);
}

#[test]
fn a_margin_far_from_its_limit_is_a_factor() {
    let app = App::with_meter();
    let one_rate = study("meter", "rate = 100", 1);
    let far_off = require("time", "max = '1 ms'")
        + &require("rate", "min = '50 GB/s'")
        + &require("rate", "min = '5 MB/s'; max = '9 GB/s'");
    let report = app.run(&(one_rate.clone() + &far_off), 3);
    has(&report["answer"], "missed by a factor of 1000.");
    assert_eq!(report["requirements"][0]["margin"], -999.0);
    let table = app.cli("show 1").exits(0).out;
    for margin in ["1000× too high", "500× too low", "20.0× to spare"] {
        has(&table, margin);
    }
    let list = app.cli("list").exits(0).out;
    assert!(
        list.contains("gate failed") && !list.contains("passed"),
        "{list}"
    );

    let report = app.run(&(one_rate + &require("time", "max = '1 min'")), 0);
    has(&report["answer"], "with a factor of 60.0 to spare");
}
