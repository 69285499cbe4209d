//! What `plot` draws.

use super::{SCALING_STUDY, app_with_model, study_with_a_failure};
use crate::support::*;

/// The first two numbers of each line of each plot whose style has `style`.
fn plots(latex: &str, style: &str) -> Vec<Vec<(f64, f64)>> {
    let position = |line: &str| {
        let (x, rest) = line.trim().strip_prefix('(')?.split_once(',')?;
        Some((x.parse().ok()?, rest.split_once(')')?.0.parse().ok()?))
    };
    let plots = latex.split("\\addplot").skip(1);
    let plots = plots.map(|plot| plot.split_once("};").unwrap().0);
    let styled = plots.filter(|plot| plot.lines().next().unwrap().contains(style));
    styled
        .map(|plot| plot.lines().filter_map(position).collect())
        .collect()
}

pub fn texts_in(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    texts
        .map(|node| node.text().unwrap().trim().into())
        .collect()
}

#[test]
fn a_scaling_figure_has_its_ideal_and_its_units() {
    let app = app_with_model();
    app.run(SCALING_STUDY, 0);
    let latex = |options: &str| {
        app.cli(&format!("plot 1 --format latex {options}"))
            .exits(0)
            .out
    };
    has(latex(""), "% model, work=8; machine local");
    for (options, measured, ideal) in [
        ("", [9.0, 5.0, 3.0], [9.0, 4.5, 2.25]),
        ("--metric speedup", [1.0, 1.8, 3.0], [1.0, 2.0, 4.0]),
        (
            "--metric efficiency --x cores",
            [100.0, 90.0, 75.0],
            [100.0; 3],
        ),
    ] {
        let along_ranks = |values| Vec::from_iter([1.0, 2.0, 4.0].into_iter().zip(values));
        let latex = latex(options);
        assert_eq!(
            plots(&latex, "}, thick]"),
            [along_ranks(measured)],
            "{latex}"
        );
        assert_eq!(plots(&latex, "dashed"), [along_ranks(ideal)], "{latex}");
    }
    has(latex(""), "ylabel={time (ms)}, ymode=log");
    has(latex("--scale linear"), "ymode=linear, ymin=0,");

    app.cli("plot 1 -o figure.svg").exits(0);
    let svg = app.read("figure.svg");
    for text in ["time (ms)", "ranks", "ideal", "4"] {
        assert!(
            texts_in(&svg).contains(&text.into()),
            "{text} is not in {svg}"
        );
    }
    assert_eq!(
        app.serve().send("GET /experiments/1/figure", &[], ""),
        (200, svg)
    );
}

#[test]
fn a_failed_point_has_no_value_and_no_line_passes_over_it() {
    let app = app_with_model();
    app.run(&study_with_a_failure(), 1);
    let latex = app.cli("plot 1 --format latex").exits(0).out;
    let stretches = [vec![(10.0, 11.0)], vec![(16.0, 17.0), (19.0, 20.0)]];
    assert_eq!(plots(&latex, "}, thick]"), stretches);
    assert!(!latex.contains("(13,"));
    assert_eq!(plots(&latex, "mark=o,"), [[(19.0, 20.0)]]);
    let [(from, 18.0), (to, 18.0)] = plots(&latex, "dotted").concat()[..] else {
        panic!("there is not one limit at 18 in {latex}");
    };
    assert!(from < 10.0 && to > 19.0);
    let texts = texts_in(&app.cli("plot 1").exits(0).out);
    for text in ["failed: no value", "required: at most 18.0 ms"] {
        assert!(texts.contains(&text.into()), "{text} is not in {texts:?}");
    }

    for (options, message) in [
        ("--metric tiem", "did you mean `time`"),
        ("--metric speedup", "only a scaling study"),
        ("--x wrok", "did you mean `work`"),
        ("--at work=11", "no point has `work=11`"),
        ("--at work=13", "no point has a result"),
        ("-o figure.pdf", ".svg or .tex"),
        ("--json", "--json"),
    ] {
        app.cli(&format!("plot 1 {options}")).refuses(message);
    }
}

#[test]
fn a_figure_of_a_search_tells_the_defaults_and_the_dropped_points_apart() {
    let app = app_with_model();
    let sweep = "work = [1, 50]\nbind = ['core', 'none']";
    let search = study("model", sweep, 4) + "[best]\nover = ['work', 'bind']\n";
    app.run(&search, 0);
    let texts = texts_in(&app.cli("plot 1 --x bind").exits(0).out);
    for name in ["core", "none", "default"] {
        let count = texts.iter().filter(|text| *text == name).count();
        assert_eq!(count, 1, "{name} in {texts:?}");
    }
    let latex = app.cli("plot 1 --format latex").exits(0).out;
    has(latex, "dropped early by the search");
}

#[test]
fn bars_have_the_intervals_of_the_report() {
    let app = App::new();
    let report = app.run(&study("clock", "cost = [2, 3]", 6), 0);
    let latex = app.cli("plot 1 --format latex").exits(0).out;
    has(&latex, "ybar");
    let bar = regex::Regex::new(r"\(\d,(\S+)\) \+= \(0,(\S+)\) -= \(0,(\S+)\)").unwrap();
    let bars = Vec::from_iter(bar.captures_iter(&latex));
    assert_eq!(bars.len(), 2);
    for (bar, point) in bars.iter().zip(report["points"].as_array().unwrap()) {
        let [median, above, below] = bar.extract().1.map(|text| text.parse::<f64>().unwrap());
        for (name, drawn) in [
            ("median", median),
            ("high", median + above),
            ("low", median - below),
        ] {
            let reported = point["metrics"]["time"][name].as_f64().unwrap();
            assert!((drawn - reported).abs() < 1e-7, "{name}: {latex}");
        }
    }
}
