//! Asking the worker, before anything is launched, whether points can work and what they need.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Params;

/// A point, and where it would run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub kernel: String,
    pub params: Params,
    pub layout: Layout,
}

/// How a launch's ranks lie on hosts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The ranks on each host, in order.
    pub ranks_by_host: Vec<u32>,
    /// Whether any host has more ranks than cores.
    pub oversubscribed: bool,
    /// Whether the hosts are the one being asked, so that its libraries and devices count.
    pub local: bool,
}

impl Layout {
    pub fn ranks(&self) -> u32 {
        self.ranks_by_host.iter().sum()
    }
}

pub type Assessment = Result<Needs, Refusal>;

/// What a point that can work asks of its launch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    /// Bytes of memory on the fullest host.
    pub memory_per_host: u64,
    /// The parameter to lower when that is too much.
    pub memory_param: Option<String>,
    /// Open MPI settings without which it fails.
    pub mca: BTreeMap<String, String>,
    /// The GPUs that it can use on each host.
    pub gpus_per_host: u32,
    /// Whether it can share a launch. A worker that measures only one point in a launch gives none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sharing: Option<Sharing>,
    /// The seconds that its work takes without starting MPI, to within an order of magnitude.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rough_seconds: Option<f64>,
}

/// The points with which a point can share its processes, given the same `mca`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sharing {
    /// Those that start MPI for one thread.
    OneThread,
    /// Those that let a second thread call MPI.
    Threads,
    /// None. It holds the reason, as a clause that can follow "since".
    Never(String),
}

/// Why a point cannot work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The parameter to change, or `ranks`.
    pub param: String,
    /// A sentence that names the parameter, the cause and the fix.
    pub message: String,
}

impl Refusal {
    pub fn new(param: &str, message: impl Into<String>) -> Self {
        Self {
            param: param.into(),
            message: message.into(),
        }
    }
}
