//! Looks through a plan for what was given but would have no effect.
//!
//! That is refused where points that differ in it would be passed off as different, though they
//! are the same. Otherwise the plan gets a note.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::open_mpi::{self, Mca};
use super::plan::Plan;
use super::settings::{Definitions, LOCAL, LauncherSettings, Program, Settings, Subject};
use super::site::{Site, Sites};
use super::spec::{Setting, Setup, SetupKey, Spec, Sweep, Variant};
use crate::base::diagnostic::Diagnostic;
use crate::base::units;

/// The starts of the variables that only MPICH and its relatives read.
const MPICH_PREFIXES: [&str; 3] = ["MPIR_CVAR_", "MPICH_", "I_MPI_"];

/// The options with which one starter or another binds ranks.
const BINDING_OPTIONS: [&str; 3] = ["bind-to", "cpu-bind", "cpu_bind"];

/// The options with which one starter or another sets a variable.
const VARIABLE_OPTIONS: [&str; 3] = ["-x", "-genv", "-env"];

type Result<T> = std::result::Result<T, Diagnostic>;

/// Adds the notes to the plan, or refuses it.
///
/// `definitions` has the plan's launchers and programs, with the text of their templates.
pub fn review(
    spec: &Spec,
    settings: &Settings,
    definitions: &Definitions,
    sites: &Sites,
    plan: &mut Plan,
) -> Result<()> {
    let variant_names: HashSet<_> = plan.points.iter().map(|point| &point.variant).collect();
    let unused_variants = spec.variants.iter();
    let unused_variants = unused_variants.filter(|it| !variant_names.contains(&it.name));
    let variants_by_sweep = variants_as_swept(spec, plan);
    let mut review = Review {
        spec,
        definitions,
        variants: variants_by_sweep.iter().flatten().collect(),
        variants_by_sweep: &variants_by_sweep,
        notes: Vec::new(),
    };
    for name in unused_variants.flat_map(|variant| &variant.name) {
        review.note_idle(&format!("[variants.{name}]"), "no point uses it");
    }
    review.note_overridden_run_keys();
    review.note_settings_warnings(settings, sites);
    for (name, launcher) in &definitions.launchers {
        review.check_launcher(name, launcher)?;
        review.note_excessive_time_limit(name, &sites[name]);
        review.check_timeout(name, &sites[name])?;
    }
    review.note_idle_tuning(sites);
    review.check_programs()?;
    review.check_revisions()?;
    let notes = review.notes;
    plan.outline.notes.extend(notes.into_iter().unique());
    Ok(())
}

/// Lists for each sweep its variants that have points, once for each choice of its swept settings.
fn variants_as_swept(spec: &Spec, plan: &Plan) -> Vec<Vec<Variant>> {
    let mut by_sweep = vec![Vec::new(); spec.sweeps.len()];
    let by_name: HashMap<_, _> = spec.variants.iter().map(|it| (&it.name, it)).collect();
    let members = plan.points.iter().flat_map(|point| {
        let indices = point.sweeps.iter();
        indices.map(move |&index| (index, point))
    });
    let distinct = members.unique_by(|(index, point)| {
        let swept = format!("{:?}", point.swept);
        (*index, point.variant.clone(), swept)
    });
    for (index, point) in distinct {
        let mut variant = by_name[&point.variant].clone();
        variant.setup = variant.setup.with(&point.swept);
        by_sweep[index].push(variant);
    }
    by_sweep
}

/// Tells what has no effect in a launcher's own settings, given the MPI that it turned out to use.
pub fn launcher_warnings(launcher: &LauncherSettings, site: &Site) -> Vec<String> {
    if !site.open_mpi {
        let warning = "`mca` has no effect, since its MPI is not Open MPI";
        return Vec::from_iter((!launcher.mca.is_empty()).then(|| warning.into()));
    }
    let mca = Mca::in_force(launcher, &launcher.mca);
    let idle_keys = mca.idle_keys(launcher, site.mpi_major).into_iter();
    idle_keys
        .map(|(key, reason)| format!("`mca.{key}` has no effect, since {reason}"))
        .collect()
}

/// Tells which of a program's keys fill no placeholder. Templates count only once they are frozen.
pub fn program_warnings(program: &Program) -> Vec<String> {
    let Some(used) = program.used_placeholders() else {
        return Vec::new();
    };
    let params = program.info.params.iter().map(|param| param.name.as_str());
    let mut warnings = params
        .filter(|name| !used.contains(name))
        .map(|name| format!("parameter `{name}` has no effect, since nothing has {{{name}}}"))
        .collect_vec();
    if program.default_build.is_some() && !used.contains("build") {
        warnings.push("`default_build` has no effect, since nothing has {build}".into());
    }
    warnings
}

