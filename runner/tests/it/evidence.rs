//! A gate passes only on evidence: points compared with a sound baseline, and none slower.

use serde_json::json;

use crate::support::*;

const MAIN: &str = "labels.branch = 'main'";

/// Gates `sides`, such as `1 2`. Every view must say that the gate is undecided, and name `cause`.
#[track_caller]
fn assert_undecided(app: &App, sides: &str, cause: &str) {
    let line = format!("compare {sides} --fail-if-slower 5% --on-inconclusive pass");
    let report = app.cli(&format!("{line} --json")).exits(4).json();
    assert_eq!(report["gate"], "undecided");
    let answer = report["answer"].as_str().unwrap();
    has(answer, cause);
    has(app.cli(&line).exits(4).out, answer);
    assert!(app.junit_failures(&line).contains(&answer.to_owned()));
    for format in ["markdown", "html"] {
        let text = app.cli(&format!("{line} --format {format}")).exits(4).out;
        has(text, "The gate is undecided");
    }
}

#[test]
fn a_candidate_that_crashed_fails_the_comparison() {
    let app = App::with_meter();
    app.run(&meter_study("n = [1, 2]"), 0);
    // The baseline has the first point that crashes, and lacks the second.
    for (id, crashing) in [(2, 2), (3, 3)] {
        let source = meter_study("n = [1, 2, 3]") + &gate_against("experiment = 1");
        let report = app.while_crashing(crashing, || app.run(&source, 1));
        assert_eq!(report["gate"], "undecided");

        let line = format!("compare 1 {id} --fail-if-slower 5%");
        let comparison = app.cli(&format!("{line} --json")).exits(1).json();
        let answer = comparison["answer"].as_str().unwrap();
        let failure = format!("1 of 3 points failed. n={crashing}: it exited with status 1.");
        assert!(answer.starts_with(&failure), "{answer}");
        assert_eq!(comparison["gate"], "undecided");
        has(&app.junit_failures(&line)[0], "status 1");
    }
    app.cli("compare 1 2").exits(0);
}

#[test]
fn sides_that_cannot_be_tested_leave_the_gate_undecided() {
    let app = App::with_meter();
    app.run(&meter_study("n = 1"), 0);
    app.run(&meter_study("n = 2"), 0);
    app.run(&study("meter", "n = 1", 2), 0);
    app.run(&study("clock", "", 1), 0);
    app.cli("rerun 1").exits(0);
    app.cli("compare 1 5 --fail-if-slower 5%").exits(0);

    assert_undecided(
        &app,
        "1 2",
        "the baseline has n=1 where the candidate has n=2",
    );
    assert_undecided(&app, "1 3", "both need at least 4 launches");
    assert_undecided(&app, "3 1", "both need at least 4 launches");
    assert_undecided(
        &app,
        "1 4",
        "the baseline's kernel is `meter`, and the candidate's is `clock`",
    );
    assert_undecided(&app, "1 1", "compared with itself");
    app.on(
        "run",
        meter_study("n = 2") + &gate_against("experiment = 1"),
    )
    .refuses("the baseline has n=1 where the candidate has n=2");
}

#[test]
fn a_metric_that_changed_or_is_missing_leaves_the_gate_undecided() {
    let app = App::with_meter();
    app.run(&meter_study(""), 0);
    let original_settings = app.read("data/ranksweep.toml");
    let edits = [
        (
            "unit = 'MB/s'",
            "unit = 'GB/s'",
            "the unit changed from MB/s to GB/s",
        ),
        (
            "better = 'higher'",
            "better = 'lower'",
            "whether lower or higher is better",
        ),
        (
            "metrics.rate",
            "metrics.speed",
            "the candidate lacks this metric",
        ),
        (
            "params = { n",
            "version = 7\nparams = { n",
            "to 7, and measures something else",
        ),
    ];
    for (id, (from, to, cause)) in (2..).zip(edits) {
        app.replace_in_settings(from, to);
        app.run(&meter_study(""), 0);
        assert_undecided(&app, &format!("1 {id} --metric time,rate"), cause);
        app.write("data/ranksweep.toml", &original_settings);
    }
    assert_undecided(&app, "4 1 --metric rate", "the baseline lacks this metric");

    let source = meter_study("") + &gate_against("experiment = 4") + "metrics = ['time', 'rate']";
    has(
        &app.run(&source, 4)["answer"],
        "the baseline lacks this metric",
    );
    has(app.cli("list").out, "gate undecided");
}

#[test]
fn a_rate_that_falls_to_zero_or_less_fails_the_gate_by_name() {
    let app = App::with_meter();
    let gate = "[compare]\nbaseline.rate = 100\nfail_if_slower = '5%'\nmetrics = ['rate']";
    let report = app.run(&(meter_study("rate = [100, 0, -5]") + gate), 3);
    let comparisons = &report["comparisons"];
    assert_eq!(column(comparisons, "/verdict"), json!(["slower", "slower"]));
    has(&report["answer"], "against 100 MB/s");
    has(&report["answer"], "The gate failed on `rate`.");
    has(
        app.cli("show 1 --format markdown").out,
        "| **rate=0** | **rate** | **100 MB/s** | **0 MB/s** |",
    );
    assert_eq!(app.junit_failures("show 1").len(), 2);
}

