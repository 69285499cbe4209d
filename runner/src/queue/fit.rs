//! Whether points that were planned earlier still go with the settings, and how they must change.

use ranksweep_protocol::{KernelInfo, Params};

use super::NewPoint;
use crate::experiment::plan::{self, Outline, Point, Site};
use crate::experiment::settings::{Definitions, LauncherSettings, Program, Settings};

/// Why a stored point cannot run under the settings of today.
#[derive(Debug, thiserror::Error)]
pub enum Misfit {
    #[error("the settings no longer have the launcher `{0}`")]
    LauncherGone(String),
    #[error("the settings no longer have the program `{0}`")]
    ProgramGone(String),
    #[error("the settings no longer have the wrapper `{0}`")]
    WrapperGone(String),
    #[error("the worker of launcher `{launcher}` does not offer `{kernel}`: {why}")]
    KernelGone {
        launcher: String,
        kernel: String,
        why: String,
    },
    #[error("launcher `{launcher}` can no longer use the host `{host}`")]
    HostGone { launcher: String, host: String },
    #[error("launcher `{0}` no longer has enough hosts")]
    TooFewHosts(String),
    #[error("launcher `{launcher}` is no longer on the machine `{machine}`")]
    MachineChanged { launcher: String, machine: String },
    #[error("launcher `{launcher}` {why}")]
    NoLayout { launcher: String, why: String },
    #[error("launcher `{0}` no longer uses Open MPI, which `mca` is for")]
    NotOpenMpi(String),
    #[error("the `{table}` key `{key}` is no longer allowed")]
    KeyForbidden { table: &'static str, key: String },
    #[error("the version, the parameters or the metrics of `{0}` have changed")]
    KernelChanged(String),
    #[error("the parameter `{parameter}` of `{kernel}` {why}")]
    Parameter {
        kernel: String,
        parameter: String,
        why: String,
    },
    #[error("`{0}` now needs a `build`")]
    NeedsBuild(String),
    #[error("`{0}` has gained or lost its `source`")]
    SourceChanged(String),
    #[error("the metric `{0}`, which is compared, is no longer measured")]
    MetricGone(String),
}

/// Checks that the operator has withdrawn nothing that a point uses: its launcher, its program, its
/// wrapper or the `mca` and `env` keys that it sets.
pub fn check_offered(settings: &Settings, planned: &NewPoint) -> Result<(), Misfit> {
    let point = &planned.point;
    if !settings.launchers.contains_key(&point.setup.launcher) {
        return Err(Misfit::LauncherGone(point.setup.launcher.clone()));
    }
    if planned.is_program() && !settings.programs.contains_key(&point.kernel) {
        return Err(Misfit::ProgramGone(point.kernel.clone()));
    }
    if let Some(name) = &point.setup.wrapper
        && !settings.wrappers.contains_key(name)
    {
        return Err(Misfit::WrapperGone(name.clone()));
    }
    for (table, values, allowed) in [
        ("mca", &point.setup.mca, settings.allow.mca()),
        ("env", &point.setup.env, settings.allow.env()),
    ] {
        for key in values.keys() {
            if !allowed.contains(&key.as_str()) {
                let key = key.clone();
                return Err(Misfit::KeyForbidden { table, key });
            }
        }
    }
    Ok(())
}

/// Checks that `current` still lists every host on which `frozen` would run a point.
pub fn check_hosts_kept(
    frozen: &LauncherSettings,
    current: &LauncherSettings,
    point: &Point,
) -> Result<(), Misfit> {
    if frozen.in_job {
        // Its points wait for a job that has their hosts.
        return Ok(());
    }
    let pinned = &point.placement.pinned;
    let used_hosts = frozen
        .slots()
        .map(|(host, _)| host)
        .filter(|&host| pinned.is_empty() || pinned.iter().any(|name| name == host))
        .take(point.ranks_by_host.len());
    check_listed(current, point, used_hosts)
}

fn check_listed<'a>(
    launcher: &LauncherSettings,
    point: &Point,
    mut hosts: impl Iterator<Item = &'a str>,
) -> Result<(), Misfit> {
    match hosts.find(|&host| launcher.slots().all(|(listed, _)| listed != host)) {
        Some(host) => Err(Misfit::HostGone {
            launcher: point.setup.launcher.clone(),
            host: host.into(),
        }),
        None => Ok(()),
    }
}

/// Checks that definitions would measure what an outline says, where its points were placed.
pub fn check_unchanged(
    definitions: &Definitions,
    outline: &Outline,
    points: &[NewPoint],
) -> Result<(), Misfit> {
    for planned in points {
        let point = &planned.point;
        let Some(launcher) = definitions.launchers.get(&point.setup.launcher) else {
            return Err(Misfit::LauncherGone(point.setup.launcher.clone()));
        };
        check_same_place(launcher, planned)?;
        if !planned.is_program() {
            continue;
        }
        let Some(program) = definitions.programs.get(&point.kernel) else {
            return Err(Misfit::ProgramGone(point.kernel.clone()));
        };
        let described = outline.kernel(&point.kernel);
        if !described.is_some_and(|described| measures_the_same(described, &program.info)) {
            return Err(Misfit::KernelChanged(point.kernel.clone()));
        }
    }
    Ok(())
}

