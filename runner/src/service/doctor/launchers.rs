//! Finds out whether a launcher works, and what will disturb timings on its hosts.

use anyhow::anyhow;
use itertools::Itertools;
use ranksweep_protocol::Host;

use super::trial::{NoResult, Trial};
use crate::base::text::{clip, plain};
use crate::experiment::plan::{self, Placement, Point, Setup, Site};
use crate::experiment::review::launcher_warnings;
use crate::experiment::settings::{Kind, Settings};
use crate::launch::Launchers;
use crate::launch::outcome::{Outcome, PLACEMENT};
use crate::service::types::{Finding, FindingCollector};

/// A host whose load average is above this is doing other work.
const BUSY_LOAD: f64 = 0.5;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Finds a launcher's tools, and makes a small launch on its hosts.
pub async fn examine(launchers: &Launchers, settings: &Settings, name: &str) -> Vec<Finding> {
    let mut findings = FindingCollector::about(format!("launcher {name}"));
    match set_up_trial(launchers, settings, name, &mut findings).await {
        Ok(trial) => run_trial(&trial, &mut findings).await,
        Err(error) => findings.error(error),
    }
    findings.into()
}

async fn set_up_trial(
    launchers: &Launchers,
    settings: &Settings,
    name: &str,
    findings: &mut FindingCollector,
) -> anyhow::Result<Trial> {
    let launcher = &settings.launchers[name];
    let toolchain = launchers.toolchain(name, launcher, true).await?;
    let site = launchers.site(name, launcher).await?;
    let worker = toolchain.worker.clone()?;

    let starter = &toolchain.starter;
    findings.ok(format!("{} is {}", starter.program, starter.version));
    if let Some(catalog) = &toolchain.catalog {
        let library = &catalog.mpi_library;
        findings.ok(format!("{} was built for {library}", worker.display()));
    }
    for (host, why) in &site.unavailable {
        findings.warning(format!("{host} cannot be used: {why}"));
    }
    for warning in launcher_warnings(launcher, &site) {
        findings.warning(warning);
    }

    let placement = trial_placement(launcher.kind, &site);
    let layout = plan::layout(&placement, &site).map_err(|why| anyhow!("it {why}"))?;
    Ok(Trial {
        launcher: launchers.get(&settings.definitions().into(), launcher),
        place: Point {
            placement,
            ranks_by_host: layout.ranks_by_host,
            setup: Setup {
                launcher: name.into(),
                ..Setup::default()
            },
            ..Point::default()
        },
    })
}

/// One rank on each listed host, or on two of a scheduler's nodes. A single host gets two ranks.
fn trial_placement(kind: Kind, site: &Site) -> Placement {
    let usable_hosts = site.hosts.len().max(1) as u32;
    let nodes = if kind.is_scheduler() {
        usable_hosts.min(2)
    } else {
        usable_hosts
    };
    let ranks_per_node = match &site.hosts[..] {
        [only_host] => only_host.slots.min(2),
        _ => 1,
    };
    Placement {
        ranks: nodes * ranks_per_node,
        nodes: Some(nodes),
        ranks_per_node: Some(ranks_per_node),
        ..Placement::default()
    }
}

async fn run_trial(trial: &Trial, findings: &mut FindingCollector) {
    let mut result = trial.launch("rma", "count").await;
    // Windows are what installations most often lack. Without them, much else still works.
    if let Some(failure) = result.as_ref().ok().and_then(|rma| rma.failure.clone()) {
        result = trial.launch("stream", "size").await;
        if result.as_ref().is_ok_and(|stream| stream.failure.is_none()) {
            findings.warning(format!(
                "one-sided communication fails, which most kernels use: {failure}"
            ));
        }
    }
    match result {
        Ok(outcome) => judge_trial(&outcome, trial.place.ranks_by_host.len(), findings),
        Err(waiting @ NoResult::Waiting(_)) => findings.warning(waiting),
        Err(error) => findings.error(error),
    }
}

fn judge_trial(outcome: &Outcome, nodes: usize, findings: &mut FindingCollector) {
    if let Some(failure) = &outcome.failure {
        let log = clip(&plain(outcome.log.trim()), 400);
        findings.error(format!("a trial launch failed: {failure}. {log}"));
        return;
    }
    let hosts = &outcome.measurement.hosts;
    let ranks = outcome.measurement.ranks;
    let names = hosts.iter().map(|host| &host.name).join(", ");
    let world = format!("a world of {ranks} ranks ran on {names}");
    if hosts.len() == nodes {
        findings.ok(world);
    } else {
        findings.error(format!("{world}, not on {nodes} hosts"));
    }
    let worker_version = outcome.provenance.get("worker_version");
    if let Some(other) = worker_version.filter(|&version| version != VERSION) {
        findings.warning(format!(
            "its hosts have worker {other}, and this is ranksweep {VERSION}"
        ));
    }
    if let Some(deviation) = outcome.provenance.get(PLACEMENT) {
        findings.warning(format!("the trial did not run as planned: {deviation}"));
    }
    for host in hosts {
        findings.ok(describe_cpus(host));
        warn_of_noise(host, findings);
    }
}

/// Shows which CPUs each rank of a host may use.
fn describe_cpus(host: &Host) -> String {
    let cpus_by_rank = host.binding.split(' ').map(|cpus| format!("[{cpus}]"));
    format!(
        "the ranks on {} have the CPUs {}",
        host.name,
        cpus_by_rank.format(" ")
    )
}

/// Says what will make a host's timings scatter.
fn warn_of_noise(host: &Host, findings: &mut FindingCollector) {
    let name = &host.name;
    if let Some(governor) = &host.governor
        && governor != "performance"
    {
        findings.warning(format!(
            "{name} has the CPU governor `{governor}`, so its clock varies: set `performance`"
        ));
    }
    if let Some(load) = host.load.filter(|&load| load > BUSY_LOAD) {
        findings.warning(format!(
            "{name} has a load of {load:.1}: other work will disturb timings"
        ));
    }
    if host.ranks > 1 && host.binding.split(' ').all_equal() {
        findings.warning(format!(
            "ranks on {name} are not bound, so they wander between cores: set bind = \"core\""
        ));
    }
}
