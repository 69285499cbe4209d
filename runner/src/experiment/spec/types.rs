//! An experiment as it was written, with every value checked against its kernel.

use ranksweep_protocol::KernelInfo;

use super::best::Best;
use super::compare::{Compare, Labels};
use super::require::Requirement;
use super::run::Launches;
use super::schedule::Schedule;
use super::setup::{Setup, SetupKey, Variant};
use super::sweep::Sweep;
use crate::experiment::document::{Field, Location};

#[derive(Debug)]
pub struct Spec {
    pub name: Option<String>,
    pub labels: Labels,
    /// The history that the experiment joins, if any.
    pub track: Option<String>,
    pub priority: i32,
    pub schedule: Option<Schedule>,
    pub sweeps: Vec<Sweep>,
    /// The kernels that the sweeps name, each once.
    pub kernels: Vec<KernelInfo>,
    /// What `[run]` gives to all variants.
    pub common_setup: Setup,
    /// Without `[variants]`, there is one that has no name.
    pub variants: Vec<Variant>,
    pub launches: Launches,
    /// Seconds for each launch.
    pub timeout: f64,
    /// Whether the experiment gives its `timeout`, and does not leave it at the default.
    pub is_timeout_given: bool,
    pub seed: Option<u32>,
    /// Whether each point also has profiled launches.
    pub profile: bool,
    pub compare: Option<Compare>,
    pub best: Option<Best>,
    pub requirements: Vec<Requirement>,
    /// A sentence on each key that was given, but that the other keys leave without effect.
    pub warnings: Vec<String>,
    pub locations: Locations,
}

/// Where the keys stand that later steps may find fault with.
#[derive(Debug)]
pub struct Locations {
    pub run: Location,
    pub launches: Location,
    pub baseline: Location,
    pub against: Location,
    pub metrics: Location,
    /// The table of each requirement.
    pub requirements: Vec<Location>,
}

impl Locations {
    pub(super) fn within(root: &Field) -> Self {
        let requirements = root.items_of("require").into_iter();
        let root = &root.location;
        let run = root.under("run");
        let compare = root.under("compare");
        Self {
            launches: run.under("launches"),
            run,
            baseline: compare.under("baseline"),
            against: compare.under("against"),
            metrics: compare.under("metrics"),
            requirements: requirements.map(|table| table.location).collect(),
        }
    }
}

impl Spec {
    pub fn kernel_of(&self, sweep: &Sweep) -> &KernelInfo {
        &self.kernels[sweep.kernel]
    }

    /// The name of each of its `variants`, in their order.
    pub fn variant_names(&self) -> Vec<Option<String>> {
        let variants = self.variants.iter();
        variants.map(|variant| variant.name.clone()).collect()
    }

    /// The variants that apply to a sweep, in the order in which they are crossed with it.
    pub fn variants_of<'s>(&'s self, sweep: &'s Sweep) -> impl Iterator<Item = &'s Variant> {
        sweep.variants.iter().map(|&index| &self.variants[index])
    }

    /// Where a key of the set-up was given for a point of the sweep at `index`.
    pub fn swept_location(&self, index: usize, variant: Option<&str>, key: SetupKey) -> Location {
        let mut settings = self.sweeps[index].settings();
        match settings.find(|(_, setting, _)| setting.setup_key() == key) {
            Some((_, _, location)) => location.clone(),
            None => self.setup_location(variant, key),
        }
    }

    /// Where a key of a variant's set-up was given, or else the first sweep's kernel.
    pub fn setup_location(&self, variant: Option<&str>, key: SetupKey) -> Location {
        self.variants
            .iter()
            .find(|candidate| candidate.name.as_deref() == variant)
            .and_then(|variant| variant.locations.get(&key).cloned())
            .unwrap_or_else(|| self.sweeps[0].location.under("kernel"))
    }
}
