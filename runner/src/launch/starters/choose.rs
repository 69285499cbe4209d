//! Recognises a starter, and chooses its dialect.

use std::path::Path;

use itertools::Itertools;
use ranksweep_protocol::MpiFamily;

use super::dialect::{Dialect, Invocation, StartRequest, Starter};
use super::hydra::{self, Hydra};
use super::intel::{self, Intel};
use super::open_mpi::{self, OpenMpi};
use super::other::Other;
use super::srun::Srun;
use crate::experiment::settings::LauncherSettings;

/// The options with which one starter or another is given a list of hosts.
const HOST_OPTIONS: [&str; 5] = ["host", "H", "hosts", "nodelist", "w"];

/// The name or path of the starter that a launcher asks for.
pub fn wanted_program(settings: &LauncherSettings) -> &Path {
    match &settings.mpirun {
        _ if settings.uses_srun() => "srun".as_ref(),
        Some(path) => path,
        None => "mpirun".as_ref(),
    }
}

/// Describes a starter from what its `--version` printed.
pub fn identify(program: String, output: &str, as_root: bool) -> Starter {
    let has_any = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
    let family = if has_any(&open_mpi::SIGNS) {
        MpiFamily::OpenMpi
    } else if has_any(&[hydra::SIGN, intel::SIGN]) {
        MpiFamily::Mpich
    } else {
        MpiFamily::Other
    };
    let has_digit = |line: &&str| line.contains(|c: char| c.is_ascii_digit());
    let version_line = output.lines().find(has_digit).unwrap_or_default();
    let major = version_line
        .split_whitespace()
        .find_map(|word| word.split_once('.')?.0.parse().ok());
    let version = version_line.split_whitespace().join(" ");
    Starter {
        program,
        family,
        major: major.unwrap_or(0),
        // Hydra's line does not say whose version it is.
        version: version.replace("Version:", "MPICH's Hydra"),
        as_root,
        site_plugin: None,
    }
}

pub fn dialect(starter: &Starter, settings: &LauncherSettings) -> &'static dyn Dialect {
    match starter.family {
        _ if settings.uses_srun() => &Srun,
        MpiFamily::OpenMpi => &OpenMpi,
        MpiFamily::Mpich if starter.version.contains(intel::SIGN) => &Intel,
        MpiFamily::Mpich => &Hydra,
        MpiFamily::Other => &Other,
    }
}

/// Puts a launch into its starter's dialect.
pub fn invocation(request: &StartRequest) -> Invocation {
    let point = request.point;
    let mut env = request.settings.env.clone();
    if let Some(threads) = point.placement.threads {
        env.insert("OMP_NUM_THREADS".into(), threads.to_string());
    }
    env.extend(point.setup.env.clone());

    let mut invocation = Invocation {
        env,
        ..Invocation::default()
    };
    dialect(request.starter, request.settings).translate(request, &mut invocation);
    invocation.arguments.extend(request.settings.args.clone());
    invocation.add_option("-n", point.placement.ranks.to_string());
    invocation
}

/// Whether the operator's own `args` name the hosts, which then win over ours.
pub fn arguments_choose_hosts(settings: &LauncherSettings) -> bool {
    HOST_OPTIONS
        .iter()
        .any(|option| settings.has_option(option))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::plan::{Bind, Point};
    use crate::experiment::settings::Settings;

    fn typed(version: &str, launcher: &str, change: impl FnOnce(&mut Point)) -> String {
        let settings = Settings::parse(
            format!("[launchers.l]\n{launcher}").as_bytes(),
            "/".as_ref(),
        )
        .unwrap();
        let settings = settings.launcher("l").unwrap();
        let mut point = Point {
            ranks_by_host: vec![2, 1],
            ..Point::default()
        };
        point.placement.ranks = 3;
        change(&mut point);
        let hosts: Vec<String> = settings.slots().map(|(host, _)| host.into()).collect();
        let starter = identify("start".into(), version, false);
        let request = StartRequest {
            starter: &starter,
            settings,
            point: &point,
            needed_mca: &Default::default(),
            hosts: &hosts,
            forwarded: &[],
        };
        invocation(&request)
            .typed(&starter, "w".as_ref(), &[])
            .replace('\'', "")
    }

    #[test]
    fn one_host_gets_fast_settings_that_a_variant_may_override() {
        let tcp = |point: &mut Point| _ = point.setup.mca.insert("btl".into(), "self,tcp".into());
        assert_eq!(
            typed("mpirun (Open MPI) 5.0.11", "", |_| ()),
            "start --mca btl self,sm --mca osc ^ucx --mca pml ob1 -n 3 w"
        );
        assert!(
            typed("mpirun (Open MPI) 5.0.11", "", tcp)
                .starts_with("start --mca btl self,tcp --mca osc")
        );
    }

    const INTEL: &str = "Intel(R) MPI Library for Linux* OS, Version 2021.19.2 Build 20261103";

    #[test]
    fn intel_mpi_gets_hosts_without_counts() {
        let hosts = "hosts = ['a:4', 'b:4']";
        let uneven = typed(INTEL, hosts, |_| ());
        assert!(
            uneven.ends_with("start -hosts a,a,b -ppn 1 -n 3 w"),
            "{uneven}"
        );
        let even = typed(INTEL, hosts, |point| {
            point.ranks_by_host = vec![2, 2];
            point.placement.ranks = 4;
        });
        assert!(even.ends_with("start -hosts a,b -ppn 2 -n 4 w"), "{even}");
    }

    #[test]
    fn intel_mpi_gets_each_binding_as_variables() {
        for (bind, variables) in [
            (Bind::None, "I_MPI_PIN=0"),
            (Bind::Hwthread, "I_MPI_PIN=1 I_MPI_PIN_DOMAIN=1:compact"),
            (Bind::Core, "I_MPI_PIN=1 I_MPI_PIN_DOMAIN=core"),
            (Bind::Numa, "I_MPI_PIN=1 I_MPI_PIN_DOMAIN=numa"),
            (Bind::Socket, "I_MPI_PIN=1 I_MPI_PIN_DOMAIN=socket"),
        ] {
            let command = typed(INTEL, "", |point| point.setup.bind = Some(bind));
            assert_eq!(command, format!("{variables} start -n 3 w"));
        }
    }

    #[test]
    fn a_cluster_gets_none_and_each_starter_its_own_options() {
        let hosts = "hosts = ['a:4', 'b:4']";
        let threads = |point: &mut Point| point.placement.threads = Some(2);
        let open_mpi =
            "OMP_NUM_THREADS=2 start --host a:2,b:1 --map-by slot:PE=2 -x OMP_NUM_THREADS -n 3 w";
        assert_eq!(typed("mpirun (Open MPI) 4.1.4", hosts, threads), open_mpi);
        let hydra = "HYDRA build details:\n    Version:     4.0.2";
        assert_eq!(
            typed(hydra, hosts, threads),
            "OMP_NUM_THREADS=2 start -hosts a:2,b:1 -bind-to core:2 -n 3 w"
        );
        assert!(
            typed(hydra, "kind = 'slurm'", threads)
                .contains("--mpi=pmi2 --nodes=2 --ntasks-per-node=2 --cpus-per-task=2")
        );
    }
}
