//! The `mpirun` of Open MPI 4 and 5.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::dialect::{Dialect, Invocation, StartRequest, Starter};
use super::tripwire::{self, Tripwire};
use crate::base::surrounding_job;
use crate::experiment::open_mpi::VARIABLE_PREFIX;
use crate::experiment::plan::Bind;
use crate::experiment::settings::LauncherSettings;

/// What its `--version` prints, one or the other.
pub const SIGNS: [&str; 2] = ["Open MPI", "OpenRTE"];

pub struct OpenMpi;

impl Dialect for OpenMpi {
    fn translate(&self, request: &StartRequest, invocation: &mut Invocation) {
        for (option, value) in placement_options(request) {
            if !request.settings.has_option(option) {
                invocation.arguments.push(format!("--{option}"));
                invocation.arguments.extend(value);
            }
        }
        invocation.mca = mca(request);
        for (key, value) in &invocation.mca {
            let setting = ["--mca".into(), key.clone(), value.clone()];
            invocation.arguments.extend(setting);
        }
        // Ranks on other hosts get only the variables that are named.
        if !request.settings.is_local() {
            let mut names = invocation.env.keys().cloned().collect_vec();
            names.extend(request.forwarded.iter().map(|&name| name.into()));
            for name in names.into_iter().unique() {
                invocation.add_option("-x", name);
            }
        }
    }

    fn tripwire(&self, _: &Starter, _: &LauncherSettings) -> Option<&'static Tripwire> {
        Some(&tripwire::FOR_MPICH)
    }

    fn scratch_variables(&self) -> &'static [&'static str] {
        &[
            "OMPI_MCA_btl_vader_backing_directory",
            "OMPI_MCA_btl_sm_backing_directory",
            "OMPI_MCA_osc_sm_backing_directory",
            "OMPI_MCA_osc_rdma_backing_directory",
        ]
    }
}

/// Gives the settings in force. The point's win over the launcher's, those over the kernel's, and
/// those over our defaults.
pub fn mca(request: &StartRequest) -> BTreeMap<String, String> {
    let mut mca = BTreeMap::new();
    // These suit one host, and would hide the fast path of a cluster.
    let settings = request.settings;
    if settings.is_local() || settings.in_job && settings.hosts.len() == 1 {
        mca.insert("pml".into(), "ob1".into());
        mca.insert("osc".into(), "^ucx".into());
        if request.starter.major >= 5 {
            mca.insert("btl".into(), "self,sm".into());
        }
    }
    // Without this, it has a slot for each of the job's tasks, however many cores a task has.
    if settings.in_job && surrounding_job::current().is_ok_and(|job| job.is_slurm) {
        mca.insert("ras_slurm_use_entire_allocation".into(), "1".into());
    }
    if request.point.oversubscribed {
        mca.insert("mpi_yield_when_idle".into(), "1".into());
    }
    // A default on the command line would override the operator's variable.
    let variables = &request.settings.env;
    mca.retain(|key, _| !variables.contains_key(&format!("{VARIABLE_PREFIX}{key}")));
    mca.extend(request.needed_mca.clone());
    mca.extend(request.settings.mca.clone());
    mca.extend(request.point.setup.mca.clone());
    mca
}

/// An option's name without dashes, and its value if it takes one.
type StarterOption = (&'static str, Option<String>);

fn placement_options(request: &StartRequest) -> Vec<StarterOption> {
    let mut options = Vec::new();
    if request.starter.as_root {
        options.push(("allow-run-as-root", None));
    }
    if request.point.oversubscribed {
        options.push(("oversubscribe", None));
    }
    if let Some(list) = request.host_list() {
        options.push(("host", Some(list)));
    }
    options.extend(binding_option(request));
    options
}

fn binding_option(request: &StartRequest) -> Option<StarterOption> {
    let point = request.point;
    let threads = point.placement.threads.unwrap_or(1);
    let binds_to_cores = matches!(point.setup.bind, None | Some(Bind::Core));
    if threads > 1 && binds_to_cores && !point.oversubscribed {
        return Some(("map-by", Some(format!("slot:PE={threads}"))));
    }
    let usual = point.oversubscribed.then_some(Bind::None);
    let bind = point.setup.bind.or(usual)?;
    let mut unit = match bind {
        Bind::Socket if request.starter.major >= 5 => "package".into(),
        _ => bind.to_string(),
    };
    if point.oversubscribed && bind != Bind::None {
        unit += ":overload-allowed";
    }
    Some(("bind-to", Some(unit)))
}
