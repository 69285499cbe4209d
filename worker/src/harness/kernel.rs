//! What a kernel must provide, and how the catalog is made from that.

use ranksweep_protocol::{
    Assessment, Catalog, KernelInfo, Layout, MetricInfo, Needs, Params, VERSION,
};

use super::launch::Launch;
use super::param::Parameters;
use crate::comm;

/// How the catalog introduces a kernel.
pub struct Identity {
    pub name: &'static str,
    /// Raise it when what is measured changes: that starts new series.
    pub version: u32,
    /// What the kernel measures, in a sentence.
    pub summary: &'static str,
}

/// A benchmark. The implementing type holds one point's parameters: see [`params!`](super::params).
pub trait Kernel: 'static {
    fn identity() -> Identity
    where
        Self: Sized;

    /// Every metric that it may report, with `time` first.
    fn metrics() -> Vec<MetricInfo>
    where
        Self: Sized;

    /// Refuses a point that cannot work on `layout`, or says what it needs. It must not call MPI.
    fn assess(&self, layout: &Layout) -> Assessment;

    /// Whether a second thread may call MPI.
    fn uses_threads(&self) -> bool {
        false
    }

    /// Whether the harness is to [warm up](crate::simd::warm_up) the vector units before each point.
    fn needs_warm_vector_units(&self) -> bool {
        true
    }

    /// The Open MPI settings without which this point fails, as names and values.
    fn mca(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Why this point needs a launch of its own, if it does, as a clause that can follow "since".
    fn reason_to_run_alone(&self) -> Option<&'static str> {
        None
    }

    /// The seconds that [`Self::run`] takes on `ranks` ranks, to within an order of magnitude.
    fn rough_seconds(&self, ranks: f64) -> f64;

    /// Measures and checks the point. It runs on every rank, once `assess` has passed.
    fn run(&self, launch: &mut Launch);
}

/// A kernel in the registry.
pub struct Entry {
    pub info: KernelInfo,
    /// Makes the kernel from a valid value for each of its parameters.
    pub(super) instantiate: fn(&Params) -> Box<dyn Kernel>,
}

impl Entry {
    pub fn of<K: Kernel + Parameters>() -> Self {
        let identity = K::identity();
        Self {
            info: KernelInfo {
                name: identity.name.into(),
                version: identity.version,
                summary: identity.summary.into(),
                params: K::describe(),
                metrics: K::metrics(),
            },
            instantiate: |values| Box::new(K::read(values)),
        }
    }
}

pub fn catalog(kernels: &[Entry]) -> Catalog {
    Catalog {
        protocol: VERSION,
        version: env!("CARGO_PKG_VERSION").into(),
        mpi_family: comm::mpi_family(),
        mpi_library: comm::mpi_library(),
        kernels: kernels.iter().map(|entry| entry.info.clone()).collect(),
    }
}

/// The number of ranks on the host that has most.
pub fn most_ranks_per_host(layout: &Layout) -> usize {
    let most = layout.ranks_by_host.iter().max();
    most.map_or(0, |&ranks| ranks as usize)
}

/// Roughly the seconds in which a rank passes a message of `bytes`, or works through as many.
pub fn rough_transfer_seconds(bytes: f64) -> f64 {
    const LATENCY: f64 = 1e-6;
    const BYTES_PER_SECOND: f64 = 1e10;
    LATENCY + bytes / BYTES_PER_SECOND
}

/// The needs of a point that takes `bytes` on its fullest host, and less if `param` is lowered.
///
/// `bytes` is a float so that working it out cannot overflow.
pub fn needs_memory(bytes: f64, param: &str) -> Needs {
    Needs {
        memory_per_host: bytes as u64,
        memory_param: Some(param.into()),
        ..Needs::default()
    }
}
