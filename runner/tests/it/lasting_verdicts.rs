//! A verdict that was given stays, whatever becomes of its baseline.

use serde_json::{Value, json};

use crate::support::*;

/// What an experiment was given, apart from the ids that differ between data folders.
fn verdict(app: &App, id: u32) -> Value {
    let report = app.json(&format!("show {id}"));
    let listed = &app.json(&format!("list --before {} --limit 1", id + 1))["experiments"][0];
    assert_eq!(listed["gate"], report["gate"]);
    json!({
        "gate": report["gate"],
        "answer": report["answer"],
        "ratios": column(&report["comparisons"], "/ratio"),
        "differences": report["contrast"]["differences"],
        "junit": app.junit_failures(&format!("show {id}")),
    })
}

fn imported(archive: &str) -> App {
    let app = App::new();
    app.write("all.jsonl", archive);
    app.cli("import all.jsonl").exits(0);
    app
}

#[test]
fn only_its_own_rereading_changes_a_verdict() {
    let app = App::with_meter();
    app.run(&meter_study(""), 0);
    app.write("level", "2");
    app.run(&(meter_study("") + &gate_against("experiment = 1")), 3);
    let given = verdict(&app, 2);
    assert_eq!(given["ratios"], json!([2.0]));

    app.replace_in_settings("unit = 's'", "unit = 'ms'");
    for line in ["exclude 1 --reason noisy", "reread 1", "delete 1"] {
        app.cli(line).exits(0);
        assert_eq!(verdict(&app, 2), given, "after {line}");
    }
    has(
        app.cli("show 2").out,
        "Its baseline, experiment 1, has been deleted.",
    );

    // The copy is experiment 1 of its folder, and must not be taken for its own baseline.
    let copy = imported(&app.cli("export --all").out);
    assert_eq!(verdict(&copy, 1), given);
    let contrast = &copy.json("show 1")["contrast"];
    assert_eq!(contrast["experiment"], 0);
    assert_eq!(contrast["missing"], true);

    app.cli("reread 2");
    assert_eq!(verdict(&app, 2)["gate"], "undecided");
}

/// The release that wrote `gates.db` stored a gate, but not the comparisons behind it.
///
/// Experiment 3 failed its gate against 1, and 4 against 2, which was then deleted. Experiment 5
/// repeats all of 1, and 7 the failed point of 6. Then come `stream`, tracked (8) and not (9), and
/// `poisson2d` (10). Experiment 11 passed its gate against 1, although its unit had changed.
#[test]
fn what_format_2_stored_keeps_its_verdicts_and_ceilings() {
    let app = App::new();
    let released = repository().join("runner/tests/releases/a293d2d/gates.db");
    std::fs::copy(released, app.path("data/ranksweep.db")).unwrap();

    app.cli("compare 5 1 --fail-if-slower 5%").exits(0);
    has(
        app.cli("compare 7 1 --fail-if-slower 5%").exits(4).out,
        "only a part",
    );
    assert_eq!(
        app.json("show 10")["points"][0]["ceiling"]["source"]["experiment"],
        8
    );

    // An archive of that release is today's without the judgements.
    let without_judgement = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        if let Some(experiment) = record.get_mut("experiment") {
            experiment.as_object_mut().unwrap().remove("judgement");
        }
        format!("{record}\n")
    };
    let archive: String = app
        .cli("export --all")
        .out
        .lines()
        .map(without_judgement)
        .collect();
    let copy = imported(&archive);

    for (folder, [slower, orphan, unproven]) in [(&app, [3, 4, 11]), (&copy, [2, 3, 10])] {
        folder.cli("delete 1").exits(0);
        let slower = verdict(folder, slower);
        assert_eq!(slower["ratios"], json!([2.0]));
        has(&slower["answer"], "The gate failed on `time`.");

        let orphan = verdict(folder, orphan);
        assert_eq!(orphan["gate"], "failed");
        has(&orphan["junit"], "The gate failed.");

        let unproven = verdict(folder, unproven);
        assert_eq!(unproven["gate"], "passed");
        has(
            &unproven["answer"],
            "judged anew the gate would be `undecided`",
        );
    }
}
