//! The readers of standard benchmarks. The samples are made up, in each benchmark's format.

mod acceptance;
mod figures;
mod launched;
mod tables;

use std::collections::BTreeMap;

use ranksweep::experiment::settings::Settings;
use ranksweep::launch::outcome::{Evidence, Exit, Findings, JudgedLaunch, Scanner, judge};
use serde_json::{Value, json};

use crate::support::*;

/// What a reader makes of the output of a launch of two ranks.
fn judged(reader: &str, output: &str) -> JudgedLaunch {
    let settings = format!("[programs.p]\npath = 'p'\nreader = '{reader}'");
    let settings = Settings::parse(settings.as_bytes(), "/".as_ref()).unwrap();
    assert!(settings.warnings.is_empty());
    let program = &settings.programs["p"];
    let mut scanner = Scanner::new(program, None);
    scanner.push(output.as_bytes());
    let evidence = Evidence {
        exit: Exit::Status(0),
        ranks: 2,
        wall: 1.0,
        records: Vec::new(),
        files: BTreeMap::new(),
        verified: None,
        lasting_failure: None,
        findings: Some(Findings {
            output: scanner.finish(),
            ..Findings::default()
        }),
    };
    judge(Some(program), &evidence, output)
}

/// An object for each row with its keys and values, or one object of the launch's figures.
fn as_json(launch: &JudgedLaunch) -> Value {
    if launch.rows.is_empty() {
        let readings = launch.measurement.readings.iter();
        let figures = readings.filter(|reading| reading.name != "wall_time");
        return figures
            .map(|reading| (&reading.name, reading.value))
            .collect();
    }
    let rows = launch.rows.iter().map(|row| {
        let keys = row.keys.iter().map(|(name, key)| (name, json!(key)));
        let values = row.values.iter().map(|(name, value)| (name, json!(value)));
        keys.chain(values).collect::<Value>()
    });
    rows.collect()
}

/// What a reader takes from an output that must pass, with either kind of line ending.
#[track_caller]
fn read(reader: &str, output: &str) -> Value {
    let launch = judged(reader, output);
    assert_eq!(launch.failure, None);
    let with_returns = judged(reader, &output.replace('\n', "\r\n"));
    assert_eq!(as_json(&with_returns), as_json(&launch));
    assert_eq!(with_returns.notes, launch.notes);
    as_json(&launch)
}

#[track_caller]
fn fails(reader: &str, output: &str, reason: &str) {
    has(judged(reader, output).failure.unwrap_or_default(), reason);
}

fn notes(reader: &str, output: &str) -> String {
    judged(reader, output).notes.join("\n")
}
