//! What releases promise: interfaces and data last. A snapshot may gain lines, and lose none.

use serde_json::{Value, json};

use crate::support::*;

/// `formats/N.db` was written by the release that brought in format N.
fn stored(format: u32) -> App {
    let app = App::new();
    std::fs::copy(
        repository().join(format!("runner/tests/formats/{format}.db")),
        app.path("data/ranksweep.db"),
    )
    .unwrap();
    app
}

#[test]
fn a_database_of_each_format_opens_whole() {
    // Format 2 only adds indexes, and its database holds the same.
    insta::allow_duplicates! {
        (1..=2).for_each(opens_whole);
    }
}

fn opens_whole(format: u32) {
    let app = stored(format);
    let server = app.serve();
    for list in ["experiments", "series"] {
        assert_eq!(
            server.get(&format!("/{list}?search=oisson"))[list][0]["id"],
            1
        );
    }
    insta::assert_snapshot!(
        "report",
        format!("{:#}", server.get("/experiments/1/report"))
    );
    let paths = [
        "/experiments",
        "/launches/1",
        "/launches/17/log",
        "/series/1",
        "/alerts",
        "/notes",
        "/machines",
        "/schedules",
    ];
    let stored: Value = paths
        .into_iter()
        .map(|path| (path, server.get(path)))
        .collect();
    insta::assert_snapshot!("format_1", format!("{stored:#}"));
}

#[test]
fn a_new_run_joins_the_history_in_a_database_of_format_1() {
    let app = stored(1);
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
    let app = stored(1);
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
