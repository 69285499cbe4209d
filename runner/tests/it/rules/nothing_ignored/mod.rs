//! Nothing that a user gives is ignored: an option or a field takes effect, or is refused.
//!
//! The options come from the command line's help and from the OpenAPI document, so a new one fails
//! `every_option_has_a_case` until the tables in `cases.rs` say how its effect shows.

mod cases;
mod fixture;

use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use serde_json::Value;

use self::cases::{COMMANDS, Case, GLOBAL_FLAGS, REQUESTS, cases};
use self::fixture::Fixture;
use super::{choices, steps};
use crate::promises::command_line;
use crate::support::*;

/// Lists each operation of the OpenAPI document, with its method and path.
fn operations(document: &Value) -> Vec<(&str, &str, &Value)> {
    let mut operations = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            operations.push((method.as_str(), path.as_str(), operation));
        }
    }
    operations
}

/// Names an operation's query parameters, and with a `.` the fields of its JSON body.
fn options_of(operation: &Value, document: &Value) -> Vec<String> {
    let parameters = operation["parameters"].as_array().unwrap().iter();
    let in_query = parameters.filter(|parameter| parameter["in"] == "query");
    let mut names: Vec<String> = in_query
        .map(|parameter| parameter["name"].as_str().unwrap().into())
        .collect();
    if let Some(reference) =
        operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].as_str()
    {
        let fields = &document.pointer(&reference[1..]).unwrap()["properties"];
        names.extend(
            fields
                .as_object()
                .unwrap()
                .keys()
                .map(|name| format!(".{name}")),
        );
    }
    names
}

#[test]
fn every_option_has_a_case() {
    let app = App::new();
    let mut uncovered = BTreeSet::new();
    let commands = cases(COMMANDS);
    for line in command_line::of(&app) {
        let Some(line) = line.strip_prefix("ranksweep ") else {
            continue;
        };
        let Some((command, flag)) = line.trim_end_matches(" VALUE").rsplit_once(' ') else {
            continue;
        };
        let is_flag =
            flag.starts_with("--") && !command.contains("--") && !command.ends_with("requires");
        let is_global = GLOBAL_FLAGS.contains(&flag) || flag == "--help";
        let covers =
            |case: &Case| case.is_of_command(command) && (is_global || case.option_name() == flag);
        if is_flag && !commands.iter().any(covers) {
            uncovered.insert(format!("{command} {flag}"));
        }
    }
    let document = app.cli("openapi").json();
    let requests = cases(REQUESTS);
    for (method, path, operation) in operations(&document) {
        for name in options_of(operation, &document) {
            if !requests
                .iter()
                .any(|case| case.is_of_route(method, path) && case.option_name() == name)
            {
                uncovered.insert(format!("{method} {path} {name}"));
            }
        }
    }
    assert!(uncovered.is_empty(), "these need a case: {uncovered:#?}");
}

#[test]
fn every_route_refuses_a_name_that_it_does_not_know() {
    let app = App::new();
    let server = app.serve();
    let document = server.get("/openapi.json");
    let as_json = [("content-type", "application/json")];
    for (method, path, _) in operations(&document) {
        let path = path.replace("{id}", "1").replace("{name}", "clock");
        let line = format!("{} {path}", method.to_uppercase());
        let (status, problem) = server.send(&format!("{line}?misspelt=1"), &[], "");
        assert!(
            status == 400 && problem.contains("`misspelt`"),
            "{line}: {problem}"
        );
        if method != "get" && !path.ends_with("/import") {
            let line = line.replace("/bisections", "/bisections?good=a&bad=b");
            let line = line.replace("/backfills", "/backfills?commits=a..b");
            let (status, problem) = server.send(&line, &as_json, r#"{"misspelt": 1}"#);
            let says_why = problem.contains("`misspelt`") || problem.contains("takes no body");
            assert!(
                [400, 422].contains(&status) && says_why,
                "{line}: {problem}"
            );
        }
    }
    let nested = r#"{"source": "", "edits": [{"path": ["a"], "valeu": "1"}]}"#;
    has(server.send("POST /edit", &as_json, nested).1, "`valeu`");
}

enum Step<'a> {
    Flag(&'a Case),
    GlobalFlag(&'a Case, &'static str),
    Request(&'a Case),
}

/// `STEPS=400` tries every option.
#[test]
fn random_options_take_effect_or_are_refused() {
    let mut random = choices();
    let fixture = Fixture::new();
    let other_app = App::new();
    let other_server = other_app.serve();
    let commands = cases(COMMANDS);
    let requests = cases(REQUESTS);

    let mut all_steps = Vec::from_iter(requests.iter().map(Step::Request));
    all_steps.extend(
        commands
            .iter()
            .filter(|case| !case.option.is_empty())
            .map(Step::Flag),
    );
    for same_line in commands.chunk_by(|a, b| a.line == b.line) {
        all_steps.extend(GLOBAL_FLAGS.map(|flag| Step::GlobalFlag(&same_line[0], flag)));
    }
    all_steps.shuffle(&mut random);
    all_steps.truncate(steps(90) as usize);

    let mut faults = Vec::new();
    for step in all_steps {
        faults.extend(match step {
            Step::Flag(case) => fixture.try_flag(case, &mut random),
            Step::GlobalFlag(case, flag) => fixture.try_global_flag(case, flag, &other_server),
            Step::Request(case) => case.fault(&fixture.send_request(case, case.option), || {
                fixture.send_request(case, "")
            }),
        });
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
