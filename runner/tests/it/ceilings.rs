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

#[test]
fn a_partial_oversubscribed_or_confirming_run_leaves_the_ceiling_alone() {
    let app = App::new();
    app.run(&format!("{POISSON}ranks = 1\n[run]\nlaunches = 1"), 0);
    app.run(&stream(""), 0);
    let elsewhere = App::new();
    elsewhere.run(&stream(""), 0);
    let archive = elsewhere.cli("export --all").exits(0).out;

    // Each is the newer measurement, changed to what such a run stores.
    let import_changed = |uid: &str, change: fn(&mut Value)| {
        let mut changed = String::new();
        for line in archive.lines() {
            let mut record: Value = serde_json::from_str(line).unwrap();
            if let Some(experiment) = record.get_mut("experiment") {
                experiment["uid"] = json!(uid);
                change(experiment);
            }
            changed += &format!("{record}\n");
        }
        app.write("changed.jsonl", changed);
        assert_eq!(app.json("import changed.jsonl")["experiments"], 1);
        ceiling_source(&app, 1)
    };
    let partial = |experiment: &mut Value| experiment["outline"]["partial"] = json!(true);
    assert_eq!(import_changed("partial", partial), 2);
    let oversubscribed =
        |experiment: &mut Value| experiment["points"][0][0]["oversubscribed"] = json!(true);
    assert_eq!(import_changed("oversubscribed", oversubscribed), 2);
    let confirming = |experiment: &mut Value| {
        experiment["origin"] = json!("confirmation");
        experiment["track"] = Value::Null;
    };
    assert_eq!(import_changed("confirming", confirming), 2);
    assert_eq!(import_changed("unchanged", |_| {}), 6);
}
