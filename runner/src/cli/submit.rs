//! `run`, `submit` and `check`.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::api::Call;
use super::arguments::{ExperimentFile, ReportOptions};
use super::connection::Connection;
use super::follow::Interrupts;
use super::{Done, Failure, follow, output};
use crate::base::text::{decode, plain};
use crate::base::{limits, units};
use crate::experiment::document::parse;
use crate::experiment::spec::{inline_files, overridden};
use crate::queue::{Checked, Experiment, KernelList};

/// An experiment's text, with the command line's overrides in it.
pub struct Loaded<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> Loaded<'a> {
    pub fn read(file: &'a ExperimentFile) -> Result<Self, Failure> {
        let (path, bytes) = (&*file.file, output::read(&file.file, limits::SOURCE_BYTES)?);
        let text = decode(&bytes).map_err(|found| Failure::from(found).in_file(path, ""))?;
        let text = parse(text)
            .and_then(|_| overridden(text, &file.set, &file.label))
            .map_err(|found| Failure::from(found).in_file(path, text))?;
        Ok(Self { path, text })
    }

    /// Sends it, with the files that it names read in.
    pub fn send<T: DeserializeOwned>(
        &self,
        connection: &Connection,
        call: Call,
    ) -> Result<T, Failure> {
        let mut text = self.text.clone();
        if text.contains("\"@") || text.contains("'@") {
            let catalog: KernelList = connection.api.get("kernels").json()?;
            let read = |name: &str| {
                let bytes = output::read(
                    &self.path.parent().unwrap_or(self.path).join(name),
                    limits::SOURCE_BYTES,
                )
                .map_err(Failure::message)?;
                decode(&bytes)
                    .map(String::from)
                    .map_err(|found| found.to_string())
            };
            text = inline_files(&text, &catalog.kernels, read)
                .map_err(|found| Failure::from(found).in_file(self.path, &self.text))?;
            parse(&text)?;
        }
        call.header("content-type", "application/toml")
            .send(&text)
            .map_err(|failure| failure.in_file(self.path, &text))?
            .json()
    }
}

pub fn submit(
    file: &ExperimentFile,
    report: &ReportOptions,
    wait: bool,
    connect: impl FnOnce() -> Result<Connection, Failure>,
) -> Done {
    let (loaded, connection) = (Loaded::read(file)?, connect()?);
    let interrupts = Interrupts::new(&connection.runtime)?;
    let experiment = loaded.send(&connection, connection.api.post("experiments"))?;
    if wait {
        follow::to_the_end(connection, interrupts, experiment, report)
    } else {
        queued(&connection, &experiment)
    }
}

pub fn queued(connection: &Connection, experiment: &Experiment) -> Done {
    experiment
        .waiting
        .iter()
        .for_each(|reason| eprintln!("note: {}", plain(reason)));
    connection.show(experiment, |experiment| format!("{}\n", experiment.id))
}

pub fn check(file: &ExperimentFile, connect: impl FnOnce() -> Result<Connection, Failure>) -> Done {
    let (loaded, connection) = (Loaded::read(file)?, connect()?);
    let checked: Checked = loaded.send(&connection, connection.api.post("check"))?;
    connection.show(&checked, |checked| {
        let (bytes, time) = (
            |bytes: u64| units::quantity(bytes as f64, "B"),
            |seconds: f64| units::duration(seconds),
        );
        let rows = checked.points.iter().map(|found| {
            let (memory, time) = (
                found.memory_per_host.map(bytes),
                found.expected_seconds.map(time),
            );
            vec![
                found.point.key.clone(),
                found.label.clone(),
                found.point.placement.ranks.to_string(),
                memory.unwrap_or_default(),
                time.unwrap_or_default(),
            ]
        });
        let launches = match checked.most_launches {
            most if most > checked.launches => format!("{} to {most} launches", checked.launches),
            _ => units::count(checked.launches as usize, "launch", "launches"),
        };
        let totals = [
            Some(units::count(checked.point_count, "point", "points")),
            Some(launches),
            checked
                .memory_per_host
                .map(|most| format!("up to {} of memory per host", bytes(most))),
            checked
                .expected_seconds
                .map(|seconds| format!("about {}", time(seconds))),
            checked
                .node_hours
                .map(|hours| format!("up to {} node-hours", units::figure(hours))),
        ];
        let notes: String = checked
            .notes
            .iter()
            .map(|note| plain(note) + "\n")
            .collect();
        let table = output::table(&["key", "point", "ranks", "memory", "last launch"], rows);
        format!(
            "{table}\n{notes}{}: {}\n",
            plain(&checked.name),
            totals.into_iter().flatten().collect::<Vec<_>>().join(", ")
        )
    })
}
