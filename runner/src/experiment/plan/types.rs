//! An experiment as resolved. These types are stored, so fields may only be added, with defaults.

use std::collections::BTreeMap;

use ranksweep_protocol::{KernelInfo, Params};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::ids::ExperimentId;

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub name: String,
    pub labels: Labels,
    /// The history that it joins, if any.
    pub track: Option<String>,
    /// Higher goes first.
    pub priority: i32,
    pub schedule: Option<Schedule>,
    pub outline: Outline,
    /// In the order written, each key once.
    pub points: Vec<Point>,
}

/// What an experiment's points have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Outline {
    pub sweeps: Vec<SweepOutline>,
    /// The kernels used, as they described themselves at submission.
    pub kernels: Vec<KernelInfo>,
    pub launches: Launches,
    /// Seconds per launch.
    pub timeout: f64,
    /// Orders each round. Drawn at submission unless the experiment gives it.
    pub seed: Option<u32>,
    pub compare: Option<Compare>,
    /// What the reader should know of the plan, such as drained hosts that `each` passed over.
    pub notes: Vec<String>,
}

impl Outline {
    pub fn kernel(&self, name: &str) -> Option<&KernelInfo> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SweepOutline {
    pub name: Option<String>,
    pub kernel: String,
    /// What is varied freely, in the order written: parameters, placement keys, `variant` and
    /// `hosts`. A `zip` is named by its first key.
    pub axes: Vec<String>,
    /// What varies along with an axis, through `zip` or `derive`.
    pub followers: Vec<String>,
    pub scaling: Option<Scaling>,
    pub each: Option<Each>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Scaling {
    Strong,
    Weak,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Each {
    Node,
    Pair,
}

/// Launches per point. A fixed count has `min == max`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Launches {
    pub min: u32,
    pub max: u32,
    /// A point has enough once its interval lies within this fraction of its median, either way.
    pub precision: Option<f64>,
}

impl Default for Launches {
    fn default() -> Self {
        Self {
            min: 10,
            max: 10,
            precision: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Compare {
    /// The axis values that mark baselines within the experiment.
    #[schema(value_type = Option<BTreeMap<String, serde_json::Value>>)]
    pub baseline: Option<Params>,
    pub against: Option<Against>,
    /// The gate's threshold, as a fraction.
    pub fail_if_slower: Option<f64>,
    /// Empty for each kernel's primary metric.
    pub metrics: Vec<String>,
    pub fail_if_inconclusive: bool,
}

/// An earlier experiment to compare with. Submission resolves labels to an id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Against {
    Experiment(ExperimentId),
    Labels(BTreeMap<String, String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Schedule {
    pub cron: String,
    pub zone: String,
}

/// One kernel, parameter set, placement and variant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Point {
    /// The same in every experiment: a hash of the kernel, the parameters that are not at their
    /// defaults, the placement and the variant's name.
    pub key: String,
    /// Its place in the experiment's `sweeps`.
    pub sweep: usize,
    pub kernel: String,
    #[serde(flatten)]
    pub placement: Placement,
    pub ranks_by_host: Vec<u32>,
    /// Whether ranks outnumber cores, which makes timings meaningless.
    pub oversubscribed: bool,
    pub variant: Option<String>,
    /// Every parameter, defaults included, in base units.
    #[schema(value_type = BTreeMap<String, serde_json::Value>)]
    pub params: Params,
    pub setup: Setup,
    /// The key of the point in this experiment that it is compared with.
    pub baseline: Option<String>,
    /// In a scaling study, the key of its curve's point with the fewest cores, maybe its own.
    pub scaling_base: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Placement {
    pub ranks: u32,
    /// Null leaves it, and `ranks_per_node`, to the launcher.
    pub nodes: Option<u32>,
    pub ranks_per_node: Option<u32>,
    /// Cores per rank, and `OMP_NUM_THREADS`.
    pub threads: Option<u32>,
    /// The hosts that `each` ties it to.
    pub pinned: Vec<String>,
}

impl Placement {
    pub fn cores(&self) -> u64 {
        u64::from(self.ranks) * u64::from(self.threads.unwrap_or(1))
    }
}

/// How a point is launched: its variant's settings, over those of `[run]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Setup {
    pub launcher: String,
    pub mca: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
    pub bind: Option<Bind>,
    pub build: Option<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Bind {
    None,
    Hwthread,
    Core,
    Numa,
    Socket,
}

/// What planning needs to know of a launcher.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// The label of its machine.
    pub machine: String,
    /// Its usable hosts, in the order in which they are filled.
    pub hosts: Vec<SiteHost>,
    /// The most seconds that a job may take there.
    pub time_limit: Option<f64>,
    /// Hosts that cannot be used now, each with the reason.
    pub unavailable: Vec<(String, String)>,
    /// Whether its one host is the one that ranksweep runs on.
    pub local: bool,
    /// Whether it starts more ranks on a host than that has slots.
    pub oversubscribes: bool,
    /// Whether it understands `mca` settings.
    pub open_mpi: bool,
    /// Its worker's kernels, or why there are none. Programs need no worker.
    pub kernels: Result<Vec<KernelInfo>, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteHost {
    pub name: String,
    pub slots: u32,
    /// In bytes, where it is known.
    pub memory: Option<u64>,
}