#[test]
fn against_passes_over_baselines_that_are_not_sound() {
    let app = App::with_meter();
    let run_main = |keys| app.on("run --label branch=main", meter_study(keys));
    run_main("n = [1, 2]").exits(0);
    app.while_crashing(2, || run_main("n = [1, 2]").exits(1));
    app.cli("rerun 2 --failed").exits(0);
    // A whole re-run of a part is still a part, also once the original has gone.
    app.cli("rerun 3").exits(0);
    run_main("n = [1, 2]").exits(0);
    app.cli("exclude 5 --reason noisy").exits(0);
    run_main("n = 1").exits(0);

    let report = app.run(&(meter_study("n = [1, 2]") + &gate_against(MAIN)), 0);
    assert_eq!(
        column(&report["comparisons"], "/baseline/experiment"),
        json!([1, 1])
    );
    has(
        &report["notes"],
        "Experiment 6 is newer than the baseline, experiment 1",
    );

    for (id, flaw) in [
        (2, "has failed points"),
        (3, "only a part"),
        (5, "excluded"),
    ] {
        assert_undecided(&app, &format!("{id} 7"), flaw);
        let source = meter_study("n = 2") + &gate_against(&format!("experiment = {id}"));
        app.on("run", source).refuses(flaw);
    }
    app.cli("delete 1 2 3").exits(0);
    assert_undecided(&app, "4 7", "only a part");
    let source = meter_study("n = 2") + &gate_against(MAIN);
    app.on("run", &source).refuses("excluded");
    app.cli("restore 5").exits(0);
    assert_eq!(app.run(&source, 0)["contrast"]["experiment"], 5);
}

#[test]
fn against_prefers_a_baseline_from_the_same_machine() {
    let app = App::with_meter();
    app.settings("[launchers.far]\nmachine = 'far'");
    app.on("run --label branch=main", meter_study("")).exits(0);
    app.on(
        "run --label branch=main",
        meter_study("") + "launcher = 'far'",
    )
    .exits(0);
    let report = app.run(&(meter_study("") + &gate_against(MAIN)), 0);
    assert_eq!(report["contrast"]["experiment"], 1);
}

#[test]
fn an_unfinished_or_cancelled_side_never_passes() {
    let app = App::new();
    app.write("go", "");
    app.run(&study("waiter", "", 4), 0);
    std::fs::remove_file(app.path("go")).unwrap();
    let server = app.serve();
    let gated = study("waiter", "", 4) + &gate_against("experiment = 1");
    server.submit(&gated);
    app.wait_for_starts(5);
    assert_undecided(&app, "2 1", "the baseline has not ended");
    assert_undecided(&app, "1 2", "The candidate has not ended");
    assert_eq!(
        app.junit_failures("show 2"),
        ["the experiment has not ended"]
    );

    // The baseline of this one goes while it waits its turn.
    server.submit(&gated);
    server.act(3, "pause");
    server.act(2, "cancel");
    assert_eq!(server.ends(2, "cancelled")["gate"], json!(null));
    has(&app.junit_failures("show 2")[0], "cancelled");
    assert_undecided(&app, "2 1", "the baseline was cancelled");
    app.cli("compare 1 2 --fail-if-slower 5%").exits(1);

    app.cli("delete 1").exits(0);
    app.write("go", "");
    server.act(3, "resume");
    let report = server.ends(3, "passed");
    assert_eq!(report["gate"], "undecided");
    has(
        &app.junit_failures("show 3")[0],
        "the baseline has been deleted",
    );
}

#[test]
fn compare_fails_an_inconclusive_result_on_request() {
    let app = App::new();
    let script = r#"echo >>"$HERE/count"; echo "time=$(($(wc -l <"$HERE/count") % 4 + 1))""#;
    app.program("erratic", script, "");
    app.run(&study("erratic", "", 4), 0);
    app.cli("rerun 1").exits(0);
    app.cli("compare 1 2 --fail-if-slower 5%").exits(0);
    app.cli("compare 1 2 --fail-if-slower 5% --on-inconclusive fail")
        .exits(4);
    app.cli("compare 1 2 --on-inconclusive fail")
        .refuses("no effect without a gate");
    let path = "/compare?baseline=1&candidate=2&fail_if_slower=5%25&on_inconclusive=fail";
    assert_eq!(app.serve().get(path)["gate"], "undecided");
}

#[test]
fn running_the_failed_points_again_does_not_hide_a_slower_one() {
    let app = App::with_meter();
    let points = "zip = [{ n = [1, 2, 3, 4], rate = [100, 100, 50, 100] }]";
    let gate = "[compare]\nbaseline.n = 1\nfail_if_slower = '5%'\nmetrics = ['rate']";
    app.while_crashing(2, || app.run(&(meter_study(points) + gate), 1));
    let report = app.cli("rerun 1 --failed --json").exits(3).json();
    assert_eq!(column(&report["points"], "/params/n"), json!([1, 2, 3]));
}
