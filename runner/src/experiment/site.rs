//! What planning knows of the place where a launcher starts its ranks.

use std::collections::BTreeMap;

use ranksweep_protocol::KernelInfo;

/// The site of each launcher that an experiment names, by the launcher's name.
pub type Sites = BTreeMap<String, Site>;

/// What planning needs to know of a launcher.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// The label of its machine.
    pub machine: String,
    /// Its usable hosts, in the order in which they are filled.
    pub hosts: Vec<SiteHost>,
    /// The most seconds that a job may take there.
    pub time_limit: Option<f64>,
    /// The seconds that the operator has each job ask for, which may be more than that.
    pub chosen_time_limit: Option<f64>,
    /// The most nodes that a job may have there.
    pub most_nodes: Option<usize>,
    /// Hosts that cannot be used now, each with the reason.
    pub unavailable: Vec<(String, String)>,
    /// Whether its one host is the one that ranksweep runs on.
    pub local: bool,
    /// Whether it starts more ranks on a host than that has slots.
    pub oversubscribes: bool,
    /// Whether it understands `mca` settings.
    pub open_mpi: bool,
    /// The major version of its MPI, or 0 if that is not known.
    pub mpi_major: u32,
    /// Its worker's kernels, or why there are none. Programs need no worker.
    pub kernels: Result<Vec<KernelInfo>, NoWorker>,
}

/// Why a launcher has no worker that can be used, in words for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct NoWorker(pub String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteHost {
    pub name: String,
    pub slots: u32,
    /// In bytes, where it is known.
    pub memory: Option<u64>,
}
