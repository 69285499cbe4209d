//! What `hyperfine --export-json` writes.

use std::collections::BTreeMap;

use ranksweep_protocol::Better;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{Document, name_within_limit};
use super::numbers::NumberStyle;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::tracking::imports::intake::Intake;
use crate::tracking::imports::row::Row;

#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow)]
    results: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct TimedCommand {
    command: String,
    times: Vec<f64>,
    #[serde(default)]
    exit_codes: Vec<Option<i32>>,
    #[serde(default)]
    parameters: BTreeMap<String, String>,
}

pub fn read(text: &str, intake: &mut Intake) -> Result<(), Diagnostic> {
    let format = "hyperfine's JSON";
    let document = Document { text, format };
    intake.earlier_readings.had_no_parameters = true;
    for result in document.parse::<Export>(text)?.results {
        document.with_item(result, |timed| add_command(timed, intake))?;
    }
    Ok(())
}

fn add_command(timed: TimedCommand, intake: &mut Intake) -> Result<(), Diagnostic> {
    let unit = intake.defaults.unit("time", Some("s"));
    let better = intake.defaults.better("time", Some(Better::Lower))?;
    let benchmark = name_within_limit(&timed.command);
    let mut row = Row::new(&benchmark, "time", &unit, better, None);
    for (name, value) in timed.parameters {
        let value = NumberStyle::PLAIN.parameter(&value)?;
        row.subject.params.insert(name, value);
    }
    let has_passed = timed.exit_codes.iter().all(|code| *code == Some(0));
    // Quick commands are run thousands of times; an even choice of those stands for them.
    let stride = timed
        .times
        .len()
        .div_ceil(limits::LAUNCHES_PER_POINT as usize);
    for &time in timed.times.iter().step_by(stride.max(1)) {
        let value = has_passed.then_some(time);
        intake.add(Row {
            value,
            ..row.clone()
        })?;
    }
    Ok(())
}
