//! `changes`: the detector, on any histories.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use itertools::Itertools;
use ranksweep_protocol::Better;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::decode;
use crate::base::units::figure;
use crate::cli::failure::{Failure, Result};
use crate::cli::output::{self, Style};
use crate::cli::{input, terminal};
use crate::report::formats;
use crate::tracking::detect::{Change, changes};

/// Room for the most values, with all their digits.
const LINE_BYTES: usize = 32 * limits::HISTORY_VALUES;

/// One line of the input.
#[derive(Deserialize)]
struct NamedValues {
    name: Value,
    values: Vec<Option<f64>>,
}

/// What the detector makes of one line.
struct NamedChanges {
    name: Value,
    changes: Vec<Change>,
}

pub fn run(style: Style, path: &Path, higher_is_better: bool) -> Result {
    let better = if higher_is_better {
        Better::Higher
    } else {
        Better::Lower
    };
    let histories = analyse_file(path, better)?;
    if style == Style::Json {
        return output::print(histories.iter().map(json_line).collect::<String>());
    }
    let changed = histories
        .iter()
        .filter(|history| !history.changes.is_empty());
    terminal::tell(format!(
        "{} of {} histories changed.",
        changed.count(),
        histories.len()
    ));
    let header = ["name", "index", "before", "after", "change"];
    output::print(output::table(&header, histories.iter().flat_map(rows)))
}

fn analyse_file(path: &Path, better: Better) -> Result<Vec<NamedChanges>> {
    let mut reader = BufReader::new(input::open(path)?);
    let mut histories = Vec::new();
    for line_number in 1.. {
        let mut line = Vec::new();
        reader
            .by_ref()
            .take(LINE_BYTES as u64)
            .read_until(b'\n', &mut line)
            .map_err(|error| input::unreadable(path, &error))?;
        if line.is_empty() {
            break;
        }
        let history = parse_line(&line)
            .map_err(|error| Failure::from(error.on_line(line_number)).in_file(path, ""))?;
        if let Some(NamedValues { name, values }) = history {
            let changes = changes(&values, better);
            histories.push(NamedChanges { name, changes });
        }
    }
    Ok(histories)
}

/// Reads one history, or gives `None` for a blank line.
fn parse_line(line: &[u8]) -> Result<Option<NamedValues>, Diagnostic> {
    let too_long = || {
        let limit = limits::HISTORY_VALUES;
        Diagnostic::new(format!(
            "this history has more than the limit of {limit} values"
        ))
    };
    if line.len() >= LINE_BYTES {
        return Err(too_long());
    }
    let text = decode(line)?.trim();
    if text.is_empty() {
        return Ok(None);
    }
    let history: NamedValues = serde_json::from_str(text).map_err(|error| {
        let example = r#"{"name": "a", "values": [1.5, null, 1.6]}"#;
        Diagnostic::new(format!("this line is not a history: {error}")).help(format!(
            "each line must be like {example}, with null for a gap"
        ))
    })?;
    if history.values.len() > limits::HISTORY_VALUES {
        return Err(too_long());
    }
    Ok(Some(history))
}

fn json_line(history: &NamedChanges) -> String {
    let indices = history
        .changes
        .iter()
        .map(|change| change.index)
        .collect_vec();
    formats::json(&json!({"name": history.name, "changes": indices, "details": history.changes}))
}

fn rows(history: &NamedChanges) -> impl Iterator<Item = Vec<String>> {
    let name = match &history.name {
        Value::String(name) => name.clone(),
        other => other.to_string(),
    };
    history.changes.iter().map(move |change| {
        vec![
            name.clone(),
            change.index.to_string(),
            figure(change.before),
            figure(change.after),
            describe(change),
        ]
    })
}

/// Says how large a change is, with the interval of its ratio where there is one.
pub fn describe(change: &Change) -> String {
    let size = match change.badness() {
        Some(badness) => crate::report::change(badness),
        None => change.direction.to_string(),
    };
    match change.low.zip(change.high) {
        Some((low, high)) => format!("{size} (ratio {} to {})", figure(low), figure(high)),
        None => size,
    }
}