struct Review<'a> {
    spec: &'a Spec,
    definitions: &'a Definitions,
    /// The variants that have points, with the settings that sweeps give them.
    variants: Vec<&'a Variant>,
    variants_by_sweep: &'a [Vec<Variant>],
    notes: Vec<String>,
}

impl<'a> Review<'a> {
    fn note_idle(&mut self, subject: &str, reason: &str) {
        self.notes
            .push(format!("{subject} has no effect, since {reason}."));
    }

    fn note_overridden_run_keys(&mut self) {
        let common = &self.spec.common_setup;
        let is_overridden = |is_kept: &dyn Fn(&Setup) -> bool| {
            !self.variants.iter().any(|variant| is_kept(&variant.setup))
        };
        let mut keys = Vec::new();
        if common.launcher != LOCAL && is_overridden(&|setup| setup.launcher == common.launcher) {
            keys.push("launcher".to_owned());
        }
        if common.bind.is_some() && is_overridden(&|setup| setup.bind == common.bind) {
            keys.push("bind".to_owned());
        }
        if common.build.is_some() && is_overridden(&|setup| setup.build == common.build) {
            keys.push("build".to_owned());
        }
        if common.revision.is_some() && is_overridden(&|setup| setup.revision == common.revision) {
            keys.push("revision".to_owned());
        }
        if common.wrapper.is_some() && is_overridden(&|setup| setup.wrapper == common.wrapper) {
            keys.push("wrapper".to_owned());
        }
        for (key, value) in &common.mca {
            if is_overridden(&|setup| setup.mca.get(key) == Some(value)) {
                keys.push(format!("mca.{key}"));
            }
        }
        for (key, value) in &common.env {
            if is_overridden(&|setup| setup.env.get(key) == Some(value)) {
                keys.push(format!("env.{key}"));
            }
        }
        let swept = self.spec.sweeps.iter().flat_map(Sweep::settings);
        let swept: HashSet<&str> = swept.map(|(name, ..)| name).collect();
        for key in keys {
            let reason = if swept.contains(key.as_str()) {
                "the sweep gives it other values"
            } else {
                "every variant overrides it"
            };
            let subject = format!("`{key}` under [run]");
            self.note_idle(&subject, reason);
        }
    }

    /// Passes on the warnings about the launchers and programs that the plan uses.
    fn note_settings_warnings(&mut self, settings: &Settings, sites: &Sites) {
        let definitions = self.definitions;
        let mut note = |subject: &Subject, message: &str| {
            self.notes
                .push(format!("In the settings of {subject}, {message}."));
        };
        for warning in &settings.warnings {
            let is_used = match &warning.subject {
                Subject::Launcher(name) => definitions.launchers.contains_key(name),
                Subject::Program(name) => definitions.programs.contains_key(name),
                Subject::Server => false,
            };
            if is_used {
                note(&warning.subject, &warning.message);
            }
        }
        // Under Open MPI, a variant can give effect to a launcher's `mca`, so they are judged together.
        let launchers = definitions.launchers.iter();
        for (name, launcher) in launchers.filter(|(name, _)| !sites[*name].open_mpi) {
            for message in launcher_warnings(launcher, &sites[name]) {
                note(&Subject::Launcher(name.clone()), &message);
            }
        }
        for (name, program) in &definitions.programs {
            for message in program_warnings(program) {
                note(&Subject::Program(name.clone()), &message);
            }
        }
    }

    fn check_launcher(&mut self, name: &str, launcher: &LauncherSettings) -> Result<()> {
        let mut variants = self.variants.clone();
        variants.retain(|variant| variant.setup.launcher == name);
        if BINDING_OPTIONS
            .iter()
            .any(|option| launcher.has_option(option))
        {
            let reason = format!("the `args` of launcher `{name}` bind the ranks");
            self.refuse_or_note(&variants, SetupKey::Bind, "bind", &reason, |setup| {
                setup.bind.map(|bind| bind.to_string())
            })?;
        }
        let has_threads = |sweep: &Sweep| {
            sweep.has_threads()
                && self
                    .spec
                    .variants_of(sweep)
                    .any(|variant| variant.setup.launcher == name)
        };
        if launcher.has_option("map-by") && self.spec.sweeps.iter().any(has_threads) {
            let reason = format!("the `args` of launcher `{name}` map the ranks");
            self.note_idle("On the cores of each rank, `threads`", &reason);
        }
        for variable in variables_in_arguments(launcher) {
            let key = format!("env.{variable}");
            let reason = format!("the `args` of launcher `{name}` set that variable");
            self.refuse_or_note(&variants, SetupKey::Env, &key, &reason, |setup| {
                setup.env.get(variable).cloned()
            })?;
        }
        Ok(())
    }

