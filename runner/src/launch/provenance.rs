//! What is recorded about a launch's set-up and surroundings.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use ranksweep_protocol::{Host, Measurement, MpiFamily};

use super::executables;
use super::hosts::distinct;
use super::job::Job;
use super::outcome::secrets::is_tuning_variable;
use super::outcome::{
    ENV, INHERITED_ENV, MCA, MCA_FILES, Provenance, STARTER_ARGUMENTS, or_nothing,
    program_provenance,
};
use super::process::Environment;
use super::starters::{Invocation, settings_in_files};
use super::wrapping;
use crate::experiment::open_mpi::VARIABLE_PREFIX;

/// Gives the entries that the launch reported, with those of its set-up and its hosts.
///
/// `environment` is the job's.
pub fn of_launch(
    job: &Job,
    environment: &Environment,
    invocation: &Invocation,
    measurement: &Measurement,
) -> Provenance {
    let mut provenance = measurement.provenance.clone();
    let entries = of_setup(job, environment, invocation)
        .into_iter()
        .chain(of_hosts(&measurement.hosts));
    for (name, value) in entries {
        if !value.is_empty() {
            provenance.insert(name.into(), value);
        }
    }
    if let Some(program) = &job.program {
        provenance.extend(program_provenance(program));
    }
    provenance.extend(job.build_provenance.clone());
    provenance
}

fn of_setup(
    job: &Job,
    environment: &Environment,
    invocation: &Invocation,
) -> Vec<(&'static str, String)> {
    let setup = &job.order.point.setup;
    let bind = setup.bind.map(|bind| bind.to_string());
    let wrapper = job.wrapper.as_ref().map(wrapping::describe);
    vec![
        ("launcher", setup.launcher.clone()),
        ("starter", job.starter.version.clone()),
        (STARTER_ARGUMENTS, job.settings.args.join(" ")),
        ("modules", job.settings.modules.join(" ")),
        (MCA, assignments(&invocation.mca)),
        (MCA_FILES, of_mca_files(job, environment)),
        (ENV, assignments(&invocation.env)),
        (
            INHERITED_ENV,
            or_nothing(assignments(&inherited(environment, invocation))),
        ),
        ("bind", bind.unwrap_or_default()),
        ("build", setup.build.clone().unwrap_or_default()),
        ("wrapper", wrapper.unwrap_or_default()),
    ]
}

/// The tuning variables that the starter gets although neither the launcher's `env` nor the
/// experiment sets them.
fn inherited(environment: &Environment, invocation: &Invocation) -> Environment {
    let mut variables: Environment = (environment.iter())
        .filter(|(name, _)| is_tuning_variable(name) && !invocation.env.contains_key(*name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    for (key, value) in &invocation.mca {
        if let Some(inherited_value) = variables.get_mut(&format!("{VARIABLE_PREFIX}{key}"))
            && inherited_value != value
        {
            inherited_value.push_str(" (overridden by `mca`)");
        }
    }
    variables
}

/// The settings in Open MPI's own files. It is empty for another starter, or for `srun`.
fn of_mca_files(job: &Job, environment: &Environment) -> String {
    if job.starter.family != MpiFamily::OpenMpi || job.settings.uses_srun() {
        return String::new();
    }
    let mpirun = executables::locate(job.starter.program.as_ref(), &job.env).unwrap_or_default();
    let home = environment.get("HOME").map(Path::new);
    or_nothing(assignments(&settings_in_files(&mpirun, home)))
}

fn of_hosts(hosts: &[Host]) -> Vec<(&'static str, String)> {
    let list = |value_of: fn(&Host) -> &str| distinct(hosts.iter().map(value_of));
    vec![
        ("hosts", list(|host| &host.name)),
        ("cpu", list(|host| &host.cpu)),
        ("os_kernel", list(|host| &host.os_kernel)),
        (
            "governor",
            list(|host| host.governor.as_deref().unwrap_or_default()),
        ),
    ]
}

fn assignments(table: &BTreeMap<String, String>) -> String {
    let mut pairs = table.iter().map(|(key, value)| format!("{key}={value}"));
    pairs.join(" ")
}
