//! What is recorded about a launch's set-up and surroundings.

use std::collections::BTreeMap;

use itertools::Itertools;
use ranksweep_protocol::{Host, Measurement};

use super::hosts::distinct;
use super::job::Job;
use super::outcome::{Provenance, program_provenance};
use super::starters::Invocation;

/// Gives the entries that the launch reported, with those of its set-up and its hosts.
pub fn of_launch(job: &Job, invocation: &Invocation, measurement: &Measurement) -> Provenance {
    let mut provenance = measurement.provenance.clone();
    let entries = of_setup(job, invocation)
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
    provenance
}

fn of_setup(job: &Job, invocation: &Invocation) -> Vec<(&'static str, String)> {
    let setup = &job.order.point.setup;
    let bind = setup.bind.map(|bind| bind.to_string());
    vec![
        ("launcher", setup.launcher.clone()),
        ("starter", job.starter.version.clone()),
        ("starter_args", job.settings.args.join(" ")),
        ("modules", job.settings.modules.join(" ")),
        ("mca", assignments(&invocation.mca)),
        ("env", assignments(&invocation.env)),
        ("bind", bind.unwrap_or_default()),
        ("build", setup.build.clone().unwrap_or_default()),
    ]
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
