//! An archive of one experiment, as `push` needs to know and to change it.

use std::collections::BTreeSet;
use std::io::{Read, Write};

use sha2::{Digest, Sha256};

use super::read::Reader;
use super::records::{ArchivedExperiment, ArchivedLaunch, Record};
use crate::base::error::Result;
use crate::report::formats::json;

/// What tells one experiment from another, and from a copy of itself that has changed.
#[derive(Default)]
pub struct Synopsis {
    pub uid: String,
    /// The uid of the experiment that it is compared with.
    pub baseline: Option<String>,
    /// The names of its points' machines.
    pub machines: BTreeSet<String>,
    /// How many of its observations are excluded.
    pub exclusions: usize,
    /// A digest of its metrics, values and failures. `reread` changes it, and `prune` does not.
    pub results: Vec<u8>,
}

impl Synopsis {
    pub fn of(archive: impl Read) -> Result<Self> {
        let mut synopsis = Self::default();
        let mut results = Sha256::new();
        for record in Reader::new(archive)? {
            match record? {
                Record::Experiment(experiment) => {
                    digest_metrics(&experiment, &mut results);
                    let machines = experiment.points.into_iter().map(|point| point.machine);
                    synopsis.machines = machines.collect();
                    synopsis.exclusions = experiment.exclusions.len();
                    synopsis.uid = experiment.uid;
                    synopsis.baseline = experiment.against;
                }
                Record::Launch(launch) => digest_values(&launch, &mut results),
                Record::RanksweepArchive(_)
                | Record::ProfiledLaunch(_)
                | Record::Note(_)
                | Record::Evidence(_)
                | Record::Alert(_)
                | Record::End => {}
            }
        }
        synopsis.results = results.finalize().to_vec();
        Ok(synopsis)
    }
}

fn digest_metrics(experiment: &ArchivedExperiment, digest: &mut Sha256) {
    for kernel in &experiment.outline.kernels {
        for metric in &kernel.metrics {
            digest.update(json(&(&metric.name, &metric.unit, metric.better)));
        }
    }
}

fn digest_values(launch: &ArchivedLaunch, digest: &mut Sha256) {
    let Some(outcome) = &launch.outcome else {
        return;
    };
    digest.update([u8::from(outcome.failure.is_some())]);
    let readings = outcome.measurement.readings.iter();
    let values: BTreeSet<String> = readings
        .map(|reading| json(&(&reading.name, reading.value)))
        .collect();
    digest.update(json(&values));
    for row in &outcome.rows {
        digest.update(json(row));
    }
}

/// A machine of an archive, and the name that it is to have elsewhere.
pub struct Renaming {
    pub from: String,
    pub to: String,
}

/// Copies an archive for a shared service, with a machine under a new name if there is a `renaming`.
///
/// The machines' labels stay behind, since they are those of other settings than the service's.
pub fn copy_for_push(
    archive: impl Read,
    renaming: Option<&Renaming>,
    mut copy: impl Write,
) -> Result<()> {
    for record in Reader::new(archive)? {
        let mut record = record?;
        if let Record::Experiment(experiment) = &mut record {
            for machine in &mut experiment.machines {
                machine.labels.clear();
                machine.host = None;
            }
            if let Some(renaming) = renaming {
                renaming.apply(experiment);
            }
        }
        copy.write_all(json(&record).as_bytes())?;
    }
    Ok(copy.flush()?)
}

impl Renaming {
    fn apply(&self, experiment: &mut ArchivedExperiment) {
        let machines = &mut experiment.machines;
        machines.retain(|machine| machine.name != self.from);
        for point in &mut experiment.points {
            if point.machine == self.from {
                point.machine.clone_from(&self.to);
            }
        }
    }
}
