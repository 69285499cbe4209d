//! What a release stored opens, whole, and the work that it left queued is finished.

use serde_json::{Value, json};

use super::released;
use crate::support::*;

/// Sentences for people, which may be reworded.
const PROSE_FIELDS: [&str; 6] = [
    "answer",
    "summary",
    "reason",
    "blame_reason",
    "explanation",
    "help",
];

/// `format-N.db` was written by the release that brought in format N.
pub(super) fn with_database(name: &str) -> App {
    let app = App::new();
    std::fs::copy(released(name), app.path("data/ranksweep.db")).unwrap();
    app
}

pub(super) fn released_json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(released(name)).unwrap()).unwrap()
}

/// An answer may have gained fields since a release gave it, and must keep all that it had.
#[track_caller]
pub(super) fn assert_keeps(current: &Value, promised: &Value, place: &str) {
    match (current, promised) {
        (Value::Object(current), Value::Object(promised)) => {
            for (name, promised) in promised {
                let place = format!("{place}/{name}");
                let current = current
                    .get(name)
                    .unwrap_or_else(|| panic!("{place} is gone"));
                if PROSE_FIELDS.contains(&name.as_str()) {
                    assert_eq!(current.is_string(), promised.is_string(), "at {place}");
                } else {
                    assert_keeps(current, promised, &place);
                }
            }
        }
        (Value::Array(current), Value::Array(promised)) => {
            assert_eq!(current.len(), promised.len(), "the length of {place}");
            for (index, (current, promised)) in current.iter().zip(promised).enumerate() {
                assert_keeps(current, promised, &format!("{place}/{index}"));
            }
        }
        _ => assert_eq!(current, promised, "at {place}"),
    }
}

#[test]
fn a_database_of_each_format_opens_whole() {
    // Format 2 only adds indexes, and its database holds the same.
    for database in ["format-1.db", "format-2.db"] {
        let app = with_database(database);
        let server = app.serve();
        for list in ["experiments", "series"] {
            assert_eq!(
                server.get(&format!("/{list}?search=oisson"))[list][0]["id"],
                1
            );
        }
        let report = server.get("/experiments/1/report");
        assert_keeps(&report, &released_json("a293d2d/report.json"), "report");
        for (path, answer) in released_json("a293d2d/answers.json").as_object().unwrap() {
            assert_keeps(&server.get(path), answer, path);
        }
    }
}

/// The release was killed during the third launch of experiment 1, a sweep of the program `clock`.
/// Before that, experiment 2, of `poisson2d`, was paused after its first launches. Experiment 3 has
/// not begun. Both binaries have since been replaced in their place.
#[test]
fn work_that_format_2_left_queued_is_finished() {
    let app = with_database("a293d2d/queued.db");
    let worker =
        std::path::Path::new(env!("CARGO_BIN_EXE_ranksweep")).with_file_name("ranksweep-worker");
    let installed = format!(
        "UPDATE binaries SET path = '{}' WHERE path LIKE '%/ranksweep-worker' RETURNING 'moved'",
        worker.display()
    );
    assert_eq!(app.sql("data/ranksweep.db", installed.leak()), "moved");

    let server = app.serve();
    server.act(2, "resume");
    for (id, launches) in [(1, json!([3, 3])), (2, json!([4])), (3, json!([2]))] {
        let report = server.ends(id, "passed");
        assert_eq!(
            column(&report["points"], "/launches"),
            launches,
            "experiment {id}"
        );
    }
    let medians = column(&server.ends(1, "passed")["points"], "/metrics/time/median");
    for (median, cost) in medians.as_array().unwrap().iter().zip([1.0, 2.0]) {
        assert!(
            (median.as_f64().unwrap() / cost - 1.0).abs() < 0.01,
            "{medians}"
        );
    }
    assert_eq!(server.get("/series")["series"].as_array().unwrap().len(), 4);
}

#[test]
fn a_new_run_joins_the_history_in_a_database_of_format_1() {
    let app = with_database("format-1.db");
    let before = app.json("series")["series"].as_array().unwrap().len();
    let key = app.run(&format!("{POISSON}[run]\nlaunches = 1"), 0)["points"][0]["key"].clone();
    let series = &app.json("series")["series"];
    assert_eq!(
        (series.as_array().unwrap().len(), &series[0]["point"]),
        (before, &key)
    );
    assert_eq!(series[0]["recent"].as_array().map(Vec::len), Some(2));
}

#[test]
fn a_newer_or_damaged_database_is_refused_untouched() {
    let app = with_database("format-1.db");
    assert_eq!(
        json!(app.sql(
            "data/ranksweep.db",
            "UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1 RETURNING 'done'"
        )),
        "done"
    );
    app.cli("list").refuses("newer ranksweep");
    app.write(
        "data/ranksweep.db",
        "not a database, but long enough to be taken for one's header".repeat(9),
    );
    app.cli("list").refuses("restore it from a backup");
    assert!(app.read("data/ranksweep.db").starts_with("not a database"));
}
