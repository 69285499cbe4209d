//! Works out all that a merge will do, from what the two machines hold.

use std::collections::HashMap;

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, MetricInfo};

use super::launchers::{LauncherUse, Side, merge_launchers};
use super::pairs::{SeriesPair, pairs};
use crate::experiment::plan::Point;
use crate::report::Results;
use crate::tracking::series::identity::{Description, StoredSeries};
use crate::tracking::series::launchers::MergedLaunchers;

/// What a merge does to the series of two machines.
pub struct MergePlan {
    /// The series that become one.
    pub(super) pairs: Vec<SeriesPair>,
    /// The series that stay on their own, but get another identity or label.
    pub(super) revised: Vec<StoredSeries>,
    /// The merged launchers of the machine that stays.
    pub(super) launchers: MergedLaunchers,
    /// The entries of `launchers` that this merge adds.
    pub new_launchers: Vec<(String, Option<String>)>,
    /// How many series of the going machine have no partner.
    pub moved_series: usize,
}

impl MergePlan {
    pub fn joined_series(&self) -> usize {
        self.pairs.len()
    }
}

/// A machine's series, with what their identities were made from.
pub struct Holdings {
    series: Vec<StoredSeries>,
    merged: MergedLaunchers,
    /// By identity, which is a digest and so cannot be taken apart.
    samples: HashMap<String, Sample>,
}

/// One measurement of the series that have some identity.
struct Sample {
    launcher: String,
    point: Point,
    kernel: KernelInfo,
    metric: MetricInfo,
}

impl Sample {
    fn identity_under(&self, launcher: &str) -> String {
        Description::under_launcher(launcher, &self.point, &self.kernel, &self.metric).identity
    }
}

impl Holdings {
    pub fn new(series: Vec<StoredSeries>, merged: MergedLaunchers) -> Self {
        Self {
            series,
            merged,
            samples: HashMap::new(),
        }
    }

    /// Learns from an experiment what the identities of its series stand for.
    pub fn take_samples(&mut self, results: &Results) {
        for point in results.points.iter().map(|measured| &*measured.point) {
            let Some(kernel) = results.outline.kernel(&point.kernel) else {
                continue;
            };
            for metric in &kernel.metrics {
                let identity = self.merged.describe(point, kernel, metric).identity;
                self.samples.entry(identity).or_insert_with(|| Sample {
                    launcher: self.merged.counted_as(&point.setup.launcher).into(),
                    point: point.clone(),
                    kernel: kernel.clone(),
                    metric: metric.clone(),
                });
            }
        }
    }

    fn side(&self) -> Side<'_> {
        let uses = self.series.iter().filter_map(|series| {
            let sample = self.samples.get(&series.description.identity)?;
            Some(LauncherUse {
                launcher: &sample.launcher,
                subject: format!("{} {}", sample.identity_under(""), series.track),
            })
        });
        Side {
            uses: uses.collect(),
            merged: &self.merged,
        }
    }

    /// Gives the series with the identities and labels that they have after the merge.
    fn series_under(&self, launchers: &MergedLaunchers) -> Vec<StoredSeries> {
        let mut all = self.series.clone();
        for description in all.iter_mut().map(|series| &mut series.description) {
            if let Some(sample) = self.samples.get(&description.identity) {
                let launcher = launchers.counted_as(&sample.launcher);
                description.identity = sample.identity_under(launcher);
                description.label = launchers.label(launcher, &description.label);
            }
        }
        all
    }
}

pub fn plan(going: &Holdings, staying: &Holdings) -> MergePlan {
    let launchers = merge_launchers(&going.side(), &staying.side());
    let going_series = going.series_under(&launchers);
    let staying_series = staying.series_under(&launchers);
    let pairs = pairs(&going_series, &staying_series);

    let before = going.series.iter().chain(&staying.series);
    let after = going_series.into_iter().chain(staying_series);
    let changed = after
        .zip(before)
        .filter(|(after, before)| after.description != before.description);
    let is_new = |(launcher, _): &(String, Option<String>)| {
        !going.merged.0.contains_key(launcher) && !staying.merged.0.contains_key(launcher)
    };
    MergePlan {
        revised: changed.map(|(after, _)| after).collect(),
        new_launchers: launchers.0.clone().into_iter().filter(is_new).collect_vec(),
        moved_series: going.series.len() - pairs.len(),
        launchers,
        pairs,
    }
}
