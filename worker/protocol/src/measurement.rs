//! Everything that one launch reports.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The size of the MPI world that really ran.
    pub ranks: u32,
    pub hosts: Vec<Host>,
    /// What the worker knows of its own set-up: `mpi_library`, `worker_version`, `simd`, `gpu`.
    pub provenance: BTreeMap<String, String>,
    pub readings: Vec<Reading>,
    pub checks: Vec<Check>,
    pub facts: BTreeMap<String, serde_json::Value>,
}

/// One host of a launch, as its ranks saw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Host {
    pub name: String,
    pub ranks: u32,
    /// The cores that its ranks may use between them.
    pub cores: u32,
    pub cpu: String,
    pub os_kernel: String,
    pub governor: Option<String>,
    /// The one-minute load average at the start.
    pub load: Option<f64>,
    /// Each rank's CPUs, such as `0-1 2-3`.
    pub binding: String,
    /// How its ranks lie on its cores. Absent for programs and for workers of earlier releases, and
    /// where the system does not show its topology.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub core_use: Option<CoreUse>,
}

/// How the ranks of one host lie on its hardware. The hardware threads of a core count as one core.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CoreUse {
    /// The cores of the rank that has the fewest. A core that `n` ranks may use counts as `1/n`.
    pub least_cores: f64,
    /// The most hardware threads that one rank may use.
    pub most_threads: u32,
    /// The most cores that one rank may use.
    pub most_cores: u32,
    /// The most NUMA domains that one rank may use.
    pub most_numa_domains: u32,
    /// The most sockets that one rank may use.
    pub most_sockets: u32,
    /// Whether all ranks may use the same hardware threads, as they do when none is bound.
    pub all_alike: bool,
}

/// One metric's outcome in one launch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Reading {
    pub name: String,
    /// The launch's figure: the median, where there are samples. Null if it was not finite.
    pub value: Option<f64>,
    /// The mean over all iterations.
    #[serde(default)]
    pub mean: Option<f64>,
    /// The value in each iteration, on its slowest rank.
    #[serde(default)]
    pub samples: Vec<f64>,
    #[serde(default)]
    pub spread: Option<Spread>,
}

/// How a metric differed between ranks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Spread {
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    pub min_rank: u32,
    pub max_rank: u32,
}

/// One verification of a launch's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Check {
    pub name: String,
    pub passed: bool,
    #[serde(default)]
    pub expected: Option<f64>,
    /// Null if it was not finite, or the check has no figure.
    #[serde(default)]
    pub observed: Option<f64>,
    /// How far the two may differ.
    #[serde(default)]
    pub tolerance: Option<f64>,
    /// What was compared or, after a failure, where it first went wrong.
    #[serde(default)]
    pub detail: Option<String>,
}
