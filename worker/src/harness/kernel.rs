//! What a kernel must provide, and how a point of it is validated.

use ranksweep_protocol::arguments::TEXT_BYTES;
use ranksweep_protocol::{
    Assessment, Catalog, KernelInfo, Layout, MetricInfo, Needs, Params, Refusal, VERSION, closest,
};

use super::param::Parameters;
use super::text::{bytes, suggestion};
use super::{Launch, hosts};
use crate::comm;

/// A benchmark. The implementing type holds one point's parameters: see [`params!`](super::params).
pub trait Kernel: 'static {
    /// Its name, its version (raise it when what is measured changes) and a sentence about it.
    fn identity() -> (&'static str, u32, &'static str)
    where
        Self: Sized;

    /// `time` comes first.
    fn metrics() -> Vec<MetricInfo>
    where
        Self: Sized;

    /// Refuses a point that cannot work on `layout`, or says what it needs. It may not call MPI.
    fn assess(&self, layout: &Layout) -> Assessment;

    /// Whether a second thread may call MPI.
    fn uses_threads(&self) -> bool {
        false
    }

    /// Open MPI settings without which it fails.
    fn mca(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Runs on every rank, once `assess` has passed.
    fn run(&self, launch: &mut Launch);
}

/// A kernel in the registry.
pub struct Entry {
    pub info: KernelInfo,
    read: fn(&Params) -> Box<dyn Kernel>,
}

impl Entry {
    pub fn of<K: Kernel + Parameters>() -> Self {
        let (name, version, summary) = K::identity();
        let (params, metrics) = (K::describe(), K::metrics());
        let info = KernelInfo {
            name: name.into(),
            version,
            summary: summary.into(),
            params,
            metrics,
        };
        Self {
            info,
            read: |values| Box::new(K::read(values)),
        }
    }
}

/// A kernel with a valid value for every parameter.
pub(super) struct Point<'a> {
    pub info: &'a KernelInfo,
    pub values: Params,
    pub kernel: Box<dyn Kernel>,
}

impl<'a> Point<'a> {
    pub fn new(entry: &'a Entry, given: &Params) -> Result<Self, Refusal> {
        let info = &entry.info;
        if let Some(name) = given.keys().find(|name| info.param(name).is_none()) {
            let names: Vec<_> = info
                .params
                .iter()
                .map(|param| param.name.as_str())
                .collect();
            let hint = suggestion(closest(name, names.iter().copied()), &names);
            return Err(Refusal::new(
                name,
                format!("{} has no parameter `{name}`{hint}", info.name),
            ));
        }
        let mut values = Params::new();
        for param in &info.params {
            let refuse = |why: &str| Refusal::new(&param.name, format!("`{}` {why}", param.name));
            let value = given.get(&param.name).or(param.default.as_ref());
            let value = param
                .kind
                .accept(value.ok_or_else(|| refuse("needs a value"))?);
            values.insert(param.name.clone(), value.map_err(|why| refuse(&why))?);
        }
        Ok(Self {
            info,
            kernel: (entry.read)(&values),
            values,
        })
    }

    pub fn assess(&self, layout: &Layout) -> Assessment {
        if layout.ranks_by_host.is_empty() || layout.ranks_by_host.contains(&0) {
            return Err(Refusal::new(
                "ranks",
                "`ranks` must be at least 1 on every host",
            ));
        }
        let mut needs = self.kernel.assess(layout)?;
        needs.mca.extend(
            self.kernel
                .mca()
                .iter()
                .map(|&(name, value)| (name.into(), value.into())),
        );
        if layout.local && needs.memory_per_host > hosts::memory() {
            let param = needs.memory_param.as_deref().unwrap_or("ranks");
            let (needed, present) = (bytes(needs.memory_per_host), bytes(hosts::memory()));
            let message = format!(
                "this point needs {needed} of memory on a host that has {present}: lower `{param}`"
            );
            return Err(Refusal::new(param, message));
        }
        Ok(needs)
    }
}

pub(super) fn find<'a>(kernels: &'a [Entry], name: &str) -> Result<&'a Entry, Refusal> {
    kernels
        .iter()
        .find(|entry| entry.info.name == name)
        .ok_or_else(|| {
            let names: Vec<_> = kernels
                .iter()
                .map(|entry| entry.info.name.as_str())
                .collect();
            let hint = suggestion(closest(name, names.iter().copied()), &names);
            Refusal::new("kernel", format!("there is no kernel `{name}`{hint}"))
        })
}

pub fn assess(kernels: &[Entry], candidate: &ranksweep_protocol::Candidate) -> Assessment {
    for (name, value) in &candidate.params {
        if let Some(text) = value.as_str().filter(|text| text.len() > TEXT_BYTES) {
            let (given, limit) = (bytes(text.len() as u64), bytes(TEXT_BYTES as u64));
            let message = format!(
                "`{name}` has {given} of text, past the limit of {limit} that mpirun can pass on: \
                 give fewer digits, or run the worker by hand with {name}=@FILE"
            );
            return Err(Refusal::new(name, message));
        }
    }
    Point::new(find(kernels, &candidate.kernel)?, &candidate.params)?.assess(&candidate.layout)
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
pub fn fullest_host(layout: &Layout) -> usize {
    layout
        .ranks_by_host
        .iter()
        .max()
        .map_or(0, |&ranks| ranks as usize)
}

/// Needs of `bytes` on the fullest host, which lowering `param` cuts. A float cannot overflow.
pub fn needs_memory(bytes: f64, param: &str) -> Needs {
    Needs {
        memory_per_host: bytes as u64,
        memory_param: Some(param.into()),
        ..Needs::default()
    }
}
