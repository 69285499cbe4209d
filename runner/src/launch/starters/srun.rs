//! Slurm's `srun`, which starts the ranks of any MPI inside an allocation.

use ranksweep_protocol::MpiFamily;

use super::dialect::{Dialect, Invocation, Request, Starter};
use super::open_mpi;
use super::tripwire::{self, Tripwire};
use crate::experiment::plan::Bind;
use crate::experiment::settings::LauncherSettings;

const MPICH_WITHOUT_PMI2: Tripwire = Tripwire {
    remedy: "set `mpi = \"pmi2\"` for its launcher",
    ..tripwire::FOR_MPICH
};

/// Open MPI 4 joins through PMI-2 if it was built to, and else fails by itself. Open MPI 5 runs
/// each rank alone, and says so.
const OPEN_MPI_WITHOUT_PMIX: Tripwire = Tripwire {
    variable: None,
    signs: &[tripwire::NO_PMIX, tripwire::NO_PMIX_TOPIC],
    library: "Open MPI",
    remedy: "set `mpi = \"pmix\"` for its launcher",
};

pub struct Srun;

impl Dialect for Srun {
    fn translate(&self, request: &Request, invocation: &mut Invocation) {
        let point = request.point;
        let most_ranks = point.ranks_by_host.iter().max().unwrap_or(&1);
        invocation.arguments.extend([
            format!("--mpi={}", plugin(request.starter, request.settings)),
            format!("--nodes={}", point.ranks_by_host.len()),
            format!("--ntasks-per-node={most_ranks}"),
            format!("--cpus-per-task={}", point.placement.threads.unwrap_or(1)),
            "--kill-on-bad-exit=1".into(),
            "--export=ALL".into(),
        ]);
        if let Some(bind) = point.setup.bind {
            let option = format!("--cpu-bind={}", binding_unit(bind));
            invocation.arguments.push(option);
        }
        // Without its own mpirun, Open MPI takes its settings from the environment.
        if request.starter.family == MpiFamily::OpenMpi {
            invocation.mca = open_mpi::mca(request);
            for (key, value) in &invocation.mca {
                let name = format!("OMPI_MCA_{key}");
                invocation.env.insert(name, value.clone());
            }
        }
    }

    fn tripwire(
        &self,
        starter: &Starter,
        settings: &LauncherSettings,
    ) -> Option<&'static Tripwire> {
        match plugin(starter, settings) {
            "pmi2" => Some(&OPEN_MPI_WITHOUT_PMIX),
            plugin if plugin == "none" || plugin.starts_with("pmix") => Some(&MPICH_WITHOUT_PMI2),
            _ => None,
        }
    }
}

/// The plugin through which ranks find each other.
fn plugin<'a>(starter: &Starter, settings: &'a LauncherSettings) -> &'a str {
    match &settings.mpi {
        Some(plugin) => plugin,
        None if starter.family == MpiFamily::Mpich => "pmi2",
        None => "pmix",
    }
}

fn binding_unit(bind: Bind) -> &'static str {
    match bind {
        Bind::None => "none",
        Bind::Hwthread => "threads",
        Bind::Core => "cores",
        Bind::Numa => "ldoms",
        Bind::Socket => "sockets",
    }
}
