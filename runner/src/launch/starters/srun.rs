//! Slurm's `srun`, which starts the ranks of any MPI inside an allocation.

use std::iter::repeat_n;

use itertools::Itertools;
use ranksweep_protocol::MpiFamily;

use super::dialect::{Dialect, Invocation, StartRequest, Starter};
use super::open_mpi;
use super::tripwire::{self, Tripwire};
use crate::experiment::plan::Bind;
use crate::experiment::settings::{LauncherSettings, THREAD_OPTIONS, option_value};

const MPICH_WITHOUT_PMI2: Tripwire = Tripwire {
    remedy: "set `mpi = \"pmi2\"` for its launcher",
    ..tripwire::FOR_MPICH
};

/// Open MPI 4 joins through PMI-2 if it was built to, and else fails by itself. Open MPI 5 runs
/// each rank alone, and says so.
const OPEN_MPI_WITHOUT_PMIX: Tripwire = Tripwire {
    variables: &[],
    signs: &[tripwire::NO_PMIX, tripwire::NO_PMIX_TOPIC],
    library: "Open MPI",
    remedy: "set `mpi = \"pmix\"` for its launcher",
};

pub struct Srun;

impl Dialect for Srun {
    fn translate(&self, request: &StartRequest, invocation: &mut Invocation) {
        let point = request.point;
        let plugin = plugin(request.starter, request.settings);
        if request.starter.site_plugin.as_deref() != Some(plugin) || request.settings.mpi.is_some()
        {
            invocation.arguments.push(format!("--mpi={plugin}"));
        }
        invocation
            .arguments
            .push(format!("--nodes={}", point.ranks_by_host.len()));
        invocation.arguments.extend(layout_options(request));
        invocation.arguments.extend([
            format!("--cpus-per-task={}", point.placement.threads.unwrap_or(1)),
            "--kill-on-bad-exit=1".into(),
            "--export=ALL".into(),
        ]);
        if keeps_to_whole_cores(request.settings) {
            invocation.arguments.push("--threads-per-core=1".into());
        }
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

/// The options that put the planned number of ranks on each host.
fn layout_options(request: &StartRequest) -> Vec<String> {
    let ranks_by_host = &request.point.ranks_by_host;
    let placed = request.hosts.iter().zip(ranks_by_host);
    // Where the numbers differ, `srun` ignores `--ntasks-per-node` and deals the ranks out evenly.
    if !ranks_by_host.iter().all_equal() && !request.hosts.is_empty() {
        let mut host_of_each_rank =
            placed.flat_map(|(host, &ranks)| repeat_n(host, ranks as usize));
        let nodes = format!("--nodelist={}", host_of_each_rank.join(","));
        return vec!["--distribution=arbitrary".into(), nodes];
    }
    let most_ranks = ranks_by_host.iter().max().unwrap_or(&1);
    let mut options = vec![format!("--ntasks-per-node={most_ranks}")];
    // The job may have more nodes than this launch.
    if !request.hosts.is_empty() {
        let hosts = placed.map(|(host, _)| host).join(",");
        options.push(format!("--nodelist={hosts}"));
    }
    options
}

/// Whether a CPU is to mean a whole core, as it does unless the operator says otherwise.
fn keeps_to_whole_cores(settings: &LauncherSettings) -> bool {
    let is_in_args = |option: &&str| option_value(&settings.args, option).is_some();
    settings.threads_per_core() == 1 && !THREAD_OPTIONS.iter().any(is_in_args)
}

/// The plugin through which ranks find each other: the operator's, or the site's if that suits the
/// library, or else the library's usual one.
fn plugin<'a>(starter: &'a Starter, settings: &'a LauncherSettings) -> &'a str {
    let suits_library = |plugin: &&str| match starter.family {
        MpiFamily::OpenMpi => plugin.starts_with("pmix"),
        MpiFamily::Mpich => *plugin != "none" && !plugin.starts_with("pmix"),
        MpiFamily::Other => *plugin != "none",
    };
    let usual = match starter.family {
        MpiFamily::Mpich => "pmi2",
        _ => "pmix",
    };
    option_value(&settings.args, "mpi")
        .or(settings.mpi.as_deref())
        .or(starter.site_plugin.as_deref().filter(suits_library))
        .unwrap_or(usual)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::starters::identify;

    #[test]
    fn the_sites_plugin_is_kept_where_it_suits_the_library() {
        for (family, site_plugin, expected) in [
            (MpiFamily::Mpich, "cray_shasta", "cray_shasta"),
            (MpiFamily::Other, "cray_shasta", "cray_shasta"),
            (MpiFamily::OpenMpi, "cray_shasta", "pmix"),
            (MpiFamily::OpenMpi, "pmix_v4", "pmix_v4"),
            (MpiFamily::Mpich, "pmix", "pmi2"),
            (MpiFamily::Mpich, "none", "pmi2"),
        ] {
            let starter = Starter {
                family,
                site_plugin: Some(site_plugin.into()),
                ..identify("srun".into(), "slurm 22.05.8", false)
            };
            assert_eq!(plugin(&starter, &LauncherSettings::default()), expected);
        }
    }
}
