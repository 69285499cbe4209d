//! Hydra, the `mpirun` of MPICH and of the libraries that derive from it.

use super::dialect::{Dialect, Invocation, StartRequest, Starter};
use super::tripwire::{self, Tripwire};
use crate::experiment::plan::{Bind, Point};
use crate::experiment::settings::LauncherSettings;

/// What its `--version` prints.
pub const SIGN: &str = "HYDRA";

pub struct Hydra;

impl Dialect for Hydra {
    // Hydra hands its whole environment on, so no variable needs naming.
    fn translate(&self, request: &StartRequest, invocation: &mut Invocation) {
        if let Some(list) = request.host_list() {
            invocation.add_option("-hosts", list);
        }
        if let Some(unit) = binding(request.point)
            && !request.settings.has_option("bind-to")
        {
            invocation.add_option("-bind-to", unit);
        }
    }

    fn tripwire(&self, _: &Starter, _: &LauncherSettings) -> Option<&'static Tripwire> {
        Some(&tripwire::FOR_OPEN_MPI)
    }
}

fn binding(point: &Point) -> Option<String> {
    let threads = point.placement.threads.filter(|_| !point.oversubscribed);
    match (point.setup.bind, threads) {
        (None | Some(Bind::Core), Some(threads)) => Some(format!("core:{threads}")),
        (bind, _) => bind.map(|bind| bind.to_string()),
    }
}
