//! A point that several sweeps have is measured once, and belongs to each of them.

use serde_json::{Value, json};

use crate::support::{App, column, has};

/// Its time is n / ranks + 0.1 × ranks². It fails for the `n` that the file `broken` holds.
const MODEL: &str = r#"[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || exit 0
echo >>"$HERE/started"
[ "$1" != "$(cat "$HERE/broken")" ] || exit 1
awk -v n="$1" -v ranks="$2" 'BEGIN { print "time=" n / ranks + 0.1 * ranks * ranks }'"#;

fn app_with_model() -> App {
    let app = App::new();
    app.write("broken", "");
    app.program("model", MODEL, "args = ['{n}', '{ranks}']\nparams.n = 1");
    app
}

fn strong_and_weak(ranks: &str, strong_n: u32) -> String {
    format!(
        "[[sweep]]\nname = 'strong'\nkernel = 'model'\nranks = {ranks}\nn = {strong_n}\n\
         scaling = 'strong'\n\
         [[sweep]]\nname = 'weak'\nkernel = 'model'\nranks = {ranks}\nderive.n = 'ranks'\n\
         scaling = 'weak'\n\
         [run]\nlaunches = 1\n"
    )
}

/// The efficiencies in one sweep, in percent, by the points' labels there.
fn efficiencies(report: &Value, sweep: usize) -> Value {
    let mut by_label = json!({});
    for point in report["points"].as_array().unwrap() {
        for figures in point["by_sweep"].as_array().unwrap() {
            if figures["sweep"] == sweep {
                let efficiency = figures["scaling"]["efficiency"]["value"].as_f64().unwrap();
                let label = figures["label"].as_str().unwrap();
                by_label[label] = json!((100.0 * efficiency).round() as i64);
            }
        }
    }
    by_label
}

#[test]
fn a_weak_sweep_keeps_the_start_that_it_shares_with_a_strong_one() {
    let app = app_with_model();
    let source = strong_and_weak("[1, 2, 4]", 1);
    let listing = app.on("check", &source).exits(0).out;
    has(&listing, "strong ranks=1, weak ranks=1");
    has(&listing, "5 points");

    let report = app.run(&source, 0);
    assert_eq!(app.read("started").len(), 5);
    assert_eq!(column(&report["points"], "/sweep"), json!([0, 0, 0, 1, 1]));
    let sweeps = column(&report["points"], "/sweeps");
    assert_eq!(sweeps, json!([[0, 1], [0], [0], [1], [1]]));
    let weak = json!({"weak ranks=1": 100, "weak ranks=2": 79, "weak ranks=4": 42});
    assert_eq!(efficiencies(&report, 1), weak);

    for file in ["report.txt", "report.md", "report.html"] {
        app.cli(&format!("show 1 -o {file}")).exits(0);
        for part in ["weak ranks=1", "79%", "42%"] {
            has(app.read(file).replace('\\', ""), part);
        }
    }
    let elsewhere = App::new();
    elsewhere.write("all.jsonl", app.cli("export --all").exits(0).out);
    elsewhere.cli("import all.jsonl").exits(0);
    assert_eq!(efficiencies(&elsewhere.json("show 1"), 1), weak);
}

#[test]
fn a_shared_point_has_a_scaling_and_a_baseline_in_each_sweep() {
    let app = app_with_model();
    let source = strong_and_weak("[1, 2]", 2) + "[compare]\nbaseline.ranks = 1";
    let report = app.run(&source, 0);
    // The shared point takes 1.4 s. The strong sweep starts from 2.1 s, and the weak from 1.1 s.
    assert_eq!(efficiencies(&report, 0)["strong ranks=2"], 75);
    assert_eq!(efficiencies(&report, 1)["weak ranks=2"], 79);
    let comparisons = &report["comparisons"];
    assert_eq!(column(comparisons, "/baseline_median"), json!([2.1, 1.1]));
    let labels = json!([
        "strong ranks=2 (against model n=2 ranks=1)",
        "weak ranks=2 (against model ranks=1)"
    ]);
    assert_eq!(column(comparisons, "/label"), labels);
}

#[test]
fn a_failed_point_runs_again_with_the_baselines_of_all_its_sweeps() {
    let app = app_with_model();
    app.write("broken", "2");
    let source = strong_and_weak("[1, 2]", 2) + "[compare]\nbaseline.ranks = 1";
    app.run(&source, 1);
    app.write("broken", "");
    app.cli("rerun 1 --failed").exits(0);
    let report = app.json("show 2");
    assert_eq!(efficiencies(&report, 1)["weak ranks=2"], 79);
}