    /// Warns of jobs that will ask for more time than the site states. They are not refused, since
    /// a default QOS, which cannot be seen, may lift that limit.
    fn note_excessive_time_limit(&mut self, name: &str, site: &Site) {
        if let (Some(chosen), Some(allowed)) = (site.chosen_time_limit, site.time_limit)
            && chosen > allowed
        {
            self.notes.push(format!(
                "Launcher `{name}` asks for jobs of {}, but the site allows {}, so they are \
                 unlikely to start: lower its `time_limit` or `--time`, or leave that out.",
                units::duration(chosen),
                units::duration(allowed)
            ));
        }
    }

    /// Refuses a `timeout` that no job of a launcher could last for. The default one is fitted.
    fn check_timeout(&mut self, name: &str, site: &Site) -> Result<()> {
        let Some(limit) = site.time_limit.filter(|&limit| limit < self.spec.timeout) else {
            return Ok(());
        };
        let limit = units::duration(limit);
        if self.spec.is_timeout_given {
            let location = self.spec.locations.run.under("timeout");
            let message =
                format!("is longer than the {limit} that a job of launcher `{name}` may last");
            return Err(location
                .must(message)
                .help("lower it, or use a launcher that allows more"));
        }
        self.notes.push(format!(
            "A job of launcher `{name}` may last {limit}, so a launch is stopped shortly before that."
        ));
        Ok(())
    }

    /// Deals with a key that has no effect for `reason`. It is refused if the variants differ in it.
    fn refuse_or_note(
        &mut self,
        variants: &[&Variant],
        setup_key: SetupKey,
        key: &str,
        reason: &str,
        value_of: impl Fn(&Setup) -> Option<String>,
    ) -> Result<()> {
        let sets_it = |variant: &&&Variant| value_of(&variant.setup).is_some();
        let Some(culprit) = variants.iter().find(sets_it) else {
            return Ok(());
        };
        let mut values = variants.iter().map(|variant| value_of(&variant.setup));
        if values.all_equal() {
            self.note_idle(&format!("`{key}`"), reason);
            return Ok(());
        }
        let mut swept = self.spec.sweeps.iter().flat_map(Sweep::settings);
        let (location, holders, source) = match swept.find(|(name, ..)| *name == key) {
            Some((.., location)) => (location.clone(), "points", "sweep"),
            None => {
                let location = self.spec.setup_location(culprit.name.as_deref(), setup_key);
                (location, "variants", "variants")
            }
        };
        let message =
            format!("the {holders} differ in `{key}`, which has no effect, since {reason}");
        let help = format!("change that in the settings, or take the key out of the {source}");
        Err(location.error(message).help(help))
    }

    /// Notes the `mca` and `env` keys that MPI is known to ignore.
    ///
    /// A key may take effect on other points, as when `btl` is swept beside a setting of one transport.
    fn note_idle_tuning(&mut self, sites: &Sites) {
        let mut idle = Vec::new();
        let mut effective = HashSet::new();
        for Variant { setup, .. } in &self.variants {
            let Some(launcher) = self.definitions.launchers.get(&setup.launcher) else {
                continue;
            };
            let idle_here = self.idle_tuning(setup, launcher, &sites[&setup.launcher]);
            let mca = Mca::in_force(launcher, &setup.mca);
            let mca_keys = mca.keys().map(|key| format!("mca.{key}"));
            let env_keys = setup.env.keys().map(|name| format!("env.{name}"));
            let is_idle = |key: &String| idle_here.iter().any(|(idle_key, _)| idle_key == key);
            effective.extend(mca_keys.chain(env_keys).filter(|key| !is_idle(key)));
            idle.extend(idle_here);
        }
        for (key, reason) in idle {
            let subject = if effective.contains(&key) {
                format!("On some of the points, `{key}`")
            } else {
                format!("`{key}`")
            };
            self.note_idle(&subject, &reason);
        }
    }

