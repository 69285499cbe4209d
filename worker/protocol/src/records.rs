//! A [`Measurement`] as lines on rank 0's stdout, the one channel that every launcher carries home.
//!
//! Each line is [`PREFIX`] and a JSON object with the protocol version `v`, a number `n` that counts
//! from 0, and a `type`. The first is `start` and the last `done`, so a torn, lost or repeated line
//! always shows.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{Check, Host, Measurement, Reading, VERSION};

pub const PREFIX: &str = "@ranksweep ";

/// Launchers tear lines of 2 KiB and more.
pub const MAX_LINE_BYTES: usize = 2047;

/// What the worker prints to stderr ahead of the reason why it gives up.
pub const ERROR_PREFIX: &str = "ranksweep-worker: error: ";

/// A number takes at most 25 bytes, so this many fit a line.
const ITEMS_PER_LINE: usize = 64;

/// Three texts of this length fit a line beside a host's other fields.
const MAX_TEXT_BYTES: usize = 400;

#[derive(Serialize, Deserialize)]
struct Line {
    v: u32,
    n: usize,
    #[serde(flatten)]
    record: Record,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Record {
    Start {
        ranks: u32,
    },
    Host(Host),
    Provenance {
        name: String,
        value: String,
    },
    Metric(Reading),
    /// More samples of the metric before it.
    Samples {
        values: Vec<f64>,
    },
    Check(Check),
    Fact {
        name: String,
        value: Json,
    },
    /// More items of a fact that is a list.
    Items {
        name: String,
        values: Vec<Json>,
    },
    Done,
}

/// The line with which a launch of several points begins the one at `index`.
///
/// It also tells that the point before has passed its checks, and has ended on every rank.
pub fn point_marker(index: usize) -> String {
    format!(r#"{PREFIX}{{"v":{VERSION},"type":"point","index":{index}}}"#)
}

pub fn encode(measurement: &Measurement) -> Vec<String> {
    let mut records = vec![Record::Start {
        ranks: measurement.ranks,
    }];
    for host in &measurement.hosts {
        records.push(Record::Host(Host {
            binding: clip(&host.binding),
            ..host.clone()
        }));
    }
    for (name, value) in &measurement.provenance {
        records.push(Record::Provenance {
            name: name.clone(),
            value: clip(value),
        });
    }
    for reading in &measurement.readings {
        records.push(Record::Metric(Reading {
            samples: Vec::new(),
            ..reading.clone()
        }));
        let pieces = reading.samples.chunks(ITEMS_PER_LINE);
        records.extend(pieces.map(|values| Record::Samples {
            values: values.to_vec(),
        }));
    }
    for check in &measurement.checks {
        let detail = check.detail.as_deref().map(clip);
        records.push(Record::Check(Check {
            detail,
            ..check.clone()
        }));
    }
    for (name, value) in &measurement.facts {
        let Json::Array(items) = value else {
            records.push(Record::Fact {
                name: name.clone(),
                value: value.clone(),
            });
            continue;
        };
        records.push(Record::Fact {
            name: name.clone(),
            value: Json::Array(Vec::new()),
        });
        for values in items.chunks(ITEMS_PER_LINE) {
            records.push(Record::Items {
                name: name.clone(),
                values: values.to_vec(),
            });
        }
    }
    records.push(Record::Done);
    let lines = records.into_iter().enumerate().map(|(n, record)| Line {
        v: VERSION,
        n,
        record,
    });
    lines
        .map(|line| serde_json::to_string(&line).expect("records have only string keys"))
        .map(|json| format!("{PREFIX}{json}"))
        .collect()
}

/// Shortens a text that would not fit a line.
fn clip(text: &str) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)])
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it ended without reporting a result")]
    Nothing,
    #[error("its results stop short of the completion record")]
    Incomplete,
    #[error("it reported several times, as separate MPI worlds")]
    SeveralWorlds,
    #[error(
        "it speaks protocol version {0} and this ranksweep speaks {VERSION}: install both from one release"
    )]
    Version(u32),
    #[error("its result record {number} is damaged: {cause}")]
    Damaged { number: usize, cause: String },
}

