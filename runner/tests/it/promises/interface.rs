//! The interface may gain names, and loses none that a release had.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{command_line, released, routes};
use crate::support::App;

/// What a program that was written against `promised` would stumble over in `current`: a line that
/// is gone, or something that an old command or route newly requires.
fn broken_promises(promised: &BTreeSet<String>, current: &BTreeSet<String>) -> Vec<String> {
    let was_released = |subject: &str| {
        let route_prefix = format!("{subject} is ");
        promised.contains(subject) || promised.iter().any(|line| line.starts_with(&route_prefix))
    };
    let is_body = |schema: &str| {
        let suffix = format!(": {schema}");
        promised
            .iter()
            .any(|line| line.contains(" takes ") && line.ends_with(&suffix))
    };
    let is_new_demand = |line: &&String| {
        let requirer = line.split_once(" requires ").map(|(subject, _)| subject);
        let schema = line
            .strip_prefix("schema ")
            .and_then(|rest| rest.split_once(" always has "));
        requirer.is_some_and(was_released) || schema.is_some_and(|(name, _)| is_body(name))
    };
    let gone = promised
        .difference(current)
        .filter(|line| !line.contains(" requires "));
    let demanded = current.difference(promised).filter(is_new_demand);
    let gone = gone.map(|line| format!("gone: {line}"));
    gone.chain(demanded.map(|line| format!("new: {line}")))
        .collect()
}

#[test]
fn every_released_name_keeps_its_type() {
    let app = App::new();
    let mut current = command_line::of(&app);
    current.extend(routes::of_openapi(&app.cli("openapi").exits(0).json()));
    current.extend(routes::of_experiment_schema(
        &app.cli("schema").exits(0).json(),
    ));
    // A release copies this file into a folder of its own under `tests/releases`.
    let listing = Path::new(env!("CARGO_TARGET_TMPDIR")).join("interface.txt");
    std::fs::write(listing, current.iter().join("\n") + "\n").unwrap();

    let folders = released("")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let releases = folders.filter(|path| path.is_dir()).collect_vec();
    assert!(!releases.is_empty());
    for release in releases {
        let listing = std::fs::read_to_string(release.join("interface.txt")).unwrap();
        let promised = listing.lines().map(String::from).collect();
        let broken = broken_promises(&promised, &current);
        assert!(broken.is_empty(), "{release:?}:\n{}", broken.join("\n"));
    }
}

#[test]
fn only_additions_keep_the_promises() {
    let document = json!({
        "paths": {"/notes": {"post": {
            "operationId": "add_note",
            "summary": "Adds a note.",
            "parameters": [{"name": "dry", "in": "query", "required": false, "schema": {"type": "boolean"}}],
            "requestBody": {"content": {"application/json": {"schema": {"$ref": "#/schemas/Note"}}}},
        }}},
        "components": {"schemas": {"Note": {"type": "object", "required": ["text"], "properties": {
            "text": {"type": "string"},
            "kind": {"type": "string", "enum": ["plain", "urgent"]},
        }}}},
    });
    let is_broken_by = |pointer: &str, value: Value| {
        let mut changed = document.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        !broken_promises(
            &routes::of_openapi(&document),
            &routes::of_openapi(&changed),
        )
        .is_empty()
    };
    let route = "/paths/~1notes/post";
    let note = "/components/schemas/Note";
    assert!(!is_broken_by(
        &format!("{route}/summary"),
        json!("Reworded.")
    ));
    assert!(!is_broken_by(
        &format!("{note}/properties/kind/enum"),
        json!(["plain", "urgent", "old"])
    ));
    assert!(is_broken_by(
        &format!("{note}/properties/kind/enum"),
        json!(["plain"])
    ));
    assert!(is_broken_by(
        &format!("{note}/properties/text/type"),
        json!(["string", "null"])
    ));
    assert!(is_broken_by(
        &format!("{note}/required"),
        json!(["text", "kind"])
    ));
    assert!(is_broken_by(
        &format!("{route}/parameters/0/name"),
        json!("dry_run")
    ));
    assert!(is_broken_by(
        &format!("{route}/parameters/0/required"),
        json!(true)
    ));
}
