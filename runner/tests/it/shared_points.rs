//! A point that several sweeps have is measured once, and belongs to each of them.

use serde_json::{Value, json};

use crate::support::{App, column, has, repository};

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

/// Gives a folder with the experiments of `app` as database format 2 had them: a point is in its
/// first sweep only, and the start of a curve is whichever point is left.
fn as_format_2_had_it(app: &App) -> App {
    let mut archive = String::new();
    for line in app.cli("export --all").exits(0).out.lines() {
        let mut record: Value = serde_json::from_str(line).unwrap();
        if let Some(points) = record.pointer_mut("/experiment/points") {
            for entry in points.as_array_mut().unwrap() {
                let point = entry[0].as_object_mut().unwrap();
                point.remove("sweeps");
                point.remove("memberships");
                if point["sweep"] == 1 && !point["scaling_base"].is_null() {
                    point["scaling_base"] = point["key"].clone();
                }
            }
        }
        archive += &format!("{record}\n");
    }
    let copy = App::new();
    copy.write("all.jsonl", archive);
    copy.cli("import all.jsonl").exits(0);
    copy
}

#[test]
fn what_format_2_stored_gets_its_shared_points_back_or_a_warning() {
    let app = app_with_model();
    app.run(&strong_and_weak("[1, 2, 4]", 1), 0);
    app.write("broken", "2");
    app.run(&strong_and_weak("[1, 2]", 1), 1);
    app.write("broken", "");
    app.cli("rerun 2 --failed").exits(0);

    let copy = as_format_2_had_it(&app);
    let recovered = copy.json("show 1");
    assert_eq!(efficiencies(&recovered, 1)["weak ranks=4"], 42);
    for field in ["/sweeps", "/memberships", "/scaling_base", "/by_sweep"] {
        let planned = column(&app.json("show 1")["points"], field);
        assert_eq!(column(&recovered["points"], field), planned);
    }
    has(&recovered["notes"], "It now counts in each");
    has(&copy.json("show 3")["notes"], "its scaling may be wrong");
}

#[test]
fn each_host_stands_beside_its_peers_in_both_sweeps_that_have_it() {
    let app = App::new();
    let starter = repository().join("web/tests/fixtures/rack-mpirun");
    app.settings(&format!(
        "[launchers.rack]\nmpirun = '{}'\nhosts = ['n1:2', 'n2:2', 'n3:2', 'n4:2']",
        starter.display()
    ));
    let keys = "args = ['{n}']\nparams.n = 1";
    app.program("node", "echo time=${SLOWDOWN:-1}", keys);
    let sweep = |name: &str, values: &str| {
        format!(
            "[[sweep]]\nname = '{name}'\nkernel = 'node'\nranks = 1\neach = 'node'\nn = {values}\n"
        )
    };
    let run = "[run]\nlauncher = 'rack'\nlaunches = 1";
    let report = app.run(&(sweep("one", "1") + &sweep("two", "[1, 2]") + run), 0);

    let sweeps = json!([[0, 1], [0, 1], [0, 1], [0, 1], [1], [1], [1], [1]]);
    for report in [report, as_format_2_had_it(&app).json("show 1")] {
        assert_eq!(column(&report["points"], "/sweeps"), sweeps);
        let shared_on_slow_host = &report["points"][2];
        let labels = column(&shared_on_slow_host["by_sweep"], "/label");
        assert_eq!(labels, json!(["one hosts=n3", "two n=1 hosts=n3"]));
        has(
            &report["answer"],
            "60% slower than its peers; 2 of 8 stand out",
        );
    }
}
