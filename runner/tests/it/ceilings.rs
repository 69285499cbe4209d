//! Which measurement of a machine's limits its reports are set against.

use serde_json::{Value, json};

use crate::support::*;

fn stream(keys: &str) -> String {
    study("stream", "size = '1MiB'", 1).replace("[sweep]", &format!("{keys}\n[sweep]"))
}

/// The experiment that measured the ceiling of experiment `id`.
fn ceiling_source(app: &App, id: u32) -> Value {
    app.json(&format!("show {id}"))["points"][0]["ceiling"]["source"]["experiment"].clone()
}

#[test]
fn the_newest_tracked_measurement_that_counts_is_the_ceiling() {
    let elsewhere = App::new();
    elsewhere.run(&stream(""), 0);

    let app = App::new();
    app.run(&format!("{POISSON}ranks = 1\n[run]\nlaunches = 1"), 0);
    app.run(&stream(""), 0);
    app.run(&stream(""), 0);
    assert_eq!(ceiling_source(&app, 1), 3);

    app.run(&stream("track = false"), 0);
    app.write("older.jsonl", elsewhere.cli("export --all").out);
    app.cli("import older.jsonl").exits(0);
    assert_eq!(ceiling_source(&app, 1), 3);

    for (line, source) in [
        ("exclude 3 --reason noisy", json!(2)),
        ("restore 3", json!(3)),
        ("delete 3", json!(2)),
        ("delete 2", json!(5)),
        ("delete 5", json!(null)),
    ] {
        app.cli(line).exits(0);
        assert_eq!(ceiling_source(&app, 1), source, "after {line}");
    }
}
