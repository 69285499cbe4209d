//! Validates a point: its kernel's name, its parameters, and whether it fits its hosts.

use ranksweep_protocol::arguments::TEXT_BYTES;
use ranksweep_protocol::{
    Assessment, Candidate, KernelInfo, Layout, Params, Refusal, Sharing, closest,
};

use super::hosts;
use super::kernel::{Entry, Kernel};
use super::units::format_bytes;

/// A kernel with a valid value for every parameter.
pub(super) struct Point<'a> {
    pub info: &'a KernelInfo,
    pub values: Params,
    pub kernel: Box<dyn Kernel>,
}

impl<'a> Point<'a> {
    /// Validates the `given` parameters, and takes the defaults for the rest.
    pub fn new(entry: &'a Entry, given: &Params) -> Result<Self, Refusal> {
        let info = &entry.info;
        if let Some(unknown) = given.keys().find(|name| info.param(name).is_none()) {
            let hint = hint_for(unknown, info.params.iter().map(|param| param.name.as_str()));
            let message = format!("{} has no parameter `{unknown}`; {hint}", info.name);
            return Err(Refusal::new(unknown, message));
        }
        let mut values = Params::new();
        for param in &info.params {
            let name = &param.name;
            let Some(typed) = given.get(name).or(param.default.as_ref()) else {
                return Err(Refusal::new(name, format!("`{name}` needs a value")));
            };
            let value = param.kind.read(typed);
            let value = value.map_err(|error| Refusal::new(name, format!("`{name}` {error}")))?;
            values.insert(name.clone(), value);
        }
        Ok(Self {
            info,
            kernel: (entry.instantiate)(&values),
            values,
        })
    }

    pub fn sharing(&self) -> Sharing {
        match self.kernel.reason_to_run_alone() {
            Some(reason) => Sharing::Never(reason.into()),
            None if self.kernel.uses_threads() => Sharing::Threads,
            None => Sharing::OneThread,
        }
    }

    pub fn assess(&self, layout: &Layout) -> Assessment {
        if layout.ranks_by_host.is_empty() || layout.ranks_by_host.contains(&0) {
            return Err(Refusal::new(
                "ranks",
                "`ranks` must be at least 1 on every host",
            ));
        }
        let mut needs = self.kernel.assess(layout)?;
        for &(name, value) in self.kernel.mca() {
            needs.mca.insert(name.into(), value.into());
        }
        needs.sharing = Some(self.sharing());
        needs.rough_seconds = Some(self.kernel.rough_seconds(layout.ranks().into()));
        if layout.local && needs.memory_per_host > hosts::memory() {
            let param = needs.memory_param.as_deref().unwrap_or("ranks");
            let needed = format_bytes(needs.memory_per_host);
            let installed = format_bytes(hosts::memory());
            let message = format!(
                "this point needs {needed} of memory on a host that has {installed}: lower `{param}`"
            );
            return Err(Refusal::new(param, message));
        }
        Ok(needs)
    }
}

pub(super) fn find_kernel<'a>(kernels: &'a [Entry], name: &str) -> Result<&'a Entry, Refusal> {
    let entry = kernels.iter().find(|entry| entry.info.name == name);
    entry.ok_or_else(|| {
        let hint = hint_for(name, kernels.iter().map(|entry| entry.info.name.as_str()));
        Refusal::new("kernel", format!("there is no kernel `{name}`; {hint}"))
    })
}

/// Answers the runner's question whether a point can work, without starting MPI.
pub fn assess(kernels: &[Entry], candidate: &Candidate) -> Assessment {
    for (name, value) in &candidate.params {
        if let Some(text) = value.as_str().filter(|text| text.len() > TEXT_BYTES) {
            let given = format_bytes(text.len() as u64);
            let limit = format_bytes(TEXT_BYTES as u64);
            let message = format!(
                "`{name}` has {given} of text, past the limit of {limit} that mpirun can pass on: \
                 give fewer digits, or run the worker by hand with {name}=@FILE"
            );
            return Err(Refusal::new(name, message));
        }
    }
    let entry = find_kernel(kernels, &candidate.kernel)?;
    Point::new(entry, &candidate.params)?.assess(&candidate.layout)
}

/// Suggests the known name that was probably meant, or else lists them all.
fn hint_for<'a>(unknown: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.collect();
    match closest(unknown, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("choose from {}", known.join(", ")),
    }
}