fn check_same_place(launcher: &LauncherSettings, planned: &NewPoint) -> Result<(), Misfit> {
    let point = &planned.point;
    if launcher.machine != planned.machine {
        return Err(Misfit::MachineChanged {
            launcher: point.setup.launcher.clone(),
            machine: planned.machine.clone(),
        });
    }
    if launcher.kind.is_scheduler() {
        // The scheduler is given the hosts, and holds the job to them.
        return Ok(());
    }
    let pinned = point.placement.pinned.iter().map(String::as_str);
    check_listed(launcher, point, pinned)?;
    if point.ranks_by_host.len() > launcher.hosts.len().max(1) {
        return Err(Misfit::TooFewHosts(point.setup.launcher.clone()));
    }
    Ok(())
}

/// Whether two descriptions of a kernel agree in all that gives its numbers their meaning.
fn measures_the_same(described: &KernelInfo, current: &KernelInfo) -> bool {
    let keeps_parameters = described.params.len() == current.params.len()
        && (described.params.iter()).all(|param| current.param(&param.name).is_some());
    let keeps_metrics = described.metrics.iter().all(|metric| {
        current
            .metric(&metric.name)
            .is_some_and(|same| same.unit == metric.unit && same.better == metric.better)
    });
    described.version == current.version && keeps_parameters && keeps_metrics
}

/// Finds how the worker of a point's launcher describes its kernel.
pub fn worker_kernel<'a>(site: &'a Site, point: &Point) -> Result<&'a KernelInfo, Misfit> {
    let gone = |why: String| Misfit::KernelGone {
        launcher: point.setup.launcher.clone(),
        kernel: point.kernel.clone(),
        why,
    };
    let kernels = site.kernels.as_ref().map_err(|why| gone(why.to_string()))?;
    kernels
        .iter()
        .find(|kernel| kernel.name == point.kernel)
        .ok_or_else(|| gone("it has no such kernel".into()))
}

/// Lays a point out on the hosts that its launcher has now. A pinned point keeps its hosts.
pub fn place_again(point: &mut Point, site: &Site) -> Result<(), Misfit> {
    let launcher = point.setup.launcher.clone();
    let is_usable = |name: &String| !site.local && site.hosts.iter().any(|host| host.name == *name);
    if let Some(host) = point.placement.pinned.iter().find(|name| !is_usable(name)) {
        let host = host.clone();
        return Err(Misfit::HostGone { launcher, host });
    }
    if !point.setup.mca.is_empty() && !site.open_mpi {
        return Err(Misfit::NotOpenMpi(launcher));
    }
    let layout = plan::layout(&point.placement, site).map_err(|why| Misfit::NoLayout {
        launcher,
        why: why.to_string(),
    })?;
    point.ranks_by_host = layout.ranks_by_host;
    point.oversubscribed = layout.oversubscribed;
    Ok(())
}

/// Carries a point's values over from the kernel that was `described` to the `current` one.
///
/// A parameter that was added takes its default. One that was removed may go only if the point left
/// it at its default, since the point would otherwise stop being what its label says.
pub fn carry_parameters(
    point: &Point,
    described: &KernelInfo,
    current: &KernelInfo,
) -> Result<Params, Misfit> {
    let misfit = |parameter: &str, why: String| Misfit::Parameter {
        kernel: point.kernel.clone(),
        parameter: parameter.into(),
        why,
    };
    for param in &described.params {
        let was_set = point.params.get(&param.name) != param.default.as_ref();
        if was_set && current.param(&param.name).is_none() {
            return Err(misfit(&param.name, "has been removed".into()));
        }
    }
    let mut values = Params::new();
    for param in &current.params {
        let value = match (point.params.get(&param.name), &param.default) {
            (Some(value), _) => param
                .kind
                .accept(value)
                .map_err(|why| misfit(&param.name, format!("now {why}")))?,
            (None, Some(default)) => default.clone(),
            (None, None) => return Err(misfit(&param.name, "is new, and has no default".into())),
        };
        values.insert(param.name.clone(), value);
    }
    Ok(values)
}

/// Gives a point the program's default build, where the program has come to need one.
///
/// It keeps its commit, so the program must still come from git if it did, and only then.
pub fn carry_build(point: &mut Point, program: &Program) -> Result<(), Misfit> {
    if program.source.is_some() != point.setup.commit.is_some() {
        return Err(Misfit::SourceChanged(point.kernel.clone()));
    }
    if program.needs_build() && point.setup.build.is_none() {
        let default = program.default_build.clone();
        let build = default.ok_or_else(|| Misfit::NeedsBuild(point.kernel.clone()))?;
        point.setup.build = Some(build);
    }
    Ok(())
}

/// Checks that some kernel of an outline still measures each metric that it compares.
pub fn check_compared_metrics(outline: &Outline) -> Result<(), Misfit> {
    let is_measured = |name: &str| {
        let mut kernels = outline.kernels.iter();
        kernels.any(|kernel| kernel.metric(name).is_some())
    };
    let mut compared = outline.compare.iter().flat_map(|compare| &compare.metrics);
    match compared.find(|name| !is_measured(name)) {
        Some(name) => Err(Misfit::MetricGone(name.clone())),
        None => Ok(()),
    }
}