/// Puts a measurement together from the lines that start with [`PREFIX`], given in order.
pub fn decode<'a>(lines: impl IntoIterator<Item = &'a str>) -> Result<Measurement, DecodeError> {
    let mut measurement = Measurement::default();
    // What the lines so far would amount to if no more came.
    let mut outcome = Err(DecodeError::Nothing);
    for (number, text) in lines.into_iter().enumerate() {
        let damaged = |cause: &str| DecodeError::Damaged {
            number,
            cause: cause.into(),
        };
        let line: Line = parse(text).map_err(|error| match version_of(text) {
            Some(version) if version != VERSION => DecodeError::Version(version),
            _ => damaged(&error.to_string()),
        })?;
        if line.v != VERSION {
            return Err(DecodeError::Version(line.v));
        }
        match (number, &line.record) {
            (1.., Record::Start { .. }) => return Err(DecodeError::SeveralWorlds),
            _ if line.n != number => return Err(damaged(&format!("it is numbered {}", line.n))),
            _ if outcome.is_ok() => return Err(damaged("it follows the completion record")),
            (_, Record::Done) => outcome = Ok(()),
            _ => outcome = Err(DecodeError::Incomplete),
        }
        add(&mut measurement, line.record).ok_or_else(|| damaged("it continues nothing"))?;
    }
    outcome.map(|()| measurement)
}

fn parse<T: for<'de> Deserialize<'de>>(line: &str) -> serde_json::Result<T> {
    serde_json::from_str(line.strip_prefix(PREFIX).unwrap_or(line))
}

fn version_of(line: &str) -> Option<u32> {
    parse::<Json>(line)
        .ok()?
        .get("v")?
        .as_u64()?
        .try_into()
        .ok()
}

/// Adds a record to the measurement. Returns `None` if it continues a record that never came.
fn add(measurement: &mut Measurement, record: Record) -> Option<()> {
    match record {
        Record::Start { ranks } => measurement.ranks = ranks,
        Record::Host(host) => measurement.hosts.push(host),
        Record::Provenance { name, value } => _ = measurement.provenance.insert(name, value),
        Record::Metric(reading) => measurement.readings.push(reading),
        Record::Samples { values } => measurement.readings.last_mut()?.samples.extend(values),
        Record::Check(check) => measurement.checks.push(check),
        Record::Fact { name, value } => _ = measurement.facts.insert(name, value),
        Record::Items { name, values } => {
            measurement
                .facts
                .get_mut(&name)?
                .as_array_mut()?
                .extend(values);
        }
        Record::Done => {}
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn large() -> Measurement {
        let samples: Vec<f64> = (1..500).map(|k| -1.0e-300 / f64::from(k)).collect();
        Measurement {
            ranks: 2,
            readings: vec![Reading {
                name: "time".into(),
                value: Some(0.1),
                samples: samples.clone(),
                ..Reading::default()
            }],
            facts: [
                ("updates".into(), samples.into()),
                ("trips".into(), 3.into()),
            ]
            .into(),
            ..Measurement::default()
        }
    }

    fn decoded(lines: &[String]) -> Result<Measurement, DecodeError> {
        decode(lines.iter().map(String::as_str))
    }

    #[test]
    fn a_large_measurement_survives_in_short_lines() {
        let lines = encode(&large());
        assert!(lines.iter().all(|line| line.len() <= MAX_LINE_BYTES));
        assert_eq!(decoded(&lines), Ok(large()));
    }

    #[test]
    fn losing_or_tearing_any_line_shows() {
        let lines = encode(&large());
        for index in 0..lines.len() {
            let mut lost = lines.clone();
            let mut torn = lines.clone();
            lost.remove(index);
            torn[index].pop();
            assert!(
                decoded(&lost).is_err() && decoded(&torn).is_err(),
                "line {index}"
            );
        }
    }

    #[test]
    fn separate_worlds_and_other_versions_are_named() {
        let lines = encode(&large());
        assert_eq!(
            decoded(&[lines.clone(), lines].concat()),
            Err(DecodeError::SeveralWorlds)
        );
        let future = format!(r#"{PREFIX}{{"v":9,"n":0,"type":"hello"}}"#);
        assert_eq!(decoded(&[future]), Err(DecodeError::Version(9)));
        assert_eq!(decoded(&[]), Err(DecodeError::Nothing));
    }
}