    /// Lists the keys of a set-up that its launcher's MPI ignores, each with the reason.
    fn idle_tuning(
        &self,
        setup: &Setup,
        launcher: &LauncherSettings,
        site: &Site,
    ) -> Vec<(String, String)> {
        let mca = Mca::in_force(launcher, &setup.mca);
        let mut idle = Vec::new();
        if site.open_mpi {
            for (key, reason) in mca.idle_keys(launcher, site.mpi_major) {
                idle.push((format!("mca.{key}"), reason));
            }
        }
        for name in setup.env.keys() {
            let is_for_mpich = MPICH_PREFIXES.iter().any(|start| name.starts_with(start));
            let reason = if site.open_mpi && is_for_mpich {
                "Open MPI does not read it"
            } else if !site.open_mpi && name.starts_with(open_mpi::VARIABLE_PREFIX) {
                "only Open MPI reads it"
            } else if site.open_mpi && name.starts_with("UCX_") && mca.uses_ob1(launcher) {
                "`pml` is `ob1`, so MPI's messages do not go through UCX: set `mca.pml` to ucx"
            } else if name == "RANKSWEEP_SIMD" && self.has_only_programs() {
                "only the worker's kernels read it"
            } else {
                continue;
            };
            idle.push((format!("env.{name}"), reason.into()));
        }
        idle
    }

    fn has_only_programs(&self) -> bool {
        self.spec.kernels.len() == self.definitions.programs.len()
    }

    /// Checks `revision`, which only a program with a source has a use for.
    fn check_revisions(&mut self) -> Result<()> {
        let programs: &'a BTreeMap<String, Program> = &self.definitions.programs;
        let has_source = |program: &Program| program.source.is_some();
        for sweep in &self.spec.sweeps {
            let kernel = &self.spec.kernel_of(sweep).name;
            let variants = self.spec.variants_of(sweep).collect_vec();
            let has_revision = |variant: &&Variant| variant.setup.revision.is_some();
            let culprit = variants.into_iter().find(has_revision);
            let Some(culprit) = culprit.filter(|_| !programs.get(kernel).is_some_and(has_source))
            else {
                continue;
            };
            if programs.values().any(has_source) {
                self.note_idle(&format!("On `{kernel}`, `revision`"), "it has no `source`");
                continue;
            }
            let location = self
                .spec
                .setup_location(culprit.name.as_deref(), SetupKey::Revision);
            let error = location.must(format!(
                "is for programs with a `source`, and `{kernel}` has none"
            ));
            return Err(error
                .help("give the program a `source` with `git` and `commands`, or leave this out"));
        }
        Ok(())
    }

    /// Checks `build` and `threads`, which reach a program only by way of its definition.
    fn check_programs(&mut self) -> Result<()> {
        let uses_build = |program: &Program| {
            let used = program.used_placeholders();
            used.is_none_or(|names| names.contains("build"))
        };
        let programs: &'a BTreeMap<String, Program> = &self.definitions.programs;
        let any_uses_build = programs.values().any(uses_build);
        for (sweep, variants) in self.spec.sweeps.iter().zip(self.variants_by_sweep) {
            let kernel = &self.spec.kernel_of(sweep).name;
            let variants = variants.iter().collect_vec();
            if programs
                .get(kernel)
                .is_some_and(|program| !uses_build(program))
            {
                let reason = format!("program `{kernel}` has {{build}} nowhere");
                let has_build = variants.iter().any(|variant| variant.setup.build.is_some());
                let is_swept = sweep.settings().any(|(_, it, _)| it == Setting::Build);
                if !any_uses_build || is_swept {
                    self.refuse_or_note(&variants, SetupKey::Build, "build", &reason, |setup| {
                        setup.build.clone()
                    })?;
                } else if has_build {
                    self.note_idle(&format!("On `{kernel}`, `build`"), &reason);
                }
            }
            let sets_threads =
                |variant: &&Variant| variant.setup.env.contains_key("OMP_NUM_THREADS");
            if sweep.has_threads() && variants.iter().any(sets_threads) {
                self.note_idle("On OpenMP, `threads`", "`env` sets OMP_NUM_THREADS");
            }
        }
        Ok(())
    }
}

/// The variables that a launcher's `args` give a value to, as `-x NAME=1` and `-genv NAME 1` do.
fn variables_in_arguments(launcher: &LauncherSettings) -> impl Iterator<Item = &str> {
    let pairs = launcher.args.iter().tuple_windows();
    pairs.filter_map(|(option, word)| match word.split_once('=') {
        _ if !VARIABLE_OPTIONS.contains(&option.as_str()) => None,
        Some((name, _value)) => Some(name),
        // Without a value, `-x` only hands the variable on.
        None => (option != "-x").then_some(word.as_str()),
    })
}
