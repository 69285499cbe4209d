//! How a worker describes itself. Forms, errors and reference tables all come from this.

use serde::{Deserialize, Serialize};

use crate::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    /// The worker's [`VERSION`](crate::VERSION).
    pub protocol: u32,
    /// The worker's release.
    pub version: String,
    pub mpi_family: MpiFamily,
    /// The MPI library's name and version, on one line.
    pub mpi_library: String,
    pub kernels: Vec<KernelInfo>,
}

/// MPI libraries whose launchers and workers can be mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MpiFamily {
    OpenMpi,
    /// MPICH and what derives from it: Intel MPI, MVAPICH, Cray MPICH.
    Mpich,
    #[serde(other)]
    Other,
}

/// A kernel or a program: what a sweep can set, and what it measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct KernelInfo {
    pub name: String,
    /// Raised when what is measured changes, which starts new series.
    pub version: u32,
    /// What it measures, in a sentence.
    pub summary: String,
    pub params: Vec<ParamInfo>,
    /// The first is the primary metric. A point need not report all the others.
    pub metrics: Vec<MetricInfo>,
}

impl KernelInfo {
    pub fn param(&self, name: &str) -> Option<&ParamInfo> {
        self.params.iter().find(|param| param.name == name)
    }

    pub fn metric(&self, name: &str) -> Option<&MetricInfo> {
        self.metrics.iter().find(|metric| metric.name == name)
    }
}

/// A parameter that a sweep can set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ParamInfo {
    pub name: String,
    pub help: String,
    pub kind: ParamKind,
    /// Without one, every sweep must give a value.
    pub default: Option<Value>,
}

/// What a parameter accepts. Bounds are inclusive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ParamKind {
    Integer {
        min: Option<i64>,
        max: Option<i64>,
    },
    /// Bytes.
    Size {
        min: Option<i64>,
        max: Option<i64>,
    },
    Number {
        min: Option<f64>,
        max: Option<f64>,
    },
    /// Seconds.
    Duration {
        min: Option<f64>,
        max: Option<f64>,
    },
    Choice {
        values: Vec<String>,
    },
    Flag,
    Text {
        /// Whether it is a file's content, which clients offer to read in.
        file: bool,
    },
}

/// A quantity that a kernel measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MetricInfo {
    pub name: String,
    pub help: String,
    /// A base unit such as `s`, `B/s` or `flop/s`; empty for a pure number.
    pub unit: String,
    pub better: Better,
    pub role: MetricRole,
    /// Its part in setting results against the machine's limits, if any.
    #[serde(default)]
    pub ceiling: Option<Ceiling>,
}

/// Which way a metric improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Lower,
    Higher,
}

/// How a metric relates to the kernel's other metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum MetricRole {
    /// Measured in its own right.
    Result,
    /// Worked out from another metric, as a rate is from a time.
    Derived,
    /// A share of the primary metric: where the time went.
    Part,
}

/// Ties a metric to a named limit of the machine, such as `memory bandwidth`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Ceiling {
    /// The best value of this metric is that limit.
    Measures(String),
    /// This metric, in the same unit, is read against that limit.
    Approaches(String),
}
