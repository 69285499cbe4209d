//! Programs that print a table, of which each row is a point.

use serde_json::{Value, json};

use crate::support::*;

/// Three rows that take their size times the number in the file `level`.
const CURVE: &str = r#"awk '{ for (s = 1; s <= 4; s *= 2) print s, s * $1 }' "$HERE/level""#;

/// Each row takes 1, but for the size 2 in the build `slow`. The build `short` lacks that row.
const BUILDS: &str =
    r#"echo 1 1; case $1 in slow) echo 2 2;; short) ;; *) echo 2 1;; esac; echo 4 1"#;

fn variants(candidate: &str) -> String {
    format!(
        "[variants]\nold.build = 'old'\nnew.build = '{candidate}'\n\
         [compare]\nbaseline.variant = 'old'\nfail_if_slower = '5%'\n"
    )
}

fn of_points(report: &Value, pointer: &str) -> Value {
    column(&report["points"], pointer)
}

#[test]
fn each_row_is_a_point_with_its_launches_and_its_history() {
    let app = App::new();
    app.table("bench", &format!("echo '# size latency'; {CURVE}"), "");
    let report = app.run(&study("bench", "", 2), 0);
    assert_eq!(
        of_points(&report, "/label"),
        json!(["size=1", "size=2", "size=4"])
    );
    assert_eq!(of_points(&report, "/params/size"), json!([1, 2, 4]));
    assert_eq!(
        report["points"][2]["metrics"]["latency"]["values"],
        json!([4.0, 4.0])
    );
    assert_eq!(report["sweeps"][0]["axes"], json!(["size"]));
    assert_eq!(app.read("launches").len(), 2);
    let listed = &app.json("list")["experiments"][0];
    assert_eq!(
        (&listed["points"], &listed["progress"]["passed"]),
        (&json!(3), &json!(2))
    );
    assert_eq!(app.cli("logs 1").out.matches("# size latency").count(), 2);

    let again = app.json("rerun 1");
    let server = app.serve();
    let again = server.ends(again["id"].as_i64().unwrap(), "passed");
    assert_eq!(of_points(&again, "/key"), of_points(&report, "/key"));
    let series = server.get("/series");
    assert_eq!(series["series"].as_array().unwrap().len(), 3, "{series}");
    let key = report["points"][2]["key"].as_str().unwrap();
    let launches = &server.get(&format!("/experiments/1/launches?point={key}"))["launches"];
    assert_eq!(column(launches, "/values/latency"), json!([4.0, 4.0]));
    let rows = &server.get("/launches/1")["rows"];
    assert_eq!(column(rows, "/point"), of_points(&report, "/key"));
}

#[test]
fn a_row_that_is_missing_late_or_no_number_fails_alone() {
    let app = App::new();
    let body = "echo 1 1 5; [ $N = 2 ] || echo 2 1; [ $N = 1 ] || echo 4 1\n\
        [ $N = 3 ] && echo 8 nan || echo 8 1; [ $N = 3 ] && echo 16 1 || echo 16 1 5";
    app.table("bench", body, "");
    let report = app.run(&study("bench", "", 3), 1);
    assert_eq!(of_points(&report, "/params/size"), json!([1, 2, 8, 16, 4]));
    assert_eq!(
        of_points(&report, "/metrics/latency/median"),
        json!([1.0, null, null, null, null])
    );
    assert_eq!(of_points(&report, "/launches"), json!([3, 2, 2, 2, 2]));
    assert_eq!(
        of_points(&report, "/failed_launches"),
        json!([0, 1, 1, 1, 1])
    );
    let errors = of_points(&report, "/error");
    has(&errors[1], "its row is missing from 1 of 3 launches");
    has(&errors[2], "`nan`, which is not a finite number");
    has(
        &errors[3],
        "`rate` is missing from its row in 1 of 3 launches",
    );
    has(&errors[4], "its row is missing");

    has(app.cli("logs 1 --failed").out, "but failed 1 of its rows");
    let key = report["points"][1]["key"].as_str().unwrap();
    let logs = app.cli(&format!("logs 1 --failed --point {key}")).out;
    assert_eq!(logs.matches("== launch").count(), 1);
    has(logs, "round 2: failed: it did not print this row");
}

