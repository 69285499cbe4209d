//! Every view gives the answer that an experiment ended with, whatever happens to the others.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::gated_folder::GatedFolder;
use super::steps;
use crate::support::*;

/// What a report concludes, without the ids that differ between data folders.
fn conclusion(report: &Value) -> Value {
    let mut comparisons = report["comparisons"].clone();
    for comparison in comparisons.as_array_mut().unwrap() {
        comparison["baseline"]["experiment"].take();
    }
    json!({
        "state": report["state"],
        "gate": report["gate"],
        "answer": report["answer"],
        "comparisons": comparisons,
    })
}

fn exit_status(conclusion: &Value) -> i32 {
    match conclusion["gate"].as_str() {
        _ if conclusion["state"] != "passed" => 1,
        Some("failed") => 3,
        Some("undecided") => 4,
        _ => 0,
    }
}

fn assert_rest_agrees(folder: &GatedFolder, id: i64, given: &Value) {
    assert_eq!(conclusion(&folder.report(id)), *given, "experiment {id}");
    let page = folder
        .server
        .get(&format!("/experiments?before={}&limit=1", id + 1));
    for field in ["state", "gate"] {
        assert_eq!(
            page["experiments"][0][field], given[field],
            "experiment {id}"
        );
    }
    let junit = folder
        .server
        .get(&format!("/experiments/{id}/report?format=junit"));
    let failures = junit_failures(junit.as_str().unwrap());
    assert_eq!(failures.is_empty(), exit_status(given) == 0, "{junit}");
}

fn assert_terminal_agrees(app: &App, id: i64, given: &Value) {
    let answer = given["answer"].as_str().unwrap();
    has(app.cli(&format!("show {id}")).exits(0).out, answer);
    // Resuming what has ended prints its report and gives its exit status, as `run` did.
    has(
        app.cli(&format!("resume {id} --wait"))
            .exits(exit_status(given))
            .out,
        answer,
    );
    let row = app.cli(&format!("list --before {} --limit 1", id + 1)).out;
    // A gate that did not pass is shown in place of the state `passed`.
    if matches!(exit_status(given), 3 | 4) {
        assert!(!row.contains("passed"), "{row}");
    } else {
        has(&row, given["state"].as_str().unwrap());
    }
    if let Some(gate) = given["gate"].as_str() {
        has(&row, &format!("gate {gate}"));
    }
}

#[test]
fn every_view_keeps_the_answer_that_was_given() {
    let mut folder = GatedFolder::new(true);
    let mut given = BTreeMap::new();
    for _ in 0..steps(30) {
        if let Some(id) = folder.step() {
            given.insert(id, conclusion(&folder.report(id)));
        }
        for id in folder.experiments.keys() {
            assert_rest_agrees(&folder, *id, &given[id]);
        }
        if let Some(id) = folder.any_experiment() {
            assert_terminal_agrees(&folder.app, id, &given[&id]);
        }
    }

    let has_gate = |conclusion: &Value| !conclusion["gate"].is_null();
    assert!(given.values().any(has_gate), "take more STEPS");

    let copy = App::new();
    copy.write("all.jsonl", folder.app.cli("export --all").exits(0).out);
    copy.cli("import all.jsonl").exits(0);
    let listed = copy.json("list --limit 1000");
    let copies = listed["experiments"].as_array().unwrap().iter().rev();
    let copied: Vec<Value> = copies
        .filter(|experiment| experiment["origin"] != "confirmation")
        .map(|experiment| conclusion(&copy.json(&format!("show {}", experiment["id"]))))
        .collect();
    let originals: Vec<Value> = folder
        .experiments
        .keys()
        .map(|id| given[id].clone())
        .collect();
    assert_eq!(copied, originals);
}
