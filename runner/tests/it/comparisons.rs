//! `compare` takes the right sides, and shows each as it was measured.

use serde_json::json;

use crate::support::*;

/// Each build takes as many seconds as its variant has letters.
fn run_variants(app: &App, variants: &[&str], compare: &str) {
    let mut source = study("solver", "", 5) + "[variants]\n";
    for variant in variants {
        app.script(
            &format!("{variant}/solver"),
            &format!("echo time={}", variant.len()),
        );
        source += &format!("{variant}.build = '{variant}'\n");
    }
    app.run(&(source + compare), 0);
}

#[test]
fn a_baseline_left_open_is_the_evident_variant_or_is_asked_for() {
    let app = App::new();
    app.settings(
        "[programs.solver]\npath = '$HERE/{build}/solver'\n\
         metrics.time = { pattern = 'time=(.*)', unit = 's', better = 'lower' }",
    );
    run_variants(&app, &["main", "pr"], "");
    run_variants(&app, &["x", "main", "pr"], "");
    run_variants(
        &app,
        &["x", "main", "pr"],
        "[compare]\nbaseline.variant = 'x'",
    );

    for (sides, baseline, ratios) in [
        ("1 1 --candidate-variant pr", "main", json!([0.5])),
        ("1 1 --baseline-variant main", "main", json!([0.5])),
        ("2 1 --candidate-variant main", "main", json!([1.0])),
        ("3 3 --candidate-variant pr", "x", json!([2.0])),
        ("3 3", "x", json!([4.0, 2.0])),
    ] {
        let report = app.json(&format!("compare {sides}"));
        assert_eq!(report["contrast"]["baseline_variant"], baseline, "{sides}");
        assert_eq!(column(&report["comparisons"], "/ratio"), ratios, "{sides}");
        has(
            &report["answer"],
            &format!("The baseline is the variant `{baseline}`."),
        );
    }
    has(
        app.cli("compare 1 1 --candidate-variant pr").out,
        "(experiment 1, variant pr) against solver (experiment 1, variant main)",
    );
    app.cli("compare 2 2 --candidate-variant pr")
        .refuses("one of main, x");
    app.cli("compare 1 2 --candidate-variant x")
        .refuses("one of main, pr");
    app.cli("compare 1 1").refuses("one of main, pr");
}

#[test]
fn each_side_is_shown_in_its_own_unit() {
    let app = App::with_meter();
    app.run(&study("meter", "", 1), 0);
    app.replace_in_settings("unit = 's'", "unit = 'ms'");
    app.write("level", "1000");
    app.run(&study("meter", "", 1), 0);
    has(
        app.cli("compare 1 2 --format markdown").out,
        "| 1.00 s | 1000 ms |",
    );
    has(
        app.cli("compare 1 2 --format csv").out,
        ",time,ms,1,1000,,,,,inconclusive,s,",
    );
    assert_eq!(
        app.json("compare 1 2")["comparisons"][0]["baseline_unit"],
        "s"
    );
}

#[test]
fn the_html_report_of_a_rate_has_the_ratio_of_each_row() {
    let app = App::with_meter();
    let compare = "[compare]\nbaseline.rate = 90\nmetrics = ['rate']";
    app.run(&(meter_study("rate = [90, 30, 180]") + compare), 0);
    let html = app.cli("show 1 --format html").out;
    let report = crate::handing_on::recorded(&html, "/experiments/1/report");
    let ratios = column(&report["comparisons"], "/ratio");
    let ratios = ratios.as_array().unwrap().iter();
    let ratios = ratios.map(|ratio| format!("{:.3}", ratio.as_f64().unwrap()));
    assert_eq!(Vec::from_iter(ratios), ["0.333", "2.000"]);
}

#[test]
fn a_gate_that_passes_counts_the_points_that_it_did_not_cover() {
    let app = App::with_meter();
    app.run(&meter_study(""), 0);
    let source = meter_study("n = [1, 2, 3]") + &gate_against("experiment = 1");
    let answer = "The gate passed. It does not cover 2 points that the baseline lacks.";
    has(&app.run(&source, 0)["answer"], answer);
    has(
        app.cli("compare 1 2 --fail-if-slower 5%").exits(0).out,
        answer,
    );
}

#[test]
fn a_setting_that_only_some_variants_of_a_side_have_is_a_difference() {
    let app = App::with_meter();
    let variants = "[variants.a]\nenv.MKL_NUM_THREADS = 2\n\
                    [variants.b]\nenv.MKL_NUM_THREADS = 2\n[variants.plain]";
    app.run(&(study("meter", "", 1) + variants), 0);
    let differences = &app.json("compare 1 1 --baseline-variant a")["contrast"]["differences"];
    has(
        column(differences, "/candidate"),
        "(none) | MKL_NUM_THREADS=2",
    );
}
