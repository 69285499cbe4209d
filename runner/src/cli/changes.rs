//! `changes`: the detector, on any histories.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use ranksweep_protocol::Better;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Done, Failure, output};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::decode;
use crate::base::units::figure;
use crate::report::formats;
use crate::tracking::detect::{Change, changes};

/// Room for the most values, with all their digits.
const LINE_BYTES: usize = 32 * limits::HISTORY_VALUES;

#[derive(Deserialize)]
struct History {
    name: Value,
    values: Vec<Option<f64>>,
}

pub fn run(path: &Path, higher_is_better: bool, as_json: bool) -> Done {
    let better = if higher_is_better {
        Better::Higher
    } else {
        Better::Lower
    };
    let (mut reader, mut found) = (BufReader::new(output::open(path)?), Vec::new());
    for number in 1.. {
        let mut line = Vec::new();
        if reader
            .by_ref()
            .take(LINE_BYTES as u64)
            .read_until(b'\n', &mut line)
            .map_err(|error| output::unreadable(path, &error))?
            == 0
        {
            break;
        }
        let history =
            read(&line).map_err(|wrong| Failure::from(wrong.on_line(number)).in_file(path, ""))?;
        found.extend(history.map(|history| (history.name, changes(&history.values, better))));
    }
    if as_json {
        let line = |(name, changes): &(Value, Vec<Change>)| {
            formats::json(
                &json!({"name": name, "changes": changes.iter().map(|change| change.index).collect::<Vec<_>>(), "details": changes}),
            )
        };
        return output::print(found.iter().map(line).collect::<String>());
    }
    let rows = found.iter().flat_map(|(name, changes)| {
        let name = name.as_str().map_or_else(|| name.to_string(), String::from);
        changes.iter().map(move |change| {
            vec![
                name.clone(),
                change.index.to_string(),
                figure(change.before),
                figure(change.after),
                describe(change),
            ]
        })
    });
    eprintln!(
        "{} of {} histories changed.",
        found
            .iter()
            .filter(|(_, changes)| !changes.is_empty())
            .count(),
        found.len()
    );
    output::print(output::table(
        &["name", "index", "before", "after", "change"],
        rows,
    ))
}

/// `None` for an empty line.
fn read(line: &[u8]) -> Result<Option<History>, Diagnostic> {
    let too_long = || {
        Diagnostic::new(format!(
            "this history has more than the limit of {} values",
            limits::HISTORY_VALUES
        ))
    };
    if line.len() >= LINE_BYTES {
        return Err(too_long());
    }
    let text = decode(line)?.trim();
    if text.is_empty() {
        return Ok(None);
    }
    let history: History = serde_json::from_str(text).map_err(|error| {
        Diagnostic::new(format!("this is no history: {error}")).help(r#"each line must be like {"name": "a", "values": [1.5, null, 1.6]}, with null for a gap"#)
    })?;
    if history.values.len() > limits::HISTORY_VALUES {
        Err(too_long())
    } else {
        Ok(Some(history))
    }
}

pub fn describe(change: &Change) -> String {
    let interval = change
        .low
        .zip(change.high)
        .map(|(low, high)| format!(" (ratio {} to {})", figure(low), figure(high)));
    change
        .badness()
        .map_or(change.direction.to_string(), crate::report::change)
        + &interval.unwrap_or_default()
}