#[test]
fn a_launch_that_fails_fails_all_its_rows_whenever_it_comes() {
    let app = App::new();
    let body = format!(r#"[ -e "$HERE/crash-$N" ] && echo 9 9 && exit 3; {CURVE}"#);
    app.table("bench", &body, "");
    for launch in [1, 2, 5, 6, 7] {
        app.write(&format!("crash-{launch}"), "");
    }
    let unknown = app.run(&study("bench", "", 1), 1);
    assert_eq!(of_points(&unknown, "/label"), json!(["bench"]));
    // The crash comes first, then last, and then alone, after the rows were known.
    for launches in [2, 2, 2] {
        let report = app.run(&study("bench", "", launches), 1);
        assert_eq!(of_points(&report, "/params/size"), json!([1, 2, 4]));
        for point in report["points"].as_array().unwrap() {
            has(&point["error"], "status 3");
            assert!(point["metrics"]["latency"]["median"].is_null());
        }
    }
    assert_eq!(
        column(&app.json("list")["experiments"], "/points"),
        json!([3, 3, 3, 1])
    );
}

#[test]
fn a_table_that_cannot_be_read_fails_its_launch_with_the_reason() {
    let app = App::new();
    let cases = [
        ("echo 8 1; echo 8.0 2", "the row size=8 occurs twice"),
        ("echo nothing", "it printed no rows"),
        (
            "seq 10001 | sed 's/$/ 1/'",
            "more rows than the limit of 10000",
        ),
    ];
    let mut source = "run.launches = 1\n".to_owned();
    for (index, (body, _)) in cases.iter().enumerate() {
        app.table(&format!("p{index}"), body, "");
        source += &format!("[[sweep]]\nkernel = 'p{index}'\nranks = 1\n");
    }
    let errors = of_points(&app.run(&source, 1), "/error");
    assert_eq!(errors.as_array().unwrap().len(), cases.len());
    for (index, (_, reason)) in cases.into_iter().enumerate() {
        has(&errors[index], reason);
    }
}

#[test]
fn a_definition_with_a_group_or_key_that_does_nothing_is_refused() {
    for (rows, message) in [
        (r"pattern = '(?<n>\d+) (?<t>\d+)'", "needs `keys`"),
        (
            r"pattern = '(?<n>\d+) (?<t>\d+)', keys = ['m']",
            "no group has that name",
        ),
        (
            r"pattern = '(?<n>\d+) (?<x>\d+)', keys = ['n']",
            "neither a key nor a metric",
        ),
        (
            r"pattern = '(?<n>\d+) (?<t>\d+)', keys = ['t']",
            "also a metric",
        ),
        (r"pattern = '(?<n>\d+)', keys = ['n']", "measures nothing"),
        (r"pattern = '(\d+)', keys = ['n']", "needs named groups"),
        (
            r"pattern = '(?<n>.) (?<t>.)', keys = ['n'], sizes = ['t']",
            "not among the `keys`",
        ),
    ] {
        let app = App::new();
        app.settings(&format!(
            "[programs.p]\npath = '/bin/true'\nmetrics.t.better = 'lower'\nrows = {{ {rows} }}"
        ));
        app.on("check", study("p", "", 1)).refuses(message);
    }
}

#[test]
fn variants_are_gated_row_by_row_and_only_on_evidence() {
    let app = App::new();
    app.table("bench", BUILDS, "args = ['{build}']");
    let gated = |launches, candidate| study("bench", "", launches) + &variants(candidate);
    let report = app.run(&gated(5, "slow"), 3);
    assert_eq!(
        column(&report["comparisons"], "/ratio"),
        json!([1.0, 2.0, 1.0])
    );
    has(&report["answer"], "size=2 variant=new is");
    let compared = app.cli("compare 1 1 --json --baseline-variant old --candidate-variant new");
    assert_eq!(
        column(&compared.json()["comparisons"], "/ratio"),
        json!([2.0, 1.0, 1.0])
    );

    has(
        &app.run(&gated(4, "same"), 4)["answer"],
        "both need at least 5 launches",
    );
    has(
        &app.run(&gated(5, "short"), 4)["answer"],
        "lacks 1 of the rows",
    );
}

#[test]
fn a_row_may_be_the_baseline_and_so_may_an_earlier_experiment() {
    let app = App::new();
    app.table("bench", CURVE, "");
    let within = |size| study("bench", "", 5) + &format!("[compare]\nbaseline.size = {size}\n");
    let report = app.run(
        &(String::from("labels.branch = 'main'\n") + &within("2.0")),
        0,
    );
    assert_eq!(column(&report["comparisons"], "/ratio"), json!([0.5, 2.0]));

    app.write("level", "2\n");
    let against = study("bench", "", 5) + &gate_against("labels.branch = 'main'");
    assert_eq!(
        column(&app.run(&against, 3)["comparisons"], "/ratio"),
        json!([2.0, 2.0, 2.0])
    );
    let nowhere = app.run(&(within("3") + "fail_if_slower = '5%'"), 4);
    has(&nowhere["answer"], "no point has its baseline");
}

#[test]
fn a_requirement_may_name_a_row() {
    let app = App::new();
    app.table("bench", CURVE, "");
    for (size, status) in [(2, 0), (4, 3), (8, 4)] {
        let required =
            format!("[[require]]\nmetric = 'latency'\nwhere = 'size == {size}'\nmax = '3 us'");
        app.run(&(study("bench", "", 1) + &required), status);
    }
}

#[test]
fn adaptive_launches_go_on_until_the_gate_of_all_rows_can_trip() {
    let app = App::new();
    app.table("bench", "seq 40 | sed 's/$/ 1/'", "");
    let source = "[sweep]\nkernel = 'bench'\nranks = 1\n\
        [run]\nlaunches = { min = 6, max = 30, precision = '5%' }\n\
        [compare]\nbaseline.size = 1\nfail_if_slower = '5%'";
    assert_eq!(app.run(source, 0)["points"][39]["launches"], 8);
    assert_eq!(app.read("launches").len(), 8);
}

#[test]
fn each_row_has_a_scaling_curve_of_its_own() {
    let app = App::new();
    let first_rank = r#"[ "$OMPI_COMM_WORLD_RANK" = 0 ] || exit 0"#;
    app.table(
        "bench",
        &format!("{first_rank}\necho 1 4; echo 2 $((4 / $1))"),
        "args = ['{ranks}']",
    );
    // The key of this one row follows the ranks, as a grid of processes does.
    app.table(
        "grid",
        &format!("{first_rank}\necho $1 $((4 / $1))"),
        "args = ['{ranks}']",
    );
    let sweep =
        |kernel| format!("[[sweep]]\nkernel = '{kernel}'\nranks = [1, 2]\nscaling = 'strong'\n");
    let report = app.run(
        &format!("run.launches = 1\n{}{}", sweep("bench"), sweep("grid")),
        0,
    );
    assert_eq!(
        of_points(&report, "/scaling/speedup/value"),
        json!([1.0, 1.0, 1.0, 2.0, 1.0, 2.0])
    );
}

#[test]
fn a_key_replaces_its_parameter_but_two_tables_are_never_pooled() {
    let app = App::new();
    let keys = "args = ['{size}']\nparams.size = { default = 1, type = 'size' }";
    app.table(
        "bench",
        "echo $(($1 * 1024)) $1; [ $1 -lt 3 ] || echo 1024 7",
        keys,
    );
    let report = app.run(&study("bench", "size = [1, 2]", 1), 0);
    assert_eq!(
        of_points(&report, "/label"),
        json!(["size=1KiB", "size=2KiB"])
    );

    let report = app.run(&study("bench", "size = [1, 3]", 1), 1);
    assert_eq!(
        of_points(&report, "/metrics/latency/median"),
        json!([null, 3.0])
    );
    has(&report["points"][0]["error"], "its row occurs twice");
    assert_eq!(app.json("list")["experiments"][0]["points"], 2);
}

#[test]
fn a_rerun_of_failures_launches_only_their_tables() {
    let app = App::new();
    let body = r#"echo 1 1; [ $1 = 2 -a -e "$HERE/broken" ] && echo 2 nan || echo 2 1"#;
    app.table("bench", body, "args = ['{n}']\nparams.n = 1");
    app.write("broken", "");
    app.run(&study("bench", "n = [1, 2]", 1), 1);
    std::fs::remove_file(app.path("broken")).unwrap();
    let server = app.serve();
    let id = app.json("rerun 1 --failed")["id"].as_i64().unwrap();
    let report = server.ends(id, "passed");
    assert_eq!(
        of_points(&report, "/params"),
        json!([{"n": 2, "size": 1}, {"n": 2, "size": 2}])
    );
}

#[test]
fn a_rerun_of_failures_cannot_pass_by_leaving_out_a_table_that_lost_a_row() {
    let app = App::new();
    let body =
        r#"[ $2 = 2 -a -e "$HERE/broken" ] && exit 1; echo 1 1; [ $1$2 = short1 ] || echo 2 1"#;
    app.table("bench", body, "args = ['{build}', '{n}']\nparams.n = 1");
    app.write("broken", "");
    app.run(&(study("bench", "n = [1, 2]", 5) + &variants("short")), 1);
    std::fs::remove_file(app.path("broken")).unwrap();
    let server = app.serve();
    let id = app.json("rerun 1 --failed")["id"].as_i64().unwrap();
    has(
        &server.ends(id, "passed")["answer"],
        "undecided: the candidate lacks 1 of the rows",
    );
}

#[test]
fn a_pattern_over_a_table_is_noted_and_reread_makes_rows_of_it() {
    let app = App::new();
    app.script("bench", CURVE);
    let pattern = r"pattern = '^\d+ (\S+)', ";
    app.settings(&format!(
        "[programs.bench]\npath = '$HERE/bench'\nmetrics.latency = {{ {pattern}better = 'lower' }}"
    ));
    has(
        &app.run(&study("bench", "", 2), 0)["notes"],
        "read it with `rows`",
    );
    app.replace_in_settings(pattern, &format!("{pattern}take = 'last', "));
    app.cli("reread 1").exits(0);
    assert_eq!(app.json("show 1")["notes"], json!([]));

    app.replace_in_settings(&format!("{pattern}take = 'last', "), "");
    app.settings(r"rows = { pattern = '^(?<size>\d+) (?<latency>\S+)', keys = ['size'] }");
    for _ in 0..2 {
        assert_eq!(app.json("reread 1")["points"], 3);
        let values = of_points(&app.json("show 1"), "/metrics/latency/values");
        assert_eq!(values, json!([[1.0, 1.0], [2.0, 2.0], [4.0, 4.0]]));
    }
}

#[test]
fn rows_outlast_archives_and_pruning_and_go_with_their_experiment() {
    let (from, to) = (App::new(), App::new());
    from.table(
        "bench",
        "echo 0.1 1 2; [ $N = 2 ] || echo 2 1; [ $N != 3 ]",
        "",
    );
    from.run(&study("bench", "", 2), 1);
    from.run(&study("bench", "", 1), 1);
    let archive = from.cli("export --all").exits(0).out;
    to.write("all.jsonl", &archive);
    to.cli("import all.jsonl").exits(0);
    assert_eq!(to.cli("export --all").out, archive);
    to.cli("prune --older-than 0s").exits(0);
    for line in [
        "show 1 --json",
        "show 2 --json",
        "series --metric all --json",
    ] {
        assert_eq!(to.cli(line).json(), from.cli(line).json(), "{line}");
    }
    to.cli("delete 1").exits(0);
    to.cli("delete 2").exits(0);
    let left =
        "SELECT '' || ((SELECT count(*) FROM launch_rows) + (SELECT count(*) FROM row_points))";
    assert_eq!(to.sql("data/ranksweep.db", left), "0");
}

#[test]
fn a_row_that_slows_down_is_confirmed_and_a_failed_check_is_announced() {
    let app = App::new();
    // These rows have no `latency`, so their primary metric is not the program's first.
    let body = r#"awk -v n=$N '{ print 1, "-", 100 + n % 3; print 2, "-", (100 + n % 3) / $1 }' "$HERE/level"
        [ -e "$HERE/wrong" ] || echo PASSED"#;
    app.table("bench", body, "expect = 'PASSED'");
    app.settings("[tracking]\nconfirm_every = '0.2s'");
    let server = app.serve();
    for night in 0..13 {
        app.write("level", if night < 12 { "1" } else { "2" });
        server.ends(server.submit(&study("bench", "", 1)), "passed");
    }
    let alert = eventually("the alert is confirmed", || {
        Some(server.get("/alerts")["alerts"][0].clone())
            .filter(|alert| alert["state"] == "confirmed")
    });
    assert_eq!(alert["series"].as_array().unwrap().len(), 1);
    has(&alert["series"], "bench size=2");

    app.write("wrong", "");
    server.ends(server.submit(&study("bench", "", 1)), "failed");
    let alert = &server.get("/alerts")["alerts"][0];
    assert_eq!(alert["kind"], "failure");
    assert_eq!(alert["series"].as_array().unwrap().len(), 2);
}

#[test]
fn the_terminal_shows_of_each_row_only_what_is_its_own() {
    let app = App::new();
    let body = r#"[ -e "$HERE/broken" ] && exit 1; echo 1 1; echo 2 2; echo 4 4"#;
    app.table("bench", body, "");
    let shown = app.on("run", study("bench", "", 1)).exits(0).out;
    assert!(!shown.contains("wall_time"), "{shown}");
    has(app.cli("show 1 --metric wall_time").out, "wall_time");

    app.write("broken", "");
    let shown = app.on("run", study("bench", "", 1)).exits(1).out;
    has(
        &shown,
        "size=1 and 2 more rows of its table failed: it exited",
    );
    assert!(!shown.contains("size=2 failed"), "{shown}");
}

#[test]
fn the_second_metric_is_never_the_primary_one_again() {
    let app = App::new();
    let keys = "metrics.share = { pattern = 'share=(.+)', unit = '%', better = 'lower' }";
    app.table("bench", "echo 1 - 5; echo share=7", keys);
    let shown = app.on("run", study("bench", "", 1)).exits(0).out;
    let header = shown.lines().find(|line| line.contains("launches"));
    assert_eq!(
        header.unwrap().split_whitespace().collect::<Vec<_>>(),
        ["point", "rate", "share", "launches"]
    );
}

#[test]
fn commands_take_wildcards_for_metrics() {
    let app = App::new();
    app.table("bench", "echo 1 1 5", "");
    app.run(&study("bench", "", 1), 0);
    app.cli("rerun 1").exits(0);
    let compared = app.json("compare 1 2 --metric '?at*'");
    let mut metrics = column(&compared["comparisons"], "/metric");
    metrics
        .as_array_mut()
        .unwrap()
        .sort_by_key(Value::to_string);
    assert_eq!(metrics, json!(["latency", "rate"]));
    let shown = &app.json("show 1 --metric 'r*'")["points"][0]["metrics"];
    assert_eq!(Vec::from_iter(shown.as_object().unwrap().keys()), ["rate"]);
    has(app.cli("require 1 --metric 'r*'").out, "metric = \"rate\"");
    app.cli("compare 1 2 --metric 'x*'")
        .refuses("measures `x*`");
    app.cli("show 1 --metric 'x*'").refuses("measures `x*`");
    app.cli("compare 1 9 --metric 'r*'").refuses("experiment 9");
}

#[test]
fn kernels_lists_the_keys_of_rows_and_explains_readers() {
    let app = App::new();
    app.table("bench", CURVE, "");
    has(app.cli("kernels bench").exits(0).out, "with the keys: size");
    assert_eq!(app.json("kernels")["row_keys"], json!({"bench": ["size"]}));
    let imb = app.cli("kernels imb").exits(0).out;
    has(&imb, "benchmark, processes, size");
    has(&imb, "message_rate");
    for reader in ["osu", "hpl", "hpcg", "hpcc", "stream", "ior", "nccl"] {
        let described = app.json(&format!("kernels reader:{reader}"));
        assert_eq!(described["name"], reader);
    }
    app.cli("kernels osv").refuses("did you mean `osu`");
}

#[test]
fn a_table_in_a_file_outlasts_a_kill_and_a_push_with_its_verdicts() {
    let app = App::new();
    // The second launch has written a part of its table when it is killed.
    let body = r#"echo 1 $N >out.txt; [ $N = 2 ] && "$HERE/waiter"; echo 2 $N >>out.txt; echo 9 9"#;
    app.table("bench", body, "");
    let settings = app.read("data/ranksweep.toml");
    let settings = settings.replace("keys = ['size']", "keys = ['size'], file = 'out.txt'");
    app.write("data/ranksweep.toml", settings);
    let require = "[[require]]\nmetric = 'latency'\nwhere = 'size == 2'\nmax = '0.5 us'";
    let server = app.serve();
    server.submit(&format!("{}\n{require}", study("bench", "", 2)));
    app.wait_for_starts(1);
    server.kill();
    let report = app.cli("resume 1 --json").exits(3).json();
    assert_eq!(
        of_points(&report, "/metrics/latency/values"),
        json!([[1.0, 3.0], [1.0, 3.0]])
    );

    let shared = App::new();
    let server = shared.serve();
    for _ in 0..2 {
        let mut push = app.command(&format!("push 1 --to {}", server.url));
        push.env("RANKSWEEP_PUSH_TOKEN", &server.token);
        Ran::from(push.output().unwrap()).exits(0);
    }
    let pushed = server.get("/experiments/1/report");
    assert_eq!(
        of_points(&pushed, "/metrics"),
        of_points(&report, "/metrics")
    );
    assert_eq!(pushed["requirements"], report["requirements"]);
    assert_eq!(pushed["gate"], "failed");
    let series = &server.get("/series")["series"];
    assert_eq!(
        column(series, "/label"),
        json!(["bench size=1 ranks=1", "bench size=2 ranks=1"])
    );
    let history = shared.json(&format!("history {}", series[1]["id"]));
    assert_eq!(
        column(&history["observations"], "/required/verdict"),
        json!(["missed"])
    );
    has(
        shared.cli(&format!("history {}", series[1]["id"])).out,
        "missed",
    );
}
