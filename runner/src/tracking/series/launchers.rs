//! How the launchers that a merge has brought onto a machine count in its histories.

use std::collections::BTreeMap;

use ranksweep_protocol::{KernelInfo, MetricInfo};
use serde::{Deserialize, Serialize};

use super::identity::Description;
use crate::experiment::plan::Point;

/// For each merged launcher of one machine, the launcher whose series it goes on with. One that
/// has `None` keeps series of its own, which bear its name so that they look like no others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MergedLaunchers(pub BTreeMap<String, Option<String>>);

impl MergedLaunchers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives the launcher whose series take the results of this one.
    pub fn counted_as<'a>(&'a self, launcher: &'a str) -> &'a str {
        let other = self.0.get(launcher).and_then(Option::as_deref);
        other.unwrap_or(launcher)
    }

    /// Describes the series that a point's metric belongs to on this machine.
    pub fn describe(&self, point: &Point, kernel: &KernelInfo, metric: &MetricInfo) -> Description {
        if !self.0.contains_key(&point.setup.launcher) {
            return Description::of(point, kernel, metric);
        }
        let launcher = self.counted_as(&point.setup.launcher);
        let mut description = Description::under_launcher(launcher, point, kernel, metric);
        description.label = self.label(launcher, &description.label);
        description
    }

    /// Adds a launcher's name to the label of one of its series, if it has to bear that.
    pub fn label(&self, launcher: &str, label: &str) -> String {
        let suffix = format!(" launcher={launcher}");
        if self.0.get(launcher) == Some(&None) && !label.ends_with(&suffix) {
            format!("{label}{suffix}")
        } else {
            label.into()
        }
    }
}

/// The merged launchers of every machine, by its name.
#[derive(Default)]
pub struct LaunchersByMachine {
    pub(super) by_machine: BTreeMap<String, MergedLaunchers>,
    none: MergedLaunchers,
}

impl LaunchersByMachine {
    pub fn of(&self, machine: &str) -> &MergedLaunchers {
        self.by_machine.get(machine).unwrap_or(&self.none)
    }
}
